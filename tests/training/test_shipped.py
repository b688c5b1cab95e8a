"""The shipped labeller, on pages that it was not trained on."""

import json
from random import Random

from corpus import business, prose
from corpus.phrases import Phrases
from corpus.scanner import Scanner
from corpus.stationery import Sheets
from corpus.style import Style
from intake.settings import MODELS
from tests.support.command import intake, run


def test_it_is_small():
    assert sum(file.stat().st_size for file in (MODELS / "labeller").iterdir()) < 36e6


def test_class_accuracy(data):
    scores = json.loads(intake("evaluate", data / "rvl-cdip", "--json").stdout)["rvl-cdip"]
    assert scores["classified_documents"] == 320
    assert scores["class_accuracy"] >= 0.82


def test_look_alike_invoices_come_apart_and_a_long_table_does_not(tmp_path):
    chance = Random("a supplier that is not in the training mail")
    style, say, scanner = Style.random(chance), Phrases("en", chance), Scanner.random(chance)
    mail = [(prose.letter, 2), *[(business.invoice, 1)] * 20, (business.statement, 3)]
    (batch := tmp_path / "batch").mkdir()
    lengths = []
    for serial, (write, pages) in enumerate(mail):
        write(sheets := Sheets(style, say, chance, serial), pages)
        for number, page in enumerate(sheets.finished()):
            scanner.scan(page, batch / f"{serial}-{number}", chance)
        lengths.append(len(sheets.pages))
    documents = run(batch, "--no-pdf", out=tmp_path / "out")
    assert [len(document["pages"]) for document in documents] == lengths
    assert [document["class"] for document in documents[:21]] == ["letter", *20 * ["invoice"]]
