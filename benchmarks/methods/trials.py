"""A trial is one training. Its scores are kept in a file, so the comparisons can be resumed."""

import json
import re
import time
from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple


class Trial(NamedTuple):
    """`run` gives a score for one or more of the row's columns."""

    table: str
    row: str
    variant: str
    seed: int
    run: Callable[[], dict[str, float]]

    def file(self, cache: Path) -> Path:
        name = f"{self.table} {self.row} {self.variant} {self.seed}"
        return cache / (re.sub(r"\W+", "-", name).lower() + ".json")

    def finish(self, cache: Path) -> None:
        began = time.process_time()
        result = {"scores": self.run(), "cpu_seconds": round(time.process_time() - began)}
        (partial := self.file(cache).with_suffix(".part")).write_text(json.dumps(result))
        partial.replace(self.file(cache))


def tables(trials: Iterable[Trial], cache: Path) -> str:
    """In Markdown: the mean and the standard deviation over the seeds that have finished."""
    lines = []
    finished = [trial for trial in trials if trial.file(cache).exists()]
    for table, its_trials in groupby(finished, lambda trial: trial.table):
        rows: dict[str, dict[str, list[float]]] = {}
        seconds = 0
        for trial in its_trials:
            result = json.loads(trial.file(cache).read_text())
            seconds += result["cpu_seconds"]
            for column, score in result["scores"].items():
                rows.setdefault(trial.row, {}).setdefault(column, []).append(100 * score)
        columns = list(dict.fromkeys(column for row in rows.values() for column in row))
        lines += ["", f"{table} ({seconds} s of CPU time)", ""]
        lines += [_line(["", *columns]), _line(["---"] * (1 + len(columns)))]
        lines += [
            _line([name, *(_cell(row.get(c)) for c in columns)]) for name, row in rows.items()
        ]
    return "\n".join(lines)


def _line(cells: list[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def _cell(scores: list[float] | None) -> str:
    if not scores:
        return ""
    spread = f" ± {stdev(scores):.1f}" if len(scores) > 1 else ""
    return f"{mean(scores):.1f}{spread} (n={len(scores)})"
