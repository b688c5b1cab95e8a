"""What scanning does to a page."""

from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Self

import cv2
import numpy as np
from PIL import Image

from corpus.typesetter import DPI


@dataclass(frozen=True)
class Scanner:
    skew: float
    blur: float
    noise: float
    paper: int
    threshold: int | None

    @classmethod
    def random(cls, chance: Random) -> Self:
        if chance.random() < 0.35:
            return cls(0, 0, 0, 255, None)
        threshold = chance.choice([None, chance.randint(150, 195)])
        wear = chance.uniform(0.1, 1.2), chance.uniform(0.3, 0.8), chance.uniform(1, 9)
        return cls(*wear, chance.randint(228, 255), threshold)

    def scan(self, page: Image.Image, stem: Path, chance: Random) -> Path:
        if self.skew:
            page = self._worn(page, chance)
        if self.threshold:
            file = stem.with_suffix(".tif")
            bits = Image.fromarray(np.asarray(page) > self.threshold)
            bits.save(file, compression="group4", dpi=(DPI, DPI))
        else:
            file = stem.with_suffix(".jpg")
            page.save(file, quality=60 if self.skew else 90, dpi=(DPI, DPI))
        return file

    def _worn(self, page: Image.Image, chance: Random) -> Image.Image:
        centre = page.width / 2, page.height / 2
        move = cv2.getRotationMatrix2D(centre, chance.uniform(-self.skew, self.skew), 1)
        move[:, 2] = move[:, 2] + [chance.gauss(0, 5), chance.gauss(0, 5)]
        grey = cv2.warpAffine(np.asarray(page), move, page.size, borderValue=(255,))
        grey = cv2.GaussianBlur(grey, (0, 0), self.blur)
        noise = np.random.default_rng(chance.getrandbits(32)).random(grey.shape, np.float32) - 0.5
        worn = grey.astype(np.float32) * (self.paper / 255) + noise * (3 * self.noise)
        return Image.fromarray(worn.clip(0, 255).astype(np.uint8))
