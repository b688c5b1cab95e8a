"""CSV manifests of labelled files, as spreadsheets save them."""

import csv
import io
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_path

from intake.errors import IntakeError
from intake.pages.folders import as_text

DEFAULT_NAME = "pages.csv"
SPLITS = {
    "": False,
    "train": False,
    "training": False,
    "val": True,
    "validation": True,
    "test": True,
}


@dataclass(frozen=True)
class Entry:
    source: str
    file: Path
    document: str | None
    class_: str | None
    held_out: bool


def read_manifest(path: Path) -> list[Entry]:
    """`path` is the CSV file, or the folder that holds it as pages.csv."""
    path = path / DEFAULT_NAME if path.is_dir() else path
    if not path.is_file():
        raise IntakeError(f"{path} does not exist.")
    source = as_text(path.resolve().parent.name if path.name == DEFAULT_NAME else path.stem)
    entries: list[Entry] = []
    finished, lines, classes = set(), dict[Path, int](), dict[str, str]()
    for number, row in _rows(path):
        place = f"{path}, line {number}"
        file = _find_path(path.parent / row.get("file", "").replace("\\", "/"))
        if not file.is_file():
            raise IntakeError(f"{place}: there is no file {row.get('file', '')!r}.")
        if (earlier := lines.setdefault(file.resolve(), number)) != number:
            raise IntakeError(f"{place}: {row['file']!r} is on line {earlier} already.")
        if (split := row.get("split", "").lower()) not in SPLITS:
            raise IntakeError(f"{place}: the split {split!r} is neither train nor val.")
        class_ = unicodedata.normalize("NFC", row.get("class", "")) or None
        entry = Entry(source, file, row.get("document") or None, class_, SPLITS[split])
        if entry.document and class_ and classes.setdefault(entry.document, class_) != class_:
            raise IntakeError(f"{place}: the document {entry.document!r} has two classes.")
        if not (entry.document or entry.class_):
            raise IntakeError(f"{place}: a row needs a class, a document, or both.")
        if entries and (before := entries[-1]).document != entry.document:
            finished.add(before.document)
        elif entries and entry.document and entries[-1].held_out != entry.held_out:
            raise IntakeError(f"{place}: the document {entry.document!r} is in both splits.")
        if entry.document and entry.document in finished:
            raise IntakeError(f"{place}: the rows of document {entry.document!r} are not together.")
        entries.append(entry)
    if not entries:
        raise IntakeError(f"{path} lists no files.")
    return entries


def _find_path(path: Path) -> Path:
    """Return `path` with each component in the Unicode normalization form that the disk has.

    An exact match takes precedence. A component without a match is returned unchanged.
    """
    if path.exists() or path == path.parent:
        return path
    directory = _find_path(path.parent)
    for name in (path.name, *(unicodedata.normalize(form, path.name) for form in ("NFC", "NFD"))):
        if (directory / name).exists():
            return directory / name
    # Listing is slow in a large directory, and only a name that mixes both forms needs it.
    expected = unicodedata.normalize("NFC", path.name)
    entries = sorted(directory.glob("*"))
    return next((e for e in entries if unicodedata.normalize("NFC", e.name) == expected), path)


def _rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """The header is the first row with a `file` column; what parts its cells parts all rows."""
    text = str(from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        try:
            rows = iter([(reader.line_num, [cell.strip() for cell in row]) for row in reader])
        except csv.Error as error:
            raise IntakeError(f"{path} is not a CSV file: {error}.") from None
        for _, cells in rows:
            if "file" in (header := [cell.lower() for cell in cells]):
                return [(n, dict(zip(header, row, strict=False))) for n, row in rows if any(row)]
    raise IntakeError(f"{path} has no header row with a `file` column.")
