"""Bundles and checkpoints of 0.3.0: file names, manifest keys, ONNX names and state_dict keys."""

import base64

import numpy as np
import onnx
import onnxruntime
import pytest
from safetensors.numpy import load_file

from tests.compatibility import internals
from tests.compatibility.samples import (
    EXPECTED,
    FIELD_BUNDLE,
    LABELLER_BUNDLE,
    MODEL_TOLERANCE,
    SAMPLES,
    assert_preserved,
    list_files,
    read_json,
)
from tests.support.command import json_lines

CHECKPOINTS, OUTPUT = SAMPLES / "checkpoints", SAMPLES / "output"


def assert_checkpoint_preserved(directory, sample):
    assert list_files(directory) >= list_files(sample)
    actual, expected = (read_json(d / "checkpoint.json") for d in (directory, sample))
    assert_preserved(actual, expected)
    actual, expected = (load_file(d / "weights.safetensors") for d in (directory, sample))
    for key, tensor in expected.items():
        np.testing.assert_array_equal(actual[key], tensor, err_msg=key)


def run_onnx_model(path, sample_path):
    """Run `path` on inputs that have the names and shapes of `sample_path`'s inputs."""
    rng, inputs = np.random.default_rng(0), {}
    for value in onnx.load(sample_path).graph.input:
        tensor_type = value.type.tensor_type
        shape = [dimension.dim_value or 4 for dimension in tensor_type.shape.dim]
        array = np.ones(shape) if value.name == "token_mask" else rng.integers(2, size=shape)
        if value.name == "boxes":
            array.sort()  # Widths and heights must not be negative.
        inputs[value.name] = array.astype(
            onnx.helper.tensor_dtype_to_np_dtype(tensor_type.elem_type)
        )
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    outputs = zip(session.get_outputs(), session.run(None, inputs), strict=True)
    return {output.name: array.tolist() for output, array in outputs}


def list_initializers(path):
    return {initializer.name for initializer in onnx.load(path).graph.initializer}


def decode_summary(labels):
    summary = np.frombuffer(base64.urlsafe_b64decode(labels["summary"]), "<f2")
    return labels | {"summary": summary.tolist()}


@pytest.mark.parametrize(
    "name", ["labeller", "lstm", "awd-lstm", "external-classifier", "layoutlm", "layoutlmv3"]
)
def test_checkpoint_loaded_and_saved_keeps_config_and_weights(name, tmp_path):
    internals.resave_checkpoint(CHECKPOINTS / name, tmp_path)
    assert_checkpoint_preserved(tmp_path, CHECKPOINTS / name)


def test_labeller_bundle_loaded_for_adaptation_equals_its_checkpoint(tmp_path):
    internals.convert_bundle_to_checkpoint(LABELLER_BUNDLE, tmp_path)
    assert_checkpoint_preserved(tmp_path, CHECKPOINTS / "labeller")


@pytest.mark.parametrize(
    ("name", "sample"),
    [
        ("labeller", LABELLER_BUNDLE),
        ("lstm", SAMPLES / "bundles" / "lstm"),
        ("layoutlmv3", FIELD_BUNDLE),
    ],
)
def test_checkpoint_exported_matches_released_bundle(name, sample, tmp_path):
    internals.export_checkpoint(CHECKPOINTS / name, bundle := tmp_path / "bundle")
    assert list_files(bundle) >= list_files(sample)
    actual, expected = (read_json(directory / "manifest.json") for directory in (bundle, sample))
    assert_preserved(actual, expected, ignored_values=expected["checksums"])
    for sample_path in sample.glob("*.onnx"):
        path = bundle / sample_path.name
        actual, expected = (run_onnx_model(p, sample_path) for p in (path, sample_path))
        assert_preserved(actual, expected, MODEL_TOLERANCE)
    if sample == LABELLER_BUNDLE:  # Adaptation reads its weights from the ONNX files by name.
        keys = load_file(CHECKPOINTS / name / "weights.safetensors")
        weight_names = {key.partition(".")[2] for key in keys}
        for file_name in "encoder.onnx", "boundary.onnx":
            expected = list_initializers(sample / file_name) & weight_names
            assert list_initializers(bundle / file_name) >= expected


def test_labeller_bundle_on_stored_pages_gives_recorded_labels():
    readings = [reading for reading in json_lines(OUTPUT / "readings.jsonl") if reading["labels"]]
    assert len(readings) == 4
    for reading in readings:
        files = [(OUTPUT / reading["page"][key]).read_bytes() for key in ("words", "thumbnail")]
        actual = internals.classify_page(LABELLER_BUNDLE, *files)
        assert_preserved(decode_summary(actual), decode_summary(reading["labels"]), MODEL_TOLERANCE)


def test_field_bundle_on_stored_page_gives_recorded_fields():
    (words_path,) = OUTPUT.glob("pages/*/1-1-*.json")
    white_image = np.full((780, 600), 255, np.uint8)
    actual = internals.extract_fields(FIELD_BUNDLE, words_path.read_bytes(), white_image)
    assert_preserved(actual, read_json(EXPECTED / "fields.json"), MODEL_TOLERANCE)
