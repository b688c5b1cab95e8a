"""Documents that a base has learned already. It is too sure of them to be taught or scored."""

from collections.abc import Sequence
from dataclasses import replace

import structlog
import torch

from intake.errors import IntakeError
from intake.training.checkpoint import Checkpoint
from intake.training.examples import Example, documents
from intake.training.networks.memory import Features, Memory


@torch.no_grad()
def without_learned_labels(
    examples: Sequence[Example], features: Features, base: Checkpoint, keep_classes: bool
) -> list[Example]:
    """A class stays where the base's classes are given up, as it then has to be learned anew."""
    knows_class, knows_ends = torch.zeros(2, len(examples), dtype=torch.bool)
    for memory, shape in zip(base.encoder.memories, base.config.memories, strict=True):
        assert isinstance(memory, Memory)
        classed, split = memory.learned(features)
        knows_class |= classed & (keep_classes and any(shape.classes))
        knows_ends |= split
    fresh, repeats = [], 0
    for pages in documents(examples):
        named, ended = not knows_class[pages].all(), not knows_ends[pages].all()
        repeats += not (named and ended)
        fresh += [
            replace(page, class_=page.class_ if named else None, in_stream=page.in_stream and ended)
            for page in (examples[index] for index in pages)
        ]
    if not any(page.class_ or page.in_stream for page in fresh):
        raise IntakeError(
            "The base model has learned all these documents already. Give others, "
            "an earlier --base, or --from-scratch."
        )
    if repeats:
        structlog.get_logger().info("what the base has learned is left out", documents=repeats)
    return fresh
