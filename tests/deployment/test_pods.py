"""The cpu overlay's pods, run as processes with the manifests' own commands and variables.

Only secrets, addresses, ports and mount points differ, and a topic prefix keeps the run apart from
other tests on the same broker.
"""

import re
import signal
from contextlib import ExitStack, suppress
from urllib.request import urlopen

import pytest
from confluent_kafka import Producer
from prometheus_client.parser import text_string_to_metric_families
from redis import AuthenticationError, Redis

from intake.kafka.topics import INPUT_OF
from tests.deployment.containers import Container, approve, document_of_two_scans
from tests.deployment.manifests import built, container_of, pod_of, port_of
from tests.review.serving import Caller
from tests.support.servers import PASSWORD, USER, free_port, wait_until

PREFIX, REVIEW_SECRET = "k8s", "what only the proxy and the page know"


class Pod(Container):
    def __init__(self, workload, folder, secrets, changes):
        overlay, self.workload, self.spec = built("cpu"), workload, container_of(workload)
        mounts = overlay.mounts(workload, secrets)
        changes = changes | {path: folder / path[1:] for path in mounts if path != "/tmp"}
        # A secret stands for itself, whatever it happens to contain.
        changes |= {text: text for secret in secrets.values() for text in secret.values() if text}
        command = [*self.spec.get("command", ["intake"]), *self.spec.get("args", ())]
        variables = overlay.variables(workload, secrets) | {"INTAKE_TOPIC_PREFIX": PREFIX}
        super().__init__(folder, command, variables, changes)
        for path, files in mounts.items():
            (folder / path[1:]).mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                (folder / path[1:] / name).write_text(self.here(text))

    def get(self, request):
        port = self.here(str(port_of(self.workload, request["port"])))
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}{request['path']}") as response:
            return response.read()
        return None

    def passes(self, probe):
        match self.spec[probe]:
            case {"httpGet": request}:
                return self.get(request) is not None
            case {"exec": {"command": command}}:
                return self.exec(*command).returncode == 0
        raise NotImplementedError(probe)


def redis_pod(folder, password, port):
    workload = built("cpu").one("StatefulSet", "intake-redis")
    secrets = {"intake-redis": {"password": password}}
    pod = Pod(workload, folder, secrets, {str(port_of(workload, "redis")): port})
    assert "bind 127.0.0.1\n" in (folder / "etc/redis/redis.conf").read_text()
    return pod


@pytest.fixture(scope="module")
def redis_port(tmp_path_factory):
    with redis_pod(tmp_path_factory.mktemp("redis-pod"), PASSWORD, port := free_port()) as pod:
        pod.wait_until(lambda: pod.passes("readinessProbe"))
        yield port


@pytest.fixture(scope="module")
def pods(kafka, s3, redis_port, tmp_path_factory):
    overlay, folder = built("cpu"), tmp_path_factory.mktemp("pods")
    secrets = {
        "intake-kafka": {
            "bootstrap": f"127.0.0.1:{kafka.secure_port}",
            "username": USER,
            "password": PASSWORD,
            "ca.crt": kafka.certificate.read_text(),
        },
        "intake-redis": {"password": PASSWORD},
        "intake-review": {"url": "https://review.example", "secret": REVIEW_SECRET},
        "intake-store": {
            "url": f"{s3.url}/{PREFIX}",
            "region": s3.env["AWS_DEFAULT_REGION"],
            "endpoint": s3.env["AWS_ENDPOINT_URL"],
            "access-key": USER,
            "secret-key": PASSWORD,
        },
    }
    (port,) = overlay.one("Service", "intake-redis")["spec"]["ports"]
    redis = {f"intake-redis:{port['port']}": f"127.0.0.1:{redis_port}"}
    with Pod(overlay.one("Job", "intake-topics"), folder / "topics", secrets, {}) as job:
        job.finish()
    with ExitStack() as running:
        pods = {}
        for role in (*INPUT_OF, "review"):
            workload = overlay.one("Deployment", f"intake-{role}")
            changes = redis | {
                str(p["containerPort"]): free_port() for p in container_of(workload)["ports"]
            }
            pod = Pod(workload, folder / role, secrets, changes)
            for name in ("AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_EC2_METADATA_DISABLED"):
                assert pod.env[name] == s3.env[name], "it would look beyond the test's S3 server"
            if role == "review":  # Kubernetes would restart it until a role has made the store.
                pods["read"].wait_until(lambda: pods["read"].passes("startupProbe"))
            pods[role] = running.enter_context(pod)
        for pod in pods.values():
            pod.wait_until(lambda pod=pod: pod.passes("startupProbe"))
        yield pods


