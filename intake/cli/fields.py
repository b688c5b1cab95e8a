"""What `train` and `evaluate` do with --fields."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING

from intake.cli import common
from intake.cli.model_common import train_extra
from intake.errors import IntakeError

if TYPE_CHECKING:
    from intake.settings import Settings
    from intake.training.fields.annotations import Annotated
    from intake.training.fields.recipe import FieldRecipe
    from intake.training.scores import Scores


def train_fields(
    folders: Sequence[Path],
    recipe: FieldRecipe,
    out: Path,
    checkpoint: Path | None,
    settings: Settings,
) -> dict[str, Scores]:
    from intake.fields.bundle import FieldBundle
    from intake.training.fields.annotations import read_annotations, with_some_held_out

    pages = with_some_held_out([page for folder in folders for page in read_annotations(folder)])
    with train_extra():
        from exporters.fields import export_fields
        from exporters.parity import QuantizationError
        from intake.training.fields.fit import fit_fields
        from intake.training.storage import save_checkpoint
    work = recipe.epochs * sum(not page.held_out for page in pages)
    with common.progress_bar("Training", work) as advance:
        fitted = fit_fields(pages, recipe, advance)
    if checkpoint:
        save_checkpoint(fitted, checkpoint)
    try:
        export_fields(fitted, out)
    except QuantizationError as error:
        if not checkpoint:  # Otherwise the trained weights would be lost.
            checkpoint = Path(mkdtemp(prefix=f"{out.name}-checkpoint-", dir=out.parent))
            save_checkpoint(fitted, checkpoint)
        raise IntakeError(f"{error} It is in {checkpoint}.") from None
    scores = _scores([page for page in pages if page.held_out], out, settings)
    measures = {name: found.measures for name, found in scores.items()}
    manifest = FieldBundle.open(out).manifest.model_copy(update={"scores": measures})
    FieldBundle.write_manifest(out, manifest)
    return scores


def evaluate_fields(folders: Sequence[Path], bundle: Path, settings: Settings) -> dict[str, Scores]:
    from intake.training.fields.annotations import read_annotations

    scored = []
    for pages in map(read_annotations, folders):
        held_out = [page for page in pages if page.held_out]
        scored += held_out or [replace(page, held_out="all pages") for page in pages]
    return _scores(scored, bundle, settings)


def _scores(pages: list[Annotated], bundle: Path, settings: Settings) -> dict[str, Scores]:
    from intake.fields.bundle import FieldBundle
    from intake.fields.finder import FieldFinder
    from intake.inference.sessions import load_network
    from intake.training.fields.evaluation import score_groupings, score_scans
    from intake.training.scores import Scores

    finder = FieldFinder.open(FieldBundle.open(bundle), load_network)
    scans = [page for page in pages if page.image_file]
    with common.progress_bar("Scoring", len(pages) + len(scans)) as advance:
        scores = score_groupings(finder, pages, advance)
        if scans:
            scores |= score_scans(scans, settings.model_copy(update={"fields": bundle}), advance)
    return {name: Scores(measures) for name, measures in sorted(scores.items())}
