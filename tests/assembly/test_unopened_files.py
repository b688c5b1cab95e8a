import pytest

from intake.assembly.events import Approve
from tests.assembly.batches import Driver, readings
from tests.reading.printing import write_files
from tests.support.cards import cards, create_damaged_scan, seqs
from tests.support.command import run

UNREADABLE = {"unreadable_page", "no_content"}


@pytest.mark.parametrize(
    ("pages", "expected"),
    [
        ("FX", [[1], [2]]),
        ("XF", [[1], [2]]),
        ("Fn_XXFn", [[1, 2, 3], [4], [5], [6, 7]]),
        ("FXn", [[1], [2], [3]]),
        ("FX_F", [[1], [2], [3, 4]]),
        ("FXSn", [[1], [2], [3, 4]]),
        ("FS_XF", [[1], [2, 3, 4], [5]]),
    ],
)
def test_fold_unopened_file_gets_own_document(pages, expected):
    assert Driver().feed(readings(pages)).seqs() == expected


def test_fold_unopened_file_between_documents_flags_only_itself():
    assert Driver().feed(readings("FXF")).reasons() == [set(), UNREADABLE, set()]


def test_fold_unopened_file_inside_document_flags_both_parts():
    before, _, after = Driver().feed(readings("FXn")).reasons()
    assert before == after == {"uncertain_split"}


def test_fold_unopened_file_after_separator_without_model_splits_flags_next_page():
    pages = [page.but(model_splits=False) for page in readings("SXF")]
    assert Driver().feed(pages).reasons()[-1] == {"uncertain_split"}


def test_fold_late_unopened_file_stays_out_of_approved_document():
    first, unopened, last = readings("FXn")
    driver = Driver().feed([first, last]).time_out().decide(Approve(pages=[(1, 1)]))
    assert driver.feed([unopened]).seqs() == [[1, 3], [2]]


def test_run_unopened_file_stands_alone_and_damaged_page_does_not(tmp_path):
    first, second = cards(1, 1)
    files = {
        "1.tif": first,
        "2.dat": b"not a scan",
        "3.tif": second,
        "4.png": create_damaged_scan(),
    }
    scans = write_files(tmp_path / "scans", files)
    documents = run(scans, "--no-pdf", "--workers", 1, out=tmp_path / "out", status=3)
    assert seqs(documents) == [[1], [2], [3, 4]]
