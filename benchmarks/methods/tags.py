"""LayoutQT: F1 of a text branch alone, from one page, on the validation pages."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import mean

import numpy as np
import torch

from benchmarks.methods.trials import Trial
from intake.labelling.tokens import TokenSettings, encode_tokens
from intake.layout.tags import Grid
from intake.settings import load_settings
from intake.training.backbones.fitting import (
    branch_scores,
    fit_branch,
    some_of,
    tune_language_model,
)
from intake.training.backbones.recipe import TextRecipe
from intake.training.backbones.starting import start_branch
from intake.training.corpus import read_examples
from intake.training.examples import Example, documents
from intake.training.manifests import read_manifest

FULL = {
    "LSTM": TextRecipe("lstm", epochs=100, batch=128),
    "BERT": TextRecipe("google-bert/bert-base-uncased", epochs=100, batch=128),
    "AWD-LSTM": TextRecipe("awd-lstm", epochs=100, language_epochs=10, batch=128),
}
SMALL = {
    "LSTM": TextRecipe("lstm", epochs=8, batch=32),
    "BERT": TextRecipe(epochs=6, batch=32),
    "AWD-LSTM": TextRecipe("awd-lstm", width=192, epochs=12, language_epochs=4, batch=32),
}
TAGGED = TokenSettings(tokens=72, cells=False)
COLUMNS = {
    "no tags": TAGGED.model_copy(update={"tags": False}),
    "tags": TAGGED,
    "tags and cells": TAGGED.model_copy(update={"cells": True}),
}
GRIDS = {
    f"{rows}x{columns}": TAGGED.model_copy(update={"grid": Grid(rows, columns)})
    for rows, columns in ((2, 2), (6, 4), (12, 8), (24, 16))
}


def trials(data: Path, small: bool) -> Iterator[Trial]:
    recipes = SMALL if small else FULL
    for_grids = "LSTM" if small else "AWD-LSTM"
    plain = {name: encoding for name, encoding in COLUMNS.items() if not encoding.cells}
    for table, folder, rows, columns in (
        ("Tobacco800", "tobacco800", recipes, COLUMNS),
        ("Grids on Tobacco800", "tobacco800", [for_grids], GRIDS),
        ("RVL-CDIP", "rvl-cdip", recipes, plain if small else COLUMNS),
    ):
        for seed, row, column in product(range(2 if small else 5), rows, columns):
            recipe = replace(recipes[row], encoding=columns[column])
            yield Trial(
                table, row, column, seed, partial(_run, data / folder, column, recipe, seed)
            )


@cache
def _examples(folder: Path) -> list[Example]:
    return read_examples(read_manifest(folder), load_settings(), lambda files: None)


def _run(folder: Path, column: str, recipe: TextRecipe, seed: int) -> dict[str, float]:
    """With classes, the mean of their F1. Without, the F1 of first pages."""
    pages = _examples(folder)
    if classes := sorted({page.class_ for page in pages if page.class_}):
        truth = torch.tensor([classes.index(page.class_) for page in pages])
    else:
        truth = torch.tensor([page == doc[0] for doc in documents(pages) for page in doc]).long()
    tested = torch.tensor([page.held_out for page in pages])
    torch.manual_seed(seed)
    texts = (page.layout.text for page in pages if not page.held_out)
    _, tokenizer, branch = start_branch(recipe, texts, len(classes) or 2)
    encoded = [encode_tokens(page.layout, tokenizer, recipe.encoding) for page in pages]
    inputs = {name: torch.from_numpy(np.stack([e[name] for e in encoded])) for name in encoded[0]}
    seen, loss = some_of(inputs, ~tested), torch.nn.functional.cross_entropy
    tune_language_model(branch, seen, recipe, lambda count: None)
    fit_branch(branch, seen, truth[~tested], loss, recipe, lambda count: None)
    said = branch_scores(branch, some_of(inputs, tested), recipe.batch).argmax(1)
    scored = range(len(classes)) if classes else [1]
    return {column: mean(_f1(said == answer, truth[tested] == answer) for answer in scored)}


def _f1(said: torch.Tensor, true: torch.Tensor) -> float:
    return float(2 * (said & true).sum() / (said.sum() + true.sum()))
