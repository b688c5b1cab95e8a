"""Measures the ink that neither barcodes nor legible words explain: handwriting and pictures."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from intake.geometry import Box, Grey
from intake.pages.barcodes import Outline
from intake.pages.ink import DITHERED, STROKE, survey_of

type Integers = NDArray[np.int32]

# Lengths are in the pixels of `survey_of`: 100 to the inch on a letter.
EDGE_FRACTION = 0.03
RULE_LENGTH, RULE_WIDTH = 151, 15
PADDING = 4
GAP_KERNEL = np.ones((9, 9), np.uint8)  # Joins a word's strokes, or a code's modules.


def measure_stray_ink(
    page: Grey, outlines: Sequence[Outline], word_boxes: Sequence[Box], ink_level: float
) -> float:
    """Return the fraction of `page` that marks cover outside `outlines` and `word_boxes`.

    A mark is darker than `ink_level`, a fraction of the paper's level.
    Specks, streaks, rules and a scanner's dark borders don't count.
    """
    ink = _find_ink_mask(survey_of(page), ink_level)
    scale = ink.shape[1] / page.shape[1]
    for box in word_boxes:
        left, top, right, bottom = (round(edge * scale) for edge in box)
        cv2.rectangle(
            ink, (left - PADDING, top - PADDING), (right + PADDING, bottom + PADDING), 0, cv2.FILLED
        )
    _remove_specks_and_rules(ink)
    code_mask, near_code = np.zeros_like(ink), np.zeros_like(ink)
    for outline in outlines:
        polygon = (outline * scale).astype(np.int32)
        cv2.fillConvexPoly(code_mask, polygon, 1)
        # The outline of a tilted linear code spans only the rows that were decoded.
        (x, y), radius = cv2.minEnclosingCircle(polygon)
        cv2.circle(near_code, (round(x), round(y)), round(1.5 * radius), 1, cv2.FILLED)
    covered = cv2.morphologyEx(cv2.max(ink, code_mask), cv2.MORPH_CLOSE, GAP_KERNEL)
    labels, _ = _label_components(covered)
    is_code = np.isin(labels, np.unique(labels[code_mask > 0])) & (near_code > 0)
    return float(np.mean((covered > 0) & ~is_code & ~_find_borders(labels)))


def _find_ink_mask(image: Grey, ink_level: float) -> Grey:
    for candidate in (image, cv2.GaussianBlur(image, (0, 0), 1.5)):
        ink = candidate < ink_level * np.percentile(candidate[::4, ::4], 75)
        if ink.mean() < DITHERED / 2:  # More may be dithered paper, which the blur evens out.
            break
    return ink.view(np.uint8)


def _remove_specks_and_rules(ink: Grey) -> None:
    def select_runs(height: int, width: int) -> Grey:
        return cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((height, width), np.uint8))

    long_runs = select_runs(1, RULE_LENGTH) | select_runs(RULE_LENGTH, 1)
    ink[long_runs > select_runs(RULE_WIDTH, RULE_WIDTH)] = 0
    labels, statistics = _label_components(ink)
    is_speck = statistics[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1) < STROKE
    ink[is_speck[labels]] = 0


def _label_components(mask: Grey) -> tuple[Integers, Integers]:
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask)
    return np.asarray(labels, np.int32), np.asarray(statistics, np.int32)


def _find_borders(labels: Integers) -> NDArray[np.bool_]:
    """Return a mask of the components that reach the page's edge, except in the page's centre."""
    height, width = labels.shape
    margin = round(EDGE_FRACTION * min(height, width))
    in_margin = np.ones(labels.shape, bool)
    in_margin[margin : height - margin, margin : width - margin] = False
    borders = np.isin(labels, np.unique(labels[in_margin]))
    borders[height // 4 : -height // 4, width // 4 : -width // 4] = False
    return borders
