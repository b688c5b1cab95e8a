"""The publish stage: a document's files are stored before anyone is told of it."""

from pathlib import Path
from tempfile import TemporaryDirectory

import structlog
from pydantic import ValidationError

from intake.contract import Document
from intake.store import Store, pdf_key


def with_pdf(document: Document, store: Store) -> Document:
    """Builds the PDF, unless it is there already or the pages were read without their images."""
    if document.status == "withdrawn" or any(
        page.words and not page.image for page in document.pages
    ):
        return document
    from intake.outputs.pdf import build_pdf

    key = pdf_key(document)
    if not store.size(key):
        with TemporaryDirectory() as scratch:
            try:
                store.upload(key, build_pdf(document, store, Path(scratch)))
            except OSError as error:  # A failed write names no file, so the full disk is unknown.
                error.filename = error.filename or scratch
                raise
    return document.but(pdf=key)


def with_pdf_or_doubt(document: Document, store: Store) -> Document:
    """Page files that are gone or damaged cost the PDF, but not the document."""
    from pikepdf import PdfError

    try:
        return with_pdf(document, store)
    except (FileNotFoundError, PdfError, ValidationError) as error:
        structlog.get_logger().error("no PDF", document=document.id, cause=type(error).__name__)
        return document.but(needs_review=True, review_reasons=(*document.review_reasons, "no_pdf"))
