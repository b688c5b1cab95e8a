"""The journal of a run: one reading a line, in page order. It lets an interrupted run resume."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import BinaryIO

from pydantic import ValidationError

from intake.assembly.events import Reading
from intake.errors import RETRYABLE_CODES
from intake.store import Store


class Journal:
    """`file` is open for appending and reading. `store` holds the pages' files."""

    def __init__(self, file: BinaryIO, store: Store) -> None:
        self._file, self._store = file, store

    def recover(self) -> tuple[int, dict[int, Reading]]:
        """Truncate at the first incomplete reading.

        Return the number of readings kept, and those with a retryable error by index.
        """
        count = length = 0
        retryable = {}
        self._file.seek(0)
        for line in self._file:
            try:
                reading = Reading.model_validate_json(line)
            except ValidationError:
                break
            page = reading.page
            files = filter(None, (page.words, page.thumbnail, page.image))
            if not line.endswith(b"\n") or not all(map(self._store.size, files)):
                break
            if page.error and page.error.code in RETRYABLE_CODES:
                retryable[count] = reading
            count, length = count + 1, length + len(line)
        self._file.truncate(length)
        return count, retryable

    def replace_readings(self, readings: Mapping[int, Reading]) -> None:
        """Rewrite the file from the lowest index on. After a crash, lost lines are read again."""
        first_index = min(readings)
        self._file.seek(0)
        length = sum(map(len, islice(self._file, first_index)))
        tail = self._file.readlines()
        for index, reading in readings.items():
            tail[index - first_index] = reading.encoded() + b"\n"
        self._file.truncate(length)
        self._file.writelines(tail)
        self._file.flush()

    def iterate_readings(self) -> Iterator[Reading]:
        self._file.seek(0)
        return map(Reading.model_validate_json, self._file)
