"""A TIFF page as it was compressed. Most scanners write one Group 4 strip, which a PDF takes."""

import os
from collections.abc import Iterator
from typing import BinaryIO

from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import TiffImageFile

from intake.pages.holes import check_fax, check_jpeg
from intake.pages.pixels import white_is_zero
from intake.pages.scan import Original

REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
FAX_CODINGS = ("tiff_ccitt", "group3", "group4")


def checked_original(image: TiffImageFile, file: BinaryIO, orientation: int) -> Original | None:
    """Looks for holes in the codings whose decoders don't."""
    tags, coding = image.tag_v2, image.info["compression"]
    if coding == "jpeg":
        for strip in _strips(image, file):
            tables = tags.get(Tag.JPEGTables)
            check_jpeg(tables[:-2] + strip[2:] if tables else strip)
    if coding not in FAX_CODINGS:
        return None
    strips = list(_strips(image, file))
    if tags.get(Tag.FillOrder) == 2:
        strips = [strip.translate(REVERSED_BITS) for strip in strips]
    size = tags[Tag.ImageWidth], tags[Tag.ImageLength]
    check_fax(strips, rows=size[1])
    if coding != "group4" or len(strips) != 1 or image.mode != "1":
        return None
    return Original(
        "group4" if white_is_zero(image) else "inverted group4", strips[0], size, orientation
    )


def _strips(image: TiffImageFile, file: BinaryIO) -> Iterator[bytes]:
    starts, lengths = (image.tag_v2.get(tag, ()) for tag in (Tag.StripOffsets, Tag.StripByteCounts))
    most = file.seek(0, os.SEEK_END)
    for start, length in zip(starts, lengths, strict=False):
        file.seek(start)
        yield file.read(min(length, most))
