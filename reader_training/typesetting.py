"""Sets a line from cached glyphs, which is many times quicker than Pillow's own drawing."""

import logging
import random
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from intake.geometry import Grey
from reader_training import fonts
from reader_training.text import CHARSET

EM = 40
HEIGHT, BASELINE = 2 * EM, 54
logging.getLogger("fontTools").setLevel(logging.ERROR)
LIGATURES = {"fi": "\ufb01", "fl": "\ufb02"}


class Face:
    """Its lines are ink on nothing: 255 is ink."""

    def __init__(self, file: Path) -> None:
        self._font = ImageFont.truetype(file, EM, layout_engine=ImageFont.Layout.BASIC)
        self._shaping = ImageFont.truetype(file, EM)
        self._known = set(map(chr, TTFont(file, fontNumber=0, lazy=True).getBestCmap()))
        self._glyph, self._length = cache(self._draw), cache(self._shaping.getlength)
        self._capitals = file.name.startswith(fonts.CAPITALS_ONLY)
        self._fixed = self._length("i") > 0.8 * self._length("m")

    def printable(self, text: str, latin: bool = True) -> str:
        kept = (
            c
            for c in (text.upper() if self._capitals else text)
            if c == " " or (c in self._known and (c in CHARSET or not latin))
        )
        return " ".join("".join(kept).split())

    def _draw(self, character: str) -> tuple[Grey, int]:
        left, _, right, _ = map(int, self._font.getbbox(character, anchor="ls"))
        image = Image.new("L", (max(1, right - left), HEIGHT))
        ImageDraw.Draw(image).text((-left, BASELINE), character, 255, self._font, "ls")
        return np.asarray(image), left

    def set(self, text: str, rng: random.Random) -> Grey:
        tracking = rng.choices((0, rng.uniform(-1.5, 2), rng.uniform(2, 6)), (12, 6, 1))[0]
        space = rng.choices((1, rng.uniform(0.65, 1.4), rng.uniform(1.4, 3)), (4, 5, 1.5))[0]
        space = min(space, 1.7) if self._fixed else space
        typed = rng.random() < (0.4 if self._fixed else 0.05)  # Each key strikes differently.
        if not self._fixed and tracking == 0 and self._known.issuperset(LIGATURES.values()):
            for letters, ligature in LIGATURES.items():
                text = text.replace(letters, ligature)
        line, x = np.zeros((HEIGHT, 3 * EM * (len(text) + 2)), np.uint8), float(EM)
        for character, following in pairwise(text + " "):
            advance = self._length(character + following) - self._length(following)
            if character == " ":
                x += max(advance * space, 0.17 * EM) + 2 * max(tracking, 0)
                continue
            glyph, left = self._glyph(character)
            if typed:
                glyph = np.roll(glyph, rng.randint(-1, 1), 0) * rng.uniform(0.65, 1)
            place = line[:, max(0, round(x) + left) :][:, : glyph.shape[1]]
            np.maximum(place, glyph, out=place, casting="unsafe")
            x += advance + tracking
        return line[:, : round(x) + EM]

    def shape(self, text: str) -> Grey:
        """For scripts whose letters join."""
        image = Image.new("L", (round(self._shaping.getlength(text)) + 2 * EM, HEIGHT))
        ImageDraw.Draw(image).text((EM, BASELINE), text, 255, self._shaping, "ls")
        return np.array(image)


_face, _faces = cache(Face), cache(fonts.faces)


def pick_face(folder: Path, patterns: str, rng: random.Random) -> Face:
    files = _faces(folder, rng.choice(patterns.split()))
    styles = "Bold", "Ital", "Obli"
    weights = [0.35 ** sum(style in file.name for style in styles) for file in files]
    return _face(rng.choices(files, weights)[0])
