"""Watching the processes that a test started."""

import os
import time
from contextlib import suppress
from pathlib import Path


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return outcome


def children(pid):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(stat.parent.name))
    return found


def has_ended(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    return True


def peak_megabytes(pid):
    """None once it has ended."""
    with suppress(OSError, IndexError):
        kibibytes = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
        return round(int(kibibytes) * 1024 / 1e6)
    return None


def cpu_seconds(pid):
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
