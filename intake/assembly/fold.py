"""The fold: `(batch, event) -> outcome`. It reads no clock, does no I/O and changes no argument.

An event that comes again changes nothing, so a log may be replayed from any earlier point.
"""

import math

from intake.assembly import admission, decisions, grouping
from intake.assembly.documents import withdraw
from intake.assembly.events import Decision, Deletion, Event, Reading, Timeout
from intake.assembly.receipts import make_receipt
from intake.assembly.rules import Outcome, Rules
from intake.assembly.splitting import Splitter
from intake.assembly.state import Batch, Cursor, Draft, Progress
from intake.contract import Page


def new_batch(first: Reading) -> Batch:
    """The batch keeps its first reading's model, so that only like summaries are compared."""
    stream, batch = first.envelope.stream, first.envelope.batch
    progress = Progress(
        stream=stream, batch=batch, model=first.model, model_splits=first.model_splits
    )
    return Batch(progress.but(hold=first.hold))


def fold(
    batch: Batch, event: Event, rules: Rules, time: float = 0, window: float = math.inf
) -> Outcome:
    """`time` is the event's in the log. A closed batch takes pages for `window` seconds more."""
    draft, outcome = Draft(batch), Outcome()
    match event:
        case Reading():
            _take(draft, outcome, event, rules, time, window)
        case Timeout() if _has_timed_out(batch.progress, event):
            _close(draft, outcome, rules, time)
        case Deletion():
            _delete(draft, outcome, event, rules)
        case Decision():
            try:
                outcome.documents = decisions.decide(draft, event, rules)
            except decisions.RefusedError as refusal:
                return Outcome(refusal=str(refusal))
            outcome.receipt = make_receipt(draft)
    if draft.progress is not batch.progress:
        draft.update(version=batch.progress.version + 1)
        outcome.changes = draft.changes
    return outcome


def _take(
    draft: Draft, outcome: Outcome, reading: Reading, rules: Rules, time: float, window: float
) -> None:
    closed_at = draft.progress.closed_at
    expired = closed_at is not None and time - closed_at > window
    earliest_change = admission.admit(draft, reading, expired, outcome.rejections)
    if earliest_change is None:
        return
    if closed_at is not None or earliest_change < draft.progress.cursor.next:
        # Split again from the start. Only documents that come out differently are revised.
        draft.update(cursor=Cursor(), closed_at=None)
    Splitter(draft, rules, outcome.documents).advance()
    progress = draft.progress
    if progress.last is not None and progress.cursor.next.seq > progress.last:
        _close(draft, outcome, rules, time)


def _has_timed_out(progress: Progress, timeout: Timeout) -> bool:
    return progress.closed_at is None and timeout.version == progress.version


def _close(draft: Draft, outcome: Outcome, rules: Rules, time: float) -> None:
    Splitter(draft, rules, outcome.documents).finish()
    if draft.progress.decisions:
        outcome.documents += grouping.republish(draft, rules)
    for position in sorted(draft.editions):
        if not draft.readings.get(position):
            outcome.documents += withdraw(draft, position)
    draft.update(closed_at=time)
    if draft.progress.doubted_since is None:
        draft.update(doubted_since=draft.progress.version)
    outcome.receipt = make_receipt(draft)


def _delete(draft: Draft, outcome: Outcome, deletion: Deletion, rules: Rules) -> None:
    readings = [draft.readings.get(position) for position in deletion.positions]
    if not (doomed := [reading for reading in readings if reading and not reading.deleted]):
        return
    for reading in doomed:
        draft.readings[reading.position] = Reading(
            envelope=reading.envelope.but(source=None, meta={}),
            frame_count=reading.frame_count,
            page=Page(seq=reading.page.seq, frame=reading.page.frame, sha256=reading.page.sha256),
            model=reading.model,
            deleted=True,
        )
        outcome.documents += withdraw(draft, reading.position)
    decisions.forget(draft, [reading.position for reading in doomed])
    if draft.progress.closed_at is None:
        draft.update(cursor=Cursor())
        return
    if draft.progress.decisions or draft.progress.hold:
        outcome.documents += grouping.republish(draft, rules)
    outcome.receipt = make_receipt(draft)
