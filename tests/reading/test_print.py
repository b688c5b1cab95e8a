"""Paper of any size and colour, print of any size, fed any way round."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from intake.demo import typed_page
from tests.reading.printing import (
    NOTICE,
    bilevel,
    crooked,
    font,
    grainy,
    printed,
    read_files,
    saved,
    scanned,
)
from tests.support.data import word_f1

WORDS = NOTICE.split()
NARROW = "\n".join(" ".join(WORDS[n : n + 3]) for n in range(0, len(WORDS), 3))
LONG = "\n".join([NARROW] * 6)
FULL = "\n".join([NOTICE] * 4)
FIGURES = """Account 00471-9920-13
IBAN XX89 3704 0044 0532 0130 00
14/03/2026      1,204.50      (38.20)      7
§ 12 (3) b      No. 5      50%      A-1
TOTAL DUE ........................ 1,166.30
Signed ____________________ Date __________"""
QUANTITIES = "\n".join(f"Boxes\t{n % 9 + 1}\t{n % 3 + 1}" for n in range(12))
LEDGER = "\n".join(
    f"{n + 10}.03.2026 INV-{7919 * n % 9000 + 1000} {n * 37} {n * 1187 % 9000}.{n + 40}"
    for n in range(1, 13)
)
OTHER_SCRIPTS = {
    "greek": "Αύριο η βιβλιοθήκη θα παραμείνει κλειστή την επόμενη εβδομάδα",
    "cyrillic": "Библиотека будет закрыта на следующей неделе до пятницы",
    "hebrew": "הספרייה תהיה סגורה בשבוע הבא עד יום שישי בבוקר",
    "arabic": "ستكون المكتبة مغلقة في الأسبوع القادم حتى يوم الجمعة",
    "armenian": "Գրադարանը փակ կլինի հաջորդ շաբաթ մինչև ուրբաթ",
    "georgian": "ბიბლიოთეკა დაკეტილი იქნება მომავალ კვირას",
}


def on_ground(page, level):
    ground = Image.new("L", (1275, 1650), level)
    ground.paste(page, (200, 100))
    return ground


def with_banner():
    title, body = NOTICE.split("\n", 1)
    page = printed(body, at=(1, 2))
    draw = ImageDraw.Draw(page)
    draw.rectangle((120, 160, 1150, 230), 30)
    draw.text((150, 178), title, 255, font("DejaVuSans-Bold", 30))
    return page


def with_headline(points=10):
    title, body = NOTICE.split("\n", 1)
    page = printed(body, dpi=300, points=points, at=(1, 3))
    ImageDraw.Draw(page).text((200, 300), title, 0, font("DejaVuSans", 180))
    return page


def shaded():
    light = np.linspace(1, 0.45, 1275)[None] * np.linspace(0.8, 1, 1650)[:, None]
    return Image.fromarray((np.asarray(printed()) * light).astype(np.uint8))


def in_a_table():
    page = printed("", dpi=200)
    draw = ImageDraw.Draw(page)
    for row, cells in enumerate(LEDGER.splitlines()):
        for column, cell in enumerate(cells.split()):
            x, y = 200 + 300 * column, 200 + 48 * row
            draw.rectangle((x, y, x + 300, y + 48), outline=0, width=2)
            draw.text((x + 10, y + 8), cell, 0, font("LiberationSans-Regular", 28))
    return bilevel(page)


def on_rules():
    page = printed(face="LiberationMono-Regular", points=11)
    inked = np.flatnonzero((np.asarray(page) < 128).mean(1) > 0.02)
    for baseline in inked[np.diff(inked, append=10**6) > 5]:
        ImageDraw.Draw(page).line((100, baseline + 1, 1200, baseline + 1), 0, 2)
    return page


def dot_matrix():
    pins = np.asarray(printed(dpi=75, face="DejaVuSansMono")) < 160
    dot = np.pad(np.ones((3, 3), bool), (0, 1))
    return Image.fromarray(~np.kron(pins, dot))


def faxed():
    dots = np.array(bilevel(grainy(printed(dpi=200).resize((1734, 1078)), 25)))
    dots ^= np.random.default_rng(0).random(dots.shape) < 0.003
    return saved(Image.fromarray(dots), "TIFF", dpi=(204, 98))


def numbered_up_the_margin():
    page = printed()
    number = printed("2074956978", (1.4, 0.3), at=(0.1, 0.05))
    page.paste(number.rotate(90, expand=True), (1180, 200))
    return page


def coloured(ink, paper):
    return lambda: ImageOps.colorize(printed(), ink, paper)


PAGES = {
    "dithered-paper": (
        lambda: printed(dpi=200).point(lambda level: level * 210 // 255).convert("1"),
        NOTICE,
    ),
    "till-receipt": (lambda: printed(NARROW, (3.1, 7), 200, 9, "DejaVuSansMono"), NARROW),
    "long-receipt": (lambda: printed(LONG, (3.1, 36), 200, 9), LONG),
    "card": (lambda: printed(NOTICE, (3.5, 2.2), 300, 6), NOTICE),
    "one-line": (lambda: printed(NOTICE[:24], (3, 0.4), 200, at=(0.2, 0.1)), NOTICE[:24]),
    "a5": (lambda: printed(NOTICE, (5.8, 8.3), 200, 9), NOTICE),
    "legal": (lambda: printed(NOTICE, (8.5, 14)), NOTICE),
    "landscape": (lambda: printed(NOTICE, (11, 8.5)), NOTICE),
    "a3": (lambda: printed(NOTICE, (11.7, 16.5), 200, 9), NOTICE),
    "a3-landscape": (lambda: printed(NOTICE, (16.5, 11.7), 200, 8), NOTICE),
    "a3-6-points": (lambda: printed(NOTICE, (11.7, 16.5), 300, 6), NOTICE),
    "5-points": (lambda: printed(FULL, dpi=300, points=5), FULL),
    "7-points": (lambda: printed(FULL, dpi=200, points=7, face="DejaVuSerif"), FULL),
    "30-points": (lambda: printed(NARROW[:200], points=30), NARROW[:200]),
    "90-points": (lambda: printed("Return\nbooks\nhere", points=90), "Return books here"),
    "160-points": (lambda: printed("PAID", points=160), "PAID"),
    "75-dpi": (lambda: printed(dpi=75), NOTICE),
    "600-dpi-colour": (
        lambda: saved(ImageOps.colorize(printed(dpi=600), "navy", "ivory"), "JPEG"),
        NOTICE,
    ),
    "figures": (lambda: printed(FIGURES), FIGURES),
    "capitals": (lambda: printed(NOTICE.upper(), points=11, face="DejaVuSerif-Bold"), NOTICE),
    "headline": (with_headline, NOTICE),
    "headline-over-4-points": (lambda: with_headline(4), NOTICE),
    "banner": (with_banner, NOTICE),
    "grey-paper": (coloured("black", "grey"), NOTICE),
    "red-paper": (coloured("black", "red"), NOTICE),
    "yellow-copy": (coloured("slateblue", "khaki"), NOTICE),
    "faded": (coloured("silver", "white"), NOTICE),
    "negative": (coloured("white", "black"), NOTICE),
    "white-on-blue": (coloured("white", "royalblue"), NOTICE),
    "table": (in_a_table, LEDGER),
    "ruled-form": (on_rules, NOTICE),
    "typewriter": (
        lambda: bilevel(scanned(printed(dpi=200, face="LiberationMono-Regular"))),
        NOTICE,
    ),
    "dot-matrix": (dot_matrix, NOTICE),
    "fax": (faxed, NOTICE),
    "margin-number": (numbered_up_the_margin, NOTICE),
    "shaded": (shaded, NOTICE),
    "grainy": (lambda: grainy(scanned(printed()), 18), NOTICE),
    "dithered": (lambda: printed(dpi=300).point(lambda level: level * 0.92).convert("1"), NOTICE),
    "receipt-on-black": (lambda: on_ground(printed(NARROW, (3.1, 7), points=10), 10), NARROW),
}
TURNS = [
    (90, 0),
    (180, 0),
    (270, 0),
    (0, 2),
    (0, -7),
    (0, 15),
    (0, -25),
    (90, 4),
    (180, -12),
    (270, 20),
]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    files = {f"{name}.bmp": make() for name, (make, _) in PAGES.items()}
    for rotation, skew in TURNS:
        files[f"{rotation}+{skew}.png"] = bilevel(crooked(printed(dpi=200), rotation + skew))
    for name in ("till-receipt", "a3", "negative", "90-points"):
        files[f"{name}-sideways.bmp"] = PAGES[name][0]().rotate(90, expand=True)
    files["quantities.bmp"] = typed_page(QUANTITIES)
    files["two-steep-lines.bmp"] = scanned(
        crooked(printed(NOTICE[:110], dpi=200, points=14), -12), 12
    )
    files["on-black-lid.bmp"] = crooked(printed(), 5, ground=0)
    return read_files(tmp_path_factory.mktemp("print"), files, "--no-pdf")


@pytest.mark.parametrize("name", PAGES)
def test_print_is_read(name, pages):
    (page,) = pages[f"{name}.bmp"]
    assert word_f1(page["text"], PAGES[name][1]) >= 0.95, page["text"]
    assert page["rotation"] == 0


def test_light_print_on_a_banner_is_read(pages):
    assert pages["banner.bmp"][0]["text"].startswith("Riverside Library Notice")


@pytest.mark.parametrize(("rotation", "skew"), TURNS)
def test_a_turned_page_is_put_right(rotation, skew, pages):
    (page,) = pages[f"{rotation}+{skew}.png"]
    assert (page["rotation"], page["skew"]) == (rotation, pytest.approx(skew, abs=0.5))
    assert word_f1(page["text"], NOTICE) >= 0.95
    assert page["text"].startswith("Riverside") and page["text"].endswith("Desk")


@pytest.mark.parametrize("name", ["till-receipt", "a3", "negative", "90-points"])
def test_unusual_pages_are_turned_too(name, pages):
    (page,) = pages[f"{name}-sideways.bmp"]
    assert page["rotation"] == 90
    assert word_f1(page["text"], PAGES[name][1]) >= 0.95


def test_a_number_up_the_margin_follows_the_text(pages):
    assert pages["margin-number.bmp"][0]["text"].endswith("Lending Desk\n\n2074956978")


def test_every_figure_in_a_table_is_right(pages):
    assert pages["table.bmp"][0]["text"].split() == LEDGER.split()


def test_lone_digits_are_kept(pages):
    assert pages["quantities.bmp"][0]["text"].split() == QUANTITIES.split()


def test_two_lines_show_the_skew(pages):
    assert pages["two-steep-lines.bmp"][0]["skew"] == pytest.approx(-12, abs=2)


def test_dark_corners_do_not_hide_the_skew(pages):
    assert pages["on-black-lid.bmp"][0]["skew"] == pytest.approx(5, abs=0.5)


def test_straightening_can_be_turned_off(tmp_path):
    files = {"a.png": printed().rotate(180)}
    pages = read_files(tmp_path, files, "--no-pdf", env={"INTAKE_STRAIGHTEN": "false"})
    assert pages["a.png"][0]["rotation"] == 0


def test_tesseract_reads_turned_pages_and_leaves_other_scripts_upright(tmp_path):
    files = {f"{name}.png": printed("\n".join([line] * 3)) for name, line in OTHER_SCRIPTS.items()}
    files["turned.png"] = crooked(printed(), 93)
    pages = read_files(tmp_path, files, "--no-pdf", "--engine", "tesseract")
    (turned,) = pages.pop("turned.png")
    assert turned["rotation"] == 90 and word_f1(turned["text"], NOTICE) >= 0.95
    assert {name: page["rotation"] for name, (page,) in pages.items()} == dict.fromkeys(pages, 0)
