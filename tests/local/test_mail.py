"""Separators, barcodes, duplex, rescans and lost pages, from images to documents."""

import subprocess

import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageChops, ImageOps

from intake.demo import LETTER, invoice, typed_page
from tests.reading.printing import (
    NO_MODEL_SPLITS,
    NOTICE,
    bilevel,
    crooked,
    printed,
    saved,
    scanned,
    write_files,
)
from tests.support.command import intake, json_lines, run

CASE = "Ação nº 7/26; Łódź"
CODES = {
    "QRCode": "https://example.org/claims/1",
    "DataMatrix": "DM-000451",
    "PDF417": "Parcel 000452",
    "Aztec": "AZ-000453",
    "Code128": "C128-000454",
    "Code39": "C39-455",
    "Code93": "C93-456",
    "ITF": "00000457",
    "EAN13": "4006381333931",
}
PATTERNS = {
    "INTAKE_SEPARATOR_PATTERN": r"SPLIT(-(?P<class>\w+))?",
    "INTAKE_FIRST_PAGE_PATTERN": r"CASE-(?P<case>\d+)",
}
BLANK = printed("")


def with_code(page, value, format="Code128", at=(700, 1300), module=3, turn=0):
    code = zxingcpp.create_barcode(value, getattr(zxingcpp.BarcodeFormat, format))
    image = Image.fromarray(np.asarray(code.to_image(scale=module)))
    page = page.copy()
    page.paste(image.rotate(turn, expand=True), at)
    return page


def numbered(footer):
    return ImageChops.darker(printed(), printed(footer, at=(3.5, 10.2), points=9))


def batches(folder, pages, *options, env=None):
    """Runs each list of pages as a batch, and gives each one's documents."""
    for name, images in pages.items():
        write_files(folder / name, {f"{n}.bmp": image for n, image in enumerate(images, 1)})
    paths = [folder / name for name in pages]
    env = NO_MODEL_SPLITS | (env or {})
    documents = run(*paths, "--no-pdf", "--workers", 1, *options, out=folder / "out", env=env)
    return {name: [d for d in documents if d["batch"][:-9] == name] for name in pages}


def seqs(documents):
    return [[page["seq"] for page in document["pages"]] for document in documents]


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    """A plain separator sheet, and one with a class and a case that went through a PDF."""
    folder = tmp_path_factory.mktemp("sheets")
    intake("separator", "--out", folder / "plain.png")
    intake("separator", "--out", folder / "named.pdf", "--class", "claim", "--case", CASE)
    subprocess.run(
        ["pdftoppm", "-gray", "-r", "150", "-singlefile", "named.pdf", "named"], cwd=folder
    )
    return Image.open(folder / "plain.png").convert("L").reduce(2), Image.open(folder / "named.pgm")


@pytest.fixture(scope="module")
def mail(tmp_path_factory, sheets):
    plain, named = sheets
    worn = [
        scanned(plain),
        bilevel(scanned(plain, 1).rotate(180)),
        crooked(plain, 97),
        saved(scanned(plain, 2).reduce(2), "JPEG", quality=30),
        ImageOps.colorize(plain, "grey", "yellow"),
        ImageChops.darker(plain, printed("|\n" * 60, at=(2, 0), points=40)),
    ]
    letters = [LETTER.replace("Sample Bakery", f"Sample {trade}") for trade in ("Dairy", "Hotel")]
    pages = {
        "worn": [page for sheet in worn for page in (sheet, printed())],
        "two-in-a-row": [printed(), BLANK, plain, scanned(named), BLANK, printed(), plain],
        "codes": [
            bilevel(scanned(with_code(printed(dpi=200), v, f, module=4))) for f, v in CODES.items()
        ],
        "small-codes": [
            with_code(printed(dpi=300), "A-1", "DataMatrix", (2300, 60), 6),
            with_code(printed(dpi=300), "A-2", "Code128", (60, 1800), 2, turn=90),
            with_code(printed("\n".join([NOTICE] * 4), dpi=300), "A-3", "QRCode", (1500, 250), 5),
        ],
        "rescan": [
            scanned(typed_page(LETTER)),
            printed(),
            bilevel(scanned(typed_page(LETTER), 1).rotate(180)),
        ],
        "invoices": [scanned(typed_page(invoice(10482 + n, 25)), n) for n in range(3)],
        "form-letters": [typed_page(text) for text in (LETTER, *letters)],
        "all-there": [numbered(f"Page {n} of 3") for n in (1, 2, 3)],
        "one-lost": [numbered(f"Page {n} of 4") for n in (1, 3, 4)],
        "last-lost": [numbered(f"Seite {n} von 3") for n in (1, 2)],
    }
    return batches(tmp_path_factory.mktemp("mail"), pages)


