"""`intake train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from intake.cli import common, recipes
from intake.cli.fields import train_fields
from intake.cli.model_common import DATA_HELP, AsJson, Html, examples_of, print_scores, train_extra
from intake.errors import IntakeError

if TYPE_CHECKING:
    from intake.settings import Settings
    from intake.training.backbones.recipe import TextRecipe
    from intake.training.examples import Example
    from intake.training.train import Recipe


def train(
    context: typer.Context,
    data: Annotated[
        list[str],
        typer.Argument(metavar="DATA...", help=DATA_HELP + " Or reviewed output folders."),
    ],
    out: Annotated[Path | None, typer.Option(metavar="BUNDLE", help="The bundle to write.")] = None,
    base: Annotated[
        Path | None, typer.Option(metavar="BUNDLE", help="Adapt this, not the shipped model.")
    ] = None,
    from_scratch: Annotated[
        bool | None,
        typer.Option("--from-scratch", help="Adapt no model, and fit the text branch too."),
    ] = None,
    fields: Annotated[
        bool, typer.Option("--fields", help="Fit a field tagger. DATA holds annotated pages.")
    ] = False,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the PyTorch weights.")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Instead of --out: cross-validate on the train rows.")
    ] = None,
    seed: int = 0,
    engine: common.Engine = None,
    language: common.Language = None,
    workers: common.Workers = None,
    as_json: AsJson = False,
    html: Html = None,
    # The rest reach the recipes through `context.params`.
    backbone: recipes.Backbone = None,
    layers: recipes.Layers = None,
    tokens: recipes.Tokens = None,
    epochs: recipes.Epochs = None,
    batch: recipes.Batch = None,
    learning_rate: recipes.LearningRate = None,
    cells: recipes.Cells = None,
    width: recipes.Width = None,
    grid: recipes.Grid = None,
    tags: recipes.Tags = None,
    text_alone: recipes.TextAlone = None,
    page_tags: recipes.PageTags = None,
    language_model: recipes.LanguageModel = None,
    language_epochs: recipes.LanguageEpochs = None,
    pretrained: recipes.Pretrained = None,
    snap: recipes.Snap = None,
    order: recipes.Order = None,
    multi_scale: recipes.MultiScale = None,
    group_boxes: recipes.GroupBoxes = None,
    augment: recipes.Augment = None,
    groups: recipes.Groups = None,
) -> None:
    """Teach a model your documents, export it, and score it on those held out.

    The options from --backbone on choose the method. For a labeller they imply --from-scratch.
    """
    _check_places(out, checkpoint, folds)
    if html and not html.parent.is_dir():
        raise IntakeError(f"--html: there is no folder {html.parent}.")
    settings = common.start(workers=workers, engine=engine, language=language)
    if fields:
        field_recipe = recipes.field_recipe(context.params)
        assert out
        scores = train_fields(list(map(Path, data)), field_recipe, out, checkpoint, settings)
    else:
        text = recipes.text_recipe(context.params)
        if base and (from_scratch or text):
            raise IntakeError(
                "Give either --base, to adapt a bundle, or --from-scratch and the text's options."
            )
        examples, recipe = _labeller_inputs(data, base, from_scratch, text, seed, settings)
        from intake.training.train import Training

        with common.progress_bar("Training") as progress:
            training = Training(examples, recipe, progress)
            scores = training.train(out, checkpoint) if out else training.cross_validate(folds or 0)
    print_scores(scores, as_json, html)


def _check_places(out: Path | None, checkpoint: Path | None, folds: int | None) -> None:
    from exporters.folders import check_free

    if (out is None) == (folds is None):
        raise IntakeError("Give either --out, to write a bundle, or --folds, to cross-validate.")
    if folds and checkpoint:
        raise IntakeError("--checkpoint goes with --out: cross-validation keeps no model.")
    if out and checkpoint and checkpoint.resolve().is_relative_to(out.resolve()):
        raise IntakeError("--checkpoint must lie outside --out.")
    for folder in filter(None, (out, checkpoint)):
        check_free(folder)


def _labeller_inputs(
    data: list[str],
    base: Path | None,
    from_scratch: bool | None,
    text: TextRecipe | None,
    seed: int,
    settings: Settings,
) -> tuple[list[Example], Recipe]:
    from intake.labelling.bundle import Bundle
    from intake.review.examples import approved_examples, holds_reviews
    from intake.settings import MODELS
    from intake.training.backbones.recipe import TextRecipe
    from intake.training.classes import classes_of
    from intake.training.room import check_room
    from intake.training.sources import read_sources, without_copies

    base = base or MODELS / "labeller"
    start, text = None if from_scratch or text else Bundle.open(base), text or TextRecipe()
    reviewed = [place for place in dict.fromkeys(data) if holds_reviews(place)]
    sources = read_sources([Path(place) for place in data if place not in reviewed])
    entries = without_copies(entry for listed in sources for entry in listed)
    # Corrections add to what the model knows. Folders and manifests name all the classes.
    keep_classes = bool(start) and not any(entry.class_ for entry in entries)
    if not reviewed:  # Before the slow part.
        classes_of(
            entries, start.manifest.classes if start and keep_classes else (), text.text_alone
        )
    examples = [page for place in reviewed for page in approved_examples(place, base)]
    if not text.text_alone:
        check_room([entry.file for entry in entries if not entry.held_out], len(examples), settings)
    with train_extra():
        from intake.training.backbones.starting import check_recipe
        from intake.training.train import Recipe
    if not start:
        check_recipe(text)
    return examples + examples_of(entries, settings), Recipe(start, keep_classes, text, seed)
