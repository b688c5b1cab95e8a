"""Fits a memory: kernel ridge regression, which also tells what it would say of unseen pages."""

from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from intake.labelling.clues import GROUPS
from intake.training.networks.encoder import Votes
from intake.training.networks.memory import ENDS, Features, Memory

# The say of top lines, line ends, word shapes, words and word pieces; look, meaning, traits, ink.
FOR_CLASSES = torch.tensor([1.2, 1.2, 1, 1, 2.5, 3.5, 3, 2, 1])
FOR_ENDS = torch.tensor([1.5, 1, 0.8, 0.9, 1, 5, 3, 7, 3])
WORDING = torch.tensor([0, 0, 0, 1, 1, 0, 1, 0, 0]).bool()
# Some classes differ only in their wording, and others are told apart with ease.
EMPHASES = ((1, 1), (4, 4), (6, 1), (30, 1))  # On the wording, and on the rest.
RIDGE = 1.5


@torch.no_grad()
def fit_memory(
    memory: Memory, features: Features, targets: Tensor, earlier: Votes, fold_of: Tensor
) -> Votes:
    """It learns what `earlier` leaves of the targets, of which the unknown are NaN.

    Gives the votes for each page had its fold been left out.
    """
    memory.remember(features)
    bag = _bag(memory, features)
    wording, form, for_ends = _kernels(memory, features, bag)
    members = targets[:, :-ENDS].nan_to_num()
    left = targets[:, :-ENDS] - earlier.classes
    trials = (
        _solved(a * wording + b * form, FOR_CLASSES * torch.where(WORDING, a, b), left, fold_of)
        for a, b in EMPHASES
    )
    classes = min(trials, key=lambda ridge: ridge.error)
    ends = _solved(for_ends, FOR_ENDS, targets[:, -ENDS:] - earlier.ends, fold_of)

    likeness = _mean_likeness(classes.kernel, members, fold_of)
    mean = members / members.sum(0).clamp(min=1)
    typical, in_sample = (likeness * mean).sum(0), (classes.kernel @ mean * mean).sum(0)
    typical = torch.where(typical > 0, typical, in_sample).clamp(min=1)  # A class in one fold.
    parts = (classes, classes.duals), (ends, ends.duals), (classes, mean / typical)
    votes = torch.cat([ridge.weights[:, None, None] * duals for ridge, duals in parts], 2)
    clue_votes = [group.T @ votes[part].numpy() for part, group in enumerate(_groups(bag))]
    spare = np.zeros((bag.shape[1] % GROUPS, votes.shape[2]), np.float32)
    memory.clue_votes.fill(torch.from_numpy(np.concatenate([*clue_votes, spare])))
    for view, own in zip(memory.each_view(), votes[GROUPS:], strict=True):
        view.votes[:] = own
    return earlier.plus(Votes(classes.unseen, ends.unseen, likeness / typical))


def _groups(bag: sparse.csc_array) -> list[sparse.csc_array]:
    size = bag.shape[1] // GROUPS
    return [bag[:, group * size : (group + 1) * size] for group in range(GROUPS)]


def _kernels(memory: Memory, features: Features, bag: sparse.csc_array) -> Tensor:
    """The likeness of each two pages: for classes in wording and in form, and for ends."""
    views = zip(memory.each_view(), features.views, strict=True)
    each = chain(
        (torch.from_numpy((group @ group.T).toarray()) for group in _groups(bag)),
        (view.likeness(seen) for view, seen in views),
    )
    sums = torch.zeros(3, bag.shape[0], bag.shape[0])
    for part, kernel in enumerate(each):
        sums[0 if WORDING[part] else 1].add_(kernel, alpha=float(FOR_CLASSES[part]))
        sums[2].add_(kernel, alpha=float(FOR_ENDS[part]))
    return sums


class _Ridge(NamedTuple):
    kernel: Tensor
    weights: Tensor
    duals: Tensor
    unseen: Tensor
    error: float


def _solved(kernel: Tensor, weights: Tensor, targets: Tensor, fold_of: Tensor) -> _Ridge:
    """One inverse gives the whole fit, and each of the fits that leave a fold out."""
    known = ~targets.isnan().any(1)
    inverse = torch.linalg.inv(kernel[known][:, known] + RIDGE * torch.eye(int(known.sum())))
    duals, unseen = torch.zeros_like(targets), torch.zeros_like(targets)
    duals[known] = whole = inverse @ targets[known]
    for fold in fold_of.unique():
        out = (fold_of == fold)[known]
        without = whole - inverse[:, out] @ torch.linalg.solve(inverse[out][:, out], whole[out])
        unseen[fold_of == fold] = kernel[fold_of == fold][:, known] @ without
    return _Ridge(kernel, weights, duals, unseen, float(((unseen - targets)[known] ** 2).sum()))


def _mean_likeness(kernel: Tensor, members: Tensor, fold_of: Tensor) -> Tensor:
    """Of each page to each class's pages in other folds."""
    apart = (fold_of[:, None] != fold_of).float()
    return (kernel * apart) @ members / (apart @ members).clamp(min=1)


def _bag(memory: Memory, features: Features) -> sparse.csc_array:
    """The pages' weighted clues."""
    pages, clues = features.clues.shape
    places = np.arange(pages).repeat(clues), features.clues.ravel()
    bag = sparse.csc_array((memory.weighted(features).ravel(), places), (pages, len(memory.rarity)))
    bag.eliminate_zeros()
    return bag
