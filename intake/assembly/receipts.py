"""The receipt that closes a batch."""

from itertools import pairwise

from intake.assembly.state import Draft
from intake.contract import DocumentReference, Receipt, document_id

MOST_RANGES = 1000


def make_receipt(draft: Draft) -> Receipt:
    draft.update(receipts=draft.progress.receipts + 1)
    return receipt_of(draft)


def receipt_of(draft: Draft) -> Receipt:
    progress = draft.progress
    pages = [draft.corrected(each.position).page for each in draft.in_order() if each.frame_count]
    seqs = sorted(seq for seq, file in draft.files.items() if file)
    gaps = [(a + 1, b - 1) for a, b in pairwise([0, *seqs]) if b - a > 1]
    in_gaps = sum(last - first + 1 for first, last in gaps) + progress.frames_due
    missing = max(in_gaps, shortfall(draft))
    return Receipt(
        stream=progress.stream,
        batch=progress.batch,
        revision=progress.receipts,
        complete=progress.last is not None and not missing,
        expected=_expected(draft),
        received=len(pages),
        blank=sum(page.blank for page in pages),
        separators=sum(page.separator for page in pages),
        unreadable=sum(page.error is not None for page in pages),
        missing=missing,
        missing_seqs=tuple(gaps[:MOST_RANGES]),
        documents=tuple(
            DocumentReference(id=document_id(progress, start), revision=edition.revision)
            for start, edition in sorted(draft.editions.items())
            if edition and edition.digest
        ),
        held=sum(edition.held for edition in draft.editions.values() if edition),
    )


def shortfall(draft: Draft) -> int:
    """How many fewer pages came than the operator counted; negative if more did."""
    expected = _expected(draft)
    return 0 if expected is None else expected - draft.progress.pages


def _expected(draft: Draft) -> int | None:
    counts = (reading.envelope.expected for reading in reversed(draft.in_order()))
    return next((count for count in counts if count is not None), None)
