import pytest

from tests.layout.pages import arranged, prose, run, text_of

HEADING = run("A heading that runs right across the middle of the page", 235, 60)
FOOTNOTE = run("a footnote " * 10, 60, 1000)


def lines(*runs):
    return [line.text for line in arranged(*runs).lines]


def test_an_empty_page():
    assert arranged().text == ""


def test_a_gap_parts_blocks():
    layout = arranged(*prose("a", 60, 100, 3), *prose("b", 60, 170, 2))
    assert [len(block.lines) for block in layout.blocks] == [3, 2]
    assert layout.text.count("\n\n") == 1


@pytest.mark.parametrize("offset", [0, 5, 8])
def test_two_columns_under_a_heading(offset):
    runs = [HEADING, *prose("a", 60, 100, 9, 9), *prose("b", 410, 100 + offset, 6, 9), FOOTNOTE]
    assert lines(*runs) == text_of(*runs)


def test_three_columns_under_a_heading():
    columns = [prose(name, 60 + 235 * n, 100, 8 - n, 6) for n, name in enumerate("abc")]
    runs = [HEADING, *(line for column in columns for line in column), FOOTNOTE]
    assert lines(*runs) == text_of(*runs)
    assert [block.column for block in arranged(*runs).blocks] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("later", ["a", "b"])
def test_a_column_that_starts_lower(later):
    tops = {"a": 100, "b": 100} | {later: 300}
    runs = [*prose("a", 60, tops["a"], 30, 9), *prose("b", 410, tops["b"], 30, 9)]
    assert lines(*runs) == text_of(*runs)


def test_a_short_heading_stays_above_both_columns():
    runs = [run("News", 60, 60), *prose("a", 60, 100, 6, 9), *prose("b", 410, 100, 6, 9)]
    assert lines(*runs) == text_of(*runs)


def test_a_running_head_and_a_page_number_stay_outside_the_columns():
    body = [*prose("a", 60, 100, 50, 9), *prose("b", 410, 100, 50, 9)]
    margins = run("Journal", 60, 40), run("March", 690, 40), run("7", 60, 1100)
    assert lines(*body, *margins) == ["Journal March", *text_of(*body), "7"]


def test_columns_joined_by_the_engine_are_parted():
    left, right = prose("a", 60, 100, 6, 9), prose("b", 410, 100, 6, 9)
    assert lines(*(a + b for a, b in zip(left, right, strict=True))) == text_of(*left, *right)


def test_a_table_reads_by_rows():
    rows = [(f"Paper bags of size {n}", str(n), "12.00", f"{12 * n}.00") for n in range(1, 7)]
    runs = [
        run(cell, left, 100 + 20 * n)
        for n, row in enumerate(rows)
        for cell, left in zip(row, (60, 350, 480, 620), strict=True)
    ]
    assert lines(*runs) == [" ".join(row) for row in rows]


def test_a_form_keeps_each_label_with_its_value():
    rows = [("TO:", "All of the shift supervisors"), ("FROM:", "The personnel department here")] * 2
    runs = [
        run(cell, 60 + 120 * i, 100 + 20 * n)
        for n, row in enumerate(rows)
        for i, cell in enumerate(row)
    ]
    assert lines(*runs) == [" ".join(row) for row in rows]
