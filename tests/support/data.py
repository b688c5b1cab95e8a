"""The public scans, and scoring text against them."""

import csv
import os
import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[2]
DATA = (ROOT / os.environ.get("INTAKE_DATA", "../shared/data")).resolve()


def tobacco_pages(split):
    with (DATA / "tobacco800" / "pages.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["split"] == split]
    return [DATA / "tobacco800" / row["file"] for row in rows]


def link_scans(scans, folder):
    """A batch of these files, in this order."""
    folder.mkdir()
    for number, scan in enumerate(scans):
        (folder / f"{number}{scan.suffix}").symlink_to(scan)
    return folder


def word_bag(text):
    return Counter(re.findall("[a-z0-9]+", text.lower()))


def word_f1(text, truth):
    return pooled_f1([text], [truth])


def pooled_f1(texts, truths):
    """Over all pages together. A word counts as right on its own page only."""
    pages = [(word_bag(text), word_bag(truth)) for text, truth in zip(texts, truths, strict=True)]
    right = sum((found & wanted).total() for found, wanted in pages)
    return 2 * right / sum(found.total() + wanted.total() for found, wanted in pages)
