"""Word groups: the stretches of a line that are likely to be one field each."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from intake.geometry import Box, enclosing
from intake.layout.page import Layout, Word

GROUP_GAP = 0.8  # In line heights.

type Group = tuple[Word, ...]


def word_groups(layout: Layout) -> list[Group]:
    """In reading order. A line is cut at wide gaps and after colons."""
    groups = []
    for words in (line.words for line in layout.lines):
        reach = GROUP_GAP * median(word.box.height for word in words)
        cuts = [
            index
            for index, (before, after) in enumerate(pairwise(words), 1)
            if after.box.left - before.box.right > reach or before.text.endswith(":")
        ]
        groups += [words[start:end] for start, end in pairwise([0, *cuts, len(words)])]
    return groups


def box_of(words: Sequence[Word]) -> Box:
    return enclosing(word.box for word in words)
