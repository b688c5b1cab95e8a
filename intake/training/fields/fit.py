"""From annotated pages to a field tagger's checkpoint."""

import math
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import get_args

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForTokenClassification

from intake.errors import IntakeError
from intake.fields.bundle import FieldEncoding
from intake.fields.encoding import NO_UNIT, Window, encode_windows, units_of
from intake.layout.groups import box_of
from intake.training import pretrained
from intake.training.descent import Batch, Rate, descend
from intake.training.fields.annotations import Annotated, Grouping
from intake.training.fields.checkpoint import FieldCheckpoint, FieldConfig
from intake.training.fields.patches import with_scaled_patches
from intake.training.fields.recipe import FieldRecipe
from intake.training.fields.tagger import FAMILIES, Tagger
from intake.training.fields.tagging import all_tags, true_tags

NEW_RATE = 10  # Weights without pretraining learn so many times as fast.
SORTED_BATCHES = 8


def fit_fields(
    pages: Sequence[Annotated], recipe: FieldRecipe, advance: Callable[[int], None]
) -> FieldCheckpoint:
    """Reports each page of each epoch to `advance`."""
    pages = [page for page in pages if page.entities and not page.held_out]
    torch.manual_seed(recipe.seed)
    checkpoint = _starting_point(pages, recipe)
    chance = Random(recipe.seed)

    def batches() -> Iterator[Batch]:
        for _ in range(recipe.epochs):
            for some in _dealt(pages, recipe.batch, chance):
                yield _batch(
                    [w for page in some for w in _taught(page, checkpoint, recipe, chance)]
                )
                advance(len(some))

    steps = recipe.epochs * math.ceil(len(pages) / recipe.batch)
    descend(checkpoint.tagger, _rates(checkpoint.tagger, recipe), batches(), steps, _loss)
    return checkpoint


def _starting_point(pages: Sequence[Annotated], recipe: FieldRecipe) -> FieldCheckpoint:
    tags = all_tags(entity.label for page in pages for entity in page.entities if entity.label)
    if len(tags) == 1:
        raise IntakeError("No page to train on has a labelled field. `other` is no label.")
    name, config = recipe.backbone, pretrained.configuration(recipe.backbone, recipe.layers)
    if config.model_type not in FAMILIES:
        raise IntakeError(f"Fields need LayoutLM or LayoutLMv3, and {name} is {config.model_type}.")
    sees = getattr(config, "visual_embed", False) and any(page.image_file for page in pages)
    if sees and (bare := [page.place for page in pages if not page.image_file]):
        raise IntakeError(f"{bare[0]} has no image. Give every page one, or none.")
    if recipe.augment and not sees:
        raise IntakeError("--augment changes the image, so it needs LayoutLMv3 and page images.")
    config.id2label = dict(enumerate(tags))
    config.label2id = {tag: index for index, tag in enumerate(tags)}
    tokenizer, special_ids = pretrained.tokenizer_of(name, config)
    encoding = FieldEncoding(
        tokens=pretrained.checked_length(recipe.tokens, config, name),
        snap=recipe.snap,
        order=recipe.order,
        multi_scale=recipe.multi_scale,
        group_boxes=recipe.group_boxes,
        image_size=config.input_size if sees else None,
        **special_ids,
    )
    card = FieldConfig(
        tags=tags,
        encoding=encoding,
        cell_embeddings=recipe.cells,
        backbone=config.model_type,
        training_data={"pages": len(pages)},
        network=pretrained.shape_of(config),
    )
    if not recipe.pretrained:
        return FieldCheckpoint.untrained(card, tokenizer)
    model = pretrained.starting_model(
        AutoModelForTokenClassification, name, config, ignore_mismatched_sizes=True
    )
    return FieldCheckpoint(card, tokenizer, Tagger(model, recipe.cells))


def _rates(tagger: Tagger, recipe: FieldRecipe) -> list[Rate]:
    """Pretrained word embeddings stay: a few pages would move only the words that they hold."""
    if not recipe.pretrained:
        return [Rate(list(tagger.parameters()), NEW_RATE * recipe.learning_rate)]
    old, words = {*tagger.model.base_model.parameters()}, tagger.model.get_input_embeddings().weight
    return [
        Rate([p for p in tagger.parameters() if p in old and p is not words], recipe.learning_rate),
        Rate([p for p in tagger.parameters() if p not in old], NEW_RATE * recipe.learning_rate),
    ]


def _dealt(pages: Sequence[Annotated], size: int, chance: Random) -> list[list[Annotated]]:
    """Random batches, each of pages of about one length, so that little is padding."""
    shuffled, hand = chance.sample(pages, len(pages)), size * SORTED_BATCHES
    for start in range(0, len(pages), hand):
        part = slice(start, start + hand)
        shuffled[part] = sorted(shuffled[part], key=lambda p: sum(len(e.words) for e in p.entities))
    batches = [shuffled[start : start + size] for start in range(0, len(pages), size)]
    return chance.sample(batches, len(batches))


def _taught(
    page: Annotated, checkpoint: FieldCheckpoint, recipe: FieldRecipe, chance: Random
) -> list[Window]:
    """The page's windows, with the right tag in the place of each unit that is read."""
    tags, encoding = checkpoint.config.tags, checkpoint.config.encoding
    grouping = chance.choice(get_args(Grouping)) if recipe.groups == "both" else recipe.groups
    grouped = page.grouped(grouping, with_image=bool(encoding.image_size))
    if recipe.augment and grouped.image is not None:
        boxes = map(box_of, grouped.groups)
        image = with_scaled_patches(grouped.image, boxes, recipe.augment, chance)
        grouped = grouped._replace(image=image)
    units = [unit for group in grouped.groups for unit in units_of(group, encoding)]
    right = np.array([tags.index(tag) for tag in true_tags(units, page.entities)])
    return [
        Window(inputs, np.where(reads == NO_UNIT, NO_UNIT, right[reads]))
        for inputs, reads in encode_windows(grouped, checkpoint.tokenizer, encoding)
    ]


def _batch(windows: list[Window]) -> Batch:
    longest = max(len(window.reads) for window in windows)
    inputs, targets = zip(*(window.padded(longest) for window in windows), strict=True)
    stacked = {name: torch.from_numpy(np.stack([i[name] for i in inputs])) for name in inputs[0]}
    return stacked, torch.from_numpy(np.stack(targets))


def _loss(scores: Tensor, targets: Tensor) -> Tensor:
    return functional.cross_entropy(scores.flatten(0, 1), targets.flatten(), ignore_index=NO_UNIT)
