"""A page's thumbnail. Operators see it, and the page encoder reads these very bytes."""

import io

import numpy as np
from PIL import Image

from intake.geometry import Grey
from intake.pages.resizing import halved

LONG_SIDE = 256


def small_copy(page: Grey) -> Grey:
    """It gives the same thumbnail as the page."""
    return halved(page, (2 * LONG_SIDE, 2 * LONG_SIDE))


def make_thumbnail(page: Grey) -> bytes:
    image = Image.fromarray(small_copy(page))
    if max(image.size) > LONG_SIDE * min(image.size):  # Pillow would round the short side to 0.
        size = (LONG_SIDE, 1) if image.width > image.height else (1, LONG_SIDE)
        image = image.resize(size, Image.Resampling.BOX)
    image.thumbnail((LONG_SIDE, LONG_SIDE), Image.Resampling.BOX, reducing_gap=1)
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=70)
    return buffer.getvalue()


def thumbnail_pixels(thumbnail: bytes, size: tuple[int, int]) -> Grey:
    return np.asarray(Image.open(io.BytesIO(thumbnail)).resize(size, Image.Resampling.BOX))
