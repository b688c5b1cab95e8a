"""Reads lines of text.

A page's lines are laid end to end in one ribbon, which the network reads through overlapping
windows of one shape. So a line may have any length, and its text depends on its own page alone.
"""

import cmath
import math
from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from intake.geometry import Grey
from intake.inference.sessions import Network
from intake.ocr.ctc import GUESSES, STRIDE, Columns, Text, decode
from intake.ocr.strips import Strip

HEIGHT = 32
GAP = 20
WINDOW = 2048
OVERLAP = 48


class Recognizer:
    def __init__(self, network: Network, charset: str) -> None:
        self._network = network
        self.alphabet = ["", *charset]

    def read(self, lines: Sequence[Grey]) -> list[Text]:
        if not lines:
            return []
        widths = [-(-line.shape[1] // STRIDE) * STRIDE + GAP for line in lines]
        starts = np.cumsum([0, *widths]).tolist()
        step = WINDOW - 2 * OVERLAP
        ribbon = np.full((HEIGHT, -(-starts[-1] // step) * step + 2 * OVERLAP), 255, np.uint8)
        for line, start in zip(lines, starts, strict=False):
            ribbon[:, OVERLAP + start :][:, : line.shape[1]] = line
        windows = sliding_window_view(ribbon, (HEIGHT, WINDOW))[0, ::step]
        outputs = self._network({"x": np.invert(windows, order="C")})
        classes, chances, doubts = (o[:, OVERLAP // STRIDE : -OVERLAP // STRIDE] for o in outputs)
        columns = Columns(*(g.reshape(-1, GUESSES).T.copy() for g in (classes, chances)))
        spans = [slice(start // STRIDE, (end - GAP) // STRIDE) for start, end in pairwise(starts)]
        return decode(columns, doubts.ravel(), spans, self.alphabet)


def cut_line(page: Grey, strip: Strip, rows: int = HEIGHT) -> Grey:
    """A tall line is cut at a whole multiple of its size, which is quick to average down."""
    width = max(STRIDE, round(strip.width * rows / strip.height))
    multiple = math.ceil(strip.height / (1.3 * rows))
    step = cmath.rect(strip.height / rows / multiple, math.radians(strip.slope))
    middle = complex(width * multiple - 1, rows * multiple - 1) / 2
    corner = complex(strip.x - 0.5, strip.y - 0.5) - step * middle
    line = cv2.warpAffine(
        page,
        np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]]),
        (width * multiple, rows * multiple),
        flags=(cv2.INTER_CUBIC if strip.height < 0.75 * rows else cv2.INTER_LINEAR)
        | cv2.WARP_INVERSE_MAP,
        borderValue=255,
    )
    return cv2.resize(line, (width, rows), interpolation=cv2.INTER_AREA)
