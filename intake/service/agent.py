"""One role as a Faust app: its own consumer group, and one agent that hands messages to a stage."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

import faust
from faust.types import TP, Message

from intake.errors import IntakeError
from intake.kafka.clients import tls_context
from intake.kafka.topics import INPUT_OF, Role, group_name, topic_name
from intake.service import metrics
from intake.service.faust_consumer import CarefulConsumer, CarefulTransport
from intake.service.retention_monitor import RetentionMonitor
from intake.settings import Settings

IDLE_STALL_TICKS, BUSY_STALL_TICKS = 90, 1800  # Ticks, not seconds: a paused process counts none.
METADATA_MAX_AGE_MS = 5000  # New partitions are assigned only after a metadata refresh.


class Stage(Protocol):
    lot_size: int
    """The most messages that one call takes."""
    concurrency: int
    """The most calls at a time. They begin in the order of the messages."""
    gather_seconds: float
    """How long the broker may gather messages. A lot costs little more than one message."""

    async def handle(self, messages: Sequence[Message]) -> None:
        """Returns once all that follows from the messages is safe in Kafka, Redis or the store."""

    async def tick(self, partitions: set[int]) -> None:
        """Called each second with the partitions that this process owns."""

    async def flush(self) -> None:
        """Called at shutdown, after the last message, to save what the next tick would have."""


class Agent:
    def __init__(
        self,
        role: Role,
        stage: Stage,
        retention: RetentionMonitor,
        settings: Settings,
        scratch: str,
    ) -> None:
        self._role, self._stage, self._retention = role, stage, retention
        self._app = _faust_app(role, stage, settings, scratch)
        self._inbox: asyncio.Queue[Message] = asyncio.Queue(stage.lot_size)
        self._handling: set[asyncio.Task[None]] = set()
        self._draining = False
        self.ready = False
        # With acks, Faust records every offset until its own commit, which never runs here.
        topic = self._app.topic(topic_name(settings, INPUT_OF[role]), allow_empty=True, acks=False)

        async def receive(stream: faust.StreamT[bytes]) -> None:
            async for event in stream.events():
                await self._inbox.put(event.message)

        self._app.agent(topic, name=role)(receive)

    @property
    def _consumer(self) -> CarefulConsumer:
        assert isinstance(self._app.consumer, CarefulConsumer)
        return self._app.consumer

    async def run(self) -> None:
        """Ends only by an error or by being cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._watch())  # First, for starting waits until the group is joined.
            self._consumer.gather_seconds = self._stage.gather_seconds
            self._consumer.reset_offset = partial(self._retention.reset_offset, self._role)
            await self._app.start()
            self.ready = True
            tasks.create_task(self._tick())
            free = asyncio.Semaphore(self._stage.concurrency)
            while await free.acquire():
                lot = [await self._inbox.get()]
                while len(lot) < self._stage.lot_size and not self._inbox.empty():
                    lot.append(self._inbox.get_nowait())
                if not self._draining:
                    self._handling.add(task := tasks.create_task(self._handle(lot)))
                    task.add_done_callback(self._handling.discard)
                    task.add_done_callback(lambda _: free.release())

    async def _handle(self, lot: list[Message]) -> None:
        with metrics.STAGE_SECONDS.labels(self._role).time():
            await self._stage.handle(lot)
        for message in lot:
            self._consumer.ledger.finished(TP(*message.tp), message.offset)

    async def _tick(self) -> None:
        while not self._draining:
            await self._stage.tick({tp.partition for tp in self._consumer.assignment()})
            await asyncio.sleep(1)

    async def _watch(self) -> None:
        """Liveness is progress: a fetched message that is never finished ends the process."""
        waited: dict[tuple[TP, int], int] = {}
        idle = 0
        while not self._app.should_stop or self._draining:
            await self._consumer.check_group()
            waited = {
                oldest: waited.get(oldest, 0) + 1 for oldest in self._consumer.ledger.oldest()
            }
            longest = max(waited.values(), default=0)
            idle = 0 if self._handling else idle + 1
            if min(idle, longest) > IDLE_STALL_TICKS or longest > BUSY_STALL_TICKS:
                raise IntakeError(f"The {self._role} role has stopped making progress.")
            metrics.LAG.labels(self._role).set(self._lag())
            metrics.HEARTBEAT.labels(self._role).set_to_current_time()
            await asyncio.sleep(1)
        raise IntakeError(f"The {self._role} role's consumer stopped: {self._app.crash_reason!r}")

    def _lag(self) -> int:
        consumer = self._consumer
        positions = consumer.ledger.positions()
        assigned = consumer.assignment() if positions else set()
        ends = {tp: consumer.highwater(tp) or 0 for tp in positions if tp in assigned}
        return sum(max(end - positions[tp], 0) for tp, end in ends.items())

    async def drain(self) -> None:
        """Takes no more messages, finishes those begun, and commits."""
        self._draining, was_ready, self.ready = True, self.ready, False
        if self._handling:
            await asyncio.wait(self._handling)
        if was_ready:
            await self._consumer.commit()
            await self._stage.flush()

    async def leave(self) -> None:
        """Gives the partitions up at once, not after the session's timeout."""
        await self._consumer.leave_group()


def _faust_app(role: Role, stage: Stage, settings: Settings, scratch: str) -> faust.App:
    credentials: Any = None
    context = tls_context(settings)
    if settings.kafka_protocol.startswith("SASL"):
        credentials = faust.SASLCredentials(
            username=settings.kafka_username,
            password=settings.kafka_password.get_secret_value(),
            mechanism=settings.kafka_mechanism,
            ssl_context=context,
        )
    elif context:
        credentials = faust.SSLCredentials(context)
    app = faust.App(
        group_name(settings, role),
        broker=[f"kafka://{server.strip()}" for server in settings.kafka_bootstrap.split(",")],
        broker_credentials=credentials,
        broker_commit_interval=1,
        broker_max_poll_records=max(stage.lot_size, 8),
        broker_session_timeout=settings.session_seconds,
        broker_heartbeat_interval=1,
        broker_request_timeout=max(settings.session_seconds, 70),
        consumer_auto_offset_reset="none",  # See CarefulConsumer._reset_positions.
        consumer_metadata_max_age_ms=METADATA_MAX_AGE_MS,
        consumer_max_fetch_size=2**20,
        stream_buffer_maxsize=max(stage.lot_size, 8),
        stream_wait_empty=False,  # A rebalance waits for nothing: the next owner repeats the work.
        key_serializer="raw",
        value_serializer="raw",
        topic_allow_declare=False,
        topic_disable_leader=True,
        table_standby_replicas=0,
        web_enabled=False,
        datadir=scratch,
        loop=asyncio.get_running_loop(),
    )
    app.transport = CarefulTransport(app.conf.broker_consumer, app, loop=app.loop)
    return app
