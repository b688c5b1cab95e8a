"""A closed batch's documents: operators' rulings, and the model's splits for all other pages."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby, takewhile
from typing import NamedTuple

from intake.assembly.documents import compose, next_first_page, publish, withdraw
from intake.assembly.rules import Rules
from intake.assembly.state import Batch, Draft, Ruling
from intake.contract import Document, Position


class Group(NamedTuple):
    rank: tuple[int, ...]
    pages: tuple[Position, ...]
    ruling: Ruling | None = None


def model_starts(draft: Draft) -> tuple[Position, ...]:
    """Until the first decision, the batch's documents are the model's."""
    if draft.progress.decisions:
        return draft.progress.cursor.starts
    editions = sorted(draft.editions.items())
    return tuple(start for start, each in editions if each and (each.digest or each.held))


def groups(draft: Draft) -> list[Group]:
    """Every page that has not been deleted is in exactly one."""
    pages = [each.position for each in draft.in_order() if each.frame_count and not each.deleted]
    rulings = [ruling for ruling in draft.rulings.values() if ruling]
    owners = {page: ruling for ruling in rulings for page in ruling.pages}
    starts = set(model_starts(draft))
    # Each ruled page, with the late pages that follow it into its document.
    led = {page: [page] for page in pages if page in owners}
    spans = [list(span) for _, span in groupby(pages, owners.__contains__)]
    found: list[Group] = []
    for before, span, after in zip([[], *spans], spans, [*spans[1:], []], strict=False):
        if span[0] in owners:
            continue
        late = []
        if before:
            ruling = owners[before[-1]]
            inside = bool(after) and owners[after[0]] is ruling
            late = _joining(draft, span, ruling, () if inside else starts)
            led[before[-1]] += late
        found += _split(span[len(late) :], starts)
    for ruling in rulings:
        if own := tuple(page for ruled in ruling.pages for page in led.get(ruled, ())):
            found.append(Group(ruling.rank, own, ruling))
    return sorted(found, key=lambda group: (group.rank, group.pages))


def _joining(
    draft: Draft, span: Sequence[Position], ruling: Ruling, starts: Collection[Position]
) -> list[Position]:
    """A page that the operator saw and left out stays out, whatever the model now says.

    So does a barcode or an unopened file, which forces a split and is no guess of the model's.
    """

    def joins(page: Position) -> bool:
        reading = draft.reading(page)
        forces_split = reading.cue or reading.unopened_file
        return reading.arrived > ruling.version and not forces_split and page not in starts

    return list(takewhile(joins, span))


def _split(span: Sequence[Position], starts: Collection[Position]) -> Iterator[Group]:
    cuts = [index for index, page in enumerate(span) if not index or page in starts]
    for start, end in zip(cuts, [*cuts[1:], len(span)], strict=False):
        yield Group(tuple(span[start]), tuple(span[start:end]))


def composed(draft: Draft, rules: Rules, wanted: Iterable[Group]) -> Iterator[Document]:
    scanned = [reading.position for reading in draft.in_order() if reading.frame_count]
    for _, pages, ruling in wanted:
        later = range(bisect_right(scanned, max(pages)), len(scanned))
        end = scanned[later[0]] if later else None
        certainty = 1 if ruling else next_first_page(draft, (scanned[index] for index in later))
        if ruling and ruling.pages != pages:  # Nobody has seen it as it is now.
            ruling = ruling.but(review=ruling.review.but(approved=False))
        readings = [draft.corrected(page) for page in pages]
        yield compose(draft, rules, readings, end, certainty, ruling)


def republish(draft: Draft, rules: Rules, unchanged: Collection[Group] = ()) -> list[Document]:
    """New revisions of the documents that differ, and withdrawals of those that are gone."""
    current = groups(draft)
    changed = [group for group in current if group not in unchanged]
    revisions = [new for each in composed(draft, rules, changed) for new in publish(draft, each)]
    for start in sorted({*draft.editions} - {group.pages[0] for group in current}):
        revisions += withdraw(draft, start)
    return revisions


def documents_of(batch: Batch, rules: Rules, only: Iterable[Group] | None = None) -> list[Document]:
    """The current documents of a closed batch, held ones too, without their PDFs."""
    draft = Draft(batch)
    return [
        document.but(revision=edition.revision)
        if (edition := batch.editions.get(document.pages[0].position))
        else document
        for document in composed(draft, rules, groups(draft) if only is None else only)
    ]
