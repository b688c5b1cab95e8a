"""Reviewed batches as training data, from an output folder or the service's store."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from intake.assembly.grouping import documents_of
from intake.assembly.rules import Rules
from intake.assembly.state import Batch
from intake.contract import Document, Page
from intake.errors import IntakeError
from intake.review.results import Results
from intake.run_files import REVIEW
from intake.service.queue import REVIEWED, stored_rules
from intake.service.records import unarchive
from intake.settings import MODELS
from intake.store import MARK, Store


@dataclass(frozen=True)
class ReviewedPage:
    """`layout` is the page's words as JSON. A page that could not be read has no files."""

    layout: bytes | None
    thumbnail: bytes | None
    blank: bool
    separator: bool


@dataclass(frozen=True)
class ReviewedDocument:
    """Only of an `approved` one has an operator said that its pages and its class are right."""

    id: str
    class_: str | None
    approved: bool
    changed: bool
    pages: tuple[ReviewedPage, ...]


@dataclass(frozen=True)
class ReviewedBatch:
    stream: str
    batch: str
    documents: tuple[ReviewedDocument, ...]


def reviewed_batches(
    path: str | Path, model: Path = MODELS / "labeller"
) -> Iterator[ReviewedBatch]:
    """The batches in which a decision stands. An S3 store is named by a `str`.

    It only reads, so a review may be going on. `model` is for a folder that 0.1.0 made with it.
    """
    store = Store(path)
    for batch, rules in _archived(path, store, model):
        documents = documents_of(batch, rules)
        if any(document.review for document in documents):
            reviewed = tuple(_document(document, store) for document in documents)
            yield ReviewedBatch(batch.progress.stream, batch.progress.batch, reviewed)


def _archived(path: str | Path, store: Store, model: Path) -> Iterator[tuple[Batch, Rules]]:
    if store.size(MARK):
        for key in store.keys(REVIEWED):
            if batch := unarchive(Path(key).stem, store):
                yield batch, stored_rules(batch.progress.model, store)
    elif store.folder:
        rules, own = Results(store.folder, model).rules, Store(store.folder / REVIEW)
        for key in own.keys("archive"):
            if batch := unarchive(Path(key).name, own):
                yield batch, rules
    else:
        raise IntakeError(f"{path} is not the service's store: it has no {MARK}.")


def _document(document: Document, store: Store) -> ReviewedDocument:
    review = document.review
    return ReviewedDocument(
        id=document.id,
        class_=document.class_,
        approved=bool(review and review.approved),
        changed=bool(review and review.changed),
        pages=tuple(_page(page, store) for page in document.pages),
    )


def _page(page: Page, store: Store) -> ReviewedPage:
    layout, thumbnail = (store.find(key) if key else None for key in (page.words, page.thumbnail))
    return ReviewedPage(layout, thumbnail, page.blank, page.separator)
