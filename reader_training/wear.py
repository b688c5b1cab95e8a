"""What printers, copiers, faxes and scanners do to ink. In these images 255 is ink."""

import random
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from intake.geometry import Grey

NOISE_SIDE = 1536


@cache
def _noise_bank(grain: float) -> NDArray[Any]:
    noise = np.random.default_rng(0).standard_normal((NOISE_SIDE, 2 * NOISE_SIDE), np.float32)
    smooth = cv2.GaussianBlur(noise, (0, 0), grain)
    return np.asarray(smooth / smooth.std())


def noise(shape: tuple[int, ...], grain: float, rng: random.Random) -> NDArray[Any]:
    bank = _noise_bank(grain)
    if shape[0] > bank.shape[0] or shape[1] > bank.shape[1]:
        return cv2.resize(bank, (shape[1], shape[0]))
    top, left = (rng.randint(0, have - need) for have, need in zip(bank.shape, shape, strict=True))
    return bank[top : top + shape[0], left : left + shape[1]]


def _grey(levels: NDArray[Any]) -> Grey:
    return levels.clip(0, 255).astype(np.uint8)


def scaled(ink: Grey, x: float, y: float, interpolation: int = cv2.INTER_AREA) -> Grey:
    size = max(2, round(ink.shape[1] * x)), max(2, round(ink.shape[0] * y))
    return cv2.resize(ink, size, interpolation=interpolation)


def copied(ink: Grey, rng: random.Random) -> Grey:
    """Black and white, with strokes that swell or break."""
    soft = cv2.GaussianBlur(ink, (0, 0), rng.uniform(0.5, 1.7))
    level = rng.uniform(0.22, 0.62) * soft.max()
    rough = noise(ink.shape, rng.choice((0.6, 1.2, 2.5)), rng) * (level * rng.uniform(0.03, 0.33))
    return np.where(soft + rough > level, np.uint8(255), np.uint8(0))


def faxed(ink: Grey, rng: random.Random) -> Grey:
    x = rng.uniform(0.45, 0.9)
    coarse = scaled(ink, x, max(0.3, x * rng.choice((0.5, 0.5, 1))), cv2.INTER_LINEAR)
    _, dots = cv2.threshold(coarse, rng.uniform(0.25, 0.55) * coarse.max(), 255, cv2.THRESH_BINARY)
    smoothing = rng.choice((cv2.INTER_NEAREST, cv2.INTER_LINEAR))
    return cv2.resize(dots, ink.shape[::-1], interpolation=smoothing)


def dot_matrix(ink: Grey, rng: random.Random) -> Grey:
    x, y = rng.choice((2, 3, 4)), rng.choice((3, 4))
    coarse = scaled(ink, 1 / x, 1 / y)
    pins = np.zeros((coarse.shape[0] * y, coarse.shape[1] * x), np.uint8)
    pins[y // 2 :: y, x // 2 :: x] = (coarse > 0.38 * coarse.max()) * 255
    dots = cv2.GaussianBlur(pins.astype(np.float32), (0, 0), rng.uniform(0.8, 1.2))
    return cv2.resize(_grey(dots * rng.uniform(6, 12)), ink.shape[::-1])


def speckled(ink: Grey, rng: random.Random) -> Grey:
    field = noise(ink.shape, rng.choice((0.3, 0.6, 1.2)), rng)
    rarity = rng.uniform(1.7, 3.2)
    return np.where(field > rarity, 255, np.where(field < -rarity, 0, ink)).astype(np.uint8)


def on_paper(ink: Grey, rng: random.Random) -> Grey:
    """Tinted, uneven and grainy paper, and paler ink."""
    paper = rng.choice((0, rng.uniform(0, 50), rng.uniform(30, 120)))
    depth = (255 - paper) * rng.uniform(0.4, 1)
    grain = noise(ink.shape, rng.choice((0.3, 0.6, 2.5)), rng) * (depth * rng.uniform(0, 0.07))
    return _grey(ink * np.float32(depth / 255) + grain + paper)


def ruined(ink: Grey, rng: random.Random) -> Grey:
    """Past reading, though its lines can still be seen. Takes the detector's scale."""
    if rng.random() < 0.55:
        return cv2.GaussianBlur(ink, (0, 0), rng.uniform(1.2, 4))
    if rng.random() < 0.3:
        return cv2.dilate(ink, np.ones((rng.randint(2, 5),) * 2))
    grain = noise(ink.shape, rng.choice((0.3, 0.6)), rng) * rng.uniform(20, 65)
    return _grey(ink * np.float32(rng.uniform(0.3, 0.7)) + grain + rng.uniform(20, 100))


def compressed(ink: Grey, rng: random.Random) -> Grey:
    _, data = cv2.imencode(".jpg", ~ink, (cv2.IMWRITE_JPEG_QUALITY, rng.randint(15, 80)))
    return ~np.asarray(cv2.imdecode(data, cv2.IMREAD_GRAYSCALE))


def printed(ink: Grey, rng: random.Random) -> Grey:
    """Takes text of about 40 pixels to the em."""
    if rng.random() < 0.04:
        ink = dot_matrix(ink, rng)
    elif process := rng.choices((None, copied, faxed), (4, 4.5, 1.5))[0]:
        ink = process(ink, rng)
    elif rng.random() < 0.4:
        ink = cv2.GaussianBlur(ink, (0, 0), rng.triangular(0.5, 3.2, 0.8))
    return speckled(ink, rng) if rng.random() < 0.12 else ink


def scanned(ink: Grey, scale: float, rng: random.Random) -> Grey:
    ink = scaled(ink, scale, scale)
    if rng.random() < 0.25:
        ink = on_paper(ink, rng)
    return compressed(ink, rng) if rng.random() < 0.2 else ink
