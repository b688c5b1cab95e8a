"""The read role: `intake.pages` to `intake.readings`."""

import asyncio
from collections.abc import Sequence
from typing import cast

from faust.types import Message

from intake.assembly.events import Reading
from intake.kafka.clients import Headers
from intake.kafka.headers import RejectedError
from intake.reading.stage import ReadStage
from intake.service import metrics
from intake.service.context import Context
from intake.service.planning import Job, Planner


class Read:
    lot_size = 1
    gather_seconds = 0.0

    def __init__(self, context: Context, stage: ReadStage) -> None:
        self._context, self._stage = context, stage
        self._planner = Planner(stage, context.store, context.settings)
        self.concurrency = 2 * stage.workers.count + 2

    async def tick(self, partitions: set[int]) -> None:
        pass

    async def flush(self) -> None:
        pass

    async def handle(self, messages: Sequence[Message]) -> None:
        (message,) = messages
        value, headers = message.value or b"", cast(Headers, message.headers or ())
        await self._context.patiently(lambda: self._handle(value, headers))

    async def _handle(self, value: bytes, headers: Headers) -> None:
        context = self._context
        try:
            job = await asyncio.to_thread(self._planner.plan, value, headers)
        except RejectedError as why:
            await context.deliver([await asyncio.to_thread(context.rejection, why, value, headers)])
            return
        if job:
            await context.deliver(context.to("pages", None, b"", part) for part in job.onward)
            readings = await asyncio.gather(
                *(asyncio.to_thread(self._read, job, n) for n in job.frames)
            )
            await context.deliver(
                context.to("readings", r.batch_key, r.but(hold=context.settings.hold).encoded())
                for r in readings
            )

    def _read(self, job: Job, frame: int) -> Reading:
        if not job.source.frame_count:
            return self._stage.bare_reading(job.envelope, "", frame, 0)
        reading = self._stage.read(job.envelope, job.source, frame, self._context.store)
        metrics.PAGES.labels(reading.page.error.code if reading.page.error else "read").inc()
        return reading
