from hypothesis import given, settings
from hypothesis import strategies as st

from intake.assembly.ordered import assembled
from tests.assembly.batches import RULES, Driver, reading, readings

OPENED_FILE = st.text("FFnn?_SBx", min_size=1, max_size=3)
FILES = st.lists(OPENED_FILE | st.sampled_from("XF_"), min_size=1, max_size=7)


@st.composite
def batches(draw, files=FILES):
    return readings(draw(files) + draw(st.sampled_from([[], [""]])), duplex=draw(st.booleans()))


def arrivals(draw, pages):
    return draw(st.permutations(pages + draw(st.lists(st.sampled_from(pages), max_size=4))))


def feed_with_timeouts(draw, events):
    driver = Driver()
    for event in events:
        driver.feed([event])
        if draw(st.integers(0, 3)) == 0:
            driver.time_out()
    return driver


def assert_settled(driver, pages):
    placed = [page.position for document in driver.current() for page in document.pages]
    assert placed == [page.position for page in pages if page.frame_count]
    receipt = driver.receipts[-1]
    assert receipt.received == len(placed)
    assert [(d.id, d.revision) for d in receipt.documents] == [
        (d.id, d.revision) for d in driver.latest()
    ]


@given(batches(), st.data())
@settings(max_examples=300)
def test_order_and_duplicates_change_nothing(pages, data):
    in_order, shuffled = Driver().feed(pages), Driver().feed(arrivals(data.draw, pages))
    assert shuffled.documents == in_order.documents
    assert shuffled.receipts == in_order.receipts
    assert [*assembled(pages, RULES)] == in_order.documents + in_order.receipts
    assert len(shuffled.receipts) == 1
    assert not shuffled.rejections
    assert_settled(shuffled, pages)


@given(batches(), st.data())
@settings(max_examples=300)
def test_timeouts_and_late_pages_end_in_the_same_documents(pages, data):
    driver = feed_with_timeouts(data.draw, arrivals(data.draw, pages))
    assert driver.current() == Driver().feed(pages).current()
    assert driver.receipts[-1].complete
    assert_settled(driver, pages)


@given(batches(), st.data())
@settings(max_examples=200)
def test_lost_pages_cost_only_themselves_and_are_flagged(pages, data):
    came = data.draw(
        st.lists(st.sampled_from(pages), min_size=1, unique_by=lambda page: page.position)
    )
    driver = feed_with_timeouts(data.draw, came).time_out()
    assert_settled(driver, sorted(came, key=lambda page: page.position))
    assert driver.receipts[-1].complete == (len(came) == len(pages))
    if len(came) < len(pages) and driver.current():
        assert any(reasons & {"missing_page", "batch_incomplete"} for reasons in driver.reasons())


@given(batches(), st.data())
@settings(max_examples=200)
def test_pages_past_the_last_are_rejected_whenever_they_come(pages, data):
    end = pages[-1].page.seq
    strays = [reading("F", end + 1), reading("n", end + 3, last=True)]
    driver = feed_with_timeouts(data.draw, data.draw(st.permutations(pages + strays)))
    assert driver.current() == Driver().feed(pages).current()
    assert sorted(driver.rejections) == [(end + 1, "past_last"), (end + 3, "past_last")]
    assert_settled(driver, pages)


@given(batches(), batches(), st.data())
@settings(max_examples=200)
def test_replaying_the_log_from_any_point_changes_nothing(pages, others, data):
    others = [other.but(page=other.page.but(sha256="other")) for other in others]
    driver = feed_with_timeouts(data.draw, arrivals(data.draw, pages + others))
    before = list(driver.documents), list(driver.receipts), driver.batch
    driver.feed(driver.log[data.draw(st.integers(0, len(driver.log))) :])
    assert (driver.documents, driver.receipts, driver.batch) == before


@given(batches(st.lists(OPENED_FILE, min_size=1, max_size=7)))
@settings(max_examples=300)
def test_only_content_on_a_front_or_a_separator_starts_a_document(pages):
    documents = Driver(strict=False).feed(pages).current()
    for document in documents[1:]:
        first, *rest = document.pages
        assert first.side != "back"
        assert first.text or first.separator or (first.blank and rest[0].side == "back")
    assert len(documents) == 1 or all(any(page.text for page in d.pages) for d in documents)


@given(batches())
@settings(max_examples=200)
def test_fold_unopened_file_ends_a_document_without_content(pages):
    unopened = {page.position for page in pages if page.unopened_file}
    for document in Driver(strict=False).feed(pages).current():
        assert unopened.isdisjoint(page.position for page in document.pages[:-1])
        assert (
            document.pages[-1].position not in unopened or "no_content" in document.review_reasons
        )
