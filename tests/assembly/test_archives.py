import gzip

import pytest

from intake.assembly.events import Deletion, Merge
from intake.service import records
from intake.service.records import archive, to_records, unarchive
from intake.store import Store
from tests.assembly.batches import Driver, readings


def archived(driver, folder):
    archive(driver.batch, Store(folder))
    (file,) = folder.glob("archive/*/*.gz")
    return file


def reviewed():
    return Driver().feed(readings("FnFFFn")).decide(Merge(page=(3, 1)))


def test_an_archive_reads_as_plain_gzip_and_follows_a_change_of_pages(tmp_path):
    driver = reviewed()
    assert b"page 5" in gzip.decompress(archived(driver, tmp_path).read_bytes())
    driver.feed([Deletion(stream="desk", batch="one", positions=[(5, 1), (6, 1)])])
    text = gzip.decompress(archived(driver, tmp_path).read_bytes())
    assert b"page 5" not in text
    lines = [b"%b %b" % record for record in to_records(driver.batch).items()]
    assert sorted(text.splitlines()) == sorted(lines)


def test_pages_are_parsed_once_and_their_tables_not_shared(tmp_path):
    driver, store = reviewed(), Store(tmp_path)
    key = driver.batch.progress.batch_key
    archived(driver, tmp_path)
    records._recent.clear()
    first = unarchive(key, store)
    assert first == driver.batch
    reading = first.readings.pop((1, 1))
    archived(driver.decide(Merge(page=(4, 1))), tmp_path)
    second = unarchive(key, store)
    assert second == driver.batch and second.readings[1, 1] is reading


def test_an_archive_that_is_cut_short_never_passes_for_a_batch(tmp_path):
    file = archived(driver := reviewed(), tmp_path)
    packed = file.read_bytes()
    for length in range(1, len(packed)):
        file.write_bytes(packed[:length])
        with pytest.raises((EOFError, gzip.BadGzipFile)):
            unarchive(driver.batch.progress.batch_key, Store(tmp_path))
