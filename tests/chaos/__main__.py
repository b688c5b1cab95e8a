"""`make chaos`. The last line gives the counts, and the exit status the verdict."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from tests.chaos.run import chaos

parser = argparse.ArgumentParser()
for name, default in {
    "pages": 5000,
    "streams": 20,
    "batch-pages": 50,
    "rounds": 3,
    "seed": 1,
}.items():
    parser.add_argument(f"--{name}", type=int, default=default)
parser.add_argument("--without-commit-fix", dest="commit_fix", action="store_false")
folder = Path(tempfile.mkdtemp(prefix="intake-chaos-"))
counts, failures = chaos(folder, **vars(parser.parse_args()))
if failures.total():
    print(f"The logs are in {folder}")
else:
    shutil.rmtree(folder)
print(
    "FAILED" if failures.total() else "PASSED",
    *(f"{k}={n}" for k, n in (counts | failures).items()),
)
sys.exit(bool(failures.total()))
