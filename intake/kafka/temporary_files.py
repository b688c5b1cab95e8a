"""Files that are still being transferred to a hot folder, by their names. They are never sent.

One blocks the files after it, to preserve the page order, until it is renamed or has stalled.
"""

import time
from collections.abc import Mapping
from pathlib import Path

import structlog

TEMPORARY_SUFFIXES = (".tmp", ".part", ".partial", ".filepart", ".crdownload")
IDLE_TIMEOUT_SECONDS = 120
TRANSFER_TIMEOUT_SECONDS = 3600  # For a file that keeps changing and is never renamed.


def has_temporary_suffix(file: Path) -> bool:
    return file.suffix.lower() in TEMPORARY_SUFFIXES


class TemporaryFileTracker:
    def __init__(self) -> None:
        self._start_times: dict[Path, float] = {}
        self._stalled_files: set[Path] = set()

    def find_stalled_files(self, change_times: Mapping[Path, float]) -> set[Path]:
        """`change_times` has every file's last change, in monotonic time. Logs each stall once."""
        now = time.monotonic()
        self._start_times = {
            file: self._start_times.get(file, now)
            for file in filter(has_temporary_suffix, change_times)
        }
        stalled_files = {
            file
            for file, start_time in self._start_times.items()
            if now - change_times[file] > IDLE_TIMEOUT_SECONDS
            or now - start_time > TRANSFER_TIMEOUT_SECONDS
        }
        for file in sorted(stalled_files - self._stalled_files):
            structlog.get_logger().warning(
                "temporary file has stalled; it is not sent until it is renamed", file=str(file)
            )
        self._stalled_files = stalled_files
        return stalled_files
