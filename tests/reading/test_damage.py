"""No page is lost in silence, and none that is damaged passes for blank."""

import io
import re
import resource
import struct
import zlib

import pikepdf
import pytest
from PIL import Image

from intake.pages.holes import check_fax, check_jpeg
from tests.outputs.checking import assert_archival, extracted
from tests.reading.formats import (
    FULL_PAGE,
    group4,
    jpeg_object,
    levels,
    page,
    pdf_of,
    small,
    stencil_object,
    tiff,
)
from tests.reading.printing import NOTICE, bilevel, printed, read_files, saved
from tests.support.data import word_f1

MEMORY = 1_500_000_000


def three_frames(**options):
    frames = [bilevel(page())] * 3
    return saved(frames[0], "TIFF", save_all=True, append_images=frames[1:], **options)


def cut(data, share):
    return data[: int(len(data) * share)]


def zeroed(data, start, end):
    """As a file is left whose space was reserved and never filled."""
    start, end = int(len(data) * start), int(len(data) * end)
    return data[:start] + bytes(end - start) + data[end:]


def with_zeroed_stream(pdf, start, end, image=False):
    with pikepdf.open(io.BytesIO(pdf)) as opened:
        first = opened.pages[0]
        data = (
            next(iter(first.Resources.XObject.values())) if image else first.Contents
        ).read_raw_bytes()
    return pdf.replace(data, zeroed(data, start, end))


def typed_pdf(**save):
    lines = b" ".join(b"(%s) '" % line.encode() for line in NOTICE.splitlines())
    return pdf_of(lambda pdf: [], b"BT /F 12 Tf 20 TL 72 720 Td %s ET" % lines, save=save)


def without_its_content(pdf):
    content = re.search(rb"(?s)\d+ 0 obj\n<< [^>]*Length.*?endobj", pdf)
    return pdf.replace(content[0], bytes(len(content[0])))


def holed(format, image=None, **options):
    return zeroed(saved(image or page(), format, **options), 0.3, 0.6)


def claiming(width, height):
    """A PNG of a few bytes whose header claims this size."""
    data = saved(Image.new("RGB", (8, 8)))
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def pdf_with_image(change, **entries):
    def objects(pdf):
        image = jpeg_object(pdf, page())
        image.write(change(image.read_raw_bytes()), filter=entries.pop("filter", image.Filter))
        for name, value in entries.items():
            image[f"/{name}"] = value
        return [image]

    return pdf_of(objects)


