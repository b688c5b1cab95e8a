"""Opens a file by its content, whatever its name, and turns failures into error codes."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from intake.errors import IntakeError, UnreadableError, raise_if_environment_fault
from intake.geometry import Grey
from intake.pages.images import ImageFile
from intake.pages.pdfs import PdfFile
from intake.pages.scan import MOST_STRETCH, Scan, ScanFile, reduction
from intake.settings import Limits

PDF_HEADER_WINDOW = 1024  # Readers accept this much before the header.
TIFF_HEADERS = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
# An object's address or a temporary path would make one page's reading differ between runs.
VARYING = re.compile(r"<.*>|0x[0-9a-f]{8,}|(?<!\w)/\S*/\S*")


@contextmanager
def decoder_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnreadableError, IntakeError:
        raise
    except UnidentifiedImageError:
        raise UnreadableError(
            "unsupported_format", "The file is not a PDF or a known kind of image, or is cut short."
        ) from None
    except MemoryError:
        raise UnreadableError("too_many_pixels", "The page does not fit in memory.") from None
    except Exception as error:  # Decoders raise nearly every type on damaged input.
        raise_if_environment_fault(error)
        cause = VARYING.sub("", str(error)).strip(" .:") or type(error).__name__
        if cause.startswith("decoder error"):  # Pillow's word for any failure in libtiff.
            cause = "the page's pixels are cut short or garbled"
        raise UnreadableError("damaged_file", f"The file is damaged: {cause[:200]}.") from None


def read_head(path: Path) -> bytes:
    """Return the file's first PDF_HEADER_WINDOW bytes, or raise UnreadableError if it has none."""
    try:
        with path.open("rb") as stream:
            head = stream.read(PDF_HEADER_WINDOW)
    except OSError as error:
        raise_if_environment_fault(error)
        cause = f"The file can't be opened: {error.strerror}."
        raise UnreadableError("cannot_open", cause) from None
    if not head:
        raise UnreadableError("empty_file", "The file is empty.")
    return head


def open_file(path: Path, limits: Limits) -> ScanFile:
    head = read_head(path)
    with decoder_errors():
        try:
            file: ScanFile = ImageFile(path, limits.max_pages, limits.max_pixels)
        except UnidentifiedImageError:
            if head.startswith(TIFF_HEADERS):  # Its directory usually comes last.
                raise OSError("the TIFF is cut short, or its pixel format is unknown") from None
            if b"%PDF-" not in head:
                raise
            file = PdfFile(path, limits.max_pixels)
    if len(file) > limits.max_pages:
        file.close()
        raise UnreadableError(
            "too_many_pages", f"The file has over {limits.max_pages:,} pages (INTAKE_MAX_PAGES)."
        )
    return file


def to_grey(scan: Scan) -> Grey:
    """The page with square pixels, and no more of them than reading can use."""
    image = scan.image
    stretch = (image.width / scan.inches[0]) / (image.height / scan.inches[1])
    if 0.9 < stretch < 1.1 or not 1 / MOST_STRETCH < stretch < MOST_STRETCH:
        stretch = 1
    width, height = image.width / min(stretch, 1), image.height * max(stretch, 1)
    factor = reduction(width, height)
    if image.mode == "1" and factor == stretch == 1:
        return np.asarray(image).view(np.uint8)  # Pillow's True is 255.
    if image.mode != "L":
        image = image.convert("L")
    if factor > 1:
        image = image.reduce(factor)
    if stretch != 1:
        size = math.ceil(width / factor), math.ceil(height / factor)
        image = image.resize(size, Image.Resampling.BILINEAR)
    return np.asarray(image)
