"""Finds zeros where compressed data should be, as a copy that broke off or a lost sector leaves.

Decoders take them without a word, and show the rest of the page as blank or as noise. True data
and padding may have as many zeros, so a hole counts only if its coding shows damage as well.
"""

import io
import re
import zlib
from collections.abc import Sequence

from PIL import Image

HOLE = bytes(64)
END_OF_LINE = "000000000001"
JPEG_END = b"\xff\xd9"
JPEG_NOTES = {*range(0xE0, 0xF0), 0xFE}  # The markers of Exif, profiles and comments.
BROKEN_JPEG = re.compile(r"Premature end|Corrupt JPEG data: (?:(\d+) extraneous)?")
DAMAGE = "a part of the page's data is lost"


def check_fax(strips: Sequence[bytes], rows: int) -> None:
    """Padding follows Group 4's end mark. Group 3 may pad any line, and marks each of them."""
    ends = (strip[:at][-4:] for strip in strips if (at := strip.find(HOLE)) >= 0)
    unfinished = any(2 * END_OF_LINE not in _bits(end) for end in ends)
    if unfinished and sum(_bits(strip).count(END_OF_LINE) for strip in strips) < rows:
        raise OSError(DAMAGE)


def _bits(data: bytes) -> str:
    return f"{int.from_bytes(data):0{8 * len(data)}b}"


def check_jpeg(data: bytes) -> None:
    start = 2
    while start + 1 < len(data) and data[start + 1] in JPEG_NOTES:
        start += 2 + int.from_bytes(data[start + 2 : start + 4])
    coded, end, _ = data[start:].partition(JPEG_END)
    padding = len(coded) - len(coded.rstrip(b"\0")) if end else 0
    if HOLE in coded[: len(coded) - padding]:
        import simplejpeg  # Pillow keeps libjpeg's warnings to itself.

        try:
            simplejpeg.decode_jpeg(data, "gray", min_height=1, min_width=1, strict=True)
        except ValueError as error:
            broken = BROKEN_JPEG.search(str(error))
            # Many a whole file has a few bytes to spare.
            if broken and (not broken[1] or int(broken[1]) > padding + len(HOLE)):
                raise OSError(DAMAGE) from None


def check_png(data: bytes) -> None:
    if HOLE in data:
        try:
            Image.open(io.BytesIO(data), formats=["PNG"]).verify()
        except OSError, SyntaxError:
            raise OSError(DAMAGE) from None


def check_deflate(data: bytes) -> None:
    if HOLE in data and not inflates(data):
        raise OSError(DAMAGE)


def inflates(data: bytes) -> bool:
    """To its end and its checksum. The result may be huge, so it is not kept."""
    stream = zlib.decompressobj()
    try:
        for at in range(0, len(data), 2**14):
            stream.decompress(data[at : at + 2**14])
    except zlib.error:
        return False
    return stream.eof
