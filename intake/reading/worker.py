"""A worker process, from the inside. It builds its tools and then applies tasks to them."""

import ctypes
import mmap
import os
import resource
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from intake.errors import IntakeError, UnreadableError
from intake.inference.lines import OwnersNetworks
from intake.inference.sessions import NetworkLoader, load_network

Setup = Callable[[NetworkLoader], Any]

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


def work(setup: Setup, memory: int, door: int | None, pipe: Connection) -> None:
    with suppress(ValueError):  # A lower hard limit is already in force.
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    waiting = partial(pipe.send, ("waiting", None))
    try:
        tools = built(setup, OwnersNetworks(door, waiting) if door else load_network, memory)
    except IntakeError as error:
        return pipe.send(("error", error))
    _keep_freed_memory()
    # Decoders print their complaints, which would break up the log.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    pipe.send(("result", None))
    while True:
        task, arguments = pipe.recv()
        pipe.send(_attempt(partial(task, tools, *arguments)))


def built(setup: Setup, load: NetworkLoader, memory: int) -> Any:
    try:
        mmap.mmap(-1, 2**20, mmap.MAP_PRIVATE).close()  # A fork may be born over its limit.
        return setup(load)
    except IntakeError:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise IntakeError(
            f"A worker could not start (INTAKE_MAX_MEMORY is {memory:,}): {cause}"
        ) from None


def _keep_freed_memory() -> None:
    """Else glibc hands each page's buffers back, and the kernel must clear them for the next."""
    with suppress(AttributeError):
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)  # The most that it takes.
        mallopt(M_TRIM_THRESHOLD, 128 * 2**20)


def _attempt(task: Callable[[], object]) -> tuple[str, object]:
    try:
        return "result", task()
    except (UnreadableError, IntakeError) as error:
        return "error", error
    except Exception as error:  # Its text may hold a path or an address, and so vary.
        return "crash", f"Reading raised {type(error).__name__}."
