"""The files of the built-in reader."""

import json
from pathlib import Path
from typing import NamedTuple, Self

from intake.bundles import BundleOf, Checksums
from intake.inference.sessions import NetworkLoader
from intake.ocr.detector import Detector
from intake.ocr.recognizer import Recognizer
from intake.ocr.spelling import Speller
from intake.settings import MODELS

READER = MODELS / "reader"


class ReaderBundle(BundleOf[Checksums]):
    noun = "reader"
    files = ("detector.onnx", "recognizer.onnx", "charset.txt", "words.txt", "calibration.json")
    manifest_type = Checksums


class Weights(NamedTuple):
    detector: Detector
    recognizer: Recognizer
    speller: Speller
    calibration: list[float]

    @classmethod
    def open(cls, load: NetworkLoader, folder: Path = READER) -> Self:
        charset = (folder / "charset.txt").read_text("utf-8").rstrip("\n")
        recognizer = Recognizer(load(folder / "recognizer.onnx"), charset)
        speller = Speller((folder / "words.txt").read_text("utf-8").split(), recognizer.alphabet)
        calibration = json.loads((folder / "calibration.json").read_bytes())
        return cls(Detector(load(folder / "detector.onnx")), recognizer, speller, calibration)
