"""Processes and servers that fail."""

import os
import signal
import sys
import time
from collections import defaultdict

import pytest
from redis import Redis as RedisClient

from tests.support.bundles import mirror_bundle
from tests.support.cards import cards, seqs
from tests.support.cluster import Cluster
from tests.support.command import INTAKE
from tests.support.data import ROOT
from tests.support.servers import Redis

POISON = {"PYTHONPATH": str(ROOT / "tests" / "support" / "poison")}


def assert_repeats_are_identical(cluster):
    bodies = defaultdict(set)
    for message, document in zip(
        cluster.received["documents"], cluster.values("documents"), strict=True
    ):
        bodies[document["id"], document["revision"]].add(message.value())
    assert {len(versions) for versions in bodies.values()} == {1}


@pytest.mark.parametrize(
    ("command", "pages_left"),
    [([INTAKE], 8), ([sys.executable, "-m", "tests.chaos.stock_commit"], 0)],
    ids=["with the fix", "Faust's own commit loses it"],
)
def test_the_commit_waits_for_a_page_that_others_overtake(deploy, command, pages_left):
    cluster = deploy(partitions=1, workers=2, max_seconds=300)
    reader = cluster.start("serve", "--role", "read", command=command)
    cluster.publish_batch("warm", cards(1))
    cluster.settle("read")
    os.kill(cluster.workers(reader)[0], signal.SIGSTOP)
    cluster.publish_batch("overtaken", cards(8))
    cluster.wait_for(lambda: cluster.lag("assemble") == 8)  # The warm page, and all but one.
    if pages_left:
        time.sleep(3)  # Three commits.
        assert cluster.lag("read") > 1
        cluster.kill(reader)
        cluster.serve()
        assert cluster.receipt("overtaken")["received"] == pages_left
    else:
        cluster.wait_for(lambda: cluster.lag("read") == 0)


def test_a_page_that_kills_its_worker_costs_only_itself(deploy):
    cluster, pages = deploy(max_seconds=3, env=POISON), cards(3)
    process = cluster.serve()
    cluster.publish_batch("poison", [pages[0], b"abort", pages[2], b"hang"])
    assert cluster.receipt("poison")["unreadable"] == 2
    errors = [page["error"] for document in cluster.current() for page in document["pages"]]
    assert [error and error["code"] for error in errors] == [None, "crashed", None, "timed_out"]
    assert process.poll() is None


def test_a_stuck_page_holds_up_neither_a_rebalance_nor_a_shutdown(deploy):
    cluster = deploy(partitions=2, workers=2, max_seconds=600)
    stuck = cluster.start(
        "serve", "--role", "read", command=["env", f"PYTHONPATH={POISON['PYTHONPATH']}", INTAKE]
    )
    cluster.publish_batch("stuck", [b"hang", *cards(1)], partition=0)
    cluster.wait_for(lambda: cluster.lag("assemble") == 1)
    stuck.terminate()
    cluster.serve()
    cluster.publish_batch("meanwhile", cards(1), partition=1)
    assert stuck.wait(60) == 0
    assert cluster.receipt("meanwhile")["complete"]
    assert cluster.receipt("stuck")["received"] == 2


def test_writes_lost_in_a_failover_are_replayed(kafka, tmp_path):
    with (
        Redis(tmp_path / "redis") as redis,
        RedisClient.from_url(redis.url) as client,
        Cluster(kafka, redis, tmp_path, partitions=1) as cluster,
    ):
        pages = cards(1, 2, 2)
        cluster.serve()
        cluster.publish_batch("failover", pages, seqs=[1])
        cluster.settle()
        replica = {key: client.dump(key) for key in client.scan_iter()}
        cluster.publish_batch("failover", pages, seqs=[2, 3, 4])
        cluster.settle()
        failover = client.pipeline().flushall()
        for key, value in replica.items():
            failover.restore(key, 0, value)
        failover.execute()
        cluster.publish_batch("failover", pages, seqs=[5])
        assert cluster.receipt("failover")["complete"]
        assert seqs(cluster.current()) == [[1], [2, 3], [4, 5]]
        assert_repeats_are_identical(cluster)


