"""A page's type and signs, and what two pages of one document tend to share, as numbers."""

import re
from collections.abc import Iterable
from statistics import median

import numpy as np
from numpy.typing import NDArray

from intake.labelling.hints import HINTS, page_hints
from intake.labelling.signs import SIGNS, Row, page_signs
from intake.layout.marks import plain_words, word_bits
from intake.layout.page import Layout

BODY_SKETCH, SMALL_SKETCH = 256, 64
MEASURES = 6
TRAITS = MEASURES + SIGNS + HINTS
REFERENCE = re.compile(r"\d[\d/-]{2,}\d")
REFERENCE_BAND = 0.3


def page_traits(layout: Layout, rows: list[Row]) -> NDArray[np.float32]:
    if not rows:
        return np.zeros(TRAITS, np.float32)
    signs = page_signs(rows, landscape=layout.width > layout.height)
    return np.concatenate([_measures(layout, rows), signs, page_hints(rows)], dtype=np.float32)


def sketched_traits(layout: Layout, rows: list[Row]) -> NDArray[np.float32]:
    """For bundles of format 1: sketches of the words, margins and references, and no hints."""
    margins = " ".join(row.text for row in rows[:3] + rows[-2:])
    # Two invoices of one supplier share their words, but not their numbers.
    references = REFERENCE.findall(" ".join(row.text for row in rows if row.top < REFERENCE_BAND))
    parts = (
        _sketch((word for word in plain_words(layout.text) if len(word) > 4), BODY_SKETCH),
        _sketch((word for word in plain_words(margins) if len(word) > 2), SMALL_SKETCH),
        _sketch(references, SMALL_SKETCH),
        page_traits(layout, rows)[:-HINTS],
    )
    return np.concatenate(parts, dtype=np.float32)


def _sketch(words: Iterable[str], size: int) -> NDArray[np.float64]:
    """A unit vector. The product of two is about the share of words that they have in common."""
    total = (word_bits(set(words), size) - 0.5).sum(0)
    return total / (np.linalg.norm(total) or 1)  # type: ignore[no-any-return]


def _measures(layout: Layout, rows: list[Row]) -> list[float]:
    """All are relative to the page: its size in pixels would give away a change of scanner."""
    words = layout.words
    pitches = np.diff([row.bottom for row in rows])
    return [
        float(np.percentile([row.left for row in rows], 25)) * 10,
        float(np.percentile([row.right for row in rows], 85)) * 10,
        np.log(median([max(word.box.height, 1) for word in words]) / layout.height) * 3,
        np.log(median([max(w.box.width, 1) / len(w.text) for w in words]) / layout.width) * 5,
        np.log(median(pitches[pitches > 0]) if (pitches > 0).any() else 0.02) * 2,
        float(np.mean([word.confidence for word in words])) * 10,
    ]
