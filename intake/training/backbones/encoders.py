"""A BERT-like encoder of `transformers` as a text branch."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from transformers import (
    MODEL_FOR_MASKED_LM_MAPPING,
    MODEL_MAPPING,
    AutoConfig,
    AutoModelForSequenceClassification,
    PreTrainedConfig,
)

from intake.errors import IntakeError
from intake.training import pretrained
from intake.training.backbones.branch import TextBranch, mean_of

TINY_RATE, TINY_SIZE = 8e-4, 2 * 128
BASE_RATE = 3e-5


def check_encoder(config: PreTrainedConfig, name: object) -> None:
    masked = type(config) in MODEL_FOR_MASKED_LM_MAPPING
    if not masked or config.is_encoder_decoder or hasattr(config, "max_2d_position_embeddings"):
        raise IntakeError(f"{name} is {config.model_type}, which is no BERT-like text encoder.")
    with pretrained.loading(name):  # Its code may need a package that is not there.
        MODEL_MAPPING[type(config)]


class EncoderBranch(TextBranch):
    def __init__(self, shape: dict[str, Any], outputs: int) -> None:
        config = AutoConfig.for_model(**shape)
        kind: Any = MODEL_MAPPING[type(config)]
        bert = kind(config, **_no_pooler(kind))
        super().__init__(bert.get_input_embeddings().embedding_dim)
        self.bert = bert
        self.scores = nn.Linear(2 * config.hidden_size, outputs)
        # The larger an encoder, the smaller the steps that it can bear.
        size = config.num_hidden_layers * config.hidden_size
        self.learning_rate = max(TINY_RATE * min(TINY_SIZE / size, 1), BASE_RATE)

    def start_from(self, name: str, config: PreTrainedConfig) -> None:
        """The embeddings past the pretrained ones are the tags'. They stay random."""
        kind = type(self.bert)
        bert = pretrained.starting_model(kind, name, config, **_no_pooler(kind))
        bert.resize_token_embeddings(self.bert.config.vocab_size, mean_resizing=False)
        self.bert.load_state_dict(bert.state_dict())

    @contextmanager
    def narrowed_to(self, token_ids: Tensor) -> Iterator[Tensor]:
        """Most of a multilingual encoder is embeddings that no page uses. They sit the fit out."""
        used, narrow_ids = token_ids.unique(return_inverse=True)
        table = self.bert.get_input_embeddings()
        whole = table.weight
        table.weight, table.padding_idx = nn.Parameter(whole.data[used]), None
        yield narrow_ids
        whole.data[used] = table.weight.data
        table.weight = whole

    def forward(self, token_ids: Tensor, token_mask: Tensor, places: Tensor) -> Tensor:
        embedded = self.placed(self.bert.get_input_embeddings()(token_ids), places)
        states = self.bert(inputs_embeds=embedded, attention_mask=token_mask).last_hidden_state
        return self.scores(torch.cat([states[:, 0], mean_of(states, token_mask)], 1))  # type: ignore[no-any-return]


class ClassifierBranch(TextBranch):
    """A sequence classifier that was trained elsewhere, as it is. It scores only its classes."""

    def __init__(self, shape: dict[str, Any], outputs: int) -> None:
        super().__init__(width=1)
        self.model = AutoModelForSequenceClassification.from_config(AutoConfig.for_model(**shape))
        self._unscored = outputs - self.model.config.num_labels

    def forward(self, token_ids: Tensor, token_mask: Tensor, places: Tensor) -> Tensor:
        scores = self.model(input_ids=token_ids, attention_mask=token_mask).logits
        return nn.functional.pad(scores, (0, self._unscored))


def _no_pooler(kind: type) -> dict[str, bool]:
    has_one = "add_pooling_layer" in inspect.signature(kind).parameters
    return {"add_pooling_layer": False} if has_one else {}
