import pytest

from intake.layout.marks import printed_numbering
from tests.layout.pages import arranged, prose, run


@pytest.mark.parametrize(
    ("footer", "numbering"),
    [
        ("Page 2 of 3", (2, 3)),
        ("Invoice 881 PAGE: 10 OF 12", (10, 12)),
        ("Page2of3", (2, 3)),
        ("Page 2 0f 3", (2, 3)),
        ("Page l of 3", (1, 3)),
        ("Seite 1 von 2", (1, 2)),
        ("Pág. 3/4", (3, 4)),
        ("Pg. 3 of 4", (3, 4)),
        ("p. 3 of 4", (3, 4)),
        ("2 of 3", (2, 3)),
        ("- 2 / 3 -", (2, 3)),
        ("continued on page 2 of 3", None),
        ("Page 5 of 3", None),
        ("Page 1/2/2026", None),
        ("we sold 2 of 3", None),
        ("03/12", None),
    ],
)
def test_a_footer(footer, numbering):
    assert printed_numbering(arranged(*prose("a", 60, 300, 9), run(footer, 300, 1150))) == numbering


@pytest.mark.parametrize(
    "line", ["as you will find when page 2 of 9 has been signed by all", "2 of 3"]
)
def test_the_body_does_not_number_the_page(line):
    runs = *prose("a", 60, 300, 9), run(line, 60, 500), *prose("b", 60, 600, 9)
    assert printed_numbering(arranged(*runs)) is None


@pytest.mark.parametrize("header", ["3 of 4", "Printed 14/03/2026 09:41 Page 3 of 4"])
def test_a_header(header):
    assert printed_numbering(arranged(run(header, 60, 20), *prose("a", 60, 300, 9))) == (3, 4)


def test_a_fax_header_does_not_number_the_document():
    runs = run("7/1/26 8:14 PAGE 008/17", 60, 20), *prose("a", 60, 300, 9)
    assert printed_numbering(arranged(*runs)) is None
    assert printed_numbering(arranged(*runs, run("Page 1 of 2", 60, 1150))) == (1, 2)
