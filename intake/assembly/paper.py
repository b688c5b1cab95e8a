"""Faults of the paper: a page scanned twice, and one that the printed numbers show is missing."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from intake.assembly.events import Reading
from intake.contract import Position
from intake.layout.marks import plain_words

Numbering = tuple[int, int]

RECENT_PAGES = 16
MOST_DIFFERING_BITS = 22
LEAST_SHARED_WORDS = 0.4
# Sure words that may differ, for each word that the OCR was unsure of.
REPLACED_SLACK, ADDED_SLACK = 0.04, 0.3


class _Words(NamedTuple):
    every: frozenset[str]  # A word's second use is "word 2", and so on.
    unsure: frozenset[str]
    run_together: str


def is_duplicate(
    reading: Reading, recent: Sequence[tuple[Position, int]], find: Callable[[Position], Reading]
) -> bool:
    if not reading.fingerprint:
        return False
    own = reading.fingerprint.simhash
    return any(
        _same_page(_words_of(reading), _words_of(find(position)))
        for position, simhash in recent
        if (simhash ^ own).bit_count() <= MOST_DIFFERING_BITS
    )


def _words_of(reading: Reading) -> _Words:
    return _words(
        reading.page.text, reading.fingerprint.unsure_words if reading.fingerprint else ()
    )


@lru_cache(maxsize=16 * RECENT_PAGES)
def _words(text: str, unsure: tuple[str, ...]) -> _Words:
    words = plain_words(text)
    counts = Counter(words)
    repeats = [
        f"{word} {n}" for word, uses in counts.items() if uses > 1 for n in range(2, uses + 1)
    ]
    return _Words(frozenset([*counts, *repeats]), frozenset(unsure), "".join(words))


def _same_page(one: _Words, other: _Words) -> bool:
    """Two scans differ where the OCR was unsure. Two invoices differ where it was sure."""
    ours, theirs = one.every - other.every, other.every - one.every
    if len(one.every) - len(ours) <= LEAST_SHARED_WORDS * (len(one.every) + len(theirs)):
        return False
    doubt = len(one.unsure) + len(other.unsure)
    fewer, more = sorted(
        (_unexplained(one, ours, other, theirs), _unexplained(other, theirs, one, ours))
    )
    return fewer <= REPLACED_SLACK * doubt and more <= 1 + ADDED_SLACK * doubt


def _unexplained(one: _Words, ours: frozenset[str], other: _Words, theirs: frozenset[str]) -> int:
    """Its own sure words that the other page lacks, even with other spacing or as a near miss."""
    spare, count = " ".join(theirs), 0
    for entry in ours:
        word = entry.partition(" ")[0]
        count += not (
            word in one.unsure
            or other.run_together.count(word) >= one.run_together.count(word)
            or _is_misread_in(word, spare)
        )
    return count


def _is_misread_in(word: str, text: str) -> bool:
    """A misreading spares one half of a word. A number is another with one digit changed."""
    half = max(3, len(word) // 2)
    return word.isalpha() and (len(word) < half or word[:half] in text or word[-half:] in text)


def numbering_says_first(previous: Numbering | None, page: Numbering | None) -> bool | None:
    """None where the printed numbers leave it open."""
    if page and page[0] == 1:
        return True
    if page and previous and page[1] == previous[1] and page[0] > previous[0]:
        return False
    return None


def misses_a_page(numberings: Sequence[Numbering | None]) -> bool:
    """Takes a document's content pages. An unnumbered page may stand for a number not seen."""
    seen = [(index, *numbering) for index, numbering in enumerate(numberings) if numbering]
    if not seen:
        return False
    ends = [(-1, 0, 0), *seen, (len(numberings), seen[-1][2] + 1, 0)]
    return any(b[1] - a[1] > b[0] - a[0] for a, b in pairwise(ends))
