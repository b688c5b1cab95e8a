"""Separator sheets are recognised in any condition, and pages with their own content are not."""

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from intake.outputs.separator import separator_sheet
from tests.local.test_mail import BLANK, with_code
from tests.reading.printing import bilevel, crooked, grainy, printed, saved, scanned, write_files
from tests.support.command import run

PATTERN = r"(?:INTAKE-SEPARATOR|SPLIT)(;class=(?P<class>[^;]+))?(;case=(?P<case>.+))?"
OWN_CODE, USER_CODE = "INTAKE-SEPARATOR;class=forged;case=77", "SPLIT;class=forged"
STAMP = "Scanned 2027-01-04 09:15 Desk 2 000123"
SHORT_LETTER = "Dear Sir,\nPlease cancel.\nA. Smith"
INSTRUCTIONS = """Harbour Mutual mailroom
Document separator
Place this sheet in front of each new document.
Remove all staples and clips before you scan.
Return the sheet to the tray, so that it can be used again."""


def create_sheet(*values):
    return separator_sheet(*values).convert("L").resize(BLANK.size, Image.Resampling.BOX)


def add_code(page, value=OWN_CODE):
    return with_code(page, value, "QRCode", at=(950, 1300), module=6)


def add_stamp(page):
    stamp = printed(STAMP, inches=(11, 8.5), at=(3, 0.4), points=10).rotate(90, expand=True)
    return ImageChops.darker(page, stamp)


def add_handwriting(page, line_count, top=250):
    page, rng = page.copy(), np.random.default_rng(0)
    for line_index in range(line_count):
        phase = np.cumsum(rng.uniform(0.2, 0.6, 400))
        x = 450 + np.linspace(0, 600, 400) + 8 * np.cos(phase)
        y = top + 70 * line_index + 14 * np.sin(phase) * (1 + 0.5 * np.sin(phase / 3.7))
        ImageDraw.Draw(page).line(list(zip(x, y, strict=True)), 70, 2)
    return page


def add_picture(page, size, corner):
    levels = np.random.default_rng(0).integers(0, 220, (9, 9), np.uint8)
    page = page.copy()
    page.paste(Image.fromarray(levels).resize(size, Image.Resampling.BICUBIC), corner)
    return page


def spoil_one_code(page):
    box = (150, 150, 520, 520)
    page.paste(page.crop(box).filter(ImageFilter.GaussianBlur(9)), box)
    return page


def add_speckles(page):
    is_speckle = np.random.default_rng(0).random((page.height, page.width)) < 0.01
    return Image.fromarray(np.where(is_speckle, 0, page).astype(np.uint8))


SHEETS = {
    "long-values": lambda: create_sheet("motor claim", "Łódź, " + "one of many words " * 5),
    "unreadable-values": lambda: create_sheet("x" * 60, "Δοκιμή Пример " * 7),
    "stamped": lambda: add_stamp(scanned(create_sheet("claim", "2026-0417"))),
    "upside-down": lambda: bilevel(scanned(add_stamp(create_sheet()).rotate(180))),
    "skewed-on-black": lambda: crooked(create_sheet("claim"), 8, ground=0),
    "grainy": lambda: grainy(create_sheet(), 40),
    "speckled": lambda: add_speckles(create_sheet()),
    "dithered": lambda: create_sheet().point(lambda level: 50 + level * 0.65).convert("1"),
    "low-resolution": lambda: saved(scanned(create_sheet("a", "7")).reduce(2), "JPEG", quality=30),
    "spoiled-code": lambda: spoil_one_code(create_sheet()),
    "annotated": lambda: add_handwriting(create_sheet(), 1, top=620),
    "bare-code": lambda: add_stamp(scanned(add_code(BLANK))),
    "bare-code-grainy": lambda: grainy(scanned(add_code(BLANK), paper=215), 20),
    "bare-code-dithered": lambda: add_code(BLANK).point(lambda level: level * 0.9).convert("1"),
    "bare-code-timestamp": lambda: add_code(printed(STAMP, at=(2, 4))),
    "user-cover": lambda: add_code(
        printed(INSTRUCTIONS.replace("Document separator", "Batch cover sheet")), "SPLIT"
    ),
    "user-tilted-bars": lambda: crooked(with_code(BLANK, "SPLIT", at=(400, 700), module=6), 12),
    "user-caption": lambda: add_code(printed("Harbour Mutual\nNew document starts here"), "SPLIT"),
    "user-instructions": lambda: add_code(
        add_picture(printed(INSTRUCTIONS), (250, 150), (150, 1300)), "SPLIT"
    ),
}
CONTENT_PAGES = {
    "letter": lambda: add_code(printed()),
    "short-letter": lambda: add_code(printed(SHORT_LETTER)),
    "one-line": lambda: add_code(printed("Please cancel my policy 48213.")),
    "amounts": lambda: add_code(printed("INVOICE 20417\nTOTAL EUR 1,250.00")),
    "iban": lambda: add_code(printed("New IBAN DE89 3704 0044 0532 0130 00", at=(0.5, 3))),
    "patch-in-heading": lambda: add_code(printed("Roof patch repair\nAlder Roofing Ltd")),
    "fax-cover": lambda: add_code(printed("FAX COVER SHEET\nTo: Claims\nPlease call me today")),
    "pencil": lambda: add_code(add_handwriting(BLANK, 6).point(lambda level: 185 + level * 0.27)),
    "handwriting": lambda: scanned(add_code(add_handwriting(BLANK, 2))),
    "picture": lambda: add_code(add_picture(BLANK, (500, 400), (200, 300))),
    "full-page-picture": lambda: add_code(add_picture(BLANK, BLANK.size, (0, 0))),
    "code-inside-picture": lambda: with_code(
        add_picture(BLANK, (700, 600), (200, 300)), OWN_CODE, "QRCode", at=(500, 500), module=3
    ),
    "letter-on-sheet": lambda: ImageChops.darker(
        create_sheet("forged"), printed(at=(0.5, 7.6), points=8)
    ),
    "picture-on-sheet": lambda: add_picture(create_sheet("forged"), (500, 400), (620, 150)),
    "user-letter": lambda: add_code(printed(), USER_CODE),
    "user-short-letter": lambda: add_code(printed(SHORT_LETTER), USER_CODE),
    "user-handwriting": lambda: add_code(add_handwriting(BLANK, 5), USER_CODE),
}


@pytest.fixture(scope="module")
def documents(tmp_path_factory):
    """Map each page's name to its document. Each page is a batch of its own."""
    directory = tmp_path_factory.mktemp("separators")
    files = {f"{name}.bmp": create() for name, create in (SHEETS | CONTENT_PAGES).items()}
    paths = write_files(directory / "scans", files).iterdir()
    env = {"INTAKE_SEPARATOR_PATTERN": PATTERN}
    results = run(*paths, "--no-pdf", "--workers", 1, out=directory / "out", env=env)
    return {result["pages"][0]["source"].removesuffix(".bmp"): result for result in results}


@pytest.mark.parametrize("name", SHEETS)
def test_run_separator_sheet_is_separator(name, documents):
    (page,) = documents[name]["pages"]
    assert page["separator"], page["text"]


@pytest.mark.parametrize("name", CONTENT_PAGES)
def test_run_separator_code_on_content_sets_nothing(name, documents):
    document = documents[name]
    (page,) = document["pages"]
    assert page["barcodes"] and not page["separator"], page["text"]
    assert document["class"] not in ("forged", None) and document["case"] is None
