"""Kafka's retention deletes messages before or after a role has processed them."""

import json
import signal
import time

from confluent_kafka import Producer
from prometheus_client.parser import text_string_to_metric_families

from tests.review.serving import Caller, reviewing
from tests.service.test_faults import assert_repeats_are_identical
from tests.service.test_operations import get
from tests.support.cards import cards, create_damaged_scan, seqs
from tests.support.cluster import INPUTS, RETENTION_MS, Cluster
from tests.support.servers import Redis, free_port


def get_metric(port, name, stage):
    families = text_string_to_metric_families(get(port, "/metrics") or "")
    samples = (sample for family in families for sample in family.samples)
    return next((s.value for s in samples if (s.name, s.labels) == (name, {"stage": stage})), None)


def extract_offsets(gaps):
    return [(gap["role"], gap["first_offset"], gap["last_offset"]) for gap in gaps]


def list_logged_gaps(cluster):
    lines = [
        json.loads(line) for line in cluster.logs().splitlines() if "retention deleted" in line
    ]
    assert all(line["level"] == "error" for line in lines)
    return extract_offsets(lines)


def list_status_gaps(cluster):
    return extract_offsets(cluster.status()["retention_gaps"])


def test_read_with_expired_pages_reports_each_gap_until_acknowledged(deploy):
    cluster, port = deploy(partitions=1), free_port()
    cluster.publish_batch("before any commit", cards(2))
    cluster.expire_messages("pages")
    assert list_status_gaps(cluster) == [("read", 0, 1)]
    reader = cluster.serve("read")
    cluster.settle("read")
    cluster.stop(reader)

    cluster.publish_batch("while stopped", cards(3))
    cluster.expire_messages("pages")
    reader = cluster.serve("read", http_port=port, session_seconds=60)
    cluster.settle("read")

    # The fetch that is in flight returns at most one response's worth of these.
    cluster.signal(reader, signal.SIGSTOP)
    for seq in range(1, 4):
        cluster.publish(bytes(2**20), stream="desk", batch="while running", seq=seq)
    cluster.expire_messages("pages")
    cluster.signal(reader, signal.SIGCONT)
    cluster.settle("read")

    gaps = list_logged_gaps(cluster)
    assert gaps in [[("read", 0, 1), ("read", 2, 4), ("read", first, 7)] for first in (5, 6)]
    assert list_status_gaps(cluster) == gaps
    assert get_metric(port, "intake_expired_messages_total", "read") == 3 + 8 - gaps[2][1]
    cluster.wait_for(lambda: get_metric(port, "intake_retention_gaps", "read") == 3)
    assert f"offsets 2 to 4 of {cluster.prefix}.pages" in cluster.intake("status").stdout
    assert "Acknowledged 3 retention gaps." in cluster.intake("acknowledge").stdout
    assert not list_status_gaps(cluster)
    cluster.wait_for(lambda: get_metric(port, "intake_retention_gaps", "read") == 0)


def test_publish_with_expired_results_republishes_them_before_their_receipts(deploy):
    cluster, pages = deploy(partitions=1), cards(1, 1, 1, 1)
    cluster.start("serve", "--role", "read", "--role", "assemble")
    cluster.publish_batch("closed", pages)
    cluster.publish_batch("open", pages, seqs=[1, 2, 3])
    cluster.settle("read", "assemble")
    expired_count = cluster.lag("publish")
    assert expired_count > 5  # Documents of the open batch too.
    cluster.expire_messages("assembled")

    cluster.serve("publish")
    assert cluster.receipt("closed")["complete"]
    cluster.publish_batch("open", pages, seqs=[4])
    assert cluster.receipt("open")["complete"]
    cluster.settle()
    for batch in ("closed", "open"):
        assert seqs(cluster.current(batch)) == [[1], [2], [3], [4]]
        assert all((cluster.store / d["pdf"]).exists() for d in cluster.current(batch))
    sent_at = {}
    for message in [*cluster.received["documents"], *cluster.received["batches"]]:
        value = json.loads(message.value())
        sent_at.setdefault(value.get("id", value["batch"]), message.timestamp()[1])
    assert all(sent_at[d["id"]] <= sent_at[d["batch"]] for d in cluster.current())
    assert list_status_gaps(cluster) == [("publish", 0, expired_count - 1)]
    assert_repeats_are_identical(cluster)
    cluster.wait_for(lambda: not list((cluster.store / "retention" / "republish").iterdir()))


