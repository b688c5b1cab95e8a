import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from intake.assembly.decisions import REOPENED, STALE
from intake.assembly.events import (
    Approve,
    Classify,
    Deletion,
    MarkBlank,
    Merge,
    Move,
    Replace,
    Split,
    Undo,
)
from intake.assembly.grouping import documents_of
from intake.service.records import to_records
from tests.assembly.batches import RULES, Driver, reading, readings
from tests.assembly.test_properties import arrivals, batches


def at(seq):
    return (seq, 1)


def rescan(page, text="a new scan"):
    new = reading("F", *page)
    return Replace(verb="rescan", reading=new.but(page=new.page.but(text=text)))


def holding(pages):
    return [page.but(hold=True) for page in pages]


def deletion(*positions):
    return Deletion(stream="desk", batch="one", positions=positions)


@pytest.mark.parametrize(
    ("actions", "wanted"),
    [
        ([Split(page=at(2))], [[1], [2, 3], [4, 5], [6]]),
        ([Merge(page=at(5))], [[1, 2, 3, 4, 5], [6]]),
        ([Move(page=at(6), side="after", target=at(1))], [[1, 6, 2, 3], [4, 5]]),
        ([Move(page=at(1), side="before", target=at(6))], [[2, 3], [4, 5], [1, 6]]),
        ([Move(page=at(2), side="before", target=at(1))], [[2, 1, 3], [4, 5], [6]]),
        (
            [Move(page=at(6), side="after", target=at(1)), Split(page=at(6)), Split(page=at(3))],
            [[1], [6, 2], [3], [4, 5]],
        ),
        ([Split(page=at(2)), Merge(page=at(4)), Undo(), Undo()], [[1, 2, 3], [4, 5], [6]]),
    ],
)
def test_what_actions_do_to_the_pages(actions, wanted):
    driver = Driver().feed(readings("FnnFnF")).decide(*actions)
    assert [[p.seq for p in d.pages] for d in documents_of(driver.batch, RULES)] == wanted
    assert sorted(driver.seqs()) == sorted(wanted)


def test_a_merge_revises_one_document_withdraws_the_other_and_says_who():
    driver = Driver().feed(readings("FFF")).decide(Merge(page=at(2)))
    merged, gone = driver.documents[3:]
    assert (merged.revision, gone.revision, gone.status) == (2, 2, "withdrawn")
    assert (merged.review.operator, merged.review.changed) == ("desk-1", True)
    assert merged.review_reasons == ("awaiting_approval",)
    assert [d.revision for d in driver.receipts[-1].documents] == [2, 1]


def test_approval_clears_every_doubt_and_a_change_takes_it_away():
    driver = Driver().feed(readings("F?xF")).decide(Approve(pages=[at(3)]))
    assert driver.reasons() == [{"uncertain_split"}, set(), set()]
    assert driver.current()[1].confidence == 1 and not driver.current()[1].review.changed
    driver.decide(Classify(page=at(2), class_="claim"))
    assert driver.current()[1].class_ == "claim"
    assert driver.reasons()[1] == {"unreadable_page", "awaiting_approval"}


def test_a_rescan_and_a_blank_reach_the_document_and_the_receipt():
    driver = Driver().feed(readings("Fxn_"))
    driver.decide(rescan(at(2)), MarkBlank(page=at(3), blank=True))
    assert (driver.receipts[-1].unreadable, driver.receipts[-1].blank) == (0, 2)
    (document,) = driver.decide(MarkBlank(page=at(4), blank=False)).feed(readings("Fxn_")).current()
    assert [page.blank for page in document.pages] == [False, False, True, False]
    assert document.pages[1].text == "a new scan"
    assert not driver.rejections


