"""PDF pages, rendered by PDFium. Only their pixels count: a text layer is never read."""

import math
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
from PIL import Image
from pypdfium2 import raw

from intake.errors import UnreadableError
from intake.pages.pixels import has_colour
from intake.pages.scan import (
    POINTS_PER_INCH,
    Scan,
    build_container_error,
    check_aspect_ratio,
    check_pixels,
    paper_inches,
)

if TYPE_CHECKING:
    import pikepdf

DPI = 200
SHARPEST_DPI = 300
FEWEST_PIXELS, MOST_PIXELS = 2_000_000, 20_000_000
GLANCE_PIXELS = 150_000
LOSSY_FILTERS = {"DCTDecode", "JPXDecode"}
NOT_FOUND = "not found in file"  # What qpdf says of an object that was written over.
PAGES_PER_OPENING = 25  # PDFium keeps every stream it has read until the document closes.


class PdfFile:
    def __init__(self, path: Path, max_pixels: int) -> None:
        self.path = path
        self._max_pixels = max_pixels
        self._open()
        if self._pdf.count_attachments() and _is_portfolio(path):
            self.close()
            raise build_container_error("a PDF portfolio")

    def _open(self) -> None:
        try:
            self._pdf = pdfium.PdfDocument(self.path)
        except pdfium.PdfiumError:
            if _needs_password(self.path):
                raise UnreadableError("password_protected", "The PDF needs a password.") from None
            raise OSError("it is not a whole PDF, or has no pages") from None
        self._pdf.init_forms()  # Without it, filled-in form fields are not drawn.
        self._loaded = 0
        self._objects: pikepdf.Pdf | None = None

    def __len__(self) -> int:
        return len(self._pdf)

    def close(self) -> None:
        self._pdf.close()
        if self._objects is not None:
            self._objects.close()

    def objects(self, frame: int) -> pikepdf.Page:
        """The page as it is written in the file."""
        import pikepdf

        if self._objects is None:
            self._objects = pikepdf.open(self.path)
        return self._objects.pages[frame - 1]

    def page(self, frame: int) -> closing[pdfium.PdfPage]:
        if self._loaded == PAGES_PER_OPENING:
            self.close()
            self._open()
        self._loaded += 1
        return closing(self._pdf[frame - 1])

    def scan(self, frame: int) -> Scan:
        with self.page(frame) as page:
            check_aspect_ratio(*page.get_size())
            inches = paper_inches(*(side / self._points_an_inch(frame) for side in page.get_size()))
            images = list(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            sizes = [image.get_px_size() for image in images]
            for across, down in sizes:
                check_pixels(across, down, self._max_pixels)
            pixels = _pixels_to_render(inches, max((w * h for w, h in sizes), default=0))
            sharp = len(sizes) == 1 and math.prod(sizes[0]) > 0.95 * pixels
            grey = (sharp and self._sole_image(page, frame)) or _rendered(page, pixels, grey=True)
            self._check_whole(frame, images, empty=_is_empty(grey))
            lossy = any(LOSSY_FILTERS & {*image.get_filters()} for image in images)
            in_full = partial(self._in_colour, frame, pixels, None if images else grey)
            return Scan(grey, inches, lossy, in_full=in_full)

    def _sole_image(self, page: pdfium.PdfPage, frame: int) -> Image.Image | None:
        from intake.pages.pdf_images import sole_image

        try:
            return sole_image(page, self.objects(frame))
        except Exception:  # Rendering forgives more, and finds out what is damaged.
            return None

    def _in_colour(self, frame: int, pixels: float, grey: Image.Image | None) -> Image.Image:
        """Given `grey`, a glance at the page tells whether that will do."""
        with self.page(frame) as page:
            if grey and not has_colour(_rendered(page, GLANCE_PIXELS, grey=False)):
                return grey
            return _rendered(page, pixels, grey=False)

    def _check_whole(self, frame: int, images: list[pdfium.PdfImage], empty: bool) -> None:
        from intake.pages.pdf_damage import check_image, has_lost_content, lacks_an_object

        for image in images:
            check_image(image, closely=empty)
        repaired = not raw.FPDF_DocumentHasValidCrossReferenceTable(self._pdf)
        lost = False
        with suppress(Exception):  # PDFium forgives more than qpdf.
            page = self.objects(frame).obj
            lost = has_lost_content(page, closely=empty)
            assert self._objects is not None
            repaired |= any(NOT_FOUND in warning for warning in self._objects.get_warnings())
            lost = lost or ((repaired or empty) and lacks_an_object(page))
        if lost or (repaired and empty and not images):
            raise OSError("a part of the page is missing")

    def _points_an_inch(self, frame: int) -> float:
        """PDFium takes no notice of a page's own unit."""
        with suppress(Exception):
            return POINTS_PER_INCH / abs(float(self.objects(frame).obj.get("/UserUnit", 1)))
        return POINTS_PER_INCH


def _rendered(page: pdfium.PdfPage, pixels: float, grey: bool) -> Image.Image:
    # Just under the exact scale, so that rounding up doesn't add a row and resample.
    scale = (pixels / math.prod(page.get_size())) ** 0.5 * (1 - 1e-6)
    image: Image.Image = page.render(scale=scale, grayscale=grey, rev_byteorder=not grey).to_pil()
    return image


def _is_empty(image: Image.Image) -> bool:
    """Most pages show more than one level in a few of their rows."""
    rows = image.resize((image.width, 50), Image.Resampling.NEAREST)
    return rows.getcolors(1) is not None and image.getcolors(1) is not None


def _is_portfolio(path: Path) -> bool:
    """A portfolio's pages are only a cover. Its documents are the embedded files."""
    import pikepdf

    with suppress(pikepdf.PdfError), pikepdf.open(path) as pdf:
        return "/Collection" in pdf.Root
    return False


def _needs_password(path: Path) -> bool:
    """PDFium's own error code may be left over from an earlier file."""
    import pikepdf

    try:
        with pikepdf.open(path, attempt_recovery=False) as pdf:
            return pdf.is_encrypted
    except (pikepdf.PasswordError, pikepdf.PdfError) as error:
        return isinstance(error, pikepdf.PasswordError)


def _pixels_to_render(inches: tuple[float, float], largest_image: int) -> float:
    """The scan's own resolution, within the range that reads well."""
    area = inches[0] * inches[1]
    pixels = min(max(largest_image, area * DPI**2), area * SHARPEST_DPI**2)
    return min(max(pixels, FEWEST_PIXELS), MOST_PIXELS)
