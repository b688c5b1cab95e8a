"""report.html: one self-contained page of a run's documents, the doubtful ones first."""

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path

from intake.contract import Document, Receipt, ReviewReason
from intake.store import Store
from intake.templates import html_templates

REASONS: dict[ReviewReason, str] = {
    "uncertain_split": "Unsure where it starts or ends",
    "uncertain_class": "Unsure of the class",
    "unknown_class": "Unlike any class that the model knows",
    "unreadable_page": "A page could not be read",
    "no_text": "A page has marks but no legible text",
    "illegible_text": "A page has writing that could not be read",
    "no_content": "No page has any content",
    "duplicate_page": "A page was scanned twice",
    "missing_page": "A page is missing",
    "batch_incomplete": "The batch never ended",
    "page_count_mismatch": "The page count differs from the operator's",
    "no_pdf": "Its PDF could not be built",
    "awaiting_approval": "Changed, and not approved yet",
}


def write_report(documents: Path, receipts: Sequence[Receipt], store: Store, target: Path) -> None:
    environment = html_templates("intake.outputs")
    environment.filters["inline"] = lambda key: base64.b64encode(store.get(key)).decode()
    environment.filters["percent"] = lambda share: f"{share:.0%}"
    doubtful, settled = _offsets(documents)
    environment.get_template("report.html").stream(
        sections=[
            ("Needs review", len(doubtful), _read(documents, doubtful)),
            ("Ready", len(settled), _read(documents, settled)),
        ],
        receipts=receipts,
        reasons=REASONS,
    ).dump(str(target), "utf-8")


def _offsets(documents: Path) -> tuple[list[int], list[int]]:
    """Only offsets are sorted, so that a long run's documents are never all in memory."""
    doubtful, settled, offset = [], [], 0
    with documents.open("rb") as lines:
        for line in lines:
            document = Document.model_validate_json(line)
            if document.needs_review:
                doubtful.append((document.confidence, offset))
            elif document.status == "current":
                settled.append(offset)
            offset += len(line)
    return [offset for _, offset in sorted(doubtful)], settled


def _read(documents: Path, offsets: list[int]) -> Iterator[Document]:
    with documents.open("rb") as lines:
        for offset in offsets:
            lines.seek(offset)
            yield Document.model_validate_json(lines.readline())
