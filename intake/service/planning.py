"""From a message on `intake.pages` to the pages that should be read now."""

import errno
import hashlib
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO, NamedTuple

from intake.bundles import sha256_of
from intake.contract import Envelope
from intake.errors import StoreError
from intake.kafka.clients import Headers
from intake.kafka.headers import RejectedError, envelope_of, header_texts, headers_of
from intake.reading.sheet import Source
from intake.reading.stage import ReadStage
from intake.service.tombstones import tombstone_of
from intake.settings import Limits
from intake.store import Store, file_key

RANGE_PAGES = 8
RANGE_HEADER = "intake-frames"  # "9-16/2000", on a message that the read role sends to itself.
NOWHERE = Path()


class Job(NamedTuple):
    """Workers read a temporary copy, so that an outage of the store can't look like a bad file."""

    envelope: Envelope
    source: Source
    frames: range = range(1, 2)
    copy: IO[bytes] | None = None  # Removed when the last job lets go of it.
    onward: tuple[Headers, ...] = ()  # The rest of a long file, so that no message takes minutes.


class Planner:
    def __init__(self, stage: ReadStage, store: Store, limits: Limits) -> None:
        self._stage, self._store, self._limits = stage, store, limits
        self._recent_copy = lru_cache(2)(self._copy)
        self._copying = threading.Lock()

    def plan(self, value: bytes, headers: Headers) -> Job | None:
        """None for the replay of a message that has been deleted."""
        texts = header_texts(headers)
        envelope = envelope_of(texts)
        key = self._key(texts["uri"], value) if "uri" in texts else None
        if self._was_deleted(envelope, value, key):
            return None
        if key and RANGE_HEADER in texts:
            return self._range(envelope, key, texts[RANGE_HEADER])
        if envelope.last and not (key or value):
            return Job(envelope, Source(NOWHERE, "", frame_count=0))
        return self._first_range(envelope, value, key)

    def _key(self, uri: str, value: bytes) -> str:
        if value:
            raise RejectedError("bad_headers", "A message has a value or a uri, not both.")
        if not (key := self._store.key_of(uri)):
            raise RejectedError("bad_uri", "The uri does not lie in the store.")
        return key

    def _was_deleted(self, envelope: Envelope, value: bytes, key: str | None) -> bool:
        tombstone = tombstone_of(envelope.batch_key, self._store)
        if (deleted := tombstone.files.get(envelope.seq)) is not None:
            if key and self._store.size(key) is None:
                return True
            with self._copy(key, value) as copy:
                if sha256_of(Path(copy.name)) == deleted or not (key or value or deleted):
                    return True
        if tombstone.whole_batch:
            raise RejectedError("past_window", "The batch has been deleted.")
        return False

    def _first_range(self, envelope: Envelope, value: bytes, key: str | None) -> Job:
        with self._blaming_the_upload():
            if (size := self._store.size(key) if key else len(value)) is None:
                raise FileNotFoundError
            if size > self._limits.max_bytes:
                name = hashlib.sha256(key.encode() if key else value).hexdigest()
                return Job(envelope, Source(NOWHERE, name).too_large(self._limits))
            copy = self._copy(key, value)
        path = Path(copy.name)
        source = Source(path, sha256_of(path) if key else hashlib.sha256(value).hexdigest())
        own_key = file_key(envelope.batch_key, source.sha256)
        if not key:
            self._store.put(own_key, value)
        elif key != own_key:
            self._store.upload(own_key, path)
        source = self._stage.counted(source)
        frames = range(1, source.frame_count + 1)
        first, *rest = (frames[at : at + RANGE_PAGES] for at in range(0, len(frames), RANGE_PAGES))
        ranges = ({RANGE_HEADER: f"{part[0]}-{part[-1]}/{len(frames)}"} for part in rest)
        onward = tuple(headers_of(envelope, uri=own_key, **header) for header in ranges)
        return Job(envelope, source, first, copy, onward)

    @contextmanager
    def _blaming_the_upload(self) -> Iterator[None]:
        """One file that is missing or closed to us is no outage, and waiting would not help."""
        try:
            yield
        except (FileNotFoundError, StoreError) as error:
            cause = error.__cause__
            closed = isinstance(cause, PermissionError) or getattr(cause, "errno", 0) == errno.ELOOP
            if isinstance(error, StoreError) and not closed:
                raise
            self._store.check_present()
            problem = "can't be opened by the service" if closed else "names no file in the store"
            raise RejectedError("bad_uri", f"The uri {problem}.") from None

    def _range(self, envelope: Envelope, key: str, text: str) -> Job:
        match = re.fullmatch(r"(\d{1,9})-(\d{1,9})/(\d{1,9})", text)
        first, last, count = map(int, match.groups()) if match else (0, 0, 0)
        if not 1 <= first <= last <= min(count, first + RANGE_PAGES):
            raise RejectedError("bad_headers", f"{RANGE_HEADER} is for Intake's own use.")
        source, frames = Source(NOWHERE, key.rpartition("/")[2], count), range(first, last + 1)
        if self._store.size(key) is None:
            self._store.check_present()
            return Job(envelope, source.failed("cannot_open", "It left the store."), frames)
        with self._copying:
            copy = self._recent_copy(key)
        return Job(envelope, replace(source, path=Path(copy.name)), frames, copy)

    def _copy(self, key: str | None, value: bytes = b"") -> IO[bytes]:
        copy = NamedTemporaryFile()  # noqa: SIM115
        if key:
            self._store.download(key, Path(copy.name))
        else:
            copy.write(value)
            copy.flush()
        return copy
