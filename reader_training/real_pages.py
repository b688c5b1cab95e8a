"""The scans of training, with the lines that the teacher read on them."""

import csv
import gzip
import json
import unicodedata
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from intake.errors import IntakeError
from intake.geometry import Grey
from intake.ocr.detector import TILE_HEIGHT, TILE_WIDTH
from intake.ocr.strips import Strip
from intake.pages.resizing import resized, with_pixels
from reader_training.crops import Sheet
from reader_training.lines import KEPT_HEIGHT, MARGIN, Line
from reader_training.proofreading import Proofreader
from reader_training.text import CHARSET

SETS = "tobacco800", "rvl-cdip"
HELD_OUT = 25  # One training page in so many is kept for choosing between designs.
TRUSTED, OUTLINED, GARBLED, NEAT_HAND = 0.93, 0.8, 0.6, 0.97  # The teacher's confidence.
SHARP = 26  # A line so many pixels tall has detail to spare.


class Taught(NamedTuple):
    strip: Strip
    text: str
    confidence: float


class Page(NamedTuple):
    file: Path
    handwritten: bool
    lines: list[Taught]

    def image(self) -> Grey:
        return np.asarray(Image.open(self.file).convert("L"))


def training_files(data: Path) -> dict[str, str]:
    """Each file with its class. The validation splits are left out."""
    if missing := [name for name in SETS if not (data / name / "pages.csv").exists()]:
        raise IntakeError(f"{data / missing[0] / 'pages.csv'} is missing. Set INTAKE_DATA.")
    return {
        f"{name}/{row['file']}": row.get("class", "")
        for name in SETS
        for row in csv.DictReader((data / name / "pages.csv").read_text().splitlines())
        if row["split"] == "train"
    }


def load_pages(data: Path, labels: Path, held_out: bool = False) -> list[Page]:
    classes, pages = training_files(data), []
    with gzip.open(labels, "rt", encoding="utf-8") as rows:
        for row in map(json.loads, rows):
            name = row["file"]
            if name in classes and (zlib.crc32(name.encode()) % HELD_OUT == 0) == held_out:
                lines = [Taught(Strip(*r["box"]), r["text"], r["confidence"]) for r in row["lines"]]
                pages.append(Page(data / name, classes[name] == "handwritten", lines))
    return pages


def cut_lines(page: Page, proofread: Proofreader) -> Iterator[tuple[str, Line]]:
    """Each line with its kind: sharp, coarse or scrawled."""
    ink = ~page.image()
    for strip, text, confidence in page.lines:
        if strip.height > 1.5 * strip.width or strip.height < 7:
            continue
        text = proofread(" ".join("".join(map(_in_charset, text)).split()))
        if confidence < (NEAT_HAND if page.handwritten else GARBLED):
            if strip.width > 2.5 * strip.height:
                yield "scrawled", Line(_cut(ink, strip), None)
        elif confidence > TRUSTED and not page.handwritten and text and set(text) <= set(CHARSET):
            yield "sharp" if strip.height > SHARP else "coarse", Line(_cut(ink, strip), text)


def save_sheet(page: Page, target: Path) -> None:
    """Where the teacher read little, its box often spans several lines or none."""
    image = page.image()
    ink = ~resized(image, with_pixels(image, TILE_HEIGHT * TILE_WIDTH))
    lines: dict[bool, list[Strip]] = {True: [], False: []}
    for strip, text, confidence in page.lines:
        sound = bool(text) and confidence > (GARBLED if page.handwritten else OUTLINED)
        lines[sound].append(strip.scaled(len(ink) / len(image)))
    Sheet(ink, lines[True], lines[False]).save(target, (TILE_HEIGHT * TILE_WIDTH / ink.size) ** 0.5)


def _in_charset(character: str) -> str:
    return character if character in CHARSET else unicodedata.normalize("NFKC", character)


def _cut(ink: Grey, strip: Strip) -> Grey:
    margin = 2 * strip.height * MARGIN / (KEPT_HEIGHT - 2 * MARGIN)
    width, height = round(strip.width + margin), round(strip.height + margin)
    matrix = cv2.getRotationMatrix2D((strip.x, strip.y), strip.slope, 1)
    matrix[:, 2] = matrix[:, 2] + [width / 2 - strip.x, height / 2 - strip.y]
    size = max(6 * MARGIN, round(width * KEPT_HEIGHT / height)), KEPT_HEIGHT
    smoothing = cv2.INTER_AREA if height > KEPT_HEIGHT else cv2.INTER_CUBIC
    return cv2.resize(cv2.warpAffine(ink, matrix, (width, height)), size, interpolation=smoothing)
