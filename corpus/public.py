"""Manifests that make streams of public sets which come without one."""

import csv
import os
from collections.abc import Iterable
from pathlib import Path

from intake.training.manifests import read_manifest


def write_contracts(contracts: Path, folder: Path) -> None:
    """Each PDF is a document. Every third, in name order, is held out."""
    if not (files := sorted(contracts.glob("*.pdf"))):
        raise SystemExit(f"{contracts} holds no PDF files.")
    _write(folder, ((file, "train" if n % 3 else "val") for n, file in enumerate(files, 1)))


def write_invoices(rvl_cdip: Path, folder: Path) -> None:
    """RVL-CDIP's invoices as one-page documents: real tables that do not run on.

    A third of the training pages is enough. More teach the model to cut long tables apart.
    """
    entries = [e for e in read_manifest(rvl_cdip) if e.class_ == "invoice" and not e.held_out]
    _write(folder, ((entry.file, "train") for entry in entries[::3]))


def _write(folder: Path, files: Iterable[tuple[Path, str]]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rows = [(os.path.relpath(f.resolve(), folder.resolve()), f.stem, split) for f, split in files]
    with (folder / "pages.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("file", "document", "split"), *rows])
