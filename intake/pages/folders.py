"""The files of a batch: a folder as people leave it, in natural name order."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from natsort import natsort_keygen, ns

from intake.errors import IntakeError
from intake.run_files import DOCUMENTS, JOURNAL, RESULTS, REVIEW, RUN

SYSTEM_NAMES = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "@eadir", "icon\r"}
natural = natsort_keygen(alg=ns.PATH | ns.IGNORECASE)


@dataclass(frozen=True)
class Listing:
    root: Path
    files: list[Path]
    skipped: int

    @property
    def name(self) -> str:
        return as_text(os.path.basename(os.path.abspath(self.root)))[:200]

    def source(self, file: Path) -> str:
        return as_text(file.name if file == self.root else file.relative_to(self.root).as_posix())


def as_text(name: str) -> str:
    """A file's name need not be UTF-8, but JSON must be."""
    return os.fsencode(name).decode(errors="replace")


def is_system_file(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in SYSTEM_NAMES


def list_batch(root: Path, leave_out: Path | None = None) -> Listing:
    """Sub-folders are read in their place. Anything but a system file counts as a scan."""
    if not root.exists():
        raise IntakeError(f"{as_text(str(root))} does not exist.")
    found = list(_walk(root, {leave_out.resolve()} if leave_out else set()))
    files = [path for path in found if path]
    return Listing(root, files, len(found) - len(files))


def _walk(path: Path, seen: set[Path]) -> Iterator[Path | None]:
    try:
        names = os.listdir(path)
    except OSError:  # A file, or a folder that is closed to us and will be an error page.
        yield path
        return
    if path.resolve() not in seen:
        seen.add(path.resolve())
        # An earlier run's PDFs and thumbnails would be read as new mail.
        results = (RUN, JOURNAL, REVIEW, *RESULTS) if {RUN, JOURNAL, DOCUMENTS} <= {*names} else ()
        for name in sorted(names, key=lambda name: (natural(as_text(name)), name)):
            skipped = is_system_file(name) or name in results
            yield from [None] if skipped else _walk(path / name, seen)
