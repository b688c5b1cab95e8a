"""A decoded page, and the limits that decoding keeps to."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from PIL import Image

from intake.errors import UnreadableError

POINTS_PER_INCH = 72
LETTER_INCHES = 8.5, 11.0
MOST_STRETCH = 4.5  # Of a pixel. A fax may have 408 by 98 dpi.
LONGEST_INCHES = 195  # A PDF page may have 200.
MOST_WORKING_PIXELS = 16_000_000
LONGEST_WORKING_SIDE = 32_000  # OpenCV turns no image with a longer one.
MAX_SIDE_PIXELS = 120_000  # 200 inches at 600 dpi.
MAX_ASPECT_RATIO = 20_000


class Original(NamedTuple):
    """A page's pixels as they were compressed, in a coding that PDF shares."""

    coding: Literal["file", "group4", "inverted group4"]  # A file is JPEG, JPEG 2000 or PNG.
    data: bytes
    size: tuple[int, int]
    orientation: int = 1


@dataclass(frozen=True)
class Scan:
    """A page as a viewer would show it: mode 1, L or RGB, its orientation tag applied.

    Where it is quicker, `image` has only the grey pixels that reading needs, and `in_full`
    decodes the page again for the rare PDF that can't take the original.
    """

    image: Image.Image
    inches: tuple[float, float]
    lossy: bool  # Its pixels have already been through JPEG or the like.
    original: Original | None = None
    in_full: Callable[[], Image.Image] | None = None


class ScanFile(Protocol):
    """A file of one or more pages. Frames count from 1."""

    def __len__(self) -> int: ...

    def scan(self, frame: int) -> Scan: ...

    def close(self) -> None: ...


def paper_inches(width: float, height: float) -> tuple[float, float]:
    """The size a file claims or, if no paper is that size, its shape at a letter's area."""
    if 1.5 <= min(width, height) <= 17.5 and max(width, height) <= LONGEST_INCHES:
        return width, height
    return at_letter_area(width, height)


def at_letter_area(width: float, height: float) -> tuple[float, float]:
    scale = (LETTER_INCHES[0] * LETTER_INCHES[1] / (width * height)) ** 0.5
    width, height = (min(max(side * scale, 0.1), LONGEST_INCHES) for side in (width, height))
    return width, height


def reduction(width: float, height: float) -> int:
    """By what factor a page has more pixels along each side than reading can use."""
    return max(
        int(math.sqrt(width * height / MOST_WORKING_PIXELS) + 0.7),
        math.ceil(max(width, height) / LONGEST_WORKING_SIDE),
    )


def check_pixels(width: int, height: int, limit: int) -> None:
    if width * height > limit:
        raise UnreadableError(
            "too_many_pixels",
            f"The page has {width} x {height} pixels; the limit is {limit:,} (INTAKE_MAX_PIXELS).",
        )
    if max(width, height) > MAX_SIDE_PIXELS:
        raise UnreadableError(
            "too_many_pixels",
            f"The page has {width} x {height} pixels; the limit is {MAX_SIDE_PIXELS:,} a side.",
        )


def check_aspect_ratio(width: float, height: float) -> None:
    """Reject a page too narrow to hold text, on which OCR could run until the timeout."""
    if max(width, height) > MAX_ASPECT_RATIO * min(width, height):
        raise UnreadableError(
            "too_many_pixels",
            f"The page's size is {width:.0f} x {height:.0f}; "
            f"the limit of its aspect ratio is {MAX_ASPECT_RATIO:,} to 1.",
        )


def build_container_error(container: str) -> UnreadableError:
    """Build the error for a file that holds other files. `container` names its kind."""
    return UnreadableError(
        "unsupported_format",
        f"The file is {container}. Send each document in it as a PDF or an image of its own.",
    )
