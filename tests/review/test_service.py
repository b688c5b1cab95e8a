"""Review of the running service, on real Kafka and Redis."""

import gzip
import json
import shutil

import pikepdf
import pytest

from intake.review.reviewed import reviewed_batches
from tests.review.serving import OPERATORS, Caller, Operator, reviewing
from tests.service.test_partitions import load_routing_table
from tests.support.cards import card_image, cards, create_damaged_scan, seqs, tiff
from tests.support.cluster import Cluster
from tests.support.servers import Redis, wait_until


@pytest.fixture(scope="module")
def service(kafka, tmp_path_factory):
    with (
        Redis(tmp_path_factory.mktemp("redis")) as redis,
        Cluster(
            kafka, redis, tmp_path_factory.mktemp("review"), partitions=1, idle_seconds=4
        ) as cluster,
        reviewing(env=cluster.env) as server,
    ):
        cluster.links, cluster.redis = server.links, redis
        cluster.assembler, cluster.reader, cluster.hold = cluster.serve("assemble"), None, None
        cluster.serve("publish")
        yield cluster


def serving(cluster, hold):
    """The setting is the read role's. The others stay."""
    if cluster.hold != hold:
        if cluster.reader:
            cluster.reader.terminate()
            cluster.reader.wait()
        cluster.reader, cluster.hold = cluster.serve("read", hold=hold), hold
    return cluster


def caller_on(service, batch):
    key = next(
        m.key() for m in service.received["batches"] if json.loads(m.value())["batch"] == batch
    )
    caller = Caller(service.links[0]).sign_in().open(key.decode())
    caller.key = key.decode()
    return caller


def test_from_a_published_scan_through_a_fix_to_the_new_revision(service, browser):
    serving(service, hold=False).publish_batch("fix", [*cards(1, 1), create_damaged_scan()])
    service.receipt("fix")
    first, second = service.current("fix")
    desk = Operator(browser, service.links[0])
    wait_until(lambda: desk.tab.reload() and desk.tab.locator("tbody a").count())
    late = Operator(browser, service.links[1]).open_first_batch()
    assert desk.open_first_batch().choose(2).press("m", "c", *"claim", "Enter", "a").alert == ""
    assert "has changed since" in late.choose(3).press("s").alert

    receipt, (fixed,) = service.receipt("fix", 4), service.current("fix")
    assert receipt["documents"] == [{"id": first["id"], "revision": 4}]
    assert (seqs([fixed]), fixed["class"], fixed["needs_review"]) == ([[1, 2, 3]], "claim", False)
    assert fixed["review"]["operator"] == OPERATORS[0]
    gone = [each for each in service.values("documents") if each["id"] == second["id"]][-1]
    assert (gone["revision"], gone["status"]) == (2, "withdrawn")
    with pikepdf.open(service.store / fixed["pdf"]) as pdf:
        assert len(pdf.pages) == 3
    desk.tab.keyboard.press("q")
    assert "fix" in desk.tab.inner_text("#settled") and not desk.tab.locator("#waiting").count()
    desk.tab.get_by_label("A document's id").fill(second["id"])
    desk.tab.keyboard.press("Enter")
    assert desk.wait().seqs() == [[1, 2, 3]]
    (batch,) = (each for each in reviewed_batches(service.store) if each.batch == "fix")
    assert [(each.class_, each.approved) for each in batch.documents] == [("claim", True)]


def test_a_decision_outlasts_an_outage_a_late_page_and_the_loss_of_redis(service):
    pages = cards(1, 1, 1, 1, tag="Late")
    serving(service, hold=False).publish_batch("late", pages, seqs=[1, 2])
    service.receipt("late")
    service.settle()
    caller = caller_on(service, "late")
    service.kill(service.assembler)
    assert "not confirmed this yet" in caller.decide("merge", page=[2, 1]).text
    service.serve("assemble")
    service.receipt("late", 2)
    service.redis.wipe()
    service.publish_batch("late", pages, seqs=[3, 4])
    service.receipt("late", 3)
    assert seqs(service.current("late")) == [[1, 2], [3], [4]]
    service.settle()
    assert caller.decide("undo").status == 409


def test_held_documents_wait_for_approval_and_deletion_takes_what_review_stored(service):
    one, two = cards(1, 1, tag="Held")
    damaged = create_damaged_scan()
    serving(service, hold=True).publish_batch("held", [one, damaged, two, damaged + b"\0"])
    assert (service.receipt("held")["held"], service.current("held")) == (2, [])
    service.settle()
    caller = caller_on(service, "held")
    assert caller.post("pages/2/1/rescan", tiff(card_image("Private words"))).status == 200
    assert caller.decide("approve", pages=[[1, 1]]).status == 200
    assert service.receipt("held", 3)["held"] == 1
    (approved,) = service.values("documents", "held")
    assert (approved["revision"], approved["pages"][1]["text"]) == (1, "Private words")

    def stored():
        return {
            path.relative_to(service.store).parts[0]
            for path in service.store.rglob(f"*{caller.key}*")
        }

    assert "Kept 1 batch" in service.intake("delete", "--older-than", 0).stdout
    (held,) = json.loads((service.store / f"queue/{caller.key}.json").read_text())["doubtful"]
    for revision, id_ in enumerate((approved["id"], held), 4):
        service.intake("delete", "--document", id_)
        service.receipt("held", revision)
        service.settle()
    assert service.intake("delete", "--document", held).stdout == "Deleted 2 pages.\n"
    assert not [
        *service.store.glob(f"pages/{caller.key}/*"),
        *service.store.glob(f"files/{caller.key}/*"),
    ]
    (archive,) = service.store.glob(f"archive/{caller.key}/*")
    assert b"Private" not in gzip.decompress(archive.read_bytes())
    assert "reviewed" in stored() and "queue" not in stored()
    service.intake("delete", "--older-than", 0)
    assert stored() == {"deleted"}
    assert caller.ask(caller.url).status == 404


def test_batches_that_closed_before_the_queue_existed_join_it(service):
    serving(service, hold=True).publish_batch("earlier", [b"not a scan"])
    service.receipt("earlier")
    service.settle()
    shutil.rmtree(service.store / "queue")
    (service.store / "queue.json").unlink()
    with reviewing(env=service.env) as server:
        caller = Caller(server.links[0]).sign_in()
        wait_until(lambda: ">earlier<" in caller.ask("/").text)


def test_decision_after_topic_growth_is_forwarded_and_confirmed(deploy):
    cluster, batch = deploy(partitions=1), "batch0"  # Of 5 partitions, it does not hash to 0.
    process = cluster.serve()
    cluster.publish_batch(batch, cards(1, 1, 1))
    cluster.receipt(batch)
    with reviewing(env=cluster.env) as server:
        cluster.links = server.links
        caller = caller_on(cluster, batch)
        assert caller.decide("merge", page=[2, 1]).status == 200  # Caches the partition count.
        cluster.settle()
        cluster.stop(process)  # Saves the replay point, so that the batch is not pinned.
        cluster.intake("topics", "--partitions", 5)
        cluster.serve()
        cluster.wait_for(lambda: load_routing_table(cluster)["partition_count"] == 5)

        assert caller.decide("merge", page=[3, 1]).status == 200
    cluster.receipt(batch, revision=3)
    assert seqs(cluster.current(batch)) == [[1, 2, 3]]
    original_count, *added_counts = cluster.get_end_offsets("readings")
    assert (original_count, sum(added_counts)) == (5, 1)  # 3 pages and 2 decisions; 1 forwarded.
