"""From a manifest to a checkpoint, a bundle and documents."""

import json
import shutil
import sys

import numpy as np
import pytest
import torch

from exporters.bundle import export
from intake.errors import IntakeError
from intake.inference.sessions import load_network
from intake.labelling.bundle import BOUNDARY, ENCODER, Bundle
from intake.labelling.hints import TERM_SETS
from intake.labelling.traits import TRAITS
from intake.settings import load_settings
from intake.training.backbones.recipe import TextRecipe
from intake.training.checkpoint import Checkpoint
from intake.training.corpus import read_examples
from intake.training.manifests import read_manifest
from intake.training.networks.boundary import SUMMARY_PARTS
from intake.training.sources import without_copies
from intake.training.starting import from_scratch
from intake.training.storage import WEIGHTS, load_checkpoint
from tests.support.command import intake, run
from tests.support.data import ROOT


def test_the_bundle_records_its_classes_data_and_scores(trained):
    manifest, entries = Bundle.open(trained.bundle).manifest, read_manifest(trained.mail)
    seen = [entry for entry in entries if not entry.held_out]
    assert {*manifest.classes} == {entry.class_ for entry in seen} - {None}
    assert manifest.training_data == {"mail": len(seen)}
    assert manifest.scores["mail"].items() < trained.scores["mail"].items()
    assert trained.scores["mail"]["stream_pages"] == len(entries) - len(seen) > 0


def test_an_exported_checkpoint_scores_the_same_and_runs(trained, tmp_path):
    intake("export", trained.checkpoint, "--out", bundle := tmp_path / "bundle")
    scored = intake("evaluate", trained.mail, "--model", bundle, "--json")
    scores = json.loads(scored.stdout)["mail"]
    assert "class_accuracy" in scores
    for name in scores.keys() - {"intervals"}:
        assert scores[name] == trained.scores["mail"][name]

    (batch := tmp_path / "batch").mkdir()
    entries = read_manifest(trained.mail)[:10]
    for number, entry in enumerate(entries):
        shutil.copy(entry.file, batch / f"{number}{entry.file.suffix}")
    documents = run(batch, "--model", bundle, "--no-pdf", out=tmp_path / "out")
    assert {document["model"] for document in documents} == {Bundle.open(bundle).id}
    assert len(documents) == len({entry.document for entry in entries})
    assert documents[0]["class"] in Bundle.open(bundle).manifest.classes


@pytest.mark.parametrize(("batch", "tokens", "clues"), [(1, 3, 7), (7, 101, 5), (3, 192, 4000)])
def test_batch_size_and_lengths_are_free(trained, batch, tokens, clues):
    scores, summaries, _ = load_network(trained.bundle / ENCODER)(
        {
            "token_ids": np.ones((batch, tokens), np.int64),
            "token_mask": np.ones((batch, tokens), np.int64),
            "places": np.ones((batch, tokens, 6), np.int64),
            "clues": np.ones((batch, clues), np.int64),
            "clue_weights": np.ones((batch, clues), np.float32),
            "thumbnail": np.ones((batch, 256, 192), np.uint8),
            "traits": np.ones((batch, TRAITS), np.float32),
            "terms": np.ones((batch, sum(TERM_SETS)), np.float32),
        }
    )
    assert scores.shape == (batch, len(Bundle.open(trained.bundle).manifest.classes))
    assert summaries.shape == (batch, sum(SUMMARY_PARTS))
    [chances] = load_network(trained.bundle / BOUNDARY)({"summaries": np.stack([summaries] * 3, 1)})
    assert chances.shape == (batch,)


@pytest.mark.parametrize("graph", [ENCODER, BOUNDARY])
def test_a_graph_that_disagrees_leaves_no_bundle(trained, tmp_path, monkeypatch, graph):
    def stale_graph(module, example, lengths, outputs, target, keep_weights):
        shutil.copy(trained.bundle / target.name, target)

    monkeypatch.setattr("exporters.bundle.write_graph", stale_graph)
    checkpoint = load_checkpoint(trained.checkpoint)
    with torch.no_grad():
        if graph == ENCODER:
            checkpoint.encoder.class_mix += 1
        else:
            checkpoint.head.direct.weight *= -1
    with pytest.raises(IntakeError, match=f"{graph} differs from PyTorch.*No bundle was written"):
        export(checkpoint, tmp_path / "bundle")
    assert not list(tmp_path.iterdir())


def test_a_bundle_gives_back_the_weights_of_its_checkpoint(trained):
    kept = load_checkpoint(trained.checkpoint)
    found = Checkpoint.of_bundle(Bundle.open(trained.bundle))
    for one, other in (kept.encoder, found.encoder), (kept.head, found.head):
        ours, theirs = one.state_dict(), other.state_dict()
        used = [name for name in ours if not name.endswith("num_batches_tracked")]
        assert [name for name in used if not torch.equal(ours[name], theirs[name])] == []


def test_a_finished_fit_is_not_done_again(trained, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(trained.cache))
    monkeypatch.delattr("intake.training.starting.fit_branch")
    entries = without_copies(read_manifest(trained.mail))
    pages = read_examples([e for e in entries if not e.held_out], load_settings(), lambda _: None)
    kept = load_checkpoint(trained.checkpoint)
    torch.manual_seed(0)
    resumed, _ = from_scratch(pages, kept.config.classes, TextRecipe(epochs=1), lambda _: None)
    assert torch.equal(resumed.encoder.text.scores.weight, kept.encoder.text.scores.weight)


def test_graphs_hold_no_local_path(trained):
    for graph in ENCODER, BOUNDARY:
        content = (trained.bundle / graph).read_bytes()
        for path in f"{ROOT}/", f"{sys.prefix}/", "site-packages":
            assert path.encode() not in content


def test_export_keeps_what_is_in_its_place(trained):
    with pytest.raises(IntakeError, match="already exists"):
        export(load_checkpoint(trained.checkpoint), trained.bundle)


def test_a_cut_checkpoint_is_refused(trained, tmp_path):
    cut = shutil.copytree(trained.checkpoint, tmp_path / "cut")
    (cut / WEIGHTS).write_bytes((cut / WEIGHTS).read_bytes()[:1000])
    with pytest.raises(IntakeError, match="not a checkpoint of intake train"):
        load_checkpoint(cut)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "either --out"),
        (["--out", "a", "--folds", 2], "either --out"),
        (["--folds", 2, "--checkpoint", "a"], "keeps no model"),
        (["--out", "a", "--checkpoint", "a/b"], "outside --out"),
        (["--out", "a", "--base", "b", "--from-scratch"], "either --base"),
    ],
)
def test_options_that_conflict(tmp_path, options, message):
    assert message in intake("train", "pages.csv", *options, status=1, cwd=tmp_path).stderr
