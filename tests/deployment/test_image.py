"""The Dockerfile, as far as it can be judged without building it."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.deployment.manifests import built, pod_of
from tests.deployment.programs import dockerfile_utils, output_of
from tests.support.data import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text()


def complaints(path):
    command = [dockerfile_utils(), "lint", "--json", path]
    return json.loads(subprocess.run(command, capture_output=True).stdout)


def test_the_linter_finds_nothing(tmp_path):
    assert complaints(ROOT / "Dockerfile") == []
    (tmp_path / "Dockerfile").write_text(DOCKERFILE.replace("--from=", "--form="))
    assert complaints(tmp_path / "Dockerfile")


def test_the_build_context_is_just_what_is_copied():
    lines = re.findall(r"^COPY (?!--from)(.+) \S+$", DOCKERFILE, re.MULTILINE)
    copied = {source for line in lines for source in line.split()}
    rules = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in rules
    assert copied == {rule[1:] for rule in rules if rule.startswith("!")}
    assert all((ROOT / source).exists() for source in copied)


@pytest.mark.parametrize("target", ["cpu", "gpu"])
def test_a_target_runs_as_the_user_of_the_manifests(target):
    stage = DOCKERFILE.partition(f" AS {target}\n")[2].partition("\nFROM")[0]
    user = pod_of(built(target).one("Deployment", "intake-read"))["securityContext"]["runAsUser"]
    assert re.findall(r"^USER (\d+)", stage, re.MULTILINE) == [str(user)]
    assert f"/source/{target}.txt " in stage


@pytest.mark.parametrize(
    ("target", "wanted"),
    [
        ("cpu", {"onnxruntime"}),
        ("gpu", {"onnxruntime-gpu", "nvidia-cuda-runtime", "nvidia-cublas", "nvidia-cudnn-cu13"}),
    ],
)
def test_a_target_resolves_to_one_runtime_in_wheels_and_no_torch(target, wanted, tmp_path):
    for name in ("pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (command,) = re.findall(rf"uv pip compile .* -o {target}\.txt", DOCKERFILE)
    (python,) = re.findall(r"^FROM python:([\d.]+)", DOCKERFILE, re.MULTILINE)
    image = ["--python-version", python, "--python-platform", "x86_64-manylinux_2_36"]
    options = [*image, "--only-binary", ":all:"]
    output_of(sys.executable, "-m", *shlex.split(command), *options, cwd=tmp_path)
    names = {*re.findall(r"^([\w.-]+)==", (tmp_path / f"{target}.txt").read_text(), re.MULTILINE)}
    assert wanted | {"s3fs"} <= names
    assert len(names & {"onnxruntime", "onnxruntime-gpu"}) == 1
    assert "torch" not in names
