"""Labelled pages as tensors."""

from collections.abc import Sequence

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from intake.labelling.bundle import EncodingSettings
from intake.labelling.encoding import encode_page
from intake.training.backbones.fitting import branch_scores
from intake.training.checkpoint import Checkpoint
from intake.training.examples import Example, documents
from intake.training.networks.memory import ENDS, Features

BATCH = 8


def inputs_of(
    examples: Sequence[Example], tokenizer: Tokenizer, settings: EncodingSettings
) -> dict[str, Tensor]:
    pages = [
        encode_page(examples[page].layout, examples[page].thumbnail, tokenizer, settings, index)
        for document in documents(examples)
        for index, page in enumerate(document)
    ]
    return {name: torch.from_numpy(np.stack([page[name] for page in pages])) for name in pages[0]}


@torch.no_grad()
def features_of(examples: Sequence[Example], checkpoint: Checkpoint) -> Features:
    encoder = checkpoint.encoder
    inputs = inputs_of(examples, checkpoint.tokenizer, checkpoint.config.encoding)
    look = torch.cat([encoder.look(part) for part in inputs["thumbnail"].split(BATCH)])
    return encoder.features(inputs, look, branch_scores(encoder.text, inputs, BATCH))


def targets_of(examples: Sequence[Example], classes: tuple[str, ...]) -> Tensor:
    """[page, the classes and then the ends], with NaN where not known."""
    targets = torch.full((len(examples), len(classes) + ENDS), torch.nan)
    for pages in documents(examples):
        for page in pages:
            if class_ := examples[page].class_:
                targets[page, :-ENDS] = torch.tensor([name == class_ for name in classes])
            if examples[page].in_stream:
                targets[page, -ENDS:] = torch.tensor([page == pages[0], page == pages[-1]])
    return targets
