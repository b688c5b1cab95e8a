"""What version 1 stored must open whole. The samples are never written again."""

import json
from pathlib import Path

import pytest

from intake.assembly.events import EVENT, Reading
from intake.contract import Document, Receipt
from intake.kafka.hot_folder import Journal
from intake.labelling.bundle import Manifest
from intake.layout.page import LAYOUT
from intake.local.folder import Run
from intake.outputs.pdf import build_pdf
from intake.service.records import from_records, to_records, unarchive
from intake.service.redis_state import Head, OpenBatch
from intake.service.replay_points import ReplayPoint
from intake.service.tombstones import tombstone_of
from intake.store import Store
from tests.assembly.batches import Driver

SAMPLES = Path(__file__).parent / "v1"
REDIS = json.loads((SAMPLES / "redis.json").read_text())


def lines(name):
    return (SAMPLES / name).read_bytes().splitlines()


def holds(new, old):
    """`new` may have more fields than `old`, but has all of its values."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


def assert_same(messages, stored):
    assert holds([json.loads(m.encoded()) for m in messages], list(map(json.loads, stored)))


def log():
    return [EVENT.validate_json(line) for line in lines("log.jsonl")]


@pytest.mark.parametrize(
    ("kind", "stored"),
    [
        (Document, lines("documents.jsonl") + lines("output/documents.jsonl")),
        (Receipt, lines("receipts.jsonl") + lines("output/batches.jsonl")),
        (Reading, lines("output/readings.jsonl")),
        (Run, lines("output/run.json")),
        (Journal, lines("journal.json")),
        (ReplayPoint, lines("store/replay/intake-0.json")),
        (Head, [REDIS["head"]]),
        (OpenBatch, [REDIS["open"]]),
        (Manifest, [(SAMPLES / "manifest.json").read_text()]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_record_opens_whole(kind, stored):
    for text in stored:
        assert holds(kind.model_validate_json(text).model_dump(mode="json"), json.loads(text))


def test_the_log_gives_the_revisions_that_it_gave():
    driver = Driver().feed(log())
    assert_same(driver.log, lines("log.jsonl"))
    assert_same(driver.documents, lines("documents.jsonl"))
    assert_same(driver.receipts, lines("receipts.jsonl"))


def test_an_open_batch_in_redis_goes_on_to_the_same_documents():
    batch = from_records({name.encode(): text.encode() for name, text in REDIS["batch"].items()})
    later = Driver(batch=batch).feed(log()).documents
    assert later
    assert_same(later, lines("documents.jsonl")[-len(later) :])


def test_the_store_s_archive_and_tombstone_open():
    store, replayed = Store.shared(str(SAMPLES / "store")), Driver().feed(log()).batch
    key = replayed.progress.batch_key
    assert to_records(unarchive(key, store)) == to_records(replayed)
    assert tombstone_of(key, store).positions == {(6, 1), (7, 1)}


def test_a_page_s_files_still_make_a_pdf(tmp_path):
    document, store = (
        Document.model_validate_json(lines("output/documents.jsonl")[0]),
        Store(SAMPLES / "output"),
    )
    assert LAYOUT.validate_json(store.get(document.pages[0].words)).text == document.pages[0].text
    assert build_pdf(document, store, tmp_path).read_bytes().startswith(b"%PDF")
