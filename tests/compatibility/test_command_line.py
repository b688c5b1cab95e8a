"""Commands, options and `--json` keys. Other tests cover exit codes 0, 1, 3 and 130."""

import json
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.compatibility import internals
from tests.compatibility.json_names import list_key_paths
from tests.compatibility.samples import (
    EXPECTED,
    FIELD_BUNDLE,
    LABELLER_BUNDLE,
    MODEL_OPTIONS,
    SAMPLES,
    read_json,
)
from tests.support.command import intake
from tests.support.data import ROOT

COMMAND_OPTIONS = read_json(EXPECTED / "command-options.json")
JSON_KEYS = read_json(EXPECTED / "json-keys.json")
MAKE_TARGETS = "accuracy bench bench-gpu chaos constraints demo lint methods model reader test"
COMMON_TRAINING_OPTIONS = [
    "--backbone=other",
    "--layers=3",
    "--tokens=99",
    "--epochs=7",
    "--batch=5",
    "--learning-rate=0.5",
    "--no-cells",
]
LABELLER_TRAINING_OPTIONS = [
    "--width=9",
    "--grid=3x2",
    "--no-tags",
    "--text-alone",
    "--language-model=other",
    "--language-epochs=3",
]
FIELD_TRAINING_OPTIONS = [
    "--seed=3",
    "--no-pretrained",
    "--no-snap",
    "--order=row",
    "--multi-scale",
    "--group-boxes",
    "--augment=0.5",
    "--groups=both",
]


def list_options(command):
    """Yield each option in `--help`, and `option=choice` for each of its choices."""
    help_text = intake(command, "--help").stdout.partition("\nOptions:")[2]
    pattern = r"^  (?:-\w, )?(--[\w-]+)(?: / (--[\w-]+))?(?: <(\S+\|\S+)>)?"
    for option, negated_option, choices in re.findall(pattern, help_text, re.MULTILINE):
        yield from filter(None, [option, negated_option])
        yield from (f"{option}={choice}" for choice in choices.split("|") if choice)


@pytest.mark.parametrize("command", COMMAND_OPTIONS)
def test_command_help_lists_released_options_and_choices(command):
    assert set(list_options(command)) >= set(COMMAND_OPTIONS[command])


def test_command_with_unknown_option_exits_with_2():
    assert "--unknown" in intake("run", "--unknown", status=2).stderr


@pytest.mark.parametrize(
    ("baseline", "option"),
    [
        *(("--backbone=lstm", o) for o in COMMON_TRAINING_OPTIONS + LABELLER_TRAINING_OPTIONS),
        ("--text-alone", "--page-tags"),  # It implies --text-alone.
        *(("--fields", o) for o in COMMON_TRAINING_OPTIONS + FIELD_TRAINING_OPTIONS),
    ],
)
def test_training_option_given_changes_config(baseline, option):
    baseline_config = internals.build_training_config([baseline])
    assert internals.build_training_config([baseline, option]) != baseline_config


def test_makefile_targets_include_documented_ones():
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(targets) >= set(MAKE_TARGETS.split())


@pytest.mark.parametrize(
    "module",
    [
        "benchmarks.inputs",
        "benchmarks.learning",
        "benchmarks.review",
        "benchmarks.speed",
        "intake.__main__",
    ],
)
def test_runnable_module_looked_up_exists(module):
    assert find_spec(module)


@pytest.mark.parametrize(
    "arguments", ["mail OUT --pages=1 --seed=1", "filings OUT --pages=1 --seed=1", "streams IN OUT"]
)
def test_corpus_command_with_documented_arguments_parses(arguments):
    command = [sys.executable, "-m", "corpus", *arguments.split(), "--help"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def run_with_json_output(*arguments, **options):
    return json.loads(intake(*arguments, "--json", **options).stdout)


def test_separator_sheet_inspected_has_released_barcode(tmp_path):
    intake("separator", "--out", tmp_path / "sheet.png", "--class=claim", "--case=77")
    page = run_with_json_output("inspect", tmp_path / "sheet.png", "--model", LABELLER_BUNDLE)
    assert page["separator"]
    assert {code["value"] for code in page["barcodes"]} == {"INTAKE-SEPARATOR;class=claim;case=77"}


def test_inspect_with_json_prints_released_keys():
    page = run_with_json_output("inspect", SAMPLES / "scans" / "1.tif", *MODEL_OPTIONS)
    assert set(list_key_paths(page)) >= set(JSON_KEYS["inspect"])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("labeller", ["--model", LABELLER_BUNDLE]),
        ("fields", ["--fields", FIELD_BUNDLE]),
        ("ocr", ["--ocr"]),
    ],
)
def test_evaluate_with_json_prints_released_keys(name, options, tmp_path):
    """The labeller's sample also has every column of a CSV manifest."""
    shutil.copytree(SAMPLES / "evaluation" / name, tmp_path / name)
    environment = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "INTAKE_WORKERS": "1"}
    scores = run_with_json_output("evaluate", name, *options, env=environment, cwd=tmp_path)
    assert set(list_key_paths(scores)) >= set(JSON_KEYS[f"evaluate {name}"])
