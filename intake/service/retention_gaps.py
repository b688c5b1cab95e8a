"""Records of messages that Kafka's retention deleted before a role had processed them."""

from typing import Literal, Self

from aiokafka import TopicPartition

from intake.contract import Message
from intake.kafka.topics import Role
from intake.store import Store

GAP_DIRECTORY = "retention/gaps"


class RetentionGap(Message):
    format_version: Literal[1] = 1
    role: Role
    topic: str
    partition: int
    first_offset: int
    last_offset: int

    @classmethod
    def from_offsets(cls, role: Role, partition: TopicPartition, offsets: range) -> Self:
        return cls(
            role=role, **partition._asdict(), first_offset=offsets[0], last_offset=offsets[-1]
        )

    @property
    def offset_count(self) -> int:
        return self.last_offset - self.first_offset + 1

    @property
    def name(self) -> str:
        return f"{self.topic}-{self.partition}-{self.first_offset}-{self.last_offset}"


def save_gap(gap: RetentionGap, store: Store) -> bool:
    """Returns False if the gap was already recorded."""
    key = f"{GAP_DIRECTORY}/{gap.name}.json"
    if is_new := store.size(key) is None:
        store.put(key, gap.encoded())
    return is_new


def list_gaps(store: Store) -> list[RetentionGap]:
    """The gaps that no operator has acknowledged."""
    records = filter(None, map(store.find, store.keys(GAP_DIRECTORY)))
    return [RetentionGap.model_validate_json(record) for record in records]


def acknowledge_gaps(store: Store) -> list[RetentionGap]:
    """Remove the recorded gaps and return them."""
    gaps = list_gaps(store)
    for gap in gaps:
        store.remove(f"{GAP_DIRECTORY}/{gap.name}.json")
    return gaps