def test_a_worn_separator_still_splits(mail):
    assert seqs(mail["worn"]) == [[n, n + 1] for n in range(1, 13, 2)]
    assert all(document["pages"][0]["separator"] for document in mail["worn"])


def test_separators_in_a_row_make_no_empty_document(mail):
    first, second = mail["two-in-a-row"]
    assert seqs([first, second]) == [[1, 2], [3, 4, 5, 6, 7]]
    assert (second["class"], second["case"], first["case"]) == ("claim", CASE, None)
    assert "Ação" in second["pages"][1]["text"]


def test_barcodes_are_reported_and_split_nothing(mail):
    (document,) = mail["codes"]
    assert [page["barcodes"] for page in document["pages"]] == [
        [{"format": format, "value": value}] for format, value in CODES.items()
    ]


def test_small_barcodes_are_found(mail):
    found = [code["value"] for page in mail["small-codes"][0]["pages"] for code in page["barcodes"]]
    assert found == ["A-1", "A-2", "A-3"]


@pytest.mark.parametrize(
    ("batch", "reason", "holds"),
    [
        ("rescan", "duplicate_page", True),
        ("invoices", "duplicate_page", False),
        ("form-letters", "duplicate_page", False),
        ("all-there", "missing_page", False),
        ("all-there", "duplicate_page", False),
        ("one-lost", "missing_page", True),
        ("last-lost", "missing_page", True),
    ],
)
def test_faults_of_the_paper_are_review_reasons(batch, reason, holds, mail):
    (document,) = mail[batch]
    assert (reason in document["review_reasons"]) == holds


def test_configured_barcodes_split_and_name(tmp_path):
    bars = Image.fromarray(
        np.asarray(zxingcpp.create_barcode("SPLIT-memo", zxingcpp.BarcodeFormat.Code128).to_image())
    )
    only_tall_bars = BLANK.copy()
    only_tall_bars.paste(bars.resize((bars.width * 6, 400), Image.Resampling.NEAREST), (150, 600))
    pages = [printed(), with_code(printed(), "CASE-41"), with_code(printed(), "OTHER-1")]
    pages += [scanned(only_tall_bars), printed(), with_code(BLANK, "SPLIT", "Code39"), printed()]
    documents = batches(tmp_path, {"mail": pages}, env=PATTERNS)["mail"]
    assert seqs(documents) == [[1], [2, 3], [4, 5], [6, 7]]
    assert (documents[1]["case"], documents[2]["class"]) == ("41", "memo")


def test_a_back_never_starts_a_document(tmp_path, sheets):
    shows_through = ImageOps.mirror(sheets[0]).point(lambda level: 200 + level * 45 // 255)
    pages = [numbered("Page 1 of 1"), numbered("Page 1 of 1"), sheets[0], shows_through]
    pages += [numbered("Page 1 of 1"), BLANK, numbered("Page 1 of 1"), BLANK]
    env = {"INTAKE_MODEL_SPLITS": "true"}  # The printed numbers settle every split.
    documents = batches(tmp_path, {"mail": pages}, "--duplex", env=env)["mail"]
    assert seqs(documents) == [[1, 2], [3, 4, 5, 6], [7, 8]]
    assert [page["side"] for page in documents[1]["pages"]] == ["front", "back"] * 2
    (receipt,) = json_lines(tmp_path / "out" / "batches.jsonl")
    assert (receipt["received"], receipt["blank"], receipt["separators"]) == (8, 3, 1)


@pytest.mark.parametrize("options", [("--class", "a;b"), ("--case", "a\nb"), ("--out", "a.doc")])
def test_a_separator_that_would_not_work_is_refused(options, tmp_path):
    assert len(intake("separator", *options, status=1, cwd=tmp_path).stderr.splitlines()) == 1
