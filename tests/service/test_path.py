"""The whole path on Kafka, when nothing goes wrong."""

import json
import random
import shutil
import subprocess
import sys

import pikepdf
import pytest

from tests.support.cards import card_image, cards, numbered, seqs, tiff
from tests.support.command import json_lines, run
from tests.support.data import ROOT, tobacco_pages


def test_three_interleaved_streams_give_the_documents_of_intake_run(service, data, tmp_path):
    scans, messages, wanted = tobacco_pages("train"), [], {}
    for index, stream in enumerate(("north", "south", "east")):
        files = scans[40 * index :][:10]
        (tmp_path / stream).mkdir()
        for seq, file in enumerate(files, 1):
            shutil.copy(file, tmp_path / stream / f"{seq}.tif")
        out = tmp_path / f"{stream}-out"
        documents = run(tmp_path / stream, "--stream", stream, out=out)
        batch = documents[0]["batch"]
        wanted[batch] = documents, json_lines(out / "batches.jsonl"), out
        for seq, file in enumerate(files, 1):
            headers = {"stream": stream, "batch": batch, "seq": seq, "source": f"{seq}.tif"}
            messages.append((file, headers | ({"last": "true"} if seq == len(files) else {})))
    random.Random(1).shuffle(messages)
    for file, headers in messages + messages[:5]:
        service.publish(file.read_bytes(), **headers)

    for batch, (documents, receipts, out) in wanted.items():
        assert [service.receipt(batch)] == receipts
        assert service.current(batch) == documents
        assert len(documents) > 1
        for pdf in (document["pdf"] for document in documents):
            assert (service.store / pdf).read_bytes() == (out / pdf).read_bytes()
    for message in service.received["documents"]:
        assert message.key().decode() == json.loads(message.value())["id"]


def test_a_long_file_is_handed_on_in_ranges(service):
    service.publish_batch("long", [tiff(*numbered(11, 9, 1)), *cards(1, tag="Tail")])
    assert service.receipt("long")["received"] == 22
    documents = service.current("long")
    assert [len(document["pages"]) for document in documents] == [11, 9, 1, 1]
    assert [page["frame"] for page in documents[1]["pages"]] == list(range(12, 21))
    with pikepdf.open(service.store / documents[0]["pdf"]) as pdf:
        assert len(pdf.pages) == 11


def test_headers_reach_the_document_and_the_receipt(service):
    first, back = cards(1, 1)
    batch = {"stream": "désk/../1", "batch": "héaders <b>"}
    meta = {"desk": 4, "note": "=1+1 \u2028 é"}
    trace = b"\xff\x00"
    service.publish(first, **batch, seq=1, side="front", meta=json.dumps(meta), trace=trace)
    service.publish(back, **batch, seq=2, side="back", scanned_at="2026-03-04T10:00:00Z")
    service.publish(None, **batch, seq=3, last="true", expected=3)
    receipt = service.receipt(batch["batch"])
    assert (receipt["expected"], receipt["received"], receipt["missing"]) == (3, 2, 1)
    (document,) = service.current(batch["batch"])
    assert document["meta"] == meta
    assert document["pages"][1]["scanned_at"] == "2026-03-04T10:00:00Z"
    assert "page_count_mismatch" in document["review_reasons"]


def test_unreadable_files_become_error_pages_and_keep_their_bytes(service):
    one, two = cards(1, 1)
    service.publish_batch("unreadable", [one, b"not a scan", b"", two])
    assert service.receipt("unreadable")["unreadable"] == 2
    documents = service.current("unreadable")
    assert seqs(documents) == [[1], [2], [3], [4]]
    errors = [document["pages"][0]["error"]["code"] for document in documents[1:3]]
    assert errors == ["unsupported_format", "empty_file"]
    (kept,) = service.store.glob(f"files/*/{documents[1]['pages'][0]['sha256']}")
    assert kept.read_bytes() == b"not a scan"


