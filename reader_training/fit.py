"""The training loop of both networks. It resumes from its last checkpoint."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Protocol

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

WARM_UP = 100
STEADY = 0.3  # The share of the steps before the rate starts to fall.
REPORT_SECONDS = 60

Batch = dict[str, Tensor]


class Task(Protocol):
    def batches(self, seed: int) -> Iterator[Batch]: ...

    def loss(self, logits: Tensor, batch: Batch) -> Tensor: ...


class Plan(NamedTuple):
    steps: int
    rows: int
    rate: float


class _Feed(IterableDataset[Batch]):
    def __init__(self, task: Task, seed: int) -> None:
        self._task, self._seed = task, seed

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        return self._task.batches(1000 * self._seed + (worker.id if worker else 0))


def fit(network: nn.Module, task: Task, plan: Plan, file: Path, device: str, workers: int) -> None:
    done = 0
    if file.exists():
        network.load_state_dict(load_file(file))
        with safe_open(file, "pt") as saved:
            done = int(saved.metadata()["step"])
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    # Muon takes matrices, so it gets flat views of the inner convolutions.
    dense = [p for p in network.parameters() if p.dim() == 4 and p.shape[1] > 1][:-1]
    rest = [p for p in network.parameters() if all(p is not other for other in dense)]
    matrices = [_flat(p.detach()) for p in dense]
    optimizers = (
        torch.optim.Muon(matrices, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0, fused=True),
    )
    feed = DataLoader(_Feed(task, done), None, num_workers=workers, pin_memory=device == "cuda")
    losses, reported = [], time.monotonic()
    for step, batch in zip(range(done + 1, plan.steps + 1), feed, strict=False):
        batch = {name: tensor.to(device, non_blocking=True) for name, tensor in batch.items()}
        with torch.autocast(device, torch.bfloat16):
            logits = network((batch["ink"] / 255).contiguous(memory_format=torch.channels_last))
        loss = task.loss(logits, batch)
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        for matrix, weights in zip(matrices, dense, strict=True):
            assert weights.grad is not None
            matrix.grad = _flat(weights.grad)
        share = min((step - done) / WARM_UP, 1, (1 - step / plan.steps) / (1 - STEADY))
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = plan.rate * share
            optimizer.step()
        losses.append(loss.detach())
        if step == plan.steps or time.monotonic() - reported > REPORT_SECONDS:
            print(f"{file.stem}: step {step}, loss {torch.stack(losses).mean():.4f}", flush=True)
            _save(network, file, step)
            losses, reported = [], time.monotonic()


def _flat(weights: Tensor) -> Tensor:
    return weights.permute(0, 2, 3, 1).flatten(1)


def _save(network: nn.Module, file: Path, step: int) -> None:
    weights = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    save_file(weights, partial := file.with_suffix(".partial"), {"step": str(step)})
    partial.replace(file)
