import os

import pytest

from intake.cores import usable_cores, usable_memory

PERIOD = {"cpu/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/pod/job", {"pod/cpu.max": "200000 100000", "pod/job/cpu.max": "800000 100000"}, 2),
        ("3:cpu,cpuacct:/docker/abc\n0::/", {"cpu/cpu.cfs_quota_us": "50000"} | PERIOD, 1),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1"} | PERIOD, 64),
    ],
)
def test_the_tightest_quota_counts(tmp_path, monkeypatch, groups, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(tmp_path) == cores


@pytest.mark.parametrize(
    ("groups", "name"), [("0::/job", "memory.max"), ("4:memory:/", "memory/memory.limit_in_bytes")]
)
def test_a_container_has_less_memory_than_its_machine(tmp_path, groups, name):
    machine = usable_memory(tmp_path)
    limit, own = tmp_path / "sys/fs/cgroup" / name, tmp_path / "proc/self/cgroup"
    for file, text in (limit, "max\n"), (own, groups):
        file.parent.mkdir(parents=True)
        file.write_text(text)
    assert usable_memory(tmp_path) == machine
    limit.write_text("1000000\n")
    assert usable_memory(tmp_path) == 1_000_000 < machine
