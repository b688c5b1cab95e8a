"""Copies the images of a scanned PDF page as they were compressed."""

import pikepdf

from intake.outputs.image_objects import Placed, archival_copy
from intake.pages.pdf_images import NEAR, drawn_on, streams_of
from intake.pages.pdfs import PdfFile

UNIT_SQUARE = pikepdf.Rectangle(0, 0, 1, 1)


def copied_images(pdf: pikepdf.Pdf, file: PdfFile, frame: int) -> list[Placed]:
    """Empty unless the page shows nothing but images, and PDF/A allows them all."""
    with file.page(frame) as page:
        drawn = drawn_on(page)
    if not drawn or not drawn[-1]:
        return []
    placed: list[Placed] = []
    try:
        streams = streams_of(file.objects(frame), drawn)
        for item in reversed(drawn):
            if not item or (image := archival_copy(pdf, streams[item.data])) is None:
                return []
            placed.insert(0, Placed(image, item.matrix, item.colour))
            if _hides_the_rest(placed[0]):
                break
    except Exception:  # PDFium forgives more than qpdf. The rendered page will do.
        return []
    return placed


def _hides_the_rest(placed: Placed) -> bool:
    box = placed.matrix.transform(UNIT_SQUARE)
    opaque = not any(placed.image.get(key) is not None for key in ("/Mask", "/SMask"))
    covers = max(box.llx, box.lly, 1 - box.urx, 1 - box.ury) < NEAR
    return covers and opaque and not placed.image.get("/ImageMask")
