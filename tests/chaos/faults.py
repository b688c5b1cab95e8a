"""The pods of a chaos run, and what happens to them."""

import os
import signal
import time
from contextlib import suppress

from tests.support.bundles import mirror_bundle
from tests.support.cluster import INPUTS

LONGER_THAN_A_SESSION = 8


class Faults:
    def __init__(self, cluster, kafka, redis, chance, command):
        self._cluster, self._kafka, self._redis = cluster, kafka, redis
        self._chance, self._command = chance, command
        self._settings, self._pods = {}, {}
        self.roles_with_expired_input = set()
        for role in ("read", "read", "assemble", "assemble", "publish"):
            self._add(role)

    def _add(self, role):
        pod = self._cluster.start("serve", "--role", role, command=self._command, **self._settings)
        self._pods[pod] = role

    def _any(self, role):
        return self._chance.choice([pod for pod, its in self._pods.items() if its == role])

    def restart_the_dead(self):
        for pod in [pod for pod in self._pods if pod.poll() is not None]:
            self._add(self._pods.pop(pod))

    def kill(self, role):
        self._cluster.kill(self._any(role))

    def pause(self, role):
        """It wakes to find that its partitions have gone to another."""
        self._cluster.signal(pod := self._any(role), signal.SIGSTOP)
        time.sleep(LONGER_THAN_A_SESSION)
        self._cluster.signal(pod, signal.SIGCONT)

    def hang_a_page_then_kill(self):
        """Later pages overtake the one that hangs, and then its process dies."""
        readers = [pod for pod, role in self._pods.items() if role == "read"]
        workers = [worker for pod in readers for worker in self._cluster.workers(pod)[:1]]
        assert workers
        for worker in workers:
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGSTOP)
        time.sleep(LONGER_THAN_A_SESSION)
        for pod in readers:
            self._cluster.kill(pod)

    def add_and_remove(self, role):
        leaving = self._any(role)
        self._add(role)
        time.sleep(3)
        del self._pods[leaving]
        leaving.terminate()

    def restart_broker(self):
        self._kafka.kill()
        self._kafka.start()

    def restart_redis(self):
        self._redis.kill()
        time.sleep(1)
        self._redis.start()

    def change_model(self):
        self._settings = {"model": mirror_bundle(self._cluster.folder / "mirror")}
        for pod in self._pods:
            pod.terminate()

    def wipe_redis(self):
        self._redis.wipe()

    def add_partitions_with_kafka_admin(self):
        """The read process that starts next has another partition count than the running ones."""
        self._cluster.add_partitions("readings", 6)
        self.add_and_remove("read")

    def add_partitions_with_topics_command(self):
        self._cluster.intake("topics", "--partitions", 8)
        self.add_and_remove("assemble")

    def expire_input(self, role):
        """Stop the role, and let Kafka's retention delete its backlog."""
        for pod in [pod for pod, pod_role in self._pods.items() if pod_role == role]:
            self._cluster.kill(pod)
        upstream = list(INPUTS)[: list(INPUTS).index(role)]
        self._cluster.wait_for(lambda: not any(map(self._cluster.lag, upstream)), 600)
        self._cluster.expire_messages(INPUTS[role])
        if self._cluster.lag(role):
            self.roles_with_expired_input.add(role)

    def plan(self, rounds):
        """The faults in a seeded order. Growth, expiry and the model change happen once each."""
        roles = ("read", "assemble", "publish")
        each_round = [("kill", role) for role in roles]
        each_round += [(fault, role) for fault in ("pause", "add_and_remove") for role in roles[:2]]
        each_round += [("restart_broker",), ("restart_redis",)]
        faults = each_round * rounds
        faults += [("expire_input", "read"), ("expire_input", "publish")]
        faults += [("add_partitions_with_topics_command",)]
        self._chance.shuffle(faults)
        middle = len(faults) // 2
        faults[middle:middle] = [("change_model",), ("wipe_redis",)]
        return [("hang_a_page_then_kill",), ("add_partitions_with_kafka_admin",), *faults]
