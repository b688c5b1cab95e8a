"""Batches for the recogniser: lines packed end to end, as they are when a page is read."""
# ruff: noqa: RUF001

import random
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, ctc_loss

from intake.ocr.ctc import STRIDE
from intake.ocr.recognizer import GAP, HEIGHT
from reader_training import wear
from reader_training.lines import KEPT_HEIGHT, MARGIN, Line, load_lines
from reader_training.text import CHARSET

WIDTH = 1024
SHARES = {"rendered": 52, "coarse": 27, "sharp": 14, "foreign": 4.5, "scrawled": 2.5}
TAUGHT = "coarse", "sharp"
UPSIDE_DOWN = 0.012
CLASSES = {character: index for index, character in enumerate(CHARSET, 1)}
# The teacher writes the first of each for any of them.
ALIKE = "'‘’", '"“”', "-–—"
AS_TAUGHT = str.maketrans({other: marks[0] for marks in ALIKE for other in marks})
PAPER, RENDERED, REAL, UNREADABLE = range(4)  # What lies under a column.


class Ribbons:
    def __init__(self, folder: Path, rows: int) -> None:
        self._folder, self._rows = folder, rows

    def batches(self, seed: int) -> Iterator[dict[str, Tensor]]:
        rng = random.Random(seed)
        pools = {kind: load_lines(self._folder / kind) for kind in SHARES}
        waiting: list[tuple[Line, int]] = []
        while True:
            ink = np.zeros((self._rows, 1, HEIGHT, WIDTH), np.uint8)
            under = np.full((self._rows, WIDTH // STRIDE), PAPER, np.uint8)
            spans, texts = [], []
            for row in range(self._rows):
                while len(waiting) < 40:
                    kind = rng.choices(list(SHARES), list(SHARES.values()))[0]
                    line, source = varied(rng.choice(pools[kind]), kind, rng)
                    if line.ink.shape[1] <= WIDTH - GAP:
                        waiting.append((line, source))
                x, left_over = STRIDE * rng.randint(0, 2), []
                for line, source in waiting:
                    if (end := x + line.ink.shape[1]) > WIDTH:
                        left_over.append((line, source))
                        continue
                    ink[row, 0, :, x:end] = line.ink
                    first, last = x // STRIDE, -(-end // STRIDE)
                    under[row, first:last] = source
                    if line.text:
                        spans.append((row * WIDTH // STRIDE + first, last - first, len(line.text)))
                        texts.append(line.text)
                    x = last * STRIDE + GAP
                waiting = left_over
            yield {
                "ink": torch.from_numpy(ink),
                "under": torch.from_numpy(under),
                "spans": torch.tensor(spans),
                "targets": torch.tensor([CLASSES[c] for c in "".join(texts)]),
            }

    @staticmethod
    def loss(logits: Tensor, batch: dict[str, Tensor]) -> Tensor:
        """CTC on what can be read. The last class is apart: it says that a column can't be."""
        columns, under = logits.permute(0, 2, 3, 1).flatten(0, 2).float(), batch["under"].flatten()
        letters, doubt = columns.split([len(CHARSET) + 1, 1], 1)
        # CTC is slow over many classes, so it gets only those in use.
        wanted = torch.cat([under.new_zeros(1), batch["targets"]])
        used, targets = wanted.unique(return_inverse=True)
        chances = letters.log_softmax(1)
        picked = chances.index_select(1, used)
        alike = torch.tensor([[CLASSES[c] for c in marks] for marks in ALIKE], device=used.device)
        for first, either in zip(alike[:, 0], chances[:, alike].logsumexp(2).T, strict=True):
            picked = torch.where(
                (under == REAL)[:, None] & (used == first), either[:, None], picked
            )
        starts, widths, lengths = batch["spans"].T
        steps = torch.arange(int(widths.max()), device=used.device)[:, None]
        places = (starts + steps).clamp(max=len(under) - 1)
        lines = picked.index_select(0, places.flatten()).unflatten(0, places.shape)
        spelling = ctc_loss(lines, targets[1:], widths, lengths, 0, "sum", zero_infinity=True)
        # PyTorch's CTC adds the gradient of a softmax over the classes that it was given.
        surplus = picked.exp().sum(1) @ ((under == REAL) | (under == RENDERED)).float()
        doubting = binary_cross_entropy_with_logits(
            doubt[:, 0], (under == UNREADABLE).float(), (under != PAPER).float(), reduction="sum"
        )
        total: Tensor = spelling - surplus + surplus.detach() + 0.08 * doubting
        return total / (len(under) / 4)


def varied(line: Line, kind: str, rng: random.Random) -> tuple[Line, int]:
    ink, text = line
    if kind == "sharp" and rng.random() < 0.75:
        # The teacher read it sharp, so its text is better than the teacher's on a poor copy.
        if rng.random() < 0.25:
            ink = rng.choice((wear.copied, wear.speckled))(wear.scaled(ink, 1.6, 1.6), rng)
        ink = wear.scanned(ink, rng.uniform(14, 28) / len(ink), rng)
        ink = cv2.resize(ink, line.ink.shape[::-1], interpolation=cv2.INTER_CUBIC)
    elif kind != "rendered" and rng.random() < 0.12:
        ink = rng.choice((wear.on_paper, wear.compressed))(ink, rng)
    top, bottom, left, right = (round(rng.triangular(0, 2 * MARGIN - 1)) for _ in range(4))
    if kind in TAUGHT and rng.random() < 0.7:  # The teacher's boxes are taller than the reader's.
        top, bottom = top + 2, bottom + 1
    ink = ink[top : KEPT_HEIGHT - bottom, left : ink.shape[1] - right]
    width = round(ink.shape[1] * HEIGHT / len(ink) * rng.uniform(0.88, 1.14))
    width = max(width, STRIDE * (_columns_needed(text or "") + 1))
    ink = cv2.resize(ink, (width, HEIGHT))
    if text is None:
        turned = kind == "foreign" and rng.random() < 0.3
        return Line(ink[::-1, ::-1] if turned else ink, None), UNREADABLE
    if len(text) > 7 and rng.random() < UPSIDE_DOWN:
        return Line(ink[::-1, ::-1], None), UNREADABLE
    if kind in TAUGHT:
        return Line(ink, text.translate(AS_TAUGHT)), REAL
    return Line(ink, text), RENDERED


def _columns_needed(text: str) -> int:
    """CTC parts a doubled letter with a blank."""
    return len(text) + sum(a == b for a, b in pairwise(text))
