"""`intake run` as an operator meets it: folders, mistakes, interruptions."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.reading.formats import group4
from tests.reading.printing import NO_MODEL_SPLITS, NOTICE, printed, write_files
from tests.reading.processes import children, has_ended, wait_until
from tests.support.command import INTAKE, intake, json_lines, run
from tests.support.data import ROOT

PAGES = 24


def one_line(*arguments, **options):
    lines = intake(*arguments, status=1, **options).stderr.splitlines()
    (line,) = (line for line in lines if not line.startswith("[info]"))
    return line


def results(out):
    files = [out / "documents.jsonl", out / "batches.jsonl", out / "report.html"]
    return {
        file.relative_to(out): file.read_bytes() for file in [*files, *out.glob("pdfs/*/*.pdf")]
    }


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    pages = {f"page{n}.tif": group4(printed(f"{NOTICE[:90]} {n}")) for n in range(PAGES)}
    return write_files(tmp_path_factory.mktemp("run") / "scans", pages)


@pytest.fixture(scope="module")
def finished(scans):
    run(scans, "--workers", 2, out=scans.parent / "out")
    return scans.parent / "out"


@contextmanager
def under_way(scans, out, pages, env=None):
    """A run that has read at least so many pages."""
    command = [INTAKE, "run", scans, "--out", out, "--workers", "1"]
    options = {"stderr": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    # A test run started in the background ignores Ctrl-C, and the command would inherit that.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    journal = out / "readings.jsonl"
    with subprocess.Popen(
        command, env=os.environ | (env or {}), process_group=0, **options
    ) as process:
        try:
            wait_until(lambda: journal.exists() and journal.read_bytes().count(b"\n") >= pages)
            yield process
        finally:
            process.kill()


def test_a_folder_as_people_leave_it(tmp_path):
    blank = group4(printed(""))
    names = [
        "Açaí & ñ.TIF",
        "page1.tif",
        "PAGE2.TIFF",
        "page10.tif",
        "page11/back.tif",
        "y\udcff.tif",
    ]
    (tmp_path / "scans" / "page11").mkdir(parents=True)
    junk = dict.fromkeys(["Thumbs.db", ".DS_Store", "._page1.tif", "desktop.ini"], b"junk")
    scans = write_files(tmp_path / "scans", dict.fromkeys(names, blank) | junk)
    (scans / "loop").symlink_to(scans)
    (scans / "zz-link.tif").symlink_to("nowhere")
    os.mkfifo(scans / "zz-pipe.tif")
    for _ in range(2):  # The second time, the results lie among the scans.
        summary = intake("run", scans, "--out", scans / "out", "--workers", 1, status=3).stdout
    documents = json_lines(scans / "out" / "documents.jsonl")
    pages = [page for document in documents for page in document["pages"]]
    sources = [page["source"] for page in pages]
    assert sources == [*names[:-1], "y\ufffd.tif", "zz-link.tif", "zz-pipe.tif"]
    assert [page["error"]["code"] for page in pages[-2:]] == ["cannot_open"] * 2
    assert "system files skipped: 4" in summary


def test_an_unreadable_page_is_named_with_its_batch(tmp_path):
    days = [write_files(tmp_path / day, {"1.tif": b""}) for day in ("monday", "tuesday")]
    summary = intake("run", *days, "--out", tmp_path / "out", "--workers", 1, status=3).stdout
    assert "Unreadable: monday-" in summary
    assert "Unreadable: tuesday-" in summary


def test_earlier_results_among_the_scans_are_not_pages(tmp_path):
    scans = write_files(tmp_path / "scans", {"1.tif": group4(printed(""))})
    first, second = (run(scans, "--workers", 1, out=scans / name) for name in ("one", "two"))
    assert first == second


def test_another_programs_run_file_is_not_taken_for_ours(scans, tmp_path):
    out = write_files(tmp_path / "out", {"run.json": b'{"format_version": 3}'})
    theirs = write_files(out / "pages", {"index.html": b"theirs"}) / "index.html"
    assert "not from a run" in one_line("run", scans, "--out", out, "--workers", 1, "--overwrite")
    assert theirs.exists()


def test_mistakes_get_one_line(scans, tmp_path):
    out, empty = tmp_path / "out", write_files(tmp_path / "empty", {".hidden": b""})
    assert "does not exist" in one_line("run", tmp_path / "nowhere", "--out", out)
    assert "No pages were found" in one_line("run", empty, "--out", out)
    assert "not a bundle" in one_line("run", scans, "--out", out, "--model", empty)
    assert "CUDA" in one_line(
        "run", scans, "--out", out, "--device", "cuda", env={"CUDA_VISIBLE_DEVICES": "-1"}
    )
    assert "'xyz'" in one_line(
        "run",
        scans,
        "--out",
        out,
        "--engine",
        "tesseract",
        "--workers",
        1,
        env={"INTAKE_LANGUAGE": "xyz"},
    )
    assert "INTAKE_MAX_MEMORY" in one_line(
        "run", scans, "--out", out, "--workers", 1, env={"INTAKE_MAX_MEMORY": "1000"}
    )
    assert "Choose another --out" in one_line("run", scans, "--out", scans)
    assert not out.exists()


def test_without_onnx_runtime_it_names_the_extras(scans, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['onnxruntime'] = None")
    line = one_line("run", scans, "--out", tmp_path / "out", env={"PYTHONPATH": str(tmp_path)})
    assert "[cpu]" in line and "[gpu]" in line


def test_other_results_are_never_replaced_in_silence(scans, tmp_path):
    out, options = tmp_path / "out", ("--workers", 1)
    first, second = (("run", scans / f"page{n}.tif", "--out", out, *options) for n in (1, 2))
    intake(*first)
    before = results(out)
    assert "other scans" in one_line(*second)
    assert "another setting of model_splits" in one_line(*first, env=NO_MODEL_SPLITS)
    assert results(out) == before
    (out / "notes.txt").write_text("mine")
    intake(*second, "--overwrite")
    assert len(list(out.glob("pdfs/*/*"))) == 1 and (out / "notes.txt").exists()
    (out / "run.json").write_text("{}")
    assert "not from a run" in one_line(*first, "--overwrite")


def test_ctrl_c_in_a_finalizer_is_not_lost(scans, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "class Interrupted:\n"
        "    def __del__(self): raise KeyboardInterrupt\n"
        "def on_import(event, names):\n"
        "    if event == 'import' and names[0] == 'pikepdf' and 'run' in sys.argv: Interrupted()\n"
        "sys.addaudithook(on_import)\n"
    )
    options = "--out", tmp_path / "out", "--workers", 1
    intake("run", scans, *options, env={"PYTHONPATH": f"{tmp_path}:{ROOT}"}, status=130)


def test_an_interrupted_run_resumes_to_the_same_bytes(scans, finished, tmp_path):
    with under_way(scans, tmp_path, 3) as process:
        workers = children(process.pid)
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate()[1].splitlines()
    assert (process.returncode, len(errors)) == (130, 2) and "resume" in errors[1], errors
    assert workers and all(map(has_ended, workers))
    with under_way(scans, tmp_path, len(json_lines(tmp_path / "readings.jsonl")) + 2) as process:
        process.send_signal(signal.SIGSTOP)
        assert "Another run" in one_line("run", scans, "--out", tmp_path, "--workers", 1)
    with (tmp_path / "readings.jsonl").open("ab") as journal:
        journal.write(b'{"kind": "read')
    first = (
        tmp_path
        / json.loads((tmp_path / "readings.jsonl").read_text().split("\n")[0])["page"]["words"]
    )
    written = first.stat().st_mtime_ns
    assert "kept from the earlier run" in intake("run", scans, "--out", tmp_path).stdout
    assert first.stat().st_mtime_ns == written
    assert results(tmp_path) == results(finished)


def test_a_killed_or_frozen_worker_costs_no_page(scans, finished, tmp_path):
    with under_way(scans, tmp_path, 2, {"INTAKE_MAX_SECONDS": "4"}) as process:
        (worker,) = children(process.pid)
        os.kill(worker, signal.SIGSTOP)
        (successor,) = wait_until(lambda: {*children(process.pid)} - {worker})
        os.kill(successor, signal.SIGKILL)
        assert process.wait() == 0
    assert results(tmp_path) == results(finished)


def test_no_more_workers_than_pages_are_forked_and_they_end_with_a_killed_run(tmp_path):
    stuck = write_files(tmp_path / "scans", {"1.tif": b"hang", "2.tif": b"hang"})
    command = [INTAKE, "run", stuck, "--out", tmp_path / "out", "--workers", "8"]
    env = os.environ | {"PYTHONPATH": f"{ROOT / 'tests/support/poison'}:{ROOT}"}
    with subprocess.Popen(command, env=env) as process:
        try:
            # Its threads come after its workers.
            wait_until(
                lambda: children(process.pid) and os.listdir(f"/proc/{process.pid}/task")[2:]
            )
            workers = children(process.pid)
            commands = {
                Path(f"/proc/{pid}/cmdline").read_bytes() for pid in [process.pid, *workers]
            }
        finally:
            process.kill()
    assert (len(workers), len(commands)) == (2, 1)
    wait_until(lambda: all(map(has_ended, workers)))


def test_inspect(scans):
    file = scans / "page3.tif"
    page = json.loads(intake("inspect", file, "--json").stdout)
    assert page["class"] in page["classes"] and page["text"].startswith("Riverside Library")
    assert page["words"][0]["cell"]["row"] == 1
    assert intake("inspect", file, "--tags").stdout.startswith("xxP0 xxQ00_00 xxbob Riverside")
    assert "  Riverside\n" in intake("inspect", file).stdout
    assert "ends at page 1" in one_line("inspect", file, "--frame", 2)
    assert "does not exist" in one_line("inspect", scans / "nowhere.tif")


def test_the_demo(tmp_path):
    assert "7 pages" in intake("demo", cwd=tmp_path).stdout
    documents = json_lines(tmp_path / "intake-demo" / "results" / "documents.jsonl")
    pages = [page for document in documents for page in document["pages"]]
    assert (pages[1]["blank"], pages[2]["rotation"], documents[-1]["case"]) == (
        True,
        180,
        "2026-0417",
    )
