"""The files that release 0.3.0 wrote, and comparisons that allow additions to them."""

import json

import pytest

from tests.support.data import ROOT

SAMPLES = ROOT / "tests" / "formats" / "v0.3.0"
EXPECTED = SAMPLES / "expected"
(LABELLER_BUNDLE,) = SAMPLES.glob("store/bundles/*")
FIELD_BUNDLE = SAMPLES / "bundles" / "layoutlmv3"
MODEL_OPTIONS = "--model", LABELLER_BUNDLE, "--fields", FIELD_BUNDLE
MODEL_TOLERANCE = 0.01  # Model outputs differ slightly between CPUs.


def read_json(path):
    return json.loads(path.read_bytes())


def list_files(directory):
    return {str(path.relative_to(directory)) for path in directory.rglob("*") if path.is_file()}


def assert_preserved(actual, expected, tolerance=0, ignored_values=(), path="$"):
    """Assert that `actual` has each key of `expected`, in order and with the same value.

    Objects may have additional keys. Floats may differ by `tolerance`. Keys in `ignored_values`
    must be present but may have any value.
    """
    if isinstance(expected, dict):
        assert [key for key in actual if key in expected] == list(expected), path
        children = [key for key in expected if key not in ignored_values]
    elif isinstance(expected, list):
        assert len(actual) == len(expected), path
        children = range(len(expected))
    else:
        is_float = isinstance(expected, float)
        assert actual == (pytest.approx(expected, abs=tolerance) if is_float else expected), path
        return
    for key in children:
        assert_preserved(actual[key], expected[key], tolerance, ignored_values, f"{path}.{key}")
