"""The publish stage, and what else Intake writes for people: PDFs, the report, separator sheets."""
