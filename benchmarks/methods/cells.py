"""Multi-scale cells: entity F1 on FUNSD's and CORD-r's test pages."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import torch
from transformers import AutoConfig, AutoTokenizer

from benchmarks.methods.trials import Trial
from intake.fields.finder import FieldFinder
from intake.training.descent import scored, training_device
from intake.training.fields.annotations import read_annotations
from intake.training.fields.evaluation import score_groupings
from intake.training.fields.fit import fit_fields
from intake.training.fields.recipe import FieldRecipe

ROWS = {
    "No cells": {"cells": False, "snap": False},
    "Cell embeddings": {},
    "Cells, row order": {"order": "row"},
    "Cells, column order": {"order": "column"},
    "Cells, multi-scale": {"multi_scale": True},
}
CORD_ROWS = ("No cells", "Cell embeddings", "Cells, multi-scale")
NARROW = {"hidden_size": 128, "intermediate_size": 256, "num_attention_heads": 4}

pages_of = cache(read_annotations)


def trials(data: Path, small: bool, backbone: str | None, scratch: Path) -> Iterator[Trial]:
    """The small size fits one tagger to both kinds of groups; the full size, one to each."""
    start = FieldRecipe(backbone) if backbone else FieldRecipe()
    funsd = replace(start, epochs=100, batch=16)
    cord = replace(funsd, pretrained=False, learning_rate=1e-5)
    if small:
        funsd = replace(start, layers=2, epochs=4, learning_rate=2e-4)
        cord = replace(cord, backbone=_narrow(scratch), layers=2, epochs=8, learning_rate=2e-4)
    for table, folder, base, rows in (
        ("FUNSD", data / "funsd", funsd, ROWS),
        ("CORD-r without pretraining", data / "cord-r", cord, CORD_ROWS),
    ):
        for seed in range(2 if small else 5):
            for row in rows:
                for groups in ["both"] if small else ["annotated", "layout"]:
                    recipe = replace(base, seed=seed, groups=groups, **ROWS[row])
                    yield Trial(table, row, groups, seed, partial(_run, folder, recipe))


def _narrow(scratch: Path) -> str:
    if not (folder := scratch / "narrow-layoutlm").exists():
        AutoTokenizer.from_pretrained(FieldRecipe.backbone).save_pretrained(folder)
        AutoConfig.from_pretrained(FieldRecipe.backbone, **NARROW).save_pretrained(folder)
    return str(folder)


def _run(folder: Path, recipe: FieldRecipe) -> dict[str, float]:
    checkpoint = fit_fields(pages_of(folder), recipe, lambda pages: None)
    tagger = checkpoint.tagger.to(training_device())

    @torch.no_grad()
    def network(inputs):
        return [scored(tagger, {k: torch.from_numpy(v) for k, v in inputs.items()}).cpu().numpy()]

    tested = [page for page in pages_of(folder) if (page.held_out or "").startswith("test")]
    finder = FieldFinder(checkpoint.config, checkpoint.tokenizer, network)
    found = score_groupings(finder, tested, lambda pages: None)
    return {
        name.partition(", ")[2]: scores["f1"]
        for name, scores in found.items()
        if recipe.groups == "both" or name.endswith(f"{recipe.groups} groups")
    }
