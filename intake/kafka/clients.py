"""Connections to the broker."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError, StaleMetadata

from intake.errors import IntakeError
from intake.settings import Settings

Headers = Sequence[tuple[str, bytes | None]]

CONNECT_SECONDS = 15
LARGEST_VALUE = 900_000  # With headers, this keeps within a broker's default limit of 1 MiB.


class Outgoing(NamedTuple):
    topic: str
    key: str | None
    value: bytes
    headers: Headers = ()
    partition: int | None = None  # None leaves the choice to the producer.


def tls_context(settings: Settings) -> ssl.SSLContext | None:
    if not settings.kafka_protocol.endswith("SSL"):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
        if settings.kafka_certificate_file:
            context.load_cert_chain(settings.kafka_certificate_file)
    except OSError as error:
        raise IntakeError(f"Kafka's CA or certificate file can't be used: {error}.") from None
    return context


@asynccontextmanager
async def _connected(kind: Any, settings: Settings, **options: Any) -> AsyncIterator[Any]:
    if settings.kafka_protocol.startswith("SASL"):
        options["sasl_mechanism"] = settings.kafka_mechanism
        options["sasl_plain_username"] = settings.kafka_username
        options["sasl_plain_password"] = settings.kafka_password.get_secret_value()
    client = kind(
        bootstrap_servers=settings.kafka_bootstrap,
        client_id="intake",
        security_protocol=settings.kafka_protocol,
        ssl_context=tls_context(settings),
        **options,
    )
    try:
        try:
            await asyncio.wait_for(client.start(), CONNECT_SECONDS)
        except (KafkaError, OSError, ValueError) as error:
            raise IntakeError(
                f"Can't connect to Kafka at {settings.kafka_bootstrap} over "
                f"{settings.kafka_protocol} ({type(error).__name__}). Check INTAKE_KAFKA_*."
            ) from None
        yield client
    finally:
        # A client that has lost its broker would wait for it without end.
        stopping = client.close() if kind is AIOKafkaAdminClient else client.stop()
        await asyncio.wait([asyncio.ensure_future(stopping)], timeout=5)


def producer(settings: Settings) -> Any:
    """Not idempotent: that can wedge after an outage, and repeats do no harm here."""
    return _connected(AIOKafkaProducer, settings, acks="all", request_timeout_ms=30_000)


def consumer(settings: Settings) -> Any:
    """In no group: it reads where it is told to."""
    return _connected(
        AIOKafkaConsumer, settings, enable_auto_commit=False, auto_offset_reset="earliest"
    )


def admin(settings: Settings) -> Any:
    return _connected(AIOKafkaAdminClient, settings)


async def deliver(client: AIOKafkaProducer, messages: Iterable[Outgoing]) -> None:
    """Returns once the broker has acknowledged them all."""
    acknowledgements = []
    for topic, key, value, headers, partition in messages:
        if partition is not None:
            await _require_partition(client, TopicPartition(topic, partition))
        key_bytes = key.encode() if key else None
        acknowledgements.append(
            await client.send(topic, value, key_bytes, partition, headers=list(headers))
        )
    await asyncio.gather(*acknowledgements)


async def _require_partition(client: AIOKafkaProducer, partition: TopicPartition) -> None:
    """Refresh the producer's cached metadata if it predates `partition`."""
    if partition.partition not in await client.partitions_for(partition.topic):
        await client.client.force_metadata_update()
        if partition.partition not in await client.partitions_for(partition.topic):
            raise StaleMetadata(partition)


async def scan_records(
    settings: Settings, ranges: Mapping[TopicPartition, range], keys: Collection[str] | None = None
) -> AsyncIterator[ConsumerRecord]:
    """The records in `ranges` that the log still holds; if `keys` is given, only with those."""
    encoded_keys = {key.encode() for key in keys or ()}
    async with consumer(settings) as client:
        for partition in filter(ranges.get, ranges):  # Singly: an idle one would delay each fetch.
            async for records in read_range(client, {partition: ranges[partition]}):
                for record in records:
                    if keys is None or record.key in encoded_keys:
                        yield record


async def read_range(
    client: AIOKafkaConsumer, ranges: Mapping[TopicPartition, range]
) -> AsyncIterator[list[ConsumerRecord]]:
    """The records at these offsets that the log still holds, in lots."""
    client.assign(list(ranges))
    ends = await client.end_offsets(list(ranges))
    for partition, offsets in ranges.items():
        client.seek(partition, offsets.start)
        while await client.position(partition) < min(offsets.stop, ends[partition]):
            fetched = await client.getmany(partition, timeout_ms=1000, max_records=500)
            yield [record for record in fetched.get(partition, []) if record.offset in offsets]
