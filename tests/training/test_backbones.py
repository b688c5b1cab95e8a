"""LayoutQT's backbones and options."""

import json
from random import Random

import pytest
import torch

from corpus.filings import filings
from corpus.mail import write_mail
from exporters.bundle import export
from intake.cli import recipes
from intake.errors import IntakeError
from intake.geometry import Box
from intake.labelling.bundle import Bundle, EncodingSettings
from intake.labelling.tokens import TokenSettings, encode_tokens
from intake.layout.arrange import arrange
from intake.layout.page import Word
from intake.layout.tags import Grid, all_tags
from intake.training.backbones.fitting import branch_scores, tune_language_model
from intake.training.backbones.language_model import LanguageModel, word_tokenizer
from intake.training.backbones.recipe import TextRecipe
from intake.training.backbones.starting import check_recipe, start_branch
from intake.training.evaluation import evaluate
from intake.training.examples import Example
from intake.training.inputs import inputs_of
from intake.training.scores import Scores
from intake.training.storage import load_checkpoint, save_checkpoint
from intake.training.text_alone import fit_text_alone
from tests.support.command import intake, run
from tests.training.conftest import own_cache

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PLAIN = TokenSettings(tokens=16, cells=False)
SIDES = "left", "right"


@pytest.fixture(autouse=True)
def no_earlier_fit(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    torch.manual_seed(0)


def pages(count, seed):
    """Two-page documents with the same words. Only their place tells the class and the page."""
    chance, found = Random(seed), []
    for document in range(count):
        for top in 50, 800:
            x, y = 600 * (document % 2) + chance.randint(10, 90), top + chance.randint(0, 60)
            box = [Box(x + 40 * i, y, x + 40 * i + 35, y + 20) for i in range(3)]
            words = [Word(text, box[i], 1) for i, text in enumerate(("red", "green", "blue"))]
            layout, side = arrange([words], 1000, 1000), SIDES[document % 2]
            found.append(Example("s", str(document), side, True, False, layout, b"", False))
    return found


def fitted(backbone, encoding=PLAIN, **options):
    recipe = TextRecipe(backbone, encoding, True, width=64, epochs=25, batch=13, **options)
    return fit_text_alone(pages(20, seed=0), SIDES, recipe, lambda count: None)


@pytest.mark.parametrize("backbone", ["lstm", "awd-lstm"])
def test_a_recurrent_backbone_learns_from_tags_and_is_served(backbone, tmp_path):
    save_checkpoint(fitted(backbone, layers=2), tmp_path / "weights")
    export(load_checkpoint(tmp_path / "weights"), tmp_path / "bundle")
    answers = evaluate(Bundle.open(tmp_path / "bundle"), pages(10, seed=1))
    measures = Scores.of(answers["s"]).measures
    assert measures["class_accuracy"] == measures["first_next_accuracy"] == 1


def test_without_tags_and_cells_a_page_is_only_its_words():
    checkpoint = fitted("lstm", PLAIN.model_copy(update={"tags": False}))
    inputs = inputs_of(pages(2, seed=1), checkpoint.tokenizer, checkpoint.config.encoding)
    assert len(branch_scores(checkpoint.encoder.text, inputs, 4).unique(dim=0)) == 1


def test_any_grid_and_page_tags():
    settings, tokenizer = TokenSettings(grid=Grid(40, 3), page_tags=True), word_tokenizer([])
    names = ["word", *all_tags(settings.grid, page_tags=True)]

    box = Box(700, 510, 720, 520)
    layout = arrange([[Word("red", box, 1)]], 1000, 1000)
    for index, tag in (0, "xxP0"), (3, "xxP3"), (99, "xxP15"):
        ids = encode_tokens(layout, tokenizer, settings, index)["token_ids"]
        assert [names[id_] for id_ in ids[:4]] == [tag, "xxQ20_02", "xxbob", "word"]


def test_the_published_sizes():
    lstm, awd = (
        start_branch(TextRecipe(name), ["a a a"], 2).branch for name in ("lstm", "awd-lstm")
    )
    assert [(layer.hidden_size, lstm.dropout.p) for layer in lstm.layers] == [(256, 0.3)]
    assert [layer.input_size for layer in awd.layers] == [400, 1150, 1150]
    assert [len(stage.rates) for stage in awd.stages(1)] == [1, 2, 3, 4]
    assert [rate.peak for rate in awd.stages(1)[-1].rates] == [1 / 2.6**n for n in range(4)]


def test_the_language_model_learns_through_weight_drop():
    recipe = TextRecipe("awd-lstm", PLAIN, width=48, language_epochs=30)
    _, tokenizer, branch = start_branch(recipe, 3 * ["red green blue"], 2)
    inputs = inputs_of(pages(16, 0), tokenizer, EncodingSettings(**dict(PLAIN), text_alone=True))
    model, recurrent = LanguageModel(branch), branch.layers[0].weight_hh_l0
    before = model.eval()(**inputs)
    model.train()(**inputs).backward()
    assert 0.15 < (recurrent.grad == 0).float().mean() < 0.35
    tune_language_model(branch, inputs, recipe, lambda count: None)
    assert model(**inputs) < 0.7 * before


def test_a_pretrained_language_model_is_taken_word_by_word(tmp_path):
    words, weights = torch.randn(3, 4), {}
    for index, layer in enumerate([torch.nn.LSTM(4, 6), torch.nn.LSTM(6, 4)]):
        weights |= {f"0.rnns.{index}.module.{n}": w for n, w in layer.state_dict().items()}
        weights[f"0.rnns.{index}.weight_hh_l0_raw"] = layer.weight_hh_l0.detach() + 1
    torch.save(weights | {"0.encoder.weight": words}, tmp_path / "lstm_fwd.pth")
    recipe = TextRecipe("awd-lstm", language_model=tmp_path)
    with pytest.raises(IntakeError, match=r"vocab\.json"):
        check_recipe(recipe)
    (tmp_path / "vocab.json").write_text(json.dumps(["xxunk", "the", "red"]))
    _, tokenizer, branch = start_branch(recipe, 3 * ["Red green"], 2)
    assert torch.equal(branch.words.weight[tokenizer.token_to_id("red")], words[2])
    assert torch.equal(branch.words.weight[tokenizer.token_to_id("green")], words.mean(0))
    assert torch.equal(branch.layers[1].weight_hh_l0, weights["0.rnns.1.weight_hh_l0_raw"])


def test_portuguese_filings_are_classified_as_whole_files(tmp_path):
    write_mail(scans := tmp_path / "filings", 48, seed=0, writer=filings)
    options = ["--backbone", MULTILINGUAL, "--layers", 1, "--page-tags", "--tokens", 128]
    options += [
        "--no-cells",
        "--epochs",
        16,
        "--batch",
        8,
        "--language",
        "por",
        "--out",
        tmp_path / "bundle",
    ]
    result = intake("train", scans, *options, "--json", env=own_cache(tmp_path / "cache"))
    scores = json.loads(result.stdout)["filings"]

    (batch := tmp_path / "batch").mkdir()
    new = list(filings(Random(1)))
    for number, (_, _, (first, *rest)) in enumerate(new):
        first.save(batch / f"{number}.tif", save_all=True, append_images=rest)
    options = "--model", tmp_path / "bundle", "--language", "por", "--no-pdf"
    documents = run(batch, *options, out=tmp_path / "out")
    assert [len(document["pages"]) for document in documents] == [len(d[2]) for d in new]
    right = [found["class"] == true[1] for found, true in zip(documents, new, strict=True)]
    assert sum(right) / len(right) + scores["class_accuracy"] > 2 * 0.6  # Chance is 0.25.
    assert "Réu" in documents[0]["pages"][0]["text"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"grid": "6"}, "such as 6x4"),
        ({"grid": "2x2", "tags": False}, "no effect"),
        ({"multi_scale": True}, "--multi-scale goes with --fields"),
        ({"width": 8}, "--width goes with"),
        ({"tokens": 600}, "takes 512 at most"),
        ({"backbone": "lstm", "language_epochs": 2}, "go with --backbone awd-lstm"),
        ({"backbone": "microsoft/layoutlm-base-uncased"}, "no BERT-like text encoder"),
        ({"backbone": "/no/such/folder"}, "can't be loaded"),
    ],
)
def test_options_that_cannot_work(options, message):
    with pytest.raises(IntakeError, match=message):
        check_recipe(recipes.text_recipe(options))
