"""A scan as a one-page PDF, upright, its pixels copied as they were compressed where PDF allows."""

import io

import pikepdf
from pikepdf import Dictionary, Matrix
from PIL import Image, ImageDraw

from intake.geometry import Turn
from intake.outputs.copied_images import copied_images
from intake.outputs.image_objects import Placed, scan_object
from intake.pages.pdfs import PdfFile
from intake.pages.scan import LETTER_INCHES, POINTS_PER_INCH, Scan, ScanFile


def page_image(scan: Scan, turn: Turn, file: ScanFile | None = None, frame: int = 1) -> bytes:
    """The turn is in the image's placing, so no pixel is resampled."""
    pdf = pikepdf.new()
    images = copied_images(pdf, file, frame) if isinstance(file, PdfFile) else []
    named = {f"/Scan{n}": placed for n, placed in enumerate(images or [scan_object(pdf, scan)])}
    width, height = (side * POINTS_PER_INCH for side in scan.inches)
    upright = turn.size(width, height)
    shown = (
        Matrix(width, 0, 0, height, -width / 2, -height / 2)
        @ Matrix().rotated(-turn.rotation - turn.skew)
        @ Matrix(1, 0, 0, 1, upright[0] / 2, upright[1] / 2)
    )
    page = pdf.add_blank_page(page_size=(round(upright[0], 2), round(upright[1], 2)))
    page.Resources = Dictionary(XObject=Dictionary({n: p.image for n, p in named.items()}))
    drawing = " ".join(_drawing(name, placed) for name, placed in named.items())
    content = f"q {_numbers(shown.shorthand)} cm 0 0 1 1 re W n {drawing} Q\n"
    page.Contents = pdf.make_stream(content.encode())
    buffer = io.BytesIO()
    pdf.save(buffer, deterministic_id=True, compress_streams=False)
    return buffer.getvalue()


def _drawing(name: str, placed: Placed) -> str:
    return f"q {_numbers(placed.colour)} rg {_numbers(placed.matrix.shorthand)} cm {name} Do Q"


def _numbers(values: tuple[float, ...]) -> str:
    return " ".join(f"{value:.6f}".rstrip("0").rstrip(".") for value in values)


def notice_page(lines: list[str]) -> bytes:
    """Stands in a document's PDF for a page that could not be read."""
    image = Image.new("1", (1275, 1650), 1)
    ImageDraw.Draw(image).multiline_text((150, 150), "\n".join(lines), 0, font_size=32, spacing=16)
    return page_image(Scan(image, LETTER_INCHES, lossy=False), Turn())
