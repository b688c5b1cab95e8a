"""Checkpoints that were trained elsewhere."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import (
    AutoModel,
    AutoModelForSequenceClassification,
    AutoModelForTokenClassification,
    DistilBertConfig,
    GPT2Config,
)

from exporters.bundle import export
from exporters.fields import export_fields
from intake.errors import IntakeError
from intake.fields.bundle import FieldBundle
from intake.fields.encoding import GroupedPage
from intake.fields.finder import FieldFinder
from intake.geometry import Box
from intake.inference.sessions import load_network
from intake.labelling.bundle import Bundle
from intake.labelling.labeller import Labeller
from intake.layout.arrange import arrange
from intake.layout.page import Word
from intake.layout.tags import Grid
from intake.training.backbones.recipe import TextRecipe
from intake.training.backbones.starting import start_branch
from intake.training.storage import load_checkpoint
from tests.fields.forms import small_layoutlm, word_pieces

WORDS = Word("Home", Box(10, 20, 60, 40), 1), Word("Falcon", Box(70, 20, 160, 40), 1)


@pytest.fixture
def classifier(tmp_path):
    torch.manual_seed(0)
    sizes = {"dim": 16, "hidden_dim": 16, "n_layers": 1, "n_heads": 2, "initializer_range": 0.5}
    config = DistilBertConfig(vocab_size=40, id2label={0: "claim", 1: "bill"}, **sizes)
    model = AutoModelForSequenceClassification.from_config(config).eval()
    model.save_pretrained(tmp_path / "model")
    word_pieces().save_pretrained(tmp_path / "model")
    return tmp_path / "model", model


@torch.no_grad()
def test_a_classifier_gives_the_scores_that_transformers_does(classifier, tmp_path):
    folder, model = classifier
    torch.save({"state_dict": model.state_dict(), "epoch": 3}, folder / "last.ckpt")
    (folder / "model.safetensors").unlink()
    export(load_checkpoint(folder / "last.ckpt"), tmp_path / "bundle")
    bundle = Bundle.open(tmp_path / "bundle")
    labels = Labeller(bundle, load_network).label(arrange([WORDS], 1000, 1000), b"")
    wanted = model(torch.tensor([word_pieces()("Home Falcon").input_ids])).logits[0]
    assert labels.class_scores == pytest.approx(wanted.tolist(), abs=2e-3)
    assert (bundle.manifest.classes, bundle.manifest.splits) == (("claim", "bill"), False)


def test_a_grid_says_that_it_was_trained_on_tags(classifier):
    encoding = load_checkpoint(classifier[0] / "model.safetensors", Grid(3, 2)).config.encoding
    assert (encoding.tags, encoding.grid) == (True, (3, 2))


@torch.no_grad()
def test_a_tagger_gives_the_labels_that_transformers_does(tmp_path):
    tags = {0: "S-a", 1: "S-b", 2: "S-c"}
    folder = small_layoutlm(tmp_path / "model", AutoModelForTokenClassification, id2label=tags)
    export_fields(load_checkpoint(folder), tmp_path / "bundle")
    finder = FieldFinder.open(FieldBundle.open(tmp_path / "bundle"), load_network)
    spans = finder.spans(GroupedPage([WORDS], 1000, 1000))
    ids = torch.tensor([word_pieces()("Home Falcon").input_ids])
    boxes = torch.tensor([[(0, 0, 0, 0), *(word.box for word in WORDS), 4 * (1000,)]])
    model = AutoModelForTokenClassification.from_pretrained(folder)
    chances, best = model(ids, boxes).logits[0, 1:-1].softmax(1).max(1)
    assert [span.label for span in spans] == ["abc"[index] for index in best]
    assert np.allclose([span.confidence for span in spans], chances, atol=1e-4)


def test_refusals(classifier, tmp_path):
    folder, model = classifier
    weights = load_file(folder / "model.safetensors")
    torch.save(model, folder / "whole.pt")
    torch.save([1, 2], folder / "list.pt")
    torch.save({n: w for n, w in weights.items() if n != "classifier.bias"}, folder / "less.pt")
    torch.save(weights | {"rows.weight": torch.ones(2)}, folder / "more.pt")
    torch.save(weights | {"classifier.bias": torch.ones(7)}, folder / "other.pt")
    (folder / "cut.safetensors").write_bytes(b"\x08")
    (folder / "model.h5").touch()
    (tmp_path / "alone.pt").touch()
    GPT2Config().save_pretrained(tmp_path / "gpt")
    model.save_pretrained(tmp_path / "mute")
    for path, message in {
        folder / "whole.pt": "pickled objects are never loaded",
        folder / "list.pt": "not a state dict",
        folder / "less.pt": r"it lacks classifier\.bias",
        folder / "more.pt": r"it also has rows\.weight",
        folder / "other.pt": r"another shape for classifier\.bias",
        folder / "cut.safetensors": "can't be loaded",
        folder / "model.h5": "not a file of weights",
        folder / "none.pt": "does not exist",
        tmp_path / "alone.pt": "is not a checkpoint",
        tmp_path / "gpt": "no BERT-like text encoder",
        tmp_path / "mute": "has no tokenizer",
        small_layoutlm(tmp_path / "headless", AutoModel): "holds a LayoutLMModel",
    }.items():
        with pytest.raises(IntakeError, match=message):
            load_checkpoint(path)


def test_a_backbone_whose_weights_have_other_names_is_refused(classifier):
    folder, model = classifier
    renamed = {f"net.{name}": weight for name, weight in model.state_dict().items()}
    save_file(renamed, folder / "model.safetensors")
    with pytest.raises(IntakeError, match=r"lacks \d+ of its weights"):
        start_branch(TextRecipe(str(folder)), [], 2)
