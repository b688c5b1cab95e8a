"""The commands that need no server."""

import json
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from intake.cli import common
from intake.cli.common import counted, echo
from intake.cores import keep_to_one_thread

if TYPE_CHECKING:
    from intake.local.run import Summary

app = typer.Typer()

SOME_UNREADABLE, INTERRUPTED = 3, 130
MOST_ERRORS_SHOWN = 20

Fields = Annotated[Path | None, typer.Option(metavar="BUNDLE", help="Find fields with this model.")]


@app.command()
def run(
    paths: common.Paths,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    model: common.Model = None,
    fields: Fields = None,
    workers: common.Workers = None,
    pdf: Annotated[
        bool | None, typer.Option(help="Build a searchable PDF of each document.")
    ] = None,
    engine: common.Engine = None,
    language: common.Language = None,
    device: common.Device = None,
    stream: common.Stream = "local",
    duplex: common.Duplex = False,
    expected: common.Expected = None,
    meta: common.Meta = "{}",
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier run's results.")
    ] = False,
) -> None:
    """Turn scans into documents on this machine. Run it again to resume."""
    began = time.monotonic()
    keep_to_one_thread()
    settings = common.start(
        model=model,
        fields=fields,
        workers=workers,
        pdf=pdf,
        engine=engine,
        language=language,
        device=device,
    )
    scan_run = common.scan_run_of(stream=stream, duplex=duplex, expected=expected, meta=meta)
    from intake.local.run import run as run_batches

    try:
        with common.progress_bar("Reading") as show:
            summary = run_batches(
                paths,
                out,
                scan_run,
                settings,
                overwrite,
                lambda done, total: show(completed=done, total=total),
            )
    except KeyboardInterrupt:
        typer.echo("intake: Interrupted. Run it again, without --overwrite, to resume.", err=True)
        raise typer.Exit(INTERRUPTED) from None
    echo(_closing_summary(summary, time.monotonic() - began, out))
    # All is written and closed. Taking the interpreter apart would cost as much as two pages.
    os._exit(SOME_UNREADABLE if summary.errors else 0)


def _closing_summary(summary: Summary, seconds: float, out: Path) -> str:
    def total(field: str) -> int:
        return sum(getattr(receipt, field) for receipt in summary.receipts)

    counts = {
        "documents to review": summary.needs_review,
        "blank pages": total("blank"),
        "separator sheets": total("separators"),
        "unreadable pages": total("unreadable"),
        "missing pages": total("missing"),
        "system files skipped": summary.skipped,
        "pages kept from the earlier run": summary.resumed,
    }
    unshown = len(summary.errors) - MOST_ERRORS_SHOWN
    classes = (f"{name or 'no class'} {count}" for name, count in summary.classes.most_common())
    return "\n".join(
        [
            f"{counted(total('received'), 'page')} in {counted(len(summary.receipts), 'batch')} "
            f"became {counted(summary.classes.total(), 'document')} in {seconds:.1f} s.",
            f"  classes: {', '.join(classes)}",
            *(f"  {name}: {count}" for name, count in counts.items() if count),
            *(f"No pages were found in {path}." for path in summary.empty),
            *(f"Unreadable: {error}" for error in summary.errors[:MOST_ERRORS_SHOWN]),
            *([f"... and {unshown} more."] if unshown > 0 else []),
            f"Results: {out / 'documents.jsonl'} and {out / 'report.html'}",
        ]
    )


@app.command()
def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", readable=False)],
    tags: Annotated[bool, typer.Option("--tags", help="Print the LayoutQT text.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
    frame: Annotated[int, typer.Option(min=1, help="The page of the file.")] = 1,
    model: common.Model = None,
    fields: Fields = None,
    engine: common.Engine = None,
    language: common.Language = None,
    device: common.Device = None,
) -> None:
    """Show one page's words, cells and labels."""
    keep_to_one_thread()
    settings = common.start(
        model=model,
        fields=fields,
        engine=engine,
        language=language,
        device=device,
        workers=1,
        pdf=False,
    )
    from intake.local.inspection import as_table, inspect_page

    page = inspect_page(file, frame, settings)
    if as_json:
        typer.echo(json.dumps(page))
    else:
        echo(page["tags"] if tags else as_table(page))


@app.command()
def separator(
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .pdf, .png or .tif.")] = Path(
        "separator.pdf"
    ),
    class_: Annotated[
        str | None, typer.Option("--class", help="The next document's class.")
    ] = None,
    case: Annotated[str | None, typer.Option(help="The next document's case number.")] = None,
) -> None:
    """Make a separator sheet to print."""
    from intake.outputs.separator import write_separator

    write_separator(out, class_, case)
    echo(f"Wrote {out}")


@app.command()
def demo(out: Annotated[Path, typer.Option(metavar="DIR")] = Path("intake-demo")) -> None:
    """Generate a few pages of mail and run them."""
    from intake.demo import write_demo_scans

    write_demo_scans(out / "scans")
    run([out / "scans"], out / "results", overwrite=True)
