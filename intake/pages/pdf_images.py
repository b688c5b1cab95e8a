"""The images of a scanned PDF page, with their places. Its text layer is left behind."""

import ctypes
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import Matrix
from PIL import Image
from pypdfium2 import raw

# For each orientation tag, how the stored image's unit square maps to the shown one.
ORIENTATIONS = {
    2: Matrix(-1, 0, 0, 1, 1, 0),
    3: Matrix(-1, 0, 0, -1, 1, 1),
    4: Matrix(1, 0, 0, -1, 0, 1),
    5: Matrix(0, -1, -1, 0, 1, 1),
    6: Matrix(0, -1, 1, 0, 0, 1),
    7: Matrix(0, 1, 1, 0, 0, 0),
    8: Matrix(0, 1, -1, 0, 1, 0),
}
PAGE_ROTATIONS = {0: Matrix(), 90: ORIENTATIONS[6], 180: ORIENTATIONS[3], 270: ORIENTATIONS[8]}
FORBIDDEN_FILTERS = {"LZWDecode", "Crypt"}
HIDING_KEYS = {"/Mask", "/SMask", "/ImageMask"}
DEEPEST_FORM = 4
NEAR = 0.005  # A share of the page's side.


class Drawn(NamedTuple):
    """`matrix` maps the image's unit square to that of the page as shown."""

    image: pdfium.PdfImage
    data: bytes
    matrix: Matrix
    colour: tuple[float, ...]


def drawn_on(page: pdfium.PdfPage) -> list[Drawn | None]:
    """What the page shows, from the back. None stands for anything but a plainly drawn image."""
    if any(_may_show(page, n) for n in range(raw.FPDFPage_GetAnnotCount(page))):
        return []
    left, bottom, right, top = page.get_bbox()
    to_page = Matrix(right - left, 0, 0, top - bottom, left, bottom).inverse()
    to_page @= PAGE_ROTATIONS[page.get_rotation()]
    return [
        _image(item, to_page)
        for item in page.get_objects()
        if item.type != raw.FPDF_PAGEOBJ_FORM
        and raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
    ]


def _may_show(page: pdfium.PdfPage, index: int) -> bool:
    annotation = raw.FPDFPage_GetAnnot(page, index)
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    raw.FPDFPage_CloseAnnot(annotation)
    return bool(kind != raw.FPDF_ANNOT_LINK)


def _on_a_layer(item: pdfium.PdfObject) -> bool:
    """A layer may be hidden."""
    for index in range(raw.FPDFPageObj_CountMarks(item)):
        mark, name = raw.FPDFPageObj_GetMark(item, index), (ctypes.c_ushort * 3)()
        raw.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), ctypes.c_ulong())
        if bytes(name).decode("utf-16-le") == "OC\0":
            return True
    return False


def _image(item: pdfium.PdfObject, to_page: Matrix) -> Drawn | None:
    if not isinstance(item, pdfium.PdfImage) or FORBIDDEN_FILTERS & {*item.get_filters()}:
        return None
    matrix, part = Matrix(), item
    while part is not None:
        clipped = raw.FPDFClipPath_CountPaths(raw.FPDFPageObj_GetClipPath(part)) > 0
        if clipped or raw.FPDFPageObj_HasTransparency(part) or _on_a_layer(part):
            return None
        matrix, part = matrix @ Matrix(*part.get_matrix().get()), part.container
    channels = [ctypes.c_uint() for _ in "RGBA"]
    raw.FPDFPageObj_GetFillColor(item, *channels)
    colour = tuple(channel.value / 255 for channel in channels[:3])
    return Drawn(item, bytes(item.get_data()), matrix @ to_page, colour)


def streams_of(page: pikepdf.Page, drawn: list[Drawn | None]) -> dict[bytes, pikepdf.Object]:
    """By their data. Only those of a length that was drawn: a page may list a whole file's."""
    lengths = {len(item.data) for item in drawn if item}
    return {stream.read_raw_bytes(): stream for stream in _streams(page.obj, lengths)}


def _streams(holder: pikepdf.Object, lengths: set[int], depth: int = 0) -> Iterator[pikepdf.Object]:
    resources = holder.get("/Resources", pikepdf.Dictionary())
    for _, stream in resources.get("/XObject", pikepdf.Dictionary()).items():
        if "/OC" in stream or stream.get("/SMaskInData"):  # A copy would show what these hide.
            continue
        if stream.get("/Subtype") == "/Form" and depth < DEEPEST_FORM:
            yield from _streams(stream, lengths, depth + 1)
        elif any(0 <= int(stream.Length) - length <= 32 for length in lengths):  # AES adds bytes.
            yield stream


def sole_image(page: pdfium.PdfPage, objects: pikepdf.Page) -> Image.Image | None:
    """In grey, if one opaque image is all of the page. PDFium would resample it even at 1 to 1."""
    drawn = drawn_on(page)
    if len(drawn) != 1 or not (only := drawn[0]):
        return None
    if HIDING_KEYS & {*streams_of(objects, drawn)[only.data].keys()}:
        return None
    for degrees, matrix in PAGE_ROTATIONS.items():
        if np.allclose(matrix.shorthand, only.matrix.shorthand, atol=NEAR):
            pixels = only.image.get_bitmap().to_numpy()
            grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY) if pixels.ndim == 3 else pixels.copy()
            image = Image.fromarray(grey)
            return image.rotate(-degrees, expand=True) if degrees else image
    return None
