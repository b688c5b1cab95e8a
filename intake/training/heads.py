"""Fits the boundary head, on summaries of pages that the encoder had not seen."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from intake.training.examples import Stream
from intake.training.networks.boundary import SUMMARY_LOOK, BoundaryHead
from intake.training.networks.memory import ENDS

STEPS, BATCH, RATE, PENALTY = 600, 384, 0.01, 0.002
# An adapted head is held to its earlier weights as firmly as by so many pages.
ADAPTING_STEPS, ADAPTING_RATE, EARLIER_PAGES = 120, 0.004, 60
NO_NEXT_PAGE = 0.05
NONE = -1  # The index of a summary of zeros.


class Lessons(NamedTuple):
    """Pages between their neighbours, in many orders, and whether each is a first page."""

    features: Tensor
    firsts: Tensor
    pages: int


def lessons_of(
    head: BoundaryHead, summaries: Tensor, streams: Sequence[Stream], seed: int
) -> Lessons | None:
    cases = [_cases(order) for order in _orders(streams, summaries, random.Random(seed))]
    triples, firsts = (torch.cat([case[part] for case in cases]) for part in (0, 1))
    if not len(firsts):
        return None
    triples[torch.rand(len(triples)) < NO_NEXT_PAGE, 2] = NONE
    return Lessons(_features(head, summaries, triples), firsts.float(), len(triples[:, 1].unique()))


def fit_head(head: BoundaryHead, lessons: Lessons) -> None:
    # The floor keeps a rare sign from counting for more than a common one.
    head.mean[:], head.scale[:] = lessons.features.mean(0), lessons.features.std(0) + 0.15
    held = [(weight, torch.zeros_like(weight)) for weight in head.parameters() if weight.ndim > 1]
    _descend(head, lessons, held, PENALTY, STEPS, RATE)


def adapt_head(head: BoundaryHead, lessons: Lessons) -> None:
    held = [(weight, weight.detach().clone()) for weight in head.parameters()]
    penalty = PENALTY + EARLIER_PAGES / lessons.pages
    _descend(head, lessons, held, penalty, ADAPTING_STEPS, ADAPTING_RATE)


@torch.enable_grad()
def _descend(
    head: BoundaryHead,
    lessons: Lessons,
    held: Sequence[tuple[Tensor, Tensor]],
    penalty: float,
    steps: int,
    rate: float,
) -> None:
    """`held` pairs weights with the values that the penalty draws them to."""
    optimizer = torch.optim.Adam(head.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    head.train()
    for batch in torch.randint(len(lessons.firsts), (steps, BATCH)):
        logits = head.logit(lessons.features[batch])
        loss = functional.binary_cross_entropy_with_logits(logits, lessons.firsts[batch])
        drift = sum(((weight - anchor) ** 2).sum() for weight, anchor in held)
        optimizer.zero_grad()
        (loss + penalty / 2 * drift).backward()
        optimizer.step()
        schedule.step()
    head.eval()


def logits_of(head: BoundaryHead, summaries: Tensor, stream: Stream) -> tuple[Tensor, Tensor]:
    """With the truth, for each page but the stream's first."""
    triples, firsts = _cases(stream)
    return head.logit(_features(head, summaries, triples)), firsts


def _cases(stream: Stream) -> tuple[Tensor, Tensor]:
    """Each page after the first between its neighbours, and whether it is a first page."""
    pages = [*(page for document in stream for page in document), NONE]
    firsts = [page == document[0] for document in stream for page in document][1:]
    triples = [pages[index : index + 3] for index in range(len(firsts))]
    return torch.tensor(triples).long().view(-1, 3), torch.tensor(firsts).bool()


def _features(head: BoundaryHead, summaries: Tensor, triples: Tensor) -> Tensor:
    padded = functional.pad(summaries, (0, 0, 0, 1))
    return torch.cat([head.features(padded[part]) for part in triples.split(32)])


def _orders(streams: Sequence[Stream], summaries: Tensor, chance: random.Random) -> list[Stream]:
    """As scanned, shuffled, with look-alikes together, and with all the sources mixed."""
    everything = [document for stream in streams for document in stream]
    orders = [chance.sample(everything, len(everything)) for _ in range(2)]
    for stream in filter(None, streams):
        shuffled = [chance.sample(stream, len(stream)) for _ in range(3)]
        orders += [stream, stream, *shuffled, _by_likeness(shuffled[0], summaries)]
    return orders


def _by_likeness(stream: Stream, summaries: Tensor) -> Stream:
    looks = summaries[:, 2 * ENDS : 2 * ENDS + SUMMARY_LOOK]
    likeness = looks[[pages[-1] for pages in stream]] @ looks[[pages[0] for pages in stream]].T
    order = [0]
    while len(order) < len(stream):
        likeness[:, order[-1]] = -2
        order.append(int(likeness[order[-1]].argmax()))
    return [stream[index] for index in order]
