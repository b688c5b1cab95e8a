"""Each feature through the `intake` command, on a small input and on one ten times as large.

python -m benchmarks.features [PART...]. Times are wall time, with the command's start.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from PIL import Image

from benchmarks.learning import manifest
from benchmarks.review import review_seconds
from benchmarks.timing import clock, hardware, print_head, print_row
from intake.assembly.events import Reading
from intake.assembly.ordered import assembled
from intake.labelling.boundary import rules_of
from intake.labelling.bundle import Bundle
from intake.run_files import DOCUMENTS, JOURNAL, RECEIPTS
from intake.settings import MODELS
from intake.training.manifests import read_manifest
from tests.review.serving import reviewing
from tests.support.cluster import Cluster
from tests.support.command import INTAKE, intake
from tests.support.data import DATA, tobacco_pages
from tests.support.servers import Kafka, Redis

# A process's peak starts at its parent's, so a small one stands between.
MEASURING = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"""


def cost(*arguments, env=None):
    """Its time, and the peak memory of its largest process."""
    command = [sys.executable, "-c", MEASURING, INTAKE, *map(str, arguments)]
    with clock() as took:
        result = subprocess.run(command, env=os.environ | (env or {}), capture_output=True)
    assert not result.returncode, result.stderr.decode()
    return f"{took.wall:.1f} s, {int(result.stdout)} MB"


def copies(files, count, folder):
    folder.mkdir(parents=True)
    for number, file in enumerate(islice(cycle(files), count)):
        shutil.copyfile(file, folder / f"{number}{file.suffix}")
    return folder


def wait_until_sent(file):
    began = time.perf_counter()
    while file.exists():
        assert time.perf_counter() - began < 600
        time.sleep(0.01)
    return time.perf_counter() - began


def clients(scratch, times, servers):
    scans, count = tobacco_pages("val"), 300 * times
    Image.open(scans[0]).resize((1700, 2200)).convert("L").save(large := scratch / "large.bmp")
    with Cluster(*servers, scratch) as cluster:
        heavy = copies([large], 10 * times, scratch / "large")
        yield "send, 10 files of 4 MB", cost("send", heavy, env=cluster.env)
        folder = copies(scans, count, scratch / "scans")
        yield "send, 300 files", cost("send", folder, env=cluster.env)
        cluster.start("watch", folder)
        yield "watch, 300 files waiting", f"{wait_until_sent(folder / f'{count - 1}.tif'):.1f} s"
        delays = [wait_until_sent(Path(shutil.copy(scan, folder))) for scan in scans[:3]]
        yield "watch, one more, with 2 s to settle", f"{statistics.median(delays):.2f} s"


def review(scratch, times, servers):
    """The readings of 100 scans are repeated to make the batch."""
    out, count = scratch / "out", 500 * times
    intake("run", copies(tobacco_pages("val"), 100, scratch / "scans"), "--out", out)
    read = map(Reading.model_validate_json, (out / JOURNAL).read_bytes().splitlines())
    readings = [
        r.but(envelope=r.envelope.but(seq=seq, last=seq == count), page=r.page.but(seq=seq))
        for seq, r in enumerate(islice(cycle(read), count), 1)
    ]
    *documents, receipt = assembled(readings, rules_of(Bundle.open(MODELS / "labeller")))
    for name, messages in (JOURNAL, readings), (DOCUMENTS, documents), (RECEIPTS, [receipt]):
        (out / name).write_bytes(b"".join(message.encoded() + b"\n" for message in messages))
    with reviewing(out) as server:
        for step, seconds in review_seconds(server.links[0]).items():
            yield f"review a folder, 500 pages: {step}", f"{seconds:.2f} s"
    with Cluster(*servers, scratch, partitions=1) as cluster:
        shutil.copytree(out / "pages", cluster.store / "pages")
        cluster.serve()
        cluster.wait_for(lambda: any(cluster.store.glob("bundles/*/manifest.json")))
        for reading in readings:
            cluster.producer.produce(f"{cluster.prefix}.readings", reading.encoded())
        cluster.producer.flush()
        cluster.settle()
        yield "tail, the documents of 500 pages", cost("tail", "--no-follow", env=cluster.env)
        with reviewing(env=cluster.env) as server:
            for step, seconds in review_seconds(server.links[0]).items():
                yield f"review the service, 500 pages: {step}", f"{seconds:.2f} s"


def models(scratch, times, _):
    """Nothing is in the cache of read pages."""
    env, entries = {"XDG_CACHE_HOME": str(scratch / "cache")}, read_manifest(DATA / "rvl-cdip")
    first, *rest = map(Image.open, tobacco_pages("val")[: 10 * times])
    first.save(
        file := scratch / "long.tif", compression="group4", save_all=True, append_images=rest
    )
    yield "inspect the last of 10 pages", cost("inspect", file, "--frame", 10 * times)
    rows = [(entry.file, entry.class_) for entry in entries if not entry.held_out]
    listed = manifest(scratch / "train.csv", ("file", "class"), rows[:: 30 // times])
    outputs = "--out", scratch / "model", "--checkpoint", scratch / "checkpoint"
    yield "train, 64 pages", cost("train", listed, *outputs, env=env)
    yield "export that model", cost("export", scratch / "checkpoint", "--out", scratch / "again")
    rows = [(entry.file, entry.class_) for entry in entries if entry.held_out]
    listed = manifest(scratch / "val.csv", ("file", "class"), rows[:: 10 // times])
    yield "evaluate, 32 pages", cost("evaluate", listed, "--model", scratch / "model", env=env)


def fields(scratch, times, _):
    """The tagger has the default's twelve layers, and is hardly trained."""
    funsd, tagger = DATA / "funsd", scratch.parent / "tagger"
    if not tagger.exists():
        for kind in "images", "annotations":
            copies(sorted(funsd.glob(f"training_data/{kind}/*")), 5, scratch / "few" / kind)
        intake("train", scratch / "few", "--fields", "--epochs", 1, "--out", tagger)
    scans = copies(sorted(funsd.glob("testing_data/images/*")), 10 * times, scratch / "forms")
    yield "run --fields, 10 forms", cost("run", scans, "--fields", tagger, "--out", scratch / "out")


PARTS = {part.__name__: part for part in (clients, review, models, fields)}

if __name__ == "__main__":
    print(hardware())
    print_head("Feature", "As named", "Ten times as many")
    with (
        tempfile.TemporaryDirectory() as root,
        Kafka(Path(root) / "kafka") as kafka,
        Redis(Path(root) / "redis") as redis,
    ):
        for name in sys.argv[1:] or PARTS:
            small, large = (
                dict(PARTS[name](Path(tempfile.mkdtemp(dir=root)), times, (kafka, redis)))
                for times in (1, 10)
            )
            for row in small:
                print_row([row, small[row], large[row]])
