"""Checks that ONNX Runtime and PyTorch agree."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from intake.errors import IntakeError
from intake.inference.sessions import load_network

TOLERANCE = 2e-3
INT8_TOLERANCE = 0.15  # Of the relative error; docs/fields.md has the measurements.


class QuantizationError(IntakeError):
    """The float graph agrees with PyTorch, but the quantized graph does not."""


@torch.no_grad()
def check_parity(module: nn.Module, graph: Path, cases: Iterable[Mapping[str, Tensor]]) -> float:
    """The largest difference over all the cases. Raises if it is past the tolerance."""
    network, largest = load_network(graph), 0.0
    for inputs in cases:
        wanted = module(**inputs)
        got = network({name: tensor.numpy() for name, tensor in inputs.items()})
        for a, b in zip(wanted if isinstance(wanted, tuple) else [wanted], got, strict=True):
            difference = float(np.abs(a.numpy() - b).max()) if a.shape == b.shape else np.inf
            if not difference <= TOLERANCE:  # Also true of NaN.
                shape = "x".join(map(str, next(iter(inputs.values())).shape))
                raise IntakeError(
                    f"{graph.name} differs from PyTorch by {difference:.2g} on inputs of {shape}, "
                    f"past the tolerance of {TOLERANCE}. No bundle was written."
                )
            largest = max(largest, difference)
    return largest


@torch.no_grad()
def check_int8_parity(
    tagger: nn.Module, graph: Path, cases: Iterable[Mapping[str, Tensor]]
) -> float:
    """Return the relative RMS error of the tokens' scores, or raise if it exceeds the tolerance."""
    network, token_scores = load_network(graph), []
    for inputs in cases:
        [actual_scores] = network({name: tensor.numpy() for name, tensor in inputs.items()})
        is_token = inputs["token_mask"].numpy().astype(bool)
        token_scores.append(np.stack([tagger(**inputs).numpy(), actual_scores])[:, is_token])
    scores = np.concatenate(token_scores, axis=1)
    expected, actual = scores - scores.mean(axis=2, keepdims=True)  # Softmax ignores an offset.
    error = float(np.linalg.norm(actual - expected) / np.linalg.norm(expected).clip(min=1e-9))
    if not error <= INT8_TOLERANCE:  # Also true of NaN.
        raise QuantizationError(
            f"With 8-bit weights, the scores of {graph.name} differ from PyTorch's by {error:.1%}, "
            f"past the tolerance of {INT8_TOLERANCE:.0%}. No bundle was written. "
            "Export the checkpoint with --no-int8."
        )
    return error


def random_mask(batch: int, tokens: int) -> Tensor:
    """Each row has its own amount of padding."""
    return (torch.arange(tokens) <= torch.randint(tokens, (batch, 1))).long()
