"""Scores, folds and thresholds, on cases small enough to work out on paper."""

import pytest

from intake.layout.page import Layout
from intake.training import report
from intake.training.answers import Answer, Answers, Naming
from intake.training.examples import Example, folds
from intake.training.scores import Scores, Share
from intake.training.thresholds import least_confidence

TRUTH = [[0, 1, 2], [3], [4, 5]]


def page(document):
    return Example("mail", str(document), None, True, False, Layout(1, 1), b"", False)


def named(*namings):
    return Answers(
        namings=[
            Naming(true, said, Answer(confidence, true == said, sure=confidence > 0.7))
            for true, said, confidence in namings
        ]
    )


@pytest.mark.parametrize(
    ("found", "accuracy", "f1", "kappa", "exact", "panoptic"),
    [
        (TRUTH, 1, 1, 1, 1, 1),
        ([[0, 1, 2, 3], [4, 5]], 5 / 6, 2 / 2.5, 2 / 3, 1 / 2.5, (3 / 4 + 1) / 2.5),
        ([[0], [1, 2], [3], [4], [5]], 4 / 6, 3 / 4, 1 / 3, 1 / 4, (2 / 3 + 1) / 4),
        ([[0, 1, 2, 3, 4, 5]], 4 / 6, 1 / 2, 1 / 3, 0, 0),  # An overlap of a half is no match.
    ],
)
def test_split_scores(found, accuracy, f1, kappa, exact, panoptic):
    answers = Answers(splits=[Answer(1, pages in TRUTH) for pages in found])
    answers.add_split(TRUTH, found)
    got = Scores.of(answers).measures
    names = "first_next_accuracy", "first_page_f1", "kappa", "exact_document_f1", "panoptic_quality"
    wanted = [accuracy, f1, kappa, exact, panoptic]
    assert [got[name] for name in names] == pytest.approx(wanted, abs=1e-4)


def test_class_scores():
    scores = Scores.of(named(("a", "a", 0.95), ("a", "b", 0.95), ("b", "b", 0.8), ("a", "b", 0.5)))
    assert scores.measures == {
        "classified_documents": 4,
        "class_accuracy": 0.5,
        "classes_calibration_error": pytest.approx((0.9 + 0.2 + 0.5) / 4),
        "classes_to_review": 0.25,
        "unreviewed_classes_right": 0.6667,
    }
    assert scores.confusion == {"a": {"a": 1, "b": 2}, "b": {"a": 0, "b": 1}}
    a = scores.classes["a"]
    assert (a.documents, a.precision.value, a.recall.value, a.f1) == (3, 1, 0.3333, 0.5)
    assert scores.review_curves["classes"][:2] == [(0, 0.5), (0.25, 0.3333)]


def test_the_interval_is_wilsons():
    assert Share.of([True] * 8 + [False] * 2) == Share(0.8, 0.4902, 0.9433)


def test_a_class_name_stays_text_in_the_report():
    scores = Scores.of(named(("<script>", "<script>", 0.9), ("b", "<script>", 0.6)))
    html = report.as_html({"<img>": scores})
    assert "&lt;script&gt;" in html and "<script" not in html and "<img" not in html


def test_folds_keep_documents_whole_and_neighbours_together():
    assert folds([page(n) for n in (1, 1, 2, 3, 3, 3, 4)], 2) == [0, 0, 0, 1, 1, 1, 1]


def test_the_threshold_is_the_lowest_that_is_right_enough():
    answers = [Answer(0.99, True)] * 188 + [Answer(0.9, True)] * 9 + [Answer(0.8, False)] * 3
    assert least_confidence([answers], 0.97) == 0.8
    assert least_confidence([answers], 0.98) == 0.9  # Only 1.5% wrong, but that may be luck.


def test_luck_with_unsure_answers_does_not_lower_the_threshold():
    answers = [Answer(0.96, True)] * 100 + [Answer(0.8, True)] * 6 + [Answer(0.7, True)] * 100
    assert least_confidence([answers], 0.95) == 0.8


def test_few_answers_set_no_threshold():
    assert least_confidence([[Answer(0.7, True)] * 199], 0.95) is None


def test_an_easy_source_does_not_hide_a_hard_one():
    hard = [Answer(0.99, True)] * 100 + [Answer(0.985, False)] * 9
    assert least_confidence([hard, [Answer(0.999, True)] * 5000], 0.98) == 0.99
