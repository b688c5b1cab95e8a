"""Cells (Shi, Kim and Chae 2023): the row and column that each box starts in."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from intake.geometry import Box

THETA = 0.005


class Cell(NamedTuple):
    """A row and a column, counted from 1, and the box's top-left corner snapped to their starts."""

    row: int
    column: int
    x: int
    y: int


def cells(boxes: Sequence[Box], width: int, height: int, theta: float = THETA) -> list[Cell]:
    row_starts = _starts((box.top for box in boxes), theta * height)
    column_starts = _starts((box.left for box in boxes), theta * width)
    found = []
    for box in boxes:
        row, column = bisect_right(row_starts, box.top), bisect_right(column_starts, box.left)
        found.append(Cell(row, column, column_starts[column - 1], row_starts[row - 1]))
    return found


def _starts(values: Iterable[int], least_step: float) -> list[int]:
    starts: list[int] = []
    for value in sorted(values):
        if not starts or value - starts[-1] > least_step:
            starts.append(value)
    return starts
