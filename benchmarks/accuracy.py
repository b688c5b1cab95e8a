"""The tables of docs/reader.md.

    python -m benchmarks.accuracy [builtin] [tesseract] [teacher] [orientation]

The built-in reader goes through the `intake` command. The scans come from INTAKE_DATA.
"""

import csv
import json
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from PIL import Image

from benchmarks import known_pages, peers
from tests.support.command import intake, run
from tests.support.data import DATA, ROOT, tobacco_pages

SETS = ROOT / ".build" / "known-pages"
CONTRACTS = 10
UNREADABLE = "other scripts", "half in another script", "ruined"
TURNS = (0, 90, 180, 270)
# The pages that were scanned sideways, with the clockwise turn that rights their main text.
# Model-labelled from contact sheets of all 200. The rest are upright.
SIDEWAYS = {
    "sfp41a00-page5_4": 270,
    "sfp41a00-page5_7": 270,
    "sik65f00_2": 270,
    "skj51f00_2": 90,
    "thi93f00_2": 90,
}


def pages(scans: Path) -> Iterator[dict[str, Any]]:
    with TemporaryDirectory() as out:
        for document in run(scans, "--no-pdf", out=Path(out)):
            yield from document["pages"]


def readable_sets() -> dict[str, Path]:
    if not (SETS / "done").exists():
        files = sorted((DATA / "contracts").glob("*.pdf"))[:CONTRACTS]
        known_pages.write_sets(known_pages.contracts(files), SETS)
        known_pages.write_sets(known_pages.declarations(SETS), SETS)
        (SETS / "done").touch()
    names = *(f"contracts, {name}" for name in known_pages.DEGRADED), *known_pages.LANGUAGES
    return {"FUNSD": DATA / "funsd" / "testing_data" / "images"} | {n: SETS / n for n in names}


def builtin() -> None:
    sets = readable_sets() | {name: SETS / name for name in UNREADABLE}
    scores = json.loads(intake("evaluate", "--ocr", *sets.values(), "--json").stdout)
    for name, folder in sets.items():
        print(f"builtin, {name}: {scores[str(folder)]}")
    timed = peers.score_peer(peers.builtin("eng"), sets["contracts, 200 dpi"])
    print(f"builtin, contracts, 200 dpi: {timed['cpu_seconds_a_page']} CPU seconds a page")
    with (DATA / "rvl-cdip" / "pages.csv").open() as stream, TemporaryDirectory() as scans:
        for row in csv.DictReader(stream):
            if (row["class"], row["split"]) == ("handwritten", "val"):
                (Path(scans) / Path(row["file"]).name).symlink_to(DATA / "rvl-cdip" / row["file"])
        marks = [page.get("illegible", False) for page in pages(Path(scans))]
    print(f"builtin, handwritten: {sum(marks)} of {len(marks)} illegible")


def peer(name: str) -> None:
    os.environ["OMP_THREAD_LIMIT"] = "1"
    for group, folder in readable_sets().items():
        read = getattr(peers, name)(group if group in known_pages.LANGUAGES else "eng")
        print(f"{name}, {group}: {peers.score_peer(read, folder)}", flush=True)


def orientation() -> None:
    """Every page is given at all four turns. None is left out, however little text it has."""
    files, wrong, illegible = tobacco_pages("val"), [], []
    for turn in TURNS:
        with TemporaryDirectory() as scans:
            for file in files:
                turned = Image.open(file).rotate(turn, expand=True)
                turned.save(Path(scans) / file.name, compression="group4")
            for page in pages(Path(scans)):
                name = Path(page["source"]).stem
                if page["rotation"] != (turn + SIDEWAYS.get(name, 0)) % 360:
                    wrong.append(name)
                if page.get("illegible") and not turn:
                    illegible.append(name)
    trials = len(TURNS) * len(files)
    print(f"orientation: {trials - len(wrong)} of {trials}; wrong: {dict(Counter(wrong))}")
    print(f"letters: {len(illegible)} of {len(files)} illegible: {illegible}")


if __name__ == "__main__":
    own = {"builtin": builtin, "orientation": orientation}
    for part in sys.argv[1:] or (*own, "tesseract", "teacher"):
        own[part]() if part in own else peer(part)
