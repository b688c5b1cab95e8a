"""S3, deletion, encryption, probes and logs."""

import json
import subprocess
import urllib.error
import urllib.request
from contextlib import suppress

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.cards import cards, numbered, seqs, tiff
from tests.support.cluster import Cluster
from tests.support.servers import PASSWORD, USER, Redis, free_port


def holds(folder, word):
    found = subprocess.run(["zgrep", "-la", word, *stored(folder, "")], capture_output=True)
    return bool(found.stdout)


def stored(folder, kind):
    return [
        path
        for path in (folder / kind).rglob("*")
        if path.is_file() and "bundles" not in path.parts
    ]


def test_s3_holds_the_files_and_deleted_ones_stay_deleted(deploy, s3, tmp_path):
    cluster, objects = deploy(store_url=f"{s3.url}/deleting", env=s3.env), s3.objects / "deleting"
    process = cluster.serve()
    secret = tiff(*numbered(2, tag="Secret"))
    pages = [*cards(1), secret, *cards(1, tag="Later")]
    cluster.publish_batch("mixed", pages)
    cluster.receipt("mixed")
    large = tmp_path / "large.tif"
    first, *rest = [page.convert("L") for page in numbered(10, tag="Large")]
    first.save(large, save_all=True, append_images=rest)
    cluster.intake("send", large, "--batch", "large")
    assert cluster.receipt("large")["unreadable"] == 0
    assert (objects / cluster.current("large")[0]["pdf"]).read_bytes().startswith(b"%PDF")
    assert holds(objects, "Secret")

    before, doomed, after = cluster.current("mixed")
    assert cluster.intake("delete", "--document", doomed["id"]).stdout == "Deleted 2 pages.\n"
    cluster.receipt("mixed", revision=2)
    assert cluster.current("mixed") == [before, after]
    cluster.settle()
    assert cluster.intake("delete", "--document", doomed["id"]).stdout == "Deleted 2 pages.\n"
    assert not holds(objects, "Secret")
    assert len(stored(objects, "pdfs")) == 3
    assert secret not in [path.read_bytes() for path in stored(objects, "files")]

    def replay_everything():
        files = set(stored(objects, ""))
        process.terminate()
        process.wait(60)
        cluster.rewind()
        replaying = cluster.serve()
        cluster.settle()
        assert {path for path in stored(objects, "") if "replay" not in path.parts} <= files
        return replaying

    process = replay_everything()
    assert cluster.intake("delete", "--older-than", "1").stdout == "Deleted 0 batches.\n"
    result = cluster.intake("delete", "--older-than", "0", "--include", "unreviewed")
    assert result.stdout == "Deleted 2 batches.\n"
    kinds = {path.relative_to(objects).parts[0] for path in stored(objects, "")}
    assert kinds <= {"deleted", "replay", "intake-store.json"}
    replay_everything()
    assert not cluster.rejections()

    (new,) = cards(1, tag="New")
    cluster.publish_batch("mixed", [new])
    cluster.wait_for(lambda: cluster.rejections(reason="past_window", value=new))


def test_a_missing_bucket_is_one_line(deploy, s3):
    env = s3.env | {"INTAKE_STORE_URL": "s3://absent/intake"}
    (line,) = deploy().intake("serve", env=env, status=1).stderr.splitlines()
    assert "The store at absent/intake failed" in line


@pytest.fixture
def secure(kafka, tmp_path):
    port, folder = free_port(), kafka.folder
    tls = f"--tls-port {port} --tls-auth-clients no --requirepass {PASSWORD}".split()
    tls += ["--tls-cert-file", kafka.certificate, "--tls-key-file", folder / "key.pem"]
    with Redis(tmp_path / "redis", *tls) as redis:
        settings = {
            "kafka_bootstrap": f"127.0.0.1:{kafka.secure_port}",
            "kafka_protocol": "SASL_SSL",
            "kafka_username": USER,
            "kafka_password": PASSWORD,
            "kafka_ca_file": kafka.certificate,
            "redis_url": f"rediss://:{PASSWORD}@127.0.0.1:{port}?ssl_ca_certs={kafka.certificate}",
        }
        with Cluster(kafka, redis, tmp_path, **settings) as cluster:
            yield cluster


def get(port, path):
    with (
        suppress(urllib.error.URLError),
        urllib.request.urlopen(f"http://127.0.0.1:{port}{path}") as reply,
    ):
        return reply.read().decode() or "ok"
    return None


def test_a_secured_service_reports_on_itself_and_gives_nothing_away(secure):
    port = free_port()
    process = secure.serve(http_port=port)
    secure.wait_for(lambda: get(port, "/healthz"))
    secure.wait_for(lambda: get(port, "/readyz"))
    secure.publish_batch("private", cards(2, tag="Confidential"))
    secure.publish(b"Confidential", seq="Confidential")
    secure.receipt("private")
    secure.wait_for(secure.rejections)
    assert seqs(secure.current()) == [[1, 2]]

    metrics = get(port, "/metrics")
    totals = {}
    for family in text_string_to_metric_families(metrics):
        for sample in family.samples:
            totals[sample.name] = totals.get(sample.name, 0) + sample.value
    counters = ("pages", "documents", "batches", "rejections")
    assert [totals[f"intake_{name}_total"] for name in counters] == [2, 1, 1, 1]
    assert {"intake_lag_messages", "intake_stage_seconds_sum"} <= totals.keys()

    sockets = subprocess.run(["ss", "-Hltnp"], capture_output=True, text=True, check=True).stdout
    listening = [line.split()[3] for line in sockets.splitlines() if f"pid={process.pid}," in line]
    assert listening == [f"127.0.0.1:{port}"]

    process.terminate()
    assert process.wait(60) == 0
    lines = [json.loads(line) for line in secure.logs().splitlines()]
    assert {"event": "reading", "device": "cpu"}.items() <= lines[0].items()
    assert all(word not in secure.logs() + metrics for word in (PASSWORD, "Confidential"))


def test_wrong_credentials_and_unknown_certificates_are_refused(secure):
    redis_url = secure.env["INTAKE_REDIS_URL"]
    for env in (
        {"INTAKE_KAFKA_PASSWORD": "wrong"},
        {"INTAKE_KAFKA_CA_FILE": ""},
        {"INTAKE_REDIS_URL": redis_url.replace(PASSWORD, "wrong")},
        {"INTAKE_REDIS_URL": redis_url.partition("?")[0]},
    ):
        (line,) = secure.intake("status", env=env, status=1).stderr.splitlines()
        assert "Can't connect" in line
        assert PASSWORD not in line


def test_a_client_certificate_opens_mutual_tls(deploy, kafka):
    cluster = deploy(
        kafka_bootstrap=f"127.0.0.1:{kafka.mutual_port}",
        kafka_protocol="SSL",
        kafka_ca_file=kafka.certificate,
        kafka_certificate_file=kafka.folder / "both.pem",
    )
    cluster.serve()
    cluster.publish_batch("mutual", cards(1))
    assert cluster.receipt("mutual")["complete"]
    cluster.intake("status", env={"INTAKE_KAFKA_CERTIFICATE_FILE": ""}, status=1)
