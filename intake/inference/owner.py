"""The one owner of a GPU: a process that runs all the workers' networks.

Workers reach it without the parent, whose interpreter has the pages to store and assemble.
"""

import socket
import threading
from functools import partial
from pathlib import Path
from typing import Literal

import structlog

from intake.errors import IntakeError
from intake.inference.batching import own
from intake.inference.sessions import (
    NetworkLoader,
    has_cuda_provider,
    load_network,
    onnx_runtime,
    require_cuda,
)
from intake.processes import Process

PATIENCE_SECONDS = 120  # For it to start, and for all that one page asks of it.


class Owner:
    """It proves itself by loading `probe`. `load` is pickled, so it comes from a module."""

    def __init__(self, load: NetworkLoader, probe: Path) -> None:
        # Both ends stay open here, so that a worker's knock waits for the next owner.
        self._inside, self.door = socket.socketpair(type=socket.SOCK_DGRAM)
        self._job = partial(own, load, probe, self._inside.fileno())
        self._life = threading.Lock()
        self._closed = False
        self._start()

    def _start(self) -> None:
        self._process = Process(self._job, [self._inside.fileno()])
        try:
            failure = self._process.receive(PATIENCE_SECONDS)
        except EOFError, TimeoutError:
            failure = IntakeError("The GPU's process did not start. INTAKE_DEVICE=cpu needs none.")
        if failure:
            self._process.kill()
            raise failure

    def attend(self, waited: float) -> None:
        """A worker has waited so many seconds. An owner that ended is replaced."""
        if waited > PATIENCE_SECONDS:
            raise IntakeError(f"The GPU has not answered for {PATIENCE_SECONDS} s.")
        with self._life:
            if not self._closed and self._process.pipe.poll():
                self._process.kill()
                self._start()

    def close(self) -> None:
        with self._life, self._inside, self.door:
            self._closed = True
            self._process.kill()


def cuda_owner(wanted: Literal["auto", "cpu", "cuda"], probe: Path) -> Owner | None:
    """None for the CPU, for which only `auto` may settle."""
    onnx_runtime()
    if wanted == "cpu":
        return None
    try:
        require_cuda()
        return Owner(partial(load_network, device="cuda"), probe)
    except IntakeError as error:
        if wanted == "cuda":
            raise
        if has_cuda_provider():  # With the cpu extra, the CPU is the expected device.
            structlog.get_logger().warning("CUDA failed, using the CPU", cause=str(error))
        return None
