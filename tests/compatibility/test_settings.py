"""INTAKE_* variables, and the keys under which `run.json` stores them."""

import json
import shutil

import pytest

from tests.compatibility import internals
from tests.compatibility.samples import FIELD_BUNDLE, LABELLER_BUNDLE, SAMPLES, read_json

BOOLEANS, NUMBERS, STRINGS = ["true", "false"], ["10", "20"], ["one", "two"]
VARIABLE_VALUES = {
    "INTAKE_BARCODES": BOOLEANS,
    "INTAKE_DEVICE": ["auto", "cpu", "cuda"],
    "INTAKE_ENGINE": ["auto", "builtin", "tesseract"],
    "INTAKE_FIELDS": STRINGS,
    "INTAKE_FIRST_PAGE_PATTERN": STRINGS,
    "INTAKE_HOLD": BOOLEANS,
    "INTAKE_HTTP_HOST": ["127.0.0.1", "::1"],
    "INTAKE_HTTP_PORT": NUMBERS,
    "INTAKE_IDLE_SECONDS": NUMBERS,
    "INTAKE_KAFKA_BOOTSTRAP": ["127.0.0.1:1", "127.0.0.1:2"],
    "INTAKE_KAFKA_CA_FILE": STRINGS,
    "INTAKE_KAFKA_CERTIFICATE_FILE": STRINGS,
    "INTAKE_KAFKA_MECHANISM": ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"],
    "INTAKE_KAFKA_PASSWORD": STRINGS,
    "INTAKE_KAFKA_PROTOCOL": ["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"],
    "INTAKE_KAFKA_USERNAME": STRINGS,
    "INTAKE_LANGUAGE": ["eng", "deu"],
    "INTAKE_LATE_DAYS": NUMBERS,
    "INTAKE_MAX_BYTES": NUMBERS,
    "INTAKE_MAX_MEMORY": NUMBERS,
    "INTAKE_MAX_PAGES": NUMBERS,
    "INTAKE_MAX_PIXELS": NUMBERS,
    "INTAKE_MAX_SECONDS": NUMBERS,
    "INTAKE_MODEL": STRINGS,
    "INTAKE_MODEL_SPLITS": BOOLEANS,
    "INTAKE_OUTAGE_SECONDS": NUMBERS,
    "INTAKE_PDF": BOOLEANS,
    "INTAKE_REDIS_URL": ["redis://127.0.0.1/1", "redis://127.0.0.1/2"],
    "INTAKE_REVIEW_LOGIN": ["link", "proxy"],
    "INTAKE_REVIEW_SECRET": ["a" * 24, "b" * 24],
    "INTAKE_REVIEW_URL": ["http://127.0.0.1:1", "http://127.0.0.1:2"],
    "INTAKE_SEPARATOR_PATTERN": STRINGS,
    "INTAKE_SESSION_SECONDS": NUMBERS,
    "INTAKE_STORE_URL": STRINGS,
    "INTAKE_STRAIGHTEN": BOOLEANS,
    "INTAKE_TOPIC_PREFIX": STRINGS,
    "INTAKE_WORKERS": NUMBERS,
}
NON_DEFAULT_RUN_OPTIONS = {
    "barcodes": False,
    "engine": "tesseract",
    "first_page_pattern": "FIRST",
    "language": "deu",
    "max_bytes": 1,
    "max_memory": 2,
    "max_pages": 3,
    "max_pixels": 4,
    "max_seconds": 5,
    "pdf": False,
    "separator_pattern": "SEPARATOR",
    "straighten": False,
}


@pytest.mark.parametrize("variable", VARIABLE_VALUES)
def test_variable_with_different_values_gives_different_settings(variable, monkeypatch):
    previous_settings = []
    for value in VARIABLE_VALUES[variable]:
        monkeypatch.setenv(variable, value)
        settings = internals.load_environment_settings()
        assert settings not in previous_settings
        previous_settings.append(settings)


@pytest.mark.parametrize(
    ("variable", "default"),
    [("INTAKE_TOPIC_PREFIX", "intake"), ("INTAKE_STORE_URL", "intake-store")],
)
def test_data_location_when_unset_has_released_default(variable, default, monkeypatch):
    default_settings = internals.load_environment_settings()
    monkeypatch.setenv(variable, default)
    assert internals.load_environment_settings() == default_settings


def test_run_options_loaded_by_review_equal_their_variables(tmp_path, monkeypatch):
    output_directory = shutil.copytree(SAMPLES / "output", tmp_path / "output")
    run = read_json(output_directory / "run.json")
    run["options"] |= NON_DEFAULT_RUN_OPTIONS
    (output_directory / "run.json").write_text(json.dumps(run))
    monkeypatch.setenv("INTAKE_MODEL", str(LABELLER_BUNDLE))
    monkeypatch.setenv("INTAKE_FIELDS", str(FIELD_BUNDLE))
    actual = internals.load_rescan_settings(output_directory)

    for name, value in NON_DEFAULT_RUN_OPTIONS.items():
        monkeypatch.setenv(f"INTAKE_{name.upper()}", str(value))
    assert actual == internals.load_environment_settings()
