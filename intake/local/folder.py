"""The output folder of a run."""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Literal, Self

from pydantic import JsonValue, ValidationError

from intake.assembly.events import Reading
from intake.assembly.rules import ModelFacts
from intake.contract import Document, Message, Receipt, if_set
from intake.errors import IntakeError
from intake.local.journal import Journal
from intake.run_files import DOCUMENTS, JOURNAL, PENDING, RECEIPTS, RESULTS, REVIEW, RUN
from intake.store import Store


class Run(Message):
    """All that the results depend on."""

    format_version: Literal[1] = 1
    batches: tuple[str, ...]
    options: dict[str, JsonValue]
    facts: ModelFacts | None = if_set(None, "So that review needs no bundle.")
    input_hash: str | None = if_set(None, "Of the input files' names and bytes.")


def lock(journal: BinaryIO, folder: Path) -> None:
    """Until the journal is closed."""
    try:
        fcntl.flock(journal, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise IntakeError(f"Another run is writing to {folder}, or a review is.") from None


class OutputFolder:
    """A `reviewed` one is finished, and nothing is written to it."""

    def __init__(self, path: Path, run: Run, overwrite: bool) -> None:
        self.path = path
        self.store = Store(path, durable=False)
        with ExitStack() as files:
            if path.is_file():
                raise IntakeError(f"{path} is a file. --out takes a folder.")
            path.mkdir(parents=True, exist_ok=True)
            ours = self._is_ours()
            self._journal = files.enter_context((path / JOURNAL).open("a+b"))
            self.journal = Journal(self._journal, self.store)
            self.reviewed = ours and (path / REVIEW).exists()
            self._claim(run, overwrite, ours)
            mode = "rb" if self.reviewed else "wb"
            self._documents = files.enter_context((path / DOCUMENTS).open(mode))
            self._receipts = files.enter_context((path / RECEIPTS).open(mode))
            self._files = files.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def _is_ours(self) -> bool:
        """Not even --overwrite replaces another program's files of the same names."""
        described = self.store.find(RUN) or b""
        if all(
            f'"{field}"'.encode() in described for field in ("format_version", "batches", "options")
        ):
            return True
        # An empty journal is what a run leaves that was killed before it could say what it was.
        names = (RUN, REVIEW, *RESULTS, *([JOURNAL] if self.store.size(JOURNAL) else []))
        if taken := [self.path / name for name in names if (self.path / name).exists()]:
            raise IntakeError(f"{taken[0]} is not from a run. Choose another --out.")
        return False

    def _claim(self, run: Run, overwrite: bool, ours: bool) -> None:
        lock(self._journal, self.path)
        if self.reviewed and (overwrite or self._difference(run)):
            raise IntakeError(
                f"{self.path} holds operators' decisions, which this run would discard. "
                f"Choose another --out, or remove {self.path / REVIEW} and give --overwrite."
            )
        if self.reviewed and self.store.keys(f"{REVIEW}/{PENDING}"):
            raise IntakeError(
                f"A review of {self.path} ended before it had written its results. "
                f"Start it again: intake review {self.path}"
            )
        if ours and (overwrite or self._has_stale_page_counts(run)):
            self._journal.truncate(0)
            for name in RESULTS:
                self.store.remove(name)
        elif ours and (difference := self._difference(run)):
            raise IntakeError(
                f"{self.path} holds the results of a run with {difference}. "
                "Choose another --out, or replace them with --overwrite."
            )
        if not self.reviewed:
            self.store.put(RUN, run.encoded())

    def _read_previous_run(self) -> Run | None:
        try:
            return Run.model_validate_json((self.path / RUN).read_bytes())
        except ValidationError:
            return None

    def _has_stale_page_counts(self, run: Run) -> bool:
        """A file that crashed while opening counted as one page, and counts name the batches."""
        previous = self._read_previous_run()
        return bool(
            previous
            and previous.input_hash == run.input_hash
            and previous.batches != run.batches
            and not self._difference(run.but(batches=previous.batches))
            and self.journal.recover()[1]
        )

    def _difference(self, run: Run) -> str | None:
        if not (earlier := self._read_previous_run()):
            return "another format"
        if earlier.batches != run.batches:
            return "other scans"
        changed = [
            name for name, value in run.options.items() if earlier.options.get(name) != value
        ]
        return f"another setting of {changed[0]}" if changed else None

    def results(self) -> Iterator[Document | Receipt]:
        """What stands in a reviewed folder."""
        documents = map(Document.model_validate_json, self._documents)
        yield from (document for document in documents if document.status == "current")
        yield from map(Receipt.model_validate_json, self._receipts)

    def append(self, message: Reading | Document | Receipt) -> None:
        streams = {Reading: self._journal, Document: self._documents, Receipt: self._receipts}
        stream = streams[type(message)]
        stream.write(message.encoded() + b"\n")
        stream.flush()
