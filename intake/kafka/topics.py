"""The topics, their creation, and how far each role has read."""

import asyncio
import time
from collections.abc import Collection
from typing import Literal, get_args

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code

from intake.errors import IntakeError
from intake.kafka import clients
from intake.settings import Settings

Topic = Literal["pages", "readings", "assembled", "documents", "batches", "rejected"]
Role = Literal["read", "assemble", "publish"]

INPUT_OF: dict[Role, Topic] = {"read": "pages", "assemble": "readings", "publish": "assembled"}
MOST_REPLICAS = 3
COORDINATOR_SECONDS = 60
LARGEST_PAGE_MESSAGE = 16 * 2**20  # So that most colour scans need no trip through the store.
DAY_MS = 86_400_000
EXPIRY_WARNING_FRACTION = 0.5  # Of a topic's retention.ms.


def topic_name(settings: Settings, topic: Topic) -> str:
    return f"{settings.topic_prefix}.{topic}"


def group_name(settings: Settings, role: Role) -> str:
    return f"{settings.topic_prefix}-{role}"


async def create_topics(settings: Settings, partitions: int, days: int) -> dict[str, bool]:
    """Whether each topic was made now. One that exists is left as it is."""
    async with clients.admin(settings) as admin:
        replicas = min(len((await admin.describe_cluster())["brokers"]), MOST_REPLICAS)
        config = {
            "retention.ms": str(days * DAY_MS),
            "min.insync.replicas": str(max(replicas - 1, 1)),
            # Retention goes by these times, and a scanner's clock may be years out.
            "message.timestamp.type": "LogAppendTime",
        }
        special = {topic_name(settings, "pages"): {"max.message.bytes": str(LARGEST_PAGE_MESSAGE)}}
        names = [topic_name(settings, topic) for topic in get_args(Topic)]
        response = await admin.create_topics(
            [
                NewTopic(name, partitions, replicas, topic_configs=config | special.get(name, {}))
                for name in names
            ]
        )
    made = {}
    for name, code, *_ in response.topic_errors:
        if code and for_code(code) is not TopicAlreadyExistsError:
            raise IntakeError(f"Kafka refused to create {name}: {for_code(code).message}.")
        made[name] = not code
    return {name: made[name] for name in names}


async def grow_topics(
    settings: Settings, names: Collection[str], partition_count: int
) -> dict[str, int]:
    """Grow the roles' input topics among `names`. Returns the previous count of each that grew.

    The output topics keep their count, so that each key stays on one partition for consumers.
    """
    inputs = [name for t in INPUT_OF.values() if (name := topic_name(settings, t)) in names]
    async with clients.admin(settings) as admin:
        counts = {name: len(await partitions_of(admin, name)) for name in inputs}
        smaller = {name: count for name, count in counts.items() if count < partition_count}
        if smaller:
            await admin.create_partitions(dict.fromkeys(smaller, NewPartitions(partition_count)))
    return smaller


async def require_topics(admin: AIOKafkaAdminClient, settings: Settings, *topics: Topic) -> None:
    existing = await admin.list_topics()
    for name in (topic_name(settings, topic) for topic in topics):
        if name not in existing:
            raise IntakeError(f"The topic {name} does not exist. Run: intake topics")


async def partitions_of(admin: AIOKafkaAdminClient, name: str) -> list[TopicPartition]:
    (description,) = await admin.describe_topics([name])
    if description["error_code"]:
        raise for_code(description["error_code"])(name)
    return sorted(TopicPartition(name, entry["partition"]) for entry in description["partitions"])


async def committed_offsets(
    admin: AIOKafkaAdminClient, settings: Settings, role: Role
) -> dict[TopicPartition, int]:
    """A new broker makes its offsets topic only when asked, and has no answer until it is done."""
    deadline = time.monotonic() + COORDINATOR_SECONDS
    while True:
        try:
            found = await admin.list_consumer_group_offsets(group_name(settings, role))
            return {partition: entry.offset for partition, entry in found.items()}
        except KafkaError as error:
            if not error.retriable or time.monotonic() > deadline:
                raise
        await asyncio.sleep(0.3)


class Backlog:
    def __init__(
        self, settings: Settings, admin: AIOKafkaAdminClient, consumer: AIOKafkaConsumer
    ) -> None:
        self._settings, self._admin, self._consumer = settings, admin, consumer

    async def list_partitions(self, role: Role) -> list[TopicPartition]:
        return await partitions_of(self._admin, topic_name(self._settings, INPUT_OF[role]))

    async def ends(self, role: Role) -> dict[TopicPartition, int]:
        """The offsets that the next messages on the role's input will get."""
        return dict(await self._consumer.end_offsets(await self.list_partitions(role)))

    async def get_start_offsets(self, role: Role) -> dict[TopicPartition, int]:
        """The lowest offsets on the role's input that retention has not deleted."""
        return dict(await self._consumer.beginning_offsets(await self.list_partitions(role)))

    async def get_committed_offsets(self, role: Role) -> dict[TopicPartition, int]:
        """The offsets that the role's group has committed. Other partitions are absent."""
        return await committed_offsets(self._admin, self._settings, role)

    async def positions(self, role: Role) -> dict[TopicPartition, int]:
        """The offsets below which the role has nothing left to do."""
        starts = await self.get_start_offsets(role)
        committed = await self.get_committed_offsets(role)
        return {p: max(start, committed.get(p, 0)) for p, start in starts.items()}

    async def count_expiring_messages(self, role: Role) -> int:
        """Count the unprocessed messages older than EXPIRY_WARNING_FRACTION of the retention."""
        if (retention_ms := await self._get_retention_ms(role)) < 0:  # Unlimited.
            return 0
        cutoff_ms = max(round(time.time() * 1000 - retention_ms * EXPIRY_WARNING_FRACTION), 0)
        ends = await self.ends(role)  # First: a message that arrives later is not old.
        recent = await self._consumer.offsets_for_times(dict.fromkeys(ends, cutoff_ms))
        positions = await self.positions(role)
        return sum(
            max((recent[p].offset if recent[p] else end) - positions.get(p, end), 0)
            for p, end in ends.items()
        )

    async def _get_retention_ms(self, role: Role) -> int:
        name = topic_name(self._settings, INPUT_OF[role])
        resource = ConfigResource(ConfigResourceType.TOPIC, name, {"retention.ms": None})
        (response,) = await self._admin.describe_configs([resource])
        (description,) = response.to_object()["resources"]
        if description["error_code"]:
            raise for_code(description["error_code"])(name)
        return int(description["config_entries"][0]["config_value"])
