"""A bundle's folder appears only when all of it is written and checked."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from intake.errors import IntakeError


def check_free(target: Path) -> None:
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise IntakeError(f"{target} already exists. Remove it or choose another place.")


@contextmanager
def becoming(target: Path) -> Iterator[Path]:
    check_free(target)
    target.absolute().parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.absolute().parent, prefix=".export-") as scratch:
        (folder := Path(scratch) / "bundle").mkdir()
        yield folder
        os.replace(folder, target)
