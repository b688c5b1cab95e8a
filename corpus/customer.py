"""A customer's examples: a folder for each class, of kinds that the shipped labeller lacks."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

from PIL import Image

from corpus.filings import CLASSES, filings
from corpus.mail import KINDS
from corpus.phrases import Phrases
from corpus.scanner import Scanner
from corpus.stationery import Sheets
from corpus.style import Style

MAIL = {kind.write.__name__: kind for kind in KINDS if not kind.class_}
OWN_CLASSES = (*MAIL, *CLASSES)


def write_classes(folder: Path, classes: Sequence[str], each: int, seed: int) -> None:
    """Each document has its own sender, scanner and sub-folder."""
    for class_ in classes:
        for number in range(each):
            chance = Random(f"{seed} {class_} {number}")
            (document := folder / class_ / str(number)).mkdir(parents=True)
            scanner = Scanner.random(chance)
            for page, image in enumerate(_pages(class_, chance), 1):
                scanner.scan(image, document / str(page), chance)


def _pages(class_: str, chance: Random) -> Iterator[Image.Image]:
    if kind := MAIL.get(class_):
        sheets = Sheets(Style.random(chance), Phrases("en", chance), chance, serial=0)
        kind.write(sheets, chance.choice(kind.lengths))
        yield from sheets.finished()
    else:
        yield from next(pages for name, _, pages in filings(chance) if name == class_)
