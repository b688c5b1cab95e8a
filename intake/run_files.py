"""The names of what `intake run` leaves in its output folder."""

RUN, JOURNAL, REPORT = "run.json", "readings.jsonl", "report.html"
DOCUMENTS, RECEIPTS = "documents.jsonl", "batches.jsonl"
REVIEW = "intake-review"  # Operators' decisions.
PENDING = "pending"  # In there while the results don't show them all.
PDFS = "pdfs"
RESULTS = (DOCUMENTS, RECEIPTS, REPORT, PDFS, "pages")
