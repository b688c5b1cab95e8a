"""A contract's pages as each kind of input that a mailroom gets."""

import io
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import img2pdf
import numpy as np
import pikepdf
import pypdfium2 as pdfium
import zxingcpp
from PIL import Image, ImageDraw, ImageOps

from intake.outputs.separator import separator_sheet
from tests.reading.printing import bilevel, saved

PHOTO = 3024, 4032


class Kind(NamedTuple):
    """`page` gives a file of the contract's nth page, and `join` makes one file of many."""

    page: Callable[[Path, int], bytes]
    join: Callable[[list[bytes]], bytes] | None = None
    has_text: bool = True
    pages: int = 2  # The pages of a small input.


@cache
def _printed(contract: Path, index: int, dpi: int) -> Image.Image:
    return pdfium.PdfDocument(contract)[index].render(scale=dpi / 72, grayscale=True).to_pil()


def _on_paper(page: Image.Image) -> Image.Image:
    levels = np.asarray(page.point(lambda level: 20 + level * 85 // 100))
    grain = np.random.default_rng(0).integers(0, 8, levels.shape, np.uint8)
    return Image.fromarray(levels + grain)


def _grey(contract: Path, index: int, dpi: int) -> Image.Image:
    return _on_paper(_printed(contract, index, dpi))


@cache
def _colour(contract: Path, index: int, dpi: int) -> Image.Image:
    return _on_paper(ImageOps.colorize(_printed(contract, index, dpi), "#000018", "#fffcf0"))


def _group4(page: Image.Image) -> bytes:
    return saved(bilevel(page), "TIFF", compression="group4", strip_size=2**30, dpi=(300, 300))


def _scan(contract: Path, index: int) -> bytes:
    return _group4(_grey(contract, index, 300))


def _picture(draw: Callable[..., Image.Image], dpi: int, format: str, **options: object) -> Kind:
    def page(contract: Path, index: int) -> bytes:
        return saved(draw(contract, index, dpi), format, dpi=(dpi, dpi), **options)

    return Kind(page, pages=2 if format == "JPEG" else 1)  # The others have 70 MB a page.


def _photo(contract: Path, index: int) -> bytes:
    """Askew on a desk, and stored on its side."""
    page = _colour(contract, index, 300).rotate(2, Image.BILINEAR, expand=True, fillcolor="gray")
    (photo := Image.new("RGB", PHOTO, "gray")).paste(page, (180, 300))
    (exif := Image.Exif())[274] = 6
    return saved(photo.rotate(90, expand=True), "JPEG", quality=90, exif=exif)


def _with_barcodes(contract: Path, index: int) -> bytes:
    page = _grey(contract, index, 300)
    for kind, left in ((zxingcpp.Code128, 200), (zxingcpp.QRCode, 2000)):
        code = zxingcpp.create_barcode(f"CASE-{index}", kind).to_image(scale=4)
        page.paste(Image.fromarray(np.asarray(code)[:120]), (left, 10))
    return _group4(page)


def _blank_back(_contract: Path, index: int) -> bytes:
    page = Image.new("L", (2550, 3300), 255)
    for hole in (500, 1650, 2800):
        ImageDraw.Draw(page).circle((2400 - index, hole), 40, 0)
    return saved(_on_paper(page), "JPEG", dpi=(300, 300))


def _digital_page(contract: Path, index: int) -> bytes:
    with pikepdf.open(contract) as pdf:
        return _pdf([pdf.pages[index]])


def _digital_pdf(files: list[bytes]) -> bytes:
    opened = [pikepdf.open(io.BytesIO(file)) for file in files]
    return _pdf([pdf.pages[0] for pdf in opened])


def _pdf(pages: list[pikepdf.Page]) -> bytes:
    pdf, buffer = pikepdf.new(), io.BytesIO()
    pdf.pages.extend(pages)
    pdf.save(buffer)
    return buffer.getvalue()


def _one_tiff(files: list[bytes]) -> bytes:
    first, *rest = (Image.open(io.BytesIO(file)) for file in files)
    return saved(first, "TIFF", save_all=True, append_images=rest, strip_size=2**30, dpi=(300, 300))


KINDS = {
    "Born-digital PDF": Kind(_digital_page, _digital_pdf),
    "Scanned PDF, Group 4, 300 dpi": Kind(_scan, img2pdf.convert),
    "Scanned PDF, colour JPEG, 300 dpi": Kind(_picture(_colour, 300, "JPEG").page, img2pdf.convert),
    "One TIFF of many pages, Group 4, 300 dpi": Kind(_scan, _one_tiff),
    "Grey JPEG, 300 dpi": _picture(_grey, 300, "JPEG"),
    "Colour JPEG, 600 dpi": _picture(_colour, 600, "JPEG"),
    "Colour TIFF, LZW, 600 dpi": _picture(_colour, 600, "TIFF", compression="tiff_lzw"),
    "Colour PNG, 600 dpi": _picture(_colour, 600, "PNG", compress_level=1),
    "Phone photo, 12 megapixels": Kind(_photo),
    "Page with two barcodes, Group 4": Kind(_with_barcodes),
    "Separator sheet, Group 4": Kind(
        lambda _, n: _group4(separator_sheet(case=f"{n}")), None, False
    ),
    "Blank back with punch holes, grey JPEG": Kind(_blank_back, has_text=False),
}
