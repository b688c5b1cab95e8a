"""Pixels as an image object that PDF/A allows."""

import io
import logging
from contextlib import suppress
from typing import NamedTuple

import img2pdf
import pikepdf
from isal import isal_zlib
from pikepdf import Dictionary, Matrix, Name
from PIL import Image, ImageChops
from PIL.ExifTags import Base as Tag
from PIL.PngImagePlugin import putchunk

from intake.outputs.archival_streams import has_archival_encoding
from intake.pages.pdf_images import ORIENTATIONS
from intake.pages.pixels import has_colour
from intake.pages.scan import Original, Scan

logging.getLogger("img2pdf").setLevel(logging.ERROR)

IMAGE_KEYS = {"/Subtype", "/Width", "/Height", "/BitsPerComponent", "/ColorSpace", "/ImageMask"}
IMAGE_KEYS |= {"/Decode", "/Filter", "/DecodeParms", "/Length"}
MASK_KEYS = {"/Mask", "/SMask"}
DEVICE_SPACES = {1: Name.DeviceGray, 3: Name.DeviceRGB}
CALIBRATED_SPACES = (Name.CalGray, Name.CalRGB, Name.Lab)
PNG_START = b"\x89PNG\r\n\x1a\n"
LONGEST_JPEG_SIDE = 65_000


class Placed(NamedTuple):
    """An image, and the matrix from its unit square to that of the page as shown."""

    image: pikepdf.Object
    matrix: Matrix
    colour: tuple[float, ...] = (0, 0, 0)  # What a stencil paints with.


def scan_object(pdf: pikepdf.Pdf, scan: Scan) -> Placed:
    if original := scan.original:
        with suppress(Exception):  # img2pdf refuses some valid files, with many kinds of error.
            return Placed(_embed(pdf, original), ORIENTATIONS.get(original.orientation, Matrix()))
    return Placed(_compressed(pdf, scan), Matrix())


def _embed(pdf: pikepdf.Pdf, original: Original) -> pikepdf.Object:
    if original.coding != "file":
        return _fax_object(pdf, original)
    wrapped = img2pdf.convert(
        _in_one_chunk(original.data),
        engine=img2pdf.Engine.internal,
        layout_fun=lambda *_: (72, 72, 72, 72),
        rotation=img2pdf.Rotation.none,
        first_frame_only=True,
    )
    with pikepdf.open(io.BytesIO(wrapped)) as source:
        image = archival_copy(pdf, source.pages[0].Resources.XObject.Im0)
    if image is None:
        raise ValueError("not an image that PDF/A allows")
    return image


def _in_one_chunk(file: bytes) -> bytes:
    """img2pdf joins a PNG's chunks in quadratic time, and a colour scan has thousands."""
    if not file.startswith(PNG_START):
        return file
    at, head, pixels = len(PNG_START), io.BytesIO(), []
    while (kind := file[at + 4 : at + 8]) not in (b"IEND", b""):
        end = at + 8 + int.from_bytes(file[at : at + 4])
        if kind == b"IDAT":
            pixels.append(file[at + 8 : end])
        else:
            head.write(file[at : end + 4])
        at = end + 4
    putchunk(head, b"IDAT", *pixels)
    return PNG_START + head.getvalue()


def _fax_object(pdf: pikepdf.Pdf, original: Original) -> pikepdf.Object:
    width, height = original.size
    inverted = original.coding == "inverted group4"
    image = _image_object(pdf, original.data, original.size, Name.CCITTFaxDecode, bits=1)
    image.DecodeParms = Dictionary(K=-1, Columns=width, Rows=height, BlackIs1=inverted)
    return image


def _image_object(
    pdf: pikepdf.Pdf,
    data: bytes,
    size: tuple[int, int],
    filter: Name,
    bands: int = 1,
    bits: int = 8,
) -> pikepdf.Object:
    return pdf.make_stream(
        data,
        Subtype=Name.Image,
        Width=size[0],
        Height=size[1],
        ColorSpace=DEVICE_SPACES[bands],
        BitsPerComponent=bits,
        Filter=filter,
    )


def _compressed(pdf: pikepdf.Pdf, scan: Scan) -> pikepdf.Object:
    """Without loss, unless the scan has had its loss already: then that would only add bytes."""
    image, buffer = _plainest(scan.in_full() if scan.in_full else scan.image), io.BytesIO()
    if image.mode == "1":
        # Group 4 is tuned for white as 0, and Pillow writes it as 1.
        inverted = ImageChops.invert(image)
        inverted.info = {}
        inverted.save(buffer, "TIFF", compression="group4", strip_size=2**30)
        tags = Image.open(buffer).getexif()
        strip = buffer.getvalue()[tags[Tag.StripOffsets] :][: tags[Tag.StripByteCounts]]
        return _fax_object(pdf, Original("group4", strip, image.size))
    if scan.lossy and max(image.size) < LONGEST_JPEG_SIDE:
        image.save(buffer, "JPEG", quality=90, comment=b"", xmp=b"")
        data, filter = buffer.getvalue(), Name.DCTDecode
    else:  # PNG's filters take three times as long, and gain little on print or on grain.
        data, filter = isal_zlib.compress(image.tobytes(), 2), Name.FlateDecode
    return _image_object(pdf, data, image.size, filter, len(image.getbands()))


def _plainest(image: Image.Image) -> Image.Image:
    """The same pixels in the fewest bits."""
    if image.mode == "1" or has_colour(image):
        return image
    grey = image.convert("L")
    if grey.getcolors(2) is None or any(grey.histogram()[1:-1]):
        return grey
    return grey.convert("1", dither=Image.Dither.NONE)


def archival_copy(pdf: pikepdf.Pdf, image: pikepdf.Object) -> pikepdf.Object | None:
    """Return None if PDF/A forbids the encoding, or the sRGB output intent lacks the colours."""
    copy = pdf.copy_foreign(image)
    masks = [copy[key] for key in MASK_KEYS if isinstance(copy.get(key), pikepdf.Stream)]
    for part in (copy, *masks):
        allowed_keys = IMAGE_KEYS | MASK_KEYS if part is copy else IMAGE_KEYS
        if part.get("/ImageMask"):
            allowed_keys = allowed_keys - {"/ColorSpace"}
        elif (space := _archival_space(part.get("/ColorSpace"))) is None:
            return None
        else:
            part.ColorSpace = space
        for key in {*part.keys()} - allowed_keys:
            del part[key]
    return copy if all(map(has_archival_encoding, (copy, *masks))) else None


def _archival_space(space: pikepdf.Object | None) -> pikepdf.Object | None:
    if not isinstance(space, pikepdf.Array):
        return space if space in DEVICE_SPACES.values() else None
    if space[0] == Name.ICCBased:  # Scanners' own profiles are often not valid in PDF/A.
        return DEVICE_SPACES.get(int(space[1].N))
    if space[0] == Name.Indexed and (base := _archival_space(space[1])) is not None:
        return pikepdf.Array([Name.Indexed, base, space[2], space[3]])
    return space if space[0] in CALIBRATED_SPACES else None
