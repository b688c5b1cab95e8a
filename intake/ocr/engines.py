"""What an OCR engine does, and the built-in one. It takes an upright page."""

from typing import NamedTuple, Protocol

import cv2
import numpy as np

from intake.geometry import Grey
from intake.layout.page import Word
from intake.ocr.amounts import styles_of
from intake.ocr.confidence import calibrated
from intake.ocr.ctc import Text, ascii_class
from intake.ocr.recognizer import cut_line
from intake.ocr.spelling import Speller
from intake.ocr.strips import Strip
from intake.ocr.view import View
from intake.ocr.weights import Weights
from intake.ocr.words import words_of

NOISE, LEGIBLE = 0.75, 0.9  # Confidences of a line.
DARK = 128
ZERO_WIDTH = 0.8  # Of its height, at most.
COARSE = 22  # A line with fewer rows of pixels is never clear print.
SIDE_CHARACTERS = 5  # Rules and edges read as fewer.


class Runs(NamedTuple):
    """Runs of words: those across the page, and those up or down it."""

    across: list[list[Word]]
    aside: list[list[Word]]


class Engine(Protocol):
    latin_only: bool

    def read(self, view: View) -> Runs: ...


class _Way(NamedTuple):
    """One way to read a line."""

    cut: Grey
    strip: Strip


class BuiltinEngine:
    latin_only = True

    def __init__(self, weights: Weights) -> None:
        _, self._recognizer, self._speller, self._calibration = weights

    def read(self, view: View) -> Runs:
        lines = [_either_shade(view.image, strip) for strip in view.lines()]
        read = self._best(lines + [_either_end(view.image, strip) for strip in view.side_lines()])
        across = [(text, way) for text, way in read[: len(lines)] if text.confidence >= NOISE]
        aside = [
            (text, way)
            for text, way in read[len(lines) :]
            if _merit(text) > LEGIBLE and sum(map(str.isalnum, text.characters)) >= SIDE_CHARACTERS
        ]
        english = self._speller.suits(w for text, _ in across for w in text.characters.split())
        speller = self._speller if english else None
        return Runs(self._runs(across, speller), self._runs(aside, speller))

    def _runs(self, lines: list[tuple[Text, _Way]], speller: Speller | None) -> list[list[Word]]:
        styles = styles_of(text.characters for text, _ in lines)
        worn = speller is not None and speller.is_needed(text for text, _ in lines)
        read = (
            words_of(text, *way, speller if worn or way.strip.height < COARSE else None, styles)
            for text, way in lines
        )
        runs = ([calibrated(word, speller, self._calibration) for word in run] for run in read)
        return [run for run in runs if run]

    def _best(self, lines: list[list[_Way]]) -> list[tuple[Text, _Way]]:
        texts = iter(self._recognizer.read([way.cut for ways in lines for way in ways]))
        tried = ([(_or_zero(next(texts), way.cut), way) for way in ways] for ways in lines)
        return [max(ways, key=lambda read: _merit(read[0])) for ways in tried]


def _merit(text: Text) -> float:
    return text.confidence * (1 - text.doubt)


def _or_zero(text: Text, cut: Grey) -> Text:
    """A zero on its own wavers with an O, and would pass for noise. Holes and bullets are round."""
    if text.characters not in ("0", "O") or text.confidence >= NOISE:
        return text
    _, _, width, height = cv2.boundingRect((cut < DARK).view(np.uint8))
    either = sum(text.columns.chance_of(ascii_class(guess)) for guess in "0O")
    oval = width < ZERO_WIDTH * height
    return text._replace(characters="0", confidence=float(np.max(either))) if oval else text


def _either_shade(page: Grey, strip: Strip) -> list[_Way]:
    """A dark line may be light print on a banner."""
    cut = cut_line(page, strip)
    return [_Way(cut, strip), _Way(~cut, strip)] if cv2.mean(cut)[0] < DARK else [_Way(cut, strip)]


def _either_end(page: Grey, strip: Strip) -> list[_Way]:
    cut = cut_line(page, strip)
    return [_Way(cut, strip), _Way(cut[::-1, ::-1], strip._replace(slope=strip.slope + 180))]
