"""`intake run` beside other engines, on the same scans and cores, with the accuracy of each.

    python -m benchmarks.speed [--every N] [PEER ...]

Speed is measured on Tobacco800's validation scans, and word F1 on FUNSD's test forms with the same
settings. The peers' settings were chosen on the training pages of both sets.
"""

import argparse
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from subprocess import check_output
from tempfile import TemporaryDirectory

from benchmarks import engines
from benchmarks.timing import hardware, print_head, print_row
from intake.training.reading_scores import known_scans
from tests.support.data import DATA, pooled_f1, tobacco_pages, word_bag

Engine = Callable[[list[Path], Path], engines.Result]

# In each group Intake comes first, and the others are compared with it.
TEXT: dict[str, Engine] = {
    "`intake run --no-pdf`": partial(engines.intake, pdf=False),
    # Below 480 it loses most of a page's text. From 640 on, its F1 on FUNSD rises no more.
    **{
        f"PP-OCRv6 tiny (faster-paddle), detecting at {side} px": partial(
            engines.faster_paddle, side=side
        )
        for side in (480, 640, 960, 1600)
    },
    "Tesseract (tesserocr), a page as one block": partial(engines.tesserocr, segmentation=6),
    "Tesseract (tesserocr), with layout": partial(engines.tesserocr, segmentation=3),
    "Tesseract (pytesseract), with layout": engines.pytesseract,
}
PDFS: dict[str, Engine] = {
    "`intake run`, PDF/A": partial(engines.intake, pdf=True),
    "OCRmyPDF, plain PDF": engines.ocrmypdf,
}


def through(engine: Engine, scans: list[Path]) -> engines.Result:
    with TemporaryDirectory() as scratch:
        return engine(scans, Path(scratch))


def compare(group: dict[str, Engine], scans: list[Path], every: int) -> None:
    forms = known_scans(DATA / "funsd" / "testing_data" / "images")[::every]
    ours = None
    for name, engine in group.items():
        texts, cost = through(engine, scans)
        ours = ours or cost
        read, _ = through(engine, [form for form, _ in forms])
        print_row(
            [
                name,
                f"{cost.cpu / len(scans) * 1000:.0f} ms",
                f"{cost.cpu / ours.cpu:.1f}",
                f"{len(scans) / cost.wall:.1f}",
                f"{cost.wall / ours.wall:.1f}",
                round(sum(word_bag(text).total() for text in texts) / len(scans)),
                f"{pooled_f1(read, [truth.text for _, (truth,) in forms]):.3f}",
            ]
        )


def versions() -> str:
    tesseract = check_output(["tesseract", "--version"], text=True).splitlines()[0]
    packages = "intake-mailroom", "faster-paddle", "tesserocr", "pytesseract", "ocrmypdf"
    return ", ".join([*(f"{name} {version(name)}" for name in packages), tesseract])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="take every Nth page, for a trial")
    parser.add_argument("peers", nargs="*", help="only the peers with one of these in their name")
    options = parser.parse_args()
    scans = tobacco_pages("val")[:: options.every]
    print(f"{len(scans)} Tobacco800 validation scans on {hardware()}.\n{versions()}.")
    print_head(
        *("Engine", "CPU a page", "Times Intake's CPU", "Pages a second"),
        *("Times Intake's wall time", "Words found a page", "FUNSD word F1"),
    )
    for group in (TEXT, PDFS):
        wanted = "intake", *(options.peers or [""])
        chosen = {n: engine for n, engine in group.items() if any(part in n for part in wanted)}
        compare(chosen, scans, options.every)
