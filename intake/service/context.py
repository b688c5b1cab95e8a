"""What the stages share, and how they wait out an outage."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

import structlog
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError
from pydantic import ValidationError
from redis import RedisError

from intake.errors import IntakeError, StoreError
from intake.kafka import clients
from intake.kafka.clients import Headers, Outgoing
from intake.kafka.headers import RejectedError, rejection
from intake.kafka.topics import Topic, topic_name
from intake.service import metrics
from intake.settings import Settings
from intake.store import Store


@dataclass(frozen=True)
class Context:
    settings: Settings
    store: Store
    producer: AIOKafkaProducer

    def to(self, topic: Topic, key: str | None, value: bytes, headers: Headers = ()) -> Outgoing:
        return Outgoing(topic_name(self.settings, topic), key, value, headers)

    def rejection(self, why: RejectedError, value: bytes, headers: Headers) -> Outgoing:
        metrics.REJECTIONS.labels(why.reason).inc()
        structlog.get_logger().warning("rejected", reason=why.reason)
        return rejection(self.settings, self.store, why, value, headers)

    def foreign(self, value: bytes | None, place: str, error: ValidationError) -> Outgoing:
        """Sets aside a stray message on an inner topic. A later version's must not be skipped."""
        if any(p["loc"] and str(p["loc"][-1]).endswith("_version") for p in error.errors()):
            raise IntakeError(
                f"{place} was written by a later version of Intake. Upgrade this one."
            )
        why = RejectedError("not_ours", f"{place} was not written by Intake.")
        return self.rejection(why, value or b"", ())

    async def deliver(self, messages: Iterable[Outgoing]) -> None:
        await clients.deliver(self.producer, messages)

    async def patiently[Result](self, step: Callable[[], Awaitable[Result]]) -> Result:
        """Repeats a step while Kafka, Redis or the store is away, up to the limit."""
        first_failure, pause = None, 0.2
        while True:
            try:
                return await step()
            except (KafkaError, RedisError, StoreError, TimeoutError) as error:
                first_failure = first_failure or time.monotonic()
                cause = (
                    str(error)
                    if isinstance(error, StoreError)
                    else f"{type(error).__module__}.{type(error).__name__}"
                )
                if time.monotonic() - first_failure > self.settings.outage_seconds:
                    raise IntakeError(f"Gave up on an outage: {cause}") from None
                structlog.get_logger().warning("waiting out an outage", cause=cause)
                metrics.RETRIES.inc()
                await asyncio.sleep(pause := min(2 * pause, 5))
