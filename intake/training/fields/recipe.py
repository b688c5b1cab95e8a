"""The choices of a field tagger's training. Each switch of the method is one of them."""

from dataclasses import dataclass
from typing import Literal

from intake.fields.bundle import Order


@dataclass(frozen=True)
class FieldRecipe:
    backbone: str = "microsoft/layoutlm-base-uncased"
    pretrained: bool = True
    layers: int | None = None
    tokens: int | None = None
    cells: bool = True
    snap: bool = True
    order: Order = "reading"
    multi_scale: bool = False
    group_boxes: bool = False
    augment: float = 0
    groups: Literal["layout", "annotated", "both"] = "layout"
    epochs: int = 20
    batch: int = 2
    learning_rate: float = 5e-5
    seed: int = 0
