"""A field tagger's checkpoint to a bundle."""

from pathlib import Path

import torch
from torch import Tensor

from exporters.folders import becoming
from exporters.graphs import write_graph
from exporters.integers import to_integers
from exporters.parity import check_int8_parity, check_parity, random_mask
from exporters.sample_page import build_sample_inputs
from intake.bundles import TOKENIZER
from intake.fields.bundle import TAGGER, FieldBundle, FieldManifest
from intake.fields.encoding import MOST_CELLS, SCALE
from intake.training.fields.checkpoint import FieldCheckpoint

LENGTHS = dict.fromkeys(("token_ids", "token_mask", "boxes", "cells"), "tokens")


def export_fields(checkpoint: FieldCheckpoint, target: Path, int8: bool = True) -> float:
    """Return the written graph's error against PyTorch: relative with `int8`, else absolute."""
    tagger, longest = checkpoint.tagger, checkpoint.config.encoding.tokens
    torch.manual_seed(0)
    with becoming(target) as folder:
        write_graph(tagger, _windows(checkpoint, 3, 11), LENGTHS, ["scores"], folder / TAGGER)
        cases = (_windows(checkpoint, *shape) for shape in [(1, 3), (4, 16), (2, longest)])
        difference = check_parity(tagger, folder / TAGGER, cases)
        if int8:
            to_integers(folder / TAGGER)
            difference = check_int8_parity(tagger, folder / TAGGER, build_sample_inputs(checkpoint))
        checkpoint.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        manifest = FieldManifest(**dict(checkpoint.config), checksums=FieldBundle.checksums(folder))
        FieldBundle.write_manifest(folder, manifest)
    return difference


def _windows(checkpoint: FieldCheckpoint, batch: int, tokens: int) -> dict[str, Tensor]:
    corners = torch.randint(SCALE + 1, (batch, tokens, 2, 2)).sort(2).values
    inputs = {
        "token_ids": torch.randint(checkpoint.tokenizer.get_vocab_size(), (batch, tokens)),
        "token_mask": random_mask(batch, tokens),
        "boxes": corners.flatten(2),
        "cells": torch.randint(MOST_CELLS, (batch, tokens, 2)),
    }
    if size := checkpoint.config.encoding.image_size:
        inputs["image"] = torch.randint(256, (batch, size, size), dtype=torch.uint8)
    return inputs
