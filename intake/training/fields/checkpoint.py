"""A field tagger in PyTorch: its network, its shape and a tokenizer."""

from dataclasses import dataclass
from typing import Any, Self

from tokenizers import Tokenizer
from transformers import AutoConfig, AutoModelForTokenClassification

from intake.fields.bundle import FieldCard
from intake.training.fields.tagger import Tagger


class FieldConfig(FieldCard):
    network: dict[str, Any]


@dataclass
class FieldCheckpoint:
    config: FieldConfig
    tokenizer: Tokenizer
    tagger: Tagger

    @classmethod
    def untrained(cls, config: FieldConfig, tokenizer: Tokenizer) -> Self:
        model = AutoModelForTokenClassification.from_config(AutoConfig.for_model(**config.network))
        return cls(config, tokenizer, Tagger(model, config.cell_embeddings).eval())

    def networks(self) -> Tagger:
        return self.tagger
