"""Pretrained parts that are never fitted: what a page looks like, and what it is about."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from intake.training.networks.table import Table

BANDS = 4
LOOK, MEANING = 160, 128
INK_CELL = 16  # Pixels of the thumbnail.


class Scaling(nn.Module):
    """Makes unit vectors in which each feature has about the same say."""

    mean: Tensor
    scale: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))

    def adapt(self, features: Tensor, floor: float = 0.1) -> None:
        """The floor keeps a feature that hardly varies from being blown up."""
        self.mean[:] = features.mean(0)
        self.scale[:] = features.std(0, correction=0) + floor * features.std() + 1e-6

    def forward(self, features: Tensor) -> Tensor:
        return functional.normalize((features - self.mean) / self.scale)


class Look(nn.Module):
    """The principal components of an image network's features."""

    components: Tensor

    def __init__(self, name: str, pretrained: bool = False) -> None:
        super().__init__()
        self.network = timm.create_model(name, pretrained, features_only=True, out_indices=(3, 4))
        middle, top = self.network.feature_info.channels()  # type: ignore[union-attr, operator]
        self.scaling = Scaling(top + BANDS * middle)
        self.register_buffer("components", torch.zeros(top + BANDS * middle, LOOK))

    def adapt(self, thumbnails: Tensor) -> Tensor:
        """Finds the components, which needs no label, and gives these pages' looks."""
        features = torch.cat([self._features(part) for part in thumbnails.split(8)])
        self.scaling.adapt(features)
        scaled = self.scaling(features)
        self.components[:] = principal_components(scaled, LOOK)
        return functional.normalize(scaled @ self.components)

    def forward(self, thumbnail: Tensor) -> Tensor:
        return functional.normalize(self.scaling(self._features(thumbnail)) @ self.components)

    def _features(self, thumbnail: Tensor) -> Tensor:
        pixels = (thumbnail[:, None].float() / 255 - 0.45) / 0.226
        middle, top = self.network(pixels.expand(-1, 3, -1, -1))
        bands = middle.mean(3).unflatten(2, (BANDS, -1)).mean(3)
        return torch.cat([top.mean((2, 3)), bands.flatten(1)], 1)


class Meaning(nn.Module):
    """The sum of a page's word vectors, as the text backbone had them before its training."""

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.vectors = Table(vocabulary, MEANING)

    def start_from(self, word_vectors: Tensor) -> None:
        """Ids past these are tags, which get no vector."""
        vectors = word_vectors @ principal_components(word_vectors, MEANING)
        missing = len(self.vectors.steps) - len(vectors)
        self.vectors.fill(functional.pad(vectors, (0, 0, 0, missing)))

    def forward(self, token_ids: Tensor, token_mask: Tensor) -> Tensor:
        return functional.normalize(self.vectors(token_ids, token_mask.float()))


def ink_of(thumbnail: Tensor) -> Tensor:
    """How dark each cell of a coarse grid is."""
    darkness = functional.avg_pool2d(255 - thumbnail[:, None].float(), INK_CELL)
    return darkness.sqrt().flatten(1)


def principal_components(rows: Tensor, count: int) -> Tensor:
    found = torch.linalg.eigh(rows.T @ rows).eigenvectors.flip(1)[:, :count]
    return functional.pad(found, (0, count - found.shape[1]))
