"""The installed `intake` command."""

import json
import os
import subprocess
import sys
from pathlib import Path

INTAKE = str(Path(sys.executable).with_name("intake"))


def intake(*arguments, env=None, status=0, **options):
    """Runs it to its end and checks its exit status. No failure may show a traceback."""
    result = subprocess.run(
        [INTAKE, *map(str, arguments)],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=600,
        **options,
    )
    assert "Traceback" not in result.stderr, result.stderr
    assert result.returncode == status, result.stdout + result.stderr
    return result


def json_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def run(*arguments, out, **options):
    """`intake run`, giving its documents."""
    intake("run", *arguments, "--out", out, **options)
    return json_lines(out / "documents.jsonl")
