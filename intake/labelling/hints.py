"""What ties a page to its neighbours: talk of attachments, and terms that two pages may share."""

import re
import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from intake.labelling.signs import HEAD, Row
from intake.layout.marks import plain_words

TOP_ROWS, FEW_WORDS = 4, 12
ANYWHERE = (
    r"\b(attach(ed|ing)|enclos(e|ed|ing)|herewith|anbei|beiliegend|ci-joint|adjunt|em anexo)",
    r"^(encl?s?|enclosures?|attachments?|atts?|attch|anlagen?|pièces? jointes?|anexos?)\b",
    r"\b(fax|facsimile|telecop\w+) (cover|trans|message)|cover (sheet|page)"
    r"|(number|no\.?) of pages|pages? \(?including",
)
AT_TOP = r"^(exhibit|attachment|appendix|schedule|table|figure|enclosure|an(n?ex[eo]?|lage|hang))\b"
PATTERNS = [re.compile(pattern, re.I | re.M) for pattern in (*ANYWHERE, AT_TOP)]
HINTS = len(PATTERNS) + 4

NUMBER, NAME = re.compile(r"\d[\d.,/-]*\d"), re.compile(r"\b[A-Z]\w{3,}")
TERM_SETS = (16, 32, 8, 24, 24, 24)  # The most terms kept of each set that `page_terms` gives.
# A summary travels as float16, so a term is one of the 30,720 positive normal numbers.
FIRST_NORMAL, NORMALS = 0x0400, 0x7800


def page_hints(rows: list[Row]) -> list[float]:
    words = [word.text for row in rows for word in row.words]
    texts = [*[_text(rows)] * len(ANYWHERE), _text(rows[:TOP_ROWS])]
    return [
        *(bool(pattern.search(text)) for pattern, text in zip(PATTERNS, texts, strict=True)),
        np.log1p(len(words)) / 2,
        len(words) < FEW_WORDS,
        sum(map(str.isupper, words)) / len(words),
        sum(len(row.words) > 6 for row in rows) / len(rows),
    ]


def page_terms(rows: list[Row]) -> NDArray[np.float32]:
    """Hashed: the words of the top lines; the head's words and numbers; all numbers, names, words.

    A later page often repeats a name or the date at its top. A second invoice has other numbers.
    """
    whole, head = _text(rows), _text(row for row in rows if row.top < HEAD)
    sets = (
        _words(_text(rows[:TOP_ROWS]), 3),
        _words(head, 3),
        NUMBER.findall(head),
        NUMBER.findall(whole),
        [name.lower() for name in NAME.findall(whole)],
        _words(whole, 4),
    )
    return np.concatenate([*map(_hashed, sets, TERM_SETS, strict=True)], dtype=np.float32)


def _text(rows: Iterable[Row]) -> str:
    return "\n".join(row.text for row in rows)


def _words(text: str, shortest: int) -> list[str]:
    return [word for word in plain_words(text) if len(word) >= shortest]


def _hashed(terms: list[str], most: int) -> NDArray[np.float16]:
    """Keeps the lowest hashes, so that two pages keep the same terms. Zeros fill the rest."""
    hashes = sorted({FIRST_NORMAL + zlib.crc32(term.encode()) % NORMALS for term in {*terms}})
    return np.array([*hashes, *[0] * most][:most], np.uint16).view(np.float16)
