"""Reads a page again, turned or from a new scan, and makes a decision of it."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, Self

from intake.assembly.decisions import RefusedError
from intake.assembly.events import Reading, Replace
from intake.assembly.state import Draft
from intake.contract import Position
from intake.reading.sheet import Source
from intake.reading.stage import ReadStage
from intake.reading.workers import Workers, no_tools
from intake.review import pictures
from intake.review.desk import Desk, Snapshot, page_file
from intake.settings import Limits, Settings
from intake.store import Store, page_prefix

SUFFIXES = {"words": ".json", "thumbnail": ".jpg", "image": ".image"}
NO_IMAGE = "The page's image was not kept, so it can't be turned. Replace it with a new scan."


class Rereader:
    """Every decoder runs in a worker process, under the limits of reading."""

    def __init__(self, desk: Desk, limits: Limits) -> None:
        self._desk = desk
        self._pictures = Workers(no_tools, 2, Limits.model_validate(dict(limits)))
        self._stages: dict[bool, tuple[Settings, ReadStage]] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for workers in (self._pictures, *(stage.workers for _, stage in self._stages.values())):
            workers.close()

    def picture(self, image: bytes) -> bytes:
        return self._pictures.run(pictures.rendered, image)

    def rotate(self, seen: Snapshot, operator: str, page: Position, degrees: int) -> Snapshot:
        current = _current(seen, page)
        if not (stored := current.page.image and page_file(self._desk, current.page.image)):
            raise RefusedError(NO_IMAGE)
        image = self._pictures.run(pictures.turned, stored, degrees)
        new, files = self._read(seen, current, image, turning=True)
        kept = {name: getattr(current.page, name) for name in ("sha256", "skew")}
        new = new.but(page=new.page.but(rotation=(current.page.rotation + degrees) % 360, **kept))
        return self._decide(seen, operator, "rotate", new, files | {"image": image})

    def rescan(self, seen: Snapshot, operator: str, page: Position, scan: bytes) -> Snapshot:
        new, files = self._read(seen, _current(seen, page), scan, turning=False)
        return self._decide(seen, operator, "rescan", new, files | {"original": scan})

    @contextmanager
    def _stage(
        self, seen: Snapshot, current: Reading, turning: bool
    ) -> Iterator[tuple[Settings, ReadStage]]:
        """An operator's turn outranks the reader's idea of which way is up."""
        changes = {"workers": 1, "device": "cpu"}
        changes |= {"straighten": False, "pdf": False} if turning else {}
        with self._lock:
            settings = self._desk.get_read_settings(seen.batch, current).model_copy(update=changes)
            if turning in self._stages and self._stages[turning][0] != settings:
                self._stages.pop(turning)[1].workers.close()
            if turning not in self._stages:
                self._stages[turning] = settings, ReadStage(settings)
            yield self._stages[turning]

    def _read(
        self, seen: Snapshot, current: Reading, scan: bytes, turning: bool
    ) -> tuple[Reading, dict[str, bytes]]:
        with (
            TemporaryDirectory() as scratch,
            self._stage(seen, current, turning) as (settings, stage),
        ):
            (file := Path(scratch) / "scan").write_bytes(scan)
            source, store = stage.counted(Source.of(file, settings)), Store(file.parent, False)
            if source.frame_count != 1:
                raise RefusedError(f"The file has {source.frame_count} pages. A rescan has one.")
            new = stage.read(current.envelope, source, 1, store)
            if new.page.error:
                raise RefusedError(new.page.error.message)
            files = {name: store.get(key) for name in SUFFIXES if (key := getattr(new.page, name))}
        return new.but(page=new.page.but(frame=current.page.frame)), files

    def _decide(
        self,
        seen: Snapshot,
        operator: str,
        verb: Literal["rotate", "rescan"],
        new: Reading,
        files: dict[str, bytes],
    ) -> Snapshot:
        """The files lie among the page's others, where a deletion finds them."""
        stem = page_prefix(new.batch_key, new.position) + secrets.token_hex(12)
        keys = {name: stem + SUFFIXES.get(name, f".{name}") for name in files}
        for name, key in keys.items():
            self._desk.store.put(key, files[name])
        new = new.but(page=new.page.but(**{name: keys.get(name) for name in SUFFIXES}))
        try:
            return self._desk.decide(seen.decision(operator, Replace(verb=verb, reading=new)))
        except RefusedError:
            for key in keys.values():
                self._desk.store.remove(key)
            raise


def _current(seen: Snapshot, page: Position) -> Reading:
    if page not in seen.numbers:
        raise RefusedError("The batch has no such page.")
    return Draft(seen.batch).corrected(page)
