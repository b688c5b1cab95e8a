"""Writing that can't be read sends its document to review. Ordinary letters don't go there."""

import csv

import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from tests.reading.printing import (
    NO_MODEL_SPLITS,
    NOTICE,
    bilevel,
    font,
    grainy,
    printed,
    scanned,
    write_files,
)
from tests.reading.test_blanks import photograph, show_through, signature
from tests.reading.test_print import FIGURES, FULL, OTHER_SCRIPTS
from tests.support.command import run
from tests.support.data import word_bag, word_f1

RUSSIAN = "\n".join([OTHER_SCRIPTS["cyrillic"]] * 9)


def blurred_below_the_heading():
    page = printed(FULL).filter(ImageFilter.GaussianBlur(4))
    page.paste(printed(FULL).crop((0, 0, 1275, 225)))
    return page


def with_picture(size, corner):
    page = printed(at=(1, 2))
    page.paste(photograph().resize(size), corner)
    return page


def stamped():
    stamp = Image.new("L", (1275, 1650), 255)
    draw = ImageDraw.Draw(stamp)
    draw.ellipse((700, 480, 1060, 720), outline=70, width=5)
    draw.text((760, 560), "RECEIVED\n12 MAR 2026", 70, font("DejaVuSans-Bold", 36))
    return ImageChops.darker(printed(), stamp.rotate(20, center=(880, 600), fillcolor=255))


UNREADABLE = {
    name: lambda line=line: printed("\n".join([line] * 6)) for name, line in OTHER_SCRIPTS.items()
} | {
    "one-line-of-greek": lambda: printed(OTHER_SCRIPTS["greek"]),
    "cyrillic-capitals": lambda: printed(RUSSIAN.upper(), points=10),
    "cyrillic-sideways": lambda: printed(RUSSIAN).rotate(90, expand=True),
    "blurred": lambda: printed(FULL).filter(ImageFilter.GaussianBlur(4)),
    "blotted": lambda: printed(FULL).filter(ImageFilter.MinFilter(7)),
    "drowned": lambda: bilevel(grainy(printed(FULL).point(lambda level: 90 + level // 3), 70)),
    "drowned-past-finding-lines": lambda: bilevel(
        grainy(printed(dpi=200, points=7).point(lambda level: 135 + level // 8), 70)
    ),
}
PARTLY = {
    "half-cyrillic": lambda: printed(f"{NOTICE}\n{RUSSIAN}"),
    "blurred-below-the-heading": blurred_below_the_heading,
}
ORDINARY = {
    "plain": lambda: scanned(printed()),
    "figures": lambda: printed(FIGURES),
    "signed": lambda: ImageChops.darker(printed(), signature()),
    "logo": lambda: with_picture((200, 120), (150, 100)),
    "photograph": lambda: with_picture((900, 700), (150, 800)),
    "stamped": stamped,
    "thin-paper": lambda: grainy(ImageChops.darker(printed(), show_through(40)), 3),
}


def read(makers, folder):
    """One document's review reasons, and its pages by name."""
    scans = write_files(folder / "scans", {f"{name}.bmp": make() for name, make in makers.items()})
    (document,) = run(scans, "--no-pdf", "--workers", 1, out=folder / "out", env=NO_MODEL_SPLITS)
    pages = {page["source"].removesuffix(".bmp"): page for page in document["pages"]}
    return document["review_reasons"], pages


@pytest.fixture(scope="module")
def unreadable(tmp_path_factory):
    return read(UNREADABLE | PARTLY, tmp_path_factory.mktemp("unreadable"))


@pytest.mark.parametrize("name", UNREADABLE | PARTLY)
def test_unread_writing_is_a_reason_for_review(name, unreadable):
    reasons, pages = unreadable
    assert pages[name].get("illegible") and "illegible_text" in reasons


@pytest.mark.parametrize("name", UNREADABLE)
def test_it_does_not_come_out_as_nonsense(name, unreadable):
    page = unreadable[1][name]
    assert (word_bag(page["text"]) - word_bag(FULL)).total() <= 3, page["text"]
    assert not page["blank"] and (page["rotation"] == 0 or name == "cyrillic-sideways")


def test_the_readable_half_of_a_page_is_kept(unreadable):
    assert word_f1(unreadable[1]["half-cyrillic"]["text"], NOTICE) > 0.97


def test_ordinary_letters_are_not_held_up(tmp_path):
    reasons, pages = read(ORDINARY, tmp_path)
    assert [name for name, page in pages.items() if page.get("illegible")] == []
    assert "illegible_text" not in reasons


def test_handwritten_pages_go_to_review(data, tmp_path):
    with (data / "rvl-cdip" / "pages.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["split"] == "val"]
    files = [data / "rvl-cdip" / row["file"] for row in rows if row["class"] == "handwritten"]
    _, pages = read({file.stem: file.read_bytes for file in files[:10]}, tmp_path)
    assert sum("illegible" in page for page in pages.values()) >= 8
