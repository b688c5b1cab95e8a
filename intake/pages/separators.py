"""Tells a separator sheet from a document's page that carries a separator's barcode."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import cv2
from rapidfuzz import fuzz

from intake.contract import Barcode
from intake.geometry import Grey
from intake.layout.page import Layout, Line, Word
from intake.pages.barcodes import Outline
from intake.pages.stray_ink import measure_stray_ink

# What `intake separator` prints. Sheets in use have these, so they must not change.
CODE_PREFIX = "INTAKE-SEPARATOR"
TITLE, INSTRUCTION = "Separator sheet", "Put it before the first page of a document."

TITLE_PATTERN = re.compile(
    r"\b(s[eé]para[td](ore?|eur)|divider|splitter|(separation|break|split|patch) ?(sheet|page|code)"
    r"|trenn(blatt|seite)|scheidings(blad|vel))\b"
    r"|^(document |batch )?(split|patch)( (here|\w{1,3}))?$",
    re.I,
)
# A sender's fax has such a title too, so it counts only with a user's own code.
COVER_PATTERN = re.compile(r"\b(cover ?(sheet|page)|deck(blatt|seite))\b", re.I)
TIMESTAMP_PATTERN = re.compile(r"\d:\d\d|\b\d{1,4}([-/.])\w{1,3}\1\d{2,4}\b")
LETTER_PATTERN = re.compile(
    r"^(dear|hello|hi|sehr geehrte\w*|madame|monsieur|estimad\w+|geachte|gentile|prezad\w+)\b"
    r"|\b(sincerely|faithfully|regards|grüßen|cordialement|atentamente)\b",
    re.I | re.M,
)
MAX_TITLE_WORDS = 5
MIN_CONFIDENCE = 0.8
MIN_SIMILARITY = 80  # Out of 100.
CHARACTER_INK_FRACTION, MAX_CAPTION_INK_FRACTION = 0.0004, 0.04
MAX_STAMP_LINES, MAX_STAMP_WORDS = 2, 10
STAMP_MARGIN_FRACTION = 0.08


class Allowance(NamedTuple):
    """What a sheet may show besides its codes, their captions and a scanner's stamp."""

    word_count: int
    ink_fraction: float
    ink_level: float = 0.75  # As a fraction of the paper's level. Show-through is lighter.


# By (whether the code is Intake's own, whether the page is titled as a separator). Any sender can
# print Intake's code, whereas a user's own sheet may have a logo and instructions.
ALLOWANCES = {
    (True, False): Allowance(2, 0.002, ink_level=0.9),  # Pencil counts too.
    (True, True): Allowance(12, 0.015),
    (False, False): Allowance(12, 0.015),
    (False, True): Allowance(60, 0.06),
}


def has_own_content(
    page: Grey, layout: Layout, barcodes: Mapping[Barcode, Sequence[Outline]]
) -> bool:
    """Return whether a page with a separator's barcode shows more than a separator sheet does."""
    outlines = list(chain.from_iterable(barcodes.values()))
    lines = [
        Line(words)
        for line in layout.lines
        if (words := tuple(word for word in line.words if _is_legible(word, outlines)))
    ]
    allowance = _compute_allowance(page, barcodes, any(_is_title(line, barcodes) for line in lines))
    other_lines = [line for line in lines if not _is_caption(line, barcodes)]
    if LETTER_PATTERN.search("\n".join(line.text for line in other_lines)):
        return True
    stamp_lengths = sorted(len(line.words) for line in other_lines if _is_stamp(line, layout))
    word_count = sum(len(line.words) for line in other_lines)
    if word_count - sum(stamp_lengths[-MAX_STAMP_LINES:]) > allowance.word_count:
        return True
    # Captions and stamps are excluded with their misread words too.
    expected_lines = [
        line for line in layout.lines if _is_caption(line, barcodes) or _is_stamp(line, layout)
    ]
    boxes = [word.box for line in (*lines, *expected_lines) for word in line.words]
    return measure_stray_ink(page, outlines, boxes, allowance.ink_level) > allowance.ink_fraction


def _find_own_value(barcodes: Collection[Barcode]) -> str:
    """Return the value of Intake's own code among `barcodes`, or an empty string."""
    return next((code.value for code in barcodes if code.value.startswith(CODE_PREFIX)), "")


def _compute_allowance(
    page: Grey, barcodes: Mapping[Barcode, Sequence[Outline]], is_titled: bool
) -> Allowance:
    own_value = _find_own_value(barcodes)
    allowance = ALLOWANCES[bool(own_value), is_titled]
    if not is_titled:
        return allowance
    # Intake's sheet prints its class and case, perhaps in a script that the OCR can't read.
    caption = own_value.removeprefix(CODE_PREFIX)
    caption_ink = min(CHARACTER_INK_FRACTION * len(caption), MAX_CAPTION_INK_FRACTION)
    # A sheet may have its code twice, and a fold or a streak may have spoiled one copy.
    single_areas = (cv2.contourArea(copies[0]) for copies in barcodes.values() if len(copies) == 1)
    copy_ink = max(single_areas, default=0) / page.size
    return allowance._replace(
        word_count=allowance.word_count + len(caption.split()),
        ink_fraction=allowance.ink_fraction + caption_ink + copy_ink,
    )


def _is_legible(word: Word, outlines: Sequence[Outline]) -> bool:
    """OCR reads parts of a barcode as words, so words inside one are excluded."""
    centre = (word.box.left + word.box.right) / 2, word.box.middle
    return (
        word.confidence > MIN_CONFIDENCE
        and sum(map(str.isalnum, word.text)) > 1
        and all(cv2.pointPolygonTest(outline, centre, False) < 0 for outline in outlines)
    )


def _is_title(line: Line, barcodes: Collection[Barcode]) -> bool:
    """Return whether `line` calls the page a separator. A code's printed value does not."""
    if any(fuzz.ratio(line.text, code.value) > MIN_SIMILARITY for code in barcodes):
        return False
    is_cover = COVER_PATTERN.search(line.text) and not _find_own_value(barcodes)
    is_heading = len(line.words) <= MAX_TITLE_WORDS and bool(
        is_cover or TITLE_PATTERN.search(line.text)
    )
    return is_heading or fuzz.ratio(line.text, INSTRUCTION) > MIN_SIMILARITY


def _is_caption(line: Line, barcodes: Collection[Barcode]) -> bool:
    """Return whether `line` is part of the print of Intake's sheet, or of a barcode's value."""
    text = line.text.lower().replace(": ", "=")
    captions = (TITLE, INSTRUCTION, *(code.value for code in barcodes))
    return any(
        len(text) <= len(caption) + 5 and fuzz.partial_ratio(text, caption.lower()) > MIN_SIMILARITY
        for caption in captions
    )


def _is_stamp(line: Line, layout: Layout) -> bool:
    """An imprinter prints digits: vertically, in the top or bottom margin, or as a timestamp."""
    digit_count, box = sum(map(str.isdigit, line.text)), line.box
    return (
        digit_count >= 3
        and len(line.words) <= MAX_STAMP_WORDS
        and (
            bool(TIMESTAMP_PATTERN.search(line.text))
            or box.height > box.width
            or min(box.bottom, layout.height - box.top) < STAMP_MARGIN_FRACTION * layout.height
        )
    )
