"""The page encoder: a page to its class scores, its summary and its familiarity."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from intake.training.backbones.branch import TextBranch
from intake.training.networks.boundary import SUMMARY_LOOK
from intake.training.networks.memory import ENDS, Features
from intake.training.networks.senses import Look, Meaning, ink_of

TEXT_SCALE = 0.2  # Memories give shares and the text branch logits.


class Votes(NamedTuple):
    """What the memories say, by the encoder's classes. A typical page has a `likeness` of 1."""

    classes: Tensor
    ends: Tensor
    likeness: Tensor

    def plus(self, other: Votes) -> Votes:
        likeness = torch.maximum(self.likeness, other.likeness)
        return Votes(self.classes + other.classes, self.ends + other.ends, likeness)


class PageEncoder(nn.Module):
    """Each training adds a memory, fitted to what the earlier ones got wrong."""

    def __init__(self, text: TextBranch, look: Look, meaning: Meaning) -> None:
        super().__init__()
        self.text, self.look, self.meaning = text, look, meaning
        self.memories = nn.ModuleList()
        self.class_mix = nn.Parameter(torch.tensor([8.0, 0.1]))
        self.least_likeness = nn.Parameter(torch.zeros(1))
        self._placings: list[Tensor] = []

    def name_classes(self, classes: Sequence[str], parts: Sequence[Sequence[str | None]]) -> None:
        """`parts` holds the classes of the text branch, and then of each memory."""
        self._placings = [
            torch.tensor([[own == name for name in classes] for own in part]).float()
            for part in parts
        ]

    def forward(self, **inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features = self.features(inputs, self.look(inputs["thumbnail"]), self.text_scores(inputs))
        return self.outputs(features, self.votes(features))

    def text_scores(self, inputs: dict[str, Tensor]) -> Tensor:
        return self.text(inputs["token_ids"], inputs["token_mask"], inputs["places"])  # type: ignore[no-any-return]

    def features(self, inputs: dict[str, Tensor], look: Tensor, text_scores: Tensor) -> Features:
        return Features(
            text_scores=text_scores,
            clues=inputs["clues"],
            clue_weights=inputs["clue_weights"],
            terms=inputs["terms"],
            look=look,
            meaning=self.meaning(inputs["token_ids"], inputs["token_mask"]),
            traits=inputs["traits"],
            ink=ink_of(inputs["thumbnail"]),
        )

    def votes(self, features: Features) -> Votes:
        none = features.text_scores.new_zeros(features.look.shape[0], self._placings[0].shape[1])
        votes = Votes(none, none.new_zeros(none.shape[0], ENDS), none)
        for memory, placing in zip(self.memories, self._placings[1:], strict=False):
            scores, ends, likeness = memory(features).split([len(placing), ENDS, len(placing)], 1)
            votes = votes.plus(Votes(scores @ placing, ends, likeness @ placing))
        return votes

    def class_parts(self, features: Features, votes: Votes) -> Tensor:
        """[page, class, part], which `class_mix` weighs."""
        text = features.text_scores[:, :-ENDS]
        text = (text - text.mean(1, keepdim=True)) @ self._placings[0]
        return torch.stack([votes.classes, text], 2)

    def outputs(self, features: Features, votes: Votes) -> tuple[Tensor, Tensor, Tensor]:
        scores = (self.class_parts(features, votes) * self.class_mix).sum(2)
        ends = [votes.ends, TEXT_SCALE * features.text_scores[:, -ENDS:]]
        look = functional.normalize(features.look[:, :SUMMARY_LOOK])
        summary = torch.cat([*ends, look, features.traits, features.terms], 1)
        # Nearly a choice of the best class, but one that no rounding can tip.
        likeness = ((4 * scores).softmax(1) * votes.likeness).sum(1)
        return scores, summary, likeness - self.least_likeness
