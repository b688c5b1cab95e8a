"""Finds lines of text. The network always sees tiles of one shape, as a GPU needs."""

import math
from itertools import product

import cv2
import numpy as np

from intake.geometry import Grey
from intake.inference.sessions import Network
from intake.ocr.strips import Strip, strips_in, total_length
from intake.pages.resizing import resized

TILE_HEIGHT, TILE_WIDTH = 1280, 1000
TILE_MARGIN = 48  # Logits this close to a tile's inner edge come from its neighbour.
MOST_TILES = 24
MOST_ENLARGEMENT = 2  # An image with few pixels is a snippet, not a page of tiny print.
EVEN, LEVELS_A_LOGIT = 128, 8  # The network gives its logits as bytes.
CORE = EVEN + 4  # Above even odds, close lines stay apart more often.
# The heights of a line, in the network's pixels, that it finds well.
LOWEST_HEIGHT, GOOD_HEIGHT, TALLEST_HEIGHT = 11.5, 22, 56
HEADLINE = 30  # A line so tall may fall apart at a closer look.


class Detector:
    def __init__(self, network: Network) -> None:
        self._network = network

    def find(self, page: Grey, zoom: float = 1) -> list[Strip]:
        """At zoom 1 the page gets the pixels of one tile, whatever its resolution."""
        size = _working_size(page, zoom)
        cores = cv2.resize(self._logits(resized(page, size)), size) > CORE
        return strips_in(cores, page.shape[1] / size[0], page.shape[0] / size[1])

    def refine(self, page: Grey, strips: list[Strip]) -> list[Strip]:
        """Looks again, closer or from further off, if `strips` show very small or large print."""
        height = _line_height(page, strips)
        if height > TALLEST_HEIGHT:
            return self.find(page, GOOD_HEIGHT / height) or strips
        # Small print merges and so measures too tall: its height can't tell the zoom it needs.
        tall = [strip for strip in strips if strip.height * _scale(page) > HEADLINE]
        for zoom in (1.8, 3):
            if height >= LOWEST_HEIGHT:
                break
            strips = _with_headlines(self.find(page, zoom), tall)
            height = _line_height(page, strips) * zoom or GOOD_HEIGHT
        return strips

    def _logits(self, image: Grey) -> Grey:
        height, width = image.shape
        corners = [*product(_tile_starts(height, TILE_HEIGHT), _tile_starts(width, TILE_WIDTH))]
        tiles = np.zeros((len(corners), TILE_HEIGHT, TILE_WIDTH), np.uint8)
        for tile, (top, left) in zip(tiles, corners, strict=True):
            part = image[top : top + TILE_HEIGHT, left : left + TILE_WIDTH]
            np.invert(part, out=tile[: part.shape[0], : part.shape[1]])
        logits = np.empty(np.add(corners[-1], tiles.shape[1:]) // 2, np.uint8)
        for found, (top, left) in zip(self._network({"x": tiles})[0], corners, strict=True):
            y, x = (TILE_MARGIN // 2 if start else 0 for start in (top, left))
            target = logits[top // 2 :, left // 2 :]
            target[y : TILE_HEIGHT // 2, x : TILE_WIDTH // 2] = found[y:, x:]
        return logits[: height // 2, : width // 2]


def _with_headlines(close: list[Strip], tall: list[Strip]) -> list[Strip]:
    """A tall strip with no long line in it is one headline, not small lines run together."""
    for strip in tall:
        inside = [
            other
            for other in close
            if abs(other.x - strip.x) < strip.width / 2
            and abs(other.y - strip.y) < strip.height / 2
        ]
        if strip.width > strip.height and all(total_length([other]) < 6 for other in inside):
            close = [other for other in close if other not in inside] + [strip]
    return close


def _line_height(page: Grey, strips: list[Strip]) -> float:
    heights = [strip.height for strip in strips if strip.width > 2 * strip.height]
    return float(np.median(heights or [0])) * _scale(page)


def _scale(page: Grey) -> float:
    return min(math.sqrt(TILE_HEIGHT * TILE_WIDTH / page.size), MOST_ENLARGEMENT)


def _working_size(page: Grey, zoom: float) -> tuple[int, int]:
    height, width = page.shape
    if zoom == 1 and 0.6 < width / height < 0.95 and _scale(page) < MOST_ENLARGEMENT:
        return TILE_WIDTH, TILE_HEIGHT
    scale = _scale(page) * zoom
    longest = MOST_TILES * TILE_HEIGHT
    width, height = (min(max(8, round(side * scale / 2) * 2), longest) for side in (width, height))
    return width, height


def _tile_starts(length: int, tile: int) -> range:
    return range(0, max(1, length - 2 * TILE_MARGIN), tile - 2 * TILE_MARGIN)
