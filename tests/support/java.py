"""Java programs from Maven Central, each named by a project file in tests/java."""

import fcntl
import subprocess

from tests.support.data import ROOT

GOAL = "org.apache.maven.plugins:maven-dependency-plugin:2.8:build-classpath"


def class_path(name):
    project = ROOT / "tests" / "java" / f"{name}.xml"
    resolved = ROOT / ".build" / f"{name}.classpath"
    resolved.parent.mkdir(exist_ok=True)
    with (resolved.parent / "maven.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Tests run side by side, and Maven can't.
        if not resolved.exists() or resolved.stat().st_mtime < project.stat().st_mtime:
            resolved.unlink(missing_ok=True)
            command = ["mvn", "-q", "-B", "-f", project, GOAL, f"-Dmdep.outputFile={resolved}"]
            subprocess.run(command, check=True)
        return resolved.read_text()