@pytest.mark.parametrize(
    "action",
    [
        Split(page=at(1)),
        Split(page=at(9)),
        Merge(page=at(2)),
        Move(page=at(2), side="after", target=at(1)),
        Move(page=at(2), side="after", target=at(2)),
        Move(page=at(2), side="after", target=at(9)),
        MarkBlank(page=at(2), blank=True),
        MarkBlank(page=at(1), blank=False),
        Undo(),
    ],
)
def test_an_action_that_makes_no_sense_is_refused(action):
    driver = Driver().feed(readings("FxF"))
    before = to_records(driver.batch)
    assert len(driver.decide(action).refusals) == 1
    assert to_records(driver.batch) == before


def test_the_second_of_two_operators_is_refused():
    driver = Driver().feed(readings("FnF"))
    driver.feed([driver.decision(Split(page=at(2))), driver.decision(Merge(page=at(3)))])
    assert (driver.seqs(), driver.refusals) == ([[1], [2], [3]], [STALE])


def test_an_open_batch_takes_no_decision():
    driver = Driver().feed(readings("FnF", last=False)).decide(Split(page=at(2)))
    assert driver.refusals == [REOPENED]


@pytest.mark.parametrize(
    ("pages", "ruled", "wanted", "approved"),
    [
        ("FnFn", 1, [[1, 2, 3, 4]], False),  # Inside it, though the model would split.
        ("FnnF", 1, [[1, 2, 3], [4]], False),
        ("FnFF", 1, [[1, 2], [3], [4]], True),
        ("FFn?", 4, [[1], [2, 3], [4]], True),  # The model would now join them.
    ],
)
def test_where_a_late_page_goes_beside_an_approved_document(pages, ruled, wanted, approved):
    *first, late, last = readings(pages)
    driver = Driver().feed([*first, last]).time_out().decide(Approve(pages=[at(ruled)]))
    assert driver.feed([late]).seqs() == wanted
    (document,) = [document for document in driver.current() if document.review]
    assert document.review.approved == approved != document.needs_review


def test_a_held_document_goes_out_as_revision_1_once_approved():
    driver = Driver().feed(holding(readings("FxFF")))
    assert (driver.seqs(), driver.receipts[-1].held) == ([[3], [4]], 1)
    assert driver.decide(Classify(page=at(1), class_="claim")).seqs() == [[3], [4]]
    driver.decide(Approve(pages=[at(1)]))
    assert [(d.revision, d.class_) for d in driver.documents[2:]] == [(1, "claim")]
    assert driver.receipts[-1].held == 0


def test_a_document_that_is_held_again_is_withdrawn_and_one_that_never_went_out_is_not():
    driver = Driver().feed(holding(readings("FFx"))).decide(Merge(page=at(2)))
    assert [(d.revision, d.status) for d in driver.documents] == [(1, "current"), (2, "withdrawn")]
    assert driver.decide(Approve(pages=[at(1)])).seqs() == [[1, 2, 3]]


def test_deletion_takes_the_rescans_too_and_undo_brings_nothing_back():
    driver = Driver().feed(readings("FF")).decide(rescan(at(2), "secret"), rescan(at(2), "secret"))
    driver.feed([deletion(at(2))]).decide(Undo())
    assert (driver.seqs(), len(driver.refusals)) == ([[1]], 1)
    assert not any(b"secret" in record for record in to_records(driver.batch).values())


@pytest.mark.parametrize("hold", [False, True])
def test_deleting_a_document_does_not_settle_its_neighbour_s_doubt(hold):
    *early, late = (page.but(hold=hold) for page in readings("F?FFF"))
    driver = Driver().feed(early).time_out().feed([deletion(at(2))])
    assert documents_of(driver.batch, RULES)[0].review_reasons == ("uncertain_split",)
    assert ([1] in driver.feed([late]).seqs()) != hold


def test_late_pages_of_a_file_join_its_approved_document():
    pages = readings(["Fnnn"])
    driver = Driver().feed(pages[:2]).time_out().decide(Approve(pages=[at(1)])).feed(pages)
    assert (driver.seqs(), driver.reasons()) == ([[1, 1, 1, 1]], [{"awaiting_approval"}])


