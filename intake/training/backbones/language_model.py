"""ULMFiT's language model (Howard and Ruder 2018): AWD-LSTM learns to guess each next token."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
from torch import Tensor, nn
from torch.nn import functional

from intake.errors import IntakeError
from intake.training.backbones.recurrent import AwdLstmBranch
from intake.training.pretrained import loading
from intake.training.weights import read_weights, weights_in

UNKNOWN, MOST_WORDS, FEWEST_USES = "xxunk", 30_000, 3
OUTPUT_DROPOUT, SIZE_PENALTY, CHANGE_PENALTY = 0.1, 2, 1
LAYER_WEIGHT = re.compile(r"rnns\.(\d+)\.(?:module\.)?((?:weight|bias)_[ih]h_l0)(?:_raw)?$")


def word_tokenizer(texts: Iterable[str]) -> Tokenizer:
    tokenizer = Tokenizer(models.WordLevel(unk_token=UNKNOWN))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    trainer = trainers.WordLevelTrainer(
        vocab_size=MOST_WORDS,
        min_frequency=FEWEST_USES,
        special_tokens=[UNKNOWN],
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


class LanguageModel(nn.Module):
    def __init__(self, branch: AwdLstmBranch) -> None:
        super().__init__()
        self.branch, self.bias = branch, nn.Parameter(branch.word_bias.clone())

    def forward(self, token_ids: Tensor, token_mask: Tensor, places: Tensor) -> Tensor:
        """The loss, with AWD-LSTM's penalties on large states and on sudden changes."""
        states, follows = self.branch.states(token_ids, places), token_mask[:, 1:].bool()
        before = functional.dropout(states[:, :-1][follows], OUTPUT_DROPOUT, self.training)
        guesses = functional.linear(before, self.branch.words.weight, self.bias)
        wrong = functional.cross_entropy(guesses, token_ids[:, 1:][follows], reduction="sum")
        size, change = (x.pow(2).mean(1).sum() for x in (before, states.diff(dim=1)[follows]))
        return (wrong + SIZE_PENALTY * size + CHANGE_PENALTY * change) / follows.sum().clamp(min=1)


class PretrainedLstm:
    """A folder with an AWD-LSTM's weights, named as in fastai or Merity's code, and its words."""

    def __init__(self, folder: Path) -> None:
        self._folder, weights = folder, read_weights(weights_in(folder))
        self._words = _vocabulary(folder)
        self._layers = {  # A name with _raw sorts last, and is the weight before weight drop.
            f"{match[1]}.{match[2]}": weights[name]
            for name in sorted(weights, key=lambda name: name.endswith("_raw"))
            if (match := LAYER_WEIGHT.search(name))
        }
        named = {name.removeprefix("0.").removeprefix("1."): w for name, w in weights.items()}
        if "encoder.weight" not in named or "0.weight_hh_l0" not in self._layers:
            raise IntakeError(f"{folder} holds no AWD-LSTM: it lacks encoder.weight or rnns.0.")
        self._embeddings = named["encoder.weight"].float()
        self._bias = named.get("decoder.bias", torch.zeros(len(self._embeddings))).float()
        if len(self._words) != len(self._embeddings):
            counts = f"{len(self._words):,} words for {len(self._embeddings):,} embeddings"
            raise IntakeError(f"{folder} lists {counts}.")
        self.shape = {
            "embedding": self._embeddings.shape[1],
            "width": self._layers["0.weight_hh_l0"].shape[1],
            "layers": len(self._layers) // 4,
        }

    @torch.no_grad()
    def copy_to(self, branch: AwdLstmBranch, tokenizer: Tokenizer) -> None:
        """Words that it never saw, and the tags, start at the mean of those that it did."""
        with loading(self._folder):
            branch.layers.load_state_dict(self._layers)
        theirs = {word: index for index, word in enumerate(self._words)}
        shared = [(id_, theirs[w]) for w, id_ in tokenizer.get_vocab().items() if w in theirs]
        new, old = torch.tensor(shared, dtype=torch.long).reshape(-1, 2).T
        for target, source in (
            (branch.words.weight, self._embeddings),
            (branch.word_bias, self._bias),
        ):
            target[:] = source.mean(0)
            target[new] = source[old]


def _vocabulary(folder: Path) -> list[str]:
    with loading(folder / "vocab.json"):
        words = json.loads((folder / "vocab.json").read_bytes())
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise IntakeError(f"{folder / 'vocab.json'} must list the words in the order of their ids.")
    return words
