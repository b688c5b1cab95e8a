"""Child processes that can be killed, and that end with their parent."""

import fcntl
import gc
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from intake.cores import ONE_THREAD

Job = Callable[[Connection], None]


def may_fork() -> bool:
    """A fork copies no thread, so neither we nor a library may have one."""
    alone = threading.active_count() == 1 and ONE_THREAD.items() <= os.environ.items()
    return alone and sys.platform == "linux"


class Process:
    """Runs `job` on the far end of `pipe`. It keeps the descriptors in `shared`, and no others.

    Unless the process is a `fork`, the job is pickled, so it comes from a module.
    It has a group of its own: Ctrl-C passes it by, and a kill takes its children too.
    """

    def __init__(self, job: Job, shared: Sequence[int] = (), fork: bool = False) -> None:
        self.pipe, far_end = Pipe()
        lifeline, self._lifeline = Pipe(duplex=False)
        self._wait: Callable[[], object]
        with far_end, lifeline:
            kept = [far_end.fileno(), *shared]
            if fork:
                self._pid = _fork(partial(_live, far_end, job), lifeline.fileno(), kept)
                self._wait = partial(os.waitpid, self._pid, 0)
            else:
                child = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, str(far_end.fileno())],
                    stdin=lifeline.fileno(),
                    pass_fds=kept,
                    env=os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
                    process_group=0,
                )
                self._pid, self._wait = child.pid, child.wait
        if not fork:
            self.send(job)

    def send(self, message: object) -> None:
        with suppress(OSError):  # The reply will find the process gone.
            self.pipe.send(message)

    def receive(self, seconds: float) -> Any:
        """Raises TimeoutError, or EOFError if the process has ended."""
        if not self.pipe.poll(max(seconds, 0)):
            raise TimeoutError
        try:
            return self.pipe.recv()
        except OSError:
            raise EOFError from None

    def kill(self) -> None:
        if not self._lifeline.closed:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._pid, signal.SIGKILL)
            self._lifeline.close()
            with suppress(ChildProcessError):  # Whoever started us may ignore SIGCHLD.
                self._wait()


def _fork(live: Callable[[], None], stdin: int, kept: Sequence[int]) -> int:
    if pid := os.fork():
        with suppress(OSError):  # Both set the group, so that it holds whichever runs first.
            os.setpgid(pid, pid)
        return pid
    try:
        gc.freeze()  # Else the collector would touch, and so copy, all that the two share.
        os.setpgid(0, 0)
        os.dup2(stdin, 0)
        for descriptor in {*map(int, os.listdir("/proc/self/fd"))} - {0, 1, 2, *kept}:
            with suppress(OSError):
                os.close(descriptor)
        live()
    finally:
        os._exit(1)


def _live(pipe: Connection, job: Job | None = None) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # The parent decides when work stops.
    # Standard input closes with the parent. The kernel then ends us, even inside a decoder.
    fcntl.fcntl(0, fcntl.F_SETOWN, -os.getpgrp())
    if hasattr(fcntl, "F_SETSIG"):
        fcntl.fcntl(0, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    with suppress(EOFError, ConnectionError):
        (job or pipe.recv())(pipe)


if __name__ == "__main__":
    _live(Connection(int(sys.argv[1])))