HOLED = {
    "group3.tif": lambda: holed("TIFF", bilevel(page()), compression="group3"),
    "group4-strips.tif": lambda: holed("TIFF", bilevel(page()), compression="group4"),
    "jpeg.tif": lambda: holed("TIFF", compression="jpeg", strip_size=2**30),
    "plain.jpg": lambda: holed("JPEG"),
    "optimized.jpg": lambda: holed("JPEG", optimize=True),
    "restarts.jpg": lambda: holed("JPEG", restart_marker_rows=1),
    "tail.png": lambda: zeroed(saved(page()), 0.5, 1),
    "jpeg.pdf": lambda: with_zeroed_stream(pdf_of(), 0.3, 0.6, image=True),
    "fax.pdf": lambda: with_zeroed_stream(saved(bilevel(page()), "PDF"), 0, 1, image=True),
    "deflate.pdf": lambda: with_zeroed_stream(
        pdf_of(lambda pdf: [stencil_object(pdf, page())]), 0.5, 1, image=True
    ),
    "scan-content.pdf": lambda: with_zeroed_stream(pdf_of(), 0.3, 0.6),
    "typed-content.pdf": lambda: with_zeroed_stream(typed_pdf(), 0.5, 1),
    "bare-content.pdf": lambda: with_zeroed_stream(typed_pdf(compress_streams=False), 0, 1),
    "object.pdf": lambda: without_its_content(typed_pdf()),
}
REFUSED = {
    **{f"holed-{name}": (make, "damaged_file") for name, make in HOLED.items()},
    "empty.tif": (bytes, "empty_file"),
    "notes.txt": (NOTICE.encode, "unsupported_format"),
    "drawing.eps": (
        lambda: b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n",
        "unsupported_format",
    ),
    "header-only.pdf": (lambda: b"%PDF-1.7\n", "damaged_file"),
    "no-pages.pdf": (lambda: pdf_of(pages=0), "damaged_file"),
    "locked.pdf": (
        lambda: pdf_of(save={"encryption": pikepdf.Encryption(user="x")}),
        "password_protected",
    ),
    **{
        f"cut.{format}": (lambda format=format: cut(saved(page(), format), 0.6), "damaged_file")
        for format in ("JPEG", "PNG", "TIFF", "JPEG2000", "BMP")
    },
    "cut-before-its-directory.tif": (lambda: cut(group4(), 0.6), "damaged_file"),
    "cut-deflate.tif": (lambda: cut(tiff(levels()), 0.6), "damaged_file"),
    "zeroed-group4.tif": (lambda: zeroed(group4(strip_size=2**30), 0.003, 0.9), "damaged_file"),
    "half-zeroed-group4.tif": (lambda: zeroed(group4(strip_size=2**30), 0.4, 0.9), "damaged_file"),
    "cut-image.pdf": (lambda: pdf_with_image(lambda data: cut(data, 0.05)), "damaged_file"),
    "garbled-image.pdf": (
        lambda: pdf_with_image(lambda data: data[::-1] + b"\xff\xd9"),
        "damaged_file",
    ),
    "garbled-deflate.pdf": (
        lambda: pdf_with_image(bytes, filter=pikepdf.Name.FlateDecode),
        "damaged_file",
    ),
    "lost-image.pdf": (lambda: pdf_of(lambda pdf: [], FULL_PAGE), "damaged_file"),
    "bomb.png": (lambda: claiming(60_000, 60_000), "too_many_pixels"),
    "bomb.pdf": (lambda: pdf_with_image(bytes, Width=60_000, Height=60_000), "too_many_pixels"),
    "too-wide.png": (lambda: saved(Image.new("1", (10_000_000, 1))), "too_many_pixels"),
    "too-tall.tif": (lambda: group4(Image.new("1", (100, 200_000))), "too_many_pixels"),
    "too-narrow.jpg": (lambda: saved(Image.new("L", (1, 65_000)), "JPEG"), "too_many_pixels"),
    "too-wide.pdf": (lambda: pdf_of(MediaBox=[0, 0, 10**7, 1]), "too_many_pixels"),
    "endless.tif": (lambda: tiff(*[small()[:2, :2]] * 51), "too_many_pages"),
    "endless.pdf": (lambda: pdf_of(lambda pdf: [], b"", pages=51), "too_many_pages"),
    "heavy.tif": (lambda: bytes(5_000_001), "too_many_bytes"),
}
THREE_PAGES = {
    "group4.tif": lambda: three_frames(compression="group4"),
    "directory-first.tif": lambda: tiff(*[levels()] * 3),
    "plain.pdf": lambda: pdf_of(pages=3),
    "linearized.pdf": lambda: pdf_of(pages=3, save={"linearize": True}),
}
CUTS = (0.33, 0.4, 0.66, 0.72, 0.9, 0.993, 0.995, 0.998, 0.999)
ODD_SHAPES = {"dot.png": (1, 1), "thread.png": (2, 40_000), "ribbon.png": (70_000, 9)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damage")


@pytest.fixture(scope="module")
def pages(folder):
    files = {name: make() for name, (make, _) in REFUSED.items()}
    files |= {
        f"{share}-{n}": cut(make(), share) for n, make in THREE_PAGES.items() for share in CUTS
    }
    files |= {name: Image.effect_noise(size, 90) for name, size in ODD_SHAPES.items()}
    files["huge-page.pdf"] = pdf_of(lambda pdf: [], b"", MediaBox=[0, 0, 10**6, 10**6])
    files["odd-frame.tif"] = tiff(levels(), levels(1, "f8"), levels())
    mixed = printed(dpi=204).resize((1734, 1078)), printed(inches=(11, 8.5))
    files["mixed.tif"] = tiff(
        (mixed[0], {"resolution": (204, 98)}),
        (mixed[1], {"resolution": (1, 1), "resolutionunit": 1}),
    )
    limits = {"MAX_PAGES": 50, "MAX_BYTES": 5_000_000, "MAX_MEMORY": MEMORY}
    return read_files(
        folder,
        files,
        env={f"INTAKE_{name}": str(value) for name, value in limits.items()},
        status=3,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
    )


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_is_one_error_page(name, pages):
    (found,) = pages[name]
    assert found["error"] and found["error"]["code"] == REFUSED[name][1]
    assert not found["blank"]
    assert not re.search(r"0x|/tmp|\n", found["error"]["message"])


@pytest.mark.parametrize("share", CUTS)
@pytest.mark.parametrize("name", THREE_PAGES)
def test_a_file_cut_short_gives_every_page_or_an_error(name, share, pages):
    found = pages[f"{share}-{name}"]
    assert len(found) == 3 or found[-1]["error"]
    assert all(page["error"] or word_f1(page["text"], NOTICE) > 0.95 for page in found)


@pytest.mark.parametrize("options", [{}, {"progressive": True}])
@pytest.mark.parametrize("padding", [0, 30, 4000])
def test_a_whole_jpeg_may_be_full_of_zeros(options, padding):
    data = saved(page(), "JPEG", optimize=True, **options)
    assert bytes(512) in data
    check_jpeg(data[:-2] + bytes(padding) + data[-2:])


def test_a_fax_may_pad_its_lines_with_zeros():
    line = bytes(100) + b"\x01\x4d\x9a\x80"  # The line's mark, then 1,728 white pixels.
    check_fax([line * 50], rows=50)
    with pytest.raises(OSError, match="lost"):
        check_fax([zeroed(line * 50, 0.4, 0.6)], rows=50)


def test_pages_before_the_cut_are_read(pages):
    for name in ("0.72-group4.tif", "0.72-directory-first.tif"):
        assert [bool(page["error"]) for page in pages[name]] == [False, False, True]


def test_a_bad_frame_costs_only_itself(pages):
    assert [bool(page["error"]) for page in pages["odd-frame.tif"]] == [False, True, False]


def test_each_frame_has_its_own_resolution(pages):
    assert all(word_f1(page["text"], NOTICE) > 0.95 for page in pages["mixed.tif"])


@pytest.mark.parametrize("name", [*ODD_SHAPES, "huge-page.pdf"])
def test_an_odd_shape_is_no_error(name, pages):
    assert pages[name][0]["error"] is None


def test_the_pdf_has_a_page_for_every_error(folder, pages):
    pdfs = list(folder.glob("out/pdfs/*/*.pdf"))
    assert sum(len(extracted(pdf)) for pdf in pdfs) == sum(map(len, pages.values()))
    assert_archival(*pdfs)
