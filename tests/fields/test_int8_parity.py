"""The quantized graph is compared with PyTorch, and a failed check leaves no bundle."""

import re

import pytest
import torch
from transformers import AutoModelForTokenClassification, LayoutLMConfig

from intake.cli.fields import train_fields
from intake.errors import IntakeError
from intake.fields.bundle import FieldBundle
from intake.settings import load_settings
from intake.training.fields.recipe import FieldRecipe
from intake.training.storage import load_checkpoint
from tests.fields.forms import word_pieces, write_forms
from tests.support.command import intake


def write_tagger(directory, outlier=0):
    """Write a tagger that is wide enough to be quantized.

    `outlier` is the weight of an input that is always zero. In floats it has no effect, but it
    sets the quantization step of the other weights.
    """
    torch.manual_seed(0)
    tokenizer = word_pieces()
    sizes = {"hidden_size": 256, "intermediate_size": 256, "num_attention_heads": 2}
    config = LayoutLMConfig(
        vocab_size=len(tokenizer), num_hidden_layers=1, initializer_range=0.1, **sizes
    )
    model = AutoModelForTokenClassification.from_config(config)
    layer = model.layoutlm.encoder.layer[0]
    layer.intermediate.dense.bias.data[0] = -1000
    layer.output.dense.weight.data[:, 0] = outlier
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return directory


def test_export_int8_within_tolerance_reports_the_quantized_graph_error(tmp_path):
    result = intake("export", write_tagger(tmp_path / "model"), "--out", tmp_path / "bundle")
    assert 0.1 < float(re.search(r"by ([\d.]+)%", result.stdout)[1]) < 10
    assert FieldBundle.open(tmp_path / "bundle").manifest.tags


def test_export_int8_past_tolerance_writes_no_bundle(tmp_path):
    checkpoint = write_tagger(tmp_path / "model", outlier=100)
    result = intake("export", checkpoint, "--out", tmp_path / "bundle", status=1)
    assert "--no-int8" in result.stderr
    assert list(tmp_path.iterdir()) == [checkpoint]


def test_train_int8_past_tolerance_writes_a_checkpoint_and_no_bundle(tmp_path):
    write_forms(tmp_path / "forms", range(5))
    recipe = FieldRecipe(backbone=str(write_tagger(tmp_path / "model", outlier=100)), epochs=1)
    with pytest.raises(IntakeError, match="No bundle was written") as error:
        train_fields([tmp_path / "forms"], recipe, tmp_path / "bundle", None, load_settings())
    (checkpoint,) = tmp_path.glob("bundle*")
    assert f"It is in {checkpoint}." in str(error.value)
    assert "B-question" in load_checkpoint(checkpoint).config.tags
