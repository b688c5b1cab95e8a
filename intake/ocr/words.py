"""A line's text as words, each with its box on the page and the recogniser's trust in it."""

import math
import re
from collections.abc import Callable, Iterator

import cv2
import numpy as np

from intake.geometry import Box, Grey
from intake.layout.page import Word
from intake.ocr.amounts import settle_marks
from intake.ocr.ctc import STRIDE, Text, ascii_class
from intake.ocr.recognizer import HEIGHT
from intake.ocr.spacing import without_false_spaces
from intake.ocr.spelling import Speller
from intake.ocr.strips import Strip

# Lengths are in the pixels of a cut line.
REACH = 16  # How far a word's ink may go past the places of its outer characters.
PADDING, LEAST_INK = 3, 12
RULE = 0.85  # A row with this share of ink is an underline.
MOST_DOUBT = 0.5
LINE_DOUBT = 0.7  # A word that looks Latin in a Greek line takes on this much of the line's doubt.
LEAST_CHANCE, PLAIN = 0.2, 0.97
SMALL_L = ascii_class("l")
OVERRULED = 0.6  # The most chance of an amount whose marks are not those that were read.


def words_of(
    text: Text, cut: Grey, strip: Strip, speller: Speller | None, styles: dict[str, float]
) -> Iterator[Word]:
    top, bottom, inked = _ink(cut)
    text = without_false_spaces(text, inked)
    places, doubts = text.places, text.doubts
    least_doubt, on_page = LINE_DOUBT * text.doubt, _placer(strip, top - PADDING, bottom + PADDING)
    for match in re.finditer(r"\S+", text.characters):
        word, (start, end) = match[0], match.span()
        # Neighbours must not overlap, or a PDF viewer runs them together.
        left = max(places[start] - REACH, places[start - 1] + 0.5 if start else 0)
        right = min(places[end - 1] + REACH, places[end] - 0.5 if end < len(places) else len(inked))
        span = slice(int(left / STRIDE), math.ceil(right / STRIDE))
        doubt = max(sum(doubts[span]) / len(doubts[span]), least_doubt)
        chances = text.surety[span]
        if word.isdigit():  # Typewriters have one key for l and 1. In a number, either means 1.
            chances = np.minimum(text.columns[span].chance_of(SMALL_L) + chances, 1).tolist()
        chance = math.prod(chances) * (1 - doubt)
        if doubt > MOST_DOUBT or chance < LEAST_CHANCE:
            continue
        word, share = settle_marks(text, start, end, styles)
        chance = min(chance, share, 1 if word == match[0] else OVERRULED)
        if speller and chance < PLAIN:
            word = speller.settled(word, text.columns[span])
        if (first := inked.find(1, int(left), int(right))) >= 0:
            last = inked.rfind(1, first, int(right))
            left, right = max(left, first - PADDING), min(right, last + 1 + PADDING)
        yield Word(word, on_page(left, right), chance)


def _ink(cut: Grey) -> tuple[int, int, bytes]:
    """The rows that the line's ink spans, short of its neighbours', and the columns with any."""
    darkest, lightest, _, _ = cv2.minMaxLoc(cut)
    ink = cut < int(darkest + lightest) // 2
    counts = np.count_nonzero(ink, 1)
    bare = (counts <= 0.04 * counts[HEIGHT // 2]).tobytes()
    top = max(bare.rfind(1, 0, (HEIGHT - LEAST_INK) // 2) + 1, PADDING)
    bottom = min((bare + b"\1").find(1, (HEIGHT + LEAST_INK) // 2), HEIGHT - PADDING)
    letters = ink[top:bottom][counts[top:bottom] < RULE * cut.shape[1]]
    return top, bottom, np.asarray(letters.any(0)).tobytes()


def _placer(strip: Strip, top: int, bottom: int) -> Callable[[float, float], Box]:
    """From a stretch of the cut line to its box on the page."""
    scale = strip.height / HEIGHT
    cos, sin = math.cos(math.radians(strip.slope)), math.sin(math.radians(strip.slope))
    across, thickness = (top + bottom - HEIGHT) / 2 * scale, (bottom - top) / 2 * scale

    def on_page(left: float, right: float) -> Box:
        along, length = ((left + right) * scale - strip.width) / 2, (right - left) / 2 * scale
        x, y = strip.x + cos * along - sin * across, strip.y + sin * along + cos * across
        dx, dy = (length, thickness) if abs(cos) > abs(sin) else (thickness, length)
        return Box(round(x - dx), round(y - dy), round(x + dx), round(y + dy))

    return on_page