def test_a_wiped_redis_is_rebuilt_from_the_log_with_no_new_message(kafka, tmp_path):
    with (
        Redis(tmp_path / "redis") as redis,
        Cluster(kafka, redis, tmp_path, partitions=1) as cluster,
    ):
        first, pages = cluster.serve(), cards(1, 1, 2)
        cluster.publish_batch("closed", cards(1))
        cluster.receipt("closed")
        cluster.publish_batch("open", pages, seqs=[1, 2, 3])
        cluster.wait_for(lambda: cluster.current("open"))
        cluster.settle()
        cluster.kill(first)
        redis.wipe()

        cluster.serve(pdf="false")  # As an upgrade might, this would give other bytes.
        cluster.wait_for(lambda: len(cluster.values("documents", "open")) > 1)
        assert [batch["pages"] for batch in cluster.status()["open_batches"]] == [3]
        redis.wipe()
        cluster.publish_batch("open", pages, seqs=[4])
        cluster.receipt("open")
        assert seqs(cluster.current("open")) == [[1], [2], [3, 4]]
        assert_repeats_are_identical(cluster)
        cluster.settle()
        with RedisClient.from_url(redis.url) as client:
            assert client.keys() == [f"{cluster.prefix}:head:0".encode()]


def test_outages_of_redis_and_the_store_are_waited_out_and_then_end_the_process(kafka, tmp_path):
    with Redis(tmp_path / "redis") as redis, Cluster(kafka, redis, tmp_path) as cluster:
        process, pages = cluster.serve(outage_seconds=8), cards(1, 2)
        cluster.publish_batch("outage", pages, seqs=[1])
        cluster.settle()

        away = cluster.store.rename(tmp_path / "unmounted")
        cluster.publish_batch("outage", pages, seqs=[2])
        cluster.wait_for(lambda: "has gone" in process.log.read_text())
        assert cluster.lag("read") == 1
        assert not cluster.store.exists()
        away.rename(cluster.store)
        cluster.settle()

        redis.kill()
        cluster.publish_batch("outage", pages, seqs=[3])
        assert process.wait(90) == 1
        assert process.log.read_text().splitlines()[-1].startswith("intake: Gave up on an outage")
        assert cluster.lag("assemble") == 1
        redis.start()

        cluster.store.rename(away)
        assert "Check its mount" in cluster.intake("serve", "--role", "read", status=1).stderr
        away.rename(cluster.store)
        cluster.serve()
        assert cluster.receipt("outage")["unreadable"] == 0
        assert seqs(cluster.current()) == [[1], [2, 3]]


def test_a_batch_keeps_its_model_when_the_model_changes(deploy, tmp_path):
    cluster, pages = deploy(), cards(1, 1, 1)
    old = cluster.serve()
    cluster.publish_batch("before", pages)
    cluster.publish_batch("across", pages, seqs=[1])
    cluster.settle()
    old.terminate()
    assert old.wait(60) == 0
    cluster.serve(model=mirror_bundle(tmp_path / "mirror"))
    cluster.publish_batch("across", pages, seqs=[2, 3])
    cluster.publish_batch("after", pages)

    def labels(batch):
        cluster.receipt(batch)
        return [(d["model"], d["class"], d["confidence"]) for d in cluster.current(batch)]

    assert labels("across") == labels("before")
    assert [label[1] for label in labels("after")] == [
        label[1].upper() for label in labels("before")
    ]


def test_a_fatal_group_error_ends_the_process(deploy):
    """A session timeout past the broker's limit is refused for good."""
    process = deploy().serve("publish", session_seconds=3600)
    assert process.wait(90) == 1
    assert "InvalidSessionTimeout" in process.log.read_text().splitlines()[-1]


def test_a_later_version_s_message_stops_the_service_and_is_not_skipped(deploy):
    cluster = deploy()
    cluster.publish(b'{"kind": "reading", "format_version": 2}', "readings")
    assert "later version" in cluster.intake("serve", "--role", "assemble", status=1).stderr
    assert cluster.lag("assemble") == 1


def test_a_redis_that_may_evict_is_refused(kafka, tmp_path):
    options = "--maxmemory", "64mb", "--maxmemory-policy", "allkeys-lru"
    with Redis(tmp_path / "redis", *options) as redis, Cluster(kafka, redis, tmp_path) as cluster:
        assert "noeviction" in cluster.intake("serve", status=1).stderr
