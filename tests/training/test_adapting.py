"""A customer's classes, and an operator's corrections, through the command."""

import json
import shutil

import pytest

from corpus.customer import write_classes
from intake.labelling.bundle import Bundle
from intake.settings import MODELS
from tests.support.command import intake, run
from tests.training.operator import run_and_correct

CLASSES = "acordao", "order", "report"


def scores_of(*arguments, **options):
    [scores] = json.loads(intake(*arguments, "--json", **options).stdout).values()
    return scores


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    """Documents that no training here sees."""
    write_classes(folder := tmp_path_factory.mktemp("later"), CLASSES, each=4, seed=2)
    return folder


def test_folders_of_classes_give_a_model_of_them(data, later, tmp_path):
    write_classes(examples := tmp_path / "examples", CLASSES, each=6, seed=1)
    model, page = tmp_path / "model", tmp_path / "scores.html"
    scores = scores_of(
        "train", examples, "--out", model, "--html", page, env={"HF_HUB_OFFLINE": "1"}
    )
    assert scores["classified_documents"] == 18
    assert scores["class_accuracy"] >= scores["tfidf_class_accuracy"] > 0.5
    assert "acordao" in page.read_text() and "<polyline" in page.read_text()
    assert Bundle.open(model).manifest.classes == CLASSES

    shutil.copytree(later, inbox := tmp_path / "inbox")
    (inbox / "unknown").mkdir()
    shutil.copy(min(data.glob("rvl-cdip/images/resume/*")), inbox / "unknown")
    *known, unknown = run(inbox, "--model", model, "--no-pdf", out=tmp_path / "out")
    found = [({p["source"].rpartition("/")[0] for p in d["pages"]}, d["class"]) for d in known]
    assert found == [({f"{name}/{number}"}, name) for name in CLASSES for number in range(4)]
    assert "unknown_class" in unknown["review_reasons"]


def test_corrections_lower_the_error_and_keep_the_other_classes(later, tmp_path):
    write_classes(mail := tmp_path / "mail", CLASSES, each=4, seed=3)
    results = run_and_correct(mail, tmp_path)
    intake("train", results, "--out", model := tmp_path / "model")
    shipped = Bundle.open(MODELS / "labeller").manifest.classes
    assert {*Bundle.open(model).manifest.classes} == {*shipped, *CLASSES}
    assert "class_accuracy" not in scores_of("evaluate", later)
    assert scores_of("evaluate", later, "--model", model)["class_accuracy"] >= 0.75
    again = intake("train", results, "--base", model, "--out", tmp_path / "again", status=1)
    assert "has learned all these documents already" in again.stderr


def test_a_folder_that_nobody_reviewed_teaches_nothing(later, tmp_path):
    run(later / "order/0", "--no-pdf", out=tmp_path / "results")
    refusal = intake("train", tmp_path / "results", "--out", tmp_path / "model", status=1)
    assert "has been approved" in refusal.stderr
