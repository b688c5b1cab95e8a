from intake.layout.tags import Grid, all_tags, tagged, tagged_text
from tests.layout.pages import arranged, prose, run


def test_a_page_of_known_geometry():
    wide = "w" * 110
    layout = arranged(
        run("Big news", 376, 50), run(wide, 70, 390), run("end", 70, 406), run("7", 724, 1150)
    )
    assert tagged_text(layout, Grid()) == (
        "xxP0 xxQ00_01 xxbob xxbcet Big news xxecet xxeob xxQ00_02 "
        f"xxQ01_00 xxbob {wide} end xxeob xxQ02_03 "
        "xxQ05_03 xxbob 7 xxeob xxQ05_03"
    )


def test_the_grid_and_the_page_index_can_be_chosen():
    text = tagged_text(arranged(run("word", 500, 700)), Grid(2, 2), page_index=3)
    assert text == "xxP3 xxQ01_01 xxbob word xxeob xxQ01_01"


def test_a_line_is_centred_in_its_own_column():
    title = run("A title here", 183, 100)
    layout = arranged(title, *prose("a", 60, 116, 5, 9), *prose("b", 410, 100, 6, 9))
    assert [line.text for line in layout.lines if line.centred] == ["A title here"]


def test_a_box_over_the_edge_stays_on_the_grid():
    tokens = tagged(arranged(run("first", -9, -5), run("last", 790, 1195)), Grid())
    assert {token.text for token in tokens if token.is_tag} <= {*all_tags(Grid())}


def test_a_printed_tag_is_a_word():
    tokens = tagged(arranged(run("xxbob", 60, 60)), Grid())
    assert [token.is_tag for token in tokens if token.text == "xxbob"] == [True, False]
