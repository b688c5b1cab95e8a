"""Reports the messages that Kafka's retention has deleted unprocessed, or soon will."""

import asyncio

import structlog
from aiokafka import TopicPartition
from aiokafka.errors import KafkaError

from intake.errors import StoreError
from intake.kafka.topics import INPUT_OF, Backlog, Role
from intake.service import metrics
from intake.service.context import Context
from intake.service.republish import request_full_republish
from intake.service.retention_gaps import RetentionGap, list_gaps, save_gap

METRICS_INTERVAL_SECONDS = 15


class RetentionMonitor:
    def __init__(self, context: Context, backlog: Backlog) -> None:
        self._context, self._backlog = context, backlog

    async def reset_offset(self, role: Role, partition: TopicPartition, position: int) -> int:
        """The offset at which a consumer resumes if `position` is not in the log.

        It is returned only after the skipped offsets are recorded, so no commit can hide them.
        """

        async def attempt() -> int:
            # A process that was paused has a stale position, which the next owner has passed.
            committed = (await self._backlog.get_committed_offsets(role)).get(partition, 0)
            start = (await self._backlog.get_start_offsets(role))[partition]
            if role != "assemble":  # Its position is the one in Redis, which it checks itself.
                await self._report_gap(role, partition, range(max(position, committed), start))
            return start

        return await self._context.patiently(attempt)

    async def check_skipped_offsets(self, partition: TopicPartition, offsets: range) -> None:
        """Report those of `offsets`, which gave a replay no message, that retention deleted."""
        if offsets:
            start = (await self._backlog.get_start_offsets("assemble"))[partition]
            await self._report_gap(
                "assemble", partition, range(offsets.start, min(offsets.stop, start))
            )

    async def _report_gap(self, role: Role, partition: TopicPartition, offsets: range) -> None:
        if not offsets:
            return
        gap, store = RetentionGap.from_offsets(role, partition, offsets), self._context.store
        if role == "publish":
            await asyncio.to_thread(request_full_republish, gap.name, store)
        if await asyncio.to_thread(save_gap, gap, store):
            metrics.EXPIRED_MESSAGES.labels(role).inc(gap.offset_count)
            metrics.RETENTION_GAPS.labels(role).inc()
            structlog.get_logger().error(
                "Kafka's retention deleted messages that this role still needed",
                **gap.model_dump(exclude={"format_version"}),
            )

    async def run(self) -> None:
        """Export the gauges of all roles, so that those of a stopped role are exported too."""
        for role in INPUT_OF:
            metrics.EXPIRED_MESSAGES.labels(role)
        while True:
            try:
                gaps = await asyncio.to_thread(list_gaps, self._context.store)
                for role in INPUT_OF:
                    metrics.RETENTION_GAPS.labels(role).set(sum(gap.role == role for gap in gaps))
                for role in INPUT_OF:
                    count = await self._backlog.count_expiring_messages(role)
                    metrics.EXPIRING_MESSAGES.labels(role).set(count)
            except (KafkaError, StoreError, TimeoutError) as error:
                structlog.get_logger().warning(
                    "retention metrics not updated", cause=type(error).__name__
                )
            await asyncio.sleep(METRICS_INTERVAL_SECONDS)
