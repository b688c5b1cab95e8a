"""Chooses the confidences below which a document goes to review."""

import math
from collections.abc import Sequence
from itertools import accumulate

from intake.training.answers import Answer

RIGHT_SPLITS, RIGHT_CLASSES = 0.98, 0.95
LOWEST, HIGHEST = 0.6, 0.99  # Or a few wrong labels could send everything to review.
ENOUGH, LARGE = 200, 100  # Answers in all, and of one source.


def least_confidence(sources: Sequence[Sequence[Answer]], right_share: float) -> float | None:
    """The lowest threshold past which `right_share` of new answers can be expected to be right.

    Each large source must reach that share alone, or an easy one would hide a hard one's errors.
    None if the answers are too few to tell.
    """
    together = [answer for answers in sources for answer in answers]
    if len(together) < ENOUGH:
        return None
    groups = [together, *(answers for answers in sources if len(answers) >= LARGE)]
    return round(min(max(LOWEST, *(_least(group, right_share) for group in groups)), HIGHEST), 3)


def _least(answers: Sequence[Answer], right_share: float) -> float:
    """Errors count as seen, with a standard deviation to spare, and as the confidences foretell.

    Where no threshold passes, a calibrated confidence of `right_share` is trusted.
    """
    ranked = sorted(answers, key=lambda answer: (-answer.confidence, answer.right))
    seen = accumulate(not answer.right for answer in ranked)
    foretold = accumulate(1 - answer.confidence for answer in ranked)
    passes = {  # Of equal confidences, the last counts.
        answer.confidence: max(errors + math.sqrt(errors + 1), expected) / count <= 1 - right_share
        for count, (answer, errors, expected) in enumerate(
            zip(ranked, seen, foretold, strict=True), 1
        )
    }
    least = min((confidence for confidence in passes if passes[confidence]), default=right_share)
    return min(least, right_share) if least == min(passes) else least
