"""Any of Pillow's pixel formats as one of three: bilevel, grey or RGB."""

import numpy as np
from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag

BAND = 128

# Pillow knows 16-bit white-is-zero in the other byte order only.
TiffImagePlugin.OPEN_INFO.setdefault(
    (TiffImagePlugin.MM, 0, (1,), 1, (16,), ()), ("I;16B", "I;16B")
)


def on_white_paper(image: Image.Image) -> Image.Image:
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        return _eight_bit(image)
    if image.mode == "RGB" and image.format == "TIFF":
        return _at_full_range(image)
    if image.has_transparency_data:
        clear = (image.convert("LA") if image.mode == "La" else image).convert("RGBA")
        # Software that never fills the alpha channel leaves the whole scan transparent.
        if not clear.getbbox() and not clear.getcolors(1):
            return clear.convert("RGB")
        paper = Image.new("RGB", image.size, "white")
        paper.paste(clear, mask=clear)
        return paper
    return image if image.mode in ("1", "L", "RGB") else image.convert("RGB")


def has_colour(image: Image.Image) -> bool:
    """Looks at one band of rows at a time, so a colour scan is known by its first."""
    for top in range(0, image.height if image.mode == "RGB" else 0, BAND):
        red, green, blue = image.crop((0, top, image.width, top + BAND)).split()
        if not red.tobytes() == green.tobytes() == blue.tobytes():
            return True
    return False


def white_is_zero(image: Image.Image) -> bool:
    return bool(image.format == "TIFF" and not image.getexif().get(Tag.PhotometricInterpretation))


def _at_full_range(image: Image.Image) -> Image.Image:
    """Pillow keeps the upper 8 of 16 bits, so colour of 10 to 14 bits comes out nearly black."""
    if 16 not in np.ravel(image.getexif().get(Tag.BitsPerSample, 8)):
        return image
    top = int(np.asarray(image).max())
    return image.point(lambda level: min(255, level * 255 // top)) if 0 < top < 64 else image


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scaled by the highest value: 10, 12 and 14 bits all come stored in 16."""
    levels = np.asarray(image)
    if image.mode == "I" and image.getexif().get(TiffImagePlugin.SAMPLEFORMAT, 1) == 1:
        levels = levels.view(np.uint32)  # Pillow takes every 32-bit number as signed.
    levels = np.nan_to_num(levels.astype(np.float32), copy=False, posinf=0).clip(0)
    top = float(levels.max()) or 1
    if white_is_zero(image):  # Pillow inverts only up to 8 bits.
        # With no ink the highest value is mere noise, so the scale is the format's own.
        top = max(top, 1) if image.mode == "F" else max(top, 2**16 - 1)
        levels = top - levels
    return Image.fromarray((levels * (255 / top)).round().astype(np.uint8))
