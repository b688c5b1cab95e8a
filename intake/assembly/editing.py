"""What each action does to a batch's rulings and corrections."""

from collections.abc import Iterable, Sequence

from intake.assembly.events import (
    Approve,
    Classify,
    Decision,
    Edit,
    MarkBlank,
    Merge,
    Move,
    Replace,
    Split,
)
from intake.assembly.grouping import Group, composed
from intake.assembly.rules import Rules
from intake.assembly.state import Correction, Draft, Ruling
from intake.contract import Position, Review


class RefusedError(Exception):
    """A decision that can't be applied. The message is for the operator."""


class Editor:
    """A document that is changed loses its approval, and waits for a new one."""

    def __init__(self, draft: Draft, rules: Rules, decision: Decision, groups: list[Group]) -> None:
        self._draft, self._rules, self._decision, self._groups = draft, rules, decision, groups
        self._indexes = {page: n for n, group in enumerate(groups) for page in group.pages}
        self._settled = {page for group in groups if group.ruling for page in group.ruling.settled}

    def apply(self, action: Edit | Approve) -> None:
        if isinstance(action, Approve):
            self._approve(action.pages)
            return
        index = self._index(action.page)
        group = self._release(index)
        match action:
            case Split():
                self._split(index, action.page)
            case Merge():
                self._merge(index)
            case Move():
                self._move(group, action)
            case Classify():
                self._rule(group, group.pages, action.class_)
            case MarkBlank() | Replace():
                self._draft.corrections[action.page] = self._correction(action)
                self._rule(group, group.pages)

    def _index(self, page: Position) -> int:
        if page not in self._indexes:
            raise RefusedError("The batch has no such page.")
        return self._indexes[page]

    def _release(self, index: int) -> Group:
        if ruling := self._groups[index].ruling:
            self._draft.rulings[ruling.pages[0]] = None
        return self._groups[index]

    def _rule(
        self,
        group: Group,
        pages: Sequence[Position],
        class_: str | None = None,
        approved: bool = False,
    ) -> None:
        decision, earlier = self._decision, group.ruling
        changed = not approved or bool(earlier and earlier.review.changed)
        self._draft.rulings[pages[0]] = Ruling(
            pages=tuple(pages),
            rank=group.rank,
            class_=class_ or _class_of(group),
            settled=tuple(page for page in pages if approved or page in self._settled),
            version=decision.version,
            review=Review(
                operator=decision.operator, at=decision.at, approved=approved, changed=changed
            ),
        )

    def _approve(self, pages: Iterable[Position]) -> None:
        chosen = [self._groups[index] for index in sorted({*map(self._index, pages)})]
        for group, shown in zip(chosen, composed(self._draft, self._rules, chosen), strict=True):
            if not (shown.review and shown.review.approved):
                self._release(self._indexes[group.pages[0]])
                self._rule(group, group.pages, shown.class_, approved=True)
        if not self._draft.changes.rulings:
            raise RefusedError("It is approved already.")

    def _split(self, index: int, page: Position) -> None:
        group, following = self._groups[index], self._groups[index + 1 : index + 2]
        if not (cut := group.pages.index(page)):
            raise RefusedError("This page starts a document already.")
        rank = tuple(page)
        if rank <= group.rank or any(rank >= other.rank for other in following):
            rank = (*group.rank, -self._decision.version)  # Right after it, whatever was moved.
        self._settled.add(page)
        self._rule(group, group.pages[:cut])
        self._rule(Group(rank, ()), group.pages[cut:])

    def _merge(self, index: int) -> None:
        if not index:
            raise RefusedError("No document comes before this one.")
        first, second = self._release(index - 1), self._groups[index]
        self._settled.add(second.pages[0])
        self._rule(first, first.pages + second.pages, _class_of(first) or _class_of(second))

    def _move(self, source: Group, move: Move) -> None:
        if move.target == move.page:
            raise RefusedError("The page is there already.")
        target = self._release(self._index(move.target))
        pages = [page for page in target.pages if page != move.page]
        pages.insert(pages.index(move.target) + (move.side == "after"), move.page)
        if tuple(pages) == target.pages:
            raise RefusedError("The page is there already.")
        self._settled.add(move.page)
        self._rule(target, pages)
        if target is not source and (left := [page for page in source.pages if page != move.page]):
            self._rule(source, left)

    def _correction(self, action: MarkBlank | Replace) -> Correction:
        earlier = self._draft.corrections.get(action.page) or Correction()
        current = self._draft.corrected(action.page)
        if isinstance(action, Replace):
            reading = action.reading.but(envelope=current.envelope, frame_count=current.frame_count)
            return Correction(
                reading=reading, blank=earlier.blank if action.verb == "rotate" else None
            )
        if current.page.error or current.page.separator:
            raise RefusedError("Neither a separator nor an unreadable page can be a blank.")
        if current.page.blank == action.blank:
            raise RefusedError("The page is marked so already.")
        return earlier.but(blank=action.blank)


def _class_of(group: Group) -> str | None:
    return group.ruling.class_ if group.ruling else None
