import subprocess
import sys
import zlib

import numpy as np
from pikepdf import Name

from tests.reading.formats import pdf_of
from tests.support.command import INTAKE, json_lines

PADDING = 1_000_000
# A child's peak starts at its parent's, so a small process comes between the tests and the run.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def heavy_blank(pdf):
    """A white image whose stream is large, though it is quick to read."""
    data = zlib.compress(b"\xff" * 64) + np.random.default_rng().bytes(PADDING)
    entries = {"Width": 8, "Height": 8, "BitsPerComponent": 8, "ColorSpace": Name.DeviceGray}
    return [pdf.make_stream(data, Subtype=Name.Image, Filter=Name.FlateDecode, **entries)]


def peak_bytes(folder, pages):
    """Of the run's largest process."""
    scans, out = folder / f"{pages}.pdf", folder / str(pages)
    scans.write_bytes(pdf_of(heavy_blank, pages=pages))
    command = [sys.executable, "-c", MEASURE, INTAKE, "run", scans, "--out", out, "--workers", "1"]
    kilobytes = int(subprocess.check_output(command).split()[-1])
    assert json_lines(out / "batches.jsonl")[0]["blank"] == pages
    return kilobytes * 1024


def test_memory_does_not_grow_with_a_file(tmp_path):
    assert peak_bytes(tmp_path, 110) - peak_bytes(tmp_path, 45) < 30 * PADDING
