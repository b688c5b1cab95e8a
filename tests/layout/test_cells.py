from intake.geometry import Box
from intake.layout.cells import Cell, cells


def cells_at(*corners, **options):
    return cells([Box(x, y, x + 30, y + 10) for x, y in corners], 1000, 2000, **options)


def test_corners_snap_to_the_start_of_their_row_and_column():
    assert cells_at((303, 108), (100, 100), (105, 400), (300, 403)) == [
        Cell(1, 2, 300, 100),
        Cell(1, 1, 100, 100),
        Cell(2, 1, 100, 400),
        Cell(2, 2, 300, 400),
    ]


def test_a_row_is_measured_from_its_start_and_not_from_its_last_box():
    assert [cell.row for cell in cells_at((0, 100), (0, 110), (0, 111), (0, 118))] == [1, 1, 2, 2]


def test_theta_sets_the_size():
    assert cells_at((100, 100), (140, 190), theta=0.05) == [Cell(1, 1, 100, 100)] * 2


def test_no_boxes():
    assert cells_at() == []
