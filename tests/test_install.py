"""Intake as users install it: outside the checkout, with no torch."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.support.command import json_lines
from tests.support.data import ROOT, tobacco_pages

UV = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([*UV, "build", "--wheel", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def install(requirement, folder):
    subprocess.run([*UV, "venv", "--python", sys.executable, folder / "venv"], check=True)
    options = "--python", folder / "venv", "--constraints", ROOT / "constraints.txt"
    subprocess.run([*UV, "pip", "install", *options, requirement], check=True)
    assert not list(folder.glob("venv/lib/*/site-packages/torch"))

    def intake(*arguments):
        command = [folder / "venv" / "bin" / "intake", *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    return intake


def test_the_wheel_turns_the_validation_pages_into_documents(wheel, data, tmp_path):
    intake, scans = install(f"{wheel}[cpu]", tmp_path), tobacco_pages("val")
    (tmp_path / "scans").mkdir()
    for number, scan in enumerate(scans):
        shutil.copy(scan, tmp_path / "scans" / f"{number}.tif")
    result = intake("run", "scans", "--out", "out")
    assert result.returncode == 0, result.stderr
    documents = json_lines(tmp_path / "out" / "documents.jsonl")
    pages = [page for document in documents for page in document["pages"]]
    assert [page["seq"] for page in pages] == list(range(1, 201))
    assert sum(bool(page["text"]) for page in pages) > 180
    assert 50 < len(documents) < 200
    assert all(d["class"] and (tmp_path / "out" / d["pdf"]).is_file() for d in documents)
    assert "train extra" in intake("export", "checkpoint", "--out", "bundle").stderr


def test_a_git_url_installs_a_working_command(tmp_path):
    intake = install(f"intake-mailroom[cpu] @ git+{ROOT.as_uri()}", tmp_path)
    assert intake("demo").returncode == 0
    documents = json_lines(tmp_path / "intake-demo" / "results" / "documents.jsonl")
    assert [len(document["pages"]) for document in documents] == [3, 1, 1, 2]


def test_without_a_runtime_the_command_says_which_extra_to_install(wheel, tmp_path):
    result = install(str(wheel), tmp_path)("demo")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert "cpu extra" in line
    assert "gpu extra" in line


def test_the_shipped_models_are_under_40_mb(wheel):
    with zipfile.ZipFile(wheel) as archive:
        sizes = [entry.file_size for entry in archive.infolist() if "/models/" in entry.filename]
    assert 10e6 < sum(sizes) < 40e6
