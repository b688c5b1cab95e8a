"""From the tags of a page's units to whole fields."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from intake.fields.bundle import OUTSIDE
from intake.geometry import Box
from intake.layout.groups import Group, box_of

PREFIX = re.compile(r"^[BIESLU]-")
BEGINNINGS = ("B-", "S-", "U-")
REACH = 2.5  # A field goes on across a gap of so many line heights at most.
ALONG_A_LINE = 12  # And so many times as far on its own line, as from "Total" to the sum.


class Verdict(NamedTuple):
    label: str | None
    begins: bool
    confidence: float


@dataclass
class Span:
    label: str
    words: Group
    confidence: float


def verdicts(scores: NDArray[Any], tags: Sequence[str]) -> list[Verdict]:
    """`scores` is [unit, tag]. The tags of one label pool their chances before one is chosen."""
    chances = np.exp(scores - scores.max(1, keepdims=True))
    chances /= chances.sum(1, keepdims=True)
    labels = np.array([PREFIX.sub("", tag) for tag in tags])
    same = labels[:, None] == labels
    best = (chances * same[(chances @ same).argmax(1)]).argmax(1)
    return [
        Verdict(
            None if tags[tag] == OUTSIDE else str(labels[tag]),
            tags[tag].startswith(BEGINNINGS),
            float(chance[tag]),
        )
        for tag, chance in zip(best, chances, strict=True)
    ]


def joined(groups: Iterable[Sequence[Group]], found: Iterable[Verdict]) -> list[Span]:
    """`groups` holds each group's units, in reading order, and `found` a verdict for each unit.

    On a form, other text often comes between a field's lines, so they are joined by position.
    """
    spans: list[Span] = []
    found = iter(found)
    for units in groups:
        span = None
        for unit, (label, begins, confidence) in zip(units, found, strict=False):
            if begins or not label:
                span = None
            elif not span or span.label != label:
                span = _nearest([s for s in spans if s.label == label], box_of(unit))
            if span:
                span.words += unit
                span.confidence = min(span.confidence, confidence)
            elif label:
                spans.append(span := Span(label, unit, confidence))
    return spans


def _nearest(spans: list[Span], box: Box) -> Span | None:
    def gap(span: Span) -> float:
        other = box_of(span.words)
        across = max(other.left - box.right, box.left - other.right, 0)
        down = max(other.top - box.bottom, box.top - other.bottom, 0)
        on_its_line = box.top < span.words[-1].box.middle < box.bottom
        return across / ALONG_A_LINE if on_its_line else across + down

    nearest = min(reversed(spans), key=gap, default=None)
    return nearest if nearest and gap(nearest) <= REACH * nearest.words[-1].box.height else None
