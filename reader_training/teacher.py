"""PP-OCRv6 small, run from the ONNX files in the rapidocr package."""

from functools import cache
from importlib.metadata import distribution
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from intake.geometry import Grey
from intake.inference.sessions import load_network, onnx_runtime
from intake.ocr.recognizer import cut_line
from intake.ocr.strips import Strip, strips_in
from reader_training.real_pages import Taught

LONGEST_SIDE, LINE_HEIGHT, CORE = 1280, 48, 0.3


class Teacher:
    def __init__(self) -> None:
        models = Path(str(distribution("rapidocr").locate_file("rapidocr/models")))
        recognizer = models / "PP-OCRv6_rec_small.onnx"
        self._detect = load_network(models / "PP-OCRv6_det_small.onnx")
        self._recognize = load_network(recognizer)
        notes = onnx_runtime().InferenceSession(recognizer).get_modelmeta().custom_metadata_map
        self._characters = ["", *notes["character"].splitlines(), " "]

    def find(self, page: Grey) -> list[Strip]:
        scale = min(1, LONGEST_SIDE / max(page.shape))
        height, width = (max(32, round(side * scale / 32) * 32) for side in page.shape)
        small = cv2.resize(page, (width, height), interpolation=cv2.INTER_AREA)
        cores = self._detect({"x": _pixels(small)})[0][0, 0] > CORE
        return strips_in(cores, page.shape[1] / width, page.shape[0] / height)

    def spell(self, page: Grey, strip: Strip) -> Taught:
        upright = strip.sideways() if strip.height > 1.5 * strip.width else strip
        line = np.pad(cut_line(page, upright, LINE_HEIGHT), ((0, 0), (0, 16)), constant_values=255)
        chances = self._recognize({"x": _pixels(line)})[0][0]
        columns = zip(chances.argmax(1).tolist(), chances.max(1).tolist(), strict=True)
        read = [max(run) for index, run in groupby(columns, lambda column: column[0]) if index]
        text = "".join(self._characters[index] for index, _ in read)
        return Taught(strip, text, sum(chance for _, chance in read) / max(1, len(read)))

    def read(self, page: Grey) -> list[Taught]:
        return [self.spell(page, strip) for strip in self.find(page)]


teacher = cache(Teacher)


def _pixels(image: Grey) -> Grey:
    return np.stack([image / np.float32(127.5) - 1] * 3)[None]
