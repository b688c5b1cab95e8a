"""The boundary head: the summaries of three pages to the chance that the middle one is a first."""

import torch
from torch import Tensor, nn

from intake.labelling.hints import HINTS, TERM_SETS
from intake.labelling.signs import SIGNS
from intake.labelling.traits import MEASURES
from intake.training.networks.memory import ENDS

SUMMARY_LOOK, MAIN_LOOKS = 64, 16
SUMMARY_PARTS = (2 * ENDS, SUMMARY_LOOK, MEASURES, 1, SIGNS - 1, HINTS, sum(TERM_SETS))
NUMBERS = slice(2, 4)  # Among the term sets.


class BoundaryHead(nn.Module):
    """A neighbour that is not there has a summary of zeros."""

    mean: Tensor
    scale: Tensor
    sharpness: Tensor

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self._sets = torch.eye(len(TERM_SETS)).repeat_interleave(torch.tensor(TERM_SETS), 0)
        size = self.features(torch.zeros(1, 3, sum(SUMMARY_PARTS))).shape[1]
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))
        self.register_buffer("sharpness", torch.ones(1))
        self.direct = nn.Linear(size, 1)
        self.bent = nn.Sequential(
            nn.Dropout(0.4), nn.Linear(size, width), nn.ReLU(), nn.Linear(width, 1)
        )

    def features(self, summaries: Tensor) -> Tensor:
        ends, look, measures, folio, signs, hints, terms = summaries.split(SUMMARY_PARTS, 2)
        one, other = [0, 1, 0], [1, 2, 2]
        likeness = (look[:, one] * look[:, other]).sum(2)
        differences = torch.tanh((measures[:, one] - measures[:, other]).abs())
        earlier, later = folio[:, :2], folio[:, 1:]
        numbered_on = (1 - (later - earlier - 1).abs()).relu() * earlier.clamp(max=1)
        own = ends, hints, signs[:, :2], 3 * look[:, :2, :MAIN_LOOKS]
        shared = likeness, differences, numbered_on, 3 * self._shared_terms(terms)
        return torch.cat([part.flatten(1) for part in (*own, *shared)], 1)

    def _shared_terms(self, terms: Tensor) -> Tensor:
        """For each two pages in a row: how each set overlaps, where the later page's top words
        stood on the earlier, and how many of its numbers are new."""
        there = (terms != 0)[..., None] * self._sets
        same = (terms[:, :2, :, None] == terms[:, 1:, None]).float()
        counts, sizes = there[:, :2].mT @ (same @ self._sets), there.sum(2)
        both = (counts * torch.eye(len(TERM_SETS))).sum(3)
        earlier, later = sizes[:, :2], sizes[:, 1:]
        overlap = both / ((earlier + later - both).relu() + 2)
        new = ((later - both) / (later + 1))[..., NUMBERS]
        return torch.cat([overlap, counts[..., 0] / (later[..., :1] + 1), new], 2)

    def logit(self, features: Tensor) -> Tensor:
        standard = (features - self.mean) / self.scale
        return (self.direct(standard) + self.bent(standard))[:, 0]  # type: ignore[no-any-return]

    def forward(self, summaries: Tensor) -> Tensor:
        return torch.sigmoid(self.sharpness * self.logit(self.features(summaries)))
