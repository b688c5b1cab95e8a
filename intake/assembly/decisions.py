"""Operators' decisions: which are refused, the history that they leave, and undoing them."""

from collections.abc import Mapping, Sequence

from intake.assembly.editing import Editor, RefusedError
from intake.assembly.events import Approve, Decision, Undo
from intake.assembly.grouping import groups, model_starts, republish
from intake.assembly.rules import Rules
from intake.assembly.state import Draft, Entry, Replaced
from intake.contract import Document, Position

__all__ = ["REOPENED", "STALE", "RefusedError", "decide", "forget", "undoable"]

STALE = "The batch has changed since you saw it."
REOPENED = "Late pages have opened the batch again. It can be reviewed once it has closed."


def decide(draft: Draft, decision: Decision, rules: Rules) -> list[Document]:
    """Revises only the documents that it touches. After a refusal the draft is of no use."""
    progress, action = draft.progress, decision.action
    if progress.closed_at is None:
        raise RefusedError(REOPENED)
    if decision.version != progress.version:
        raise RefusedError(STALE)
    before, replaced = groups(draft), None
    cursor = progress.cursor.but(starts=model_starts(draft))
    draft.update(cursor=cursor, decisions=progress.decisions + 1)
    if isinstance(action, Undo):
        pages = _undo(draft)
    else:
        Editor(draft, rules, decision, before).apply(action)
        pages = action.pages if isinstance(action, Approve) else (action.page,)
        replaced = _replaced(draft)
    draft.history[draft.progress.decisions] = Entry(
        id=decision.id,
        operator=decision.operator,
        at=decision.at,
        verb=action.verb,
        pages=pages,
        replaced=replaced,
    )
    return republish(draft, rules, unchanged=set(before))


def undoable(history: Mapping[int, Entry | None]) -> int | None:
    """The number of the decision that an undo would take back."""
    return max((n for n, entry in history.items() if entry and entry.replaced), default=None)


def _replaced(draft: Draft) -> Replaced:
    rulings, corrections = draft.rulings.parents, draft.corrections.parents
    return Replaced(
        rulings=tuple((key, rulings.get(key)) for key in draft.changes.rulings),
        corrections=tuple((key, corrections.get(key)) for key in draft.changes.corrections),
    )


def _undo(draft: Draft) -> tuple[Position, ...]:
    if (number := undoable(draft.history)) is None:
        raise RefusedError("There is nothing to undo.")
    entry = draft.history[number]
    assert entry and entry.replaced
    draft.rulings.update(entry.replaced.rulings)
    draft.corrections.update(entry.replaced.corrections)
    draft.history[number] = entry.but(undone=True, replaced=None)
    return entry.pages


def forget(draft: Draft, deleted: Sequence[Position]) -> None:
    """Drops what review kept of deleted pages. No undo reaches back past a deletion."""
    for page in draft.corrections.keys() & deleted:
        draft.corrections[page] = None
    for key, ruling in list(draft.rulings.items()):
        if ruling and {*ruling.pages} <= {*deleted}:
            draft.rulings[key] = None
    for number, entry in list(draft.history.items()):
        if entry and entry.replaced:
            draft.history[number] = entry.but(replaced=None)
