"""Every form of one page reads the same, and looks the same in the PDF."""

import csv

import numpy as np
import pikepdf
import pytest
from PIL import Image

from tests.outputs.checking import assert_archival, extracted, rendered
from tests.reading.formats import ONE_PAGE, page
from tests.reading.printing import NOTICE, pages_by_source, read_files
from tests.support.command import run
from tests.support.data import word_f1

COPIED = [
    *("grey.jpg", "progressive.jpg", "orientation-6.jpeg", "really-jpeg.tif", "page.jp2"),
    *("bilevel.png", "palette-4-bit.png", "group4-one-strip.tif", "group4-white-is-zero.tif"),
    *("orientation-8-group4.tif", "rotate-90.pdf", "crop-box.pdf", "group4.pdf", "jpeg-2000.pdf"),
    *("layers-stencil.pdf", "layers-masked.pdf", "bands.pdf", "in-form.pdf"),
    *("invisible-text.pdf", "text-under-image.pdf"),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("formats")


@pytest.fixture(scope="module")
def pages(folder):
    return read_files(folder, {name: make() for name, make in ONE_PAGE.items()})


@pytest.fixture(scope="module")
def pdf(folder, pages):
    (only,) = folder.glob("out/pdfs/*/*.pdf")
    return only


@pytest.fixture(scope="module")
def shown(folder, pages, pdf):
    return dict(zip(pages, zip(rendered(pdf, folder), extracted(pdf), strict=True), strict=True))


def likeness(one, other):
    shrunk = [np.ravel(image.resize((34, 44), Image.Resampling.BOX)) for image in (one, other)]
    return np.corrcoef(shrunk)[0, 1]


@pytest.mark.parametrize("name", ONE_PAGE)
def test_a_form_reads_and_shows_as_the_page(name, pages, shown):
    (found,) = pages[name]
    assert found["error"] is None
    assert word_f1(found["text"], NOTICE) >= 0.95, found["text"]
    assert (found["rotation"], found["skew"]) == (0, 0)
    image, words = shown[name]
    assert image.width / image.height == pytest.approx(8.5 / 11, rel=0.05)
    assert 7 < image.width / 30 < 18
    assert likeness(image, page()) > 0.9
    assert sorted(text for text, _ in words) == sorted(found["text"].split())


def test_a_long_document_of_every_form_is_archival(pdf):
    assert_archival(pdf)


@pytest.mark.parametrize("name", COPIED)
def test_the_scan_is_not_compressed_again(name, folder, pages, pdf):
    original = (folder / "scans" / name).read_bytes()
    with pikepdf.open(pdf) as document:
        images = document.pages[list(pages).index(name)].Resources.XObject.values()
        streams = [image.read_raw_bytes() for image in images]
    assert streams and all(stream[:2000] in original for stream in streams)


def test_the_sample_scanner_files(data, tmp_path):
    samples = data / "scanner-files"
    pages = pages_by_source(run(samples / "files", "--no-pdf", out=tmp_path, status=3))
    truth = (samples / "text.txt").read_text()
    for row in csv.DictReader((samples / "expected.csv").read_text().splitlines()):
        assert len(pages[row["file"]]) == int(row["pages"])
        for found in pages[row["file"]]:
            outcomes = {
                "text": word_f1(found["text"], truth) >= 0.95,
                "blank": found["blank"],
                "not blank": not found["blank"] and not found["error"],
                "error": found["error"],
            }
            assert outcomes[row["outcome"]], row
