"""Review of the running service. A decision goes into the log, and assemble applies it."""

import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import structlog
from aiokafka.errors import KafkaError
from anyio.from_thread import start_blocking_portal
from redis import RedisError

from intake.assembly.decisions import REOPENED, STALE, RefusedError
from intake.assembly.events import Decision, Reading
from intake.assembly.fold import fold
from intake.assembly.state import Batch
from intake.contract import KEY, Document
from intake.errors import IntakeError
from intake.fields.bundle import FieldBundle
from intake.kafka import clients
from intake.kafka.clients import Outgoing
from intake.kafka.topics import topic_name
from intake.labelling.bundle import Bundle
from intake.review.desk import BATCHES_IN_MEMORY, Snapshot
from intake.service.bundles import Bundles
from intake.service.queue import QUEUE, REVIEWED, Overview, note_batch, stored_rules
from intake.service.records import archived_version, unarchive
from intake.service.redis_state import redis_state
from intake.settings import Settings
from intake.store import Store

ANSWER_SECONDS, POLL_SECONDS = 15, 0.02
RECENT_BATCHES = 20
LISTED = "queue.json"  # The batches that 0.1.0 closed have been put in the queue.
UNCONFIRMED = (
    "The service has not confirmed this yet: Kafka, Redis or the assemble role is slow or away. "
    "It may still be applied. Load the batch again in a moment to see."
)
UNRECORDED_FIELD_BUNDLE = (
    "The batch has fields, but was read by Intake 0.3.0 or earlier, which did not store the field "
    "bundle. To rotate or replace a page, restart intake review with that bundle as --fields."
)


class ServiceDesk:
    trouble: str | None = None

    def __init__(self, settings: Settings) -> None:
        self._settings, self.store = settings, Store.shared(settings.store_url)
        self._rules = lru_cache(8)(partial(stored_rules, store=self.store))
        self._snapshot = lru_cache(BATCHES_IN_MEMORY)(self._load)
        self._overviews: dict[tuple[str, tuple[float, str]], Overview | None] = {}
        with ExitStack() as resources:
            enter = resources.enter_context
            self._loop = enter(start_blocking_portal())
            self._producer = enter(
                self._loop.wrap_async_context_manager(clients.producer(settings))
            )
            self._redis = enter(self._loop.wrap_async_context_manager(redis_state(settings)))
            scratch = Path(enter(TemporaryDirectory(prefix="intake-")))
            self._fetch_bundle = Bundles(self.store, scratch).fetch_bundle
            self._resources = resources.pop_all()
        threading.Thread(target=self._list_earlier_batches, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def _list_earlier_batches(self) -> None:
        try:
            if not self.store.size(LISTED):
                for folder in self.store.keys("archive"):
                    if batch := unarchive(Path(folder).name, self.store):
                        note_batch(batch, self._rules(batch.progress.model), self.store)
                self.store.put(LISTED, b'{"format_version":1}')
        except (IntakeError, FileNotFoundError) as error:
            self.trouble = "Older batches may be missing from the queue. Start review again."
            structlog.get_logger().error("earlier batches not listed", cause=str(error))

    def queue(self) -> list[Overview]:
        """Fetches only the lines that have changed since the last time."""
        known, stamps = self._overviews, list(self.store.stamps(QUEUE).items())
        with ThreadPoolExecutor(16) as pool:
            new = [stamp for stamp in stamps if stamp not in known]
            known = known | dict(zip(new, pool.map(self._overview, dict(new)), strict=True))
        self._overviews = current = {stamp: known[stamp] for stamp in stamps}
        return sorted(filter(None, current.values()), key=lambda each: each.closed_at)

    def settled(self) -> list[Overview]:
        stamps = self.store.stamps(REVIEWED)
        recent = sorted(stamps, key=stamps.__getitem__, reverse=True)[:RECENT_BATCHES]
        return [each for each in map(self._overview, recent) if each and not each.doubtful]

    def _overview(self, key: str) -> Overview | None:
        found = self.store.find(key)
        return Overview.model_validate_json(found) if found else None

    def locate(self, document_id: str) -> str | None:
        if not re.fullmatch(KEY, document_id):
            return None
        for key in self.store.keys(f"documents/{document_id}"):
            return Document.model_validate_json(self.store.get(key)).batch_key
        return next((o.batch_key for o in self.queue() if document_id in o.doubtful), None)

    def open(self, batch_key: str) -> Snapshot | None:
        version = archived_version(batch_key, self.store)
        return None if version is None else self._snapshot(batch_key, version)

    def _load(self, batch_key: str, version: int) -> Snapshot | None:
        batch = unarchive(batch_key, self.store)
        return Snapshot(batch, self._rules(batch.progress.model)) if batch else None

    def decide(self, decision: Decision) -> Snapshot:
        if not (seen := self.open(decision.batch_key)):
            raise RefusedError("The batch has been deleted.")
        # Assemble can't tell us why it refuses, but the same fold can.
        if refusal := fold(seen.batch, decision, seen.rules).refusal:
            raise RefusedError(refusal)
        try:
            self._loop.call(self._send_and_wait, decision)
        except KafkaError, RedisError, TimeoutError:
            raise IntakeError(UNCONFIRMED) from None
        now, version = self.open(decision.batch_key), decision.version
        if now and any(entry and entry.id == decision.id for entry in now.batch.history.values()):
            return now.following(seen) if now.batch.progress.version == version + 1 else now
        raise RefusedError(STALE)

    async def _send_and_wait(self, decision: Decision) -> None:
        """Until the archive has moved on, be it by this decision or by an event before it."""
        key, topic = decision.batch_key, topic_name(self._settings, "readings")
        async with asyncio.timeout(ANSWER_SECONDS):
            if await self._redis.is_open(key):
                raise RefusedError(REOPENED)
            await clients.deliver(self._producer, [Outgoing(topic, key, decision.encoded())])
            while await asyncio.to_thread(archived_version, key, self.store) == decision.version:
                # A late page that came after it, in one step, leaves the archive as it was.
                if await self._redis.is_open(key):
                    raise IntakeError(f"{REOPENED} Look then whether this was applied.")
                await asyncio.sleep(POLL_SECONDS)

    def get_read_settings(self, batch: Batch, reading: Reading) -> Settings:
        fields = self._settings.fields
        if reading.field_model:
            fields = self._fetch_bundle(reading.field_model, FieldBundle.files)
        elif not fields and any(
            r and r.fields and not r.field_model for r in batch.readings.values()
        ):
            raise RefusedError(UNRECORDED_FIELD_BUNDLE)
        model = self._fetch_bundle(batch.progress.model, Bundle.files)
        return self._settings.model_copy(update={"model": model, "fields": fields})
