"""PDFium draws what it can of a broken page and says nothing. It would pass for blank."""

import io
import math
import re

import pikepdf
import pypdfium2 as pdfium
from PIL import Image

from intake.pages import holes

INLINE_IMAGE = re.compile(rb"\sID\s")
ZEROS = bytes(8)


def check_image(image: pdfium.PdfImage, closely: bool) -> None:
    filters, data = image.get_filters(), bytes(image.get_data())
    short = False
    if filters == ["DCTDecode"]:
        holes.check_jpeg(data)
        short = not _is_whole_jpeg(data)
    elif filters == ["CCITTFaxDecode"]:
        holes.check_fax([data], rows=image.get_px_size()[1])
    elif filters[:1] == ["FlateDecode"]:
        holes.check_deflate(data)
    if closely and filters == ["FlateDecode"]:
        short = 8 * len(image.get_data(decode_simple=True)) < math.prod(image.get_px_size())
    if short:
        raise OSError("an image on the page is cut short")
    if closely:
        image.get_bitmap().close()


def _is_whole_jpeg(data: bytes) -> bool:
    """Some scanners leave the end mark out, and all the pixels are still there."""
    if holes.JPEG_END not in data:
        try:
            Image.open(io.BytesIO(data), formats=["JPEG"]).load()
        except OSError:
            return False
    return True


def has_lost_content(page: pikepdf.Object, closely: bool) -> bool:
    """Of the operators that draw it."""
    for stream in _listed(page.get("/Contents")):
        data, codings = stream.read_raw_bytes(), _listed(stream.get("/Filter"))
        if not data.strip() or not (closely or holes.HOLE in data):
            continue
        if codings[:1] == ["/FlateDecode"]:
            lost = not holes.inflates(data)
        else:
            lost = ZEROS in data and not INLINE_IMAGE.search(data)
        if lost:
            return True
    return False


def _listed(entry: pikepdf.Object | None) -> list[pikepdf.Object]:
    if isinstance(entry, pikepdf.Array):
        return list(entry.as_list())
    return [] if entry is None else [entry]


def lacks_an_object(page: pikepdf.Object) -> bool:
    parts = page.get("/Resources", pikepdf.Dictionary()).get("/XObject", pikepdf.Dictionary())
    drawn = (str(step.operands[0]) for step in pikepdf.parse_content_stream(page, "Do"))
    return not all(isinstance(parts.get(name), pikepdf.Stream) for name in drawn)
