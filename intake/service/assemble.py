"""The assemble role: `intake.readings` to `intake.assembled`, and recovery when Redis is behind."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from itertools import groupby
from pathlib import Path

import structlog
from aiokafka import AIOKafkaConsumer, TopicPartition
from faust.types import Message as KafkaMessage

from intake.kafka import clients
from intake.kafka.topics import Backlog, topic_name
from intake.service import metrics
from intake.service.bundles import Bundles
from intake.service.context import Context
from intake.service.partition import Logged, Partition
from intake.service.redis_state import FencedError, RedisState
from intake.service.replay_points import load_replay_point, save_replay_point
from intake.service.retention_monitor import RetentionMonitor
from intake.service.router import Router
from intake.service.routing_table import RoutingTable
from intake.service.split_batches import SplitBatchRepair
from intake.service.timeouts import Timeouts

CACHED_PAGES = 60_000
SWEEP_SECONDS = 5


class Assemble:
    lot_size = 500
    concurrency = 1
    gather_seconds = 0.2

    def __init__(
        self,
        context: Context,
        redis: RedisState,
        backlog: Backlog,
        retention: RetentionMonitor,
        scratch: Path,
    ) -> None:
        self._context, self._redis, self._backlog = context, redis, backlog
        self._bundles = Bundles(context.store, scratch)
        self._retention = retention
        repair = SplitBatchRepair(context, redis, backlog, self._bundles)
        self._router = Router(context, redis, backlog, repair)
        self._timeouts = Timeouts(context, backlog)
        self._partitions: dict[int, Partition] = {}
        self._replay_points: dict[int, int] = {}
        self._lock = asyncio.Lock()
        self._swept_at = 0.0

    async def handle(self, messages: Sequence[KafkaMessage]) -> None:
        routing = await self._context.patiently(self._router.get_table)
        # After a rebalance Faust may drop or repeat messages, so a lot can have jumps in it.
        ordered = sorted(messages, key=lambda message: message.partition)
        for _, group in groupby(enumerate(ordered), lambda p: (p[1].partition, p[1].offset - p[0])):
            run = [message for _, message in group]
            await self._advance(run[0].partition, run[0].offset, run, routing)

    async def tick(self, partitions: set[int]) -> None:
        if time.monotonic() - self._swept_at >= min(
            SWEEP_SECONDS, self._context.settings.idle_seconds / 2
        ):
            await self._context.patiently(lambda: self._sweep(partitions))
            self._swept_at = time.monotonic()

    async def _sweep(self, owned: set[int]) -> None:
        """Notices what no message announces: lost state, and batches that have gone quiet."""
        committed = {p.partition: n for p, n in (await self._backlog.positions("assemble")).items()}
        routing = await self._router.adopt_partition_count(len(committed))
        for number in sorted(owned):
            await self._advance(number, committed.get(number, 0), [], routing)
        async with self._lock:
            self._partitions = {n: p for n, p in self._partitions.items() if n in owned}
            open_batches = [batch for p in self._partitions.values() for batch in p.open.values()]
        await self.flush()
        metrics.OPEN_BATCHES.set(len(open_batches))
        await self._timeouts.close_silent(open_batches)

    async def flush(self) -> None:
        """Save the replay points that have moved."""
        async with self._lock:
            points = {n: p.replay_point() for n, p in self._partitions.items()}
        for number, point in points.items():
            if point is not None and point != self._replay_points.get(number):
                await asyncio.to_thread(save_replay_point, self._context, number, point)
                self._replay_points[number] = point

    async def _advance(
        self, number: int, offset: int, messages: list[KafkaMessage], routing: RoutingTable
    ) -> None:
        """Applies the log up to `offset`, if Redis lacks any of it, and then `messages`."""

        async def attempt() -> None:
            partition = self._partitions.pop(number, None)
            if (
                not partition
                or partition.routing.generation < routing.generation
                or partition.head != await self._redis.head(number)
            ):
                partition = await Partition.load(
                    number, self._context, self._redis, self._bundles, self._router
                )
            await self._catch_up(partition, offset)
            if messages:
                await partition.apply([Logged(m.offset, m.timestamp, m.value) for m in messages])
            self._partitions[number] = partition
            room = CACHED_PAGES
            for other in reversed(self._partitions.values()) if messages else ():
                room = other.trim(room, keep_latest=other is partition)

        async with self._lock:
            await self._context.patiently(lambda: _until_not_fenced(attempt))

    async def _catch_up(self, partition: Partition, offset: int) -> None:
        if partition.head:
            start = partition.head.next_offset
        elif offset:
            start = await asyncio.to_thread(load_replay_point, self._context, partition.number)
        else:
            return
        if start < offset:
            structlog.get_logger().warning(
                "replaying", partition=partition.number, start=start, end=offset
            )
            async with clients.consumer(self._context.settings) as consumer:
                await self._replay(consumer, partition, range(start, offset))
        if not partition.head or partition.head.next_offset < offset:
            partition.head = await self._redis.write(partition.number, partition.head, offset, {})

    async def _replay(
        self, consumer: AIOKafkaConsumer, partition: Partition, offsets: range
    ) -> None:
        place = TopicPartition(topic_name(self._context.settings, "readings"), partition.number)
        next_offset = offsets.start
        async for lot in clients.read_range(consumer, {place: offsets}):
            if lot:
                skipped = range(next_offset, lot[0].offset)
                await self._retention.check_skipped_offsets(place, skipped)
                await partition.apply([Logged(r.offset, r.timestamp / 1000, r.value) for r in lot])
                partition.trim(CACHED_PAGES, keep_latest=True)
                next_offset = lot[-1].offset + 1
        await self._retention.check_skipped_offsets(place, range(next_offset, offsets.stop))


async def _until_not_fenced(attempt: Callable[[], Awaitable[None]]) -> None:
    """Two owners may overlap for a moment. Each applies the same log, so either may win."""
    while True:
        try:
            return await attempt()
        except FencedError:
            await asyncio.sleep(0.1)
