"""A text branch before its training."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from tokenizers import Tokenizer

from intake.errors import IntakeError
from intake.layout.tags import all_tags
from intake.training import pretrained
from intake.training.backbones.branch import TextBranch
from intake.training.backbones.encoders import ClassifierBranch, EncoderBranch, check_encoder
from intake.training.backbones.language_model import PretrainedLstm, word_tokenizer
from intake.training.backbones.recipe import RECURRENT, TextRecipe
from intake.training.backbones.recurrent import AWD_LSTM, LSTM, AwdLstmBranch, LstmBranch


class Start(NamedTuple):
    """`shape` is what `branch_of` builds the branch again from."""

    shape: dict[str, Any]
    tokenizer: Tokenizer
    branch: TextBranch


def branch_of(shape: dict[str, Any], outputs: int) -> TextBranch:
    if shape.get("trained_elsewhere"):
        return ClassifierBranch(shape, outputs)
    kinds = {"lstm": LstmBranch, "awd-lstm": AwdLstmBranch}
    return kinds.get(shape["model_type"], EncoderBranch)(shape, outputs)


def check_recipe(recipe: TextRecipe) -> None:
    """Quick, so that a slip shows before the pages are read."""
    if recipe.backbone != "awd-lstm" and (recipe.language_model or recipe.language_epochs):
        raise IntakeError("--language-model and --language-epochs go with --backbone awd-lstm.")
    if recipe.language_model:
        if recipe.layers or recipe.width:
            raise IntakeError("--language-model sets the sizes, so leave out --layers and --width.")
        PretrainedLstm(recipe.language_model)
    if recipe.backbone not in RECURRENT:
        if recipe.width:
            raise IntakeError("--width goes with --backbone lstm or awd-lstm.")
        config = pretrained.configuration(recipe.backbone, recipe.layers)
        check_encoder(config, recipe.backbone)
        pretrained.checked_length(recipe.encoding.tokens, config, recipe.backbone)


def start_branch(recipe: TextRecipe, texts: Iterable[str], outputs: int) -> Start:
    """A recurrent backbone takes its vocabulary from `texts`."""
    tags = len(all_tags(recipe.encoding.grid, recipe.encoding.page_tags))
    if recipe.backbone in RECURRENT:
        return _recurrent(recipe, word_tokenizer(texts), tags, outputs)
    name, config = recipe.backbone, pretrained.configuration(recipe.backbone, recipe.layers)
    tokenizer, _ = pretrained.tokenizer_of(name, config)
    shape = pretrained.shape_of(config) | {"vocab_size": tokenizer.get_vocab_size() + tags}
    branch = EncoderBranch(shape, outputs)
    branch.start_from(name, config)
    return Start(shape, tokenizer, branch)


def _recurrent(recipe: TextRecipe, tokenizer: Tokenizer, tags: int, outputs: int) -> Start:
    shape: dict[str, Any] = dict(LSTM if recipe.backbone == "lstm" else AWD_LSTM)
    shape["vocab_size"] = tokenizer.get_vocab_size() + tags
    shape["layers"] = recipe.layers or shape["layers"]
    if recipe.width:  # The embeddings keep their proportion.
        shape["embedding"] = max(recipe.width * shape["embedding"] // shape["width"], 1)
        shape["width"] = recipe.width
    if not recipe.language_model:
        return Start(shape, tokenizer, branch_of(shape, outputs))
    brought = PretrainedLstm(recipe.language_model)
    branch = AwdLstmBranch(shape := shape | brought.shape, outputs)
    brought.copy_to(branch, tokenizer)
    return Start(shape, tokenizer, branch)
