"""From the recogniser's guesses for each column of a ribbon to the text of its lines.

Lines are short, so each step is done for the whole ribbon at once.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

STRIDE = 4  # Pixels of the ribbon for each column.
GUESSES = 4
LIKELY_SPACE = 0.18
BLANK, SPACE = 0, 1  # Classes. The charset begins with the space.


@dataclass(frozen=True, slots=True)
class Columns:
    """A row for each guess, the likeliest first. Any other class is taken to have no chance."""

    classes: NDArray[Any]
    chances: NDArray[np.float32]

    def __getitem__(self, span: slice) -> Self:
        return type(self)(self.classes[:, span], self.chances[:, span])

    def chance_of(self, classes: int | NDArray[Any]) -> NDArray[np.float32]:
        chances: NDArray[np.float32] = (self.chances * (self.classes == classes)).sum(0)
        return chances


class Text(NamedTuple):
    """A line's characters, each with its probability and its place in the line's own pixels."""

    characters: str
    probabilities: list[float]
    places: list[float]
    columns: Columns
    surety: list[float]  # A column's chance of the classes that would leave the text as it is.
    doubts: list[float]  # That a column is in another script, handwritten or upside down.
    confidence: float  # The means of the probabilities and of the doubts.
    doubt: float


def ascii_class(character: str) -> int:
    """The charset begins with ASCII."""
    return SPACE + ord(character) - ord(" ")


def decode(
    columns: Columns, doubts: NDArray[np.float32], spans: list[slice], alphabet: list[str]
) -> list[Text]:
    """`spans` are the lines' columns. Paper must lie between them."""
    on_line = np.zeros(len(doubts), np.bool_)
    for span in spans:
        on_line[span] = True
    columns = Columns(columns.classes * on_line, columns.chances * on_line)
    firsts = np.array([span.start for span in spans])
    classes, chances, middles, lines = _characters(columns, firsts)
    surety = _surety(columns, _between_words(classes, middles, lines, len(doubts)))
    characters = "".join([alphabet[index] for index in classes.tolist()])
    places = (middles - firsts[lines]) * STRIDE
    bounds = np.searchsorted(lines, np.arange(len(spans) + 1)).tolist()
    texts = []
    for span, (start, end) in zip(spans, pairwise(bounds), strict=True):
        probabilities, line_doubts = chances[start:end].tolist(), doubts[span].tolist()
        texts.append(
            Text(
                characters[start:end],
                probabilities,
                places[start:end].tolist(),
                columns[span],
                surety[span].tolist(),
                line_doubts,
                sum(probabilities) / max(1, len(probabilities)),
                sum(line_doubts) / len(line_doubts),
            )
        )
    return texts


def _characters(columns: Columns, firsts: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Each one's class, chance, middle and line. A run of one class is one; a blank is none."""
    best = columns.classes[0]
    edges = np.flatnonzero(np.concatenate([[True], best[1:] != best[:-1], [True]]))
    starts, ends = edges[:-1], edges[1:]
    runs, chances = best[starts], np.maximum.reduceat(columns.chances[0], starts)
    # A narrow space may be spread over several columns, and win none.
    between = (runs[1:-1] == BLANK) & (np.minimum(runs[:-2], runs[2:]) > SPACE)
    spaced = np.add.reduceat(columns.chance_of(SPACE), starts)[1:-1] > LIKELY_SPACE
    runs[1:-1][between & spaced] = SPACE
    # Spaces at a line's ends are guesses about the margin, and would drag its confidence down.
    lines, inked = np.searchsorted(firsts, starts, "right") - 1, runs > SPACE
    line_before = np.maximum.accumulate(np.where(inked, lines, -1))
    line_after = np.minimum.accumulate(np.where(inked, lines, len(firsts))[::-1])[::-1]
    kept = (runs != BLANK) & (line_before == line_after)
    return runs[kept], chances[kept], (starts + ends)[kept] / 2, lines[kept]


def _between_words(
    classes: NDArray[Any], middles: NDArray[Any], lines: NDArray[Any], width: int
) -> NDArray[np.bool_]:
    """For each column, that the characters on its two sides are not of one word."""
    joined = (classes[:-1] > SPACE) & (classes[1:] > SPACE) & (lines[:-1] == lines[1:])
    return ~np.pad(joined, 1)[np.searchsorted(middles, np.arange(width) + 0.5)]


def _surety(columns: Columns, between_words: NDArray[np.bool_]) -> NDArray[np.float32]:
    path = np.pad(columns.classes[0], 1)
    before, best, after = path[:-2], path[1:-1], path[2:]
    left, right = columns.chance_of(before), columns.chance_of(after)
    # A character may as well begin a column sooner or end one later.
    blank = left * (before != best) + right * ((after != best) & (after != before))
    elsewhere = np.float32(1) * ((before == best) | (after == best))
    elsewhere[1:] += right[:-1] * (before[1:] == BLANK)
    elsewhere[:-1] += left[1:] * (after[:-1] == BLANK)
    spare = np.where(best == BLANK, blank, columns.chance_of(BLANK) * np.minimum(elsewhere, 1))
    # Between two words, it is all one which column has the space.
    spare += (between_words & (best <= SPACE)) * columns.chance_of(np.where(best, BLANK, SPACE))
    surety: NDArray[np.float32] = np.minimum(columns.chances[0] + spare, 1)
    return surety
