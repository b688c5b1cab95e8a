"""The GPU's owner, from the inside. It cuts and pads the workers' rows into batches of one shape.

ONNX Runtime's CUDA provider stalls for seconds when an input's shape changes. No batch waits to be
filled: it takes what came while the last one ran.
"""

import os
import selectors
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from multiprocessing.connection import Connection
from pathlib import Path

import numpy as np

from intake.errors import IntakeError
from intake.inference.lines import Arrays, Line, Purpose
from intake.inference.sessions import Network, NetworkLoader

# What two or three pages ask for. Padding costs as much as rows do.
BATCH_ROWS, OTHER_BATCH_ROWS = {"detector": 2, "recognizer": 32}, 8
LOADING = threading.Lock()  # Sessions may run side by side, but are not safely made so.


def own(load: NetworkLoader, probe: Path, door: int, parent: Connection) -> None:
    threading.excepthook = lambda _: os._exit(1)  # Workers notice an end, but not a lost thread.
    try:
        load(probe)
    except IntakeError as error:
        return parent.send(error)
    parent.send(None)
    sessions: dict[Purpose, _Session] = {}
    with socket.socket(fileno=door) as entrance:
        while True:
            line, purpose = Line.accept(entrance)
            if purpose not in sessions:
                sessions[purpose] = _Session(load, purpose)
            sessions[purpose].lines.register(line.pipe, selectors.EVENT_READ, line)


@dataclass(eq=False)
class _Request:
    line: Line
    inputs: Arrays
    taken: int = 0  # Rows.
    outputs: list[Arrays] = field(default_factory=list)  # Its part of each batch so far.

    @property
    def left(self) -> int:
        return len(self.inputs[0]) - self.taken


class _Session:
    """Each has a thread, so that one's copying overlaps another's time on the card."""

    def __init__(self, load: NetworkLoader, purpose: Purpose) -> None:
        self._load, self._path = load, purpose.network
        self._rows = rows = BATCH_ROWS.get(self._path.stem, OTHER_BATCH_ROWS)
        self._batch = {name: np.zeros((rows, *shape), kind) for name, (kind, shape) in purpose.row}
        self._waiting: deque[_Request] = deque()
        self.lines = selectors.DefaultSelector()
        threading.Thread(target=self._serve, daemon=True).start()

    @cached_property
    def _network(self) -> Network:
        with LOADING:
            return self._load(self._path)

    def _serve(self) -> None:
        while True:
            for key, _ in self.lines.select(0 if self._waiting else None):
                try:
                    self._waiting.append(_Request(key.data, key.data.receive()))
                except EOFError, ConnectionError:  # Its worker has ended.
                    self.lines.unregister(key.fileobj)
            if self._waiting:
                self._run(self._fill())

    def _fill(self) -> dict[_Request, slice]:
        """Rows don't affect each other, so the padding is whatever the last batch left."""
        places, start = {}, 0
        for request in self._waiting:
            count = min(request.left, self._rows - start)
            places[request] = place = slice(start, start := start + count)
            for batch, rows in zip(self._batch.values(), request.inputs, strict=True):
                batch[place] = rows[request.taken : request.taken + count]
            request.taken += count
            if start == self._rows:
                break
        return places

    def _run(self, places: dict[_Request, slice]) -> None:
        try:
            outputs = self._network(self._batch)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            cause = str(error).partition("\n")[0]
            failure = IntakeError(f"The GPU failed on {self._path.name}: {cause}")
            for _ in places:
                with suppress(ConnectionError):
                    self._waiting.popleft().line.pipe.send(failure)
            return
        for request, place in places.items():
            request.outputs.append([output[place] for output in outputs])
            if not request.left:
                with suppress(ConnectionError):
                    self._waiting.popleft().line.send(zip(*request.outputs, strict=True))
