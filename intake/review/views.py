"""The pages as HTML. Every value is escaped, so scanned text stays text."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse

from intake.assembly.decisions import undoable
from intake.assembly.state import Entry
from intake.contract import Document, Position, ReviewReason
from intake.outputs.report import REASONS
from intake.review.desk import Snapshot
from intake.templates import html_templates

SHORT_REASONS: dict[ReviewReason, str] = {
    "uncertain_split": "Check the split",
    "uncertain_class": "Check the class",
    "unknown_class": "Unknown kind",
    "unreadable_page": "Unreadable page",
    "no_text": "No text found",
    "illegible_text": "Illegible writing",
    "no_content": "No content",
    "duplicate_page": "Scanned twice",
    "missing_page": "Page missing",
    "batch_incomplete": "Batch never ended",
    "page_count_mismatch": "Page count differs",
    "no_pdf": "No PDF",
    "awaiting_approval": "Changed",
}
DEEDS = {
    "split": "Split at {}",
    "merge": "Merged the document of {} into the one before",
    "classify": "Changed the class at {}",
    "move": "Moved {}",
    "blank": "Changed the blank mark of {}",
    "rotate": "Turned {}",
    "rescan": "Replaced {} with a rescan",
    "approve": "Approved the document of {}",
    "undo": "Undid the decision on {}",
}
HISTORY_SHOWN = 200


def deed(entry: Entry, numbers: dict[Position, int]) -> str:
    if len(entry.pages) > 1:
        verb = "Undid approving" if entry.verb == "undo" else "Approved"
        return f"{verb} {len(entry.pages)} documents"
    number = numbers.get(entry.pages[0])
    return DEEDS[entry.verb].format(f"page {number}" if number else "a deleted page")


_templates = html_templates("intake.review", "templates")
_templates.globals |= {"reasons": REASONS, "short_reasons": SHORT_REASONS, "deed": deed}
_templates.filters |= {
    "percent": lambda share: f"{share:.0%}",
    "iso": lambda seconds: datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    "file_name": lambda key: key.rpartition("/")[2],
}


def page(template: str, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(_templates.get_template(template).render(values), status)


def accepts_html(request: Request) -> bool:
    return request.method == "GET" and "text/html" in request.headers.get("accept", "")


def unsure_pages(snapshot: Snapshot) -> Iterator[Position]:
    """The pages that are largely to blame for a doubtful split: its own, and the one after it."""
    rulings = filter(None, snapshot.batch.rulings.values())
    settled = {page for ruling in rulings for page in ruling.settled}
    least_doubt, after_doubt = (1 - snapshot.rules.least_split_confidence) / 3, False
    for document in snapshot.documents:
        chances = [(p.position, p.first_page) for p in document.pages if p.first_page is not None]
        doubted = "uncertain_split" in document.review_reasons
        for position, chance in chances if doubted else chances[:after_doubt]:
            if min(chance, 1 - chance) > least_doubt and position not in settled:
                yield position
        after_doubt = doubted


def _changed(now: Snapshot, seen: Snapshot | None) -> list[Document]:
    """The documents that look different from those on the operator's screen."""
    if not seen or seen.numbers != now.numbers:
        return now.documents
    before = {document.pages[0].position: document for document in seen.documents}
    marks = {*unsure_pages(seen)} ^ {*unsure_pages(now)}
    return [
        document
        for document in now.documents
        if before.get(document.pages[0].position) != document
        or any(page.position in marks for page in document.pages)
    ]


def batch_values(snapshot: Snapshot, seen: Snapshot | None = None) -> dict[str, Any]:
    batch, documents = snapshot.batch, snapshot.documents
    latest = sorted(batch.history, reverse=True)[:HISTORY_SHOWN]
    undo = undoable(batch.history)
    return {
        "batch": batch.progress,
        "documents": documents,
        "drawn": _changed(snapshot, seen),
        "numbers": snapshot.numbers,
        "doubtful": sum(document.needs_review for document in documents),
        "unsure": set(unsure_pages(snapshot)),
        "verdicts": batch.verdicts,
        "classes": sorted({*snapshot.rules.classes, *(d.class_ for d in documents if d.class_)}),
        "history": [batch.history[number] for number in latest],
        "undo": batch.history[undo] if undo else None,
    }
