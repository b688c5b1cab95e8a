"""Cuts and renders all that the networks learn from, in shards. Finished ones are kept."""

import gzip
import json
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path

import cv2

from reader_training.lines import Line, save_lines
from reader_training.proofreading import Proofreader
from reader_training.real_pages import Page, cut_lines, save_sheet, training_files
from reader_training.rendered_lines import Press
from reader_training.rendered_pages import Compositor

LINES, FOREIGN_LINES, SHEETS = 10_000, 1000, 55  # In a rendered shard.
PAGES = 200  # In a real one.


def teacher_labels(data: Path, cache: Path, workers: int) -> Path:
    """The data may come with the teacher's reading, which takes hours of CPU time to make."""
    for labels in (data / "lines.jsonl.gz", cache / "lines.jsonl.gz"):
        if labels.exists():
            return labels
    with _pool(workers) as pool:
        rows = pool.map(partial(_taught, data), training_files(data))
        labels.write_bytes(gzip.compress("\n".join(rows).encode()))
    return labels


def prepare(pages: list[Page], materials: Path, cache: Path, shards: int, workers: int) -> None:
    jobs: dict[str, Callable[[], None]] = {}
    for start in range(0, len(pages), PAGES):
        jobs[f"real-{start}"] = partial(_cut, pages[start : start + PAGES], start, materials, cache)
    for seed in range(shards):
        jobs[f"rendered-{seed}"] = partial(_render, seed, materials, cache)
    (done := cache / "done").mkdir(exist_ok=True)
    with _pool(workers) as pool:
        running = {
            name: pool.submit(job) for name, job in jobs.items() if not (done / name).exists()
        }
        for name, job in running.items():
            job.result()
            (done / name).touch()
            print(f"prepared {name}", flush=True)


def _pool(workers: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(workers, initializer=cv2.setNumThreads, initargs=(1,))


def _taught(data: Path, name: str) -> str:
    from reader_training.teacher import teacher

    lines = teacher().read(Page(data / name, False, []).image())
    rows = [{"box": strip, "text": text, "confidence": sure} for strip, text, sure in lines]
    return json.dumps({"file": name, "lines": rows})


def _cut(pages: list[Page], start: int, materials: Path, cache: Path) -> None:
    proofread = Proofreader(materials / "counts.json")
    kinds: dict[str, list[Line]] = defaultdict(list)
    for number, page in zip(count(start), pages):
        save_sheet(page, cache / "pages" / "real" / f"{number}.json")
        for kind, line in cut_lines(page, proofread):
            kinds[kind].append(line)
    for kind, lines in kinds.items():
        save_lines(lines, cache / "lines" / kind / f"{start}.json")


def _render(seed: int, materials: Path, cache: Path) -> None:
    press = Press(materials, seed)
    for kind, lines in (("rendered", LINES), ("foreign", FOREIGN_LINES)):
        rendered = (press.line(readable=kind == "rendered") for _ in range(lines))
        save_lines(rendered, cache / "lines" / kind / f"{seed}.json")
    for number in range(SHEETS):
        Compositor(press).sheet().save(cache / "pages" / "rendered" / f"{seed}-{number}.json")
