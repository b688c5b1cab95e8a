"""LayoutQT's two recurrent backbones: a plain LSTM, and AWD-LSTM (Merity et al. 2018)."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional

from intake.training.backbones.branch import Stage, TextBranch, mean_of
from intake.training.descent import Rate

LSTM = {"model_type": "lstm", "embedding": 128, "width": 256, "layers": 1}
AWD_LSTM = {"model_type": "awd-lstm", "embedding": 400, "width": 1150, "layers": 3}
LSTM_DROPOUT = 0.3
WORD_DROPOUT, INPUT_DROPOUT, WEIGHT_DROPOUT, HIDDEN_DROPOUT = 0.05, 0.2, 0.25, 0.15
HEAD_WIDTH, HEAD_DROPOUT = 50, 0.2
LAYER_SLOWING = 2.6  # ULMFiT: each layer learns so much slower than the one above.
FROZEN_SHARE = 0.3


class LstmBranch(TextBranch):
    learning_rate = 5e-3

    def __init__(self, shape: dict[str, Any], outputs: int) -> None:
        super().__init__(shape["embedding"])
        self.words = _embedding(shape)
        self.layers = _layers([shape["embedding"]] + [shape["width"]] * shape["layers"])
        self.dropout = nn.Dropout(LSTM_DROPOUT)
        self.scores = nn.Linear(3 * shape["width"], outputs)

    def forward(self, token_ids: Tensor, token_mask: Tensor, places: Tensor) -> Tensor:
        states = self.placed(self.words(token_ids), places)
        for layer in self.layers:
            states, _ = layer(self.dropout(states))
        return self.scores(self.dropout(_pooled(states, token_mask)))  # type: ignore[no-any-return]


class AwdLstmBranch(TextBranch):
    """Its last layer is as wide as the embeddings, which the language model decodes with."""

    word_bias: Tensor  # Where the language model starts from. It is no part of a checkpoint.
    one_cycle = True
    learning_rate = 3e-2

    def __init__(self, shape: dict[str, Any], outputs: int) -> None:
        super().__init__(narrow := shape["embedding"])
        self.words = _embedding(shape)
        self.layers = _layers([narrow, *[shape["width"]] * (shape["layers"] - 1), narrow])
        # A layer's gates pass on a third of what comes in. Without this, little reaches the last.
        for name, weight in self.layers.named_parameters():
            if "weight_ih" in name:
                nn.init.normal_(weight, std=3 / weight.shape[1] ** 0.5)
        self.register_buffer("word_bias", torch.zeros(shape["vocab_size"]), persistent=False)
        self.scores = nn.Sequential(
            _BatchNorm(3 * narrow),
            nn.Dropout(HEAD_DROPOUT),
            nn.Linear(3 * narrow, HEAD_WIDTH),
            nn.ReLU(),
            _BatchNorm(HEAD_WIDTH),
            nn.Linear(HEAD_WIDTH, outputs),
        )

    def states(self, token_ids: Tensor, places: Tensor) -> Tensor:
        states: Tensor = self.words(token_ids)
        if self.training:  # A word that is dropped is dropped everywhere.
            kept = functional.dropout(torch.ones_like(self.word_bias), WORD_DROPOUT)
            states = states * kept[token_ids, None]
        states = self.placed(states, places)
        for index, layer in enumerate(self.layers):
            if not self.training:
                states, _ = layer(states)
                continue
            share = HIDDEN_DROPOUT if index else INPUT_DROPOUT
            same_at_each_step = functional.dropout(torch.ones_like(states[:, :1]), share)
            dropped = functional.dropout(layer.get_parameter("weight_hh_l0"), WEIGHT_DROPOUT)
            states, _ = functional_call(
                layer, {"weight_hh_l0": dropped}, states * same_at_each_step
            )
        return states

    def forward(self, token_ids: Tensor, token_mask: Tensor, places: Tensor) -> Tensor:
        return self.scores(_pooled(self.states(token_ids, places), token_mask))  # type: ignore[no-any-return]

    def stages(self, rate: float) -> list[Stage]:
        """Gradual unfreezing: the head learns alone, and then one more layer in each stage."""
        parts: list[list[nn.Module]] = [
            [self.scores],
            *([layer] for layer in reversed(self.layers)),
        ]
        parts[-1] += [self.words, self.places]
        rates = [
            Rate([p for module in part for p in module.parameters()], rate / LAYER_SLOWING**depth)
            for depth, part in enumerate(parts)
        ]
        early = [Stage(FROZEN_SHARE / len(self.layers), rates[:n]) for n in range(1, len(rates))]
        return [*early, Stage(1 - FROZEN_SHARE, rates)]


class _BatchNorm(nn.BatchNorm1d):
    def forward(self, input: Tensor) -> Tensor:
        """An epoch may end with a batch of one page, which has no spread of its own."""
        own = self.training and len(input) > 1
        statistics = self.running_mean, self.running_var
        return functional.batch_norm(input.float(), *statistics, self.weight, self.bias, own)


def _embedding(shape: dict[str, Any]) -> nn.Embedding:
    words = nn.Embedding(shape["vocab_size"], shape["embedding"])
    nn.init.uniform_(words.weight, -0.1, 0.1)
    return words


def _layers(widths: list[int]) -> nn.ModuleList:
    return nn.ModuleList(nn.LSTM(a, b, batch_first=True) for a, b in pairwise(widths))


def _pooled(states: Tensor, token_mask: Tensor) -> Tensor:
    """The last state, the greatest and the mean. Padding comes after, and changes none of them."""
    is_last = token_mask - functional.pad(token_mask[:, 1:], (0, 1))
    greatest = states.masked_fill(token_mask[..., None] == 0, -1).amax(1)
    return torch.cat([mean_of(states, is_last), greatest, mean_of(states, token_mask)], 1)
