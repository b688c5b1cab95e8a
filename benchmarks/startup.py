"""How long a user waits for the help, and for the results of one page."""

import tempfile
from statistics import median

from benchmarks.timing import clock
from tests.support.command import intake
from tests.support.data import tobacco_pages

REPEATS = 7


def show(title, commands):
    waits = []
    for command in commands:
        with clock() as cost:
            intake(*command)
        waits.append(cost.wall)
    print(f"{title}: median {median(waits):.2f} s, worst {max(waits):.2f} s")


if __name__ == "__main__":
    show("intake --help", [["--help"]] * REPEATS)
    with tempfile.TemporaryDirectory() as scratch:
        scans = enumerate(tobacco_pages("val")[:REPEATS])
        runs = [["run", scan, "--out", f"{scratch}/{number}"] for number, scan in scans]
        show("intake run of one page, with its PDF, from start to end", runs)
