"""Review of an output folder.

A decision is safe once its batch is archived in the folder. The results follow in the background,
and a mark under `pending/` stands until they have.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import lru_cache
from itertools import filterfalse, groupby
from pathlib import Path
from typing import Self

import structlog
from pydantic import ValidationError

from intake.assembly.decisions import RefusedError
from intake.assembly.events import Decision, Reading
from intake.assembly.fold import fold
from intake.assembly.state import Batch
from intake.errors import IntakeError
from intake.local.folder import lock
from intake.review.desk import BATCHES_IN_MEMORY, Snapshot
from intake.review.results import Results
from intake.review.run_bundles import find_run_bundles
from intake.run_files import JOURNAL, PENDING, REVIEW, RUN
from intake.service.queue import Overview
from intake.service.records import archive, archived_version, unarchive
from intake.settings import ReadSettings, Settings, load_settings
from intake.store import Store

REPORT_PAUSE_SECONDS = 2  # The report costs as much as the folder is large, so it waits for a lull.


class FolderDesk:
    def __init__(self, path: Path, settings: Settings | None = None) -> None:
        self._settings = settings or load_settings()
        self._results = Results(path, self._settings.model)
        self.store, self._own = self._results.store, Store(path / REVIEW)
        try:
            find_run_bundles(self._results.run, self._settings)
        except RefusedError as error:
            structlog.get_logger().warning(str(error))
        self.trouble: str | None = None
        self._lock, self._wake = threading.RLock(), threading.Event()
        self._latest = lru_cache(BATCHES_IN_MEMORY)(self._load)
        self._closing = False
        self._homes: dict[str, str] = {}
        self._written: dict[str, int] = {}  # The version of each batch that the results are at.
        with ExitStack() as resources:
            lock(resources.enter_context((path / JOURNAL).open("rb")), path)
            self._catch_up()
            self._overviews = self._survey()
            self._writer = resources.enter_context(ThreadPoolExecutor(1))
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Waits until the results say all that was decided."""
        with self._resources:
            self._closing = True
            self._wake.set()
            self._writer.shutdown()
            self._catch_up()

    def _survey(self) -> dict[str, Overview]:
        results, overviews = self._results, {}
        try:
            finished = [receipt.batch for receipt in results.receipts()] == [*results.run.batches]
            ran_at = self.store.modified(RUN)
            for key, lines in groupby(results.documents(), lambda each: each.batch_key):
                documents = [each for each in lines if each.status == "current"]
                overviews[key] = Overview.of(documents[0], ran_at, documents)
                self._homes |= {each.id: key for each in documents}
        except FileNotFoundError, ValidationError:
            finished = False
        if not finished:
            raise IntakeError(f"The run into {results.path} did not finish. Give it again first.")
        return overviews

    def queue(self) -> list[Overview]:
        return [each for each in self._overviews.values() if each.doubtful]

    def settled(self) -> list[Overview]:
        return [each for each in self._overviews.values() if not each.doubtful]

    def locate(self, document_id: str) -> str | None:
        return self._homes.get(document_id)

    def open(self, batch_key: str) -> Snapshot | None:
        with self._lock:
            return self._latest(batch_key)[0] if batch_key in self._overviews else None

    def _load(self, key: str) -> list[Snapshot]:
        """In a list, so that a decision can replace it where it is cached."""
        batch = unarchive(key, self._own) or self._results.as_run(self._overviews[key])
        return [Snapshot(batch, self._results.rules)]

    def decide(self, decision: Decision) -> Snapshot:
        key = decision.batch_key
        with self._lock:
            if not (seen := self.open(key)):
                raise RefusedError("The folder has no such batch.")
            outcome = fold(seen.batch, decision, seen.rules)
            if not outcome.changes:
                raise RefusedError(outcome.refusal)
            snapshot = Snapshot(seen.batch.after(outcome.changes), seen.rules).following(seen)
            self._own.put(f"{PENDING}/{key}", b"")
            archive(snapshot.batch, self._own)
            self._latest(key)[0] = snapshot
            closed_at = self._overviews[key].closed_at
            self._overviews[key] = Overview.of(decision, closed_at, snapshot.documents)
            self._homes |= {each.id: key for each in outcome.documents}
            self._wake.set()
            self._writer.submit(self._write_behind)
        return snapshot

    def _write_behind(self) -> None:
        try:
            if self._wake.is_set() and not self._closing:
                self._wake.clear()
                self._catch_up(pause=REPORT_PAUSE_SECONDS)
                self.trouble = None
        except Exception as error:
            cause = str(error) if isinstance(error, IntakeError) else type(error).__name__
            self.trouble = f"Decisions are kept, but the results could not be written: {cause}"
            structlog.get_logger().error("results not written", cause=cause)

    def _catch_up(self, pause: float = 0) -> None:
        keys = [mark.rpartition("/")[2] for mark in self._own.keys(PENDING)]
        for key in filter(self._is_behind, keys):
            with self._lock:
                (snapshot,) = self._latest(key)
            self._results.rewrite(snapshot)
            self._written[key] = snapshot.batch.progress.version
        if not keys or (pause and self._wake.wait(pause)):
            return
        self._results.rewrite_report()
        with self._lock:  # A decision may have come meanwhile.
            for key in filterfalse(self._is_behind, keys):
                self._own.remove(f"{PENDING}/{key}")

    def _is_behind(self, key: str) -> bool:
        with self._lock:
            return archived_version(key, self._own) != self._written.get(key)

    def get_read_settings(self, batch: Batch, reading: Reading) -> Settings:
        run = self._results.run
        options = {
            name: run.options[name] for name in run.options.keys() & ReadSettings.model_fields
        }
        bundles = find_run_bundles(run, self._settings)
        # Not through load_settings, where INTAKE_FIELDS would replace a `fields` of None.
        return load_settings(**dict(self._settings) | options).model_copy(update=bundles)
