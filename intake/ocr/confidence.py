"""From the recogniser's own estimate to the measured chance that a word is right."""

import math
from collections.abc import Sequence

from intake.layout.page import Word
from intake.ocr.spelling import Speller


def evidence(word: Word, speller: Speller | None) -> tuple[float, ...]:
    odds = math.log(word.confidence / (1.0001 - word.confidence))
    spelled = speller is not None and not any(map(str.isdigit, word.text))
    known = spelled and speller is not None and speller.knows(word.text)
    return 1, odds, known, known * odds, spelled and not known


def calibrated(word: Word, speller: Speller | None, weights: Sequence[float]) -> Word:
    """`weights` are those of a logistic regression on the `evidence`."""
    odds = sum(w * sign for w, sign in zip(weights, evidence(word, speller), strict=True))
    return Word(word.text, word.box, round(1 / (1 + math.exp(-odds)), 3))
