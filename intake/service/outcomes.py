"""Applies an event to a batch, and turns the outcome into Kafka messages and archives."""

from intake.assembly.events import Event, Reading
from intake.assembly.fold import fold
from intake.assembly.rules import Outcome, Rejection, Rules
from intake.assembly.state import Batch
from intake.contract import Document, Receipt
from intake.kafka.clients import LARGEST_VALUE, Outgoing
from intake.kafka.fitting import fitted
from intake.kafka.headers import RejectedError, headers_of
from intake.service.bundles import Bundles
from intake.service.context import Context
from intake.service.queue import note_batch
from intake.service.records import archive
from intake.store import Store, file_key, record_key

SECONDS_PER_DAY = 86_400


def apply_event(
    context: Context, bundles: Bundles, batch: Batch, event: Event, timestamp: float
) -> Outcome:
    """Fold `event` into `batch` in place. `timestamp` is the event's log append time."""
    model = batch.progress.model
    if isinstance(event, Reading) and event.model != model:
        event = bundles.relabelled(event, model)
    late_seconds = context.settings.late_days * SECONDS_PER_DAY
    outcome = fold(batch, event, bundles.rules(model), timestamp, late_seconds)
    if outcome.changes:
        batch.apply(outcome.changes)
    return outcome


def build_messages(context: Context, outcome: Outcome) -> list[Outgoing]:
    """The messages for `intake.assembled`, with the receipt last, and for `intake.rejected`."""
    results: list[Document | Receipt] = [*outcome.documents, *filter(None, [outcome.receipt])]
    return [
        *(_build_result_message(context, result) for result in results),
        *(_build_rejection_message(context, rejection) for rejection in outcome.rejections),
    ]


def archive_batch(batch: Batch, rules: Rules, store: Store) -> None:
    """Write the review queue first: once the archive exists, a replay changes nothing."""
    note_batch(batch, rules, store)
    archive(batch, store)


def _build_result_message(context: Context, result: Document | Receipt) -> Outgoing:
    value = fitted(result, context.store, record_key(result, "draft"))
    kind = b"document" if isinstance(result, Document) else b"receipt"
    return context.to("assembled", result.batch_key, value, [("kind", kind)])


def _build_rejection_message(context: Context, rejection: Rejection) -> Outgoing:
    reading, store = rejection.reading, context.store
    key = file_key(reading.batch_key, reading.page.sha256)
    size = store.size(key) if reading.frame_count else None
    value, extra_headers = b"", {}
    if size and size <= LARGEST_VALUE:
        value = store.get(key)
    elif size is not None:
        extra_headers = {"uri": key}
    error = RejectedError(rejection.reason, rejection.detail)
    return context.rejection(error, value, headers_of(reading.envelope, **extra_headers))
