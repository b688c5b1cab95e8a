"""A stream of modern business mail: senders in turn, each with one document or a run of them."""

import csv
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from random import Random
from typing import NamedTuple

from PIL import Image

from corpus import business, enclosures, prose, slips
from corpus.phrases import LANGUAGES, Phrases
from corpus.scanner import Scanner
from corpus.stationery import Sheets
from corpus.style import Style

TRAIN_SHARE = 0.82
SENDERS_A_SCANNER = 6


class Kind(NamedTuple):
    """`class_` is empty where none of RVL-CDIP's fits. Lengths and runs are drawn evenly."""

    write: Callable[[Sheets, int], None]
    class_: str
    weight: int
    lengths: tuple[int, ...]
    runs: tuple[int, ...]


KINDS = (
    Kind(prose.letter, "letter", 24, (1, 1, 1, 1, 2, 2, 2, 3, 4), (1, 1, 1, 1, 2, 3)),
    Kind(enclosures.covering_letter, "letter", 8, (2, 2, 3, 4), (1,)),
    Kind(business.invoice, "invoice", 18, (1, 1, 1, 1, 1, 2, 2, 3), (1, 1, 2, 3, 4)),
    Kind(business.order, "", 4, (1, 1, 1, 2), (1, 1, 2, 3)),
    Kind(business.statement, "", 10, (1, 2, 2, 3, 4), (1, 1, 2)),
    Kind(business.listing, "", 7, (1, 2, 2, 3, 4), (1, 1, 2)),
    Kind(business.form, "form", 9, (1, 1, 2, 3), (1, 1, 1, 2, 3)),
    Kind(prose.memo, "memo", 7, (1, 1, 2, 3), (1, 1, 2)),
    Kind(prose.email, "email", 7, (1, 1, 1, 2), (1, 1, 2)),
    Kind(prose.notice, "", 7, (1, 1, 1, 2), (1, 1, 2)),
    Kind(slips.slip, "", 24, (1,), (1, 1, 2, 2, 3)),
    Kind(prose.report, "", 7, (2, 3, 4), (1,)),
)


type Writer = Callable[[Random], Iterator[tuple[str, str, list[Image.Image]]]]
"""Gives one sender's documents: the kind, class and pages of each."""


def write_mail(folder: Path, pages: int, seed: int, writer: Writer | None = None) -> None:
    """Writes `pages` scans or a few more, and pages.csv. No sender is in both splits."""
    (folder / "images").mkdir(parents=True, exist_ok=True)
    rows: list[tuple[str, ...]] = []
    for sender in count():
        if len(rows) >= pages:
            break
        chance = Random(f"{seed} sender {sender}")
        scanner = Scanner.random(Random(f"{seed} scanner {sender // SENDERS_A_SCANNER}"))
        split = "train" if len(rows) < TRAIN_SHARE * pages else "val"
        for index, (kind, class_, sheets) in enumerate((writer or _documents)(chance), 1):
            name = f"{sender:03}-{index}-{kind}"
            for number, sheet in enumerate(sheets, 1):
                file = scanner.scan(sheet, folder / "images" / f"{name}-{number}", chance)
                rows.append((f"images/{file.name}", name, class_, split))
    with (folder / "pages.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("file", "document", "class", "split"), *rows])


def _documents(chance: Random) -> Iterator[tuple[str, str, list[Image.Image]]]:
    """One sender's. Some send two kinds on the same stationery, such as a letter and invoices."""
    style = Style.random(chance)
    say = Phrases(chance.choices(list(LANGUAGES), list(LANGUAGES.values()))[0], chance)
    weights = [kind.weight for kind in KINDS]
    for kind in chance.choices(KINDS, weights, k=chance.choice([1, 1, 1, 2])):
        for serial in range(chance.choice(kind.runs)):
            sheets = Sheets(style, say, chance, serial)
            kind.write(sheets, chance.choice(kind.lengths))
            yield kind.write.__name__, kind.class_, sheets.finished()
