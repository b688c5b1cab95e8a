"""python -m corpus: writes the manifests that the shipped labeller needs beside the public ones."""

from pathlib import Path

import typer

from corpus.filings import filings
from corpus.mail import write_mail
from corpus.public import write_contracts, write_invoices

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)


@app.command()
def mail(out: Path, pages: int = 1050, seed: int = 0) -> None:
    """Write generated business mail and its pages.csv."""
    write_mail(out, pages, seed)


@app.command("filings")
def court_filings(out: Path, pages: int = 300, seed: int = 0) -> None:
    """Write generated court filings in Portuguese and their pages.csv."""
    write_mail(out, pages, seed, filings)


@app.command()
def streams(data: Path, out: Path) -> None:
    """Write OUT/contracts/pages.csv and OUT/invoices/pages.csv for the public scans in DATA."""
    write_contracts(data / "contracts", out / "contracts")
    write_invoices(data / "rvl-cdip", out / "invoices")


app()
