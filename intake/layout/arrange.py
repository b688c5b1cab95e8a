"""Reading order: pieces of text become lines, lines blocks, and blocks columns."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from intake.geometry import Box, enclosing
from intake.layout.page import Block, Layout, Line, Word

# Distances are in line heights.
WORD_GAP = 2.0  # A wider gap parts a line into pieces, which may belong to different columns.
GUTTER = 0.6
BLOCK_GAP = 0.8
MARGIN_GAP, MARGIN_WORDS = 3.5, 4
COLUMN_WIDTH = 8
COLUMN_LINES = 3
COLUMN_WORDS = 2.5  # A line's mean. With fewer it is a table or a form, and reads by rows.
CENTRED_MARGIN, CENTRED_TOLERANCE = 0.08, 0.05  # Shares of the column's width.


class Piece(NamedTuple):
    box: Box
    words: Sequence[Word]


type Row = list[Piece]


def arrange(runs: Sequence[Sequence[Word]], width: int, height: int) -> Layout:
    """Lays out an engine's runs of words. Each runs left to right; they come in any order."""
    pieces = [piece for run in runs if run for piece in _pieces(run)]
    blocks = [
        Block(tuple(lines), column)
        for column, column_lines in enumerate(_columns(pieces) if pieces else ())
        for lines in _blocks(column_lines)
    ]
    return Layout(width, height, tuple(blocks))


def _pieces(run: Sequence[Word]) -> Iterator[Piece]:
    reach = WORD_GAP * median(word.box.height for word in run)
    gaps = [i for i, (a, b) in enumerate(pairwise(run), 1) if b.box.left - a.box.right > reach]
    for start, end in pairwise([0, *gaps, len(run)]):
        yield Piece(enclosing(word.box for word in run[start:end]), run[start:end])


def _columns(pieces: list[Piece]) -> Iterator[list[Line]]:
    """Going down the page, each stretch is either one column or two sides of a gutter."""
    extent = enclosing(piece.box for piece in pieces)
    unit = median(piece.box.height for piece in pieces)
    rows = _rows(pieces)
    done = start = 0
    while start < len(rows):
        if not (found := _side_by_side(rows[start:], unit)):
            start += 1
            continue
        end, gutter = start + found[0], found[1]
        # One column may begin higher up than the other.
        while start > done and _runs_into(rows[start - 1], rows[start], gutter, unit):
            start -= 1
        if start > done:
            yield [_line(row, extent) for row in rows[done:start]]
        for side in _sides(rows[start:end], gutter):
            yield from _columns(side)
        done = start = end
    if done < len(rows):
        yield [_line(row, extent) for row in rows[done:]]


def _rows(pieces: list[Piece]) -> list[Row]:
    rows: list[Row] = []
    for piece in sorted(pieces, key=lambda piece: (piece.box.middle, piece.box)):
        first = rows[-1][0].box if rows else None
        if first and piece.box.middle - first.middle < 0.6 * min(first.height, piece.box.height):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return [sorted(row, key=lambda piece: piece.box.left) for row in rows]


def _side_by_side(rows: list[Row], unit: float) -> tuple[int, int] | None:
    """How many of the top rows stand in two columns, and the middle of their gutter."""
    if len(rows) < COLUMN_LINES or _is_margin(rows[0], rows[1], unit):
        return None
    opening = sorted((piece.box.left, piece.box.right) for row in rows[:2] for piece in row)
    reached = opening[0][1]
    for left, right in opening[1:]:
        if left - reached > GUTTER * unit:
            count, gutter = _follow_gutter(rows, reached, left, GUTTER * unit)
            if count > 1 and _is_margin(rows[count - 1], rows[count - 2], unit):
                count -= 1
            if all(_is_prose(side, unit) for side in _sides(rows[:count], gutter)):
                return count, gutter
        reached = max(reached, right)
    return None


def _sides(rows: list[Row], gutter: int) -> tuple[list[Piece], list[Piece]]:
    pieces = [piece for row in rows for piece in row]
    return [p for p in pieces if p.box.left < gutter], [p for p in pieces if p.box.left >= gutter]


def _is_margin(row: Row, neighbour: Row, unit: float) -> bool:
    """A running head or a page number: a few words, well apart from the columns."""
    apart = abs(row[0].box.middle - neighbour[0].box.middle) > MARGIN_GAP * unit
    return apart and all(len(piece.words) <= MARGIN_WORDS for piece in row)


def _runs_into(row: Row, below: Row, gutter: int, unit: float) -> bool:
    close = below[0].box.top - row[0].box.bottom < BLOCK_GAP * unit
    return close and all(not piece.box.left < gutter < piece.box.right for piece in row)


def _follow_gutter(rows: list[Row], left: int, right: int, narrowest: float) -> tuple[int, int]:
    """The rows that a gap runs down through before text closes it, and its middle."""
    for count, row in enumerate(rows):
        start, end = left, right
        for box, _ in row:
            if box.right > start and box.left < end:
                if box.left > left and box.left - start > end - box.right:
                    end = box.left
                else:
                    start = box.right
        if end - start < narrowest:
            return count, (left + right) // 2
        left, right = start, end
    return len(rows), (left + right) // 2


def _is_prose(pieces: list[Piece], unit: float) -> bool:
    return (
        len(pieces) >= COLUMN_LINES
        and median(piece.box.width for piece in pieces) > COLUMN_WIDTH * unit
        and sum(len(piece.words) for piece in pieces) >= COLUMN_WORDS * len(pieces)
    )


def _line(row: Row, column: Box) -> Line:
    box = enclosing(piece.box for piece in row)
    before, after = box.left - column.left, column.right - box.right
    centred = (
        min(before, after) > CENTRED_MARGIN * column.width
        and abs(before - after) < 2 * CENTRED_TOLERANCE * column.width
    )
    return Line(tuple(word for piece in row for word in piece.words), centred)


def _blocks(lines: list[Line]) -> Iterator[list[Line]]:
    boxes = [line.box for line in lines]
    breaks = [
        index
        for index, (above, below) in enumerate(pairwise(boxes), 1)
        if below.top - above.bottom > BLOCK_GAP * min(above.height, below.height)
        or below.left > above.right
        or below.right < above.left
    ]
    for start, end in pairwise([0, *breaks, len(lines)]):
        yield lines[start:end]