def test_republish_command_after_unrecorded_loss_sends_documents_and_withdrawals(deploy):
    cluster, pages = deploy(partitions=1), cards(1, 1, 1)
    publisher = cluster.serve("publish")
    cluster.start("serve", "--role", "read", "--role", "assemble")
    cluster.publish_batch("intact", cards(1))
    cluster.publish_batch("revised", pages)
    cluster.receipt("revised")
    cluster.settle()
    cluster.stop(publisher)
    cluster.intake("delete", "--document", cluster.current("revised")[1]["id"])
    cluster.publish_batch("skipped", pages)
    cluster.settle("read", "assemble")
    cluster.skip_backlog("publish")  # As 0.3.0 did after retention had deleted the messages.

    for _ in range(3):
        cluster.intake("republish")
    cluster.serve("publish")
    cluster.receipt("skipped")
    cluster.receipt("revised", revision=2)
    cluster.settle()
    assert seqs(cluster.current("skipped")) == [[1], [2], [3]]
    assert seqs(cluster.current("revised")) == [[1], [3]]
    assert len(cluster.values("documents", "intact")) == 1
    assert cluster.logs().count("republished a batch") == 2
    assert_repeats_are_identical(cluster)


def test_republish_with_damaged_archives_logs_them_and_sends_other_batches(deploy):
    cluster = deploy(partitions=1)
    cluster.start("serve", "--role", "read", "--role", "assemble")
    cluster.publish_batch("intact", cards(1))
    cluster.settle("read", "assemble")
    cluster.skip_backlog("publish")
    (archive,) = cluster.store.glob("archive/*/*")
    for index, content in enumerate([archive.read_bytes()[:-20], b"not gzip", b""]):
        (directory := cluster.store / "archive" / f"{index:024}").mkdir()
        (directory / archive.name).write_bytes(content)

    cluster.intake("republish")
    publisher = cluster.serve("publish")
    cluster.wait_for(lambda: cluster.values("batches") or publisher.poll() is not None)
    assert publisher.poll() is None, cluster.logs()
    assert cluster.logs().count("can't be republished") == 3
    cluster.wait_for(lambda: not list((cluster.store / "retention" / "republish").iterdir()))


def test_republish_with_unapplied_deletion_sends_no_deleted_document(deploy):
    cluster = deploy(partitions=1)
    process = cluster.serve()
    cluster.publish_batch("batch", cards(1, 1))
    cluster.receipt("batch")
    cluster.settle()
    cluster.stop(process)
    (end_offset,) = cluster.get_end_offsets("assembled")
    cluster.intake("delete", "--document", cluster.current()[0]["id"])

    cluster.intake("republish")
    cluster.serve("publish")
    cluster.wait_for(lambda: not list((cluster.store / "retention" / "republish").iterdir()))
    assert cluster.get_end_offsets("assembled") == [end_offset + 1]  # The remaining document.
    cluster.serve("assemble")
    cluster.receipt("batch", revision=2)
    assert seqs(cluster.current()) == [[2]]


def test_receipt_after_interrupted_deletion_resends_no_deleted_document(deploy):
    cluster, pages = deploy(partitions=1), cards(1, 1, 1, 1)
    publisher = cluster.serve("publish")
    cluster.start("serve", "--role", "read", "--role", "assemble")
    cluster.publish_batch("batch", pages, seqs=[1, 2, 3])
    cluster.settle()
    cluster.stop(publisher)
    cluster.publish_batch("batch", pages, seqs=[4])
    cluster.settle("read", "assemble")
    deleted_id = cluster.current()[0]["id"]
    record = cluster.store / "documents" / deleted_id / "r1.json"
    content = record.read_bytes()
    cluster.intake("delete", "--document", deleted_id)
    record.write_bytes(content)  # The command removes this file last.

    cluster.serve("publish")
    cluster.receipt("batch", revision=2)
    cluster.settle()
    statuses = [d["status"] for d in cluster.values("documents") if d["id"] == deleted_id]
    assert statuses == ["current", "withdrawn"]


