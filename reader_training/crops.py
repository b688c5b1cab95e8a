"""Batches for the detector: squares cut from pages at many scales and angles."""

import json
import math
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from intake.geometry import Grey
from intake.ocr.strips import GROWTH, Strip
from intake.pages.resizing import resized
from reader_training import wear

SIDE = 384
SHARES = {"real": 6, "rendered": 4}
SUBPIXELS = 4  # Bits.


class Sheet(NamedTuple):
    ink: Grey
    lines: list[Strip]
    doubtful: list[Strip]  # Neither taught as lines nor as paper.

    def save(self, target: Path, scale: float = 1) -> None:
        """`scale` takes it to the size at which the detector usually sees it."""
        target.parent.mkdir(parents=True, exist_ok=True)
        np.save(target.with_suffix(".npy"), self.ink)
        target.write_text(json.dumps([scale, self.lines, self.doubtful]))


class Crops:
    def __init__(self, folder: Path, rows: int) -> None:
        self._folder, self._rows = folder, rows

    def batches(self, seed: int) -> Iterator[dict[str, Tensor]]:
        rng = random.Random(seed)
        pools = [[*map(_outlined, sorted((self._folder / kind).glob("*.json")))] for kind in SHARES]
        while True:
            drawn = rng.choices(pools, list(SHARES.values()), k=self._rows)
            crops = zip(*(_crop(*rng.choice(pool), rng) for pool in drawn), strict=True)
            stacks = (torch.from_numpy(np.stack(part)[:, None]) for part in crops)
            yield dict(zip(("ink", "cores", "counted"), stacks, strict=True))

    @staticmethod
    def loss(logits: Tensor, batch: dict[str, Tensor]) -> Tensor:
        """Cross-entropy and Dice."""
        logits, cores, counted = logits.float(), batch["cores"] / 255, batch["counted"].float()
        found, wanted = logits.sigmoid() * counted, cores * counted
        dice = 1 - 2 * (found * wanted).sum() / (found.sum() + wanted.sum() + 1)
        return 3 * binary_cross_entropy_with_logits(logits, cores, counted) + dice


def _outlined(file: Path) -> tuple[Path, float, NDArray[Any], NDArray[Any]]:
    scale, lines, doubtful = json.loads(file.read_text())
    cores = [_core(Strip(*line)) for line in lines]
    return file.with_suffix(".npy"), scale, _corners(cores), _corners(doubtful)


def _core(line: Strip) -> Strip:
    """The rectangle that the reader grows into this line."""
    a, b, c = (
        2 + GROWTH,
        (1 + GROWTH) * (line.width + line.height),
        GROWTH * line.width * line.height,
    )
    growth = (b - math.sqrt(b * b - 4 * a * c)) / (2 * a)
    return line._replace(width=line.width - growth, height=line.height - growth)


def _corners(strips: list[Strip]) -> NDArray[Any]:
    corners = [cv2.boxPoints(((x - 0.5, y - 0.5), (w, h), slope)) for x, y, w, h, slope in strips]
    return np.reshape(corners, (-1, 4, 2))


def _crop(
    file: Path, scale: float, cores: NDArray[Any], doubtful: NDArray[Any], rng: random.Random
) -> tuple[Grey, Grey, Grey]:
    page = np.load(file, mmap_mode="r")
    centre = rng.uniform(0, page.shape[1]), rng.uniform(0, page.shape[0])
    if len(cores) and rng.random() < 0.8:
        centre = rng.choice(cores).mean(0) + [rng.gauss(0, SIDE / 4) for _ in "xy"]
    angle: float = rng.choices((0, 90, 180, 270), (80, 8, 4, 8))[0]
    angle += rng.choices((0, rng.gauss(0, 1.5), rng.gauss(0, 8)), (5, 4, 1))[0]
    matrix = cv2.getRotationMatrix2D(tuple(centre), angle, scale * math.exp(rng.gauss(0, 0.2)))
    matrix[:, 2] += SIDE / 2 - np.array(centre)
    ink: Grey = cv2.warpAffine(np.asarray(page), matrix, (SIDE, SIDE))
    if rng.random() < 0.12:
        ink = wear.on_paper(ink, rng)
    elif rng.random() < 0.1:
        ink = wear.ruined(ink, rng)
    if rng.random() < 0.03:
        ink = ~ink
    return ink, _mask(cores, matrix), _mask(doubtful, matrix) == 0


def _mask(outlines: NDArray[Any], matrix: NDArray[Any]) -> Grey:
    """Drawn large and averaged down, since a core is only a few pixels tall."""
    mask = np.zeros((2 * SIDE, 2 * SIDE), np.uint8)
    corners = (outlines @ matrix[:, :2].T + matrix[:, 2]) * 2 + 0.5
    corners -= 0.5 * np.sign(corners - corners.mean(1, keepdims=True))  # OpenCV draws the rim too.
    inside = ((corners.max(1) > 0) & (corners.min(1) < len(mask))).all(1)
    for outline in (corners[inside] * 2**SUBPIXELS).round().astype(np.int32):
        cv2.fillConvexPoly(mask, outline, 255, shift=SUBPIXELS)
    return resized(mask, (SIDE // 2, SIDE // 2))
