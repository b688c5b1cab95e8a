"""Publishes the files that appear in a folder.

Each file goes through four steps: it is copied, its position is written to a journal, the copy is
sent, and the file is moved aside. After a crash the journal's message is sent again, at the same
position and with the same bytes, which the service takes as the repeat that it is.
"""

import asyncio
import fcntl
import os
import shutil
import stat
import time
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Literal

import structlog
from aiokafka.errors import KafkaError

from intake.bundles import sha256_of
from intake.contract import Envelope, Message
from intake.errors import IntakeError, StoreError
from intake.kafka.arrivals import Arrivals
from intake.kafka.sending import Sender, new_batch_name
from intake.pages.folders import Listing, as_text, list_batch
from intake.scan_run import ScanRun
from intake.store import Store

STATE, JOURNAL, COPY = ".intake", "journal.json", "sending"
POLL_SECONDS = 0.5  # Network shares give no notice of a change, so the folder is polled.
RETRY_SECONDS = 5
STALE_SECONDS = 3600  # A batch left open for longer is not continued.


class OpenBatch(Message):
    latest: Envelope
    sent_at: float


class Journal(Message):
    format_version: Literal[1] = 1
    batches: dict[str, OpenBatch] = {}  # By sub-folder.
    sending: str | None = None  # The sub-folder whose latest message may not have arrived.
    file: bytes | None = None  # That message's file, relative to the hot folder.


class HotFolder:
    def __init__(
        self, folder: Path, done: Path, scan_run: ScanRun, arrivals: Arrivals, quiet_seconds: float
    ) -> None:
        self._folder, self._done, self._scan_run = folder, done, scan_run
        self._arrivals, self._quiet_seconds = arrivals, quiet_seconds
        self._state = Store(folder / STATE)
        self._copy = folder / STATE / COPY
        self._copy.parent.mkdir(exist_ok=True)
        self._lock = (folder / STATE / "lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise IntakeError(f"Another intake watch has {folder}.") from None
        self._journal = Journal.model_validate_json(self._state.find(JOURNAL) or "{}")

    async def watch(self, sender: Sender) -> None:
        await self._deliver(sender)
        await self._end_batches(sender, STALE_SECONDS, busy=set())
        while True:
            listing = list_batch(self._folder, leave_out=self._done)
            pending_files = self._arrivals.observe_files(listing.files)
            for _, files in groupby(pending_files, lambda file: file.parent):
                await self._send_whole(sender, listing, list(files))
            busy = {self._place(file) for file in pending_files}
            await self._end_batches(sender, self._quiet_seconds, busy)
            await asyncio.sleep(POLL_SECONDS)

    async def _send_whole(self, sender: Sender, listing: Listing, files: list[Path]) -> None:
        """The next file is decoded while one is sent. In its turn it is looked at again."""
        is_whole = self._arrivals.is_whole
        for index, file in enumerate(files):
            if not await asyncio.to_thread(is_whole, file):
                break  # Later pages wait, so that they keep their order.
            ahead = [asyncio.to_thread(is_whole, each) for each in files[index + 1 : index + 2]]
            await asyncio.gather(*ahead, self._send(sender, listing, file))

    def _place(self, file: Path) -> str:
        return as_text(file.parent.relative_to(self._folder).as_posix())

    async def _send(self, sender: Sender, listing: Listing, file: Path) -> None:
        try:
            self._state.upload(COPY, file)
        except FileNotFoundError:
            return
        place, source = self._place(file), listing.source(file)
        if batch := self._journal.batches.get(place):
            envelope = batch.latest.but(seq=batch.latest.seq + 1, source=source)
        else:
            name = new_batch_name(Listing(file.parent, [], 0).name)
            envelope = Envelope(batch=name, seq=1, source=source, **dict(self._scan_run))
        self._begin(place, envelope, os.fsencode(file.relative_to(self._folder)))
        await self._deliver(sender)

    async def _end_batches(self, sender: Sender, seconds: float, busy: set[str]) -> None:
        for place, batch in self._journal.batches.items():
            if place not in busy and time.time() - batch.sent_at > seconds:
                end = batch.latest.but(seq=batch.latest.seq + 1, last=True, source=None)
                self._begin(place, end, None)
                await self._deliver(sender)

    def _begin(self, place: str, envelope: Envelope, file: bytes | None) -> None:
        batches = self._journal.batches | {place: OpenBatch(latest=envelope, sent_at=time.time())}
        self._write(Journal(batches=batches, sending=place, file=file))

    async def _deliver(self, sender: Sender) -> None:
        journal = self._journal
        if journal.sending is None:
            return
        envelope = journal.batches[journal.sending].latest
        while True:
            try:
                await sender.send((envelope, self._copy if journal.file else None))
                break
            except (KafkaError, StoreError) as error:  # The files are safe where they are.
                structlog.get_logger().warning("waiting out an outage", cause=type(error).__name__)
                await asyncio.sleep(RETRY_SECONDS)
        if journal.file:
            self._move_aside(self._folder / os.fsdecode(journal.file), envelope)
        self._write(
            Journal(batches={k: b for k, b in journal.batches.items() if not b.latest.last})
        )
        self._state.remove(COPY)
        structlog.get_logger().info(
            "sent", batch=envelope.batch, seq=envelope.seq, last=envelope.last
        )

    def _move_aside(self, file: Path, envelope: Envelope) -> None:
        """A file that has changed since it was copied stays, and will be sent in its turn."""
        if file.exists() and sha256_of(file) == sha256_of(self._copy):
            target = self._done / envelope.batch / file.name
            if target.exists():  # The scanner has used the name before.
                target = target.with_name(f"{envelope.seq}-{file.name[-100:]}")
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, target)
            # A move keeps the scanner's mode, which only the file's owner may change.
            with suppress(OSError):
                mode = stat.S_IMODE(target.lstat().st_mode) & ~stat.S_IRWXO
                if not target.is_symlink():
                    target.chmod(mode)

    def _write(self, journal: Journal) -> None:
        self._state.put(JOURNAL, journal.encoded())
        self._journal = journal
