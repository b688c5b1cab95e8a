"""The clock that the speed benchmarks share, and their tables."""

import os
import platform
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from intake.cores import usable_cores


@dataclass
class Cost:
    """Seconds. CPU time is user and system time, with that of the children that have ended."""

    cpu: float = 0
    wall: float = 0


@contextmanager
def clock() -> Iterator[Cost]:
    cost, cpu, wall = Cost(), _cpu_seconds(), time.perf_counter()
    yield cost
    cost.cpu, cost.wall = _cpu_seconds() - cpu, time.perf_counter() - wall


def _cpu_seconds() -> float:
    return time.process_time() + os.times().children_user + os.times().children_system


def hardware() -> str:
    details = Path("/proc/cpuinfo")
    model = details.exists() and re.search(r"model name\s*: (.*)", details.read_text())
    return f"{usable_cores()} cores of {model[1] if model else platform.machine()}"


def print_head(*names: str) -> None:
    print()
    print_row(names)
    print_row(["---"] * len(names))


def print_row(cells: Sequence[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
