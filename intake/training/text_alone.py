"""A labeller that is only a text branch, as LayoutQT was published: each page is judged alone."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from intake.labelling.bundle import Card, EncodingSettings
from intake.training.backbones.branch import TextBranch
from intake.training.backbones.fitting import tune_language_model
from intake.training.backbones.recipe import TextRecipe
from intake.training.backbones.starting import branch_of, start_branch
from intake.training.examples import Example
from intake.training.inputs import inputs_of, targets_of
from intake.training.networks.memory import ENDS
from intake.training.starting import fit_once


class TextConfig(Card):
    text_network: dict[str, Any]


class TextEncoder(nn.Module):
    """Its summary is the page's scores for being a first page and a last."""

    def __init__(self, text: TextBranch) -> None:
        super().__init__()
        self.text = text

    def forward(self, token_ids: Tensor, token_mask: Tensor, places: Tensor) -> tuple[Tensor, ...]:
        scores = self.text(token_ids, token_mask, places)
        return scores[:, :-ENDS], scores[:, -ENDS:]


class OwnScore(nn.Module):
    """A boundary head that passes over the neighbours."""

    def forward(self, summaries: Tensor) -> Tensor:
        return torch.sigmoid(summaries[:, 1, 0])


@dataclass
class TextCheckpoint:
    config: TextConfig
    tokenizer: Tokenizer
    encoder: TextEncoder
    head = OwnScore()

    @classmethod
    def untrained(cls, config: TextConfig, tokenizer: Tokenizer) -> Self:
        text = branch_of(config.text_network, len(config.classes) + ENDS)
        return cls(config, tokenizer, TextEncoder(text).eval())

    def networks(self) -> nn.Module:
        return self.encoder


def fit_text_alone(
    examples: Sequence[Example],
    classes: tuple[str, ...],
    recipe: TextRecipe,
    advance: Callable[[int], None],
) -> TextCheckpoint:
    """It splits only if it saw first and next pages, and no page tag told it which is which."""
    texts = (page.layout.text for page in examples)
    shape, tokenizer, text = start_branch(recipe, texts, len(classes) + ENDS)
    targets = targets_of(examples, classes)
    config = TextConfig(
        classes=classes,
        encoding=EncodingSettings(**dict(recipe.encoding), text_alone=True),
        splits=bool((targets[:, -ENDS] == 0).any()) and not recipe.encoding.page_tags,
        training_data=Counter(page.source for page in examples),
        text_network=shape,
    )
    if not config.splits:
        targets[:, -ENDS:] = torch.nan
    inputs = inputs_of(examples, tokenizer, config.encoding)
    tune_language_model(text, inputs, recipe, advance)
    fit_once(text, inputs, targets, recipe, advance)
    return TextCheckpoint(config, tokenizer, TextEncoder(text).eval())