def test_republish_with_hold_sends_approved_documents_and_no_held_one(deploy):
    cluster, (first, second) = deploy(partitions=1, hold=True), cards(1, 1)
    cluster.start("serve", "--role", "read", "--role", "assemble")
    cluster.publish_batch("batch", [first, create_damaged_scan(), second, create_damaged_scan()])
    cluster.settle("read", "assemble")
    (archive_directory,) = (cluster.store / "archive").iterdir()
    with reviewing(env=cluster.env) as server:
        caller = Caller(server.links[0]).sign_in().open(archive_directory.name)
        assert caller.decide("approve", pages=[[1, 1]]).status == 200
    cluster.skip_backlog("publish")

    cluster.intake("republish")
    cluster.serve("publish")
    assert cluster.receipt("batch", revision=2)["held"] == 1
    cluster.settle()
    (document,) = cluster.values("documents")
    assert seqs([document]) == [[1, 2]] and document["review"]["approved"]


def test_assemble_with_expired_readings_reports_unread_and_unreplayable_offsets(kafka, tmp_path):
    with (
        Redis(tmp_path / "redis") as redis,
        Cluster(kafka, redis, tmp_path, partitions=1) as cluster,
    ):
        pages = cards(1, 1, 1, 1)
        cluster.serve("read")
        cluster.publish_batch("unread", cards(2))
        cluster.settle("read")
        cluster.expire_messages("readings")
        cluster.start("serve", "--role", "assemble", "--role", "publish")
        cluster.publish_batch("open", pages, seqs=[1, 2, 3])
        cluster.settle()
        cluster.expire_messages("readings")
        assert list_status_gaps(cluster) == [("assemble", 0, 1)]

        redis.wipe()
        cluster.wait_for(lambda: len(list_logged_gaps(cluster)) == 2)
        assert list_status_gaps(cluster) == [("assemble", 0, 1), ("assemble", 2, 4)]
        cluster.publish_batch("open", pages)
        assert cluster.receipt("open")["complete"]
        assert seqs(cluster.current()) == [[1], [2], [3], [4]]


def test_roles_with_transaction_markers_and_expired_consumed_messages_report_no_gap(
    kafka, tmp_path
):
    with Redis(tmp_path / "redis") as redis, Cluster(kafka, redis, tmp_path, 1) as cluster:
        process = cluster.serve()
        producer = Producer(
            {"bootstrap.servers": kafka.bootstrap, "transactional.id": cluster.prefix}
        )
        producer.init_transactions(60)
        for batch, finish in [
            ("a", producer.commit_transaction),
            ("b", producer.abort_transaction),
        ]:
            producer.begin_transaction()
            headers = {"stream": "desk", "batch": batch, "seq": "1", "last": "true"}
            producer.produce(f"{cluster.prefix}.pages", *cards(1), headers=headers)
            assert producer.flush(60) == 0
            finish(60)
        cluster.receipt("a")
        cluster.settle()
        cluster.stop(process)
        for topic in INPUTS.values():
            cluster.expire_messages(topic)
        redis.wipe()

        cluster.serve()
        cluster.publish_batch("after", cards(1))
        cluster.receipt("after")
        assert list_logged_gaps(cluster) == list_status_gaps(cluster) == []


def test_stopped_role_with_message_past_half_of_retention_is_reported_as_expiring(deploy):
    cluster, port = deploy(partitions=1), free_port()
    cluster.configure_topic("pages", "message.timestamp.type", "CreateTime")
    for age_fraction in (0.7, 0.6, 0.4):
        timestamp = round(time.time() * 1000 - age_fraction * RETENTION_MS)
        cluster.producer.produce(f"{cluster.prefix}.pages", b"", timestamp=timestamp)
        assert cluster.producer.flush(60) == 0
    cluster.serve("publish", http_port=port)
    cluster.wait_for(lambda: get_metric(port, "intake_expiring_messages", "read") == 2)
    assert "read has 2 unprocessed messages older" in cluster.intake("status").stdout
    cluster.serve("read")
    cluster.settle("read")
    assert cluster.status()["expiring_messages"] == {"read": 0, "assemble": 0, "publish": 0}


def test_status_without_store_lists_backlog_and_names_store_error(deploy, tmp_path):
    env = {"INTAKE_STORE_URL": str(tmp_path / "absent")}
    lines = deploy().intake("status", env=env).stdout.splitlines()
    assert lines[0] == "Backlog: read 0, assemble 0, publish 0"
    assert lines[-1].startswith("Recorded retention gaps can't be listed.")
