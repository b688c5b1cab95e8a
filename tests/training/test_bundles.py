"""Bundles that are missing, damaged or of an earlier format."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from tokenizers import Tokenizer

from intake.bundles import MANIFEST, TOKENIZER
from intake.errors import IntakeError
from intake.labelling.bundle import BOUNDARY, Bundle, Manifest
from intake.labelling.encoding import encode_page
from intake.layout.page import LAYOUT
from intake.settings import MODELS
from tests.support.command import intake


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(MODELS / "labeller", tmp_path / "copy")


def test_a_missing_bundle(tmp_path):
    result = intake("evaluate", "pages.csv", "--model", tmp_path / "none", status=1)
    assert "none is not a bundle" in result.stderr
    assert len(result.stderr.splitlines()) == 1


def test_a_missing_file(copy):
    (copy / TOKENIZER).unlink()
    with pytest.raises(IntakeError, match=f"{TOKENIZER} can't be read"):
        Bundle.open(copy)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (BOUNDARY, b"summaries", b"summarize", f"{BOUNDARY} does not match its checksum"),
        (MANIFEST, b"}", b"", f"{MANIFEST}: Invalid JSON"),
        (MANIFEST, b'"format_version": ', b'"format_version": 9', "format_version"),
    ],
)
def test_a_changed_file(copy, name, old, new, message):
    (copy / name).write_bytes((copy / name).read_bytes().replace(old, new))
    with pytest.raises(IntakeError, match=message):
        Bundle.open(copy)


def test_a_bundle_of_format_1_gets_the_inputs_that_it_was_trained_on():
    tests = Path(__file__).parents[1]
    frozen = json.loads((tests / "training/format-1-inputs.json").read_text())
    manifest = Manifest.model_validate_json((tests / "formats/v1" / MANIFEST).read_bytes())
    tokenizer = Tokenizer.from_file(str(MODELS / "labeller" / TOKENIZER))
    thumbnail = next(tests.glob("formats/v1/output/pages/*/*.jpg")).read_bytes()
    layout = LAYOUT.validate_python(frozen["layout"])
    inputs = encode_page(layout, thumbnail, tokenizer, manifest.encoding)
    assert inputs.keys() == {*frozen["inputs"], "thumbnail"}
    for name, wanted in frozen["inputs"].items():
        assert np.trim_zeros(inputs[name].ravel(), "b") == pytest.approx(wanted, abs=1e-3)


def test_a_manifest_of_format_2_opens_whole():
    text = (Path(__file__).parents[1] / "formats/v2" / MANIFEST).read_text()
    opened, stored = Manifest.model_validate_json(text).model_dump(mode="json"), json.loads(text)
    assert opened.pop("encoding").items() >= stored.pop("encoding").items()
    assert opened.items() >= stored.items()
