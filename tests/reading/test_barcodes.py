import numpy as np
import pytest
import zxingcpp
from PIL import Image

from intake.layout.page import Layout
from intake.outputs.separator import separator_sheet
from intake.pages.barcodes import read_barcodes


def sheet(kind, size, tilt=0):
    code = Image.fromarray(np.asarray(zxingcpp.create_barcode("SPLIT-7", kind).to_image()))
    page = Image.new("L", (1700, 2200), 255)
    page.paste(
        code.resize(size, Image.Resampling.NEAREST), (850 - size[0] // 2, 1100 - size[1] // 2)
    )
    return page.rotate(tilt, Image.Resampling.BILINEAR, fillcolor=255)


def dithered():
    grey = separator_sheet().convert("L").resize((1700, 2200)).point(lambda v: 50 + v * 0.65)
    return grey.convert("1").convert("L")


@pytest.mark.parametrize(
    ("page", "value"),
    [
        (lambda: sheet(zxingcpp.BarcodeFormat.Code128, (900, 150), tilt=20), "SPLIT-7"),
        (lambda: sheet(zxingcpp.BarcodeFormat.DataMatrix, (1500, 1500)), "SPLIT-7"),
        (dithered, "INTAKE-SEPARATOR"),
    ],
    ids=["tilted", "page-sized", "dithered"],
)
def test_a_hard_separator_is_found(page, value):
    found = read_barcodes(np.asarray(page()), Layout(1700, 2200))
    assert [code.value for code in found] == [value]


def test_a_code_is_found_on_a_page_photographed_on_a_desk():
    photo = np.full((2600, 2100), 120, np.uint8)
    photo[200:2400, 200:1900] = sheet(zxingcpp.BarcodeFormat.Code128, (1500, 150))
    assert [code.value for code in read_barcodes(photo, Layout(2100, 2600))] == ["SPLIT-7"]
