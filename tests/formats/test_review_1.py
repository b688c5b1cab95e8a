"""The first format of decisions must open whole. The samples are never written again."""

from pathlib import Path

from intake.assembly.events import EVENT, Undo
from intake.service.queue import Overview
from intake.service.records import unarchive
from intake.store import Store
from tests.assembly.batches import Driver
from tests.formats.test_version_1 import assert_same

SAMPLES = Path(__file__).parent / "review1"


def lines(name):
    return (SAMPLES / name).read_bytes().splitlines()


def replayed():
    return Driver().feed(map(EVENT.validate_json, lines("log.jsonl")))


def test_the_log_gives_the_bytes_that_it_gave():
    driver = replayed()
    assert [each.encoded() for each in driver.documents] == lines("documents.jsonl")
    assert [each.encoded() for each in driver.receipts] == lines("receipts.jsonl")


def test_the_archive_opens_and_its_decisions_can_be_undone():
    fresh = replayed()
    stored = Driver(batch=unarchive(fresh.batch.progress.batch_key, Store(SAMPLES)))
    before = len(fresh.documents)
    undone = stored.decide(*[Undo()] * 6).documents
    assert undone and undone == fresh.decide(*[Undo()] * 6).documents[before:]
    assert not stored.refusals


def test_the_queue_s_line_opens():
    (line,) = (path.read_bytes() for path in SAMPLES.glob("queue/*"))
    assert_same([Overview.model_validate_json(line)], [line])


def test_an_archive_of_two_members_holds_the_same():
    key = replayed().batch.progress.batch_key
    batch = unarchive(key, Store(SAMPLES.with_name("two-members")))
    assert batch.readings and batch == unarchive(key, Store(SAMPLES))
