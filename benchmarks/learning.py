"""How well `intake train` learns a customer's classes and an operator's corrections."""

import csv
import json
import shutil
import tempfile
import time
from pathlib import Path
from random import Random

from corpus.customer import OWN_CLASSES, write_classes
from intake.training.manifests import read_manifest
from tests.support.command import intake
from tests.support.data import DATA
from tests.training.operator import run_and_correct

CLASS_MEASURES = (
    "classified_documents",
    "class_accuracy",
    "tfidf_class_accuracy",
    "classes_to_review",
    "unreviewed_classes_right",
    "unknown_documents",
    "unknown_to_review",
)
SPLIT_MEASURES = "stream_pages", "first_next_accuracy", "documents_to_review"


def show(title, *arguments, env=None):
    [scores] = json.loads(intake(*arguments, "--json", env=env).stdout).values()
    found = (f"{n} {scores[n]:g}" for n in (*CLASS_MEASURES, *SPLIT_MEASURES) if n in scores)
    print(f"{title}: {', '.join(found)}", flush=True)


def manifest(path, columns, rows):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([columns, *rows])
    return path


def rvl_cdip(scratch, classes, each, seed):
    """The val pages of all 16 classes are scored, so those of the others count as unknown."""
    entries, chance = read_manifest(DATA.resolve() / "rvl-cdip"), Random(seed)
    rows = [(entry.file, entry.class_, "val") for entry in entries if entry.held_out]
    for class_ in chance.sample(sorted({entry.class_ for entry in entries}), classes):
        files = [entry.file for entry in entries if entry.class_ == class_ and not entry.held_out]
        rows += [(file, class_, "train") for file in chance.sample(files, each)]
    listed = manifest(scratch / "rvl.csv", ("file", "class", "split"), rows)
    out = scratch / f"rvl-{classes}-{seed}"
    show(f"RVL-CDIP, {classes} classes of {each}, seed {seed}", "train", listed, "--out", out)


def ten_a_class(scratch):
    """Timed with nothing in the cache."""
    write_classes(folder := scratch / "ten", OWN_CLASSES, 10, seed=0)
    (folder / "contract").mkdir()
    for contract in sorted(DATA.glob("contracts/*.pdf"))[2::3][:10]:
        shutil.copy(contract, folder / "contract")
    began, env = time.perf_counter(), {"XDG_CACHE_HOME": str(scratch / "cache")}
    show("Ten documents a class", "train", folder, "--out", scratch / "ten-model", env=env)
    print(f"That took {time.perf_counter() - began:.0f} s")


def corrections(scratch):
    """RVL-CDIP's training pages as one-page documents, and generated mail of unknown classes."""
    pages = [e for e in read_manifest(DATA.resolve() / "rvl-cdip") if not e.held_out]
    rows = [(e.file, e.file.stem, e.class_) for e in Random(0).sample(pages, 400)]
    unclassed = [(file, document, "") for file, document, _ in rows[200:]]
    columns = "file", "document", "class"
    loose = [
        manifest(scratch / f"{n}.csv", columns, r) for n, r in enumerate((rows[:200], unclassed))
    ]
    for seed in 1, 2:
        write_classes(scratch / f"mail-{seed}", OWN_CLASSES[:5], 12, seed)
    streams = {"loose pages": loose, "mail": (scratch / "mail-1", scratch / "mail-2")}
    for name, (corrected, held_out) in streams.items():
        results, model = run_and_correct(corrected, scratch / name), scratch / name / "model"
        intake("train", results, "--out", model)
        show(f"Held-out {name}, before", "evaluate", held_out)
        show(f"Held-out {name}, after", "evaluate", held_out, "--model", model)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        ten_a_class(Path(folder))
        for seed in range(3):
            rvl_cdip(Path(folder), classes=10, each=10, seed=seed)
        rvl_cdip(Path(folder), classes=12, each=120, seed=0)
        corrections(Path(folder))
