"""The tagger's inputs, as multi-scale cells. Training and serving both use this one function."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from intake.fields.bundle import FieldEncoding
from intake.geometry import Box, Grey
from intake.layout.cells import cells
from intake.layout.groups import Group, box_of
from intake.pages.resizing import resized

SCALE = 1000  # LayoutLM's boxes are thousandths of the page.
MOST_CELLS = 256  # Rows, and columns. Later ones share the last embedding.
OVERLAP = 0.25
NO_UNIT = -1


class GroupedPage(NamedTuple):
    groups: Sequence[Group]
    width: int
    height: int
    image: Grey | None = None


class Window(NamedTuple):
    """`reads` gives, for each token, the index of the unit whose tag is read there, or NO_UNIT."""

    inputs: dict[str, NDArray[Any]]
    reads: NDArray[np.int64]

    def padded(self, tokens: int) -> Window:
        def pad(array: NDArray[Any], value: int = 0) -> NDArray[Any]:
            after = (0, tokens - len(array)), *[(0, 0)] * (array.ndim - 1)
            return np.pad(array, after, constant_values=value)

        inputs = {name: a if name == "image" else pad(a) for name, a in self.inputs.items()}
        return Window(inputs, pad(self.reads, NO_UNIT))


def units_of(group: Group, encoding: FieldEncoding) -> list[Group]:
    """What gets a tag: the whole group with multi-scale cells, else each of its words."""
    return [group] if encoding.multi_scale else [(word,) for word in group]


def encode_windows(
    page: GroupedPage, tokenizer: Tokenizer, encoding: FieldEncoding
) -> list[Window]:
    """Each unit is read in exactly one window. Units count in the order of `page.groups`."""
    if not page.groups:
        return []
    ids, boxes, reads = zip(*_tokens(page, tokenizer, encoding), strict=True)
    places = _places(boxes, page, encoding)
    shared = {}
    if (size := encoding.image_size) and page.image is not None:
        shared["image"] = resized(page.image, (size, size))
    windows = []
    for seen, owned in _stretches(len(ids), encoding.tokens - 2):
        framed = np.pad(places[seen], ((1, 1), (0, 0)))
        framed[-1, :4] = encoding.end_edge
        inputs = {
            "token_ids": np.array([encoding.start_id, *(ids[i] for i in seen), encoding.end_id]),
            "token_mask": np.ones(len(framed), np.int64),
            "boxes": framed[:, :4],
            "cells": framed[:, 4:],
        }
        read = [reads[i] if i in owned else NO_UNIT for i in seen]
        windows.append(Window(inputs | shared, np.array([NO_UNIT, *read, NO_UNIT])))
    return windows


def _tokens(
    page: GroupedPage, tokenizer: Tokenizer, encoding: FieldEncoding
) -> Iterator[tuple[int, Box, int]]:
    """Each token's id, its box, and the unit that is read there."""
    tokenizer.encode_special_tokens = True  # A page that says "[SEP]" says just that.
    first_units = np.cumsum([0, *(len(units_of(group, encoding)) for group in page.groups)])
    for index in _ordered(page, encoding):
        group, unit = page.groups[index], int(first_units[index])
        pieces = [
            tokenizer.encode(word.text, add_special_tokens=False).ids or [encoding.unknown_id]
            for word in group
        ]
        whole = box_of(group)
        if encoding.multi_scale:
            yield pieces[0][0], whole, unit
        for place, (word, (first, *rest)) in enumerate(zip(group, pieces, strict=True)):
            box = whole if encoding.group_boxes else word.box
            yield first, box, NO_UNIT if encoding.multi_scale else unit + place
            yield from ((id_, box, NO_UNIT) for id_ in rest)


def _ordered(page: GroupedPage, encoding: FieldEncoding) -> list[int]:
    """Whole groups move, so their words stay together."""
    found = cells(list(map(box_of, page.groups)), page.width, page.height, encoding.theta)
    keys = [
        {"reading": (), "row": (c.row, c.column), "column": (c.column, c.row)}[encoding.order]
        for c in found
    ]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _places(boxes: Sequence[Box], page: GroupedPage, encoding: FieldEncoding) -> NDArray[np.int64]:
    """For each box: left, top, right, bottom, row, column."""
    found = np.array(cells(boxes, page.width, page.height, encoding.theta))
    edges = np.array(boxes)
    if encoding.snap:
        edges[:, :2] = found[:, 2:]
    scaled = (edges * SCALE // np.tile([page.width, page.height], 2)).clip(0, SCALE)
    return np.hstack([scaled, found[:, :2].clip(max=MOST_CELLS - 1)])


def _stretches(length: int, room: int) -> Iterator[tuple[range, range]]:
    """What each window sees, and what it answers for: up to the middle of each overlap."""
    count = 1 + max(0, math.ceil((length - room) / (room * (1 - OVERLAP))))
    starts = np.linspace(0, max(length - room, 0), count).round().astype(int).tolist()
    middles = [(start + room + following) // 2 for start, following in pairwise(starts)]
    for start, owned in zip(starts, pairwise([0, *middles, length]), strict=True):
        yield range(start, min(start + room, length)), range(*owned)
