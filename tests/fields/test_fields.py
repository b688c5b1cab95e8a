"""From annotations to a bundle, and to the fields of documents."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from operator import methodcaller

import pytest
import torch
from transformers import AutoModel

from intake.bundles import MANIFEST
from intake.errors import IntakeError
from intake.fields.bundle import TAGGER, FieldBundle, FieldManifest
from intake.inference.owner import Owner
from intake.reading.page import PageWorker
from intake.reading.sheet import Source
from intake.reading.workers import Workers
from intake.settings import MODELS, ReadSettings
from intake.training.fields.annotations import read_annotations
from intake.training.fields.fit import fit_fields
from intake.training.fields.recipe import FieldRecipe
from intake.training.storage import load_checkpoint
from tests.fields.forms import form, small_layoutlm
from tests.reading import tasks
from tests.reading.printing import NO_MODEL_SPLITS
from tests.support.command import intake, run
from tests.support.data import ROOT

NEW_FORMS = 101, 102


@pytest.fixture
def scans(tmp_path):
    (folder := tmp_path / "scans").mkdir()
    for seed in NEW_FORMS:
        form(seed)[0].save(folder / f"{seed}.png")
    return folder


def test_the_scores_are_of_pages_held_out(tagged):
    kinds = "annotated groups", "layout groups", "read from the scans"
    assert list(tagged.scores) == [f"last fifth, {kind}" for kind in kinds]
    assert all(scores["fields"] == 32 and scores["f1"] > 0.8 for scores in tagged.scores.values())
    manifest = FieldBundle.open(tagged.bundle).manifest
    assert (manifest.scores, manifest.training_data) == (tagged.scores, {"pages": 16})


def test_evaluate_counts_wrong_labels(tagged, tmp_path):
    image, annotation = form(1)
    (tmp_path / "1.json").write_text(json.dumps(annotation).replace('"answer"', '"reply"'))
    image.save(tmp_path / "1.png")
    result = intake("evaluate", tmp_path, "--fields", tagged.bundle, "--json", "--workers", 1)
    scores = json.loads(result.stdout)["all pages, layout groups"]
    assert (scores["f1"], scores["f1 of question"], scores["f1 of reply"]) == (0.5, 1, 0)


def test_documents_carry_fields_locally_and_in_the_service(tagged, scans, deploy, tmp_path):
    options = "--fields", tagged.bundle, "--no-pdf", "--workers", 1
    [document] = run(scans, *options, out=tmp_path / "out", env=NO_MODEL_SPLITS)
    found = {(field["page"], field["label"], field["text"]): field for field in document["fields"]}
    wanted = {
        (page, entity["label"], entity["text"]): entity["words"][0]["box"]
        for page, seed in enumerate(NEW_FORMS, 1)
        for entity in form(seed)[1]["form"][1:]
    }
    assert len(found.keys() & wanted.keys()) >= 14 and len(found) <= 17
    for key in found.keys() & wanted.keys():
        assert found[key]["box"][:2] == pytest.approx(wanted[key][:2], abs=12)
        assert 0.2 < found[key]["confidence"] <= 1

    cluster = deploy(fields=tagged.bundle, model_splits="false", pdf="false")
    cluster.serve()
    cluster.publish_batch("forms", [file.read_bytes() for file in sorted(scans.iterdir())])
    cluster.receipt("forms")
    assert [served["fields"] for served in cluster.current("forms")] == [document["fields"]]


def test_the_gpu_owner_sees_one_shape_and_finds_the_same(tagged, scans, tmp_path):
    bundle = FieldBundle.open(_edited(tagged, tmp_path, '"tokens": 16', '"tokens": 64'))
    note = tmp_path / "shapes"

    def fields(settings, owner):
        reads = [methodcaller("read", Source.of(file, settings), 1) for file in scans.iterdir()]
        setup = partial(PageWorker, settings, None, fields=bundle)
        with closing(Workers(setup, 1, settings, owner)) as workers, ThreadPoolExecutor() as pool:
            sheets = list(pool.map(workers.run, reads))
        return [(f.label, f.text, round(f.confidence, 1)) for s in sheets for f in s.fields]

    owner = Owner(partial(tasks.noting, note), bundle.folder / TAGGER)
    padded = fields(ReadSettings(device="cuda"), owner)
    assert padded and padded == fields(ReadSettings(device="cpu"), None)
    shapes = {line for line in note.read_text().splitlines() if line.startswith(TAGGER)}
    assert shapes == {f"{TAGGER} {s}" for s in ((8, 64), (8, 64, 4), (8, 64, 2), (8, 32, 32))}


def _edited(tagged, tmp_path, old, new):
    copy = shutil.copytree(tagged.bundle, tmp_path / "copy")
    (copy / MANIFEST).write_text((copy / MANIFEST).read_text().replace(old, new))
    return copy


def test_a_bad_bundle_is_refused_at_the_start(tagged, scans, tmp_path):
    for bundle, message in (
        (MODELS / "labeller", "is not a field bundle"),
        (_edited(tagged, tmp_path, '"O",', ""), "does not run: it scores 5 tags and names 4"),
    ):
        options = "--fields", bundle, "--out", tmp_path / "out", "--workers", 1
        assert message in intake("run", scans, *options, status=1).stderr
        assert not (tmp_path / "out").exists()


def test_layoutlmv3_takes_the_row_and_column_in_place_of_the_far_corner(tagged):
    tagger, seen = load_checkpoint(tagged.checkpoint).tagger, []
    own = tagger.model.layoutlmv3.embeddings
    own.LayerNorm.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0, 0]))
    one = torch.ones(1, 1, dtype=torch.long)
    tagger(5 * one, one, torch.tensor([[[10, 20, 40, 70]]]), torch.tensor([[[3, 4]]]))
    x, y, height, width = (getattr(own, f"{name}_position_embeddings").weight for name in "xyhw")
    rows, columns = tagger.cells.weight.chunk(2)
    spatial = torch.cat([x[10], y[20], rows[3], columns[4], height[50], width[30]])
    rest = own.word_embeddings.weight[5] + own.position_embeddings.weight[2]
    assert torch.allclose(seen[0], spatial + rest + own.token_type_embeddings.weight[0], atol=1e-6)
    assert rows.any() and columns.any()


def test_it_starts_from_pretrained_layoutlm(tagged):
    recipe = FieldRecipe(layers=1, epochs=1)
    fitted = fit_fields(read_annotations(tagged.forms)[:4], recipe, lambda pages: None).tagger
    original = AutoModel.from_pretrained(recipe.backbone, num_hidden_layers=1)
    after, before = (
        m.encoder.layer[0].output.dense.weight for m in (fitted.model.layoutlm, original)
    )
    assert 0 < (after - before).abs().max() < 1e-3 < before.std()
    assert 0 < fitted.cells.weight.abs().max() < 0.01


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"augment": 0.2}, "needs LayoutLMv3 and page images"),
        ({"tokens": 600}, "takes 512 at most"),
        ({"layers": 2}, "has only 1"),
        ({"backbone": "google/bert_uncased_L-2_H-128_A-2"}, "Fields need LayoutLM"),
    ],
)
def test_recipes_that_cannot_work(tagged, tmp_path, changes, message):
    recipe = FieldRecipe(**{"backbone": str(small_layoutlm(tmp_path))} | changes)
    with pytest.raises(IntakeError, match=message):
        fit_fields(read_annotations(tagged.forms), recipe, lambda pages: None)


def test_a_manifest_of_format_1_opens_whole():
    stored = (ROOT / "tests" / "fields" / "manifest-v1.json").read_text()
    opened = FieldManifest.model_validate_json(stored).model_dump(mode="json", exclude_unset=True)
    assert opened == json.loads(stored)
