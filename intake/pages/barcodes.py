"""Barcodes, read by zxing-cpp. It is shown the dense ink that OCR did not explain."""

from collections.abc import Iterator

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray
from zxingcpp import BarcodeFormat

from intake.contract import Barcode
from intake.geometry import Grey
from intake.layout.page import Layout, Word
from intake.pages.resizing import resized, with_pixels

FORMATS = zxingcpp.BarcodeFormats(
    [
        BarcodeFormat.QRCode,
        BarcodeFormat.DataMatrix,
        BarcodeFormat.PDF417,
        BarcodeFormat.Aztec,
        BarcodeFormat.Code128,
        BarcodeFormat.Code39,
        BarcodeFormat.Code93,
        BarcodeFormat.Codabar,
        BarcodeFormat.ITF,
        BarcodeFormat.EANUPC,
    ]
)
CELLS = 170 * 220  # On a letter, 20 to the inch.
DENSE = 0.22  # A code is about half ink; a worn one, less.
QUIET_ZONE, BORDER = 5, 70  # Cells. A dark run as long as a border is no part of a code.
SPARSE_WORDS, SECOND_LOOK_PIXELS = 30, 2_000_000
DESK = 0.65  # Of the paper's level.
LINES_TRIED = 24
GRID_EDGES, BAR_EDGES = 4, 16  # The fewest on the busiest line: both ways, and one way.
SURE_WORD = 0.9
LIKE_BARS = set("Ili1|![]HUMNWm")

type Outline = NDArray[np.float32]
"""The x and y of a barcode's four corners on the page, the top-left one first."""


def read_barcodes(
    page: Grey, layout: Layout, small: Grey | None = None
) -> dict[Barcode, list[Outline]]:
    """Map each barcode, from the top of the page down, to the outlines of its copies.

    A `small` copy of the page saves time.
    """
    patches = list(_dense_patches(page, layout, page if small is None else small))
    found = [
        (code, _get_outline(code) + np.array((columns.start, rows.start), np.float32))
        for rows, columns in patches
        for code in _decoded(page[rows, columns])
    ]
    found.sort(key=lambda pair: (pair[1][0, 1], pair[1][0, 0], pair[0].format.name, pair[0].text))
    sparse = len(layout.words) < SPARSE_WORDS
    if not found and sparse and any(_has_many_edges(page[patch]) for patch in patches):
        found = _second_look(page)
    outlines: dict[Barcode, list[Outline]] = {}
    for code, outline in found:
        outlines.setdefault(Barcode(format=code.format.name, value=code.text), []).append(outline)
    return outlines


def _second_look(page: Grey) -> list[tuple[zxingcpp.Barcode, Outline]]:
    """For what may be a separator sheet: the whole page, smoothed against dither, and tilted."""
    smooth = cv2.blur(resized(page, with_pixels(page, SECOND_LOOK_PIXELS)), (3, 3))
    middle = smooth.shape[1] / 2, smooth.shape[0] / 2
    for tilt in (0, 20, -20):
        matrix = cv2.getRotationMatrix2D(middle, tilt, 1)
        if found := _decoded(cv2.warpAffine(smooth, matrix, smooth.shape[::-1], borderValue=255)):
            to_page = cv2.invertAffineTransform(matrix) * page.shape[1] / smooth.shape[1]
            return [(code, cv2.transform(_get_outline(code)[None], to_page)[0]) for code in found]
    return []


def _get_outline(code: zxingcpp.Barcode) -> Outline:
    position = code.position
    corners = position.top_left, position.top_right, position.bottom_right, position.bottom_left
    return np.array([(corner.x, corner.y) for corner in corners], np.float32)


def _decoded(patch: Grey) -> list[zxingcpp.Barcode]:
    return zxingcpp.read_barcodes(np.ascontiguousarray(patch), FORMATS, try_invert=False)


def _has_many_edges(patch: Grey) -> bool:
    """A punch hole or a piece of border has too few to be a code."""
    rows, columns = (max(1, side // LINES_TRIED) for side in patch.shape)
    few, many = sorted(map(_most_edges, (patch[::rows], patch[:, ::columns].T)))
    return few >= GRID_EDGES or many >= BAR_EDGES


def _most_edges(lines: Grey) -> int:
    dark = cv2.threshold(lines, 0, 1, cv2.THRESH_OTSU)[1]
    return int((dark[:, 1:] != dark[:, :-1]).sum(axis=1).max())


def _dense_patches(page: Grey, layout: Layout, small: Grey) -> Iterator[tuple[slice, slice]]:
    cells = resized(small, with_pixels(page, CELLS))
    down, across = page.shape[0] / cells.shape[0], page.shape[1] / cells.shape[1]
    paper = int(np.percentile(cells[::4, ::4], 90))
    edges = np.array([edge for word in layout.words if _is_sure(word) for edge in word.box])
    boxes = edges.reshape(-1, 4).clip(0) / (across, down, across, down)
    for left, top, right, bottom in boxes.round().astype(int).tolist():
        cells[top:bottom, left:right] = paper
    cells[_borders(cells, paper)] = paper
    dense = cv2.blur(cells, (3, 3)) < paper * (1 - DENSE)
    # A rule or a letter is too small to be a code.
    cores = cv2.morphologyEx(dense.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    grown = cv2.dilate(cores, np.ones((2 * QUIET_ZONE + 1,) * 2, np.uint8))
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(grown)[2][1:].tolist():
        yield (
            slice(round(top * down), round((top + height) * down)),
            slice(round(left * across), round((left + width) * across)),
        )


def _borders(cells: Grey, paper: int) -> Grey:
    """Long black runs, and long dark ones that reach the image's edge, as a desk in a photo."""
    rules = (np.ones(shape, np.uint8) for shape in ((1, BORDER), (BORDER, 1)))
    runs = np.minimum(*(cv2.morphologyEx(cells, cv2.MORPH_CLOSE, rule) for rule in rules))
    dark = cv2.copyMakeBorder(
        (runs < paper * DESK).view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=1
    )
    cv2.floodFill(dark, None, (0, 0), 2)
    return np.asarray((runs < paper / 4) | (dark[1:-1, 1:-1] == 2))


def _is_sure(word: Word) -> bool:
    return word.confidence > SURE_WORD and len({*word.text} - LIKE_BARS) > 1
