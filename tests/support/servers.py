"""Real servers on loopback: Apache Kafka, Redis, and S3Proxy for S3."""

import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

from tests.support.java import class_path

USER, PASSWORD = "intake", "correct-horse-battery"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=120, what="the condition"):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{what} did not come about in {seconds} s"
        time.sleep(0.1)
    return result


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


def make_certificate(folder):
    """Self-signed for 127.0.0.1. Gives the certificate, and a file with the key as well."""
    key, certificate, both = folder / "key.pem", folder / "certificate.pem", folder / "both.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=intake-tests"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    both.write_text(key.read_text() + certificate.read_text())
    return certificate, both


def java(name, main):
    quick_start = ["-Xmx768m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    return ["java", *quick_start, "-cp", class_path(name), main]


def write_properties(path, properties):
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))


class Server:
    def __init__(self, folder):
        self.folder, self.port, self._process = folder, free_port(), None
        folder.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                list(map(str, self.command())), stdout=log, stderr=log, cwd=self.folder
            )
        wait_until(lambda: self._process.poll() is not None or self.is_ready(), what="the server")
        assert self._process.poll() is None, (self.folder / "log").read_text()

    def is_ready(self):
        return is_listening(self.port)

    @contextmanager
    def paused(self):
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def kill(self):
        self._process.kill()
        self._process.wait()


class Kafka(Server):
    """One node in KRaft mode, with listeners for plain text, SASL over TLS and mutual TLS."""

    def __init__(self, folder):
        super().__init__(folder)
        self.secure_port, self.mutual_port, controller = free_port(), free_port(), free_port()
        self.certificate, with_key = make_certificate(folder)
        self.bootstrap = f"127.0.0.1:{self.port}"
        clients = f"PLAINTEXT://{self.bootstrap},SASL_SSL://127.0.0.1:{self.secure_port}"
        clients += f",SSL://127.0.0.1:{self.mutual_port}"
        protocols = "PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL,CONTROLLER:PLAINTEXT"
        login = "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        properties = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@127.0.0.1:{controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": f"{clients},CONTROLLER://127.0.0.1:{controller}",
            "advertised.listeners": clients,
            "listener.security.protocol.map": protocols,
            "listener.name.sasl_ssl.sasl.enabled.mechanisms": "SCRAM-SHA-512",
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": login,
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": with_key,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.certificate,
            "ssl.client.auth": "required",
            "log.dirs": folder / "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "log.retention.check.interval.ms": 500,
            "log.initial.task.delay.ms": 0,
            "group.initial.rebalance.delay.ms": 0,
            "broker.session.timeout.ms": 4000,
            "broker.heartbeat.interval.ms": 500,
        }
        self._config = folder / "server.properties"
        write_properties(self._config, properties)
        user = f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        format_ = [
            "format",
            "-t",
            "aW50YWtlLXRlc3Qta2Fma2",
            "-c",
            self._config,
            "--add-scram",
            user,
        ]
        subprocess.run(
            [*java("kafka", "kafka.tools.StorageTool"), *format_], check=True, capture_output=True
        )

    def command(self):
        return [*java("kafka", "kafka.Kafka"), self._config]

    def is_ready(self):
        from confluent_kafka import KafkaException
        from confluent_kafka.admin import AdminClient

        with suppress(KafkaException):
            return (
                super().is_ready()
                and AdminClient({"bootstrap.servers": self.bootstrap, "log_level": 0})
                .list_topics(timeout=2)
                .brokers
            )
        return False


class Redis(Server):
    def __init__(self, folder, *options):
        super().__init__(folder)
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._options = options

    def command(self):
        durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
        return [
            "redis-server",
            "--bind",
            "127.0.0.1",
            "--port",
            self.port,
            *durable,
            *self._options,
        ]

    def wipe(self):
        from redis import Redis as Client

        with Client.from_url(self.url) as client:
            client.flushall()


class S3(Server):
    """`env` holds all that a client needs, so that it never looks for credentials elsewhere."""

    url = "s3://scans/intake"

    def __init__(self, folder):
        super().__init__(folder)
        self.objects = folder / "buckets" / "scans" / "intake"
        self.objects.parent.mkdir(parents=True)
        self.env = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": USER,
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_MAX_ATTEMPTS": "1",
        }
        properties = {
            "s3proxy.endpoint": self.env["AWS_ENDPOINT_URL"],
            "s3proxy.authorization": "aws-v2-or-v4",
            "s3proxy.identity": USER,
            "s3proxy.credential": PASSWORD,
            "s3proxy.ignore-unknown-headers": "true",
            "jclouds.provider": "filesystem",
            "jclouds.filesystem.basedir": folder / "buckets",
        }
        write_properties(folder / "s3.properties", properties)

    def command(self):
        return [*java("s3proxy", "org.gaul.s3proxy.Main"), "--properties", "s3.properties"]
