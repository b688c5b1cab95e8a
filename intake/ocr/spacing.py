"""A narrow digit has paper on both sides, which the recogniser may take for a space."""

import re
from itertools import compress

from intake.ocr.ctc import SPACE, STRIDE, Text

BESIDE_A_DIGIT = re.compile(r"(?<=\w) (?=\d)|(?<=\d) (?=\w)")
SURE_SPACE = 0.9
# In the pixels of a cut line.
LEAST_GAP = 4  # Of bare paper, times the chance of the space.
PITCH = 16  # Characters further apart may have a rule or dirt in the space between them.


def without_false_spaces(text: Text, inked: bytes) -> Text:
    """`inked` marks the cut line's columns that have ink."""
    spaces = (match.start() for match in BESIDE_A_DIGIT.finditer(text.characters))
    if not (false := [at for at in spaces if _is_false(text, at, inked)]):
        return text
    kept = [at not in false for at in range(len(text.characters))]
    surety = text.surety.copy()
    for at in false:  # The word is no surer than the recogniser was of what stood there.
        surety[int(text.places[at] / STRIDE)] *= text.probabilities[at]
    return text._replace(
        characters="".join(compress(text.characters, kept)),
        probabilities=[*compress(text.probabilities, kept)],
        places=[*compress(text.places, kept)],
        surety=surety,
    )


def _is_false(text: Text, at: int, inked: bytes) -> bool:
    left, right = int(text.places[at - 1]), int(text.places[at + 1])
    chance = float(text.columns[left // STRIDE : right // STRIDE + 1].chance_of(SPACE).sum())
    gap = max(map(len, inked[left : right + 1].split(b"\1")))
    return right - left <= PITCH and chance < SURE_SPACE and chance * gap < LEAST_GAP
