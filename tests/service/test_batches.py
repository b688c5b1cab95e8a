"""Batches that don't arrive as they should."""

import json
import time

import pytest
from confluent_kafka import Producer

from tests.support.cards import cards, seqs


def test_a_gap_times_out_and_a_late_page_revises(service):
    pages = cards(3, 1, tag="Gap")
    service.publish_batch("gap", pages, seqs=[1, 3, 4])
    receipt = service.receipt("gap")
    assert (receipt["complete"], receipt["missing"], receipt["missing_seqs"]) == (
        False,
        1,
        [[2, 2]],
    )
    assert "missing_page" in service.current("gap")[0]["review_reasons"]

    service.publish_batch("gap", pages, seqs=[2])
    assert service.receipt("gap", revision=2)["complete"]
    whole, other = documents = service.current("gap")
    assert seqs(documents) == [[1, 2, 3], [4]]
    assert (whole["revision"], other["revision"]) == (2, 1)
    assert "missing_page" not in whole["review_reasons"]
    assert (service.store / whole["pdf"]).name.endswith("-r2.pdf")


def test_a_reused_name_is_rejected_and_can_be_sent_again_under_another(service):
    service.publish_batch("reused", cards(2, tag="Old"), last=False)
    service.receipt("reused")
    before = service.current("reused")
    assert "batch_incomplete" in before[0]["review_reasons"]

    second_run = cards(1, 3, tag="New")
    service.publish_batch("reused", second_run, partition=0)
    service.wait_for(lambda: len(service.rejections(batch="reused")) == 4)
    assert {rejection["value"] for rejection in service.rejections(batch="reused")} == {*second_run}
    listed = service.intake("rejected", "--only", "batch=reused").stdout.splitlines()
    assert {json.loads(line)["reason"] for line in listed} == {"position_taken", "batch_reused"}

    service.intake("resend", "--only", "batch=reused", "--set", "batch=renamed")
    assert service.receipt("renamed")["complete"]
    assert seqs(service.current("renamed")) == [[1], [2, 3, 4]]
    service.wait_for(
        lambda: [d["pages"] for d in service.current("reused")] == [before[0]["pages"]]
    )


def test_a_page_past_the_last_is_rejected_with_its_bytes(service):
    one, two = cards(1, 1, tag="Past")
    service.publish_batch("past", [one])
    service.receipt("past")
    service.publish(two, stream="desk", batch="past", seq=2)
    (rejection,) = service.wait_for(lambda: service.rejections(batch="past"))
    assert (rejection["reason"], rejection["value"]) == ("past_last", two)


@pytest.mark.parametrize(
    ("headers", "named"),
    [
        ({"seq": ""}, "seq"),
        ({"seq": "0"}, "seq"),
        ({"seq": "two"}, "seq"),
        ({"stream": b"\xff"}, "stream"),
        ({"side": "left"}, "side"),
        ({"meta": "[1]"}, "meta"),
        ({"meta": '{"a": NaN}'}, "meta"),
        ({"meta": "{" * 100_000}, "meta"),
        ({"meta": '{"a": 1e999}'}, "meta"),
        ({"meta": '{"a":' * 199 + "1" + "}" * 199}, "meta"),
        ({"uri": "files/a"}, "uri"),
    ],
    ids=range(11),
)
def test_bad_headers_are_rejected_with_the_cause_and_the_bytes(service, headers, named, request):
    batch = request.node.name
    service.publish(b"scan", **{"stream": "desk", "batch": batch, "seq": 1} | headers)
    (rejection,) = service.wait_for(lambda: service.rejections(batch=batch))
    assert (rejection["reason"], rejection["value"]) == ("bad_headers", b"scan")
    assert named in rejection["detail"]


def test_a_rejected_message_too_large_to_pass_on_keeps_its_bytes_in_the_store(service):
    service.publish(value := b"x" * 3_000_000, batch="near-the-limit")
    (rejection,) = service.wait_for(lambda: service.rejections(batch="near-the-limit"))
    assert (service.store / rejection["uri"]).read_bytes() == value


def test_a_uri_must_lie_in_the_store(service):
    (page,) = cards(1, tag="Uploaded")
    service.settle()
    outside = service.store.parent / "outside.tif"
    outside.write_bytes(page)
    (service.store / "inside.tif").write_bytes(page)
    (service.store / "link.tif").symlink_to(outside)
    (service.store / "loop.tif").symlink_to("loop.tif")
    wrong = [
        "loop.tif",
        outside,
        outside.as_uri(),
        "../outside.tif",
        "link.tif",
        "absent.tif",
        "files",
        "a\0b",
    ]
    for seq, uri in enumerate(wrong, 1):
        service.publish(None, stream="desk", batch="outside", seq=seq, uri=uri)
    service.wait_for(
        lambda: len(service.rejections(batch="outside", reason="bad_uri")) == len(wrong)
    )

    service.publish(None, stream="desk", batch="inside", seq=1, uri="inside.tif")
    uri = (service.store / "inside.tif").as_uri()
    service.publish(None, stream="desk", batch="inside", seq=2, uri=uri, last="true")
    receipt = service.receipt("inside")
    assert (receipt["received"], receipt["unreadable"]) == (2, 0)


@pytest.mark.parametrize("topic", ["readings", "assembled"])
def test_a_stray_message_on_an_inner_topic_is_set_aside(service, topic):
    service.publish(value := f"stray on {topic}".encode(), topic)
    service.wait_for(lambda: service.rejections(reason="not_ours", value=value))


def test_transactions_stop_no_timeout_and_an_aborted_page_was_never_sent(service, kafka):
    producer = Producer({"bootstrap.servers": kafka.bootstrap, "transactional.id": "desk"})
    producer.init_transactions(60)
    for seq, end in ((1, producer.commit_transaction), (2, producer.abort_transaction)):
        producer.begin_transaction()
        headers = {"stream": "desk", "batch": "transactions", "seq": str(seq)}
        producer.produce("intake.pages", cards(1)[0], headers=headers)
        producer.flush(60)
        end(60)
    assert service.receipt("transactions")["received"] == 1


def test_our_own_backlog_is_not_taken_for_silence(deploy):
    cluster, pages = deploy(idle_seconds=5), cards(3)
    reader = cluster.serve("read")
    cluster.publish_batch("slow", pages, seqs=[1, 3])
    cluster.settle("read")
    reader.terminate()
    assert reader.wait(60) == 0
    cluster.publish_batch("slow", pages, seqs=[2])
    cluster.serve("assemble", idle_seconds=0.5)
    cluster.serve("publish")
    cluster.settle("assemble")
    time.sleep(3)
    status = cluster.status()
    assert status["lag"]["read"] == 1
    assert [(b["batch"], b["pages"], b["waiting_for"][:6]) for b in status["open_batches"]] == [
        ("slow", 2, "seq 2 ")
    ]

    cluster.serve("read")
    assert cluster.receipt("slow")["complete"]
    assert [(d["revision"], len(d["pages"])) for d in cluster.values("documents")] == [(1, 3)]


def test_a_page_past_the_window_is_rejected(deploy):
    cluster, pages = deploy(idle_seconds=0.5, late_days=1e-9), cards(2)
    cluster.serve()
    cluster.publish_batch("late", pages, seqs=[1])
    cluster.receipt("late")
    cluster.publish_batch("late", pages, seqs=[2])
    cluster.wait_for(lambda: cluster.rejections(reason="past_window", value=pages[1]))
