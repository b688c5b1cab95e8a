"""Models that were trained elsewhere, with `transformers`, as checkpoints."""

from pathlib import Path
from typing import Any

import torch
from transformers import (
    MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING,
    MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING,
    PreTrainedConfig,
)

from intake.errors import IntakeError
from intake.fields.bundle import FieldEncoding
from intake.fields.encoding import SCALE
from intake.labelling.bundle import EncodingSettings
from intake.layout.tags import BEGIN_BLOCK, Grid
from intake.training import pretrained
from intake.training.backbones.encoders import check_encoder
from intake.training.fields.checkpoint import FieldCheckpoint, FieldConfig
from intake.training.fields.tagger import FAMILIES, Tagger
from intake.training.text_alone import TextCheckpoint, TextConfig
from intake.training.weights import read_weights

UNUSED = ("pooler.", "position_ids", "visual_bbox")
MOST_TOKENS = 512  # Every page is padded to a classifier's length.


def foreign_checkpoint(
    folder: Path, weights: Path | None, grid: Grid | None
) -> FieldCheckpoint | TextCheckpoint:
    """LayoutLM is taken for a field tagger, and a text encoder for a classifier of pages."""
    config = pretrained.configuration(str(folder))
    if config.model_type in FAMILIES:
        model = _model(MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING, config, folder, weights)
        return _tagger(model, folder)
    check_encoder(config, folder)
    model = _model(MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING, config, folder, weights)
    return _classifier(model, folder, grid)


def _model(kinds: Any, config: PreTrainedConfig, folder: Path, weights: Path | None) -> Any:
    """Refuses unless each weight has its place and each place its weight."""
    kind, named = kinds[type(config)], config.architectures or []
    if named and kind.__name__ not in named:
        raise IntakeError(
            f"{folder} holds a {named[0]}, and only a {kind.__name__} can be exported. "
            "To start a training from it, use intake train --backbone."
        )
    if len(config.id2label or ()) < 2 or config.problem_type not in (
        None,
        "single_label_classification",
    ):
        raise IntakeError(f"{folder} does not choose one label of two or more.")
    with pretrained.loading(weights or folder):
        model, notes = kind.from_pretrained(
            None if weights else folder,
            config=config,
            state_dict=read_weights(weights) if weights else None,
            dtype=torch.float32,
            weights_only=True,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
    faults = {
        "lacks": notes["missing_keys"],
        "has another shape for": [name for name, *_ in notes["mismatched_keys"]],
        "also has": [n for n in notes["unexpected_keys"] if not any(u in n for u in UNUSED)],
    }
    for fault, names in faults.items():
        if names:
            raise IntakeError(
                f"{weights or folder} is no {kind.__name__}: it {fault} {min(names)}."
            )
    return model


def _labels(config: Any) -> tuple[str, ...]:
    return tuple(label for _, label in sorted(config.id2label.items()))


def _tagger(model: Any, folder: Path) -> FieldCheckpoint:
    config = model.config
    tokenizer, special_ids = pretrained.tokenizer_of(str(folder), config)
    encoding = FieldEncoding(
        tokens=pretrained.checked_length(None, config, folder),
        group_boxes=config.model_type == "layoutlmv3",  # As it was pretrained.
        end_edge=SCALE if config.model_type == "layoutlm" else 0,
        image_size=config.input_size if getattr(config, "visual_embed", False) else None,
        **special_ids,
    )
    card = FieldConfig(
        tags=_labels(config),
        encoding=encoding,
        backbone=config.model_type,
        network=pretrained.shape_of(config),
    )
    return FieldCheckpoint(card, tokenizer, Tagger(model, cell_embeddings=False).eval())


def _classifier(model: Any, folder: Path, grid: Grid | None) -> TextCheckpoint:
    tokenizer, special_ids = pretrained.tokenizer_of(str(folder), model.config)
    encoding = EncodingSettings(
        grid=grid or Grid(),
        tags=bool(grid) or tokenizer.token_to_id(BEGIN_BLOCK) is not None,
        cells=False,
        tokens=min(pretrained.checked_length(None, model.config, folder), MOST_TOKENS),
        frame=(special_ids["start_id"], special_ids["end_id"]),
        text_alone=True,
    )
    shape = pretrained.shape_of(model.config) | {"trained_elsewhere": True}
    config = TextConfig(
        classes=_labels(model.config), encoding=encoding, splits=False, text_network=shape
    )
    checkpoint = TextCheckpoint.untrained(config, tokenizer)
    checkpoint.encoder.text.model = model.eval()
    return checkpoint