def test_send_passes_large_files_through_the_store_and_tail_prints_them(service, tmp_path):
    folder = tmp_path / "scans"
    folder.mkdir()
    small, large = numbered(1, 1)
    small.save(folder / "page2.tif")
    large.convert("RGB").save(folder / "page10.tif")
    (folder / "page11.tif").touch()
    (folder / "Thumbs.db").touch()
    assert (folder / "page10.tif").stat().st_size > 2**20
    sent = service.intake("send", folder, "--stream", "desk").stdout
    assert "1 system file skipped" in sent
    batch = sent.split()[5]
    assert service.receipt(batch)["received"] == 3
    documents = service.current(batch)
    sources = [[page["source"] for page in document["pages"]] for document in documents]
    assert sources == [["page2.tif"], ["page10.tif"], ["page11.tif"]]
    assert "Claim 101" in documents[1]["pages"][0]["text"]
    printed = service.intake("tail", "--no-follow").stdout.split("\n")[:-1]
    assert all(document in map(json.loads, printed) for document in documents)


def test_a_document_too_large_for_a_message_still_arrives(service):
    pages = [card_image()] * 230
    service.publish_batch("huge", [tiff(card_image("A first page"), *pages)], source="n" * 4000)
    service.receipt("huge")
    (cut,) = service.current("huge")
    whole = json.loads((service.store / cut["record"]).read_bytes())
    assert len(whole["pages"]) == 231
    assert whole | {"pages": cut["pages"], "record": cut["record"]} == cut
    assert whole in map(json.loads, service.intake("tail", "--no-follow").stdout.split("\n")[:-1])


def test_the_examples_publish_and_consume(service, tmp_path):
    files = [tmp_path / f"{index}.tif" for index in range(3)]
    for file, content in zip(files, cards(2, 1, tag="Example"), strict=True):
        file.write_bytes(content)
    bootstrap = service.env["INTAKE_KAFKA_BOOTSTRAP"]
    publish = [sys.executable, ROOT / "examples" / "publisher.py", bootstrap, "desk", *files]
    batch = subprocess.run(publish, check=True, capture_output=True, text=True).stdout.strip()
    service.receipt(batch)
    documents = service.current(batch)
    assert seqs(documents) == [[1, 2], [3]]

    service.publish(json.dumps(documents[0], separators=(",", ":")).encode(), "documents")
    consumer = ROOT / "examples" / "consumer.py"
    process = service.start(
        consumer, bootstrap, tmp_path / "cases.db", command=[sys.executable, "-u"]
    )
    service.publish_batch("after-the-repeat", cards(1))
    marker = service.receipt("after-the-repeat")["documents"][0]["id"]
    service.wait_for(
        lambda: all(i in process.log.read_text() for i in [marker, *(d["id"] for d in documents)])
    )
    service.kill(process)
    assert [process.log.read_text().count(document["id"]) for document in documents] == [1, 1]


@pytest.mark.parametrize("command", ["serve", "topics", "tail", "status"])
def test_a_missing_broker_is_one_line(service, command, closed_port):
    env = {"INTAKE_KAFKA_BOOTSTRAP": f"127.0.0.1:{closed_port}"}
    (line,) = service.intake(command, env=env, status=1).stderr.splitlines()
    assert f"Can't connect to Kafka at 127.0.0.1:{closed_port}" in line


def test_a_missing_redis_is_one_line_without_its_password(service, closed_port):
    env = {"INTAKE_REDIS_URL": f"redis://:hunter2@127.0.0.1:{closed_port}"}
    (line,) = service.intake("serve", env=env, status=1).stderr.splitlines()
    assert f"Can't connect to Redis at 127.0.0.1:{closed_port}" in line
    assert "hunter2" not in line


def test_missing_topics_name_the_remedy(service):
    result = service.intake("serve", env={"INTAKE_TOPIC_PREFIX": "other"}, status=1)
    assert result.stderr == "intake: The topic other.pages does not exist. Run: intake topics\n"
