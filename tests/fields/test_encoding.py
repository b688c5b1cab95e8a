"""Each switch of the method changes the inputs as it is defined to."""

from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from intake.fields.bundle import FieldEncoding
from intake.fields.encoding import NO_UNIT, GroupedPage, encode_windows
from intake.fields.spans import Verdict, joined, verdicts
from intake.geometry import Box
from intake.layout.arrange import arrange
from intake.layout.groups import word_groups
from intake.layout.page import Word
from intake.training.fields.patches import with_scaled_patches
from tests.fields.forms import word_pieces

TOKENIZER = word_pieces().backend_tokenizer


def words(text, x, y):
    return tuple(
        Word(word, Box(x + 60 * i, y, x + 60 * i + 55, y + 20), 1)
        for i, word in enumerate(text.split())
    )


# Two rows and two columns, each a little out of line, in no order.
GROUPS = [words("falcon", 503, 302), words("home ports", 100, 103), words("town", 102, 300)]
GROUPS += [words("marble", 500, 100)]


def encoded(groups=GROUPS, **switches):
    encoding = FieldEncoding(start_id=2, end_id=3, unknown_id=1, **switches)
    [(inputs, reads)] = encode_windows(GroupedPage(groups, 1000, 1000), TOKENIZER, encoding)
    tokens = [TOKENIZER.id_to_token(id_) for id_ in inputs["token_ids"]]
    assert (tokens[0], tokens[-1]) == ("[CLS]", "[SEP]")
    inner = inputs["boxes"], inputs["cells"], reads
    return " ".join(tokens[1:-1]), *(array[1:-1].tolist() for array in inner)


@pytest.mark.parametrize(
    ("order", "text", "reads"),
    [
        ("reading", "falcon home port ##s town marble", [0, 1, 2, NO_UNIT, 3, 4]),
        ("row", "home port ##s marble town falcon", [1, 2, NO_UNIT, 4, 3, 0]),
        ("column", "home port ##s town marble falcon", [1, 2, NO_UNIT, 3, 4, 0]),
    ],
)
def test_orders(order, text, reads):
    assert encoded(order=order)[::3] == (text, reads)


def test_rows_columns_and_snapped_corners():
    _, boxes, cells, _ = encoded()
    assert cells == [[2, 3], [1, 1], [1, 2], [1, 2], [2, 1], [1, 3]]
    assert boxes[0] == [503, 302, 558, 322]
    assert encoded(snap=True)[1][0] == [500, 300, 558, 322]


def test_a_group_adds_a_cell_with_its_first_word_and_is_read_there():
    text, boxes, _, reads = encoded(GROUPS[1:3], multi_scale=True)
    assert text == "home home port ##s town town"
    assert boxes[:2] == [[100, 103, 215, 123], [100, 103, 155, 123]]
    assert reads == [0, NO_UNIT, NO_UNIT, NO_UNIT, 1, NO_UNIT]
    assert encoded(GROUPS[1:2], group_boxes=True)[1] == 3 * [[100, 103, 215, 123]]


def test_odd_words_stay_text_and_get_a_token():
    text, boxes, _, reads = encoded([words("[SEP] \u200b", 990, -5)])
    assert "[SEP]" not in text
    assert [read for read in reads if read != NO_UNIT] == [0, 1]
    assert 0 <= np.min(boxes) <= np.max(boxes) <= 1000


@given(st.integers(0, 150), st.integers(16, 40), st.booleans())
def test_windows_read_each_unit_once_and_away_from_their_edges(count, tokens, multi_scale):
    page = GroupedPage([words("home ports", 0, 6 * row) for row in range(count)], 1000, 1000)
    encoding = FieldEncoding(tokens=tokens, multi_scale=multi_scale)
    windows = encode_windows(page, TOKENIZER, encoding)
    read = [unit for window in windows for unit in window.reads if unit != NO_UNIT]
    assert read == list(range(count if multi_scale else 2 * count))
    assert all(len(window.reads) <= tokens for window in windows)
    assert all(set(window.reads[:2]) == {NO_UNIT} for window in windows[1:])


def test_groups_end_at_colons_and_gaps():
    layout = arrange([words("Home port: Hull", 0, 0) + words("East Riding", 200, 0)], 1000, 1000)
    texts = [" ".join(word.text for word in group) for group in word_groups(layout)]
    assert texts == ["Home port:", "Hull", "East Riding"]


def test_the_tags_of_a_label_pool_their_chances():
    [found] = verdicts(np.log([[0.4, 0.25, 0.35]]), ["O", "B-sum-due", "I-sum-due"])
    assert found == ("sum-due", False, pytest.approx(0.35))


def test_lines_join_the_field_above_them_and_not_the_last_one():
    lines = ("a b", 0, 0), ("c d", 500, 0), ("e", 0, 25), ("f", 500, 25), ("g", 500, 600)
    units = [[(word,) for word in words(*line)] for line in lines]
    found = [Verdict("x", word in "ac", 0.5 if word == "e" else 0.9) for word in "abcdefg"]
    spans = [("".join(w.text for w in s.words), s.confidence) for s in joined(units, found)]
    assert spans == [("abe", 0.5), ("cdf", 0.9), ("g", 0.9)]


def test_patches_scale_about_their_corner():
    image = np.full((100, 100), 255, np.uint8)
    image[10:30, 20:60] = image[90:, 90:] = 0
    boxes = Box(20, 10, 60, 30), Box(90, 90, 120, 120), Box(5, 5, 5, 9)
    widths = set()
    for seed in range(30):
        rows, columns = np.where(with_scaled_patches(image, boxes, 0.3, Random(seed))[:80] == 0)
        assert (rows.min(), columns.min()) == (10, 20)
        assert np.ptp(columns) + 1 == pytest.approx(2 * (np.ptp(rows) + 1), abs=1)
        widths.add(np.ptp(columns) + 1)
    assert 28 <= min(widths) < 33 and 47 < max(widths) <= 52
    assert (image[10:30, 20:60] == 0).all()
