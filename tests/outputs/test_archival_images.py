"""Images that PDF/A forbids are encoded again, so that the document passes veraPDF."""

import struct
from functools import partial

import pytest
from pikepdf import Name
from PIL import ImageOps

from tests.outputs.checking import assert_archival, rendered
from tests.reading.formats import jpeg_object, pdf_of, stencil_object
from tests.reading.printing import printed, read_files, saved

PAGE = printed("Archive copy", inches=(4, 3), dpi=100, points=24)
GREY_COLR_BOX = b"\0\0\0\x0fcolr\1\0\0\0\0\0\x11"
# PDF's LZW coding of the bytes "-----A---B", from ISO 32000-1, 7.4.4.2.
LZW_DATA = bytes.fromhex("800B6050220C0C8501")


def encode_jp2(mode="L", **options):
    return saved(PAGE.convert(mode), "JPEG2000", **options)


def add_jp2_header_box(box):
    data = encode_jp2()
    offset = data.index(b"jp2h") - 4
    end = offset + int.from_bytes(data[offset : offset + 4])
    length = struct.pack(">I", end - offset + len(box))
    return data[:offset] + length + data[offset + 4 : end] + box + data[end:]


def create_jpx_image(pdf, data=None, **entries):
    image = jpeg_object(pdf, PAGE, "JPEG2000", **entries)
    if data:
        image.write(data, filter=Name.JPXDecode)
    return image


def create_lzw_mask(pdf):
    entries = {"Width": 10, "Height": 1, "BitsPerComponent": 8, "ColorSpace": Name.DeviceGray}
    return pdf.make_stream(
        LZW_DATA, Subtype=Name.Image, Filter=Name.LZWDecode, Decode=[1, 0], **entries
    )


def create_stencil(pdf, **entries):
    stencil = stencil_object(pdf, PAGE)
    for key, value in entries.items():
        stencil[f"/{key}"] = value
    return stencil


IMAGES = {
    "codestream": partial(create_jpx_image, data=encode_jp2(no_jp2=True)),
    "grey-alpha": partial(create_jpx_image, data=encode_jp2("LA")),
    "per-channel-depths": partial(create_jpx_image, data=add_jp2_header_box(b"\0\0\0\x09bpcc\7")),
    "two-colour-boxes": partial(create_jpx_image, data=add_jp2_header_box(GREY_COLR_BOX)),
    "12-bit": partial(create_jpx_image, BitsPerComponent=12),
    "codestream-mask": lambda pdf: jpeg_object(
        pdf,
        PAGE,
        SMask=create_jpx_image(pdf, saved(ImageOps.invert(PAGE), "JPEG2000", no_jp2=True)),
    ),
    "lzw-mask": lambda pdf: jpeg_object(pdf, PAGE, SMask=create_lzw_mask(pdf)),
    "abbreviated-filter": lambda pdf: jpeg_object(pdf, PAGE, Filter=Name.DCT),
    "8-bit-stencil": partial(create_stencil, BitsPerComponent=8),
    "cmyk-stencil": partial(create_stencil, ColorSpace=Name.DeviceCMYK),
}


@pytest.fixture(scope="module")
def pdf_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("archival")
    files = {
        f"{name}.pdf": pdf_of(
            lambda pdf, create_image=create_image: [create_image(pdf)],
            b"288 0 0 216 0 0 cm /A Do",
            MediaBox=[0, 0, 288, 216],
        )
        for name, create_image in IMAGES.items()
    }
    files["per-channel-depths.jp2"] = add_jp2_header_box(b"\0\0\0\x09bpcc\7")
    files["codestream.j2k"] = encode_jp2(no_jp2=True)
    read_files(directory, files)
    (path,) = directory.glob("out/pdfs/*/*.pdf")
    return path


def test_document_pdf_forbidden_source_images_passes_verapdf(pdf_path):
    assert_archival(pdf_path)


def test_document_pdf_forbidden_source_images_shows_every_page(pdf_path, tmp_path):
    pages = rendered(pdf_path, tmp_path, dpi=60)
    darkest_levels, lightest_levels = zip(*(page.getextrema() for page in pages), strict=True)
    assert len(pages) == len(IMAGES) + 2
    assert max(darkest_levels) < 128 < min(lightest_levels)
