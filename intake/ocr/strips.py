"""Where lines of text lie, and how the detector's marks become such places."""

import cmath
import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

GROWTH = 1.5


class Strip(NamedTuple):
    """Where a line of text lies: its centre, its size, and its clockwise slope in degrees."""

    x: float
    y: float
    width: float
    height: float
    slope: float

    def sideways(self) -> Strip:
        """The same place, read from top to bottom."""
        return Strip(self.x, self.y, self.height, self.width, self.slope + 90)

    def tilted(self, degrees: float, old_middle: complex, new_middle: complex) -> Strip:
        """Its place once the page has turned clockwise. One too short to slope stays level."""
        place = (complex(self.x, self.y) - old_middle) * cmath.rect(1, math.radians(degrees))
        x, y = (place + new_middle).real, (place + new_middle).imag
        return Strip(x, y, self.width, self.height, self.slope and self.slope + degrees)

    def scaled(self, factor: float) -> Strip:
        x, y, width, height = (factor * length for length in self[:4])
        return Strip(x, y, width, height, self.slope)


def strips_in(cores: NDArray[np.bool_], scale_x: float, scale_y: float) -> list[Strip]:
    contours, _ = cv2.findContours(cores.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return [strip for contour in contours if (strip := _strip(contour, scale_x, scale_y))]


def total_length(strips: list[Strip]) -> float:
    """In line thicknesses, whichever way each strip runs."""
    return sum(max(s.width, s.height) / min(s.width, s.height) for s in strips)


def _strip(contour: NDArray[Any], scale_x: float, scale_y: float) -> Strip | None:
    """The network marks a shrunken core of each line, which this grows back."""
    (x, y), (width, height), slope = cv2.minAreaRect(contour)
    quarters = round(slope / 90)
    slope -= 90 * quarters
    if quarters % 2:
        width, height = height, width
    if max(width, height) < 3 * min(width, height):  # Too short to show a slope.
        left, top, width, height = cv2.boundingRect(contour)
        width, height, slope = width - 1, height - 1, 0
        x, y = left + width / 2, top + height / 2
    elif (mass := cv2.moments(contour))["m00"]:
        # One bump would thicken the rectangle, so the core's mass gives its axis and thickness.
        axis = math.degrees(math.atan2(2 * mass["mu11"], mass["mu20"] - mass["mu02"])) / 2
        slope, centre = (axis + 45) % 90 - 45, complex(mass["m10"], mass["m01"]) / mass["m00"]
        along = cmath.rect(1, math.radians(axis))
        centre += along * ((complex(x, y) - centre) / along).real
        x, y, length = centre.real, centre.imag, max(width, height)
        sides = length, mass["m00"] / length
        width, height = sides if -45 <= axis < 45 else sides[::-1]
    width, height = width + 1, height + 1
    if min(width, height) < 3:
        return None
    growth = GROWTH * width * height / (width + height)
    cos, sin = math.cos(math.radians(slope)), math.sin(math.radians(slope))
    return Strip(
        (x + 0.5) * scale_x,
        (y + 0.5) * scale_y,
        (width + growth) * math.hypot(cos * scale_x, sin * scale_y),
        (height + growth) * scale_y,
        math.degrees(math.atan2(sin * scale_y, cos * scale_x)),
    )
