"""The one loop of gradient descent, for every network that reads tokens."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR, LRScheduler, OneCycleLR

type Batch = tuple[Mapping[str, Tensor], Tensor]
type Loss = Callable[[Tensor, Tensor], Tensor]
WARM_UP = 0.1


class Rate(NamedTuple):
    parameters: Sequence[Tensor]
    peak: float


def training_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def scored(network: nn.Module, inputs: Mapping[str, Tensor]) -> Tensor:
    device = next(network.parameters()).device
    # bfloat16 nearly halves the time on a CPU that has it, and is slow on any other.
    halved = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    with torch.autocast("cpu", enabled=halved):
        scores: Tensor = network(**{name: tensor.to(device) for name, tensor in inputs.items()})
    return scores.float()


def descend(
    network: nn.Module,
    rates: Iterable[Rate],
    batches: Iterable[Batch],
    steps: int,
    loss: Loss,
    one_cycle: bool = False,
) -> None:
    """Parameters that `rates` leaves out are frozen. The network ends on the CPU, ready to use."""
    device = training_device()
    network.to(device).train().requires_grad_(False)
    groups = [
        {"params": [p.requires_grad_() for p in parameters], "lr": peak}
        for parameters, peak in rates
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    schedule = _schedule(optimizer, max(steps, 1), one_cycle)
    for inputs, targets in batches:
        loss(scored(network, inputs), targets.to(device)).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    network.cpu().eval().requires_grad_()


def _schedule(optimizer: torch.optim.Optimizer, steps: int, one_cycle: bool) -> LRScheduler:
    if one_cycle:
        peaks = [group["lr"] for group in optimizer.param_groups]
        return OneCycleLR(optimizer, peaks, max(steps, 4) + 1, base_momentum=0.7, max_momentum=0.8)
    return LambdaLR(
        optimizer, lambda step: min((step + 1) / (WARM_UP * steps), 1) * (1 - step / steps)
    )
