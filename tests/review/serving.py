"""`intake review` as a process, and the two ways in which tests use it: a browser, and HTTP."""

import os
import re
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from json import dumps
from urllib.parse import urlsplit

from tests.support.command import INTAKE, json_lines

OPERATORS = ("desk-1", "désk 2")


@contextmanager
def reviewing(*folder, env=None, port=0):
    """Gives the process, with its `links`. Ending it must leave no error behind."""
    names = [f"--operator={name}" for name in OPERATORS]
    with subprocess.Popen(
        [INTAKE, "review", *map(str, folder), f"--port={port}", *names],
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            lines = [process.stdout.readline() for _ in OPERATORS[: 1 if port else None]]
            assert all(lines), process.stderr.read()
            process.links = [line.split()[-1] for line in lines]
            yield process
        finally:
            killed = process.poll() is not None
            process.terminate()
            log = process.communicate(timeout=120)[1]
        assert killed or (process.returncode == 0 and "error" not in log), log


class Operator:
    """A browser tab. Anything that it logs or loads from elsewhere is a failure."""

    def __init__(self, browser, link):
        self.tab = tab = browser.new_context(viewport={"width": 1400, "height": 900}).new_page()
        self.complaints, origin = [], link.partition("?")[0]
        tab.set_default_timeout(60_000)
        tab.on("filechooser", lambda _: None)  # Catching these takes a moment to begin.
        tab.on("pageerror", self.complaints.append)
        tab.on("console", lambda m: "409" in m.text or self.complaints.append(m.text))
        tab.on("request", lambda r: r.url.startswith(origin) or self.complaints.append(r.url))
        tab.goto(link)

    def open_first_batch(self):
        self.tab.locator("tbody a").first.press("Enter")
        return self.wait()

    def wait(self):
        self.tab.wait_for_selector('body[data-waiting="0"]')
        assert not self.complaints, self.complaints
        return self

    def press(self, *keys):
        """Without waiting between them, as a quick typist would."""
        for key in keys:
            self.tab.keyboard.press(key)
        return self.wait()

    def page(self, seq):
        return self.tab.locator(f'li[data-page="{seq}/1"] .page')

    def choose(self, seq):
        self.page(seq).click()
        return self.wait()

    def seqs(self):
        return self.tab.locator(".document").evaluate_all(
            "all => all.map(d => [...d.querySelectorAll('li')].map(p => parseInt(p.dataset.page)))"
        )

    @property
    def alert(self):
        return "".join(self.tab.locator("#alert, #stopped[open] p").all_inner_texts())


class Caller:
    """Sends what it is told to, with no browser to tidy the path or to add a header."""

    def __init__(self, link):
        self.link, self.headers, self.root = urlsplit(link), {}, ""

    def ask(self, path, body=None, **headers):
        path = path if path.startswith("/session/") else self.root + path
        connection = HTTPConnection("127.0.0.1", self.link.port, timeout=120)
        own = {name.replace("_", "-"): value for name, value in headers.items()}
        sent = {name: value for name, value in (self.headers | own).items() if value is not None}
        connection.request("GET" if body is None else "POST", path, body, sent)
        with connection.getresponse() as response:
            response.body = response.read()
        connection.close()
        response.text = response.body.decode(errors="replace")
        return response

    def sign_in(self):
        headers = self.ask(f"/?{self.link.query}").headers
        self.headers["Cookie"] = headers["Set-Cookie"].split(";")[0]
        self.root = headers["Location"].removesuffix("/")
        return self

    def open(self, key=None):
        self.url = f"/batches/{key}" if key else re.search(r"/batches/\w+", self.ask("/").text)[0]
        self.html = self.ask(self.url).text
        self.headers["X-Intake-Action"] = re.search(r'data-token="(\w+)"', self.html)[1]
        return self

    def post(self, path, body, **headers):
        version = re.search(r'data-version="(\d+)"', self.html)[1]
        response = self.ask(f"{self.url}/{path}?version={version}", body, **headers)
        if response.status == 200:
            self.html = response.text
        return response

    def decide(self, verb, headers=None, **fields):
        body = dumps({"action": {"verb": verb, **fields}})
        return self.post("decisions", body, Content_Type="application/json", **headers or {})


def current(folder):
    documents = json_lines(folder / "documents.jsonl")
    return [document for document in documents if document["status"] == "current"]
