"""A separator sheet to print."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import zxingcpp
from PIL import Image, ImageDraw, ImageFont

from intake.errors import IntakeError
from intake.pages.separators import CODE_PREFIX, INSTRUCTION, TITLE

DPI = 300
SIZE = 2480, 3300  # A4's width and a letter's height, so that it prints on both.
CODE_SIDE = 700
LINE_WIDTH = 2000
MOST_CHARACTERS = 100
SYSTEM_FONTS = ("DejaVuSans.ttf", "LiberationSans-Regular.ttf", "NotoSans-Regular.ttf", "Arial.ttf")


def separator_value(class_: str | None, case: str | None) -> str:
    """What the default INTAKE_SEPARATOR_PATTERN matches."""
    if ";" in (class_ or ""):
        raise IntakeError("A class on a separator sheet can't hold a semicolon.")
    if any(
        len(value) > MOST_CHARACTERS or not value.isprintable()
        for value in (class_ or "", case or "")
    ):
        raise IntakeError(f"A class or a case is one line of at most {MOST_CHARACTERS} characters.")
    parts = [CODE_PREFIX, class_ and f"class={class_}", case and f"case={case}"]
    return ";".join(filter(None, parts))


def separator_sheet(class_: str | None = None, case: str | None = None) -> Image.Image:
    """The code is there twice, in case a fold or a streak spoils one."""
    code = zxingcpp.create_barcode(
        separator_value(class_, case), zxingcpp.BarcodeFormat.QRCode, ec_level="Q"
    )
    modules = Image.fromarray(np.asarray(code.to_image()))
    side = CODE_SIDE // modules.width * modules.width
    square = modules.resize((side, side), Image.Resampling.NEAREST)
    sheet = Image.new("1", SIZE, 1)
    sheet.paste(square, (300, 300))
    sheet.paste(square, (SIZE[0] - 300 - side, SIZE[1] - 300 - side))
    draw, middle = ImageDraw.Draw(sheet), SIZE[0] // 2
    draw.text((middle, 1400), TITLE, 0, _font(170), "mm")
    lines = [
        INSTRUCTION,
        class_ and f"Class: {class_}",
        case and f"Case: {case}",
    ]
    for index, line in enumerate(filter(None, lines)):
        size = min(70, int(70 * LINE_WIDTH / _font(70).getlength(line)))
        draw.text((middle, 1620 + 130 * index), line, 0, _font(size), "mm")
    return sheet


def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has no accents, so it comes last. The barcode holds them either way."""
    for name in SYSTEM_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def write_separator(target: Path, class_: str | None, case: str | None) -> None:
    if target.suffix.lower() not in (".pdf", ".png", ".tif", ".tiff"):
        raise IntakeError(f"{target} must end in .pdf, .png or .tif.")
    separator_sheet(class_, case).save(target, dpi=(DPI, DPI))
