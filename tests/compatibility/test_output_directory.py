"""Output directories of 0.3.0. Their ids and file names also fix the inputs of each hash."""

import shutil

import pytest

from tests.compatibility.samples import (
    EXPECTED,
    MODEL_OPTIONS,
    MODEL_TOLERANCE,
    SAMPLES,
    assert_preserved,
    list_files,
    read_json,
)
from tests.review.serving import Caller, reviewing
from tests.support.command import intake, json_lines

RUN_OPTIONS = "--workers=1", "--stream=desk", "--expected=5", '--meta={"desk":4}', *MODEL_OPTIONS
RUN_VARIABLES = {
    "INTAKE_FIRST_PAGE_PATTERN": "FIRST",
    "INTAKE_MAX_BYTES": "1000000",
    "INTAKE_MAX_MEMORY": "5000000000",
    "INTAKE_MAX_PAGES": "50",
    "INTAKE_MAX_PIXELS": "20000000",
    "INTAKE_MAX_SECONDS": "90",
}
# No longer written, so that a run can be resumed with higher limits. Review still reads them.
READ_ONLY_RUN_OPTIONS = {"max_memory", "max_seconds"}


def resume_run(output_directory, status=0):
    arguments = SAMPLES / "scans", "--out", output_directory, *RUN_OPTIONS
    return intake("run", *arguments, env=RUN_VARIABLES, status=status)


def test_run_resumed_from_readings_writes_recorded_results(tmp_path):
    sample = SAMPLES / "output"
    results = shutil.ignore_patterns("documents.jsonl", "batches.jsonl", "report.html", "pdfs")
    output_directory = shutil.copytree(sample, tmp_path / "output", ignore=results)
    resume_run(output_directory)

    assert list_files(output_directory) >= list_files(sample)
    assert json_lines(output_directory / "readings.jsonl") == json_lines(sample / "readings.jsonl")
    for name in "documents.jsonl", "batches.jsonl":
        actual = json_lines(output_directory / name)
        assert_preserved(actual, json_lines(sample / name), MODEL_TOLERANCE)
    actual_run, expected_run = (read_json(d / "run.json") for d in (output_directory, sample))
    actual_options = actual_run.pop("options")
    for name, value in expected_run.pop("options").items():
        assert name in READ_ONLY_RUN_OPTIONS or actual_options[name] == value, name
    assert_preserved(actual_run, expected_run)


def test_run_resumed_after_review_keeps_decisions(tmp_path):
    sample = SAMPLES / "reviewed-output"
    resume_run(output_directory := shutil.copytree(sample, tmp_path / "output"))
    for name in "documents.jsonl", "batches.jsonl":
        assert (output_directory / name).read_bytes() == (sample / name).read_bytes()


def test_run_resumed_with_pending_review_results_is_refused(tmp_path):
    output_directory = shutil.copytree(SAMPLES / "reviewed-output", tmp_path / "output")
    (archive,) = output_directory.glob("intake-review/archive/*")
    (pending_directory := output_directory / "intake-review" / "pending").mkdir(exist_ok=True)
    (pending_directory / archive.name).touch()
    assert "intake review" in resume_run(output_directory, status=1).stderr


@pytest.mark.parametrize("undo_count", [1, 7])
def test_review_decisions_undone_give_recorded_documents(undo_count, tmp_path):
    """The sample's decisions are split, merge, classify, move, blank, rotate and approve."""
    output_directory = shutil.copytree(SAMPLES / "reviewed-output", tmp_path / "output")
    with reviewing(output_directory, *MODEL_OPTIONS) as server:
        client = Caller(server.links[0]).sign_in().open()
        assert [client.decide("undo").status for _ in range(undo_count)] == [200] * undo_count
    expected = json_lines(EXPECTED / f"documents-after-{undo_count}-undo.jsonl")
    assert_preserved(json_lines(output_directory / "documents.jsonl"), expected, MODEL_TOLERANCE)