def test_a_late_separator_is_not_swallowed_by_a_changed_document():
    pages = readings("FnSFn")
    driver = Driver().feed([*pages[:2], pages[4]]).time_out()
    driver.decide(Classify(page=at(1), class_="claim")).feed(pages)
    assert driver.seqs() == [[1, 2, 5], [3, 4]]
    assert (driver.current()[1].case, driver.reasons()[1]) == ("case 3", {"uncertain_split"})


def actions(pages):
    page = st.sampled_from([each.position for each in pages])
    return st.one_of(
        st.builds(Split, page=page),
        st.builds(Merge, page=page),
        page.map(lambda page: Classify(page=page, class_="claim")),
        st.builds(Move, page=page, target=page),
        st.builds(MarkBlank, page=page),
        st.builds(rescan, page),
        st.builds(Approve, pages=st.lists(page, min_size=1, max_size=3)),
        st.just(Undo()),
    )


def busy_day(draw, pages, deletions=False):
    """Pages in any order, with timeouts and decisions between them. Yields at every step."""
    driver = Driver()
    for page in arrivals(draw, pages):
        yield driver.feed([page])
        if draw(st.booleans()):
            yield driver.time_out()
            for action in draw(st.lists(actions(pages), max_size=3)):
                yield driver.decide(action)
            if deletions and driver.current() and draw(st.integers(0, 5)) == 0:
                doomed = draw(st.sampled_from(driver.current()))
                yield driver.feed([deletion(*(page.position for page in doomed.pages))])


def positions(documents):
    return sorted(page.position for document in documents for page in document.pages)


@given(batches(), st.just([]) | batches(), st.booleans(), st.data())
@settings(max_examples=150)
def test_every_page_is_in_one_document_whatever_happens(pages, strays, hold, data):
    pages += [stray.but(page=stray.page.but(sha256="other")) for stray in strays]
    for driver in busy_day(data.draw, holding(pages) if hold else pages, deletions=True):
        batch = driver.batch
        if batch.progress.closed_at is None:
            continue
        came = sorted(p for p, r in batch.readings.items() if r.frame_count and not r.deleted)
        shown = documents_of(batch, RULES)
        held = [document for document in shown if hold and document.needs_review]
        assert positions(shown) == came == positions(driver.current() + held)
        assert driver.receipts[-1].held == len(held)
        assert [(d.id, d.revision) for d in driver.receipts[-1].documents] == [
            (d.id, d.revision) for d in driver.latest()
        ]
        if not any(reading.deleted for reading in batch.readings.values()):
            assert all(document in shown for document in driver.latest())
    assert not (hold and any(document.needs_review for document in driver.documents))
    before = list(driver.documents), list(driver.receipts), driver.batch
    driver.feed(driver.log[data.draw(st.integers(0, len(driver.log))) :])
    assert (driver.documents, driver.receipts, driver.batch) == before


@given(batches(), st.data())
@settings(max_examples=100)
def test_undoing_everything_gives_the_model_s_documents(pages, data):
    *_, driver = busy_day(data.draw, pages)
    driver.decide(*[Undo()] * driver.batch.progress.decisions)
    assert driver.current() == Driver().feed(pages).current()


@given(batches(), st.data())
@settings(max_examples=100)
def test_no_late_page_overrules_an_operator(pages, data):
    order = data.draw(st.permutations(pages))
    early = order[: data.draw(st.integers(1, len(order)))]
    driver = Driver(strict=False).feed(early).time_out()
    driver.decide(*data.draw(st.lists(actions(early), min_size=1, max_size=5)))
    ruled, seen = [d for d in driver.current() if d.review], positions(driver.current())
    now = {document.id: document for document in driver.feed(order).current()}
    for document in ruled:
        kept = [page.position for page in now[document.id].pages if page.position in seen]
        assert kept == [page.position for page in document.pages]
        if document.class_confidence == 1:
            assert now[document.id].class_ == document.class_
