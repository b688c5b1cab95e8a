"""Worker processes that can be killed, so that a page that hangs or crashes costs only itself."""

import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from intake.errors import IntakeError, UnreadableError
from intake.inference.lines import BEAT_SECONDS
from intake.inference.owner import Owner
from intake.inference.sessions import NetworkLoader, load_network
from intake.processes import Process, may_fork
from intake.reading.worker import Setup, built, work
from intake.settings import Limits

STARTUP_SECONDS, STARTUP_ATTEMPTS = 120, 3


def no_tools(load: NetworkLoader) -> None:
    """The setup for tasks that need nothing."""


class Workers[Tools]:
    """Each process has tools, built once with `setup`, and applies tasks to them.

    Both are pickled, so they come from a module that can be imported.
    With an `owner`, the processes' networks run there, and it is closed with them.
    """

    def __init__(
        self,
        setup: Callable[[NetworkLoader], Tools],
        count: int,
        limits: Limits,
        owner: Owner | None = None,
        start: bool = True,
    ) -> None:
        self.count = count
        self._setup, self._limits, self._owner = setup, limits, owner
        self._all: list[_Worker] = []
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self.start(count if start else 0)

    def start(self, most: int) -> None:
        """Where it can, it builds the tools here, once, and forks."""
        while len(self._all) < min(most, self.count):
            ready = partial(_given, self._tools) if may_fork() and not self._owner else None
            self._all.append(worker := _Worker(self._setup, self._limits, self._owner, ready))
            self._idle.put(worker)

    @cached_property
    def _tools(self) -> Any:
        return built(self._setup, load_network, self._limits.max_memory)

    def wait_until_ready(self) -> None:
        for worker in self._all:
            worker.ensure_ready()

    def run[Result](self, task: Callable[..., Result], *arguments: object) -> Result:
        """Waits for `task(tools, *arguments)`. A hang or a crash raises `UnreadableError`."""
        worker = self._idle.get()
        try:
            # The environment may be at fault, so the task is retried in a new process.
            # If that process fails its setup, IntakeError is raised and the page is not blamed.
            with suppress(_WorkerLostError):
                return worker.call(task, arguments)
            return worker.call(task, arguments)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._all:
            worker.retire()
        if self._owner:
            self._owner.close()


def _given[Tools](tools: Tools, load: NetworkLoader) -> Tools:
    return tools


class _WorkerLostError(UnreadableError):
    pass


class _Worker:
    def __init__(
        self, setup: Setup, limits: Limits, owner: Owner | None, forked_setup: Setup | None
    ) -> None:
        self._setup, self._limits, self._owner = setup, limits, owner
        self._retired = False
        self._life = threading.Lock()  # Another thread may retire it at any time.
        self._start(forked_setup)

    def _start(self, forked_setup: Setup | None = None) -> None:
        with self._life:
            self._refuse_if_retired()
            door = self._owner.door.fileno() if self._owner else None
            job = partial(work, forked_setup or self._setup, self._limits.max_memory, door)
            self._process = Process(job, [door] if door else [], fork=bool(forked_setup))
        self._ready, self._killed = False, False

    def ensure_ready(self) -> None:
        for _ in range(STARTUP_ATTEMPTS):
            # An idle worker says nothing, so what there is to read is its end.
            if self._killed or (self._ready and self._process.pipe.poll()):
                self._kill()
                self._start()
            with suppress(_WorkerLostError):
                if not self._ready:
                    self._reply(STARTUP_SECONDS)
                self._ready = True
                return
        raise IntakeError("A worker could not start. Is memory short (INTAKE_MAX_MEMORY)?")

    def call[Result](self, task: Callable[..., Result], arguments: tuple[object, ...]) -> Result:
        self.ensure_ready()
        self._process.send((task, arguments))
        return self._reply(self._limits.max_seconds)  # type: ignore[no-any-return]

    def _reply(self, seconds: float) -> Any:
        """A long wait for the owner doesn't count against the page."""
        deadline, waited = time.monotonic() + seconds, 0.0
        while True:
            kind, value = self._receive(deadline + waited - time.monotonic())
            if kind == "result":
                return value
            if kind == "error":
                raise value
            if kind == "crash":
                self._kill()
                raise _WorkerLostError("crashed", value)
            assert self._owner
            try:
                self._owner.attend(waited := waited + BEAT_SECONDS)
            except BaseException:  # The worker is still at this task.
                self._kill()
                raise

    def _receive(self, seconds: float) -> tuple[str, Any]:
        try:
            return self._process.receive(seconds)  # type: ignore[no-any-return]
        except TimeoutError:
            limit = self._limits.max_seconds
            lost = _WorkerLostError("timed_out", f"It took over {limit:g} s (INTAKE_MAX_SECONDS).")
        except EOFError:
            lost = _WorkerLostError("crashed", "Reading it ended the worker process.")
        self._kill()
        self._refuse_if_retired()
        raise lost

    def _refuse_if_retired(self) -> None:
        if self._retired:
            raise IntakeError("The workers were stopped.")

    def retire(self) -> None:
        self._retired = True
        self._kill()

    def _kill(self) -> None:
        with self._life:
            self._killed = True
            self._process.kill()
