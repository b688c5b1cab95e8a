"""A checkpoint to a bundle. The bundle appears only once it has passed the parity check."""

from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from exporters.folders import becoming
from exporters.graphs import write_graph
from exporters.parity import check_parity, random_mask
from intake.bundles import TOKENIZER
from intake.labelling.bundle import BOUNDARY, ENCODER, Bundle, Manifest
from intake.labelling.encoding import THUMBNAIL_SIZE
from intake.labelling.hints import TERM_SETS
from intake.labelling.tokens import PLACES
from intake.labelling.traits import TRAITS
from intake.training.checkpoint import Checkpoint
from intake.training.networks.boundary import SUMMARY_PARTS
from intake.training.networks.memory import ENDS
from intake.training.text_alone import TextCheckpoint

LENGTHS = dict.fromkeys(("token_ids", "token_mask", "places"), "tokens")
LENGTHS |= dict.fromkeys(("clues", "clue_weights"), "clues")
OUTPUTS = "class_scores", "summary", "familiarity"


def export(checkpoint: Checkpoint | TextCheckpoint, target: Path) -> float:
    """Gives the largest difference between PyTorch and ONNX Runtime that it saw."""
    encoder, head, encoding = checkpoint.encoder, checkpoint.head, checkpoint.config.encoding
    shapes = [(1, 1), (1, encoding.tokens), (2, 17), (5, 64), (16, min(encoding.tokens, 192))]
    shapes = [(batch, min(tokens, encoding.tokens)) for batch, tokens in shapes]
    outputs, summaries = (OUTPUTS[:2], _ends) if encoding.text_alone else (OUTPUTS, _summaries)
    torch.manual_seed(0)
    with becoming(target) as folder:
        write = partial(write_graph, keep_weights=True)  # So that the bundle can be adapted.
        write(encoder, _pages(checkpoint, 3, 13), LENGTHS, outputs, folder / ENCODER)
        write(head, summaries(4), {}, ["first_page"], folder / BOUNDARY)
        difference = max(
            check_parity(encoder, folder / ENCODER, (_pages(checkpoint, *s) for s in shapes)),
            check_parity(head, folder / BOUNDARY, (summaries(batch) for batch, _ in shapes)),
        )
        checkpoint.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        manifest = Manifest(**dict(checkpoint.config), checksums=Bundle.checksums(folder))
        Bundle.write_manifest(folder, manifest)
    return difference


def _pages(checkpoint: Checkpoint | TextCheckpoint, batch: int, tokens: int) -> dict[str, Tensor]:
    clues, mask = 16 * tokens, random_mask(batch, tokens)
    text = {
        "token_ids": torch.randint(checkpoint.config.text_network["vocab_size"], (batch, tokens)),
        "token_mask": mask,
        "places": torch.randint(PLACES, (batch, tokens, 6)),
    }
    if checkpoint.config.encoding.text_alone:
        return text
    return text | {
        "clues": torch.randint(checkpoint.config.encoding.clue_buckets, (batch, clues)),
        "clue_weights": (1 + torch.rand(batch, clues)) * mask.repeat_interleave(16, 1),
        "thumbnail": torch.randint(256, (batch, *THUMBNAIL_SIZE[::-1]), dtype=torch.uint8),
        "traits": torch.randn(batch, TRAITS),
        "terms": _terms(batch),
    }


def _terms(*shape: int) -> Tensor:
    """Drawn from so few that pages share some."""
    return torch.randint(200, (*shape, sum(TERM_SETS))).float()


def _summaries(batch: int) -> dict[str, Tensor]:
    numbers = torch.randn(batch, 3, sum(SUMMARY_PARTS[:-1])) / 10
    return {"summaries": torch.cat([numbers, _terms(batch, 3)], 2)}


def _ends(batch: int) -> dict[str, Tensor]:
    return {"summaries": torch.randn(batch, 3, ENDS)}
