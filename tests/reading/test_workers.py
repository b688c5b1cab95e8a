import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from operator import methodcaller

import pytest

from intake.errors import IntakeError, UnreadableError
from intake.inference.owner import Owner
from intake.inference.sessions import load_network
from intake.labelling.bundle import Bundle
from intake.reading.page import PageWorker
from intake.reading.sheet import Source
from intake.reading.workers import Workers, no_tools
from intake.settings import MODELS, Limits, ReadSettings
from tests.reading import tasks
from tests.reading.printing import NOTICE, printed, scanned, write_files
from tests.reading.processes import has_ended, wait_until
from tests.support.data import ROOT

PARENT = """
import sys
from intake.reading.workers import Workers, no_tools
from intake.settings import Limits
from tests.reading import tasks
Workers(no_tools, 1, Limits(max_seconds=600)).run(tasks.hang, sys.argv[1])
"""


def idle_workers(**limits):
    return closing(Workers(no_tools, 1, Limits(**limits)))


@pytest.mark.parametrize("task", [tasks.crash, tasks.exhaust_memory])
def test_a_crash_costs_one_task(task):
    with idle_workers(max_memory=1_000_000_000) as workers:
        with pytest.raises(UnreadableError) as raised:
            workers.run(task)
        assert raised.value.code == "crashed"
        assert workers.run(tasks.pid)


def test_a_hang_costs_one_task_and_leaves_no_process(tmp_path):
    with idle_workers(max_seconds=1) as workers:
        with pytest.raises(UnreadableError) as raised:
            workers.run(tasks.hang, tmp_path / "note")
        assert raised.value.code == "timed_out"
        wait_until(lambda: all(map(has_ended, (tmp_path / "note").read_text().split())))
        assert workers.run(tasks.pid)


def test_a_single_loss_costs_nothing(tmp_path):
    with idle_workers() as workers:
        assert workers.run(tasks.crash_once, tmp_path / "note") == "done"


def test_a_failed_start_is_one_line():
    with closing(Workers(tasks.failing_setup, 1, Limits())) as workers:
        for _ in range(2):
            with pytest.raises(IntakeError, match=r"could not start.*no luck$"):
                workers.run(tasks.pid)


def test_a_stuck_worker_ends_with_its_killed_parent(tmp_path):
    note = tmp_path / "note"
    with subprocess.Popen([sys.executable, "-c", PARENT, note], cwd=ROOT) as parent:
        try:
            pids = wait_until(lambda: note.exists() and note.read_text().split())
        finally:
            parent.kill()
    wait_until(lambda: all(map(has_ended, pids)))


def test_a_reading_depends_on_its_page_alone(tmp_path):
    """Not on the pages before it, nor on those that share a batch with it at the GPU's owner."""
    settings = ReadSettings()
    pages = {f"{n}.bmp": scanned(printed(NOTICE[40 * n :]).rotate(180 * n), n) for n in range(4)}
    files = sorted(write_files(tmp_path, pages).iterdir())
    reads = [methodcaller("read", Source.of(file, settings), 1) for file in files]
    setup = partial(PageWorker, settings, Bundle.open(settings.model))
    with closing(Workers(setup, 1, settings)) as workers:
        alone = [workers.run(read) for read in reads]
        assert [workers.run(read) for read in reversed(reads)] == alone[::-1]
    owner = Owner(load_network, MODELS / "reader" / "detector.onnx")
    with closing(Workers(setup, 2, settings, owner)) as workers, ThreadPoolExecutor(2) as threads:
        batched = list(threads.map(workers.run, reads))
    for one, other in zip(alone, batched, strict=True):
        assert (one.words, one.image, one.turn) == (other.words, other.image, other.turn)
        assert one.labels.class_scores == pytest.approx(other.labels.class_scores, abs=0.01)
