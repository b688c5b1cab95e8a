"""Fits word confidence to how often words are right, on lines that were not trained on."""

import json
import random
from collections.abc import Iterator
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from intake.inference.sessions import load_network
from intake.ocr.amounts import styles_of
from intake.ocr.confidence import evidence
from intake.ocr.engines import NOISE
from intake.ocr.recognizer import HEIGHT
from intake.ocr.strips import Strip
from intake.ocr.weights import Weights
from intake.ocr.words import words_of
from intake.training.reading_measures import tokens
from reader_training.lines import Line
from reader_training.proofreading import Proofreader
from reader_training.real_pages import Page, cut_lines
from reader_training.rendered_lines import Press
from reader_training.ribbons import varied

RENDERED = 3000
SEED = 10**6  # Past those of training.


def calibrate(reader: Path, held_out: list[Page], materials: Path) -> None:
    (target := reader / "calibration.json").write_text("[]")
    weights = Weights.open(load_network, reader)
    signs, verdicts = [], []
    for english in (True, False):
        speller = weights.speller if english else None
        lines = list(_lines(english, held_out, materials))
        for (ink, truth), text in zip(
            lines, weights.recognizer.read([~line.ink for line in lines]), strict=True
        ):
            strip = Strip(0, 0, ink.shape[1], HEIGHT, 0)
            words = words_of(text, ~ink, strip, speller, styles_of([]))
            for word in words if text.confidence >= NOISE else ():
                if parts := tokens(word.text):
                    signs.append(evidence(word, speller))
                    verdicts.append(parts <= tokens(truth or ""))
    fitted = LogisticRegression(fit_intercept=False).fit(signs, verdicts)
    target.write_text(json.dumps(fitted.coef_[0].round(3).tolist()) + "\n")


def _lines(english: bool, held_out: list[Page], materials: Path) -> Iterator[Line]:
    """Of real lines only the sharp ones count, made worse: the teacher misreads the others."""
    rng, proofread = random.Random(SEED), Proofreader(materials / "counts.json")
    press = Press(materials, SEED, {"en": 1}) if english else Press(materials, SEED)
    for _ in range(RENDERED):
        yield varied(press.line(readable=True), "rendered", rng)[0]
    for page in held_out if english else ():
        for kind, line in cut_lines(page, proofread):
            if kind == "sharp":
                yield varied(line, kind, rng)[0]
