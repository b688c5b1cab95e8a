"""Checkpoints on disk: a folder with the weights, what they are, and a tokenizer."""

import json
from pathlib import Path
from typing import Any

from safetensors.torch import save_model
from tokenizers import Tokenizer

from intake.bundles import TOKENIZER
from intake.errors import IntakeError
from intake.layout.tags import Grid
from intake.training.checkpoint import Checkpoint, Config
from intake.training.fields.checkpoint import FieldCheckpoint, FieldConfig
from intake.training.foreign import foreign_checkpoint
from intake.training.text_alone import TextCheckpoint, TextConfig
from intake.training.weights import read_weights, weights_in

CONFIG, WEIGHTS = "checkpoint.json", "weights.safetensors"
FOREIGN_CONFIG = "config.json"

type AnyCheckpoint = Checkpoint | TextCheckpoint | FieldCheckpoint


def save_checkpoint(checkpoint: AnyCheckpoint, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / CONFIG).write_text(checkpoint.config.model_dump_json(indent=2), "utf-8")
    checkpoint.tokenizer.save(str(folder / TOKENIZER), pretty=False)
    save_model(checkpoint.networks(), str(folder / WEIGHTS))


def load_checkpoint(path: Path, grid: Grid | None = None) -> AnyCheckpoint:
    """`path` is the folder, or a file of weights in it. `grid` is a foreign classifier's."""
    if not path.exists():
        raise IntakeError(f"{path} does not exist.")
    folder, weights = (path, None) if path.is_dir() else (path.parent, path)
    checkpoint: AnyCheckpoint
    if (folder / CONFIG).is_file():
        checkpoint = _own(folder, weights)
    elif (folder / FOREIGN_CONFIG).is_file():
        checkpoint = foreign_checkpoint(folder, weights, grid)
    else:
        raise IntakeError(
            f"{path} is not a checkpoint. Beside its weights it needs a tokenizer, and "
            f"{CONFIG} from intake train or {FOREIGN_CONFIG} from transformers."
        )
    if grid and not getattr(checkpoint.config.encoding, "frame", None):
        raise IntakeError("--grid is only for a classifier that was trained elsewhere.")
    return checkpoint


def _own(folder: Path, weights: Path | None) -> AnyCheckpoint:
    try:
        fields = json.loads((folder / CONFIG).read_bytes())
        checkpoint = _untrained(fields, Tokenizer.from_file(str(folder / TOKENIZER)))
        checkpoint.networks().load_state_dict(read_weights(weights or weights_in(folder)))
    except Exception as error:  # The tokenizer's errors have no class of their own.
        cause = " ".join(str(error).split())[:300]
        raise IntakeError(f"{folder} is not a checkpoint of intake train: {cause}") from None
    return checkpoint


def _untrained(fields: dict[str, Any], tokenizer: Tokenizer) -> AnyCheckpoint:
    if fields.get("kind") == "fields":
        return FieldCheckpoint.untrained(FieldConfig(**fields), tokenizer)
    if fields.get("encoding", {}).get("text_alone"):
        return TextCheckpoint.untrained(TextConfig(**fields), tokenizer)
    if fields.get("format_version") == 1:
        raise ValueError("it is one of Intake 0.1.0. Export it with that version.")
    return Checkpoint.untrained(Config(**fields), tokenizer)
