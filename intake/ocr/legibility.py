"""Whether a page has writing that the engine could not read."""

from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from intake.geometry import Grey
from intake.layout.page import Word
from intake.ocr.recognizer import cut_line
from intake.ocr.strips import Strip, total_length

# Lengths are in line heights. A full line of a letter has about 35, a signature 5.
SHORTEST = 2.5  # Logos, stamps and dust make shorter lines.
PLAUSIBLE = 0.6  # A word's confidence.
COVERED = 0.4  # A line counts as read when plausible words cover this share of it.
# Each is a length of unread lines, with the share of the page's writing that they must also be.
TOO_MUCH = (30, 0.25), (8, 0.6)
NEARLY_ALL = 0.8
SHOW_THROUGH = 75  # A line with less contrast is taken to be on the other side of the sheet.


class Unread(NamedTuple):
    length: float
    share: float  # By area, so that a letterhead's fine print counts for little.

    @property
    def too_much(self) -> bool:
        return any(self.length > length and self.share > share for length, share in TOO_MUCH)

    @property
    def nearly_all(self) -> bool:
        return self.too_much and self.share > NEARLY_ALL


def unread_writing(page: Grey, lines: list[Strip], words: list[Word]) -> Unread:
    long = [line for line in lines if line.width > SHORTEST * line.height]
    read = _covered(long, [word for word in words if word.confidence > PLAUSIBLE]) > COVERED
    unread = [line for line in compress(long, ~read) if np.ptp(cut_line(page, line)) > SHOW_THROUGH]
    area = sum(line.width * line.height for line in unread)
    read_area = sum(line.width * line.height for line in compress(long, read))
    return Unread(total_length(unread), area / max(1, area + read_area))


def _covered(lines: list[Strip], words: list[Word]) -> NDArray[np.float64]:
    """The share of each line's length that lies under words."""
    x, y, width, height, slope = np.reshape(lines, (-1, 5)).T[..., None]
    left, top, right, bottom = np.reshape([word.box for word in words], (-1, 4)).T
    cos, sin = np.cos(np.radians(slope)), np.sin(np.radians(slope))
    dx, dy = (left + right) / 2 - x, (top + bottom) / 2 - y
    along, across = dx * cos + dy * sin, dy * cos - dx * sin
    reach = np.where(abs(cos) > abs(sin), right - left, bottom - top) / 2
    shared = np.minimum(along + reach, width / 2) - np.maximum(along - reach, -width / 2)
    return np.asarray(np.sum(shared.clip(0) / width, 1, where=abs(across) < height / 2))
