"""How many pages a training can take. A memory's fit holds several numbers for each pair."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from intake.cores import usable_memory
from intake.errors import IntakeError, UnreadableError
from intake.pages.decoding import open_file
from intake.reading.workers import Workers, no_tools
from intake.settings import Limits

FEW_PAGES, MOST_PAGES = 1000, 20_000  # A few are worth a try in any memory.
BYTES_AT_START, BYTES_A_PAGE, BYTES_A_PAIR = 1_200_000_000, 350_000, 32


def check_room(files: Sequence[Path], other_pages: int, limits: Limits) -> None:
    """Reads no page. A file is taken for one until it has been counted."""
    memory, limits = usable_memory(), Limits.model_validate(dict(limits))
    most = max(FEW_PAGES, bisect_right(range(1, MOST_PAGES + 1), memory, key=_bytes_needed))
    pages = other_pages + len(files)
    with closing(Workers(no_tools, 1, limits)) as workers:
        for file in files:
            if pages <= most:
                with suppress(UnreadableError):  # Reading will say what is wrong with it.
                    pages += workers.run(_page_count, file, limits) - 1
    if pages > most:
        cause = f" in {memory / 1e9:.1f} GB of memory" if most < MOST_PAGES else ""
        raise IntakeError(
            f"Training takes {most:,} pages at most{cause}, and was given {pages:,} or more. "
            "Give fewer, with every class among them."
        )


def _bytes_needed(pages: int) -> int:
    return BYTES_AT_START + BYTES_A_PAGE * pages + BYTES_A_PAIR * pages**2


def _page_count(tools: None, path: Path, limits: Limits) -> int:
    with closing(open_file(path, limits)) as file:
        return len(file)
