"""A large table of numbers, kept at a byte each."""

import torch
from torch import Tensor, nn

STEPS = 127
PAGES_AT_ONCE = 64


class Table(nn.Module):
    """Each column has its own scale."""

    steps: Tensor
    scale: Tensor

    def __init__(self, rows: int, columns: int) -> None:
        super().__init__()
        self.register_buffer("steps", torch.zeros(rows, columns, dtype=torch.int8))
        self.register_buffer("scale", torch.ones(columns))

    def fill(self, values: Tensor) -> None:
        self.scale[:] = values.abs().amax(0).clamp(min=1e-9) / STEPS
        self.steps[:] = (values / self.scale).round()

    def values(self) -> Tensor:
        return self.steps.float() * self.scale

    def forward(self, rows: Tensor, weights: Tensor) -> Tensor:
        """For each page, the weighted sum of its rows."""
        if not torch.compiler.is_exporting() and len(rows) > PAGES_AT_ONCE:
            parts = rows.split(PAGES_AT_ONCE), weights.split(PAGES_AT_ONCE)
            return torch.cat(list(map(self.forward, *parts, strict=True)))
        # Indexing would be exported as GatherND, which CUDA lacks for bytes.
        found = nn.functional.embedding(rows, self.steps)
        return (weights[:, None] @ found.float())[:, 0] * self.scale
