"""The command that deletes from the service's store."""

from typing import Annotated, Literal

import typer

from intake.cli import common
from intake.cli.common import counted, echo, wait_for
from intake.errors import IntakeError

app = typer.Typer()

# The noun and the explanation for each value of --include.
KEEP_REASONS = {
    "held": ("batch", "with documents that are held for review"),
    "unreviewed": ("batch", "with documents that await review"),
    "rejected": ("rejected file", "with pages that are in no document"),
    "shared": ("original file", "with pages of other documents"),
}


@app.command()
def delete(
    document: Annotated[
        str | None, typer.Option(metavar="ID", help="One document's pages.")
    ] = None,
    older_than: Annotated[
        float | None, typer.Option(metavar="DAYS", min=0, help="Batches unchanged for so long.")
    ] = None,
    include: Annotated[
        list[Literal["held", "unreviewed", "rejected", "shared"]] | None,
        typer.Option(help="Also delete what is kept for this reason. May be repeated."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would be deleted, and change nothing.")
    ] = False,
) -> None:
    """Delete stored files, for good."""
    if (document is None) == (older_than is None):
        raise IntakeError("Give either --document or --older-than.")
    settings = common.start()
    from intake.service.deletion import delete_document
    from intake.service.deletion_by_age import delete_expired_batches

    if older_than is None:
        report = wait_for(delete_document(settings, document or "", include or (), dry_run))
        summary = counted(report.page_count, "page")
    else:
        report = wait_for(delete_expired_batches(settings, older_than, include or (), dry_run))
        summary = counted(len(report.batches), "batch")
        summary += f" and {counted(len(report.files), 'rejected file')}" if report.files else ""
    if dry_run:
        _print_section(f"Would delete {summary}.", report.batches + report.files)
    else:
        echo(f"Deleted {summary}.")
    for reason, items in report.kept.items():
        noun, explanation = KEEP_REASONS[reason]
        heading = (
            f"{'Would keep' if dry_run else 'Kept'} {counted(len(items), noun)} {explanation}."
        )
        _print_section(f"{heading} To delete anyway, add --include {reason}.", items)


def _print_section(heading: str, items: list[str]) -> None:
    echo("\n  ".join([heading, *items]))
