"""What goes to a worker, and what comes back."""

import hashlib
import os
import stat
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from intake.assembly.events import Cue, Fingerprint, Labels
from intake.bundles import sha256_of
from intake.contract import Barcode, FoundField, PageError
from intake.errors import ErrorCode, raise_if_environment_fault
from intake.geometry import Turn
from intake.settings import Limits


@dataclass(frozen=True)
class Source:
    """A file on this machine. One that can't be opened counts as a single page, with its error."""

    path: Path
    sha256: str
    frame_count: int = 1
    error: PageError | None = None

    @classmethod
    def of(cls, path: Path, limits: Limits) -> Self:
        """Hashes the file. Its pages are not counted yet."""
        unread = cls(path, hashlib.sha256(os.fsencode(path.name)).hexdigest())
        try:
            details = path.stat()
            if not stat.S_ISREG(details.st_mode):
                return unread.failed("cannot_open", "It is not a file that can be read.")
            if details.st_size > limits.max_bytes:
                return unread.too_large(limits)
            return cls(path, sha256_of(path))
        except OSError as error:
            raise_if_environment_fault(error)
            return unread.failed("cannot_open", f"The file can't be opened: {error.strerror}.")

    def too_large(self, limits: Limits) -> Self:
        cause = f"The file has over {limits.max_bytes:,} bytes (INTAKE_MAX_BYTES)."
        return self.failed("too_many_bytes", cause)

    def failed(self, code: ErrorCode, message: str) -> Self:
        return replace(self, error=PageError(code=code, message=message))


@dataclass(frozen=True)
class Sheet:
    """All that was found on a page. The last three are the files to store."""

    text: str
    blank: bool
    separator: bool
    illegible: bool
    turn: Turn
    barcodes: tuple[Barcode, ...]
    cue: Cue | None
    labels: Labels | None
    numbering: tuple[int, int] | None
    fingerprint: Fingerprint | None
    fields: tuple[FoundField, ...]
    words: bytes
    thumbnail: bytes
    image: bytes | None
