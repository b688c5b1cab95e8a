"""What the commands that make and score models share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from intake.cli import common
from intake.errors import IntakeError

if TYPE_CHECKING:
    from intake.settings import Settings
    from intake.training.examples import Example
    from intake.training.manifests import Entry
    from intake.training.scores import Scores

DATA_HELP = "Folders with a folder for each class, CSV manifests, or folders with a pages.csv."
AsJson = Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")]
Html = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the scores as a page too.")]


@contextmanager
def train_extra() -> Iterator[None]:
    from intake.inference.sessions import onnx_runtime

    onnx_runtime()
    try:
        yield
    except ModuleNotFoundError as error:
        raise IntakeError(
            f"{error.name} is not installed. Install the train extra: pip install '.[cpu,train]'."
        ) from None


def examples_of(entries: list[Entry], settings: Settings) -> list[Example]:
    from intake.training.corpus import read_examples

    with common.progress_bar("Reading", len(entries)) as advance:
        return read_examples(entries, settings, advance) if entries else []


def print_scores(scores: Mapping[str, Scores], as_json: bool, html: Path | None) -> None:
    from intake.training import report

    text = report.as_text(scores) or "No scores: mark some rows as val, or use --folds."
    common.echo(report.as_json(scores) if as_json else text)
    if html:
        html.write_text(report.as_html(scores), "utf-8")
