"""Tells when a file in a hot folder has been written to its end."""

import fcntl
import os
import signal
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import structlog

from intake.errors import UnreadableError
from intake.kafka.temporary_files import TemporaryFileTracker, has_temporary_suffix
from intake.reading.workers import Workers, no_tools
from intake.settings import Limits

PATIENCE_SECONDS = 120  # After this, a file that won't decode is sent, to become an error page.


@dataclass
class Sighting:
    size_and_time: tuple[int, int]
    since: float
    decodes: bool | None = None


class Arrivals:
    def __init__(self, limits: Limits, settle_seconds: float) -> None:
        self._limits, self._settle_seconds = limits, settle_seconds
        self._sightings: dict[Path, Sighting] = {}
        self._temporary_files = TemporaryFileTracker()
        self._workers = Workers(no_tools, 1, limits)
        signal.signal(signal.SIGIO, signal.SIG_IGN)  # Sent if a writer comes during our lease.

    def close(self) -> None:
        self._workers.close()

    def observe_files(self, files: Sequence[Path]) -> list[Path]:
        """Record each file's size and mtime, and return `files` without stalled temporary files."""
        self._sightings = {file: seen for file in files if (seen := self._sight(file))}
        change_times = {file: seen.since for file, seen in self._sightings.items()}
        stalled_files = self._temporary_files.find_stalled_files(change_times)
        return [file for file in files if file not in stalled_files]

    def _sight(self, file: Path) -> Sighting | None:
        with suppress(OSError):
            details, before = file.stat(), self._sightings.get(file)
            now = Sighting((details.st_size, details.st_mtime_ns), time.monotonic())
            return before if before and before.size_and_time == now.size_and_time else now
        return None

    def is_whole(self, file: Path) -> bool:
        """It has stopped changing, no program has it open to write, and its last page decodes."""
        if has_temporary_suffix(file):
            return False
        seen = self._sight(file)
        if not seen or (age := time.monotonic() - seen.since) < self._settle_seconds:
            return False
        if not file.is_file() or not os.access(file, os.R_OK):
            if seen.decodes is None:
                structlog.get_logger().warning("can't be read; its folder waits", file=str(file))
            seen.decodes = False
            return False
        if _has_writer(file):
            return False
        if seen.decodes is None:
            seen.decodes = self._decodes(file)
        return seen.decodes or age > PATIENCE_SECONDS

    def _decodes(self, file: Path) -> bool:
        try:
            return self._workers.run(_reads_to_its_end, file, self._limits)
        except UnreadableError as error:
            return error.code in ("password_protected", "too_many_pixels", "too_many_pages")


def _has_writer(file: Path) -> bool:
    """Linux refuses a read lease on a file that is open for writing. Elsewhere we can't tell."""
    with suppress(OSError, AttributeError), file.open("rb") as stream:
        try:
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except BlockingIOError:
            return True
    return False


def _reads_to_its_end(tools: None, path: Path, limits: Limits) -> bool:
    from intake.pages.decoding import decoder_errors, open_file

    with closing(open_file(path, limits)) as file, decoder_errors():
        file.scan(len(file))
    return True
