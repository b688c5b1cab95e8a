"""`intake run` on each kind of input, small and ten times as large, with and without PDFs.

python -m benchmarks.inputs [KIND ...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.kinds import KINDS, Kind
from benchmarks.timing import Cost, clock, hardware, print_head, print_row
from intake.training.reading_truth import find_truth
from tests.reading.printing import write_files
from tests.support.command import run
from tests.support.data import DATA, pooled_f1

TIMES = 10  # The large input is the small one so many times over.


def timed(kind: Kind, pages: list[bytes], option: str) -> tuple[list[str], Cost]:
    files = [kind.join(pages)] if kind.join else pages
    with TemporaryDirectory() as scratch:
        scans = write_files(Path(scratch) / "scans", {f"{n}": f for n, f in enumerate(files)})
        with clock() as cost:
            documents = run(scans, option, "--device", "cpu", out=Path(scratch) / "out")
    return [page["text"] for document in documents for page in document["pages"]], cost


def measures(kind: Kind, contract: Path) -> list[str]:
    pages, cells = [kind.page(contract, index) for index in range(kind.pages)], []
    for option in ("--no-pdf", "--pdf"):
        texts, small = timed(kind, pages, option)
        _, large = timed(kind, pages * TIMES, option)
        further = (large.cpu - small.cpu) / ((TIMES - 1) * kind.pages)
        cells += f"{small.wall:.1f} s, {large.wall:.1f} s", f"{further * 1000:.0f} ms"
    truth = [page.text for page in find_truth(contract)[: kind.pages]]
    return [*cells, f"{pooled_f1(texts, truth):.3f}" if kind.has_text else ""]


if __name__ == "__main__":
    contracts = sorted((DATA / "contracts").glob("*.pdf"), reverse=True)
    contract = next(file for file in contracts if len(find_truth(file)) > 2)
    print(f"A contract's pages on {hardware()}. The times include start-up.")
    columns = "Small, large", "CPU a further page"
    print_head("Input", "Pages", *columns, *(f"With PDFs: {name}" for name in columns), "Word F1")
    for name, kind in KINDS.items():
        if any(part in name for part in sys.argv[1:] or [""]):
            print_row([name, f"{kind.pages}, {TIMES * kind.pages}", *measures(kind, contract)])
