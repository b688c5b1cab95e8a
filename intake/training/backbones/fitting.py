"""Fits a text branch by its backbone's schedule."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, islice, pairwise

import torch
from torch import Tensor

from intake.training.backbones.branch import TextBranch
from intake.training.backbones.language_model import LanguageModel
from intake.training.backbones.recipe import TextRecipe
from intake.training.backbones.recurrent import AwdLstmBranch
from intake.training.descent import Batch, Loss, Rate, descend, scored, training_device

TOKEN_DROPOUT = 0.15
LANGUAGE_RATE = 1e-2
TEXT_INPUTS = ("token_ids", "token_mask", "places")

Inputs = Mapping[str, Tensor]


def tune_language_model(
    branch: TextBranch, inputs: Inputs, recipe: TextRecipe, advance: Callable[[int], None]
) -> None:
    """It needs no labels. A pretrained model first learns its new words, with the rest frozen."""
    if not (isinstance(branch, AwdLstmBranch) and recipe.tuning_epochs):
        return
    model = LanguageModel(branch)
    words = [branch.words.weight, model.bias]
    whole = [*words, *branch.layers.parameters()]
    stages = [(1.0, Rate(whole, LANGUAGE_RATE))]
    if recipe.language_model:
        stages = [(0.2, Rate(words, LANGUAGE_RATE)), (0.8, Rate(whole, LANGUAGE_RATE / 10))]
    no_targets = torch.zeros(len(inputs["token_ids"]))
    batches = _batches(inputs, no_targets, recipe.batch, recipe.tuning_epochs, advance)
    steps = recipe.tuning_epochs * math.ceil(len(no_targets) / recipe.batch)
    for count, (_, rate) in zip(_shared_out(steps, [s for s, _ in stages]), stages, strict=True):
        some = islice(batches, count)
        descend(model, [rate], some, count, lambda loss, _: loss, one_cycle=True)


def fit_branch(
    branch: TextBranch,
    inputs: Inputs,
    targets: Tensor,
    loss: Loss,
    recipe: TextRecipe,
    advance: Callable[[int], None],
) -> None:
    steps = recipe.epochs * math.ceil(len(targets) / recipe.batch)
    with branch.narrowed_to(inputs["token_ids"]) as token_ids:
        inputs = {**inputs, "token_ids": token_ids}
        batches = _batches(inputs, targets, recipe.batch, recipe.epochs, advance)
        thinned = ((_thinned(tokens), wanted) for tokens, wanted in batches)
        stages = branch.stages(recipe.learning_rate or branch.learning_rate)
        counts = _shared_out(steps, [stage.share for stage in stages])
        for count, stage in zip(counts, stages, strict=True):
            descend(branch, stage.rates, islice(thinned, count), count, loss, branch.one_cycle)


@torch.no_grad()
def branch_scores(branch: TextBranch, inputs: Inputs, batch: int) -> Tensor:
    branch.to(training_device()).eval()
    parts = torch.arange(len(inputs["token_ids"])).split(batch)
    scores = torch.cat([scored(branch, some_of(inputs, part)).cpu() for part in parts])
    branch.cpu()
    return scores


def some_of(inputs: Inputs, pages: Tensor) -> dict[str, Tensor]:
    return {name: inputs[name][pages] for name in TEXT_INPUTS}


def _shared_out(steps: int, shares: list[float]) -> list[int]:
    ends = [round(steps * share) for share in accumulate(shares, initial=0.0)]
    return [end - start for start, end in pairwise(ends)]


def _batches(
    inputs: Inputs, targets: Tensor, size: int, epochs: int, advance: Callable[[int], None]
) -> Iterator[Batch]:
    for _ in range(epochs):
        for pages in torch.randperm(len(targets)).split(size):
            advance(len(pages))
            yield some_of(inputs, pages), targets[pages]


def _thinned(inputs: Inputs) -> Inputs:
    """Leaves tokens out at random, as OCR does. The page tag stays."""
    length = inputs["token_ids"].shape[1] - 1
    kept = torch.randperm(length)[: round(length * (1 - TOKEN_DROPOUT))].sort().values + 1
    kept = torch.cat([kept.new_zeros(1), kept])
    return {name: tensor[:, kept] for name, tensor in inputs.items()}
