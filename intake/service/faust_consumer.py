"""The commit fix. All that relies on Faust's private names is here, and its version is pinned.

Faust acknowledges a message once the agent has taken it, and also when it drops one in a rebalance.
Until a partition has a commit, its own commit also steps over unacknowledged offsets. So its
acknowledgements are off. An offset is committed only when every fetched message below it is done.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from aiokafka import TopicPartition
from aiokafka.errors import (
    CommitFailedError,
    IllegalStateError,
    KafkaError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
)
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from intake.service.ledger import Ledger

PREFETCH_PATIENCE_SECONDS = 60
GATHERED_BYTES = 2**18


class CommittedOnlyThread(driver.AIOKafkaConsumerThread):
    consumer: CarefulConsumer

    async def on_start(self) -> None:
        await super().on_start()
        fetcher = self._ensure_consumer()._fetcher
        # While one partition's messages wait here, aiokafka would ask for the others alone.
        # If they are empty, the broker holds that request for 1.5 s, and the busy one stalls.
        fetcher._prefetch_backoff = PREFETCH_PATIENCE_SECONDS
        if seconds := self.consumer.gather_seconds:
            fetcher._fetch_min_bytes = GATHERED_BYTES
            fetcher._fetch_max_wait_ms = round(seconds * 1000)

    def _create_consumer(self, loop: Any) -> Any:
        """A page in a transaction that its publisher aborted was never sent."""
        consumer = super()._create_consumer(loop)
        consumer._isolation_level = "read_committed"
        return consumer


class CarefulConsumer(driver.Consumer):
    reset_offset: Callable[[TopicPartition, int], Awaitable[int]]
    """Given a partition and a position that is not in its log, returns the offset to resume at."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.ledger = Ledger[TP]()
        self.gather_seconds = 0.0
        self._sent: dict[TP, int] = {}

    def _new_consumer_thread(self) -> CommittedOnlyThread:
        return CommittedOnlyThread(self, loop=self.loop, beacon=self.beacon)

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:
        try:
            records = await super()._getmany(active_partitions, timeout)
        except NoOffsetForPartitionError as error:
            await self._reset_positions({error.args[0]: None})
            return {}
        except OffsetOutOfRangeError as error:
            await self._reset_positions(error.args[0])
            return {}
        for partition, lot in records.items():
            self.ledger.fetched(TP(*partition), [record.offset for record in lot])
        if not records:  # Transactions leave offsets that hold no message.
            for partition, position in (await self._thread.call_thread(self._positions)).items():
                self.ledger.passed(partition, position)
        self._read_offset.clear()  # Else Faust drops messages that it believes it has delivered.
        return records

    async def _reset_positions(self, positions: Mapping[TopicPartition, int | None]) -> None:
        """Replaces aiokafka's auto_offset_reset, which skips deleted messages without an error."""
        for partition, position in positions.items():
            offset = await self.reset_offset(partition, position or 0)
            if await self._thread.call_thread(self._seek_if_unchanged, partition, position, offset):
                self.ledger.skip_range(TP(*partition), range(position or 0, offset))

    async def _seek_if_unchanged(
        self, partition: TopicPartition, position: int | None, offset: int
    ) -> bool:
        """A rebalance may have revoked the partition or moved its position in the meantime."""
        consumer = self._thread._ensure_consumer()
        current = (await self._positions()).get(TP(*partition))
        if partition not in consumer.assignment() or current != position:
            return False
        consumer.seek(partition, offset)
        return True

    async def _positions(self) -> dict[TP, int]:
        subscription = self._thread._ensure_consumer()._subscription.subscription
        if not (assignment := subscription and subscription.assignment) or not assignment.active:
            return {}
        states = {TP(*partition): assignment.state_value(partition) for partition in assignment.tps}
        return {tp: state.position for tp, state in states.items() if state.has_valid_position}

    async def seek_to_committed(self) -> Mapping[TP, int]:
        committed = await super().seek_to_committed()
        self.ledger.resumed((tp, committed.get(tp) or 0) for tp in self.assignment())
        self._sent.clear()
        return committed

    def on_buffer_full(self, tp: TP) -> None:
        """A full buffer already blocks fetching. Pausing as well would stall it for a second."""

    async def commit(self, topics: Any = None, start_new_transaction: bool = True) -> bool:
        assigned = self.assignment()
        due = {
            tp: offset
            for tp, offset in self.ledger.positions().items()
            if tp in assigned and offset != self._sent.get(tp)
        }
        if due and await self._thread.call_thread(self._commit_in_thread, due):
            self._sent.update(due)
        return True

    async def _commit_in_thread(self, offsets: dict[TP, int]) -> bool:
        try:
            await self._thread._ensure_consumer().commit(
                {TopicPartition(*tp): offset for tp, offset in offsets.items()}
            )
        except (
            CommitFailedError,
            IllegalStateError,
        ):  # A rebalance: the next owner repeats a little.
            return False
        except KafkaError as error:
            if error.retriable:
                return False
            raise
        return True

    async def check_group(self) -> None:
        """Raises a fatal error of the consumer group, which Faust would sit on in silence."""

        async def check() -> None:
            coordinator.check_errors()

        if coordinator := self._coordinator():
            await self._thread.call_thread(check)

    async def leave_group(self) -> None:
        if coordinator := self._coordinator():
            await self._thread.call_thread(coordinator.close)

    def _coordinator(self) -> Any:
        """None until the consumer has connected."""
        return self._thread._consumer and self._thread._consumer._coordinator

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's livelock warnings go by its acknowledgements. We have a watchdog instead."""


class CarefulTransport(driver.Transport):
    Consumer = CarefulConsumer
