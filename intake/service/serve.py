"""Starts the roles, and ends the process on a signal or on the first error."""

import asyncio
import gc
import signal
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import structlog

from intake.errors import IntakeError
from intake.inference.sessions import onnx_runtime
from intake.kafka import clients
from intake.kafka.topics import Backlog, Role, Topic, require_topics
from intake.logs import hear_libraries
from intake.reading.stage import ReadStage
from intake.service import metrics
from intake.service.agent import Agent, Stage
from intake.service.assemble import Assemble
from intake.service.bundles import keep_bundle
from intake.service.context import Context
from intake.service.planning import RANGE_PAGES
from intake.service.publish import Publish
from intake.service.read import Read
from intake.service.redis_state import redis_state
from intake.service.retention_monitor import RetentionMonitor
from intake.service.routing_table import RoutingStore
from intake.settings import Settings
from intake.store import Store

DRAIN_SECONDS = 25
LEAVE_SECONDS = 5


async def serve(settings: Settings, roles: Collection[Role]) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stopping.set)
    agents: list[Agent] = []
    if settings.http_port:
        metrics.listen(
            settings.http_host,
            settings.http_port,
            lambda: bool(agents) and all(agent.ready for agent in agents),
        )
    async with AsyncExitStack() as resources:
        scratch = resources.enter_context(TemporaryDirectory(prefix="intake-"))
        stages, retention = await _stages(settings, roles, Path(scratch), resources)
        agents += [
            Agent(role, stage, retention, settings, scratch) for role, stage in stages.items()
        ]
        hear_libraries()
        gc.freeze()  # Each full collection would go through all that was imported.
        if list(stages) == ["assemble"]:  # And through open batches. No garbage here is large.
            gc.set_threshold(5000)
        structlog.get_logger().info("serving", roles=list(stages))
        await _run_until(stopping, agents, retention)
    structlog.get_logger().info("stopped")


async def _stages(
    settings: Settings, roles: Collection[Role], scratch: Path, resources: AsyncExitStack
) -> tuple[dict[Role, Stage], RetentionMonitor]:
    enter = resources.enter_async_context
    admin = await enter(clients.admin(settings))
    await require_topics(admin, settings, *get_args(Topic))
    redis = await enter(redis_state(settings)) if "assemble" in roles else None
    backlog = Backlog(settings, admin, await enter(clients.consumer(settings)))
    # Once pages have been read, a store that isn't there is a lost mount, not a first start.
    read_so_far = await backlog.get_committed_offsets("read")
    store = Store.shared(settings.store_url, not any(offset > 0 for offset in read_so_far.values()))
    RoutingStore(settings, store).check_partition_count(
        len(await backlog.list_partitions("assemble"))
    )
    context = Context(settings, store, await enter(clients.producer(settings)))
    retention = RetentionMonitor(context, backlog)
    stages: dict[Role, Stage] = {}
    if "read" in roles:
        stage = resources.enter_context(ReadStage(settings))
        keep_bundle(stage.bundle, context.store)
        if stage.fields:
            keep_bundle(stage.fields, context.store)
        stage.workers.wait_until_ready()
        stages["read"] = Read(context, stage)
    if redis:
        onnx_runtime()
        stages["assemble"] = Assemble(context, redis, backlog, retention, scratch)
    if "publish" in roles:
        stages["publish"] = Publish(context)
    # Enough that pages waiting for a worker never hold up another role's step.
    threads = sum(stage.concurrency for stage in stages.values()) * RANGE_PAGES
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(threads))
    return stages, retention


async def _run_until(
    stopping: asyncio.Event, agents: list[Agent], retention: RetentionMonitor
) -> None:
    running = [asyncio.create_task(agent.run()) for agent in agents]
    running.append(asyncio.create_task(retention.run()))
    signalled = asyncio.create_task(stopping.wait())
    try:
        await asyncio.wait([*running, signalled], return_when=asyncio.FIRST_COMPLETED)
        if signalled.done():
            await asyncio.wait(
                [asyncio.create_task(a.drain()) for a in agents], timeout=DRAIN_SECONDS
            )
        for task in running:
            if task.done():
                raise _first_cause(task.exception() or IntakeError("A role ended."))
    finally:
        for task in running:
            task.cancel()
        await asyncio.wait([asyncio.create_task(a.leave()) for a in agents], timeout=LEAVE_SECONDS)


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
