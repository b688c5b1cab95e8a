"""Rendered parts of pages for the detector: prose, tables, forms, banners and stamps."""

import cv2
import numpy as np

from intake.geometry import Grey
from intake.ocr.strips import Strip
from reader_training import wear
from reader_training.crops import Sheet
from reader_training.rendered_lines import Press
from reader_training.typesetting import BASELINE, EM

SIDE, SHRINK = 1280, 0.5  # It is set at twice the detector's scale.


class Compositor:
    def __init__(self, press: Press) -> None:
        self._press, self._rng = press, press.rng
        self._ink: Grey = np.zeros((SIDE, SIDE), np.uint8)
        self._strips: list[Strip] = []

    def sheet(self) -> Sheet:
        rng, y = self._rng, self._rng.randint(0, 80)
        while y < SIDE - 60:
            em = rng.choices(
                (rng.uniform(14, 24), rng.uniform(22, 46), rng.uniform(46, 130)), (3, 6, 1)
            )[0]
            block = rng.choices((self._prose, self._table, self._form), (3, 2, 2))[0]
            bottom = block(y, em, rng.randint(1, max(1, int(200 / em))))
            self._shade(y, bottom)
            y = bottom + rng.choice((0, rng.randint(0, 40), rng.randint(0, 200)))
        if rng.random() < 0.3:
            centre = rng.randrange(SIDE), rng.randrange(SIDE)
            cv2.circle(
                self._ink, centre, rng.randint(60, 200), rng.randint(120, 255), rng.randint(2, 6)
            )
        ink = self._ink
        if rng.random() < 0.5 and min((s.height for s in self._strips), default=0) > 26:
            ink = wear.printed(ink, rng)
        elif rng.random() < 0.25:
            ink = wear.speckled(ink, rng)
        coarser = rng.choice((1, rng.uniform(0.65, 1)))
        ink = wear.scanned(ink, SHRINK * coarser, rng)
        return Sheet(ink, [strip.scaled(len(ink) / SIDE) for strip in self._strips], [])

    def _prose(self, top: int, em: float, rows: int) -> int:
        rng = self._rng
        pitch, readable = em * rng.uniform(1.08, 1.8), rng.random() < 0.85
        columns, margin = rng.choice((1, 1, 2, 3)), rng.randint(10, 200)
        width = (SIDE - margin) / columns
        for column in range(columns):
            for row in range(rows):
                room = (width - 2.2 * em) * rng.choice((1, 1, 1, rng.random()))
                self._put(margin + column * width, top + row * pitch + 1.1 * em, em, room, readable)
        return round(top + rows * pitch + 0.4 * em)

    def _table(self, top: int, em: float, rows: int) -> int:
        rng = self._rng
        pitch, weight = em * rng.uniform(1.25, 2.4), rng.randint(1, 4)
        across, down = rng.random() < 0.65, rng.random() < 0.5
        x, bottom = rng.uniform(10, 150), round(top + rows * pitch)
        while x < SIDE - 4 * em:
            width, words = em * rng.uniform(3.5, 13), rng.choice((0, 1, 1, 2))
            for row in range(rows):
                baseline = top + (row + 0.5) * pitch + 0.3 * em
                if rng.random() < 0.85:
                    self._put(x + 0.4 * em, baseline, em, width - 2 * em, words=words)
            self._ink[top:bottom, round(x) :][:, : weight * down] = 255
            x += width
        for row in range((rows + 1) * across):
            self._ink[round(top + row * pitch) :][:weight, 10 : round(x)] = 255
        return bottom + weight

    def _form(self, top: int, em: float, rows: int) -> int:
        rng = self._rng
        pitch, dashes = em * rng.uniform(1.6, 2.8), rng.choice((12, 12, 12, 7, 3))
        for row in range(rows):
            x, baseline = rng.uniform(10, 200), round(top + row * pitch + 1.3 * em)
            while x < SIDE - 6 * em:
                x = self._put(x, baseline, em * rng.choice((1, 0.75)), 9 * em, words=2) + em / 2
                width = em * rng.uniform(7, 18)
                rule = self._ink[baseline + 2 :, round(x) :][: rng.randint(1, 3), : round(width)]
                rule[:, np.arange(rule.shape[1]) % 12 < dashes] = 255
                if rng.random() < 0.7:
                    y, indent = baseline + em * rng.uniform(-0.3, 0.15), em * rng.uniform(1.8, 3)
                    self._put(x + indent, y, em, width - indent, rng.random() < 0.9, words=2)
                x += width + 2 * em
        return round(top + rows * pitch + 0.3 * em)

    def _shade(self, top: int, bottom: int) -> None:
        band, chance = self._ink[top:bottom], self._rng.random()
        if chance < 0.07:
            band[:] = ~band * self._rng.uniform(0.6, 1)
        elif chance < 0.14:
            np.maximum(band, self._rng.randint(30, 120), out=band)
        elif chance < 0.17:
            band[::4, ::4] = 255

    def _put(
        self,
        x: float,
        baseline: float,
        em: float,
        room: float,
        readable: bool = True,
        words: int = 14,
    ) -> float:
        """Sets as many whole words as fit, or for 0 words one digit. Gives their right edge."""
        press, scale = self._press, em / EM
        words = min(words, int(room / em / 2) + 1)
        line = (press.latin if readable else press.unreadable)(words).ink[:, EM - 4 :]
        limit = int(min(room, SIDE - x - 4) / scale)
        if line.shape[1] > limit:
            gaps = np.flatnonzero(
                np.convolve(line.any(0), np.ones(8), "same")[: max(0, limit)] == 0
            )
            line = line[:, : gaps[-1] if len(gaps) else 0]
        y = round(baseline - BASELINE * scale)
        if not line.any() or y < 0 or baseline + em > SIDE:
            return x
        line = wear.scaled(line, scale, scale)
        place = self._ink[y:, round(x) :][: line.shape[0], : line.shape[1]]
        np.maximum(place, line[: place.shape[0], : place.shape[1]], out=place)
        left, top, width, height = cv2.boundingRect(line)
        if height > 0.4 * em:
            # The teacher's boxes are about so much larger than the ink.
            size = width + 0.55 * em, 0.55 * height + 0.68 * em + 5
            self._strips.append(Strip(round(x) + left + width / 2, y + top + height / 2, *size, 0))
        return x + left + width
