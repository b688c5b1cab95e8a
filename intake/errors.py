"""The two kinds of failure: one that stops a command, and one that costs a single page."""

import errno
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from pydantic import ValidationError

ErrorCode = Literal[
    "empty_file",
    "unsupported_format",
    "damaged_file",
    "password_protected",
    "cannot_open",
    "too_many_bytes",
    "too_many_pixels",
    "too_many_pages",
    "timed_out",
    "crashed",
]
# A longer timeout, more memory or a less loaded machine may read such a page.
RETRYABLE_CODES: tuple[ErrorCode, ...] = ("timed_out", "crashed", "too_many_pixels")
ENVIRONMENT_ERRNOS = {
    errno.EDQUOT,
    errno.EIO,
    errno.EMFILE,
    errno.ENFILE,
    errno.ENOSPC,
    errno.EROFS,
    errno.ESTALE,
}


class IntakeError(Exception):
    """Stops a command. The message is one line that names the cause and, if it can, the remedy."""


class StoreError(IntakeError):
    """The store is away or refuses. The service waits for it."""


class UnreadableError(Exception):
    """A file or page that can't be read. It becomes an error page and the rest goes on."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message


def raise_if_environment_fault(error: Exception) -> None:
    """Raise IntakeError if `error` comes from the machine or the installation, not from a page."""
    if isinstance(error, ImportError):
        raise IntakeError(f"The installation is damaged: {error}. Reinstall Intake.") from None
    if isinstance(error, OSError) and error.errno in ENVIRONMENT_ERRNOS:
        raise IntakeError(f"A system error stopped the reading: {error}.") from None


def first_problem(error: ValidationError) -> str:
    """The field and what is wrong with it. Never its value, which may be a secret."""
    problem = error.errors()[0]
    return ": ".join(filter(None, (".".join(map(str, problem["loc"])), problem["msg"])))
