"""Plain processes that stand for containers."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.support.cards import cards, seqs
from tests.support.servers import wait_until


def substituted(text, changes):
    """In one pass, so that what was put in is not changed again."""
    pattern = "|".join(map(re.escape, sorted(changes, key=len, reverse=True)))
    return re.sub(pattern, lambda match: str(changes[match[0]]), text)


class Container:
    """It has its own variables and no others. `root` is what would be read-only."""

    def __init__(self, folder, command, variables, changes):
        self.folder, self.root, self.command = folder, folder / "root", command
        self._changes = {"0.0.0.0": "127.0.0.1"} | changes
        self.env = {name: self.here(value) for name, value in variables.items()} | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HOME": str(folder / "tmp"),
            "TMPDIR": str(folder / "tmp"),
        }
        for made in (self.root, folder / "tmp"):
            made.mkdir(parents=True, exist_ok=True)

    def here(self, text):
        return substituted(text, self._changes)

    def __enter__(self):
        with (self.folder / "log").open("w") as log:
            self.process = subprocess.Popen(
                list(map(self.here, self.command)),
                env=self.env,
                cwd=self.root,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        print(self.folder.name, self.log()[-2000:])  # pytest shows it after a failure.

    def log(self):
        return (self.folder / "log").read_text()

    def exec(self, *command):
        command = [self.here(part) if isinstance(part, str) else part for part in command]
        return subprocess.run(
            command, env=self.env, cwd=self.root, capture_output=True, text=True, timeout=120
        )

    def output_of(self, *command):
        result = self.exec(*command)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def wait_until(self, condition):
        wait_until(lambda: self.process.poll() is not None or condition())
        assert self.process.poll() is None, self.log()

    def finish(self, seconds=120):
        assert self.process.wait(seconds) == 0, self.log()


def document_of_two_scans(shell):
    """Sends them with the commands of the manual, from a container, and waits for the document."""
    (scans := shell.folder / "scans").mkdir()
    for number, scan in enumerate(cards(2)):
        (scans / f"{number}.tif").write_bytes(scan)
    shell.output_of("intake", "send", scans)
    (line,) = wait_until(lambda: shell.output_of("intake", "tail", "--no-follow").splitlines())
    document = json.loads(line)
    assert seqs([document]) == [[1, 2]]
    assert "Claim 100" in document["pages"][0]["text"]
    return document


def approve(caller, document, shell):
    """Finds it on the review page, approves it, and waits for the new revision."""
    batch = caller.ask(f"/find?document={document['id']}").headers["Location"].partition("#")[0]
    wait_until(lambda: caller.ask(batch).status == 200)
    assert caller.open(batch.rpartition("/")[2]).decide("approve", pages=[[1, 1]]).status == 200
    assert document["batch"] in caller.ask("/").text
    wait_until(lambda: '"approved":true' in shell.output_of("intake", "tail", "--no-follow"))
