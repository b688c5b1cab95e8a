"""Closes batches whose scanner has fallen silent, but never because of our own backlog."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from aiokafka import TopicPartition

from intake.assembly.events import Timeout
from intake.kafka.topics import Backlog, Role
from intake.service.context import Context
from intake.service.redis_state import OpenBatch


class Barrier(NamedTuple):
    """The offsets that `role` must commit before a batch's timeout can proceed."""

    role: Role
    offsets: dict[TopicPartition, int]


class Timeouts:
    """At a batch's deadline, waits for read and then assemble to reach the ends of their inputs.

    Read commits a page only after its reading is in the log, and assemble commits a reading only
    after forwarding it to the batch's partition. So any page sent in time lies before the timeout
    in that partition, and makes it void.
    """

    def __init__(self, context: Context, backlog: Backlog) -> None:
        self._context, self._backlog = context, backlog
        self._barriers: dict[OpenBatch, Barrier | None] = {}  # None once the timeout is sent.

    async def close_silent(self, open_batches: Sequence[OpenBatch]) -> None:
        cutoff = time.time() - self._context.settings.idle_seconds
        silent = {batch for batch in open_batches if batch.changed_at < cutoff}
        self._barriers = {batch: self._barriers[batch] for batch in silent & self._barriers.keys()}
        await self._set_barrier("read", [*silent - self._barriers.keys()])
        await self._set_barrier("assemble", await self._list_released("read"))
        for batch in await self._list_released("assemble"):
            event = Timeout(stream=batch.stream, batch=batch.batch, version=batch.version)
            await self._context.deliver(
                [self._context.to("readings", event.batch_key, event.encoded())]
            )
            self._barriers[batch] = None

    async def _set_barrier(self, role: Role, batches: Sequence[OpenBatch]) -> None:
        if batches:
            self._barriers |= dict.fromkeys(batches, Barrier(role, await self._backlog.ends(role)))

    async def _list_released(self, role: Role) -> list[OpenBatch]:
        """The batches that wait for `role`, and whose barrier it has passed."""
        waiting = {batch: b.offsets for batch, b in self._barriers.items() if b and b.role == role}
        positions = await self._backlog.positions(role) if waiting else {}
        return [
            batch
            for batch, offsets in waiting.items()
            if all(positions.get(partition, 0) >= end for partition, end in offsets.items())
        ]
