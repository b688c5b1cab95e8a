"""What `intake delete` keeps, how it reports that, and how to delete it anyway."""

import hashlib
import os

import pytest

from tests.review.serving import Caller, reviewing
from tests.support.cards import cards, numbered, tiff


@pytest.fixture
def cluster(deploy):
    cluster = deploy(partitions=1)
    cluster.serve()
    return cluster


def list_stored_files(cluster, pattern="**"):
    paths = (path for path in cluster.store.glob(pattern) if path.is_file())
    return {path for path in paths if "replay" not in path.parts}


def is_stored(cluster, content):
    return any(cluster.store.rglob(hashlib.sha256(content).hexdigest()))


def run_delete(cluster, *arguments):
    """Run the command after a dry run, which must change nothing and predict the same result."""
    stored_files = list_stored_files(cluster)
    prediction = cluster.intake("delete", *arguments, "--dry-run").stdout
    assert list_stored_files(cluster) == stored_files
    output = cluster.intake("delete", *arguments).stdout
    prediction = prediction.replace("Would delete", "Deleted").replace("Would keep", "Kept")
    assert set(output.splitlines()) <= set(prediction.splitlines())
    return output


def test_delete_by_age_keeps_unreviewed_batches_and_rejected_files_until_included(cluster):
    accepted, conflicting = cards(1, 1)
    oversized = os.urandom(1_000_000)
    cluster.publish_batch("unreviewed", [b"not a scan"])
    cluster.publish_batch("finished", [accepted])
    cluster.receipt("unreviewed")
    cluster.receipt("finished")
    cluster.settle()
    with reviewing(env=cluster.env) as server:
        batch_key = cluster.current("finished")[0]["pdf"].split("/")[1]
        caller = Caller(server.links[0]).sign_in().open(batch_key)
        assert caller.decide("approve", pages=[[1, 1]]).status == 200
    cluster.publish(conflicting, stream="desk", batch="finished", seq=2)
    cluster.publish(oversized, stream="desk")
    cluster.wait_for(lambda: len(cluster.rejections()) == 2)
    cluster.settle()

    assert run_delete(cluster, "--older-than=1", "--include=rejected") == "Deleted 0 batches.\n"
    for expected_summary in ("Deleted 1 batch.", "Deleted 0 batches."):
        output = run_delete(cluster, "--older-than=0")
        assert output.startswith(expected_summary)
        assert "--include unreviewed.\n  desk unreviewed\n" in output
        assert "Kept 2 rejected files" in output
        assert hashlib.sha256(conflicting).hexdigest() in output
        assert not is_stored(cluster, accepted)
        assert all(is_stored(cluster, each) for each in (b"not a scan", conflicting, oversized))

    output = run_delete(cluster, "--older-than=0", "--include=unreviewed", "--include=rejected")
    assert output == "Deleted 1 batch and 2 rejected files.\n"
    assert not [*cluster.store.glob("files/*"), *cluster.store.glob("rejected/*")]


def test_delete_document_keeps_a_shared_original_until_its_last_document_or_include(cluster):
    first_file, second_file = tiff(*numbered(1, 1)), tiff(*numbered(1, 1, tag="Order"))
    (repeated_file,) = cards(1, tag="Invoice")
    cluster.publish_batch("shared", [first_file, repeated_file, second_file, repeated_file])
    cluster.receipt("shared")
    cluster.settle()
    ids = [document["id"] for document in cluster.current()]
    assert len(ids) == 6
    # Without assemble the archive shows no deletion, so only the tombstones do.
    cluster.kill(*cluster.processes)

    for content, first_id, last_id in ((first_file, *ids[:2]), (repeated_file, ids[2], ids[5])):
        output = run_delete(cluster, "--document", first_id)
        assert "Kept 1 original file" in output and f"also in {last_id}\n" in output
        assert is_stored(cluster, content)
        assert run_delete(cluster, "--document", last_id) == "Deleted 1 page.\n"
        assert not is_stored(cluster, content)
    assert "--include shared" in run_delete(cluster, "--document", ids[3])
    assert run_delete(cluster, "--document", ids[3], "--include=shared") == "Deleted 1 page.\n"
    assert not is_stored(cluster, second_file)
    assert len(list_stored_files(cluster, "pdfs/**")) == 1
