"""An operator at work on an output folder, in Chromium."""

import io

import numpy as np
import pypdfium2 as pdfium
from PIL import Image

from tests.outputs.checking import assert_archival
from tests.review.serving import OPERATORS, Operator, current, reviewing
from tests.support.cards import card_image, seqs, tiff
from tests.support.command import json_lines


def test_every_action_by_keyboard_and_mouse(browser, folder):
    with reviewing(folder) as server:
        desk = Operator(browser, server.links[0])
        assert "Unreadable page 1" in desk.tab.inner_text("#waiting")
        assert desk.open_first_batch().seqs() == [[1, 2], [3, 4, 5], [6, 7]]
        tab = desk.tab

        assert desk.choose(1).press("ArrowRight", "s").seqs() == [[1], [2], [3, 4, 5], [6, 7]]
        assert desk.press("ArrowDown", "m").seqs() == [[1], [2, 3, 4, 5], [6, 7]]
        assert desk.press("Shift+ArrowLeft", "Shift+ArrowLeft").seqs() == [
            [1, 3],
            [2, 4, 5],
            [6, 7],
        ]
        assert desk.press("x", "ArrowDown", "ArrowDown", "v").seqs() == [[1], [2, 4, 5], [6, 3, 7]]
        assert desk.press(*"uuuuu").seqs() == [[1, 2], [3, 4, 5], [6, 7]]
        assert desk.press("u").alert == "Not applied. There is nothing to undo."

        tab.locator('li[data-page="3/1"] .seam').click()
        tab.locator('li[data-page="4/1"] .seam').click()
        assert desk.wait().seqs() == [[1, 2, 3], [4, 5], [6, 7]]
        desk.page(5).drag_to(desk.page(6), target_position={"x": 100, "y": 50})
        assert desk.wait().seqs() == [[1, 2, 3], [4], [6, 5, 7]]
        tab.get_by_role("button", name="Blank B").click()
        desk.choose(4).press("b", "c", *"<b>claim", "Enter", "a")
        assert tab.locator(".approved header").all_inner_texts() == ["<b>claim"]
        assert not tab.locator("i, [onerror], header b:text('claim')").count()

        tab.on("dialog", lambda question: question.accept())
        desk.press("Shift+A", "h")
        assert "Nothing left" in tab.inner_text("#progress")
        assert OPERATORS[0] in tab.locator("#log li", has_text="Split at page 4").inner_text()

    documents = current(folder)[:3]
    assert seqs(documents) == [[1, 2, 3], [4], [6, 5, 7]]
    assert [page["seq"] for each in documents for page in each["pages"] if page["blank"]] == [4]
    assert documents[1]["class"] == "<b>claim"
    for document in documents:
        assert document["review"]["approved"] and not document["needs_review"]
        assert len(pdfium.PdfDocument(folder / document["pdf"])) == len(document["pages"])


def ink(image):
    return np.asarray(image.convert("L").resize((24, 24), Image.Resampling.BOX), float).ravel()


def assert_looks_like(image, wanted):
    assert (image.width > image.height) == (wanted.width > wanted.height)
    assert np.corrcoef(ink(image), ink(wanted))[0, 1] > 0.8


def test_a_turn_and_a_rescan_give_new_text_thumbnail_and_pdf(browser, folder, tmp_path):
    # The reader is told to leave pages as they lie, so this one comes in sideways.
    run = folder / "run.json"
    run.write_text(run.read_text().replace('"straighten":true', '"straighten":false'))
    upright = card_image("Second delivery", "Invoice number 4711")
    (scan := tmp_path / "rescan.tif").write_bytes(tiff(upright.rotate(90, expand=True)))
    (two := tmp_path / "two.tif").write_bytes(tiff(upright, upright))
    with reviewing(folder) as server:
        desk = Operator(browser, server.links[0]).open_first_batch().choose(7)
        for file, alert in ((two, "Not applied. The file has 2 pages."), (scan, "")):
            with desk.tab.expect_file_chooser() as chooser:
                desk.press("f")
            chooser.value.set_files(file)
            assert desk.wait().alert.partition(" A rescan")[0] == alert
        desk.press("Shift+R", "r", "r", "w")
        desk.tab.locator(".reading", has_text="Invoice number 4711").wait_for()
        assert desk.tab.locator("rect.word").count() == 5
        large = desk.tab.locator("#sheet image").last.get_attribute("href")
        shown = desk.tab.request.get(server.links[0].partition("/?")[0] + large).body()

    document = current(folder)[2]
    page, pdf = document["pages"][1], pdfium.PdfDocument(folder / document["pdf"])
    assert (page["error"], page["rotation"], document["revision"]) == (None, 90, 5)
    assert "Invoice number 4711" in page["text"]
    assert "Invoice number 4711" in pdf[1].get_textpage().get_text_range()
    for image in (io.BytesIO(shown), folder / page["thumbnail"]):
        assert_looks_like(Image.open(image), upright)
    assert_looks_like(pdf[1].render().to_pil(), upright)
    assert_archival(folder / document["pdf"])
    assert json_lines(folder / "batches.jsonl")[0]["unreadable"] == 0


def test_the_second_operator_is_told_and_what_they_typed_ahead_is_dropped(browser, folder):
    with reviewing(folder) as server:
        one, other = (Operator(browser, link).open_first_batch() for link in server.links)
        other.choose(2).press("s")
        one.choose(3)
        held = []
        one.tab.route("**/decisions*", lambda route: held.append(route), times=1)
        for key in "ma":
            one.tab.keyboard.press(key)
        while not held:
            one.tab.wait_for_timeout(20)
        held[0].continue_()
        assert "Not applied" in one.wait().alert
        assert f"{OPERATORS[1]}'s: “Split at page 2”" in one.alert
        assert one.press("a", "Enter", "a").seqs() == [[1], [2], [3, 4, 5], [6, 7]]
        assert not one.tab.locator(".approved").count()
        assert (one.press("Escape", "m").seqs(), one.alert) == ([[1], [2, 3, 4, 5], [6, 7]], "")
    assert [each["review"]["operator"] for each in current(folder)[:2]] == [*OPERATORS[::-1]]
