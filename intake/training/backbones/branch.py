"""What every text branch is: tokens and their cells to scores, with a way to be fitted."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from intake.labelling.tokens import PLACES
from intake.training.descent import Rate


class Stage(NamedTuple):
    """A share of the training steps, and what learns in it."""

    share: float
    rates: list[Rate]


class TextBranch(nn.Module):
    """Its cell embeddings start at zero and are summed in."""

    one_cycle: ClassVar[bool] = False
    learning_rate: float

    def __init__(self, width: int) -> None:
        super().__init__()
        self.places = nn.Embedding.from_pretrained(torch.zeros(6 * PLACES, width), freeze=False)

    def placed(self, embedded: Tensor, places: Tensor) -> Tensor:
        tables = torch.arange(6, device=places.device) * PLACES
        return embedded + self.places(places + tables).sum(2)  # type: ignore[no-any-return]

    @contextmanager
    def narrowed_to(self, token_ids: Tensor) -> Iterator[Tensor]:
        """Gives the ids to fit it with, meanwhile."""
        yield token_ids

    def stages(self, rate: float) -> list[Stage]:
        return [Stage(1, [Rate(list(self.parameters()), rate)])]


def mean_of(states: Tensor, token_mask: Tensor) -> Tensor:
    mask = token_mask[..., None].to(states.dtype)
    return (states * mask).sum(1) / mask.sum(1)
