"""The service on real Kafka and Redis: its cost beside `intake run`, its delay, and its memory."""

import argparse
import json
import math
import os
import statistics
import tempfile
import time
from pathlib import Path

from confluent_kafka import Consumer, TopicPartition

from benchmarks.timing import clock, hardware, print_head, print_row
from tests.reading.processes import cpu_seconds, peak_megabytes
from tests.support.cluster import INPUTS, Cluster
from tests.support.command import intake
from tests.support.data import link_scans, tobacco_pages
from tests.support.servers import Kafka, Redis

WORKERS, PARTITIONS = 2, 12
# Each load's number of streams, and the key of its messages.
LOADS = {"8 streams": (8, None), "One stream": (1, None), "One stream, one key": (1, "desk")}
PAUSE_SECONDS = 0.2
READINGS_A_PAGE, MEGABYTES_A_PAGE = 50, 5


def run_seconds(files, folder):
    """CPU time a page, with PDFs. A run of two pages is taken off, as the service's start is."""
    seconds = []
    for count in (WORKERS, len(files)):
        scans = link_scans(files[:count], folder / f"scans{count}")
        with clock() as cost:
            intake("run", scans, "--out", folder / f"out{count}", "--workers", WORKERS)
        seconds.append(cost.cpu)
    return (seconds[1] - seconds[0]) / (len(files) - WORKERS)


def send(cluster, batch, scans, key=None):
    """Without waiting for the broker."""
    for seq, scan in enumerate(scans, 1):
        headers = {"stream": batch, "batch": batch, "seq": str(seq)}
        headers |= {"last": "true"} if seq == len(scans) else {}
        cluster.producer.produce(f"{cluster.prefix}.pages", scan, key, headers=headers)


def measure_loads(cluster, pods, scans, baseline):
    workers = cluster.workers(pods["read"])
    pids = [*workers, *(pod.pid for pod in pods.values())]
    print(f"intake run, with PDFs, less its start: {baseline * 1000:.1f} ms of CPU a page")
    print_head("Load", "CPU ms a page: workers", *pods, "Share of run's rate", "Pages a second")
    for title, (streams, key) in LOADS.items():
        before, size = [*map(cpu_seconds, pids)], math.ceil(len(scans) / streams)
        batches = {f"{title} {at}": scans[at : at + size] for at in range(0, len(scans), size)}
        with clock() as cost:
            for batch, pages in batches.items():
                send(cluster, batch, pages, key)
            for batch in batches:
                cluster.receipt(batch)
        each = [(cpu_seconds(p) - was) / len(scans) for p, was in zip(pids, before, strict=True)]
        shown = [f"{seconds * 1000:.1f}" for seconds in each]
        share, rate = f"{baseline / sum(each):.0%}", f"{len(scans) / cost.wall:.1f}"
        print_row([title, " + ".join(shown[:WORKERS]), *shown[WORKERS:], share, rate])
    print("\nPeak MB:", *(f"{role} {peak_megabytes(pod.pid)}," for role, pod in pods.items()))
    print("each worker:", *map(peak_megabytes, workers))
    files = (path for path in cluster.store.rglob("*") if "bundles" not in path.parts)
    stored = sum(path.stat().st_size for path in files if path.is_file()) // len(LOADS)
    print(f"Bytes a page: {stored // len(scans)} stored, {sum(map(len, scans)) // len(scans)} sent")


def measure_delay(cluster, scans):
    delays = []
    for number, scan in enumerate(scans):
        time.sleep(PAUSE_SECONDS)
        count, began = len(cluster.received["documents"]), time.perf_counter()
        send(cluster, f"single{number}", [scan])
        while len(cluster.received["documents"]) == count:
            cluster.poll(0.005)
        delays.append(time.perf_counter() - began)
    p99 = sorted(delays)[math.ceil(0.99 * len(delays)) - 1]
    print(
        f"Last page to document, {len(delays)} times: median {statistics.median(delays):.2f} s, "
        f"99th percentile {p99:.2f} s, worst {max(delays):.2f} s"
    )


def logged(cluster, kafka, topic):
    reader = Consumer({"bootstrap.servers": kafka.bootstrap, "group.id": "benchmark"})
    reader.assign([TopicPartition(f"{cluster.prefix}.{topic}", n, 0) for n in range(PARTITIONS)])
    messages = reader.consume(1_000_000, 3)
    reader.close()
    return messages


def measure_assemble(cluster, kafka, pod, count):
    """Real readings, renumbered into one batch, wait for a process that has just started."""
    values = [message.value() for message in logged(cluster, kafka, "readings")]
    print(f"Bytes in a reading: {sum(map(len, values)) // len(values)}")
    readings = [r for r in map(json.loads, values) if r["envelope"]["batch"] == "One stream 0"]
    readings.sort(key=lambda reading: reading["page"]["seq"])
    pod.terminate()
    pod.wait()
    for seq in range(1, count + 1):
        reading = readings[seq % len(readings)]
        reading["envelope"] |= {"batch": "long", "seq": seq, "last": seq == count}
        reading["page"]["seq"] = seq
        cluster.producer.produce(f"{cluster.prefix}.readings", json.dumps(reading), partition=0)
    cluster.producer.flush()
    pod = cluster.serve("assemble")
    cluster.settle("assemble")
    results = (m for m in logged(cluster, kafka, "assembled") if b'"batch":"long"' in m.value())
    times = [message.timestamp()[1] / 1000 for message in results]
    print(
        f"Assemble, one batch of {count:,}: {count / (max(times) - min(times)):.0f} readings a "
        f"second from first document to receipt; {count / cpu_seconds(pod.pid):.0f} for each "
        f"second of CPU, with its start and the archive; {peak_megabytes(pod.pid)} MB"
    )


def measure_backlog(cluster, pod, count):
    """Much waits for read, which must not take it all in."""
    pod.terminate()
    pod.wait()
    for seq in range(1, count + 1):
        cluster.publish(os.urandom(1_000_000), stream="desk", batch="backlog", seq=seq)
    pod = cluster.serve("read")
    cluster.settle("read")
    print(f"Read, after a backlog of {count:,} messages of 1 MB: {peak_megabytes(pod.pid)} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=200, help="fewer make every part shorter")
    files = tobacco_pages("val")[: parser.parse_args().pages]
    scans = [file.read_bytes() for file in files]
    print(f"{hardware()}, {WORKERS} workers, {len(scans)} pages")
    with tempfile.TemporaryDirectory() as scratch:
        baseline = run_seconds(files, folder := Path(scratch))
        with (
            Kafka(folder / "kafka") as kafka,
            Redis(folder / "redis") as redis,
            Cluster(kafka, redis, folder, PARTITIONS, workers=WORKERS) as cluster,
        ):
            pods = {role: cluster.serve(role) for role in INPUTS}
            send(cluster, "warm", scans[: 2 * WORKERS])
            cluster.receipt("warm")
            measure_loads(cluster, pods, scans, baseline)
            measure_delay(cluster, scans)
            pods["publish"].terminate()
            measure_assemble(cluster, kafka, pods["assemble"], READINGS_A_PAGE * len(scans))
            measure_backlog(cluster, pods["read"], MEGABYTES_A_PAGE * len(scans))
