"""Lines for the recogniser, kept in files that are mapped into memory."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from intake.geometry import Grey
from intake.ocr.recognizer import HEIGHT

MARGIN = 4  # Around a line's box, so that each use can cut it differently.
KEPT_HEIGHT = HEIGHT + 2 * MARGIN


class Line(NamedTuple):
    ink: Grey
    text: str | None  # None for ink that the reader must call unreadable.


def save_lines(lines: Iterable[Line], target: Path) -> None:
    """The index is written last, so a shard that has one is whole."""
    index = []
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.with_suffix(".ink").open("wb") as file:
        for ink, text in lines:
            index.append((file.tell(), ink.shape[1], text))
            file.write(ink.tobytes())
    target.write_text(json.dumps(index))


def load_lines(folder: Path) -> list[Line]:
    lines = []
    for shard in sorted(folder.glob("*.json")):
        if index := json.loads(shard.read_text()):
            pixels = np.asarray(np.memmap(shard.with_suffix(".ink"), mode="r"))
            lines += [
                Line(pixels[start : start + KEPT_HEIGHT * width].reshape(KEPT_HEIGHT, -1), text)
                for start, width, text in index
            ]
    return lines
