"""What review leaves in an output folder, and how `intake run` treats it afterwards."""

import shutil
import subprocess
import sys
import threading

import pytest

from intake.assembly.events import Approve, Classify, MarkBlank, Merge, Split, Undo
from intake.errors import IntakeError
from intake.layout.page import LAYOUT
from intake.review.folder_desk import FolderDesk
from intake.review.results import Results
from intake.review.reviewed import reviewed_batches
from tests.review.serving import Caller, current, reviewing
from tests.support.cards import seqs
from tests.support.command import intake, json_lines
from tests.support.data import ROOT
from tests.support.servers import wait_until


def decide(folder, *actions):
    with FolderDesk(folder) as desk:
        seen = desk.open(desk.queue()[0].batch_key)
        for action in actions:
            seen = desk.decide(seen.decision("desk-1", action))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_looking_changes_nothing_and_shows_the_run_s_documents(folder):
    before = contents(folder)
    with FolderDesk(folder) as desk:
        batches = [desk.open(each.batch_key) for each in desk.queue() + desk.settled()]
    shown = [each.model_dump(mode="json") for seen in batches for each in seen.documents]
    assert shown == [document | {"pdf": None} for document in current(folder)]
    assert contents(folder) == before


def test_a_merge_reaches_the_documents_the_receipt_the_pdfs_and_the_report(folder):
    first, second, third, other = current(folder)
    decide(folder, Merge(page=(3, 1)), Classify(page=(1, 1), class_="complaint"))
    merged, *rest = json_lines(folder / "documents.jsonl")
    assert (merged["id"], merged["revision"], len(merged["pages"])) == (first["id"], 3, 5)
    assert [rest[0], rest[2]] == [third, other]
    assert (rest[1]["id"], rest[1]["revision"], rest[1]["status"]) == (second["id"], 2, "withdrawn")
    receipt, untouched = json_lines(folder / "batches.jsonl")
    assert (receipt["revision"], untouched["revision"]) == (3, 1)
    assert [each["revision"] for each in receipt["documents"]] == [3, 1]
    assert {*folder.glob("pdfs/*/*")} == {folder / each["pdf"] for each in current(folder)}
    report = (folder / "report.html").read_text()
    assert "complaint" in report and merged["pdf"] in report and second["id"] not in report


def test_results_that_could_not_be_written_follow_at_the_next_start(folder, ran, monkeypatch):
    def fail(*_):
        raise IntakeError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(Results, "rewrite", fail)
        with pytest.raises(IntakeError, match="full"):
            decide(folder, Split(page=(2, 1)))
    assert len(current(folder)) == 4
    assert "Start it again" in intake("run", *ran[0], "--out", folder, status=1).stderr
    decide(folder)
    assert seqs(current(folder))[:2] == [[1], [2]]


def test_a_decision_made_while_the_report_is_written_is_not_lost_at_the_end(folder, monkeypatch):
    writing, write = threading.Event(), Results.rewrite_report

    def until_closing(results):
        writing.set()
        wait_until(lambda: desk._closing)
        write(results)

    monkeypatch.setattr(Results, "rewrite_report", until_closing)
    with FolderDesk(folder) as desk:
        seen = desk.open(desk.queue()[0].batch_key)
        seen = desk.decide(seen.decision("desk-1", Split(page=(2, 1))))
        assert writing.wait(60)
        desk.decide(seen.decision("desk-1", Split(page=(4, 1))))
    assert seqs(current(folder))[:4] == [[1], [2], [3], [4, 5]]


def test_a_decision_and_its_undo_survive_a_kill(folder, ran):
    before = current(folder)
    with reviewing(folder) as server:
        assert Caller(server.links[0]).sign_in().open().decide("merge", page=[6, 1]).status == 200
        assert "a review is" in intake("run", *ran[0], "--out", folder, status=1).stderr
        server.kill()
        server.wait()
    decide(folder)
    assert seqs(current(folder))[1] == [3, 4, 5, 6, 7]
    decide(folder, Undo())
    blanked = {"revision": 0, "pdf": None}
    assert [each | blanked for each in current(folder)] == [each | blanked for each in before]


def test_running_again_keeps_the_decisions(folder, ran):
    decide(folder, Split(page=(2, 1)))
    before, command = contents(folder), ("run", *ran[0], "--out", folder)
    assert "became 5 documents" in intake(*command, status=3).stdout
    assert "operators' decisions" in intake(*command, "--overwrite", status=1).stderr
    assert contents(folder) == before
    shutil.rmtree(folder / "intake-review")
    with pytest.raises(IntakeError, match="Give the run again"):
        decide(folder)
    intake(*command, status=3)
    assert current(folder) == current(ran[1])


def test_a_folder_of_version_1_can_be_reviewed(tmp_path):
    folder = shutil.copytree(ROOT / "tests/formats/v1/output", tmp_path / "out")
    (before,) = current(folder)
    with reviewing(folder) as server:
        caller = Caller(server.links[0]).sign_in().open()
        assert "file_folder" in caller.html
        refusal = caller.decide("rotate", page=[1, 1], degrees=180)
        assert refusal.status == 409 and before["model"] in refusal.text
        assert caller.decide("classify", page=[1, 1], **{"class": "claim"}).status == 200
        assert caller.decide("approve", pages=[[1, 1]]).status == 200
    (after,) = current(folder)
    assert (after["id"], after["revision"], after["model"]) == (before["id"], 3, before["model"])
    assert "Claim 100" in after["pages"][0]["text"] and (folder / after["pdf"]).exists()


def test_what_is_no_finished_run_is_refused_in_a_line(folder, tmp_path):
    assert "not an output folder" in intake("review", tmp_path, "--port=0", status=1).stderr
    assert "Name an output folder" in intake("review", "--port=0", cwd=tmp_path, status=1).stderr
    (folder / "batches.jsonl").write_text("")
    with pytest.raises(IntakeError, match="did not finish"):
        FolderDesk(folder)


def test_training_gets_the_batch_as_operators_left_it(folder):
    assert not list(reviewed_batches(folder))
    blank = MarkBlank(page=(2, 1), blank=True)
    decide(folder, blank, Classify(page=(3, 1), class_="claim"), Approve(pages=[(3, 1), (6, 1)]))
    (batch,) = reviewed_batches(folder)
    first, second, third = batch.documents
    states = [(each.approved, each.changed) for each in batch.documents]
    assert states == [(False, True), (True, True), (True, False)]
    assert (second.class_, [page.blank for page in first.pages]) == ("claim", [False, True])
    assert "Claim 101" in LAYOUT.validate_json(second.pages[0].layout).text
    assert second.pages[0].thumbnail.startswith(b"\xff\xd8") and third.pages[1].layout is None


def test_training_data_needs_no_server_and_no_web_app():
    code = "import sys, intake.review.reviewed; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, check=True, text=True
    )
    assert not {"torch", "aiokafka", "faust", "redis", "starlette"} & {*loaded.stdout.split()}
