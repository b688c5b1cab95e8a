"""Checks whether two pages with consecutive printed numbers can belong to one document."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

from intake.layout.marks import NUMBERING, plain_words

UNDECIDED = 0.5  # The first-page probability where evidence conflicts. It causes a review.
MARGIN_LINE_COUNT, HEAD_LINE_COUNT = 3, 8
MIN_WORD_LENGTH = 3
# These thresholds were chosen on the training documents of the mailroom data set.
MIN_SHARED_FRACTION, MIN_SHARED_MARGIN_WORDS = 0.2, 2
MAX_NEW_HEADER_OVERLAP = 0.5
NEGLIGIBLE_PROBABILITY = 0.01
NUMBER_LABEL = r"(?:s?-? ?(?:no|nr|num[bm]er|n[°º]))"
# Only after NUMBER_LABEL can a space separate a prefix from the digits: not in "invoice for 2026".
REFERENCE_VALUE = (
    rf"(?:{NUMBER_LABEL}[ .:#]+(?:[a-z]{{1,3}} )?|[ .:#]+)"
    r"((?:[a-z]+[-/])*[a-z]*\d{3,}[\w/-]*+)(?![.,]\d)"
)
# By priority: the first kind of reference that both pages have decides.
REFERENCE_PATTERNS = (
    re.compile(rf"\b(?:invoice|rechnung|factu?ur[ae]?|fat?tura|faktura){REFERENCE_VALUE}"),
    re.compile(r"\b(?:vat|ust|tva|btw|iva)\b[a-z .:#-]{1,20}?\b[a-z]{0,3} ?(\d{8,})"),
    re.compile(rf"\b(?:account|customer|kunden){REFERENCE_VALUE}"),
)
COMPANY_LINE = re.compile(
    r"((?:\S+ ){1,5})(?:ltd|limited|plc|inc|llc|llp|corp|gmbh|ag|b\.?v|s\.a|s\.?r\.?l|sarl)\.?"
)


class PageTerms(NamedTuple):
    words: set[str]
    margin_words: set[str]  # Of the first and last lines, which hold the header and the footer.
    first_line_words: set[str]
    company_words: set[str]  # Of the first line in the header that is a company's name.
    references: list[set[str]]  # For each of REFERENCE_PATTERNS.

    @classmethod
    def from_text(cls, text: str) -> Self:
        lines = [line for line in NUMBERING.sub("", text).lower().splitlines() if line.strip()]
        companies = filter(None, map(COMPANY_LINE.fullmatch, lines[:MARGIN_LINE_COUNT]))
        reference_text = "\n".join(lines[:HEAD_LINE_COUNT] + lines[-MARGIN_LINE_COUNT:])
        return cls(
            _collect_words(lines),
            _collect_words(lines[:MARGIN_LINE_COUNT] + lines[-MARGIN_LINE_COUNT:]),
            _collect_words(lines[:1]),
            _collect_words([company[1] for company in companies][:1]),
            [{*pattern.findall(reference_text)} for pattern in REFERENCE_PATTERNS],
        )


def weigh_continuation(previous_text: str, text: str, model_probability: float) -> float:
    """Return the first-page probability of a page whose printed number continues the previous.

    A split takes both the texts and the model. Weaker evidence only sends the document to review.
    """
    previous, page = PageTerms.from_text(previous_text), PageTerms.from_text(text)
    if _has_unrelated_words(previous, page) or _has_other_reference(previous, page):
        return max(model_probability, UNDECIDED)
    if _has_other_company(previous, page):
        return UNDECIDED
    if model_probability > NEGLIGIBLE_PROBABILITY and _has_other_header(previous, page):
        return UNDECIDED
    return 0.0


def _collect_words(lines: Iterable[str]) -> set[str]:
    return {word for line in lines for word in plain_words(line) if len(word) >= MIN_WORD_LENGTH}


def _has_unrelated_words(previous: PageTerms, page: PageTerms) -> bool:
    word_count = min(len(previous.words), len(page.words))
    return (
        len(previous.words & page.words) < MIN_SHARED_FRACTION * word_count
        and len(previous.margin_words & page.margin_words) < MIN_SHARED_MARGIN_WORDS
    )


def _has_other_reference(previous: PageTerms, page: PageTerms) -> bool:
    pairs = zip(previous.references, page.references, strict=True)
    return next((first.isdisjoint(second) for first, second in pairs if first and second), False)


def _has_other_company(previous: PageTerms, page: PageTerms) -> bool:
    """Return whether each page's header names a company with a word that the other page lacks."""
    return bool(previous.company_words - page.words and page.company_words - previous.words)


def _has_other_header(previous: PageTerms, page: PageTerms) -> bool:
    """Return whether each page's first line is mostly absent from the other page."""
    return all(
        header and len(header & other.words) <= MAX_NEW_HEADER_OVERLAP * len(header)
        for header, other in ((previous.first_line_words, page), (page.first_line_words, previous))
    )
