"""Boxes, and the turn that takes a scan to an upright page."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from numpy.typing import NDArray

type Grey = NDArray[Any]  # OpenCV's annotations don't keep the type.
"""A greyscale image: rows of bytes, 0 for ink and 255 for paper."""


class Box(NamedTuple):
    """Pixels from the top-left corner of the upright page."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


def enclosing(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


class Turn(NamedTuple):
    """The clockwise correction of a scan: whole quarter turns, then the skew. Both in degrees."""

    rotation: int = 0
    skew: float = 0.0

    def size(self, width: float, height: float) -> tuple[float, float]:
        """The smallest upright page that holds the whole turned scan."""
        angle = math.radians(self.rotation + self.skew)
        cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
        return width * cos + height * sin, width * sin + height * cos
