"""Adding partitions to an installation that has open and closed batches."""

import json
import sys

import pytest
from redis import Redis as RedisClient

from tests.service.test_faults import assert_repeats_are_identical
from tests.support.cards import cards, seqs
from tests.support.cluster import Cluster
from tests.support.servers import Redis

WITHOUT_ROUTING = [sys.executable, "-m", "tests.chaos.without_routing"]
BATCHES = [f"batch{number}" for number in (0, 2, 6, 10)]  # Of 5 partitions, none hashes to 0.
PAGES = cards(1, 1, 2, 1)
EXPECTED_SEQS = [[1], [2], [3, 4], [5]]


@pytest.fixture
def own_redis(tmp_path):
    with Redis(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def cluster(kafka, own_redis, tmp_path):
    with Cluster(kafka, own_redis, tmp_path, partitions=1) as cluster:
        yield cluster


def load_routing_table(cluster):
    return json.loads((cluster.store / "replay" / f"{cluster.prefix}-routing.json").read_text())


def wait_until_complete(cluster, batches):
    """Wait for complete receipts, and check that they name exactly the current documents."""

    def get_latest_receipt(batch):
        return max(cluster.values("batches", batch), key=lambda r: r["revision"], default={})

    cluster.wait_for(lambda: all(get_latest_receipt(b).get("complete") for b in batches))
    cluster.settle()
    for batch in batches:
        documents = cluster.current(batch)
        assert seqs(documents) == EXPECTED_SEQS, batch
        assert get_latest_receipt(batch)["documents"] == [
            {"id": document["id"], "revision": document["revision"]} for document in documents
        ]
    assert_repeats_are_identical(cluster)
    assert not cluster.status()["open_batches"]


def test_kafka_admin_growth_with_disagreeing_producers_loses_no_page(cluster, own_redis):
    cluster.add_partitions("pages", 2)
    cluster.start("serve", "--role", "read", "--role", "assemble", "--role", "publish")
    for batch in BATCHES[:2]:
        cluster.publish_batch(batch, PAGES, seqs=[1, 2, 3])
    cluster.settle()

    cluster.add_partitions("readings", 5)
    second_reader = cluster.serve("read")  # The first one has cached the count of 1.
    cluster.wait_for(lambda: cluster.count_group_members("read") == 2)
    cluster.wait_for(lambda: load_routing_table(cluster)["partition_count"] == 5)
    assert load_routing_table(cluster)["pinned"]
    for batch in BATCHES:
        cluster.publish_batch(batch, PAGES, seqs=[1, 3], partition=0)
        cluster.publish_batch(batch, PAGES, seqs=[2, 4], partition=1)
    cluster.settle()
    assert [batch["pages"] for batch in cluster.status()["open_batches"]] == [4] * len(BATCHES)

    own_redis.wipe()
    for batch in BATCHES:
        cluster.publish_batch(batch, PAGES, seqs=[5])
    wait_until_complete(cluster, BATCHES)
    assert {document["revision"] for document in cluster.current()} == {1}
    assert second_reader.poll() is None


def test_topics_command_after_batches_closed_routes_late_pages_and_deletions(cluster, own_redis):
    process = cluster.serve(idle_seconds=2)
    for batch in BATCHES:
        cluster.publish_batch(batch, PAGES, seqs=[1, 2, 3])
    with RedisClient.from_url(own_redis.url) as client:
        cluster.wait_for(lambda: client.keys("*:batch:*"))
        replica = {key: value for key in client.keys("*:[hob]*") if (value := client.dump(key))}
        for batch in BATCHES:
            assert not cluster.receipt(batch)["complete"]
        cluster.settle()
        cluster.stop(process)

        output = cluster.intake("topics", "--partitions", 5).stdout
        assert f"{cluster.prefix}.readings: grown from 1 to 5 partitions" in output
        topics = ("pages", "readings", "assembled", "documents")
        assert [len(cluster.list_partitions(topic)) for topic in topics] == [5, 5, 5, 1]
        assert "grown" not in cluster.intake("topics").stdout
        assert "grown" not in cluster.intake("topics", "--partitions", 3).stdout
        cluster.serve()
        cluster.wait_for(lambda: load_routing_table(cluster)["partition_count"] == 5)
        assert not load_routing_table(cluster)["pinned"]

        failover = client.pipeline().flushall()  # To a replica on which moved batches are open.
        for key, value in replica.items():
            failover.restore(key, 0, value)
        failover.execute()
    for batch in BATCHES:
        cluster.publish_batch(batch, PAGES, seqs=[4, 5])
    wait_until_complete(cluster, BATCHES)
    cluster.intake("delete", "--document", cluster.current(BATCHES[0])[0]["id"])
    cluster.wait_for(lambda: seqs(cluster.current(BATCHES[0])) == EXPECTED_SEQS[1:])


@pytest.mark.parametrize("idle_seconds", [600, 1], ids=["both halves open", "one half closed"])
def test_upgrade_with_split_batches_puts_each_page_in_one_document(cluster, idle_seconds):
    first_seqs = dict(zip(BATCHES, [[1, 2, 3], [4, 5], [1, 3, 5], [2, 4]], strict=True))
    old = cluster.start("serve", "--role", "assemble", "--role", "publish", command=WITHOUT_ROUTING)
    reader = cluster.serve("read")
    for batch, sent in first_seqs.items():
        cluster.publish_batch(batch, PAGES, seqs=sent)
    cluster.settle()
    cluster.stop(reader)
    cluster.add_partitions("readings", 5)
    cluster.serve("read")
    for batch, sent in first_seqs.items():
        cluster.publish_batch(batch, PAGES, seqs=sorted({1, 2, 3, 4, 5} - {*sent}))
    cluster.settle()
    assert len(cluster.status()["open_batches"]) == 2 * len(BATCHES)
    cluster.stop(old)
    if idle_seconds < 600:
        old = cluster.start("serve", command=WITHOUT_ROUTING, idle_seconds=idle_seconds)
        cluster.wait_for(lambda: len(cluster.values("batches")) >= len(BATCHES) - 1)
        cluster.kill(old)

    for _ in range(2):
        cluster.start("serve", "--role", "assemble", "--role", "publish")
    wait_until_complete(cluster, BATCHES)


def test_assemble_without_redis_scripting_permission_records_partition_count(cluster, own_redis):
    with RedisClient.from_url(own_redis.url) as client:
        client.execute_command("ACL", "SETUSER", "default", "-@scripting")
        process = cluster.serve(outage_seconds=1)
        cluster.publish_batch(BATCHES[0], PAGES)
        cluster.wait_for(lambda: cluster.values("batches") or process.poll() is not None)
        assert process.poll() is None, cluster.logs()
        assert load_routing_table(cluster)["partition_count"] == 1
        assert not client.keys("*:lock:*")


def test_serve_with_fewer_partitions_than_recorded_names_both_counts(cluster):
    (cluster.store / "replay").mkdir()
    table = cluster.store / "replay" / f"{cluster.prefix}-routing.json"
    table.write_text('{"format_version":1,"generation":2,"partition_count":6,"pinned":{"k":1}}')
    (line,) = cluster.intake("serve", "--role", "read", status=1).stderr.splitlines()
    assert f"partition count of {cluster.prefix}.readings is 1, but the store records 6" in line
