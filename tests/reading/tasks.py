"""What the tests have worker processes do."""

import os
import re
import subprocess
import time
from pathlib import Path

import numpy as np

from intake.inference.sessions import load_network


def failing_setup(load):
    raise RuntimeError("no luck\nat all")


def pid(tools):
    return os.getpid()


def hang(tools, note=None):
    """Starts a child, as Tesseract is one, and then never lets go of the interpreter."""
    child = subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL)
    if note:
        Path(note).write_text(f"{os.getpid()} {child.pid}\n")
    re.match(r"(a+)+$", "a" * 80 + "b")


def crash(tools):
    os.kill(os.getpid(), 9)


def crash_once(tools, note):
    if not note.exists():
        note.touch()
        crash(tools)
    return "done"


def exhaust_memory(tools):
    return np.ones(2**31, np.uint8).sum()


def loader(load):
    return load


def ask(load, network, rows):
    return load(network)({"x": rows})


def doubling(path):
    """A stand-in network that notes each input's shape, and fails as its file's name says."""

    def network(inputs):
        with path.open("a") as note:
            print(os.getpid(), inputs["x"].shape, file=note)
        if path.stem == "failing":
            raise RuntimeError("out of memory\nand more")
        first = path.read_text().count("\n") == 1
        if path.stem == "dying" or (path.stem == "dying_once" and first):
            os.kill(os.getpid(), 9)
        if path.stem == "slow" and first:
            time.sleep(2)
        return [inputs["x"].astype(np.float32) * 2, inputs["x"].max(1)]

    return network


def noting(note, path):
    """The real network, with a note of the shapes that it is given."""
    network = load_network(path)

    def run(inputs):
        with note.open("a") as stream:
            stream.writelines(f"{path.name} {array.shape}\n" for array in inputs.values())
        return network(inputs)

    return run
