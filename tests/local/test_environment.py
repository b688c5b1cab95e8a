"""A fault of the machine or the installation is never recorded against a page."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.local.test_run import one_line, results
from tests.support.cards import cards, numbered, tiff
from tests.support.command import intake, json_lines, run
from tests.support.data import ROOT

# Runs the statement whenever Pillow opens a file whose name matches the pattern.
FAULT_INJECTOR = """
import errno, fnmatch, os
from PIL import Image
real_open = Image.open
def faulty_open(stream, *arguments, **options):
    if fnmatch.fnmatch(str(getattr(stream, "name", "")), {pattern!r}):
        {statement}
    return real_open(stream, *arguments, **options)
Image.open = faulty_open
"""
# Breaks the OCR engine for every page, in every process, from the time that 2.tif is read.
LATE_ENGINE_FAULT = """
from pathlib import Path
from intake.ocr.engines import BuiltinEngine
marker, real_read = Path(__file__).with_name("broken"), BuiltinEngine.read
def faulty_read(self, view):
    runs = real_read(self, view)
    if marker.exists() or any(word.text == "101" for run in runs.across for word in run):
        marker.touch()
        raise RuntimeError("broken engine")
    return runs
BuiltinEngine.read = faulty_read
"""
FAILING_CUDA = """
import onnxruntime
onnxruntime.get_available_providers = lambda: ["CUDAExecutionProvider", "CPUExecutionProvider"]
"""


@pytest.fixture
def scans(tmp_path):
    (directory := tmp_path / "scans").mkdir()
    for number, card in enumerate(cards(1, 1, 1), 1):
        (directory / f"{number}.tif").write_bytes(card)
    return directory


def inject_code(source, tmp_path):
    """Return the environment under which every Python process first runs `source`."""
    (directory := tmp_path / "injected").mkdir()
    (directory / "sitecustomize.py").write_text(source)
    return {"PYTHONPATH": str(directory)}


def list_error_codes(documents):
    return [p["error"] and p["error"]["code"] for d in documents for p in d["pages"]]


def copy_installation(tmp_path):
    package = tmp_path / "installation" / "intake"
    shutil.copytree(ROOT / "intake", package)
    return package, {"PYTHONPATH": str(package.parent)}


@pytest.mark.parametrize(("name", "size"), [("charset.txt", 60), ("words.txt", 0)])
def test_run_truncated_reader_file_stops_and_names_it(name, size, scans, tmp_path):
    package, env = copy_installation(tmp_path)
    file = package / "models" / "reader" / name
    file.write_bytes(file.read_bytes()[:size])
    message = one_line("run", scans, "--out", tmp_path / "out", env=env)
    assert f"{name} does not match its checksum" in message
    assert not (tmp_path / "out").exists()


def test_run_misread_test_page_stops(scans, tmp_path):
    package, env = copy_installation(tmp_path)
    shutil.copy(scans / "1.tif", package / "reading" / "test-page.png")
    assert "test page was read as" in one_line("run", scans, "--out", tmp_path / "out", env=env)


def test_run_one_truncated_tesseract_language_stops_and_names_it(scans, tmp_path):
    listing = subprocess.check_output(["tesseract", "--list-langs"], text=True)
    data = Path(re.search(r'"(.*)"', listing)[1], "eng.traineddata").read_bytes()
    (tmp_path / "eng.traineddata").write_bytes(data)
    (tmp_path / "ell.traineddata").write_bytes(data[: len(data) // 2])
    options = "--out", tmp_path / "out", "--language", "eng+ell"
    message = one_line("run", scans, *options, env={"TESSDATA_PREFIX": str(tmp_path)})
    assert "cannot load ell.traineddata" in message


def test_tesseract_unusable_temporary_directory_still_reads(scans, tmp_path):
    env = inject_code("import tempfile; tempfile.tempdir = '/dev/full'", tmp_path)
    options = "--engine", "tesseract", "--no-pdf"
    (document,) = run(scans / "1.tif", *options, out=tmp_path / "out", env=env)
    assert document["pages"][0]["text"].split()[:2] == ["Claim", "100"]


def test_run_system_error_while_decoding_stops_and_blames_no_page(scans, tmp_path):
    statement = "raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))"
    env = inject_code(FAULT_INJECTOR.format(pattern="*/2.tif", statement=statement), tmp_path)
    assert "No space left on device" in one_line("run", scans, "--out", tmp_path / "out", env=env)
    assert list_error_codes(run(scans, out=tmp_path / "out")) == [None] * 3


def test_run_engine_breaks_midway_stops_and_blames_no_page(scans, tmp_path):
    options = "--out", tmp_path / "out", "--workers", 1
    env = inject_code(LATE_ENGINE_FAULT, tmp_path)
    assert "broken engine" in one_line("run", scans, *options, env=env)
    readings = json_lines(tmp_path / "out" / "readings.jsonl")
    assert not any(reading["page"]["error"] for reading in readings)


@pytest.mark.parametrize("page_count", [1, 2])
@pytest.mark.parametrize(
    ("code", "statement"),
    [("crashed", "os._exit(1)"), ("timed_out", "__import__('signal').pause()")],
)
def test_resume_after_retryable_error_equals_clean_run(
    code, statement, page_count, scans, tmp_path
):
    (scans / "2.tif").write_bytes(tiff(*numbered(page_count, tag="Order")))
    env = inject_code(FAULT_INJECTOR.format(pattern="*/2.tif", statement=statement), tmp_path)
    out, clean = tmp_path / "out", tmp_path / "clean"
    documents = run(scans, out=out, env=env | {"INTAKE_MAX_SECONDS": "2"}, status=3)
    assert list_error_codes(documents) == [None, code, None]
    summary = intake("run", scans, "--out", out).stdout
    assert ("kept from the earlier run: 2" in summary) == (page_count == 1)
    run(scans, out=clean)
    assert results(out) == results(clean)
    assert (out / "readings.jsonl").read_bytes() == (clean / "readings.jsonl").read_bytes()


def test_auto_device_failing_cuda_logs_the_cause(scans, tmp_path):
    env = inject_code(FAILING_CUDA, tmp_path) | {"CUDA_VISIBLE_DEVICES": "-1"}
    log = intake("run", scans / "1.tif", "--out", tmp_path / "out", env=env).stderr
    assert re.search(r"CUDA failed, using the CPU.*cause=.*CUDA.*\n.*device=cpu", log)
