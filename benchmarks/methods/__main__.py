"""python -m benchmarks.methods: runs the trials that are not yet done, and prints the tables."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from benchmarks.methods import cells, tags
from benchmarks.methods.trials import tables
from tests.support.data import DATA


def main(
    size: Annotated[Literal["small", "full"], typer.Option(help="full needs a GPU.")] = "small",
    only: Annotated[str, typer.Option(help="Only tables whose name holds this.")] = "",
    layoutlm: Annotated[str | None, typer.Option(help="Such as a folder of LayoutLMv3.")] = None,
    results: Annotated[Path, typer.Option(help="Finished trials.")] = Path(".build/methods"),
) -> None:
    small = size == "small"
    cache = results / (f"{size}-{Path(layoutlm).name}" if layoutlm else size)
    cache.mkdir(parents=True, exist_ok=True)
    trials = [*tags.trials(DATA, small), *cells.trials(DATA, small, layoutlm, cache)]
    trials = [trial for trial in trials if only.lower() in trial.table.lower()]
    for trial in sorted(trials, key=lambda trial: trial.seed):
        if not trial.file(cache).exists():
            typer.echo(f"{trial.table}: {trial.row}, {trial.variant}, seed {trial.seed}", err=True)
            trial.finish(cache)
    typer.echo(tables(trials, cache))


typer.run(main)
