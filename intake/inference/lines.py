"""A worker's line to the GPU's owner. Arrays lie in shared memory, and only their shapes are sent.

The memory has no name, so it needs no room in /dev/shm and goes with the last process to hold it.
"""

import ctypes
import math
import mmap
import os
import pickle
import socket
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from intake.errors import IntakeError
from intake.inference.sessions import Network, Tensors

Arrays = list[NDArray[Any]]
Form = tuple[str, tuple[int, ...]]  # A type and a shape.

ALIGNMENT = 64
MFD_CLOEXEC = 1  # From Linux's memfd.h.
BEAT_SECONDS = 0.25
ATTEMPTS = 3  # The first may be on a line to an owner that ended long ago.


def create_shared_memory() -> int:
    """Return a descriptor of anonymous memory. Some Python builds lack `os.memfd_create`."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"intake", MFD_CLOEXEC)
    if descriptor < 0:
        raise IntakeError(f"Cannot create shared memory: {os.strerror(ctypes.get_errno())}.")
    return descriptor


class Purpose(NamedTuple):
    """What one line, and one session at the owner, is for."""

    network: Path
    row: tuple[tuple[str, Form], ...]


class Line:
    """The two ends take turns, and each writes over what the other wrote."""

    def __init__(self, pipe: Connection, memory: int) -> None:
        self.pipe = pipe
        self._file = open(memory, "r+b", buffering=0)  # noqa: SIM115
        self._memory: mmap.mmap | bytes = b""

    @classmethod
    def open(cls, door: socket.socket, purpose: Purpose) -> Self:
        pipe, far_end = Pipe()
        line = cls(pipe, memory := create_shared_memory())
        with far_end:
            socket.send_fds(door, [pickle.dumps(purpose)], [far_end.fileno(), memory])
        return line

    @classmethod
    def accept(cls, door: socket.socket) -> tuple[Self, Purpose]:
        purpose, (pipe, memory), *_ = socket.recv_fds(door, 2**16, 2)
        return cls(Connection(pipe), memory), pickle.loads(purpose)

    def send(self, arrays: Iterable[Sequence[NDArray[Any]]]) -> None:
        """Each array is given as its pieces along the first axis."""
        arrays = list(arrays)
        forms = [(p[0].dtype.str, (sum(map(len, p)), *p[0].shape[1:])) for p in arrays]
        for pieces, place in zip(arrays, self._places(forms), strict=True):
            np.concatenate(pieces, out=place)
        self.pipe.send(forms)

    def receive(self) -> Arrays:
        """They hold until this end sends again."""
        if isinstance(forms := self.pipe.recv(), IntakeError):
            raise forms
        return self._places(forms)

    def _places(self, forms: Sequence[Form]) -> Arrays:
        starts = [0]
        for dtype, shape in forms:
            size = np.dtype(dtype).itemsize * math.prod(shape)
            starts.append(starts[-1] + size + -size % ALIGNMENT)
        if (needed := starts[-1] or ALIGNMENT) > len(self._memory):  # No map may be empty.
            size = max(needed, os.fstat(self._file.fileno()).st_size)
            self._file.truncate(size)
            self._memory = mmap.mmap(self._file.fileno(), size)
        return [
            np.ndarray(shape, dtype, self._memory, start)
            for (dtype, shape), start in zip(forms, starts, strict=False)
        ]


class OwnersNetworks:
    """Loads networks that run at the owner. `on_wait` is called at each beat of a long wait."""

    def __init__(self, door: int, on_wait: Callable[[], None]) -> None:
        self._door, self._on_wait = socket.socket(fileno=door), on_wait
        self._lines: dict[Purpose, Line] = {}

    def __call__(self, network: Path) -> Network:
        return partial(self._run, network)

    def _run(self, network: Path, inputs: Tensors) -> Arrays:
        row = tuple((name, (array.dtype.str, array.shape[1:])) for name, array in inputs.items())
        purpose = Purpose(network, row)
        for _ in range(ATTEMPTS):
            line = self._lines.pop(purpose, None) or Line.open(self._door, purpose)
            with suppress(EOFError, ConnectionError):
                line.send([array] for array in inputs.values())
                while not line.pipe.poll(BEAT_SECONDS):
                    self._on_wait()
                outputs = [output.copy() for output in line.receive()]
                self._lines[purpose] = line
                return outputs
        raise IntakeError(f"The GPU's process keeps ending on {network.name}.")
