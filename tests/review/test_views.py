import pytest

from intake.assembly.events import Approve, Merge, Split
from intake.contract import FoundField
from intake.layout.page import LAYOUT
from intake.review import views
from intake.review.desk import Snapshot
from tests.assembly.batches import RULES, Driver, readings
from tests.support.data import ROOT


@pytest.mark.parametrize(
    ("actions", "wanted"),
    [([], [2, 5]), ([Merge(page=(2, 1))], [5]), ([Approve(pages=[(4, 1)])], [2])],
)
def test_doubtful_boundaries_are_marked_until_someone_decides_them(actions, wanted):
    driver = Driver().feed(readings("F?FF?n")).decide(*actions)
    assert [page.seq for page in views.unsure_pages(Snapshot(driver.batch, RULES))] == wanted


def test_words_and_fields_are_shown_as_text():
    (words,) = (ROOT / "tests/formats/v1/output/pages").glob("*/*.json")
    layout = LAYOUT.validate_json(words.read_text().replace("Claim", "<script>"))
    field = FoundField(label="<u>total", text="<i>12", page=1, box=(1, 2, 4, 8), confidence=0.5)
    page = readings("F")[0].page.but(text=layout.text)
    values = {"url": "", "number": 1, "page": page, "fields": [field], "layout": layout}
    html = views.page("sheet.html", **values).body.decode()
    assert '<rect class="field" x="1" y="2" width="3" height="6">' in html
    assert all(f"&lt;{tag}&gt;" in html and f"<{tag}>" not in html for tag in ("script", "u", "i"))


@pytest.mark.parametrize(
    ("action", "starts"),
    [(Merge(page=(3, 1)), [1]), (Approve(pages=[(4, 1)]), [4]), (Split(page=(6, 1)), [5, 6])],
)
def test_a_decision_draws_again_only_what_it_changed(action, starts):
    driver = Driver().feed(readings("FnFFFn"))
    seen = Snapshot(driver.batch.after(driver.batch), RULES)
    now = Snapshot(driver.decide(action).batch, RULES).following(seen)
    assert now.documents == Snapshot(driver.batch, RULES).documents
    assert [each.pages[0].seq for each in views.batch_values(now, seen)["drawn"]] == starts
