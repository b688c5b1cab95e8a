"""What a page's words say about the page itself: its printed number, and a hash of its text."""

import hashlib
import re
from collections.abc import Iterable

import numpy as np

from intake.layout.page import Layout, Line

PAGE = r"page|pg?|p[aá]g(?:ina)?|seite|blatt|blad|strona|sida|side|sivu|sheet|folha"
OF = r"[o0]f|de|von|van|di|sur|z|av|af|/"
# OCR often takes a lone 1 for a letter.
NUMBERING = re.compile(
    rf"\b(?:{PAGE})[.:]? ?(\d{{1,4}}|[lI]) ?(?:{OF}) ?(\d{{1,4}})\b(?![/.,-]\d)", re.I
)
BARE_NUMBERING = re.compile(rf"\W*([1-9]\d?) ?(?:{OF}) ?([1-9]\d?)\W*")
MENTION = re.compile(r"\b(see|on|to|at|in|voir|siehe|ver|zie)\s*$", re.I)
# A fax machine numbers the pages of a call, which may hold several documents.
FAX_HEADER = re.compile(r"^(?!.*\bprint).*(fax|\bID:|\d:\d\d)", re.I)
OUTER_LINES, SHORT_LINE = 3, 8
OUTER_BAND, FAX_BAND = 0.12, 0.07


def plain_words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def printed_numbering(layout: Layout) -> tuple[int, int] | None:
    """(2, 3) for "Page 2 of 3" in a header, a footer or a short line, but not in a sentence.

    Without the word "page" it must be the whole of the first or last line, in the margin.
    """
    lines = layout.lines
    matches = [
        match
        for index, line in enumerate(lines)
        if (match := NUMBERING.search(line.text))
        and not MENTION.search(line.text[: match.start()])
        and _may_hold_the_number(line, min(index, len(lines) - 1 - index), layout)
    ]
    outermost = (line for line in lines[-1:] + lines[:1] if _in_band(line, layout))
    matches += filter(None, (BARE_NUMBERING.fullmatch(line.text) for line in outermost))
    pairs = ((int(match[1]) if match[1].isdigit() else 1, int(match[2])) for match in matches)
    return next(((number, total) for number, total in pairs if 1 <= number <= total), None)


def _may_hold_the_number(line: Line, lines_from_edge: int, layout: Layout) -> bool:
    if line.box.middle < FAX_BAND * layout.height and FAX_HEADER.search(line.text):
        return False
    return lines_from_edge < OUTER_LINES or _in_band(line, layout) or len(line.words) <= SHORT_LINE


def _in_band(line: Line, layout: Layout) -> bool:
    return not OUTER_BAND < line.box.middle / layout.height < 1 - OUTER_BAND


def word_bits(words: Iterable[str], size: int) -> np.ndarray:
    """A row of `size` pseudo-random bits for each word."""
    digests = b"".join(hashlib.shake_128(word.encode()).digest(size // 8) for word in words)
    return np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, size)


def simhash(words: Iterable[str]) -> int:
    """64 bits, of which like texts share most."""
    return int.from_bytes(np.packbits(word_bits(set(words), 64).mean(0) > 0.5).tobytes())
