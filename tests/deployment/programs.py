"""The outside checkers. One that is not on the path is fetched into .build, once."""

import os
import shutil
import subprocess
from tempfile import TemporaryDirectory

from tests.support.data import ROOT

BUILD = ROOT / ".build"


def output_of(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def kustomize():
    if not _find("kustomize"):
        module = "sigs.k8s.io/kustomize/kustomize/v5@v5.8.2"
        output_of("go", "install", module, env=os.environ | {"GOBIN": str(BUILD / "bin")})
    return _find("kustomize")


def promtool():
    """Debian 12 has it in the server's package, which is unpacked: installing starts the server."""
    if not _find("promtool"):
        apart = output_of("apt-cache", "search", "--names-only", "^promtool$")
        with TemporaryDirectory() as folder:
            output_of("apt-get", "download", "promtool" if apart else "prometheus", cwd=folder)
            output_of("dpkg-deb", "--extract", *os.listdir(folder), ".", cwd=folder)
            (BUILD / "bin").mkdir(parents=True, exist_ok=True)
            shutil.copy(f"{folder}/usr/bin/promtool", BUILD / "bin")
    return _find("promtool")


def dockerfile_utils():
    if not _find("dockerfile-utils"):
        output_of(
            "npm", "install", "--prefix", BUILD, "--ignore-scripts", "dockerfile-utils@0.16.3"
        )
    return _find("dockerfile-utils")


def _find(name):
    return shutil.which(name, path=f"{BUILD}/bin:{BUILD}/node_modules/.bin:{os.environ['PATH']}")
