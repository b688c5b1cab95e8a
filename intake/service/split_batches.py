"""Merges the batches that Intake 0.3.0 or earlier assembled on two partitions at once.

Each half has its own state and revision numbers, and neither can be trusted. The batch is built
again from its readings and closed, and its revisions continue from the ones already published.
A repair that is interrupted can run again.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

import structlog
from aiokafka import TopicPartition
from pydantic import ValidationError

from intake.assembly.documents import digest_of, publish, withdraw
from intake.assembly.events import EVENT, Deletion, Reading, Timeout
from intake.assembly.fold import new_batch
from intake.assembly.grouping import documents_of
from intake.assembly.receipts import make_receipt, receipt_of
from intake.assembly.rules import Outcome, Rejection
from intake.assembly.state import Batch, Draft, Edition
from intake.contract import Document, Position, Receipt, document_id
from intake.kafka import clients
from intake.kafka.fitting import whole
from intake.kafka.topics import Backlog
from intake.service.bundles import Bundles
from intake.service.context import Context
from intake.service.outcomes import apply_event, archive_batch, build_messages
from intake.service.published import load_latest_result, parse_result
from intake.service.records import unarchive
from intake.service.redis_state import RedisState
from intake.service.tombstones import tombstone_of

BY_REVISION = attrgetter("revision")


class TimedEvent(NamedTuple):
    timestamp: float
    event: Reading | Deletion | None  # None closes the batch.


class SplitBatchRepair:
    def __init__(
        self, context: Context, redis: RedisState, backlog: Backlog, bundles: Bundles
    ) -> None:
        self._context, self._redis, self._backlog, self._bundles = context, redis, backlog, bundles
        self._store = context.store

    async def repair_batches(
        self, keys: Collection[str], log: Mapping[TopicPartition, range]
    ) -> None:
        """Archive each batch of `keys` with its readings from `log` and Redis, and republish it."""
        events, queued = await self._load_events(keys, log), await self._load_queued_results(keys)
        for key in keys:
            if repaired := await asyncio.to_thread(self._repair, key, events[key], queued[key]):
                batch, outcome = repaired
                messages = await asyncio.to_thread(build_messages, self._context, outcome)
                await self._context.deliver(messages)
                rules = self._bundles.rules(batch.progress.model)
                await asyncio.to_thread(archive_batch, batch, rules, self._store)
                structlog.get_logger().warning("merged a split batch", batch_key=key)
        for partition in log:
            await self._redis.remove_batches(partition.partition, keys)

    async def _load_events(
        self, keys: Collection[str], log: Mapping[TopicPartition, range]
    ) -> dict[str, list[TimedEvent]]:
        events = defaultdict(list)
        async for record in clients.scan_records(self._context.settings, log, keys):
            with suppress(ValidationError):  # Assemble rejects it when it reaches that offset.
                if isinstance(event := EVENT.validate_json(record.value), Reading | Deletion):
                    events[event.batch_key].append(TimedEvent(record.timestamp / 1000, event))
        for partition in log:  # Redis may hold readings that have expired from the log.
            _, open_batches = await self._redis.open_batches(partition.partition)
            for key in open_batches.keys() & keys:
                _, records = await self._redis.records(partition.partition, key)
                events[key] += [
                    TimedEvent(open_batches[key].changed_at, Reading.model_validate_json(value))
                    for name, value in records.items()
                    if name.startswith(b"readings:")
                ]
        return events

    async def _load_queued_results(
        self, keys: Collection[str]
    ) -> dict[str, list[Document | Receipt]]:
        """The results on `intake.assembled` that publish has not committed."""
        positions, results = await self._backlog.positions("publish"), defaultdict(list)
        ends = await self._backlog.ends("publish")
        ranges = {p: range(positions.get(p, 0), end) for p, end in ends.items()}
        async for record in clients.scan_records(self._context.settings, ranges, keys):
            with suppress(ValidationError, FileNotFoundError):  # Not Intake's, or deleted.
                result = parse_result(record.value, record.headers)
                results[result.batch_key].append(whole(result, self._store))
        return results

    def _repair(
        self, key: str, events: Sequence[TimedEvent], queued: Sequence[Document | Receipt]
    ) -> tuple[Batch, Outcome] | None:
        """The merged batch and its new revisions, or None if its archive is already correct."""
        if tombstone_of(key, self._store).whole_batch:
            return None
        archived = unarchive(key, self._store)
        batch, rejections = self._rebuild_batch(archived, events)
        if not batch:
            return None
        outcome = self._revise_results(batch, archived, queued)
        if archived:
            if not outcome.documents and not outcome.receipt and batch.files == archived.files:
                return None
            version = max(batch.progress.version, archived.progress.version) + 1
            batch.progress = batch.progress.but(version=version)
        outcome.rejections = rejections
        return batch, outcome

    def _rebuild_batch(
        self, archived: Batch | None, events: Sequence[TimedEvent]
    ) -> tuple[Batch | None, list[Rejection]]:
        batch, rejections = None, []
        events = [*sorted(events, key=attrgetter("timestamp")), TimedEvent(time.time(), None)]
        if archived and (archived.progress.decisions or archived.progress.reused):
            batch = archived.after(Batch(archived.progress))  # Readings alone can't restore these.
        elif archived:
            closed_at = archived.progress.closed_at or 0
            events[:0] = (TimedEvent(closed_at, e) for e in [*Draft(archived).in_order(), None])
        for timestamp, event in events:
            if not batch and isinstance(event, Reading):
                batch = new_batch(event)
            if batch:
                progress = batch.progress
                close = Timeout(
                    stream=progress.stream, batch=progress.batch, version=progress.version
                )
                outcome = apply_event(
                    self._context, self._bundles, batch, event or close, timestamp
                )
                rejections += outcome.rejections
        return batch, rejections

    def _revise_results(
        self, batch: Batch, archived: Batch | None, queued: Sequence[Document | Receipt]
    ) -> Outcome:
        """Replace the batch's revision numbers with the published ones, and emit what differs."""
        documents = documents_of(batch, self._bundles.rules(batch.progress.model))
        batch.editions = {
            start: edition
            for start in batch.readings
            if (edition := self._find_published_edition(batch, start, archived, queued))
        }
        draft, outcome = Draft(batch), Outcome()
        for document in documents:
            outcome.documents += publish(draft, document)
        for start in sorted(batch.editions.keys() - {d.pages[0].position for d in documents}):
            outcome.documents += withdraw(draft, start)
        stored = load_latest_result(Receipt, f"receipts/{batch.progress.batch_key}", self._store)
        receipts = [result for result in (stored, *queued) if isinstance(result, Receipt)]
        latest = max(receipts, key=BY_REVISION, default=None)
        draft.update(receipts=latest.revision if latest else 0)
        if receipt_of(draft) != latest:
            outcome.receipt = make_receipt(draft)
        batch.apply(draft.changes)
        return outcome

    def _find_published_edition(
        self,
        batch: Batch,
        start: Position,
        archived: Batch | None,
        queued: Sequence[Document | Receipt],
    ) -> Edition | None:
        """Of two bodies of one revision, the stored one is the one that consumers receive."""
        id_ = document_id(batch.progress, start)
        stored = load_latest_result(Document, f"documents/{id_}", self._store)
        editions = [
            Edition(revision=d.revision, digest=digest_of(d) if d.status == "current" else None)
            for d in (stored, *queued)
            if isinstance(d, Document) and d.id == id_
        ]
        if archived and (edition := archived.editions.get(start)):
            editions.append(edition)
        return max(editions, key=BY_REVISION, default=None)
