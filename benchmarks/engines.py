"""Each way to read a list of scans on every core, giving each page's text and what it all cost.

The peers get every advantage: one process of one thread on each core, engines loaded and warm
before the clock starts, and files in the form that they read most cheaply.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import img2pdf
from PIL import Image

from benchmarks.timing import Cost, clock
from intake.cores import usable_cores
from intake.training.reading_truth import find_truth
from tests.support.command import run
from tests.support.data import link_scans

Result = tuple[list[str], Cost]
Read = Callable[[Path], str]

os.environ["OMP_THREAD_LIMIT"] = "1"
COARSE = 1400  # Pixels of height. Tesseract reads such a page far better at twice the size.
ENLARGED_DPI = 180


def intake(scans: list[Path], scratch: Path, pdf: bool) -> Result:
    """The whole command, start-up included. With PDFs, the text is what they hold."""
    folder, out = link_scans(scans, scratch / "scans"), scratch / "out"
    options = "--pdf" if pdf else "--no-pdf", "--device", "cpu"
    run(scans[0], *options, out=scratch / "warm")  # Only so that its files are in the disk's cache.
    with clock() as cost:
        documents = run(folder, *options, out=out)
    if pdf:
        return [text for d in documents for text in _text_layers(out / d["pdf"])], cost
    return [page["text"] for document in documents for page in document["pages"]], cost


def ocrmypdf(scans: list[Path], scratch: Path) -> Result:
    """All pages are in one PDF, made off the clock, so that it starts once."""
    (scratch / "in.pdf").write_bytes(img2pdf.convert(scans))
    (scratch / "quick").write_text("tessedit_do_invert 0\n")
    command = [sys.executable, "-m", "ocrmypdf", "--quiet", "--jobs", str(usable_cores())]
    command += ["--output-type", "pdf", "--optimize", "0", "--fast-web-view", "999999"]
    command += ["--rasterizer", "pypdfium", "--tesseract-config", "quick"]
    command += ["--pdf-renderer", "sandwich", "--oversample", "150"]
    with clock() as cost:
        subprocess.run([*command, "in.pdf", "out.pdf"], cwd=scratch, check=True)
    return _text_layers(scratch / "out.pdf"), cost


def tesserocr(scans: list[Path], _scratch: Path, segmentation: int) -> Result:
    def load() -> Read:
        from tesserocr import PyTessBaseAPI

        debian = Path("/usr/share").glob("tesseract-ocr/*/tessdata")
        data = os.environ.get("TESSDATA_PREFIX") or str(next(debian))
        engine = PyTessBaseAPI(data, psm=segmentation, variables={"tessedit_do_invert": "0"})

        def read(scan: Path) -> str:
            if page := _enlarged(scan):
                engine.SetImageBytes(page.tobytes(), *page.size, 1, page.width)
                engine.SetSourceResolution(ENLARGED_DPI)
            else:
                engine.SetImageFile(str(scan))
            return engine.GetUTF8Text()

        return read

    return _on_every_core(load, scans)


def pytesseract(scans: list[Path], _scratch: Path) -> Result:
    from pytesseract import image_to_string

    def read(scan: Path) -> str:
        page, options = _enlarged(scan), "-c tessedit_do_invert=0"
        options += f" --dpi {ENLARGED_DPI}" if page else ""
        return image_to_string(page or str(scan), config=options)

    return _on_every_core(lambda: read, scans)


def faster_paddle(scans: list[Path], scratch: Path, side: int) -> Result:
    """It can't decode every Group 4 TIFF, so it gets plain bitmaps."""
    bitmaps = [scratch / f"{number}.bmp" for number in range(len(scans))]
    for scan, bitmap in zip(scans, bitmaps, strict=True):
        Image.open(scan).convert("L").save(bitmap)

    def load() -> Read:
        from faster_paddle import OcrEngine

        engine = OcrEngine("tiny", threads=1, det_max_side=side, det_min_side=0)
        return lambda scan: engine.ocr(scan.read_bytes())["text"]

    return _on_every_core(load, bitmaps)


def _enlarged(scan: Path) -> Image.Image | None:
    with Image.open(scan) as page:
        if page.height >= COARSE:
            return None
        grey = page.convert("L").resize((2 * page.width, 2 * page.height))
    grey.format = "BMP"  # pytesseract would spend time on a PNG.
    return grey


def _text_layers(pdf: Path) -> list[str]:
    return [page.text for page in find_truth(pdf) or ()]


def _on_every_core(load: Callable[[], Read], scans: list[Path]) -> Result:
    forking, cores = get_context("fork"), usable_cores()
    warm = forking.Barrier(cores + 1)
    with forking.Pool(cores, _warm_up, (load, scans[0], warm)) as pool:
        warm.wait(timeout=60)
        with clock() as cost:
            pages = pool.map(_timed, scans, chunksize=1)
    return [text for text, _ in pages], Cost(sum(cpu for _, cpu in pages), cost.wall)


def _warm_up(load: Callable[[], Read], scan: Path, warm: Any) -> None:
    global _read
    _read = load()
    _read(scan)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # Leptonica is talkative.
    warm.wait()


def _timed(scan: Path) -> tuple[str, float]:
    with clock() as cost:
        text = _read(scan)
    return text, cost.cpu
