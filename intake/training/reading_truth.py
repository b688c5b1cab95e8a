"""What a page really says: from a text file beside it, FUNSD's annotations or a text layer."""

import json
import re
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pypdfium2 as pdfium
from charset_normalizer import from_bytes

from intake.errors import IntakeError
from intake.geometry import Box

BROKEN_WORD = re.compile("[\x02\ufffe]")  # PDFium's marks for a hyphen that ends a line.


class Truth(NamedTuple):
    """Annotations give boxes, but their words are in no reading order."""

    text: str
    boxes: tuple[tuple[str, Box], ...] = ()


def find_truth(scan: Path) -> list[Truth] | None:
    """One for each page. In a text file, a form feed parts pages."""
    if (beside := scan.with_suffix(".txt")).is_file():
        return [Truth(text) for text in _decoded(beside).removesuffix("\f").split("\f")]
    for folder in (scan.parent, scan.resolve().parent.with_name("annotations")):
        if (annotations := folder / f"{scan.stem}.json").is_file():
            return [_annotated(annotations)]
    try:
        with closing(pdfium.PdfDocument(scan)) as pdf:
            texts = [page.get_textpage().get_text_range() for page in pdf]
    except pdfium.PdfiumError, OSError:
        return None
    return (
        [Truth(BROKEN_WORD.sub("- ", text)) for text in texts] if "".join(texts).strip() else None
    )


def _decoded(file: Path) -> str:
    data = file.read_bytes()
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        if (guess := from_bytes(data, cp_isolation=["utf_16", "cp1252"]).best()) is None:
            raise IntakeError(f"{file} is not text. Save it as UTF-8.") from None
        return str(guess)


def _annotated(file: Path) -> Truth:
    try:
        words = [
            word for entity in json.loads(file.read_bytes())["form"] for word in entity["words"]
        ]
        boxes = tuple((word["text"].strip(), Box(*map(round, word["box"]))) for word in words)
    except ValueError, KeyError, TypeError, AttributeError:
        raise IntakeError(
            f"{file} is not in FUNSD's format: a `form` of entities, whose `words` each have "
            "`text` and `box`."
        ) from None
    return Truth(" ".join(text for text, _ in boxes), boxes)
