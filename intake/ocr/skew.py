"""Measures how far a page's lines slope, and turns a page."""

import cv2
import numpy as np

from intake.geometry import Grey, Turn
from intake.ocr.strips import Strip
from intake.pages.resizing import resized, with_pixels

LEAST_SKEW = 1.0  # Degrees. Lines are cut along their own slope, so less does no harm.
LONG = 5  # Times its thickness. A shorter line's slope is not to be trusted.
STEEP = 5  # Degrees. From here on the detector starts to break lines up.
PROFILE_PIXELS, PROFILE_POINTS, PROFILE_BIN = 500_000, 2000, 3
QUARTER_TURNS = {
    90: cv2.ROTATE_90_CLOCKWISE,
    180: cv2.ROTATE_180,
    270: cv2.ROTATE_90_COUNTERCLOCKWISE,
}


def long_lines(strips: list[Strip]) -> list[Strip]:
    """Across or down the page."""
    return [s for s in strips if max(s.width, s.height) > LONG * min(s.width, s.height)]


def find_skew(strips: list[Strip], least: float = LEAST_SKEW) -> float:
    """The clockwise turn that levels the long lines."""
    slopes = [strip.slope for strip in long_lines(strips)]
    enough = len(slopes) > 2 or (len(slopes) == 2 and abs(slopes[0] - slopes[1]) < 2 * LEAST_SKEW)
    skew = -float(np.median(slopes)) if enough else 0
    return round(skew, 1) if abs(skew) >= least else 0


def guess_steep_skew(page: Grey) -> float:
    """The whole degrees at which the ink best lines up in rows or columns; 0 unless steep."""
    dark = resized(page, with_pixels(page, PROFILE_PIXELS)) < 180
    rims = np.flatnonzero(dark[1:, 1:] != dark[:-1, :-1])  # A dark border must not outweigh print.
    if len(rims) < PROFILE_POINTS / 4:
        return 0
    y, x = np.divmod(np.random.default_rng(0).permutation(rims)[:PROFILE_POINTS], dark.shape[1] - 1)
    degrees = np.arange(-45, 135)
    angles = np.radians(degrees)[:, None]
    rows = ((y * np.cos(angles) + x * np.sin(angles)) / PROFILE_BIN).astype(np.intp)
    sharpness = [np.square(np.diff(np.bincount(row - row.min()))).sum() for row in rows]
    skew = (int(degrees[np.argmax(sharpness)]) + 45) % 90 - 45
    return skew if abs(skew) >= STEEP else 0


def turned(page: Grey, turn: Turn) -> Grey:
    if turn.rotation:
        page = cv2.rotate(page, QUARTER_TURNS[turn.rotation])
    if not turn.skew:
        return page
    height, width = page.shape
    new_width, new_height = map(round, Turn(skew=turn.skew).size(width, height))
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), -turn.skew, 1)
    matrix[:, 2] += (new_width - width) / 2, (new_height - height) / 2
    return cv2.warpAffine(page, matrix, (new_width, new_height), borderValue=255)
