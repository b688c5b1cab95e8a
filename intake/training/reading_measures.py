"""Measures of a reading against the truth, summed over pages."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
from rapidfuzz.distance import Levenshtein

from intake.geometry import Box, Turn
from intake.layout.page import Layout
from intake.training.reading_truth import Truth

BINS = 10


def tokens(text: str) -> Counter[str]:
    return Counter(re.findall(r"[^\W_]+", _plain(text).lower()))


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


class Tally:
    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._overlaps: list[float] = []
        self.verdicts: list[tuple[float, bool]] = []  # A word's confidence, and if it is right.

    def add(self, truth: Truth, layout: Layout, turn: Turn, illegible: bool = False) -> None:
        found, wanted = tokens(layout.text), tokens(truth.text)
        self._counts.update(pages=1, illegible=illegible, words=wanted.total())
        for token in found | wanted:
            for kind in ("word", "digit") if re.search(r"\d", token) else ("word",):
                self._counts[f"{kind}s right"] += 2 * min(found[token], wanted[token])
                self._counts[f"{kind}s both"] += found[token] + wanted[token]
        for word in layout.words:
            if parts := tokens(word.text):
                right = all(wanted[part] >= count for part, count in parts.items())
                self.verdicts.append((word.confidence, right))
                wanted.subtract(parts if right else ())
        if truth.boxes:
            self._overlaps += _overlaps(truth, layout, turn)
        else:
            edits = Levenshtein.distance(_plain(layout.text), _plain(truth.text))
            self._counts.update(edits=edits, characters=len(_plain(truth.text)))

    def scores(self) -> dict[str, float]:
        """A measure with nothing to count is left out."""
        counts = self._counts
        shares = {
            "word_f1": (counts["words right"], counts["words both"]),
            "digit_f1": (counts["digits right"], counts["digits both"]),
            "character_error_rate": (counts["edits"], counts["characters"]),
            "box_overlap": (sum(self._overlaps), len(self._overlaps)),
            "calibration_error": (self._miscalibration(), len(self.verdicts)),
        }
        sizes = {"pages": counts["pages"], "words": counts["words"]}
        measures = {name: round(part / whole, 4) for name, (part, whole) in shares.items() if whole}
        return sizes | measures | {"illegible_pages": counts["illegible"]}

    def _miscalibration(self) -> float:
        confidence, right = np.reshape(self.verdicts, (-1, 2)).T
        bins = (confidence * BINS).clip(0, BINS - 1).astype(int)
        return float(np.abs(np.bincount(bins, confidence - right)).sum())


def _overlaps(truth: Truth, layout: Layout, turn: Turn) -> Iterable[float]:
    """Intersection over union, for each true word that was read right where it stands."""
    found: dict[str, list[Box]] = {}
    for word in layout.words:
        found.setdefault(word.text.lower(), []).append(_on_scan(word.box, layout, turn))
    for text, box in truth.boxes:
        if best := max((_overlap(box, other) for other in found.get(text.lower(), ())), default=0):
            yield best


def _on_scan(box: Box, layout: Layout, turn: Turn) -> Box:
    angle = math.radians(turn.rotation + turn.skew)
    cos, sin = math.cos(angle), math.sin(angle)
    spread = [[abs(cos), abs(sin)], [abs(sin), abs(cos)]]
    scan = np.linalg.lstsq(spread, [layout.width, layout.height])[0]
    x, y = (box.left + box.right - layout.width) / 2, box.middle - layout.height / 2
    centre = scan / 2 + (x * cos + y * sin, y * cos - x * sin)
    half = np.array(Turn(turn.rotation).size(box.width, box.height)) / 2
    return Box(*map(round, (*(centre - half), *(centre + half))))


def _overlap(a: Box, b: Box) -> float:
    width = max(0, min(a.right, b.right) - max(a.left, b.left))
    shared = width * max(0, min(a.bottom, b.bottom) - max(a.top, b.top))
    return shared / max(1, a.width * a.height + b.width * b.height - shared)
