"""The commands that make and score models."""

from pathlib import Path
from typing import Annotated

import typer

from intake.cli import common, recipes
from intake.cli.fields import evaluate_fields
from intake.cli.model_common import DATA_HELP, AsJson, Html, examples_of, print_scores, train_extra
from intake.cli.training import train
from intake.errors import IntakeError

app = typer.Typer()

app.command()(train)


@app.command()
def evaluate(
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help=DATA_HELP)],
    model: common.Model = None,
    fields: Annotated[
        Path | None, typer.Option(metavar="BUNDLE", help="Score this on annotated pages instead.")
    ] = None,
    ocr: Annotated[
        bool,
        typer.Option(
            "--ocr",
            help="Score the OCR instead. Each scan needs a .txt beside it, FUNSD-style "
            "annotations, or a text layer.",
        ),
    ] = False,
    engine: common.Engine = None,
    language: common.Language = None,
    workers: common.Workers = None,
    as_json: AsJson = False,
    html: Html = None,
) -> None:
    """Score a bundle on a manifest's val rows, or on all the documents if none is marked val."""
    if fields and (ocr or model):
        raise IntakeError("--fields goes with neither --model nor --ocr.")
    settings = common.start(model=model, workers=workers, engine=engine, language=language)
    from intake.training.scores import Scores

    if fields:
        scores = evaluate_fields(data, fields, settings)
    elif ocr:
        from intake.training.reading_scores import score_reading

        with common.progress_bar("Reading") as advance:
            measured = score_reading(data, settings, advance)
        scores = {source: Scores(measures) for source, measures in measured.items()}
    else:
        from intake.labelling.bundle import Bundle
        from intake.training.evaluation import evaluate as answers_of
        from intake.training.sources import read_sources

        bundle, entries = Bundle.open(settings.model), []
        for listed in read_sources(data):
            entries += [entry for entry in listed if entry.held_out] or listed
        answers = answers_of(bundle, examples_of(entries, settings))
        scores = {source: Scores.of(found) for source, found in answers.items()}
    print_scores(scores, as_json, html)


@app.command()
def export(
    checkpoint: Annotated[
        Path,
        typer.Argument(
            help="A folder from train --checkpoint or from transformers, or weights in one."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="BUNDLE", help="The bundle to write.")],
    grid: Annotated[
        str | None,
        typer.Option(metavar="ROWSxCOLUMNS", help="If it was trained elsewhere on tagged text."),
    ] = None,
    int8: Annotated[
        bool, typer.Option(help="Round a field tagger's large matrices to 8 bits, for speed.")
    ] = True,
) -> None:
    """Turn a PyTorch checkpoint into an ONNX bundle, if the two agree."""
    common.start()
    from exporters.folders import check_free

    check_free(out)
    its_grid = recipes.grid_of(grid) if grid else None
    with train_extra():
        from exporters.bundle import export as export_labeller
        from exporters.fields import export_fields
        from intake.training.fields.checkpoint import FieldCheckpoint
        from intake.training.storage import load_checkpoint

    if isinstance(loaded := load_checkpoint(checkpoint, its_grid), FieldCheckpoint):
        difference = export_fields(loaded, out, int8)
    else:
        difference, int8 = export_labeller(loaded, out), False
    if int8:
        common.echo(
            f"Wrote {out}. With 8-bit weights, its scores differ from PyTorch's by "
            f"{difference:.1%} (relative RMS error). --no-int8 keeps them exact."
        )
    else:
        common.echo(f"Wrote {out}. PyTorch and ONNX Runtime differ by {difference:.1e} at most.")
