"""Rendered lines, with the rules, neighbours and stamps that a cut from a page brings along."""

import random
import string
from pathlib import Path

import cv2
import numpy as np

from intake.geometry import Grey
from intake.ocr.recognizer import HEIGHT
from reader_training import fonts, wear
from reader_training.lines import KEPT_HEIGHT, MARGIN, Line
from reader_training.text import LANGUAGES, OTHER_SCRIPTS, Writer
from reader_training.typesetting import BASELINE, EM, pick_face

JOINED, UNSPACED = ("ar", "he", "hi", "bn", "ta"), ("zh", "ja")


class Press:
    def __init__(self, materials: Path, seed: int, languages: dict[str, float] = LANGUAGES) -> None:
        self._languages = languages
        self.rng = random.Random(seed)
        self._fonts = materials / "fonts"
        self._writer = Writer(materials / "words.json", self.rng)

    def latin(self, words: int) -> Line:
        rng = self.rng
        face = pick_face(self._fonts, rng.choice((fonts.COMMON, fonts.RARE)), rng)
        text = face.printable(self._writer.line(self._writer.language(self._languages), words))
        text = text or rng.choice(string.digits)
        return Line(face.set(text, rng), text)

    def unreadable(self, words: int) -> Line:
        rng, writer = self.rng, self._writer
        if rng.random() < 0.15:
            face = pick_face(self._fonts, fonts.HANDWRITTEN, rng)
            text = " ".join(writer.word("en") for _ in range(words + 1))
            return Line(_wavering(face.set(face.printable(text), rng), rng), None)
        if rng.random() < 0.08:
            ink = self.latin(words + 1).ink
            blurred = cv2.GaussianBlur(ink, (0, 0), rng.uniform(5.5, 9))
            return Line(rng.choice((blurred, cv2.dilate(ink, np.ones((9, 9))))), None)
        language = writer.language(OTHER_SCRIPTS)
        face = pick_face(self._fonts, fonts.OTHER_SCRIPTS[language], rng)
        case = rng.choices((str, str.capitalize, str.upper), (6, 2, 1))[0]
        space = "" if language in UNSPACED else " "
        text = space.join(case(writer.word(language)) for _ in range(words + 1))
        text = face.printable(text, latin=False)
        return Line(face.shape(text) if language in JOINED else face.set(text, rng), None)

    def line(self, readable: bool) -> Line:
        rng = self.rng
        words = rng.choice((1, 1, 2, 2, 3, 4, 5, 6))
        ink, text = self.latin(words) if readable else self.unreadable(words)
        left, top, width, height = cv2.boundingRect((ink > 25).view(np.uint8))
        if not width:
            return self.line(readable)
        if height < EM / 2:  # A dash or a stop is cut as tall as its neighbours would be.
            top, height = BASELINE - 26, 28
        ink = self._cluttered(ink, left, width)
        box = min(max(height * rng.triangular(1, 1.9, 1.2), EM * 0.9), EM * 1.75)
        scale = HEIGHT / box
        side = box * rng.uniform(0.08, 0.4) + MARGIN / scale
        size = round(width + 2 * side), round(KEPT_HEIGHT / scale)
        slant = rng.gauss(0, 0.1) if rng.random() < 0.1 else 0
        slope = rng.gauss(0, 1.5) / max(width, 100)
        y = top + height / 2 - size[1] / 2 + rng.gauss(0, 0.03 * box) - slope * width / 2
        matrix = np.array([[1, slant, left - side - slant * size[1] / 2], [slope, 1, y]])
        ink = cv2.warpAffine(ink, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        em = rng.choice((rng.uniform(8, 13), rng.uniform(12, 22), rng.uniform(20, EM)))
        ink = wear.scanned(wear.printed(ink, rng), em / EM, rng)
        stretch = rng.choices((1, rng.uniform(0.72, 1.3)), (2, 1))[0]
        smoothing = cv2.INTER_AREA if len(ink) > KEPT_HEIGHT else cv2.INTER_CUBIC
        kept = max(6 * MARGIN, round(size[0] * scale * stretch)), KEPT_HEIGHT
        return Line(cv2.resize(ink, kept, interpolation=smoothing), text)

    def _cluttered(self, ink: Grey, left: int, width: int) -> Grey:
        rng, text = self.rng, ink.copy()
        for direction in (-1, 1):
            if rng.random() < 0.3:  # The line above or below.
                shift = np.array(
                    [[1, 0, rng.randint(-90, 90)], [0, 1, direction * rng.uniform(42, 54)]]
                )
                ink |= cv2.warpAffine(text, shift, ink.shape[::-1])
        for chance, low, high in ((0.16, 0, 12), (0.04, -9, 0), (0.05, -44, -28)):
            if rng.random() < chance:
                y, start = (
                    BASELINE + rng.randint(low, high),
                    rng.choice((0, left, left + width // 3)),
                )
                rule = ink[y : y + rng.randint(1, 4), start : rng.choice((None, left + width))]
                rule[:, np.arange(rule.shape[1]) % 12 < rng.choice((12, 12, 12, 12, 8, 4))] = 255
        for x in (left - rng.randint(7, 18), left + width + rng.randint(4, 16)):
            if rng.random() < 0.04:  # The side of a table's cell.
                ink[:, x : x + rng.randint(1, 3)] = 255
        if rng.random() < 0.04:  # The rim of a stamp, or the stroke of a pen.
            centre, radius = (
                (left + rng.randint(0, width), rng.randint(-90, 170)),
                rng.randint(60, 200),
            )
            ink |= cv2.circle(
                np.zeros_like(ink), centre, radius, rng.randint(90, 255), rng.randint(1, 3)
            )
        return ink


def _wavering(ink: Grey, rng: random.Random) -> Grey:
    y, x = (places + 2.3 * wear.noise(ink.shape, 9, rng) for places in np.indices(ink.shape))
    return cv2.remap(ink, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
