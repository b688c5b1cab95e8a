"""Finds which way up a page is, by reading a sample of its lines each way."""

from string import ascii_letters, digits
from typing import NamedTuple

import numpy as np

from intake.geometry import Grey
from intake.ocr.ctc import STRIDE, Text
from intake.ocr.recognizer import GAP, HEIGHT, OVERLAP, WINDOW, Recognizer, cut_line
from intake.ocr.strips import Strip, total_length

ACROSS, DOWN = 0, 270
SAMPLE_ASPECT = 9  # Long lines are cut to this, so that a sample holds many.
GLANCE, STUDY = 1, 5  # Sizes of a sample, in the recogniser's windows.
LEGIBLE, PLAINLY_LEGIBLE = 0.45, 0.65  # Print read the wrong way up scores under 0.4.
LATIN = 0.55  # Another script, upside down, may come close to this.
FAINT = 0.15  # Below this there is no Latin print to go by.
FAINT_LEAD = 2.2  # Handwriting reads this much better the right way up; other scripts seldom do.
SCRAWL = 0.06  # Handwriting upside down is less like Latin than this. Most other scripts are more.
LEAD, CLEAR_LEAD = 1.1, 1.5
# What a character says for the way it was read. Upside down, letters read as accented ones, stops
# as apostrophes, and many digits as digits; and numbers get stamped along margins.
WEIGHTS = dict.fromkeys(ascii_letters + ".,", 1.0) | dict.fromkeys(digits, 0.5)
OTHER_LETTER = 0.4


class Orientation(NamedTuple):
    """The clockwise quarter turn to make. It is not `sure` for handwriting or other scripts."""

    rotation: int
    sure: bool


class _Look(NamedTuple):
    """How a sample reads one way up. Each is from 0 to 1."""

    likeness: float  # How much of it reads as sure characters.
    legibility: float  # The same, less what the recogniser takes for unreadable.


def may_be_upright(strips: list[Strip]) -> bool:
    return ACROSS in _axes(strips) and _run_one_way(strips)


def find_orientation(page: Grey, strips: list[Strip], recognizer: Recognizer) -> Orientation:
    """Most pages are settled by a glance. A page stays as it is unless a turn is clearly better."""
    axes, one_way = _axes(strips), _run_one_way(strips)
    looks: dict[int, _Look] = {}
    for windows in (GLANCE, STUDY) if one_way else (STUDY,):
        for axis, lines in axes.items():
            sample = _sample(page, lines, windows)
            for rotation in (axis, (axis + 180) % 360):
                looks[rotation] = _look(recognizer.read(sample), sample)
                if one_way and looks[rotation].legibility > PLAINLY_LEGIBLE:
                    return Orientation(rotation, sure=True)
                sample = [line[::-1, ::-1] for line in sample]
        found = [look.legibility for look in looks.values()]
        if one_way and max(found) > max(LEGIBLE, CLEAR_LEAD * min(found)):
            break
    best = _best(looks, {axis: total_length(lines) for axis, lines in axes.items()})
    return Orientation(best, sure=best in looks and looks[best].legibility > LATIN)


def _axes(strips: list[Strip]) -> dict[int, list[Strip]]:
    """The lines across the page and those down it, each under a turn that would level them."""
    axes = {
        ACROSS: [strip for strip in strips if strip.width > 1.5 * strip.height],
        DOWN: [strip.sideways() for strip in strips if strip.height > 1.5 * strip.width],
    }
    # A stamp along the margin must not outvote a page of handwriting.
    least = max(map(total_length, axes.values())) / 4
    return {axis: lines for axis, lines in axes.items() if total_length(lines) > least}


def _run_one_way(strips: list[Strip]) -> bool:
    """A word or two don't count: they may read well both ways up."""
    lengths = [total_length(lines) for lines in _axes(strips).values()]
    return len(lengths) == 1 and lengths[0] > 2 * SAMPLE_ASPECT


def _best(looks: dict[int, _Look], lengths: dict[int, float]) -> int:
    printed = any(look.legibility > FAINT for look in looks.values())
    scores = {
        turn: (look.legibility if printed else look.likeness)
        * lengths[DOWN if turn % 180 else ACROSS]
        for turn, look in looks.items()
    }
    best = max(scores, key=scores.__getitem__, default=0)
    guessing = best == 180 and not printed
    if guessing and looks[0].likeness > SCRAWL:
        return 0
    lead = FAINT_LEAD if guessing else LEAD
    return best if scores.get(best, 0) > lead * scores.get(0, 0) + 0.5 else 0


def _sample(page: Grey, lines: list[Strip], windows: int) -> list[Grey]:
    """The longest lines, as many as the recogniser reads in so many windows."""
    sample, room = [], windows * (WINDOW - 2 * OVERLAP)
    for line in sorted(lines, key=lambda line: -line.width / line.height):
        cut = cut_line(page, line._replace(width=min(line.width, SAMPLE_ASPECT * line.height)))
        room -= cut.shape[1] + GAP + STRIDE
        if room < 0:
            break
        sample.append(cut)
    return sample


def _look(texts: list[Text], lines: list[Grey]) -> _Look:
    """Whole lines count most."""
    looks = []
    for text, line in zip(texts, lines, strict=True):
        weights = np.array([WEIGHTS.get(c, OTHER_LETTER * c.isalpha()) for c in text.characters])
        sure = np.power(text.probabilities, 4)
        expected = max(len(text.characters.replace(" ", "")), line.shape[1] / HEIGHT)
        share = (sure @ weights) * sure[weights > 0].sum() / expected**2
        looks.append(_Look(share, share * (1 - text.doubt)))
    return _Look(*np.average(looks, 0, [line.shape[1] for line in lines]).tolist())
