"""Turns the scores of unseen pages into probabilities."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional


def fit_class_mix(mix: nn.Parameter, parts: Tensor, classes: Tensor, trusted: bool) -> None:
    """`parts` is [page, class, part]. A mix that is `trusted` moves only for many pages.

    Any other is held towards zero, so that getting a few pages all right does not make it certain.
    """
    anchor, hold = (mix.data.clone(), torch.tensor([0.5, 100])) if trusted else (0, 0.01)

    def loss(weights: Tensor) -> Tensor:
        misfit = functional.cross_entropy(parts @ weights, classes, reduction="sum")
        return misfit + (hold * (weights - anchor) ** 2).sum()

    mix.data[:] = _minimum(loss, mix.data)


def sharpness_for(logits: Tensor, truths: Tensor) -> Tensor:
    """The factor that calibrates them. Few cases leave it near 1."""

    def loss(factor: Tensor) -> Tensor:
        misfit = functional.binary_cross_entropy_with_logits(
            factor.exp() * logits, truths.float(), reduction="sum"
        )
        return misfit + 20 * factor @ factor

    return _minimum(loss, torch.zeros(1)).exp()


@torch.enable_grad()
def _minimum(loss: Callable[[Tensor], Tensor], start: Tensor) -> Tensor:
    point = start.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([point], max_iter=100, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimizer.zero_grad()
        (value := loss(point)).backward()
        return value

    optimizer.step(step)
    return point.detach()
