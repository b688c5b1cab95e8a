"""The record of which partition of `intake.readings` assembles each batch."""

from typing import Literal

from aiokafka.partitioner import murmur2
from pydantic import PositiveInt

from intake.contract import Message
from intake.errors import IntakeError
from intake.kafka.topics import topic_name
from intake.settings import Settings
from intake.store import Store


class RoutingTable(Message):
    format_version: Literal[1] = 1
    generation: int = 1
    partition_count: PositiveInt
    pinned: dict[str, int] = {}  # By batch key: batches that were active when the topic grew.

    def get_partition(self, batch_key: str) -> int:
        """Unless the batch is pinned, this is the partition that aiokafka's producer picks."""
        if batch_key in self.pinned:
            return self.pinned[batch_key]
        return int(murmur2(batch_key.encode()) & 0x7FFFFFFF) % self.partition_count


class RoutingStore:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._store, self._topic = store, topic_name(settings, "readings")
        self._key_prefix = f"replay/{settings.topic_prefix}-routing"

    def load_table(self) -> RoutingTable | None:
        saved = self._store.find(f"{self._key_prefix}.json")
        return RoutingTable.model_validate_json(saved) if saved else None

    def save_table(self, table: RoutingTable) -> None:
        self._store.put(f"{self._key_prefix}.json", table.encoded())

    def mark_superseded(self, table: RoutingTable) -> None:
        self._store.put(f"{self._key_prefix}-{table.generation}.superseded", b"")

    def is_superseded(self, table: RoutingTable) -> bool:
        return self._store.size(f"{self._key_prefix}-{table.generation}.superseded") is not None

    def check_partition_count(self, partition_count: int) -> None:
        """Raise if the topic lacks partitions that batches are routed to."""
        table = self.load_table()
        if table and partition_count < table.partition_count:
            raise IntakeError(
                f"The partition count of {self._topic} is {partition_count}, but the store "
                f"records {table.partition_count}. Check INTAKE_KAFKA_BOOTSTRAP and "
                f"INTAKE_STORE_URL, or run: intake topics --partitions {table.partition_count}"
            )
