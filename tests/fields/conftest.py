import json
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.fields.forms import small_layoutlmv3, write_forms
from tests.support.command import intake


class Tagged(NamedTuple):
    forms: Path
    checkpoint: Path
    bundle: Path
    scores: dict


@pytest.fixture(scope="session")
def tagged(tmp_path_factory):
    """A small LayoutLMv3 with every switch on, and windows that are shorter than any form."""
    folder = tmp_path_factory.mktemp("tagged")
    forms, checkpoint, bundle = (folder / name for name in ("forms", "weights", "bundle"))
    write_forms(forms, range(20))
    options = ["--backbone", small_layoutlmv3(folder / "v3"), "--out", bundle, "--json"]
    options += ["--multi-scale", "--order", "column", "--augment", 0.3, "--tokens", 16]
    options += ["--epochs", 10, "--learning-rate", 3e-3, "--checkpoint", checkpoint, "--workers", 1]
    result = intake("train", forms, "--fields", *options)
    return Tagged(forms, checkpoint, bundle, json.loads(result.stdout))
