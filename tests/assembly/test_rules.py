import pytest

from intake.assembly.events import Cue, Deletion, Labels, Timeout
from intake.assembly.fold import fold
from intake.service.records import to_records
from tests.assembly.batches import RULES, Driver, reading, readings


@pytest.mark.parametrize(
    ("pages", "wanted"),
    [
        ("FnnFF", [[1, 2, 3], [4], [5]]),
        ("nn", [[1, 2]]),
        ("_F_F_", [[1, 2, 3], [4, 5]]),
        ("F_?", [[1, 2], [3]]),
        ("F?_n", [[1, 2, 3, 4]]),
        ("FxnF", [[1, 2, 3], [4]]),
        ("FSn", [[1], [2, 3]]),
        ("SFS_SnS", [[1, 2], [3, 4, 5, 6, 7]]),
        ("FBBn", [[1], [2], [3, 4]]),
        ("__", [[1, 2]]),
    ],
)
def test_where_documents_start(pages, wanted):
    assert Driver().feed(readings(pages)).seqs() == wanted


def test_a_back_never_starts_a_document():
    assert Driver().feed(readings("FFFF", duplex=True)).seqs() == [[1, 2], [3, 4]]
    assert Driver().feed(readings(["FFF", "FF"], duplex=True)).seqs() == [[1, 1], [1], [2, 2]]
    lost_one = [page for page in readings("FFFFF", duplex=True) if page.page.seq != 2]
    assert Driver().feed(lost_one).time_out().seqs() == [[1], [3, 4], [5]]


def test_a_separator_fed_face_down_still_splits():
    driver = Driver().feed(readings("F__Sn_", duplex=True))
    assert driver.seqs() == [[1, 2], [3, 4, 5, 6]]
    assert driver.current()[1].case == "case 4"


def test_separators_set_the_class_and_case_of_the_document_after_them_only():
    pages = readings("FSSFFS")
    pages[1] = pages[1].but(cue=Cue(class_="claim"))
    documents = Driver().feed(pages).current()
    assert [(d.class_, d.case) for d in documents] == [
        ("letter", None),
        ("claim", "case 3"),
        ("letter", None),
    ]


def test_the_class_comes_from_all_pages_and_the_first_says_most():
    def class_of(*leanings):
        pages = readings("F" + "n" * (len(leanings) - 1))
        labelled = [
            page.but(labels=Labels(class_scores=(0, leaning), summary=page.labels.summary))
            for page, leaning in zip(pages, leanings, strict=True)
        ]
        return Driver().feed(labelled).current()[0].class_

    assert class_of(2, -2, -2, -2) == "invoice"
    assert class_of(0.5, -4, -4) == "letter"


def test_an_unfamiliar_first_page_is_a_doubt_unless_a_barcode_gives_the_class():
    pages = readings("_FFnSF")
    pages[4] = pages[4].but(cue=Cue(class_="claim"))
    for index in (1, 3, 5):
        pages[index] = pages[index].but(labels=pages[index].labels.but(unfamiliar=True))
    assert Driver().feed(pages).reasons() == [{"unknown_class"}, set(), set()]


def test_a_document_goes_out_as_soon_as_the_page_after_the_next_first_page_is_there():
    pages = readings("FnFnn")
    driver = Driver().feed(pages[:3])
    assert driver.seqs() == []
    assert driver.feed(pages[3:4]).seqs() == [[1, 2]]


def test_a_gap_is_named_and_a_late_page_revises_only_what_it_touches():
    pages = readings("FFnnFF")
    driver = Driver().feed(pages[:2] + pages[3:]).time_out()
    assert driver.reasons() == [set(), {"missing_page"}, set(), set()]
    assert (driver.receipts[0].missing, driver.receipts[0].missing_seqs) == (1, ((3, 3),))
    driver.feed([pages[2]])
    assert [document.revision for document in driver.latest()] == [1, 2, 1, 1]
    assert driver.reasons() == [set()] * 4


def test_a_document_merged_away_is_withdrawn():
    pages = readings("Fn?")
    driver = Driver().feed([pages[0], pages[2]]).time_out()
    assert driver.seqs() == [[1], [3]]
    assert driver.feed([pages[1]]).seqs() == [[1, 2, 3]]
    assert (driver.documents[-1].status, driver.documents[-1].pages) == ("withdrawn", ())


def test_a_timeout_is_void_once_another_page_has_come():
    pages = readings("FnF", last=False)
    driver = Driver().feed(pages[:1])
    stale = Timeout(stream="desk", batch="one", version=driver.batch.progress.version)
    assert not driver.feed([*pages[1:], stale]).receipts
    assert driver.time_out().reasons() == [set(), {"batch_incomplete"}]


def test_other_bytes_at_a_taken_position_are_rejected_and_the_rest_goes_on():
    pages = readings("FnF")
    driver = Driver().feed([pages[0], reading("n", 1, content="other"), *pages[1:]])
    assert driver.rejections == [(1, "position_taken")]
    assert driver.current() == Driver().feed(pages).current()


def test_the_first_reading_of_a_page_wins():
    pages = readings("Fn")
    again = pages[0].but(page=pages[0].page.but(text="read otherwise"))
    driver = Driver().feed([pages[0], again, pages[1], again])
    assert driver.documents == Driver().feed(pages).documents
    assert not driver.rejections


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("first_run", ["F", "FnF"])
def test_a_reused_name_does_not_mix_two_scan_runs(step, first_run):
    driver = Driver().feed(readings(first_run, last=False)).time_out()
    before = driver.current()
    driver.feed(readings("FnnnFn", content="again")[::step]).time_out()
    assert driver.current() == before
    assert {seq for seq, _ in driver.rejections} == {1, 2, 3, 4, 5, 6}


def test_a_page_past_the_window_is_rejected_but_a_repeat_is_not():
    pages = readings("FnF")
    driver = Driver(window=100).feed(pages[:2]).time_out(time=50)
    assert driver.feed(pages, time=151).rejections == [(3, "past_window")]
    assert driver.feed(pages, time=150).seqs() == [[1, 2], [3]]


def test_deleted_pages_leave_no_text_and_never_come_back():
    pages = readings("FFn?nn")
    driver = Driver().feed(pages[:5]).time_out()
    assert driver.seqs() == [[1], [2, 3], [4, 5]]
    driver.feed([Deletion(stream="desk", batch="one", positions=((2, 1), (3, 1)))])
    assert driver.seqs() == [[1], [4, 5]]
    assert driver.feed(pages).seqs() == [[1], [4, 5, 6]]
    assert not any(b"page 2" in record for record in to_records(driver.batch).values())


def test_a_page_changes_a_few_records_however_long_its_batch():
    pages = readings("F" + "n" * 2000, last=False)
    driver = Driver(strict=False).feed(pages[:-1])
    assert len(to_records(fold(driver.batch, pages[-1], RULES).changes)) <= 5