@pytest.fixture(scope="module")
def document(pods):
    return document_of_two_scans(pods["assemble"])


def test_scans_become_a_document_with_its_pdf_in_s3(document, s3):
    assert (s3.objects / PREFIX / document["pdf"]).read_bytes().startswith(b"%PDF")


def test_review_answers_the_proxy_alone(pods, document):
    review = pods["review"]
    caller = Caller(review.here(f"http://0.0.0.0:{port_of(review.workload, 'web')}"))
    caller.headers = {"Host": "review.example", "X-Forwarded-User": "desk-1"}
    assert caller.ask("/").status == 401
    caller.headers["X-Intake-Secret"] = REVIEW_SECRET
    approve(caller, document, pods["assemble"])
    assert REVIEW_SECRET not in review.log()


def test_the_probes_pass(pods):
    for pod in pods.values():
        assert pod.passes("readinessProbe") and pod.passes("livenessProbe")


def test_the_alerts_use_metrics_and_labels_that_exist(pods, document, kafka):
    producer = Producer({"bootstrap.servers": kafka.bootstrap})
    producer.produce(f"{PREFIX}.pages", b"without headers, to be rejected")
    assert producer.flush(60) == 0
    (endpoint,) = built("cpu").one("PodMonitor", "intake")["spec"]["podMetricsEndpoints"]
    wait_until(lambda: b"bad_headers" in pods["read"].get(endpoint))
    wait_until(lambda: b"intake_batches_total{" in pods["publish"].get(endpoint))
    wait_until(lambda: b"intake_expiring_messages{" in pods["publish"].get(endpoint))
    labels = {
        sample.name: {"job", "pod", *sample.labels}
        for pod in pods.values()
        for family in text_string_to_metric_families(pod.get(endpoint).decode())
        for sample in family.samples
    }
    for rule in built("cpu").alerts():
        names = re.findall(r"\b(?:intake|process)_\w+", rule["expr"])
        used = re.findall(r'\w+(?=[!=~]+")|(?<=by \()\w+|(?<=labels\.)\w+', str(rule))
        assert names and {*names} <= labels.keys(), rule
        assert all({*used} <= labels[name] for name in names), rule


def test_redis_is_durable_and_asks_for_its_password(redis_port):
    with Redis("127.0.0.1", redis_port, password=PASSWORD) as client:
        wanted = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
        assert client.config_get(*wanted) == wanted
    with Redis("127.0.0.1", redis_port, retry=None) as client, pytest.raises(AuthenticationError):
        client.ping()


def test_redis_does_not_start_with_an_empty_password(tmp_path):
    with redis_pod(tmp_path, "", free_port()) as pod:
        assert pod.process.wait(10) != 0
        assert "The password is empty" in pod.log()


def test_the_pods_stop_in_time_and_have_written_only_to_tmp(pods, document):
    """It ends them, and so comes last."""
    for pod in pods.values():
        pod.process.send_signal(signal.SIGTERM)
    for pod in pods.values():
        pod.finish(pod_of(pod.workload)["terminationGracePeriodSeconds"])
        assert not list(pod.root.iterdir())
        assert PASSWORD not in pod.log()
