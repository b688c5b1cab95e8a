"""The measures of one source's answers."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from intake.training.answers import Answer, Answers

Z = 1.96  # Intervals are of 95%.
BINS, CURVE_STEPS = 10, 20


@dataclass(frozen=True)
class Share:
    """With its Wilson interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, cases: Sequence[bool]) -> Self | None:
        if not (count := len(cases)):
            return None
        hits = sum(cases)
        reach = Z * math.sqrt(hits * (count - hits) / count + Z**2 / 4)
        ends = ((hits + Z**2 / 2 + side * reach) / (count + Z**2) for side in (-1, 1))
        return cls(round(hits / count, 4), *(abs(round(end, 4)) for end in ends))


@dataclass(frozen=True)
class ClassScores:
    documents: int
    precision: Share | None
    recall: Share | None
    f1: float


@dataclass(frozen=True)
class Scores:
    """`confusion` is by true class, then by the class given.

    A review curve pairs the share sent to review, least sure first, with the errors in the rest.
    """

    measures: dict[str, float]
    intervals: dict[str, tuple[float, float]] = field(default_factory=dict)
    classes: dict[str, ClassScores] = field(default_factory=dict)
    confusion: dict[str, dict[str, int]] = field(default_factory=dict)
    review_curves: dict[str, list[tuple[float, float]]] = field(default_factory=dict)

    @classmethod
    def of(cls, answers: Answers) -> Self:
        """A measure with nothing to count is left out."""
        named = [naming.answer for naming in answers.namings]
        found = _split_measures(answers) | _class_measures(answers, named)
        shares = {name: Share.of(cases) for name, cases in found.items() if isinstance(cases, list)}
        measures = {
            name: share.value if (share := shares.get(name)) else round(value, 4)
            for name, value in found.items()
            if value not in ([], None)
        }
        pairs = Counter((naming.true, naming.said) for naming in answers.namings)
        names = sorted({name for pair in pairs for name in pair if name})
        curves = {"splits": answers.splits, "classes": named}
        return cls(
            measures,
            {name: (share.low, share.high) for name, share in shares.items() if share},
            {name: _class_scores(name, answers) for name in names},
            {true: {said: pairs[true, said] for said in names} for true in names},
            {name: _review_curve(curve) for name, curve in curves.items() if curve},
        )


def _split_measures(answers: Answers) -> dict[str, Any]:
    if not (pages := len(answers.pages)):
        return {}
    right = [true == found for true, found in answers.pages]
    true, found = len(answers.overlaps), len(answers.splits)
    by_chance = (true * found + (pages - true) * (pages - found)) / pages**2
    both = (true + found) / 2
    return {
        "stream_pages": pages,
        "first_next_accuracy": right,
        "first_page_f1": answers.pages.count((True, True)) / both,
        "kappa": (sum(right) / pages - by_chance) / (1 - by_chance) if by_chance < 1 else None,
        "exact_document_f1": answers.overlaps.count(1) / both,
        "panoptic_quality": sum(overlap for overlap in answers.overlaps if overlap > 0.5) / both,
        **_review_measures("splits", answers.splits),
        "documents_to_review": answers.reviewed,
    }


def _class_measures(answers: Answers, named: list[Answer]) -> dict[str, Any]:
    return {
        "classified_documents": len(named) or None,
        "class_accuracy": [answer.right for answer in named],
        "tfidf_class_accuracy": answers.baseline,
        **_review_measures("classes", named),
        "unknown_documents": len(answers.unknown) or None,
        "unknown_to_review": [not answer.sure for answer in answers.unknown],
    }


def _review_measures(what: str, answers: list[Answer]) -> dict[str, Any]:
    """The calibration error is the mean gap between confidence and accuracy, in ten bins."""
    gaps: dict[int, float] = {}
    for confidence, right, _ in answers:
        bin_ = min(int(confidence * BINS), BINS - 1)
        gaps[bin_] = gaps.get(bin_, 0) + (confidence - right) / len(answers)
    return {
        f"{what}_calibration_error": sum(map(abs, gaps.values())) if answers else None,
        f"{what}_to_review": [not answer.sure for answer in answers],
        f"unreviewed_{what}_right": [answer.right for answer in answers if answer.sure],
    }


def _class_scores(name: str, answers: Answers) -> ClassScores:
    true = [naming.answer.right for naming in answers.namings if naming.true == name]
    said = [naming.answer.right for naming in answers.namings if naming.said == name]
    f1 = 2 * sum(true) / (len(true) + len(said))
    return ClassScores(len(true), Share.of(said), Share.of(true), round(f1, 4))


def _review_curve(answers: list[Answer]) -> list[tuple[float, float]]:
    wrong = [not answer.right for answer in sorted(answers, key=lambda answer: answer.confidence)]
    cuts = sorted({step * len(wrong) // CURVE_STEPS for step in range(CURVE_STEPS)})
    return [
        (round(cut / len(wrong), 4), round(sum(wrong[cut:]) / len(wrong[cut:]), 4)) for cut in cuts
    ]
