"""A labeller from its pretrained starting networks: all but the memory and the boundary head.

The text branch is nearly always right about a page that it was fitted on. So copies are first
fitted on halves of the pages and score the rest, and what weighs its scores learns from those.
"""

import copy
import hashlib
import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from platformdirs import user_cache_path
from safetensors.torch import load, save
from torch import Tensor, nn
from torch.nn import functional

from intake.bundles import sha256_of
from intake.labelling.bundle import EncodingSettings
from intake.store import Store
from intake.training.backbones.branch import TextBranch
from intake.training.backbones.fitting import (
    TEXT_INPUTS,
    branch_scores,
    fit_branch,
    some_of,
    tune_language_model,
)
from intake.training.backbones.recipe import TextRecipe
from intake.training.backbones.starting import start_branch
from intake.training.checkpoint import Checkpoint, Config
from intake.training.examples import Example, folds
from intake.training.inputs import inputs_of, targets_of
from intake.training.networks.boundary import BoundaryHead
from intake.training.networks.encoder import PageEncoder
from intake.training.networks.memory import ENDS, Features
from intake.training.networks.senses import Look, Meaning
from intake.training.pretrained import loading

LOOK_NETWORK = "mobilenetv3_small_100.lamb_in1k"
TEXT_FOLDS = 2


def from_scratch(
    examples: Sequence[Example],
    classes: tuple[str, ...],
    recipe: TextRecipe,
    advance: Callable[[int], None],
) -> tuple[Checkpoint, Features]:
    checkpoint = _pretrained(examples, classes, recipe)
    encoder = checkpoint.encoder
    inputs = inputs_of(examples, checkpoint.tokenizer, checkpoint.config.encoding)
    targets, fold_of = targets_of(examples, classes), torch.tensor(folds(examples, TEXT_FOLDS))
    tune_language_model(encoder.text, inputs, recipe, advance)
    unseen = torch.zeros_like(targets)
    for fold in fold_of.unique():
        part, out = copy.deepcopy(encoder.text), fold_of == fold
        fit_once(part, some_of(inputs, ~out), targets[~out], recipe, advance)
        unseen[out] = branch_scores(part, some_of(inputs, out), recipe.batch)
    fit_once(encoder.text, inputs, targets, recipe, advance)
    with torch.no_grad():
        return checkpoint, encoder.features(inputs, encoder.look.adapt(inputs["thumbnail"]), unseen)


def work_of(recipe: TextRecipe, pages: int) -> int:
    """The total of what a fit from scratch reports to `advance`."""
    return (recipe.epochs * (1 if recipe.text_alone else TEXT_FOLDS) + recipe.tuning_epochs) * pages


def _pretrained(
    examples: Sequence[Example], classes: tuple[str, ...], recipe: TextRecipe
) -> Checkpoint:
    texts = (page.layout.text for page in examples)
    shape, tokenizer, text = start_branch(recipe, texts, len(classes) + ENDS)
    logging.getLogger("timm").setLevel(logging.ERROR)
    with loading(LOOK_NETWORK):
        look = Look(LOOK_NETWORK, pretrained=True)
    meaning = Meaning(shape["vocab_size"])
    tables = (part.weight.data for part in text.modules() if isinstance(part, nn.Embedding))
    words = next(table for table in tables if len(table) == shape["vocab_size"])
    meaning.start_from(words[: tokenizer.get_vocab_size()])
    config = Config(
        classes=classes,
        encoding=EncodingSettings(**dict(recipe.encoding), terms=True),
        look_network=LOOK_NETWORK,
        text_network=shape,
        text_classes=classes,
    )
    return Checkpoint(config, tokenizer, PageEncoder(text, look, meaning).eval(), BoundaryHead())


def fit_once(
    branch: TextBranch,
    inputs: dict[str, Tensor],
    targets: Tensor,
    recipe: TextRecipe,
    advance: Callable[[int], None],
) -> None:
    """A fit that an interrupted training finished comes from the cache."""
    seed = int(torch.randint(2**31, ()))
    code = [sha256_of(file) for file in sorted(Path(__file__).parent.rglob("*.py"))]
    digest = hashlib.sha256(f"{recipe} {seed} {code}".encode())
    for tensor in *branch.parameters(), *(inputs[name] for name in TEXT_INPUTS), targets:
        digest.update(tensor.detach().numpy().tobytes())
    fits, key = Store(user_cache_path("intake") / "fits", durable=False), digest.hexdigest()
    if finished := fits.find(key):
        branch.load_state_dict(load(finished))
        advance(recipe.epochs * len(targets))
    else:
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            fit_branch(branch, inputs, targets, _loss, recipe, advance)
        fits.put(key, save({name: t.clone() for name, t in branch.state_dict().items()}))
    branch.eval()


def _loss(scores: Tensor, targets: Tensor) -> Tensor:
    known, targets = ~targets.isnan(), targets.nan_to_num()
    classes = -(targets[:, :-ENDS] * scores[:, :-ENDS].log_softmax(1)).sum()
    ends = functional.binary_cross_entropy_with_logits(
        scores[:, -ENDS:], targets[:, -ENDS:], known[:, -ENDS:].float(), reduction="sum"
    )
    return (classes + ends) / len(scores)
