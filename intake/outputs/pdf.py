"""A document as one searchable PDF/A-2b file, with a page for each of its pages."""

import errno
import io
import struct
import textwrap
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from pathlib import Path

import pikepdf
from pikepdf import Dictionary, Name
from PIL import ImageCms

from intake.contract import Document, Page
from intake.layout.page import LAYOUT
from intake.outputs.text_layer import TextLayer
from intake.store import Store

PAGES_IN_MEMORY, BYTES_IN_MEMORY = 40, 50_000_000
END_MARKER = b"%%EOF\n"

Images = Iterator[tuple[Page, bytes]]


def build_pdf(document: Document, store: Store, scratch: Path) -> Path:
    """A long document is written in parts, which qpdf then joins without loading them."""
    parts: list[Path] = []
    images = (
        (page, store.get(page.image) if page.image else _notice(page)) for page in document.pages
    )
    for first in images:
        parts.append(scratch / f"{len(parts)}.pdf")
        _write_part(document, _one_part(chain([first], images)), store, parts[-1])
    if len(parts) == 1:
        return parts[0]
    whole, names = scratch / "whole.pdf", [str(part) for part in parts]
    options = ["--deterministic-id", "--newline-before-endstream", "--stream-data=preserve"]
    pikepdf.Job(["qpdf", names[0], "--pages", *names, "--", *options, str(whole)]).run()
    _check_end_marker(whole)
    return whole


def _check_end_marker(path: Path) -> None:
    """Raise OSError if `path` is truncated. qpdf ignores a failure to write its last buffer."""
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - len(END_MARKER)))
        if stream.read() != END_MARKER:
            raise OSError(errno.EIO, "The PDF is truncated; the disk may be full", str(path))


def _one_part(images: Images) -> Images:
    held = 0
    for page, image in islice(images, PAGES_IN_MEMORY):
        yield page, image
        if (held := held + len(image)) > BYTES_IN_MEMORY:
            return


def _write_part(document: Document, images: Images, store: Store, target: Path) -> None:
    pdf, text = pikepdf.new(), TextLayer()
    for page, image in images:
        with pikepdf.open(io.BytesIO(image)) as source:
            pdf.pages.append(source.pages[0])
        if page.words and page.text:
            width, height = (float(side) for side in list(pdf.pages[-1].mediabox)[2:])
            layout = LAYOUT.validate_json(store.get(page.words))
            pdf.pages[-1].contents_add(text.content(layout, width, height))
    font = text.font(pdf)
    for added in pdf.pages:
        added.Resources.Font = Dictionary(Text=font)
    _declare_archival(pdf, document)
    # Through memory, because a write error during `save` can abort the process in qpdf.
    pdf.save(
        buffer := io.BytesIO(),
        min_version="1.7",
        fix_metadata_version=False,
        deterministic_id=True,
        stream_decode_level=pikepdf.StreamDecodeLevel.none,
    )
    target.write_bytes(buffer.getbuffer())


def _notice(page: Page) -> bytes:
    from intake.outputs.page_image import notice_page  # It loads the decoders.

    cause = page.error.message if page.error else "Its image was not kept."
    place = f"Message {page.seq}, page {page.frame}"
    return notice_page(["This page could not be included.", place, *textwrap.wrap(cause, 60)])


def _declare_archival(pdf: pikepdf.Pdf, document: Document) -> None:
    intent = Dictionary(
        Type=Name.OutputIntent,
        S=Name.GTS_PDFA1,
        OutputConditionIdentifier="sRGB",
        DestOutputProfile=pdf.make_stream(_srgb_profile(), N=3),
    )
    pdf.Root.OutputIntents = [intent]
    title = ", ".join(filter(None, (document.class_, document.case, document.pages[0].source)))
    with pdf.open_metadata(set_pikepdf_as_editor=False) as metadata:
        metadata["pdfaid:part"], metadata["pdfaid:conformance"] = "2", "B"
        metadata["dc:title"] = "".join(filter(str.isprintable, title)) or document.id
        metadata["dc:identifier"] = document.id
        metadata["pdf:Producer"] = "Intake"


@cache
def _srgb_profile() -> bytes:
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # The header holds the time of its making. A fixed one gives a document the same bytes twice.
    return profile[:24] + struct.pack(">6H", 2000, 1, 1, 0, 0, 0) + profile[36:]
