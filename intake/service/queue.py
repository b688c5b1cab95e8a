"""The store's two lists of closed batches: those with doubts, and those that were reviewed."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, Self

from intake.assembly.grouping import documents_of
from intake.assembly.rules import ModelFacts, Rules
from intake.assembly.state import Batch
from intake.bundles import MANIFEST
from intake.contract import Document, InBatch, Review, ReviewReason
from intake.service.records import archived_version
from intake.store import Store

QUEUE, REVIEWED = "queue", "reviewed"


class Overview(InBatch):
    """A batch as a line of the queue. It holds no text of any page."""

    format_version: Literal[1] = 1
    closed_at: float
    pages: int
    documents: int
    doubtful: tuple[str, ...]  # Their ids.
    reasons: dict[ReviewReason, int]
    latest: Review | None

    @classmethod
    def of(cls, batch: InBatch, closed_at: float, documents: Sequence[Document]) -> Self:
        reasons = Counter(reason for each in documents for reason in each.review_reasons)
        reviews = (each.review for each in documents if each.review)
        return cls(
            stream=batch.stream,
            batch=batch.batch,
            closed_at=closed_at,
            pages=sum(len(each.pages) for each in documents),
            documents=len(documents),
            doubtful=tuple(each.id for each in documents if each.needs_review),
            reasons=dict(reasons.most_common()),
            latest=max(reviews, key=lambda review: review.at, default=None),
        )


def note_batch(batch: Batch, rules: Rules, store: Store) -> None:
    """Does nothing for a former owner who wakes up with an old version."""
    progress, key = batch.progress, batch.progress.batch_key
    overview = Overview.of(progress, progress.closed_at or 0, documents_of(batch, rules))
    if (archived_version(key, store) or 0) > progress.version:
        return
    if progress.decisions:
        store.put(f"{REVIEWED}/{key}.json", overview.encoded())
    if overview.doubtful:
        store.put(f"{QUEUE}/{key}.json", overview.encoded())
    else:
        store.remove(f"{QUEUE}/{key}.json")


def stored_rules(model: str, store: Store) -> Rules:
    """Enough for a closed batch, without fetching the bundle's networks."""
    return ModelFacts.model_validate_json(store.get(f"bundles/{model}/{MANIFEST}")).rules()
