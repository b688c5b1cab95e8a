"""The memory of each process of `intake run`, as it goes through one long batch."""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from benchmarks.timing import print_head, print_row
from tests.reading.processes import children, peak_megabytes
from tests.support.command import INTAKE
from tests.support.data import link_scans, tobacco_pages

STEPS = 5


def watch(run, journal, count):
    """Prints the peaks so far after each fifth of the pages, and at the end."""
    done, step, peaks = 0, 1, {}
    while run.poll() is None and not journal.exists():
        time.sleep(0.1)
    with journal.open("rb") as lines:
        while step <= STEPS:
            time.sleep(0.2)
            done, ended = done + lines.read().count(b"\n"), run.poll() is not None
            for pid in [] if ended else [run.pid, *children(run.pid)]:
                peaks[pid] = peak_megabytes(pid) or peaks.get(pid)
            if ended or (step < STEPS and done >= count * step / STEPS):
                main, *workers = peaks.values()
                print_row([f"{done:,}", main, ", ".join(map(str, workers))])
                step = STEPS + 1 if ended else step + 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=10_000)
    count = parser.parse_args().pages
    with tempfile.TemporaryDirectory() as scratch:
        scans = link_scans(islice(cycle(tobacco_pages("val")), count), Path(scratch) / "scans")
        out = Path(scratch) / "out"
        print_head("Pages read", "Peak MB: main process", "each worker, with what they share")
        with subprocess.Popen([INTAKE, "run", scans, "--out", out], stdout=subprocess.PIPE) as run:
            watch(run, out / "readings.jsonl", count)
    sys.exit(run.returncode)
