"""Applies one partition of `intake.readings` to its batches.

A step folds, sends what came out, archives what closed, and only then writes to Redis. After a
crash at any point the same events meet the same state and give the same messages again.
"""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, NoReturn, Self

import structlog
from pydantic import ValidationError

from intake.assembly.events import EVENT, Event, Reading
from intake.assembly.fold import new_batch
from intake.assembly.state import Batch
from intake.kafka.clients import Outgoing
from intake.service.bundles import Bundles
from intake.service.context import Context
from intake.service.outcomes import apply_event, archive_batch, build_messages
from intake.service.records import PROGRESS, from_records, to_records, unarchive
from intake.service.redis_state import FencedError, Head, OpenBatch, RedisState
from intake.service.router import Router
from intake.service.routing_table import RoutingTable
from intake.service.tombstones import tombstone_of


class Logged(NamedTuple):
    offset: int
    time: float
    value: bytes | None


@dataclass
class Step:
    outgoing: list[Outgoing] = field(default_factory=list)
    changes: dict[str, Batch] = field(default_factory=dict)
    first_offsets: dict[str, int] = field(default_factory=dict)


@dataclass
class Partition:
    """What this process knows of the partition. After any error it is thrown away."""

    number: int
    context: Context
    redis: RedisState
    bundles: Bundles
    head: Head | None
    open: dict[str, OpenBatch]
    routing: RoutingTable
    batches: dict[str, Batch] = field(default_factory=dict)  # A cache, least recently used first.

    @classmethod
    async def load(
        cls, number: int, context: Context, redis: RedisState, bundles: Bundles, router: Router
    ) -> Self:
        head, open_batches = await redis.open_batches(number)
        routing = await router.get_table()  # Second, so that it is no older than the state.
        partition = cls(number, context, redis, bundles, head, open_batches, routing)
        if any(routing.get_partition(key) != number for key in open_batches):
            await partition._reset_state()  # Redis was rolled back to before the topic grew.
        return partition

    async def _reset_state(self) -> NoReturn:
        """Delete inconsistent state from Redis. The next attempt replays the log."""
        structlog.get_logger().warning("resetting inconsistent state", partition=self.number)
        unused_keys = [
            key
            for key in self.open
            if (home := self.routing.get_partition(key)) == self.number
            or key not in (await self.redis.open_batches(home))[1]
        ]
        await self.redis.reset_partition(self.number, unused_keys)
        raise FencedError

    def replay_point(self) -> int | None:
        offsets = [batch.first_offset for batch in self.open.values()]
        return min([*offsets, self.head.next_offset]) if self.head else None

    async def apply(self, messages: Sequence[Logged]) -> None:
        step, events = Step(), []
        for message in messages:
            try:
                event = EVENT.validate_json(message.value or b"")
            except ValidationError as error:
                place = f"Offset {message.offset} of readings partition {self.number}"
                step.outgoing.append(self.context.foreign(message.value, place, error))
                continue
            if (home := self.routing.get_partition(event.batch_key)) == self.number:
                events.append((message, event))
            else:
                forwarded = self.context.to("readings", event.batch_key, message.value or b"")
                step.outgoing.append(forwarded._replace(partition=home))
        deleted = {key for key in {e.batch_key for _, e in events} if not await self._fetch(key)}
        await asyncio.to_thread(
            self._fold, [(m, e) for m, e in events if e.batch_key not in deleted], step
        )
        await self.context.deliver(step.outgoing)
        await self._save(step, messages[-1].offset + 1)

    async def _fetch(self, key: str) -> bool:
        """Brings the batch into the cache if it exists. False if it has been deleted."""
        batch, store = self.batches.pop(key, None), self.context.store
        if not batch and key in self.open:
            head, records = await self.redis.records(self.number, key)
            if head != self.head:
                raise FencedError
            if PROGRESS not in records:
                await self._reset_state()
            batch = await asyncio.to_thread(from_records, records)
        if not batch:
            batch = await asyncio.to_thread(unarchive, key, store)
        if batch:
            self.batches[key] = batch
        return bool(batch) or not (await asyncio.to_thread(tombstone_of, key, store)).whole_batch

    def _fold(self, events: list[tuple[Logged, Event]], step: Step) -> None:
        for logged, event in events:
            key = event.batch_key
            if key not in self.batches and isinstance(event, Reading):
                self.batches[key] = new_batch(event)
            if not (batch := self.batches.get(key)):
                continue
            outcome = apply_event(self.context, self.bundles, batch, event, logged.time)
            step.outgoing += build_messages(self.context, outcome)
            if outcome.changes:
                step.changes.setdefault(key, Batch(batch.progress)).apply(outcome.changes)
                step.first_offsets.setdefault(key, logged.offset)

    async def _save(self, step: Step, next_offset: int) -> None:
        writes: dict[str, tuple[OpenBatch, dict[bytes, bytes | None]] | None] = {}
        for key, changes in step.changes.items():
            batch, before = self.batches[key], self.open.pop(key, None)
            if batch.progress.closed_at is not None:
                rules = self.bundles.rules(batch.progress.model)
                await asyncio.to_thread(archive_batch, batch, rules, self.context.store)
                writes[key] = None
                continue
            self.open[key] = OpenBatch(
                stream=batch.progress.stream,
                batch=batch.progress.batch,
                version=batch.progress.version,
                first_offset=before.first_offset if before else step.first_offsets[key],
                changed_at=time.time(),
            )
            writes[key] = self.open[key], to_records(changes if before else batch)
        self.head = await self.redis.write(self.number, self.head, next_offset, writes)

    def trim(self, room: int, keep_latest: bool) -> int:
        """Keeps the most recent open batches that fit in `room` pages. Gives the room left."""
        for age, (key, batch) in enumerate(reversed(list(self.batches.items()))):
            # The latest stays whatever its size: loading it for every page would be worse.
            if (keep_latest and not age) or (key in self.open and len(batch.readings) <= room):
                room -= len(batch.readings)
            else:
                del self.batches[key]
        return room
