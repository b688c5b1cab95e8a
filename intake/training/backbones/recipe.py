"""The choices of a text branch's training. What is None follows from the backbone."""

from dataclasses import dataclass, field
from pathlib import Path

from intake.labelling.tokens import TokenSettings

RECURRENT = ("lstm", "awd-lstm")


@dataclass(frozen=True)
class TextRecipe:
    backbone: str = "google/bert_uncased_L-2_H-128_A-2"
    encoding: TokenSettings = field(default_factory=TokenSettings)
    text_alone: bool = False
    layers: int | None = None
    width: int | None = None
    language_model: Path | None = None
    language_epochs: int | None = None
    epochs: int = 4
    batch: int = 16
    learning_rate: float | None = None

    @property
    def tuning_epochs(self) -> int:
        """Of the language model, which only AWD-LSTM has."""
        wanted = self.epochs if self.language_epochs is None else self.language_epochs
        return wanted if self.backbone == "awd-lstm" else 0
