"""The quick ways to decode a page give what the plain ones would."""

import io
import zlib
from contextlib import closing

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from pikepdf import Dictionary, Name
from PIL import Image, ImageOps

from intake.geometry import Turn
from intake.outputs.page_image import page_image
from intake.pages.decoding import open_file, to_grey
from intake.settings import Limits
from tests.reading.formats import jpeg_object, pdf_of, stencil_object, tagged
from tests.reading.printing import bilevel, printed, saved

SHARP = printed(dpi=220)
TINTED = ImageOps.colorize(SHARP, "navy", "ivory")


def bits(pdf, **entries):
    size = {"Width": SHARP.width, "Height": SHARP.height, "BitsPerComponent": 1}
    data = zlib.compress(bilevel(SHARP).tobytes())
    return pdf.make_stream(data, Subtype=Name.Image, Filter=Name.FlateDecode, **size, **entries)


def half_hidden(pdf):
    mask = Image.new("L", SHARP.size)
    mask.paste(255, (0, 0, SHARP.width // 2, SHARP.height))
    return jpeg_object(pdf, SHARP, SMask=jpeg_object(pdf, mask))


def scanned_pdf(image, *content, **entries):
    return lambda: pdf_of(lambda pdf: [image(pdf)], *content, **entries)


def tinted(pdf):
    return jpeg_object(pdf, TINTED)


def with_hidden_layer(marked):
    def objects(pdf):
        layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Draft"))
        pdf.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))
        black = jpeg_object(pdf, Image.new("L", (9, 9)), **{} if marked else {"OC": layer})
        resources = Dictionary(XObject=Dictionary(B=black), Properties=Dictionary(L=layer))
        content = b"/OC /L BDC /B Do EMC" if marked else b"/B Do"
        form = pdf.make_stream(content, Subtype=Name.Form, BBox=[0, 0, 1, 1], Resources=resources)
        return [tinted(pdf), form if marked else black]

    return pdf_of(objects, b"612 0 0 792 0 0 cm /A Do /B Do")


def with_own_alpha(pdf):
    clear = Image.new("RGBA", (85, 110))
    entries = {"Width": 85, "Height": 110, "ColorSpace": Name.DeviceRGB, "SMaskInData": 1}
    data = saved(clear, "JPEG2000")
    return pdf.make_stream(data, Subtype=Name.Image, Filter=Name.JPXDecode, **entries)


SCANNED_PDFS = {
    "colour": scanned_pdf(tinted),
    **{f"turned by {turn}": scanned_pdf(tinted, Rotate=turn) for turn in (90, 180, 270)},
    "mirrored": scanned_pdf(tinted, b"-612 0 0 792 612 0 cm /A Do"),
    "cropped": scanned_pdf(tinted, CropBox=[0, 400, 300, 792]),
    "inverted": scanned_pdf(lambda pdf: bits(pdf, ColorSpace=Name.DeviceGray, Decode=[1, 0])),
    "palette": scanned_pdf(
        lambda pdf: bits(pdf, ColorSpace=[Name.Indexed, Name.DeviceGray, 1, b"\xe0\x30"])
    ),
    "stencil": scanned_pdf(lambda pdf: stencil_object(pdf, SHARP)),
    "masked": scanned_pdf(half_hidden),
    "own alpha": scanned_pdf(with_own_alpha),
    "hidden image": lambda: with_hidden_layer(marked=False),
    "hidden content": lambda: with_hidden_layer(marked=True),
}


@pytest.fixture
def opened(tmp_path):
    def opened(data):
        (tmp_path / "scan").write_bytes(data)
        return closing(open_file(tmp_path / "scan", Limits()))

    return opened


def difference(one, other):
    shrunk = [np.asarray(image.convert("L").resize((40, 40)), int) for image in (one, other)]
    return np.abs(np.subtract(*shrunk)).max()


def shown(pdf):
    return pdfium.PdfDocument(pdf)[0].render(scale=220 / 72).to_pil()


def image_in(pdf):
    with pikepdf.open(io.BytesIO(pdf)) as opened:
        return pikepdf.PdfImage(opened.pages[0].Resources.XObject.Scan0).as_pil_image()


@pytest.mark.parametrize("name", SCANNED_PDFS)
def test_a_scanned_pdf_is_read_and_kept_as_a_viewer_shows_it(name, opened):
    data = SCANNED_PDFS[name]()
    with opened(data) as file:
        scan = file.scan(1)
        kept = page_image(scan, Turn(), file)
    assert difference(Image.fromarray(to_grey(scan)), shown(data)) < 8
    assert difference(shown(kept), shown(data)) < 8


def test_a_link_costs_a_scan_none_of_its_pixels(opened):
    link = Dictionary(Subtype=Name.Link, Rect=[0, 0, 9, 9])
    sharp = scanned_pdf(lambda pdf: jpeg_object(pdf, printed(dpi=320)), Annots=[link])
    with opened(sharp()) as file:
        assert image_in(page_image(file.scan(1), Turn(), file)).size == (2720, 3520)


def test_a_page_with_its_own_unit_keeps_its_size(opened):
    with opened(pdf_of(None, b"", MediaBox=[0, 0, 306, 396], UserUnit=2)) as file:
        assert file.scan(1).inches == (8.5, 11)


def test_a_large_jpeg_is_read_small_and_kept_whole(opened):
    large = TINTED.resize((5100, 6600), Image.Resampling.NEAREST)
    with opened(tagged("JPEG", 6, large, dpi=(600, 600))) as file:
        scan = file.scan(1)
        assert (scan.image.size, scan.inches) == ((2550, 3300), (8.5, 11))
        assert difference(scan.image, SHARP.point(lambda level: 15 + level * 0.93)) < 8
        assert (scan.in_full().size, scan.in_full().mode) == (large.size, "RGB")


@pytest.mark.parametrize(("ink", "mode"), [(b"0 g", "L"), (b"1 0 0 rg", "RGB")])
def test_one_small_red_letter_keeps_a_page_in_colour(ink, mode, opened):
    content = b"BT /F 12 Tf 50 700 Td (Dear Sir) Tj %s /F 5 Tf 9 -600 Td (i) Tj ET" % ink
    with opened(pdf_of(lambda pdf: [], content)) as file:
        assert image_in(page_image(file.scan(1), Turn(), file)).mode == mode


@pytest.mark.parametrize("format", ["PNG", "BMP"])
def test_a_lossless_scan_keeps_every_pixel(format, opened):
    noise = np.random.default_rng(0).integers(0, 256, (400, 300, 3), np.uint8)  # Many chunks.
    noise[:300] = 200  # Its colour starts far down.
    with opened(saved(Image.fromarray(noise), format)) as file:
        assert np.array_equal(image_in(page_image(file.scan(1), Turn(), file)), noise)
