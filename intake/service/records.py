"""A batch as named JSON records: the fields of its Redis hash, and the lines of its archive.

An archive is two gzip members, which read as one. The second holds the pages. They are most of
it and no decision changes them, so it is not packed or parsed again. Older archives have only one.
"""

import gzip
import zlib
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from intake.assembly.events import Reading
from intake.assembly.state import Batch, Correction, Edition, Entry, File, Progress, Ruling, Verdict
from intake.contract import Message, Position
from intake.store import Store

PROGRESS = b"progress"
KINDS: dict[str, type[Message]] = {
    "files": File,
    "readings": Reading,
    "verdicts": Verdict,
    "editions": Edition,
    "rulings": Ruling,
    "corrections": Correction,
    "history": Entry,
}
PAGE_TABLES = ("files", "readings", "verdicts")


class _Pages(NamedTuple):
    tables: dict[str, Any]
    packed: bytes


_recent = deque[_Pages](maxlen=4)  # Found by their content, so never out of date.


def to_records(batch: Batch) -> dict[bytes, bytes | None]:
    records: dict[bytes, bytes | None] = {PROGRESS: batch.progress.encoded()}
    for table, key, record in batch.records():
        numbers = key if isinstance(key, tuple) else [key]
        records[":".join([table, *map(str, numbers)]).encode()] = (
            record.encoded() if record else None
        )
    return records


def from_records(records: Mapping[bytes, bytes]) -> Batch:
    batch = Batch(Progress.model_validate_json(records[PROGRESS]))
    for name, value in records.items():
        table, *numbers = name.decode().split(":")
        if numbers:
            key = Position(*map(int, numbers)) if len(numbers) == 2 else int(numbers[0])
            getattr(batch, table)[key] = KINDS[table].model_validate_json(value)
    return batch


def archive(batch: Batch, store: Store) -> None:
    """Named by version, so that a former owner who wakes up late can't overwrite a newer one."""
    rest = replace(batch, files={}, readings={}, verdicts={})
    packed = _packed(to_records(rest)) + _packed_pages(batch)
    folder = f"archive/{batch.progress.batch_key}"
    store.put(f"{folder}/{batch.progress.version:012}.gz", packed)
    for older in store.keys(folder)[:-1]:
        store.remove(older)


def archived_version(batch_key: str, store: Store) -> int | None:
    keys = store.keys(f"archive/{batch_key}")
    return int(keys[-1].rpartition("/")[2].removesuffix(".gz")) if keys else None


def unarchive(batch_key: str, store: Store) -> Batch | None:
    while keys := store.keys(f"archive/{batch_key}"):
        if (packed := store.find(keys[-1])) is not None:  # Else a newer one has just replaced it.
            return _parsed(packed)
    return None


def _parsed(packed: bytes) -> Batch:
    first = zlib.decompressobj(wbits=31)
    lines = first.decompress(packed)
    if first.eof:
        batch = from_records(_unpacked(lines))
        if first.unused_data:
            batch.apply(Batch(batch.progress, **_page_tables(batch, first.unused_data)))
        if batch.readings or not batch.progress.pages:
            return batch
    raise EOFError("The archive is cut short.")


def _packed_pages(batch: Batch) -> bytes:
    tables = {table: dict(getattr(batch, table)) for table in PAGE_TABLES}
    for pages in _recent.copy():
        if pages.tables == tables:
            return pages.packed
    packed = _packed(to_records(Batch(batch.progress, **tables)) | {PROGRESS: None})
    if batch.progress.decisions:
        _recent.append(_Pages(tables, packed))
    return packed


def _page_tables(rest: Batch, packed: bytes) -> dict[str, Any]:
    for pages in _recent.copy():
        if pages.packed == packed:
            return pages.tables
    batch = from_records(_unpacked(gzip.decompress(packed)) | {PROGRESS: rest.progress.encoded()})
    tables = {table: getattr(batch, table) for table in PAGE_TABLES}
    _recent.append(_Pages(tables, packed))
    return tables


def _packed(records: Mapping[bytes, bytes | None]) -> bytes:
    lines = b"".join(b"%b %b\n" % (name, value) for name, value in records.items() if value)
    return gzip.compress(lines, 1, mtime=0)


def _unpacked(lines: bytes) -> dict[bytes, bytes]:
    return dict(line.partition(b" ")[::2] for line in lines.split(b"\n")[:-1])
