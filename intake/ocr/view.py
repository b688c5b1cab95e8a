"""A scan under some turn, with the lines that the detector finds there."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from intake.geometry import Grey, Turn
from intake.ocr.detector import Detector
from intake.ocr.skew import STEEP, find_skew, guess_steep_skew, long_lines, turned
from intake.ocr.strips import Strip, total_length


@dataclass(frozen=True)
class View:
    """Every view is made from the scan itself, so no pixel is resampled twice."""

    scan: Grey
    turn: Turn
    detector: Detector
    zoom: float
    image: Grey
    strips: list[Strip]

    @classmethod
    def of(cls, scan: Grey, turn: Turn, detector: Detector, zoom: float) -> Self:
        image = turned(scan, turn)
        return cls(scan, turn, detector, zoom, image, detector.find(image, zoom))

    def _under(self, turn: Turn) -> Self:
        return self if turn == self.turn else self.of(self.scan, turn, self.detector, self.zoom)

    def roughly_level(self) -> Self:
        """Steep lines are found in fragments. A guess at their slope holds if it joins them up."""
        if abs(skew := find_skew(self.strips)) >= STEEP:
            return self._under(Turn(skew=skew))
        joined = total_length(long_lines(self.strips))
        if joined > total_length(self.strips) / 2 or not (skew := guess_steep_skew(self.image)):
            return self
        level = self._under(Turn(skew=skew))
        lines = long_lines(level.strips)
        return level if len(lines) >= 2 and total_length(lines) > joined else self

    def upright(self, rotation: int) -> Self:
        # A page that is turned anyway may as well be level.
        rest = find_skew(self.strips, 0.3) if self.turn.skew else find_skew(self.strips)
        turn = Turn(rotation, round(self.turn.skew + rest, 1))
        return self._under(turn) if rotation or turn == self.turn else self._tilted(turn)

    def _tilted(self, turn: Turn) -> Self:
        """Lines this near to level were found whole, so they need only move with the page."""
        image, tilt = turned(self.scan, turn), turn.skew - self.turn.skew
        old, new = (complex(*page.shape[::-1]) / 2 for page in (self.image, image))
        strips = [strip.tilted(tilt, old, new) for strip in self.strips]
        return replace(self, turn=turn, image=image, strips=strips)

    @cached_property
    def _refined(self) -> list[Strip]:
        """From the top down, found at the zoom that suits their size."""
        strips = self.detector.refine(self.image, self.strips) if self.zoom == 1 else self.strips
        return sorted(strips, key=lambda strip: (strip.y, strip.x))

    def lines(self) -> list[Strip]:
        return [_with_room(strip) for strip in self._refined if strip.height < 2 * strip.width]

    def side_lines(self) -> list[Strip]:
        """Those that run up or down the page, as a number stamped in the margin does."""
        return [strip.sideways() for strip in self._refined if strip.height > 3 * strip.width]


def _with_room(strip: Strip) -> Strip:
    """A lone character, such as a quantity, reads better with some paper beside it."""
    return strip._replace(width=max(strip.width, 1.25 * strip.height))
