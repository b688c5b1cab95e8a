"""Real scans through several pods of each role, while faults come one after another."""

import random
import shutil
import sys
import time

from confluent_kafka import KafkaException

from tests.chaos.faults import Faults
from tests.chaos.verdict import judge
from tests.support.cluster import INPUTS, Cluster
from tests.support.command import INTAKE, run
from tests.support.data import tobacco_pages
from tests.support.servers import Kafka, Redis

DUPLICATES = 0.1
SHUFFLE_REACH = 0.15  # A message is moved by up to this share of the whole run.
DIFFERENT_SCANS = 800


def chaos(folder, pages, streams, batch_pages, rounds, seed, commit_fix=True):
    chance = random.Random(seed)
    batches, wanted = _batches(folder, pages, batch_pages)
    messages = _messages(batches, streams, chance)
    command = [INTAKE] if commit_fix else [sys.executable, "-m", "tests.chaos.stock_commit"]
    settings = {"workers": 2, "idle_seconds": 15, "max_seconds": 120}
    with (
        Kafka(folder / "kafka") as kafka,
        Redis(folder / "redis") as redis,
        Cluster(kafka, redis, folder, partitions=4, **settings) as cluster,
    ):
        faults = Faults(cluster, kafka, redis, chance, command)
        plan, sent = faults.plan(rounds), {}

        def send(messages):
            for file, headers in messages:

                def record_offset(_, record, message=(file, headers)):
                    sent[record.partition(), record.offset()] = message

                topic = f"{cluster.prefix}.pages"
                cluster.producer.produce(
                    topic, file.read_bytes(), headers=headers, on_delivery=record_offset
                )
            assert cluster.producer.flush(120) == 0

        def wait_for_lag(roles, most):
            def caught_up():
                faults.restart_the_dead()
                time.sleep(0.4)
                try:
                    return all(cluster.lag(role) <= most for role in roles)
                except KafkaException:  # The broker is still coming back.
                    return False

            cluster.wait_for(caught_up, 600)

        for index, (fault, *arguments) in enumerate(plan):
            share = messages[
                index * len(messages) // len(plan) : (index + 1) * len(messages) // len(plan)
            ]
            send(share)
            wait_for_lag(["read"], len(share) - 1)
            print(f"{index + 1}/{len(plan)}", fault, *arguments, flush=True)
            getattr(faults, fault)(*arguments)
            faults.restart_the_dead()
        wait_for_lag(INPUTS, 0)
        gaps = cluster.status()["retention_gaps"]
        send(expired := _select_expired_pages(gaps, sent))  # As the operator would.
        wait_for_lag(INPUTS, 0)
        cluster.wait_for(lambda: not any(cluster.store.glob("retention/republish/*")), 600)
        wait_for_lag(INPUTS, 0)
        cluster.poll(3)
        counts, failures = judge(cluster, wanted, next(iter(wanted.values()))[0]["model"])
    failures["misreported_gaps"] = len({g["role"] for g in gaps} ^ faults.roles_with_expired_input)
    counts |= {"retention_gaps": len(gaps), "resent": len(expired)}
    return counts | {"messages": len(messages), "faults": len(plan)}, failures


def _select_expired_pages(gaps, sent):
    """The page messages at exactly the offsets that `intake status` reports as deleted."""
    return [
        sent[gap["partition"], offset]
        for gap in gaps
        if gap["role"] == "read"
        for offset in range(gap["first_offset"], gap["last_offset"] + 1)
        if (gap["partition"], offset) in sent  # A producer's retry takes two offsets.
    ]


def _batches(folder, pages, batch_pages):
    """Each batch's files, and its documents from `intake run`. Scans recur in other batches."""
    scans = tobacco_pages("train")[: min(pages, DIFFERENT_SCANS)]
    runs = [scans[start : start + batch_pages] for start in range(0, len(scans), batch_pages)]
    for index, files in enumerate(runs):
        (folder / "scans" / str(index)).mkdir(parents=True)
        for seq, file in enumerate(files, 1):
            shutil.copy(file, folder / "scans" / str(index) / f"{seq}.tif")
    calm = run(*(folder / "scans").iterdir(), "--no-pdf", out=folder / "calm")
    kinds = {f"batch{number}": number % len(runs) for number in range(pages // batch_pages)}
    wanted = {
        name: [document for document in calm if document["batch"].startswith(f"{kind}-")]
        for name, kind in kinds.items()
    }
    return {name: runs[kind] for name, kind in kinds.items()}, wanted


def _messages(batches, streams, chance):
    """Each stream sends its batches one after another, and all streams send at once."""
    timed, turns = [], -(-len(batches) // streams)
    for number, (batch, files) in enumerate(batches.items()):
        for seq, file in enumerate(files, 1):
            headers = {"stream": f"scanner{number % streams}", "batch": batch, "seq": str(seq)}
            headers |= {"last": "true"} if seq == len(files) else {}
            due = (number // streams + seq / len(files)) / turns
            for _ in range(1 + (chance.random() < DUPLICATES)):
                timed.append((due + chance.random() * SHUFFLE_REACH, file, headers))
    return [message[1:] for message in sorted(timed, key=lambda message: message[0])]
