"""The fold for pages that come in order and once each, so that finished ones can be let go."""

from collections import deque
from collections.abc import Iterable, Iterator

from intake.assembly.events import Reading
from intake.assembly.fold import fold, new_batch
from intake.assembly.rules import Rules
from intake.assembly.state import Cursor
from intake.contract import Document, Position, Receipt


def assembled(readings: Iterable[Reading], rules: Rules) -> Iterator[Document | Receipt]:
    """Takes whole batches, one after another."""
    batch = None
    held: deque[Reading] = deque()
    alike: dict[object, Reading] = {}
    for reading in readings:
        batch = batch or new_batch(reading)
        outcome = fold(batch, reading, rules)
        assert outcome.changes
        batch.apply(outcome.changes)
        yield from outcome.documents
        if outcome.receipt:
            yield outcome.receipt
            batch, held, alike = None, deque(), {}
            continue
        held.append(reading)
        # From here on only the receipt counts it, so one page can stand for all of its kind.
        while held[0].position < _earliest_needed(batch.progress.cursor):
            done = held.popleft()
            kind = done.page.blank, done.page.separator, bool(done.page.error)
            batch.readings[done.position] = alike.setdefault(kind, done)
            del batch.verdicts[done.position]


def _earliest_needed(cursor: Cursor) -> Position:
    recent = (position for position, _ in cursor.recent)
    return min(filter(None, (cursor.start, cursor.previous, cursor.next, *recent)))
