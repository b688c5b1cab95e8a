"""A run of pages as a document, and its revisions."""

import hashlib
import math
from collections.abc import Iterable, Sequence

import numpy as np

from intake.assembly.events import Cue, Reading
from intake.assembly.paper import misses_a_page
from intake.assembly.receipts import shortfall
from intake.assembly.rules import Rules
from intake.assembly.state import Draft, Edition, Progress, Ruling, following
from intake.contract import Document, Page, Position, ReviewReason, document_id

FIRST_PAGE_WEIGHT = 0.7  # Of the class. The other pages share the rest.


def publish(draft: Draft, document: Document) -> list[Document]:
    """The next revision, unless the last one says the same or the document is held."""
    start = document.pages[0].position
    if draft.progress.hold and document.needs_review:
        # What went out before must not stand, or a page could be in two documents.
        withdrawn = withdraw(draft, start)
        edition = draft.editions.get(start) or Edition(revision=0, digest=None)
        draft.editions[start] = edition.but(held=True)
        return withdrawn
    digest = digest_of(document)
    latest = draft.editions.get(start)
    if latest and latest.digest == digest:
        return []
    revision = latest.revision + 1 if latest else 1
    draft.editions[start] = Edition(revision=revision, digest=digest)
    return [document.but(revision=revision)]


def digest_of(document: Document) -> str:
    return hashlib.sha256(document.but(revision=0, pdf=None).encoded()).hexdigest()[:32]


def withdraw(draft: Draft, start: Position) -> list[Document]:
    """A revision that ends the document at `start`, if there is a current one."""
    edition = draft.editions.get(start)
    if edition and edition.held:
        draft.editions[start] = edition.but(held=False)
    if not edition or not edition.digest:
        return []
    draft.editions[start] = Edition(revision=edition.revision + 1, digest=None)
    return [withdrawal(draft.progress, start, edition.revision + 1)]


def withdrawal(progress: Progress, start: Position, revision: int) -> Document:
    return _bare(progress, start).but(revision=revision, status="withdrawn")


def _bare(progress: Progress, start: Position) -> Document:
    return Document(
        id=document_id(progress, start),
        revision=0,
        stream=progress.stream,
        batch=progress.batch,
        model=progress.model,
    )


def compose(
    draft: Draft,
    rules: Rules,
    readings: Sequence[Reading],
    end: Position | None,
    certainty: float,
    ruling: Ruling | None = None,
) -> Document:
    """`end` is where the next document starts, and `certainty` the probability that it does."""
    pages = [_page(draft, reading) for reading in readings]
    content = [reading for reading in readings if reading.labels]
    cue = _cue(readings)
    given = (ruling and ruling.class_) or cue.class_
    class_, class_confidence = (given, 1.0) if given else _classify(content, rules)
    settled = set(ruling.settled if ruling else ())
    chances = [
        page.first_page
        for page in pages
        if page.first_page is not None and page.position not in settled
    ]
    split_confidence = certainty * math.prod(max(chance, 1 - chance) for chance in chances)
    doubts: dict[ReviewReason, bool] = {
        "uncertain_split": split_confidence < rules.least_split_confidence,
        "uncertain_class": bool(content) and class_confidence < rules.least_class_confidence,
        "unknown_class": not given and any(r.labels and r.labels.unfamiliar for r in content[:1]),
        "unreadable_page": any(page.error for page in pages),
        "no_text": any(not reading.page.text for reading in content),
        "illegible_text": any(page.illegible for page in pages),
        "no_content": not content,
        "duplicate_page": any(draft.verdict(page.position).duplicate for page in pages),
        "missing_page": _borders_a_gap(draft, readings, end)
        or misses_a_page([reading.numbering for reading in content]),
        "batch_incomplete": end is None and draft.progress.last is None,
        "page_count_mismatch": end is None and shortfall(draft) != 0,
        "awaiting_approval": ruling is not None,
    }
    if ruling and ruling.review.approved:
        doubts = {}
    return _bare(draft.progress, readings[0].position).but(
        class_=class_,
        confidence=round(split_confidence * class_confidence, 3),
        split_confidence=round(split_confidence, 3),
        class_confidence=round(class_confidence, 3),
        needs_review=any(doubts.values()),
        review_reasons=tuple(reason for reason, holds in doubts.items() if holds),
        case=cue.case,
        meta=readings[0].envelope.meta,
        pages=tuple(pages),
        fields=tuple(
            field.but(page=number)
            for number, reading in enumerate(readings, 1)
            for field in reading.fields
        ),
        review=ruling.review if ruling else None,
    )


def next_first_page(draft: Draft, following: Iterable[Position]) -> float:
    """The model's belief that the next content page is a first, though it be deleted since."""
    verdicts = filter(None, map(draft.verdicts.get, following))
    return next((each.first_page for each in verdicts if each.first_page is not None), 1)


def _page(draft: Draft, reading: Reading) -> Page:
    verdict = draft.verdict(reading.position)
    return reading.page.but(side=verdict.side, first_page=verdict.first_page)


def _cue(readings: Sequence[Reading]) -> Cue:
    """What the barcodes up to the first content page say. A later one outranks an earlier."""
    said: dict[str, str] = {}
    for reading in readings:
        if reading.cue:
            said |= reading.cue.model_dump(exclude_none=True)
        if reading.labels:
            break
    return Cue(**said)


def _classify(content: Sequence[Reading], rules: Rules) -> tuple[str | None, float]:
    if not content:
        return None, 0
    scores = np.array([reading.labels.class_scores for reading in content if reading.labels])
    pooled = scores[0]
    if len(scores) > 1:
        pooled = FIRST_PAGE_WEIGHT * pooled + (1 - FIRST_PAGE_WEIGHT) * scores[1:].mean(0)
    return rules.classes[pooled.argmax()], float(1 / np.exp(pooled - pooled.max()).sum())


def _borders_a_gap(draft: Draft, readings: Sequence[Reading], end: Position | None) -> bool:
    """A lost page may have been this document's, whether it lay before, inside or after it."""
    after, last = following(readings[-1]), draft.progress.last
    if end is None and (last is None or after.seq > last):
        gap_after = after.frame > 1
    else:
        gap_after = not draft.readings.get(after)
    return gap_after or any(draft.verdict(reading.position).after_gap for reading in readings)
