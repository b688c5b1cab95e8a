"""A kernel machine: it scores a page by its likeness to the pages of one training."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from intake.labelling.clues import GROUPS
from intake.labelling.encoding import THUMBNAIL_SIZE
from intake.labelling.traits import TRAITS
from intake.training.networks.senses import INK_CELL, LOOK, MEANING, Scaling
from intake.training.networks.table import Table

ENDS = 2  # After the classes come two scores: is it a first page, and is it a last?
INK = THUMBNAIL_SIZE[0] * THUMBNAIL_SIZE[1] // INK_CELL**2
VIEWS = (LOOK, MEANING, TRAITS, INK)
LOOK_FLOOR = 10  # The look's components keep their proportions.
SAME_PAGE = 0.99


class Features(NamedTuple):
    """All that is known of some pages before they are compared with others."""

    text_scores: Tensor
    clues: Tensor
    clue_weights: Tensor
    terms: Tensor
    look: Tensor
    meaning: Tensor
    traits: Tensor
    ink: Tensor

    @property
    def views(self) -> tuple[Tensor, ...]:
        # A high page number would drown the other traits.
        return self.look, self.meaning, self.traits.clamp(max=12), self.ink

    def of(self, pages: Tensor) -> Features:
        return Features(*(tensor[pages] for tensor in self))


class View(nn.Module):
    """A Gaussian kernel over one kind of feature."""

    def __init__(self, size: int, pages: int, outputs: int) -> None:
        super().__init__()
        self.scaling = Scaling(size)
        self.pages = Table(pages, size)
        self.votes = nn.Parameter(torch.zeros(pages, outputs, dtype=torch.float16), False)

    def remember(self, features: Tensor, floor: float) -> None:
        self.scaling.adapt(features, floor)
        self.pages.fill(self.scaling(features))

    def likeness(self, features: Tensor) -> Tensor:
        return torch.exp(self.scaling(features) @ self.pages.values().T - 1)

    def forward(self, features: Tensor) -> Tensor:
        return self.likeness(features) @ self.votes.float()


class Memory(nn.Module):
    """Its outputs are the scores of its classes, the ends, and the likeness to each class."""

    rarity: Tensor

    def __init__(self, buckets: int, pages: int, classes: int) -> None:
        super().__init__()
        outputs = 2 * classes + ENDS
        self.register_buffer("rarity", torch.ones(buckets))
        self.clue_votes = Table(buckets, outputs)
        self.views = nn.ModuleList(View(size, pages, outputs) for size in VIEWS)

    def remember(self, features: Features) -> None:
        """Takes in the pages, but no label yet."""
        seen = torch.bincount(features.clues[features.clue_weights > 0], minlength=len(self.rarity))
        self.rarity[:] = (torch.log((1 + len(features.clues)) / (1 + seen)) + 1) * (seen > 1)
        for view, seen in zip(self.each_view(), features.views, strict=True):
            view.remember(seen, LOOK_FLOOR if seen is features.look else 0.1)

    def each_view(self) -> list[View]:
        return [view for view in self.views if isinstance(view, View)]

    def learned(self, features: Features) -> tuple[Tensor, Tensor]:
        """Whether each page is one whose class it was taught, and one whose ends it was."""
        views = self.each_view()
        same = torch.tensor(True)
        for view, seen in zip(views, features.views, strict=True):
            same = same & (view.likeness(seen) > SAME_PAGE)
        voted = views[0].votes != 0
        classes = (voted.shape[1] - ENDS) // 2
        return (same & voted[:, :classes].any(1)).any(1), (same & voted[:, classes]).any(1)

    def weighted(self, features: Features) -> Tensor:
        """TF-IDF, with each group of clues scaled to unit length."""
        weights = features.clue_weights * self.rarity[features.clues]
        group = (features.clues // (len(self.rarity) // GROUPS)).clamp(max=GROUPS - 1)
        member = (group[..., None] == torch.arange(GROUPS, device=group.device)).float()
        lengths = (weights[:, None] ** 2 @ member + 1e-6).sqrt()
        return weights / (member * lengths).sum(2)

    def forward(self, features: Features) -> Tensor:
        votes: Tensor = self.clue_votes(features.clues, self.weighted(features))
        for view, seen in zip(self.views, features.views, strict=True):
            votes = votes + view(seen)
        return votes
