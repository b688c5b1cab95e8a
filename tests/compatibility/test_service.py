"""The service's names in Kafka, Redis, the store and its metrics, and its state from 0.3.0."""

import json
import re
import shutil
from urllib.request import urlopen

import pytest
from confluent_kafka import Consumer, TopicPartition
from prometheus_client.parser import text_string_to_metric_families
from redis import Redis

from tests.compatibility.samples import (
    EXPECTED,
    MODEL_TOLERANCE,
    SAMPLES,
    assert_preserved,
    list_files,
    read_json,
)
from tests.support.cards import card_image, tiff
from tests.support.cluster import Cluster
from tests.support.command import json_lines
from tests.support.servers import free_port

NO_EXPIRY = 10**9  # The samples' timestamps must not close or expire their batches.
OVERSIZED_BYTE_COUNT = 950_000
STORE_KEY_PATTERNS = [
    r"archive/HASH/\d{12}\.gz",
    r"bundles/HASH/manifest\.json",
    r"deleted/HASH/HASH\.json",
    r"documents/HASH/r1\.draft\.json",
    r"documents/HASH/r1\.json",
    r"documents/HASH/r1\.whole\.json",
    r"files/HASH/HASH",
    r"pages/HASH/1-1-HASH\.image",
    r"pages/HASH/1-1-HASH\.jpg",
    r"pages/HASH/1-1-HASH\.json",
    r"pdfs/HASH/HASH-r1\.pdf",
    r"queue/HASH\.json",
    r"receipts/HASH/r1\.json",
    r"rejected/HASH",
    r"reviewed/HASH\.json",
]
METRIC_LABELS = {
    "intake_batches_total": [{"complete": "true"}],
    "intake_documents_total": [{"status": "current", "needs_review": "true"}],
    "intake_heartbeat_seconds": [{"stage": "read"}, {"stage": "assemble"}, {"stage": "publish"}],
    "intake_lag_messages": [{"stage": "read"}, {"stage": "assemble"}, {"stage": "publish"}],
    "intake_open_batches": [{}],
    "intake_pages_total": [{"outcome": "read"}],
    "intake_rejections_total": [{"reason": "bad_headers"}],
    "intake_retries_total": [{}],
    "intake_stage_seconds_count": [{"stage": "read"}, {"stage": "assemble"}, {"stage": "publish"}],
}


def get_redis_records(cluster):
    return {
        cluster.prefix + key.removeprefix("intake"): value
        for key, value in read_json(SAMPLES / "redis.json").items()
    }


def read_headers(kafka, cluster, topic):
    """Return the headers of each message on `topic`."""
    consumer = Consumer({"bootstrap.servers": kafka.bootstrap, "group.id": "test", "log_level": 0})
    try:
        consumer.assign([partition := TopicPartition(f"{cluster.prefix}.{topic}", 0, 0)])
        _, message_count = consumer.get_watermark_offsets(partition, 60)
        return [dict(message.headers() or ()) for message in consumer.consume(message_count, 60)]
    finally:
        consumer.close()


@pytest.fixture(scope="module")
def upgraded(kafka, redis, tmp_path_factory):
    """A service that started on the sample store and Redis state and applied the pending events."""
    directory, http_port = tmp_path_factory.mktemp("upgraded"), free_port()
    shutil.copytree(SAMPLES / "store", directory / "store")
    settings = {"idle_seconds": NO_EXPIRY, "late_days": NO_EXPIRY, "http_port": http_port}
    with Cluster(kafka, redis, directory, 1, **settings) as cluster:
        with Redis.from_url(redis.url) as client:
            for key, value in get_redis_records(cluster).items():
                if isinstance(value, dict):
                    client.hset(key, mapping=value)
                else:
                    client.set(key, value)
        cluster.initial_status, cluster.http_port = cluster.status(), http_port
        for event in (SAMPLES / "pending-events.jsonl").read_bytes().splitlines():
            cluster.publish(event, "readings")
        cluster.serve()
        cluster.wait_for(lambda: all(len(cluster.values(t)) >= 3 for t in ("documents", "batches")))
        cluster.settle()
        yield cluster


