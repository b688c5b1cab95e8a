"""A page as a bag of hashed clues: words, pieces of words, word shapes and where they stand.

With a few thousand examples a linear model over these is the strongest part of the labeller.
"""

import re
import zlib
from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from intake.layout.marks import plain_words
from intake.layout.page import Layout

GROUPS = 5
GRAM, GRAM_WORDS = 4, 300
OUTER_LINES = 4
DIGITS = re.compile(r"\d")


def clue_counts(
    layout: Layout, buckets: int, most: int
) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Bucket indexes and their log counts, padded to `most`. Each group has its own buckets."""
    size = buckets // GROUPS
    hashes = [
        group * size + np.fromiter(map(zlib.crc32, map(str.encode, clues)), np.int64) % size
        for group, clues in enumerate(_clues(layout))
    ]
    found, firsts, counts = np.unique(np.concatenate(hashes), return_index=True, return_counts=True)
    kept = firsts.argsort()[:most]
    indexes, weights = np.zeros(most, np.int64), np.zeros(most, np.float32)
    indexes[: len(kept)] = found[kept]
    weights[: len(kept)] = 1 + np.log(counts[kept])
    return indexes, weights


def _clues(layout: Layout) -> tuple[list[str], ...]:
    lines, words = layout.lines, layout.words
    top = [
        _plain(part)
        for line in lines[:OUTER_LINES]
        for part in re.findall(r"\w+|[^\w\s]", line.text)
    ]
    top += [f"{index} {_shape(line.words[0].text)}" for index, line in enumerate(lines[:3])]
    ends = [_plain(line.words[0].text) for line in lines]
    ends += [f"{_plain(line.words[-1].text)} $" for line in lines]
    shapes = [_shape(word.text) for word in words]
    bands = (word.box.top * 6 // layout.height for word in words)
    shapes += [f"{shape} {band}" for shape, band in zip(shapes, bands, strict=True)]
    text = f" {' '.join(_plain(word.text) for word in words[:GRAM_WORDS])} "
    grams = [text[start : start + GRAM] for start in range(len(text) - GRAM + 1)]
    return top, ends, shapes, plain_words(layout.text), grams


@lru_cache(maxsize=20_000)
def _plain(word: str) -> str:
    """Long numbers are all alike; short ones may be page numbers."""
    return DIGITS.sub("9", word.lower()) if len(word) > 2 else word.lower()


@lru_cache(maxsize=20_000)
def _shape(word: str) -> str:
    kinds = [
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in word
    ]
    return "".join([kind for kind, _ in groupby(kinds)])
