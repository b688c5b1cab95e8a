"""Tesseract, for the languages that the built-in engine can't read."""

import csv
import shutil
import subprocess

import cv2
import numpy as np
from PIL import Image

from intake.errors import IntakeError
from intake.geometry import Box, Grey
from intake.layout.page import Word
from intake.ocr.engines import Runs
from intake.ocr.languages import language_codes
from intake.ocr.view import View

LEAST_SIDE = 2200  # It reads small scans far better enlarged.


class TesseractEngine:
    latin_only = False

    def __init__(self, language: str) -> None:
        codes = language_codes(language)
        if not shutil.which("tesseract"):
            raise IntakeError(
                f"Reading {language!r} needs the tesseract program, which is not on PATH. "
                f"On Debian or Ubuntu: apt-get install tesseract-ocr {_packages(codes)}."
            )
        _, *installed = _run_tesseract("--list-langs")
        if missing := [code for code in codes if code not in installed]:
            raise IntakeError(
                f"Tesseract has no data for {missing[0]!r}. Languages go by its three-letter "
                f"codes, as in eng+ell. To add one on Debian or Ubuntu: apt-get install "
                f"{_packages(missing)}. Installed: {', '.join(installed)}."
            )
        for code in codes:  # Given several, Tesseract skips a damaged one and exits with status 0.
            try:
                _recognize(np.full((32, 32), 255, np.uint8), code)
            except subprocess.CalledProcessError:
                raise IntakeError(
                    f"Tesseract cannot load {code}.traineddata. Reinstall {_packages([code])}."
                ) from None
        self._language = "+".join(codes)

    def read(self, view: View) -> Runs:
        return Runs(self.words_on(view.image), [])

    def words_on(self, page: Grey) -> list[list[Word]]:
        zoom = max(1, LEAST_SIDE / max(page.shape))
        size = round(page.shape[1] * zoom), round(page.shape[0] * zoom)
        enlarged = np.asarray(Image.fromarray(page).resize(size, Image.Resampling.LANCZOS))
        runs: dict[tuple[str, str, str], list[Word]] = {}
        for row in _recognize(enlarged, self._language):
            if text := row["text"].strip():
                left, top = int(row["left"]), int(row["top"])
                edges = left, top, left + int(row["width"]), top + int(row["height"])
                box = Box(*(round(edge / zoom) for edge in edges))
                line = row["block_num"], row["par_num"], row["line_num"]
                runs.setdefault(line, []).append(Word(text, box, int(float(row["conf"])) / 100))
        return list(runs.values())


def _recognize(image: Grey, language: str) -> csv.DictReader[str]:
    """Return Tesseract's TSV rows. Pipes are used, because a full disk would truncate files."""
    options = "-l", language, "-c", "tessedit_create_tsv=1"
    lines = _run_tesseract("stdin", "stdout", *options, stdin=bytes(cv2.imencode(".pgm", image)[1]))
    return csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)


def _run_tesseract(*arguments: str, stdin: bytes = b"") -> list[str]:
    result = subprocess.run(["tesseract", *arguments], input=stdin, capture_output=True, check=True)
    return [line.decode() for line in result.stdout.splitlines()]


def _packages(codes: list[str]) -> str:
    names = (code.lower().replace("_", "-") if len(code) > 2 else "CODE" for code in codes)
    return " ".join(f"tesseract-ocr-{name}" for name in names)
