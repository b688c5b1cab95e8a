"""Labelled pages, and the groups and folds that they fall into."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from intake.layout.page import Layout

REVIEWED = "reviewed"  # The source of all documents that operators approved.

type Stream = list[list[int]]
"""Documents in order, each as the indexes of its pages."""


@dataclass(frozen=True)
class Example:
    """Pages of a document follow one another. `in_stream` is false if its ends are not known."""

    source: str
    document: str
    class_: str | None
    in_stream: bool
    held_out: bool
    layout: Layout
    thumbnail: bytes
    blank: bool


def documents(examples: Sequence[Example]) -> Stream:
    runs = groupby(range(len(examples)), lambda i: (examples[i].source, examples[i].document))
    return [list(run) for _, run in runs]


def streams(examples: Sequence[Example]) -> list[Stream]:
    """For each source, the documents whose ends are known."""
    known = (pages for pages in documents(examples) if examples[pages[0]].in_stream)
    return [list(run) for _, run in groupby(known, lambda pages: examples[pages[0]].source)]


def folds(examples: Sequence[Example], count: int) -> list[int]:
    """Each page's fold. The documents of each source and class are cut into equal stretches.

    Neighbours often share a sender. Dealt out at random, they would give each other away.
    """
    groups: dict[tuple[str, str | None], Stream] = {}
    for pages in documents(examples):
        groups.setdefault((examples[pages[0]].source, examples[pages[0]].class_), []).append(pages)
    fold_of = {
        page: (turn + index * count // len(group)) % count
        for turn, group in enumerate(groups.values())
        for index, pages in enumerate(group)
        for page in pages
    }
    return [fold_of[page] for page in range(len(examples))]