@pytest.fixture(scope="module")
def exercised(upgraded):
    """The same service after a long file, an oversized document and an oversized rejection."""
    upgraded.publish_batch("long", [tiff(*[card_image()] * 9)])
    upgraded.publish(bytes(OVERSIZED_BYTE_COUNT), seq="invalid")
    reading = json_lines(SAMPLES / "pending-events.jsonl")[0]
    reading["envelope"] |= {"batch": "oversized", "seq": 1}
    reading["page"] |= {"seq": 1, "text": "x" * OVERSIZED_BYTE_COUNT}
    upgraded.publish(json.dumps(reading | {"hold": False}).encode(), "readings")
    upgraded.intake("delete", "--document", upgraded.current("open")[0]["id"])
    upgraded.settle()
    return upgraded


def test_status_on_released_redis_state_lists_open_batch(upgraded):
    expected = read_json(EXPECTED / "status.json")
    ignored_values = "idle_seconds", "waiting_for", *expected["lag"]
    assert_preserved(upgraded.initial_status, expected, ignored_values=ignored_values)


@pytest.mark.parametrize("topic", ["documents", "batches"])
def test_service_on_released_state_publishes_recorded_messages(upgraded, topic):
    """The pending events close the open batch and change two archived ones."""
    expected = json_lines(EXPECTED / f"service-{topic}.jsonl")
    assert_preserved(upgraded.values(topic)[: len(expected)], expected, MODEL_TOLERANCE)


def test_redis_after_open_batch_closed_has_only_updated_head(upgraded, redis):
    records, head_key = get_redis_records(upgraded), f"{upgraded.prefix}:head:0"
    with Redis.from_url(redis.url, decode_responses=True) as client:
        assert [key for key in records if client.exists(key)] == [head_key]
        assert client.get(head_key) != records[head_key]


@pytest.mark.parametrize("pattern", STORE_KEY_PATTERNS)
def test_store_after_new_batches_has_new_key_with_released_pattern(exercised, pattern):
    pattern = pattern.replace("HASH", "[0-9a-f]{16,64}")
    new_keys = list_files(exercised.store) - list_files(SAMPLES / "store")
    assert any(re.fullmatch(pattern, key) for key in new_keys)


def test_replay_point_after_maintenance_has_released_key(upgraded):
    upgraded.wait_for((upgraded.store / "replay" / f"{upgraded.prefix}-0.json").exists, 60)
    assert "offset" in read_json(upgraded.store / "replay" / f"{upgraded.prefix}-0.json")


def test_internal_messages_after_long_file_have_released_headers(exercised, kafka):
    assert b"9-9/9" in {h.get("intake-frames") for h in read_headers(kafka, exercised, "pages")}
    kinds = {headers["kind"] for headers in read_headers(kafka, exercised, "assembled")}
    assert kinds >= {b"document", b"receipt"}


def test_metrics_after_new_batches_have_released_names_and_labels(exercised):
    with urlopen(f"http://127.0.0.1:{exercised.http_port}/metrics") as response:
        families = text_string_to_metric_families(response.read().decode())
    samples = [sample for family in families for sample in family.samples]
    for name, label_sets in METRIC_LABELS.items():
        for labels in label_sets:
            assert any(s.name == name and s.labels.items() >= labels.items() for s in samples), name


def test_watch_on_interrupted_hot_folder_resends_file_and_ends_batch(deploy, kafka, tmp_path):
    """0.3.0 was killed while it sent the second file of a batch."""
    cluster, sample = deploy(partitions=1), SAMPLES / "hot-folder"
    directory = shutil.copytree(sample, tmp_path / "inbox")
    batch = read_json(sample / ".intake" / "journal.json")["batches"]["."]["latest"]["batch"]
    cluster.start("watch", directory, "--quiet=0")
    cluster.wait_for(lambda: not read_json(directory / ".intake" / "journal.json")["batches"], 60)

    common = {"stream": b"desk", "batch": batch.encode(), "duplex": b"true", "meta": b'{"desk":4}'}
    resent, last = read_headers(kafka, cluster, "pages")
    assert resent.items() >= (common | {"seq": b"2", "source": b"2.tif"}).items()
    assert last.items() >= (common | {"seq": b"3", "last": b"true"}).items()
    assert list_files(directory / ".sent") == {f"{batch}/1.tif", f"{batch}/2.tif"}
    assert list_files(directory / ".intake") >= {"journal.json", "lock"}
    assert not (directory / ".intake" / "sending").exists()
