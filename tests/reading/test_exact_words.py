"""Amounts, codes and names, where one wrong character matters."""

from collections import Counter

import numpy as np
import pytest
from PIL import ImageDraw

from intake.inference.sessions import load_network
from intake.ocr.amounts import settle_marks, styles_of
from intake.ocr.ctc import STRIDE, Columns, Text, ascii_class
from intake.ocr.reader import PageReader
from intake.settings import ReadSettings
from tests.reading.printing import NOTICE, bilevel, font, grainy, printed, scanned

AMOUNTS = [f"{7919 * n**3 % 9_000_000 / 100:,.2f}" for n in range(3, 51)]
SWAPPED = str.maketrans(".,", ",.")
ODD_WORDS = "Younq Kinq Arnes Tirne Ioan Smyth Tayler Ordre Kontrakt B0X S0LD C0DE 8ANK H2O 4S6"


@pytest.fixture(scope="module")
def read():
    reader = PageReader(ReadSettings(), load_network)
    return lambda page: reader.read(np.asarray(page.convert("L"))).layout.words


def texts(words):
    return [word.text for word in words]


def wavering(word, other):
    """As read by a recogniser that gives the chance `other` to the other mark."""
    classes, chances = np.zeros((2, 3 * len(word)), int), np.zeros((2, 3 * len(word)), np.float32)
    classes[:, 1::3] = [[*map(ascii_class, guess)] for guess in (word, word.translate(SWAPPED))]
    chances[:, 1::3] = [[1 - other], [other]]
    places = [(3 * at + 1.5) * STRIDE for at in range(len(word))]
    return Text(word, [], places, Columns(classes, chances), [], [], 1, 0)


@pytest.mark.parametrize("marks", [{}, SWAPPED], ids=["1,234.56", "1.234,56"])
def test_small_worn_amounts_are_whole_in_either_style(marks, read):
    amounts = [amount.translate(marks) for amount in AMOUNTS]
    lines = "\n".join(" less ".join(amounts[n : n + 3]) for n in range(0, len(amounts), 3))
    page = bilevel(scanned(printed(lines, dpi=200, points=9, face="LiberationSerif-Regular")))
    assert len({*amounts} - {*texts(read(page))}) <= 1


@pytest.mark.parametrize(
    ("word", "other", "page", "settled"),
    [
        ("12.50", 0.3, "1.204,50 7,00 38,20", "12,50"),
        ("12,50", 0.3, "1,204.50 7.00 38.20", "12.50"),
        ("($1.204.50)", 0.2, "7.00", "($1,204.50)"),
        ("12.50", 0.3, "", "12.50"),
        ("10.30", 0.02, "7,00 " * 100, "10.30"),
        ("14.03.26", 0.4, "7,00 " * 100, "14.03.26"),
        ("10.0.100.12", 0.4, "7,00 " * 100, "10.0.100.12"),
        ("192.168.100.12", 0.02, "7.00", "192.168.100.12"),
    ],
)
def test_only_a_doubtful_mark_in_an_amount_follows_the_page(word, other, page, settled):
    assert settle_marks(wavering(word, other), 0, len(word), styles_of([page]))[0] == settled


def test_an_amount_whose_mark_was_overruled_shows_the_doubt(read, monkeypatch):
    page = printed("Total 1,204.50")
    assert read(page)[1].confidence > 0.95
    monkeypatch.setattr("intake.ocr.engines.styles_of", lambda _: {".": 0, ",": 1})
    monkeypatch.setattr("intake.ocr.amounts._seen", lambda *_: 1)
    amount = read(page)[1]
    assert amount.text == "1.204,50" and amount.confidence < 0.8


def test_codes_are_seldom_split_at_a_narrow_digit(read):
    lines = "\n".join(f"EX-10.{n} 1 d{n}2821dex10{n}.htm Room 1{n} of 11" for n in range(1, 10))
    page = printed(lines, dpi=200, points=10, face="LiberationSerif-Regular")
    assert (Counter(lines.split()) - Counter(texts(read(page)))).total() <= 1


@pytest.mark.parametrize("face", ["LiberationSerif-Regular", "LiberationMono-Regular"])
def test_clear_print_is_not_bent_to_the_word_list(face, read, monkeypatch):
    lines = "\n".join(f"Please send {word} another letter" for word in ODD_WORDS.split())
    page = printed(f"{NOTICE}\n{lines}", dpi=200, points=10, face=face)
    spelled = texts(read(page))
    monkeypatch.setattr("intake.ocr.spelling.Speller.settled", lambda _, word, columns: word)
    assert spelled == texts(read(page))
    assert len({*spelled} & {*ODD_WORDS.split()}) >= 11


def test_the_word_list_still_mends_worn_print(read, monkeypatch):
    page = printed("\n".join([NOTICE] * 3), dpi=200, points=9, face="LiberationSerif-Regular")
    page = bilevel(grainy(page.resize((1734, 1078)), 25)).convert("L").resize(page.size)
    known = {*NOTICE.split()}
    mended = sum(text in known for text in texts(read(page)))
    monkeypatch.setattr("intake.ocr.spelling.Speller.settled", lambda _, word, columns: word)
    assert mended > sum(text in known for text in texts(read(page)))


@pytest.mark.parametrize("face", ["DejaVuSans", "LiberationSans-Regular"])
def test_a_zero_on_its_own_is_kept_and_a_ring_is_not(face, read):
    page = printed(face=face, points=10)
    draw = ImageDraw.Draw(page)
    for row in range(20):
        draw.text((700, 500 + 53 * row), "0", 0, font(face, 21))
        draw.circle((300, 510 + 53 * row), 7, outline=0, width=2)
    zeros = [word.box.left for word in read(page) if word.text == "0"]
    assert len(zeros) >= 19 and min(zeros) > 600
