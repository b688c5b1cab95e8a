"""Options and output that several commands share."""

import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from intake.errors import IntakeError

if TYPE_CHECKING:
    from intake.scan_run import ScanRun
    from intake.settings import Settings


Paths = Annotated[
    list[Path],
    typer.Argument(metavar="PATH...", help="Each file or folder is one batch.", readable=False),
]
Model = Annotated[Path | None, typer.Option(metavar="BUNDLE", help="Instead of the shipped model.")]
Workers = Annotated[
    int | None, typer.Option(min=1, help="Worker processes. Default: one a core, two with CUDA.")
]
Engine = Annotated[str | None, typer.Option(help="The OCR engine: auto, builtin or tesseract.")]
Language = Annotated[str | None, typer.Option(help="The pages' languages, such as eng+ell.")]
Device = Annotated[str | None, typer.Option(help="auto, cpu or cuda.")]
Stream = Annotated[str, typer.Option(help="The scanner's name.")]
Duplex = Annotated[bool, typer.Option("--duplex", help="Fronts and backs alternate.")]
Expected = Annotated[
    int | None, typer.Option(min=0, help="The operator's count of a batch's pages.")
]
Meta = Annotated[str, typer.Option(metavar="JSON", help="An object that each document will carry.")]


def start(json_logs: bool = False, **overrides: Any) -> Settings:
    from intake.logs import configure_logs
    from intake.settings import load_settings

    configure_logs(json_logs)
    return load_settings(**overrides)


def scan_run_of(**options: Any) -> ScanRun:
    from pydantic import ValidationError

    from intake.errors import first_problem
    from intake.scan_run import ScanRun

    try:
        return ScanRun(**options)
    except ValidationError as error:
        raise IntakeError(f"--{first_problem(error)}.") from None


@contextmanager
def progress_bar(task: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """On a terminal only. Gives a function that takes `advance`, or `completed` and `total`."""
    if not sys.stderr.isatty():
        yield lambda advance=None, **fields: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    key = bar.add_task(task, total=total)

    def show(advance: float | None = None, **fields: Any) -> None:
        bar.update(key, advance=advance, **fields)
        bar.start()  # No sooner, for its thread would keep workers from being forked.

    try:
        if total:
            show()
        yield show
    finally:
        bar.stop()


def echo(text: str) -> None:
    """Scans and file names may hold control characters, which a terminal would obey."""
    typer.echo("".join(c if c.isprintable() or c == "\n" else "\ufffd" for c in text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")


def wait_for[Result](work: Coroutine[Any, Any, Result]) -> Result:
    import asyncio

    from aiokafka.errors import KafkaError
    from redis import RedisError

    try:
        return asyncio.run(work)
    except (KafkaError, RedisError) as error:
        server = "Kafka" if isinstance(error, KafkaError) else "Redis"
        raise IntakeError(f"{server} failed: {type(error).__name__}.") from None
