"""LayoutQT (Drumond et al. 2023): a page's text with tags that say where each block lies."""

from collections.abc import Iterator
from typing import NamedTuple

from intake.geometry import Box
from intake.layout.page import Layout

BEGIN_BLOCK, END_BLOCK = "xxbob", "xxeob"
BEGIN_CENTRED, END_CENTRED = "xxbcet", "xxecet"
PAGE_TAGS = 16  # Later pages of a document share the last.


class Grid(NamedTuple):
    rows: int = 6
    columns: int = 4


class Token(NamedTuple):
    """A word, or a tag with the box of what it marks."""

    text: str
    box: Box
    is_tag: bool = True


def tagged(layout: Layout, grid: Grid, page_index: int = 0) -> Iterator[Token]:
    """When splitting, `page_index` stays 0: a page's index in its document is the answer."""

    def quadrant(x: int, y: int) -> str:
        row = min(max(y * grid.rows // layout.height, 0), grid.rows - 1)
        column = min(max(x * grid.columns // layout.width, 0), grid.columns - 1)
        return _quadrant_tag(row, column)

    yield Token(f"xxP{min(page_index, PAGE_TAGS - 1)}", Box(0, 0, layout.width, layout.height))
    for block in layout.blocks:
        box = block.box
        yield Token(quadrant(box.left, box.top), box)
        yield Token(BEGIN_BLOCK, box)
        for line in block.lines:
            if line.centred:
                yield Token(BEGIN_CENTRED, line.box)
            yield from (Token(word.text, word.box, is_tag=False) for word in line.words)
            if line.centred:
                yield Token(END_CENTRED, line.box)
        yield Token(END_BLOCK, box)
        yield Token(quadrant(box.right, box.bottom), box)


def tagged_text(layout: Layout, grid: Grid, page_index: int = 0) -> str:
    return " ".join(token.text for token in tagged(layout, grid, page_index))


def all_tags(grid: Grid, page_tags: bool = False) -> list[str]:
    quadrants = [_quadrant_tag(r, c) for r in range(grid.rows) for c in range(grid.columns)]
    later_pages = [f"xxP{index}" for index in range(1, PAGE_TAGS) if page_tags]
    return ["xxP0", BEGIN_BLOCK, END_BLOCK, BEGIN_CENTRED, END_CENTRED, *quadrants, *later_pages]


def _quadrant_tag(row: int, column: int) -> str:
    return f"xxQ{row:02}_{column:02}"
