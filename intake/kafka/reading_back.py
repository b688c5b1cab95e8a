"""Reads what the service put out: documents, receipts and rejected messages."""

import asyncio
import hashlib
import json
from collections.abc import AsyncIterator, Mapping

from aiokafka import ConsumerRecord

from intake.kafka import clients
from intake.kafka.clients import Outgoing
from intake.kafka.headers import REJECTION_HEADERS
from intake.kafka.topics import Topic, partitions_of, require_topics, topic_name
from intake.settings import Settings
from intake.store import Store


async def records(
    settings: Settings, topic: Topic, *, follow: bool, only_new: bool = False
) -> AsyncIterator[ConsumerRecord]:
    async with clients.admin(settings) as admin:
        await require_topics(admin, settings, topic)
        partitions = await partitions_of(admin, topic_name(settings, topic))
    async with clients.consumer(settings) as consumer:
        ends = await consumer.end_offsets(partitions)
        starts = ends if only_new else await consumer.beginning_offsets(partitions)
        async for lot in clients.read_range(consumer, {p: range(starts[p], ends[p]) for p in ends}):
            for record in lot:
                yield record
        if follow:
            for partition, end in ends.items():
                consumer.seek(partition, end)
            async for record in consumer:
                yield record


async def whole_value(record: ConsumerRecord, settings: Settings) -> bytes:
    """The message itself, if it is whole or its record has been deleted."""
    whole = None
    if key := json.loads(record.value).get("record"):
        whole = await asyncio.to_thread(Store.shared(settings.store_url).find, key)
    return whole or record.value


def texts_of(record: ConsumerRecord) -> dict[str, str]:
    return {name: (value or b"").decode(errors="replace") for name, value in record.headers}


async def rejected(settings: Settings, wanted: Mapping[str, str]) -> AsyncIterator[ConsumerRecord]:
    """Those with the wanted headers, each once however often it was rejected."""
    seen = set()
    async for record in records(settings, "rejected", follow=False):
        texts = texts_of(record)
        digest = hashlib.sha256(
            repr(sorted(texts.items())).encode() + (record.value or b"")
        ).digest()
        if wanted.items() <= texts.items() and digest not in seen:
            seen.add(digest)
            yield record


async def resend(settings: Settings, wanted: Mapping[str, str], changes: Mapping[str, str]) -> int:
    count, topic = 0, topic_name(settings, "pages")
    async with clients.producer(settings) as producer:
        async for record in rejected(settings, wanted):
            headers = [(k, v) for k, v in record.headers if k not in (*REJECTION_HEADERS, *changes)]
            headers += [(name, text.encode()) for name, text in changes.items()]
            await clients.deliver(producer, [Outgoing(topic, None, record.value or b"", headers)])
            count += 1
    return count
