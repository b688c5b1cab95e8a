import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

from tests.reading.printing import NOTICE, bilevel, grainy, printed, read_files, saved, scanned

FRONT = "\n".join([NOTICE] * 3)


def paper(level=255):
    return Image.new("L", (1275, 1650), level)


def show_through(depth, blur=1.0, text=FRONT):
    front = ImageOps.mirror(printed(text)).filter(ImageFilter.GaussianBlur(blur))
    return front.point(lambda level: 245 - (255 - level) * depth // 255)


def letterhead_shows_through(blur):
    heading = printed("HARBOUR", points=46, face="DejaVuSans-Bold", at=(2, 0.7))
    front = ImageChops.darker(heading, printed(FRONT, points=10, at=(1, 2.5)))
    mirrored = ImageOps.mirror(front).filter(ImageFilter.GaussianBlur(blur))
    return grainy(mirrored.point(lambda level: 245 - (255 - level) // 5), 3)


def drawn(page, shape, places, **style):
    for place in places:
        getattr(ImageDraw.Draw(page), shape)(place, **style)
    return page


def holes(page, x=50, fill=0, **style):
    places = [(x, y, x + 42, y + 42) for y in (200, 800, 1400)]
    return drawn(page, "ellipse", places, fill=fill, **style)


def dark_edges(page):
    wedges = [(0, 0, 70, 0, 25, 1650, 0, 1650), (0, 1650, 0, 1570, 1275, 1600, 1275, 1650)]
    return drawn(page, "polygon", wedges, fill=15)


def dust(page, count=120, most=3):
    spots = np.random.default_rng(1).integers(0, (1275, 1650, most), (count, 3)).tolist()
    return drawn(
        page, "ellipse", [(x, y, x + size + 1, y + size + 1) for x, y, size in spots], fill=0
    )


def word(text="Copy", **options):
    return printed(text, **{"at": (4, 5)} | options)


def signature():
    steps = np.linspace(0, 25, 300)
    points = np.stack([600 + 9 * steps + 25 * np.cos(steps), 1200 + 35 * np.sin(1.3 * steps)], 1)
    return drawn(paper(), "line", [points.ravel().tolist()], fill=60, width=2)


def photograph():
    blobs = np.random.default_rng(2).integers(0, 220, (14, 11), np.uint8)
    return Image.fromarray(blobs).resize(paper().size, Image.Resampling.BICUBIC)


BLANK = {
    "white": paper,
    "grey": lambda: grainy(paper(180), 6),
    "black": lambda: grainy(paper(12), 3),
    "one-pixel": lambda: Image.new("L", (1, 1), 255),
    "one-row": lambda: Image.new("L", (5000, 1), 255),
    "noisy": lambda: grainy(paper(235), 14),
    "jpeg-blocks": lambda: saved(grainy(paper(235), 10), "JPEG", quality=15),
    "dust": lambda: bilevel(dust(paper())),
    "heavy-dust": lambda: bilevel(dust(paper(), 3000, 2)),
    "dithered": lambda: paper(245).convert("1"),
    "holes": lambda: scanned(holes(paper())),
    "hole-shadows": lambda: scanned(holes(paper(), 1170, 255, outline=90, width=2)),
    "staple": lambda: drawn(paper(), "line", [(50, 95, 100, 50)], fill=40, width=4),
    "dark-edges": lambda: grainy(dark_edges(paper(240)), 4),
    "small-sheet-on-black": lambda: drawn(paper(8), "rectangle", [(0, 0, 870, 1240)], fill=245),
    "folded-corner": lambda: drawn(paper(), "polygon", [(1275, 0, 1100, 0, 1275, 190)], fill=20),
    "streaks": lambda: drawn(paper(), "line", [(x, 0, x, 1650) for x in (300, 310, 900)], fill=60),
    "folds": lambda: scanned(
        drawn(paper(), "line", [(30, y, 1240, y + 6) for y in (550, 1100)], fill=150, width=3)
    ),
    "show-through": lambda: grainy(show_through(25), 3),
    "strong-show-through": lambda: grainy(show_through(70, 0.7), 3),
    "blurred-show-through": lambda: grainy(show_through(90, 2), 3),
    "one-line-shows-through": lambda: show_through(60, 0.7, NOTICE[:50]),
    "show-through-upside-down": lambda: show_through(60, 0.7).rotate(180),
    "show-through-and-dust": lambda: dust(show_through(50), 20),
    "letterhead-shows-through": lambda: letterhead_shows_through(1.1),
    "blurred-letterhead-shows-through": lambda: letterhead_shows_through(2.2),
    "everything": lambda: saved(
        grainy(dust(holes(dark_edges(show_through(40)), 100), 30), 4), "JPEG"
    ),
}
MARKED = {
    "word": word,
    "round-page-number": lambda: word("8", at=(4.2, 10.3), points=14),
    "divider-letter": lambda: word("A", at=(7.7, 0.6), points=18),
    "faint-word": lambda: word(ink=205),
    "faint-word-on-grain": lambda: grainy(word(ink=185).point(lambda level: level - 15), 4),
    "small-word": lambda: word("void", points=7),
    "word-in-a-corner": lambda: word(at=(7.6, 10.5), ink=150),
    "word-sideways": lambda: word(ink=180).rotate(90, expand=True),
    "word-among-holes": lambda: holes(dark_edges(word(ink=180))),
    "word-over-show-through": lambda: ImageChops.darker(word("Received", ink=60), show_through(40)),
    "faint-word-over-show-through": lambda: ImageChops.darker(
        word("Received", ink=170, at=(4, 10)), show_through(30)
    ),
    "pencil-over-strong-show-through": lambda: ImageChops.darker(
        word("Received", ink=140, at=(4, 10)), show_through(60)
    ),
    "page-number": lambda: word("7", at=(4.2, 10.2)),
    "faint-page": lambda: printed(ink=215),
    "faint-other-script": lambda: printed("הספרייה תהיה סגורה בשבוע הבא\n" * 6, ink=170),
    "signature": signature,
    "signature-over-show-through": lambda: ImageChops.darker(signature(), show_through(50, 0.7)),
    "word-as-faint-as-the-show-through": lambda: ImageChops.darker(
        word("Received", ink=195, at=(4, 10)), letterhead_shows_through(1.1)
    ),
    "photograph": photograph,
    "line-drawing": lambda: drawn(paper(), "rectangle", [(300, 400, 900, 800)], outline=0, width=2),
    "redacted": lambda: drawn(paper(), "rectangle", [(150, 300, 1100, 900)], fill=0),
    "light-word-on-black": lambda: ImageOps.invert(word()),
}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    files = {f"{name}.bmp": make() for name, make in (BLANK | MARKED).items()}
    return read_files(tmp_path_factory.mktemp("blanks"), files, "--no-pdf")


@pytest.mark.parametrize("name", BLANK)
def test_a_blank_is_marked(name, pages):
    (page,) = pages[f"{name}.bmp"]
    assert (page["blank"], page["text"], page["rotation"]) == (True, "", 0)


@pytest.mark.parametrize("name", MARKED)
def test_a_page_with_any_writing_is_not_blank(name, pages):
    assert not pages[f"{name}.bmp"][0]["blank"]


def test_show_through_is_left_out_of_the_text(pages):
    assert pages["pencil-over-strong-show-through.bmp"][0]["text"] == "Received"
