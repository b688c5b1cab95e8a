"""The cores and memory that this process may really use, and how it keeps to one core."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ONE_THREAD = {
    "OMP_THREAD_LIMIT": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


def keep_to_one_thread() -> None:
    """Lets workers be forked. Libraries look at it as they load, so later it would be untrue."""
    if "numpy" not in sys.modules:
        os.environ.update(ONE_THREAD)


def usable_cores(root: Path = Path("/")) -> int:
    """In a container the machine's count is far above the CPU limit."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    return min([cores, *filter(None, map(_quota, _control_groups(root, "cpu")))])


def usable_memory(root: Path = Path("/")) -> int:
    """In bytes: the machine's, or the container's limit."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for group in _control_groups(root, "memory"):
        for name in ("memory.max", "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                limits.append(int((group / name).read_text()))
    return min(limits)


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """Ours and all above it, of version 1 or 2. A container may see its own as the top one."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                top = root / "sys/fs/cgroup" / (controllers and controller)
                own = Path(path.lstrip("/"))
                yield from (top / group for group in (own, *own.parents))


def _quota(group: Path) -> int | None:
    for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):  # No limit is "max" in version 2, and -1 in version 1.
            quota, period = map(int, " ".join((group / f).read_text() for f in files).split())
            return math.ceil(quota / period) if quota > 0 else None
    return None
