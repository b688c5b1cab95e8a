"""Other engines on the same pages, each on its own and at its best."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.timing import clock
from intake.geometry import Box, Grey, Turn
from intake.inference.sessions import load_network
from intake.layout.page import Block, Layout, Line, Word
from intake.ocr.reader import PageReader
from intake.ocr.tesseract import TesseractEngine
from intake.settings import ReadSettings
from intake.training.reading_measures import Tally
from intake.training.reading_scores import known_scans
from reader_training.teacher import Teacher

Reader = Callable[[Grey], list[list[Word]]]
TEACHER_NOISE = 0.5  # RapidOCR's default.


def builtin(_language: str) -> Reader:
    """In this process, to be timed as the others are."""
    cv2.setNumThreads(1)
    reader = PageReader(ReadSettings(), load_network)
    return lambda page: [list(line.words) for line in reader.read(page).layout.lines]


def tesseract(language: str) -> Reader:
    return TesseractEngine(language).words_on


def teacher(_language: str) -> Reader:
    """It gives no word boxes."""
    model = Teacher()
    return lambda page: [
        [Word(word, Box(0, 0, 0, 0), line.confidence) for word in line.text.split()]
        for line in sorted(model.read(page), key=lambda line: line.strip.y)
        if line.confidence > TEACHER_NOISE
    ]


def score_peer(read: Reader, folder: Path) -> dict[str, float]:
    tally = Tally()
    with clock() as cost:
        for scan, (truth,) in known_scans(folder):
            page = np.asarray(Image.open(scan).convert("L"))
            block = Block(tuple(Line(tuple(words)) for words in read(page)))
            tally.add(truth, Layout(page.shape[1], page.shape[0], (block,)), Turn())
    scores = tally.scores()
    return scores | {"cpu_seconds_a_page": round(cost.cpu / scores["pages"], 2)}
