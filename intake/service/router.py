"""Keeps the routing table current when `intake.readings` grows.

Producers partition by their own cached metadata, so they can disagree. Assemble alone decides: it
forwards each event to the partition that the table names. The table changes in three steps:

1. The current table is marked superseded. Assemble checks the mark after each fetch and waits.
2. The end offsets are read. Every message that is applied under the old table is below them.
3. Each batch with an event between a replay point and those offsets is pinned to its partition.

A batch therefore moves only if it is archived and no replay would apply any of its events again.
"""

import asyncio
from collections import defaultdict
from collections.abc import Mapping

import structlog
from aiokafka import TopicPartition

from intake.kafka import clients
from intake.kafka.topics import Backlog
from intake.service.context import Context
from intake.service.redis_state import RedisState
from intake.service.replay_points import load_replay_point
from intake.service.routing_table import RoutingStore, RoutingTable
from intake.service.split_batches import SplitBatchRepair

SAMPLE_MESSAGE_COUNT = 2000

type BatchLocations = dict[str, set[int]]
"""By batch key: the partitions that hold the batch's events or its open state."""


class Router:
    def __init__(
        self, context: Context, redis: RedisState, backlog: Backlog, repair: SplitBatchRepair
    ) -> None:
        self._context, self._redis, self._backlog, self._repair = context, redis, backlog, repair
        self._tables = RoutingStore(context.settings, context.store)
        self._table: RoutingTable | None = None

    async def get_table(self) -> RoutingTable:
        """A table that is valid for every message fetched before this call."""
        table = self._table
        while not table or await asyncio.to_thread(self._tables.is_superseded, table):
            async with self._redis.hold_lock("routing") as renew_lock:
                table = await asyncio.to_thread(self._tables.load_table)
                if not table or await asyncio.to_thread(self._tables.is_superseded, table):
                    table = await self._build_table(table)
                    await renew_lock()  # Raises if the lock expired, so only one table is saved.
                    await asyncio.to_thread(self._tables.save_table, table)
                    structlog.get_logger().info(
                        "recorded the partition count of the readings topic",
                        partition_count=table.partition_count,
                        pinned_batch_count=len(table.pinned),
                    )
            self._table = table
        return table

    async def adopt_partition_count(self, partition_count: int) -> RoutingTable:
        """As `get_table`, but first replace a table with fewer than `partition_count`."""
        table = await self.get_table()
        if partition_count <= table.partition_count:
            return table
        await asyncio.to_thread(self._tables.mark_superseded, table)
        return await self.get_table()

    async def _build_table(self, previous: RoutingTable | None) -> RoutingTable:
        ends = await self._backlog.ends("assemble")
        replayable = {
            p: range(await asyncio.to_thread(load_replay_point, self._context, p.partition), end)
            for p, end in ends.items()
        }
        locations = await self._locate_batches(replayable)
        table = RoutingTable(partition_count=len(ends))
        if previous:
            partition_count = max(len(ends), previous.partition_count)
            table = table.but(generation=previous.generation + 1, partition_count=partition_count)
            homes = {key: previous.get_partition(key) for key in locations}
        else:
            split_keys = await self._repair_split_batches(table, locations, ends)
            homes = {key: min(locations[key]) for key in locations.keys() - split_keys}
        pinned = {key: home for key, home in homes.items() if home != table.get_partition(key)}
        return table.but(pinned=pinned)

    async def _repair_split_batches(
        self, table: RoutingTable, active: BatchLocations, ends: Mapping[TopicPartition, int]
    ) -> set[str]:
        """Repair the batches that ran on two partitions before any table existed.

        The whole log is read only if the `active` batches or the oldest messages show that the
        topic has grown. Returns the keys of the repaired batches.
        """
        starts = await self._backlog.get_start_offsets("assemble")
        log = {p: range(starts[p], end) for p, end in ends.items()}
        oldest = await self._locate_batches({p: log[p][:SAMPLE_MESSAGE_COUNT] for p in log})
        samples = [*active.items(), *oldest.items()]
        if all(partitions == {table.get_partition(key)} for key, partitions in samples):
            return set()
        locations = await self._locate_batches(log)
        split_keys = {key for key, partitions in locations.items() if len(partitions) > 1}
        await self._repair.repair_batches(split_keys, log)
        return split_keys

    async def _locate_batches(self, ranges: Mapping[TopicPartition, range]) -> BatchLocations:
        locations: BatchLocations = defaultdict(set)
        for partition in ranges:
            _, open_batches = await self._redis.open_batches(partition.partition)
            for key in open_batches:
                locations[key].add(partition.partition)
        async for record in clients.scan_records(self._context.settings, ranges):
            if record.key:
                locations[record.key.decode(errors="replace")].add(record.partition)
        return locations
