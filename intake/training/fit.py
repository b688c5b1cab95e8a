"""Teaches a labeller some pages: a new memory, its calibration, the boundary head, thresholds.

All that follows the memory learns from what it says of pages that it was fitted without.
"""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from intake.assembly.events import Labels
from intake.assembly.rules import Rules
from intake.inference.sessions import Tensors
from intake.labelling.boundary import rules_with
from intake.labelling.bundle import Card
from intake.labelling.labeller import labels_of
from intake.training.answers import Answers, BySource, Judge
from intake.training.calibration import fit_class_mix, sharpness_for
from intake.training.checkpoint import Checkpoint
from intake.training.examples import Example, Stream, documents, folds, streams
from intake.training.heads import Lessons, adapt_head, fit_head, lessons_of, logits_of
from intake.training.inputs import targets_of
from intake.training.networks.boundary import BoundaryHead
from intake.training.networks.memory import ENDS, Features
from intake.training.ridge import fit_memory
from intake.training.thresholds import RIGHT_CLASSES, RIGHT_SPLITS, least_confidence

MEMORY_FOLDS, HEAD_FOLDS = 10, 5
UNFAMILIAR_SHARE = 0.1  # Of the rightly classed first pages, those least like their class.
ALIKE = 0.96  # Where all of a class are near copies, none of them is unfamiliar.


@torch.no_grad()
def teach(
    checkpoint: Checkpoint,
    examples: Sequence[Example],
    features: Features,
    classes: tuple[str, ...],
    keep_classes: bool,
    seed: int,
) -> None:
    """With `keep_classes` it builds on the checkpoint's calibration of its classes."""
    config, encoder = checkpoint.config, checkpoint.encoder
    is_new = not config.memories
    memory = checkpoint.add_memory(classes, len(examples))
    targets, fold_of = targets_of(examples, classes), torch.tensor(folds(examples, MEMORY_FOLDS))
    unseen = fit_memory(memory, features, targets, encoder.votes(features), fold_of)
    firsts = torch.tensor([pages[0] for pages in documents(examples)])
    if len(named := firsts[~targets[firsts, 0].isnan()]):
        truth = targets[named, :-ENDS].argmax(1)
        parts = encoder.class_parts(features, unseen)[named]
        fit_class_mix(encoder.class_mix, parts, truth, trusted=keep_classes)
        if not keep_classes:
            encoder.least_likeness.zero_()
            scores, _, likeness = encoder.outputs(features, unseen)
            if len(right := likeness[named][scores[named].argmax(1) == truth]):
                encoder.least_likeness[:] = right.quantile(UNFAMILIAR_SHARE).clamp(max=ALIKE)
    outputs = encoder.outputs(features, unseen)
    labels, answers = _labels(outputs), defaultdict[str, Answers](Answers)
    method = fit_head if is_new else adapt_head
    for trial, stretch in _fit_heads(checkpoint.head, method, outputs[1], streams(examples), seed):
        Judge(examples, labels, _rules(trial, config)).split(stretch, answers)
    Judge(examples, labels, _rules(checkpoint.head, config)).name_documents(answers)
    _choose_thresholds(config, answers, own_splits=is_new, own_classes=not keep_classes)
    config.training_data = Counter(config.training_data) + Counter(e.source for e in examples)
    config.scores = {}


@torch.no_grad()
def judge(checkpoint: Checkpoint, examples: Sequence[Example], features: Features) -> Judge:
    encoder = checkpoint.encoder
    labels = _labels(encoder.outputs(features, encoder.votes(features)))
    return Judge(examples, labels, _rules(checkpoint.head, checkpoint.config))


def _choose_thresholds(card: Card, answers: BySource, own_splits: bool, own_classes: bool) -> None:
    """With too few answers, what the base had stands, unless this training made that part anew."""
    # A stream of single pages can't show a wrong cut.
    splits = [s.splits for s in answers.values() if not all(first for first, _ in s.pages)]
    namings = [[naming.answer for naming in source.namings] for source in answers.values()]
    card.least_split_confidence = least_confidence(splits, RIGHT_SPLITS) or (
        RIGHT_SPLITS if own_splits else card.least_split_confidence
    )
    card.least_class_confidence = least_confidence(namings, RIGHT_CLASSES) or (
        RIGHT_CLASSES if own_classes else card.least_class_confidence
    )


def _labels(outputs: Sequence[Tensor]) -> list[Labels]:
    return [labels_of(*page) for page in zip(*(output.numpy() for output in outputs), strict=True)]


def _rules(head: BoundaryHead, card: Card) -> Rules:
    def network(inputs: Tensors) -> list[NDArray[Any]]:
        return [head(torch.from_numpy(inputs["summaries"])).detach().numpy()]

    return rules_with(network, card)


def _fit_heads(
    head: BoundaryHead,
    method: Callable[[BoundaryHead, Lessons], None],
    summaries: Tensor,
    whole: Sequence[Stream],
    seed: int,
) -> list[tuple[BoundaryHead, Stream]]:
    """Fits `head` on all, and gives copies, each with a stretch that it was fitted without."""

    def fitted(head: BoundaryHead, taught: Sequence[Stream]) -> BoundaryHead:
        if lessons := lessons_of(head, summaries, taught, seed):
            method(head, lessons)
        return head

    trials: list[tuple[BoundaryHead, Stream]] = []
    for fold in range(HEAD_FOLDS):
        cuts = [(s, len(s) * fold // HEAD_FOLDS, len(s) * (fold + 1) // HEAD_FOLDS) for s in whole]
        trial = fitted(copy.deepcopy(head).eval(), [s[:start] + s[end:] for s, start, end in cuts])
        trials += [(trial, s[start:end]) for s, start, end in cuts if start < end]
    fitted(head, whole)
    if cases := [logits_of(trial, summaries, stretch) for trial, stretch in trials]:
        logits, truths = (torch.cat(part) for part in zip(*cases, strict=True))
        head.sharpness *= sharpness_for(head.sharpness * logits, truths)
    for trial, _ in trials:
        trial.sharpness[:] = head.sharpness
    return trials
