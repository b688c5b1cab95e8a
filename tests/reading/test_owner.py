"""The GPU's owner, with networks that run on the CPU."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from intake.errors import IntakeError
from intake.inference import owner
from intake.reading.workers import Workers
from intake.settings import Limits
from tests.reading import tasks
from tests.reading.processes import children, has_ended, wait_until

ROWS = np.arange(60, dtype=np.uint8).reshape(20, 3)


def with_owner(tmp_path, count=1, **limits):
    gpu = owner.Owner(tasks.doubling, tmp_path / "probe")
    return closing(Workers(tasks.loader, count, Limits(**limits), gpu))


def is_doubled(workers, network, rows=ROWS):
    doubled, largest = workers.run(tasks.ask, network, rows)
    return np.array_equal(doubled, rows * 2.0) and np.array_equal(largest, rows.max(1))


def test_any_number_of_rows_runs_in_one_shape(tmp_path):
    random, note = np.random.default_rng(0), tmp_path / "network"
    lots = [random.integers(256, size=(n, 999), dtype=np.uint8) for n in (0, 1, 7, 8, 9, 300) * 6]
    with with_owner(tmp_path, 2) as workers, ThreadPoolExecutor(2) as threads:
        assert all(threads.map(lambda rows: is_doubled(workers, note, rows), lots))
    (call,) = set(note.read_text().splitlines())
    assert call.endswith(" (8, 999)") and has_ended(call.split()[0])


def test_a_failing_owner_blames_no_page(tmp_path):
    with with_owner(tmp_path) as workers:
        assert is_doubled(workers, tmp_path / "sound")
        with pytest.raises(IntakeError, match=r"The GPU failed on failing: out of memory$"):
            workers.run(tasks.ask, tmp_path / "failing", ROWS)
        assert is_doubled(workers, tmp_path / "dying_once")
        with pytest.raises(IntakeError, match="keeps ending"):
            workers.run(tasks.ask, tmp_path / "dying", ROWS)
        assert is_doubled(workers, tmp_path / "sound")


def test_a_slow_owner_or_a_worker_killed_while_it_waits_costs_nothing(tmp_path):
    note = tmp_path / "slow"
    with with_owner(tmp_path, max_seconds=1) as workers, ThreadPoolExecutor(1) as thread:
        worker = workers.run(tasks.pid)
        answer = thread.submit(is_doubled, workers, note)
        wait_until(note.exists)
        os.kill(worker, signal.SIGKILL)
        assert answer.result()
        note.unlink()
        successor = workers.run(tasks.pid)
        assert is_doubled(workers, note) and workers.run(tasks.pid) == successor


def test_a_frozen_owner_hangs_nothing(tmp_path, monkeypatch):
    before = set(children(os.getpid()))
    with with_owner(tmp_path) as workers:
        (frozen,) = set(children(os.getpid())) - before - {workers.run(tasks.pid)}
        os.kill(frozen, signal.SIGSTOP)
        monkeypatch.setattr(owner, "PATIENCE_SECONDS", 0.5)
        with pytest.raises(IntakeError, match="has not answered"):
            workers.run(tasks.ask, tmp_path / "network", ROWS)
    assert has_ended(frozen)
