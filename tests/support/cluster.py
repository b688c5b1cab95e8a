"""A deployment of Intake on the test servers, seen through a Kafka client that is not Intake's."""

import json
import os
import secrets
import signal
import subprocess
from collections import defaultdict
from contextlib import suppress

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
)

from tests.support.command import INTAKE, intake
from tests.support.servers import wait_until

OUTPUTS = ("documents", "batches", "rejected")
INPUTS = {"read": "pages", "assemble": "readings", "publish": "assembled"}
RETENTION_MS = 14 * 86_400_000


class Cluster:
    def __init__(self, kafka, redis, folder, partitions=3, env=None, **settings):
        self.prefix, self.folder, self.store = f"t{secrets.token_hex(4)}", folder, folder / "store"
        settings = {
            "kafka_bootstrap": kafka.bootstrap,
            "redis_url": redis.url,
            "store_url": self.store,
            "topic_prefix": self.prefix,
            "session_seconds": 6,
            "workers": 1,
        } | settings
        self.env = {f"INTAKE_{name.upper()}": str(value) for name, value in settings.items()}
        self.env |= env or {}
        self.prefix = settings["topic_prefix"]
        self.processes, self.received = [], defaultdict(list)
        self.intake("topics", "--partitions", partitions)
        self._client = client = {"bootstrap.servers": kafka.bootstrap, "log_level": 0}
        self._admin = AdminClient(client)
        self.producer = Producer(client | {"message.max.bytes": 2**24})
        self._consumer = Consumer(
            client | {"group.id": self.prefix, "enable.auto.commit": False, "fetch.wait.max.ms": 50}
        )
        self._consumer.assign(
            [
                TopicPartition(f"{self.prefix}.{t}", n, OFFSET_BEGINNING)
                for t in OUTPUTS
                for n in range(partitions)
            ]
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            self.kill(process)
        self._consumer.close()

    def intake(self, *arguments, env=None, **options):
        return intake(*arguments, env=self.env | (env or {}), **options)

    def start(self, *arguments, command=(INTAKE,), **settings):
        """In a process group of its own, which stands for a pod."""
        env = os.environ | self.env | {f"INTAKE_{k.upper()}": str(v) for k, v in settings.items()}
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("ab") as stream:
            process = subprocess.Popen(
                [*command, *map(str, arguments)],
                env=env,
                stdout=stream,
                stderr=stream,
                process_group=0,
            )
        process.log = log
        self.processes.append(process)
        return process

    def serve(self, role="all", **settings):
        return self.start("serve", "--role", role, **settings)

    def signal(self, process, number):
        if process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, number)

    def kill(self, process):
        self.signal(process, signal.SIGKILL)
        process.wait()

    def workers(self, process):
        """The ids of its worker processes."""
        listed = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, text=True)
        return [int(line) for line in listed.stdout.split()]

    def logs(self):
        return "".join(process.log.read_text() for process in self.processes)

    def publish(self, value, topic="pages", partition=-1, **headers):
        texts = {k: v if isinstance(v, bytes) else str(v).encode() for k, v in headers.items()}
        self.producer.produce(f"{self.prefix}.{topic}", value, headers=texts, partition=partition)
        assert self.producer.flush(60) == 0

    def publish_batch(self, batch, values, seqs=None, last=True, **headers):
        for seq in seqs or range(1, len(values) + 1):
            ending = {"last": "true"} if last and seq == len(values) else {}
            self.publish(values[seq - 1], stream="desk", batch=batch, seq=seq, **ending, **headers)

    def poll(self, seconds=0.05):
        for message in self._consumer.consume(1000, seconds):
            if not message.error():
                self.received[message.topic().rpartition(".")[2]].append(message)

    def wait_for(self, condition, seconds=120):
        def check():
            self.poll()
            return condition()

        try:
            return wait_until(check, seconds)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.logs()[-6000:]}") from None

    def values(self, topic, batch=None):
        values = (json.loads(message.value()) for message in self.received[topic])
        return [value for value in values if batch in (None, value["batch"])]

    def receipt(self, batch, revision=1):
        """Waits for it, and for the documents that it names."""

        def arrived():
            have = {(d["id"], d["revision"]) for d in self.values("documents", batch)}
            for receipt in self.values("batches", batch):
                named = {(d["id"], d["revision"]) for d in receipt["documents"]}
                if receipt["revision"] == revision and named <= have:
                    return receipt
            return None

        return self.wait_for(arrived)

    def current(self, batch=None):
        revisions = sorted(self.values("documents", batch), key=lambda d: d["revision"])
        latest = {document["id"]: document for document in revisions}.values()
        current = [document for document in latest if document["status"] == "current"]
        return sorted(current, key=lambda d: [(p["seq"], p["frame"]) for p in d["pages"]])

    def rejections(self, **wanted):
        found = [
            {name: (text or b"").decode(errors="replace") for name, text in message.headers()}
            | {"value": message.value() or b""}
            for message in self.received["rejected"]
        ]
        return [rejection for rejection in found if wanted.items() <= rejection.items()]

    def status(self):
        return json.loads(self.intake("status", "--json").stdout)

    def list_partitions(self, topic):
        name = f"{self.prefix}.{topic}"
        metadata = self._admin.list_topics(name, timeout=30).topics[name]
        if metadata.error:
            raise KafkaException(metadata.error)
        return [TopicPartition(name, number) for number in sorted(metadata.partitions)]

    def get_end_offsets(self, topic):
        return [self._consumer.get_watermark_offsets(p, 30)[1] for p in self.list_partitions(topic)]

    def add_partitions(self, topic, partition_count):
        """Grow the topic with Kafka's admin API, without telling Intake."""
        request = NewPartitions(f"{self.prefix}.{topic}", partition_count)
        (future,) = self._admin.create_partitions([request]).values()
        future.result()
        wait_until(lambda: len(self.list_partitions(topic)) == partition_count)

    def configure_topic(self, topic, name, value):
        entry = ConfigEntry(name, str(value), incremental_operation=AlterConfigOpType.SET)
        resource = ConfigResource("topic", f"{self.prefix}.{topic}", incremental_configs=[entry])
        self._admin.incremental_alter_configs([resource])[resource].result()

    def expire_messages(self, topic):
        """Shorten the topic's retention until the broker has deleted all of its messages."""

        def is_empty():
            watermarks = map(self._consumer.get_watermark_offsets, self.list_partitions(topic))
            return all(low == high for low, high in watermarks)

        self.configure_topic(topic, "retention.ms", 1)
        wait_until(is_empty)
        self.configure_topic(topic, "retention.ms", RETENTION_MS)

    def count_group_members(self, role):
        """The members of the role's consumer group that have partitions."""
        (future,) = self._admin.describe_consumer_groups([f"{self.prefix}-{role}"]).values()
        return sum(bool(member.assignment.topic_partitions) for member in future.result().members)

    def stop(self, process):
        process.terminate()
        assert process.wait(60) == 0

    def lag(self, role):
        group = Consumer(self._client | {"group.id": f"{self.prefix}-{role}"})
        places = self.list_partitions(INPUTS[role])
        try:
            ends = {p.partition: group.get_watermark_offsets(p, 30)[1] for p in places}
            return sum(ends[p.partition] - max(p.offset, 0) for p in group.committed(places, 30))
        finally:
            group.close()

    def rewind(self):
        """Makes every role, which must be stopped, start again from the first message."""
        for role in INPUTS:
            self._commit(role, lambda _: 0)

    def skip_backlog(self, role):
        """Commit the end offsets for a stopped role."""
        self._commit(role, lambda partition: self._consumer.get_watermark_offsets(partition)[1])

    def _commit(self, role, get_offset):
        group = Consumer(self._client | {"group.id": f"{self.prefix}-{role}"})
        partitions = self.list_partitions(INPUTS[role])
        offsets = [TopicPartition(p.topic, p.partition, get_offset(p)) for p in partitions]
        group.commit(offsets=offsets, asynchronous=False)
        group.close()

    def settle(self, *roles):
        """Waits until the roles have finished all that has been sent."""
        self.wait_for(lambda: not any(map(self.lag, roles or INPUTS)))
        self.poll(0.5)
