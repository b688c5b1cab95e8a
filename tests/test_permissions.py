"""What a command creates gives other users no access, and the group what the umask allows."""

import os
import stat

import pytest

from tests.support.cards import cards
from tests.support.command import intake

EXPECTED_MODES = {0o022: {0o750, 0o640}, 0o002: {0o770, 0o660}, 0o077: {0o700, 0o600}}


def get_modes(directory):
    return {stat.S_IMODE(path.stat().st_mode) for path in directory.glob("**")}


@pytest.mark.parametrize("umask", EXPECTED_MODES, ids=oct)
def test_run_under_any_umask_denies_other_users(tmp_path, umask):
    (tmp_path / "scan.tif").write_bytes(*cards(1))
    intake("run", tmp_path / "scan.tif", "--out", tmp_path / "out", "--workers=1", umask=umask)
    assert get_modes(tmp_path / "out") == EXPECTED_MODES[umask]


def test_service_under_umask_002_shares_the_store_with_the_group_only(deploy):
    previous_umask = os.umask(0o002)
    try:
        cluster = deploy(partitions=1)
        cluster.serve()
    finally:
        os.umask(previous_umask)
    cluster.publish_batch("shared", cards(1))
    cluster.receipt("shared")
    cluster.settle()
    cluster.kill(*cluster.processes)
    assert get_modes(cluster.store) == EXPECTED_MODES[0o002]
