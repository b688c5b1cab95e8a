"""The PDFs and the report of one awkward batch."""

import json
import shutil

import numpy as np
import pikepdf
import pytest
from pdfminer.high_level import extract_text
from playwright.sync_api import sync_playwright

from intake.contract import Document
from intake.outputs.pdf import build_pdf
from intake.outputs.separator import separator_sheet
from intake.store import Store
from tests.outputs.checking import assert_archival, extracted, rendered
from tests.reading.printing import NO_MODEL_SPLITS, NOTICE, bilevel, crooked, printed, write_files
from tests.support.command import run

ACCENTS = (
    "Votre reçu a été envoyé\nDie Größe der Tür\nA informação não chegou\nUna mañana de España"
)
SCRIPT = "<script>document.title='taken'</script>"
IMAGE = '"><img src=x onerror=alert(1)>'
CASE = f"..-..{IMAGE}&amp;]]>"
TURNS = (0, 90, 180, 270, 6, 82)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("outputs") / "out"


@pytest.fixture(scope="module")
def documents(out):
    files = {f"1-{n}.png": bilevel(crooked(printed(dpi=200), turn)) for n, turn in enumerate(TURNS)}
    files["2.png"] = printed(ACCENTS, dpi=200)
    files["3.png"] = separator_sheet("../../<b>class", CASE)
    files[f"4{IMAGE}\x1b[2J.png"] = printed(f"{SCRIPT}\n(a) \\ ) Tj ET", points=14)
    files["5.png"] = separator_sheet("claim")
    files["6.png"] = printed(NOTICE[:150])
    meta = json.dumps({SCRIPT: IMAGE})
    scans = write_files(out.with_name("<i>scans"), files)
    return run(scans, "--workers", 1, "--meta", meta, out=out, env=NO_MODEL_SPLITS)


def test_every_pdf_is_archival_and_lies_in_the_output_folder(out, documents):
    pdfs = [out / document["pdf"] for document in documents]
    assert sorted(pdfs) == sorted(out.glob("pdfs/*/*.pdf"))
    assert_archival(*pdfs)


def test_words_come_back_where_their_ink_is(out, documents, tmp_path):
    pdf = out / documents[0]["pdf"]
    shown = zip(documents[0]["pages"], extracted(pdf), rendered(pdf, tmp_path, 100), strict=True)
    for page, words, image in shown:
        assert [text for text, _ in words] == page["text"].split()
        layout = json.loads((out / page["words"]).read_bytes())
        stored = [w["box"] for b in layout["blocks"] for line in b["lines"] for w in line["words"]]
        boxes = np.array([box for _, box in words])
        assert boxes == pytest.approx(
            np.divide(stored, [layout["width"], layout["height"]] * 2), abs=0.002
        )
        ink = np.asarray(image.convert("L")) < 128
        total = ink.sum()
        for left, top, right, bottom in (boxes * (image.size * 2)).round().astype(int):
            assert ink[top:bottom, left:right].any()
            ink[top:bottom, left:right] = False
        assert ink.sum() < 0.08 * total


def test_accents_come_back(out, documents):
    text = extract_text(out / documents[0]["pdf"], page_numbers=[len(TURNS)])
    assert text.split() == ACCENTS.split()


def test_hostile_text_stays_text_in_a_pdf(out, documents):
    pdf = out / documents[1]["pdf"]
    with pikepdf.open(pdf) as opened:
        assert CASE in opened.open_metadata()["dc:title"]
    assert [text for text, _ in extracted(pdf)[1]] == documents[1]["pages"][1]["text"].split()


def test_the_report_in_a_browser(out, documents, tmp_path):
    report = shutil.copy(out / "report.html", tmp_path)  # It needs no file beside it.
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(f"file://{report}")
        assert [url for url in requests if not url.startswith("data:")] == [f"file://{report}"]
        assert tab.title() == "Intake report" and not tab.locator("script, i, [onerror]").count()
        widths = tab.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) == sum(len(document["pages"]) for document in documents) and all(widths)
        text = tab.locator("body").text_content()
        assert all(hostile in text for hostile in (SCRIPT, CASE, "../../<b>class", "<i>scans"))
        ids = tab.evaluate("[...document.querySelectorAll('article')].map(a => a.id)")
        assert ids == [document["id"] for document in sorted(documents, key=_place)]


def _place(document):
    return document["confidence"] if document["needs_review"] else 2


def test_a_heavy_document_is_joined_from_parts(out, documents, tmp_path, monkeypatch):
    monkeypatch.setattr("intake.outputs.pdf.BYTES_IN_MEMORY", 1)
    document = Document.model_validate(documents[0])
    whole = build_pdf(document, Store(str(out)), tmp_path)
    assert len(list(tmp_path.iterdir())) == len(document.pages) + 1
    assert extracted(whole) == extracted(out / document.pdf)
