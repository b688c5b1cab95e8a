"""Reading order through the real reader, whose lines are not as tidy as made-up ones."""

import textwrap
from difflib import SequenceMatcher

import pytest
from PIL import ImageChops

from intake.demo import LETTER
from tests.reading.printing import printed, read_files, scanned

TITLE = "News from the water company for this month"
BODY = " ".join(LETTER.partition("Madam:")[2].split())


def columns(count):
    lines = textwrap.wrap(BODY, 105 // count)
    page, each = printed(TITLE, dpi=200, points=16, at=(1.8, 0.6)), -(-len(lines) // count)
    for n in range(count):
        text, left = "\n".join(lines[n * each : (n + 1) * each]), 0.6 + n * 7.5 / count
        page = ImageChops.darker(page, printed(text, dpi=200, points=9, at=(left, 1.2)))
    return scanned(page, count)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    files = {f"{count}.bmp": columns(count) for count in (2, 3)}
    return read_files(tmp_path_factory.mktemp("columns"), files, "--no-pdf")


@pytest.mark.parametrize("count", [2, 3])
def test_columns_are_read_one_after_the_other(count, pages):
    words = pages[f"{count}.bmp"][0]["text"].split()
    assert SequenceMatcher(None, words, f"{TITLE} {BODY}".split()).ratio() > 0.95, words
