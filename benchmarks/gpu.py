"""Pages a second of `intake run --no-pdf` on a GPU, and its results beside the CPU's."""

import argparse
import csv
import sys
import tempfile
from collections import Counter
from itertools import cycle, islice, pairwise
from pathlib import Path
from statistics import mean

from benchmarks.timing import clock, hardware, print_head, print_row
from tests.support.command import intake, json_lines
from tests.support.data import DATA, link_scans, tobacco_pages, word_bag

LEAST_AGREEMENT, WARM_SHARE = 0.995, 10


def run(scans, device, **env):
    """The pages of the documents, each with its document's id and class, and what it cost."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = link_scans(scans, Path(scratch) / "scans"), Path(scratch) / "out"
        with clock() as cost:
            intake("run", folder, "--out", out, "--no-pdf", "--device", device, env=env)
        documents = json_lines(out / "documents.jsonl")
    pages = [p | {"document": d["id"], "class": d["class"]} for d in documents for p in d["pages"]]
    return pages, cost


def measure_rate(device, count):
    """What a short run costs is taken from a long one's, which leaves out only the start."""
    scans = list(islice(cycle(tobacco_pages("train") + tobacco_pages("val")), count))
    (_, short), (_, long) = run(scans[: count // WARM_SHARE], device), run(scans, device)
    more = count - count // WARM_SHARE
    print(
        f"{device}, {hardware()}, {count:,} pages: {more / (long.wall - short.wall):.1f} pages a "
        f"second sustained, at {(long.cpu - short.cpu) / more * 1000:.1f} ms of CPU a page; "
        f"{count / long.wall:.1f} pages a second with the start"
    )


def read_validation(name, device, most, **env):
    with (DATA / name / "pages.csv").open() as stream:
        rows = [row for row in csv.DictReader(stream) if row["split"] == "val"][:most]
    return rows, run([DATA / name / row["file"] for row in rows], device, **env)[0]


def firsts(pages):
    return [True, *(before["document"] != page["document"] for before, page in pairwise(pages))]


def same(one, other):
    return mean(a == b for a, b in zip(one, other, strict=True))


def compare(device, most):
    print_head("Device", "Tobacco800 first/next accuracy", "RVL-CDIP class accuracy")
    bags = []
    for each in (device, "cpu"):
        documents, stream = read_validation("tobacco800", each, most)
        classes, singles = read_validation("rvl-cdip", each, most, INTAKE_MODEL_SPLITS="false")
        splitting = same(firsts(documents), firsts(stream))
        naming = same(*([page["class"] for page in pages] for pages in (classes, singles)))
        print_row([each, f"{splitting:.3f}", f"{naming:.3f}"])
        words = (word_bag(page["text"]) for page in stream + singles)
        bags.append(Counter((n, word) for n, bag in enumerate(words) for word in bag.elements()))
    f1 = 2 * (bags[0] & bags[1]).total() / (bags[0].total() + bags[1].total())
    print(f"\nWord F1 of {device} against cpu: {f1:.4f}; it should reach {LEAST_AGREEMENT}")
    return f1 >= LEAST_AGREEMENT


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cpu tries the benchmark itself")
    parser.add_argument("--pages", type=int, default=20_000, help="the length of the timed run")
    options = parser.parse_args()
    try:
        run(tobacco_pages("val")[:1], options.device)
    except AssertionError as refusal:
        sys.exit(f"Nothing was measured. {str(refusal).splitlines()[-1]}")
    measure_rate(options.device, options.pages)
    sys.exit(not compare(options.device, options.pages))
