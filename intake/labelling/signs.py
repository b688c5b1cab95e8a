"""Signs that a page opens, continues or closes a document, whatever its kind or its age."""

import re
from statistics import median
from typing import NamedTuple

import numpy as np

from intake.layout.marks import OF, PAGE
from intake.layout.page import Layout, Word

BANDS = 8
HEAD, FOOT = 0.4, 0.85  # Shares of the page's height.
SPELLED = ("one", "two", "three", "four", "five", "six")
NUMBER = rf"(\d{{1,2}}|{'|'.join(SPELLED)})"
NAMED_FOLIO = re.compile(rf"\b(?:{PAGE})\W{{0,3}}{NUMBER}(?: ?(?:{OF}) ?(\d\d?))?\b", re.I)
BARE_FOLIO = re.compile(rf"[-(\[ ]*(\d\d?)(?: ?(?:{OF}) ?(\d\d?))?[-.)\] ]*", re.I)
DASHED_FOLIO = re.compile(r"(?:^| )- ?(\d\d?) ?-()(?: |$)")
MONTH = r"(jan|feb|fév|m[aä]r|a[pbv]r|ma[yi]|jun|jui|jul|aug|ago|sep|o[ck]t|nov|d[eéi][cz]|ene)\w*"
CONTINUED = r"\b(continu(ed|ation|a\w*)|cont['.]?d|fortsetzung|übertrag|\(suite|vervolg|segue)\b"

IN_HEAD = (
    r"^(to|from|attn|attention|an|von|de|à|para|aan|van) ?:",
    r"^(re|subject|ref|betreff|objet|asunto|oggetto|betreft) ?[:.]",
    rf"\b{MONTH}\.? ?(\d\d?,? ?|de )?(19|20)\d\d|\b\d+[-./]\d\d?[-./]\d\d+\b",
    r"\b(street|road|avenue|ave|suite|box|inc|ltd|llc|gmbh|tel|telephone|phone|fax|www)\b",
    r"\b(invoice|rechnung|facture|factura|fattura|factuur|receipt|statement|order|bill to)\b",
    r"^(\S+ ){0,4}(memo|memorandum|agreement|notice|report|form|release|contract)$",
    CONTINUED,
    r"^(\(?[b-z]\)|\(?([2-9]|1\d)[.)]) ?[a-z]",
)
ANYWHERE = (
    r"^(dear|gentlemen|to whom|hello|hi\b|sehr geehrte|madame|monsieur|ch[eè]re?\b|estimad|geachte"
    r"|gentile|egregio|prezad)",
    r"^(\w+ ){0,2}(sincerely|regards|truly|faithfully|cordially|respectfully|grü\w+|cordialement"
    r"|atentamente|saludos?|saluti|groet\w*)\b|salutations",
    r"^(cc|bcc|encl?|enclosures?|attachments?|anlagen?|p\.j)\b",
    r"^(by|name|title|signature|signed|unterschrift|firma) ?(:|$)|witness whereof|/s/",
    r"\b(total\w*|totaal|amount (due|payable)|balance due|(closing|new) balance"
    r"|summe|gesamt\w*|net à payer)\b.{0,20}\d",
)
AT_END = (rf"{CONTINUED}|carried forward|turn over|overleaf|next page|bitte wenden|au verso",)
PATTERNS = [[re.compile(p, re.I | re.M) for p in group] for group in (IN_HEAD, ANYWHERE, AT_END)]
NUMBERING, SHAPE = 5, 12
SIGNS = NUMBERING + BANDS + SHAPE + sum(map(len, PATTERNS))


class Row(NamedTuple):
    """A line, with its edges as shares of the page."""

    top: float
    bottom: float
    left: float
    right: float
    text: str
    words: tuple[Word, ...]
    centred: bool


def rows_of(layout: Layout) -> list[Row]:
    """From the top of the page down, whatever the reading order."""
    rows = []
    for line in layout.lines:
        box, width, height = line.box, layout.width, layout.height
        edges = box.top / height, box.bottom / height, box.left / width, box.right / width
        rows.append(Row(*edges, line.text, line.words, line.centred))
    return sorted(rows, key=lambda row: row.top)


def page_signs(rows: list[Row], landscape: bool) -> list[float]:
    """The first is the printed page number, or 0."""
    number, total = _folio(rows)
    numbering = [number, number == 1, number > 1, 0 < number == total, number < total]
    return [*numbering, *_fill(rows), *_shape(rows), landscape, *_wording(rows)]


def _folio(rows: list[Row]) -> tuple[int, int]:
    outer = [row for row in rows[:3] if row.top < 0.2] + [r for r in rows[-3:] if r.top > FOOT]
    short = [row for row in rows if row.top < HEAD and len(row.words) < 8]
    matches = [NAMED_FOLIO.search(row.text) for row in outer + short]
    matches += [DASHED_FOLIO.search(row.text) for row in outer]
    matches += [BARE_FOLIO.fullmatch(row.text) for row in (*outer, rows[-1])]
    for match in filter(None, matches):
        said = match[1].lower()
        return SPELLED.index(said) + 1 if said in SPELLED else int(said), int(match[2] or 0)
    return 0, 0


def _fill(rows: list[Row]) -> list[float]:
    """How much text each band of the page holds."""
    widths = [sum(len(word.text) for word in row.words) for row in rows]
    counts, _ = np.histogram([row.top for row in rows], BANDS, (0, 1), weights=widths)
    return list(np.log1p(counts / 20))


def _shape(rows: list[Row]) -> list[float]:
    words = [word for row in rows for word in row.words]
    prose = [row for row in rows if len(row.words) > 6]
    head = [row for row in rows if row.top < HEAD] or rows[:1]
    usual = max(median([word.box.height for word in words]), 1)
    tallest = max((w.box.height for row in head for w in row.words if len(w.text) > 3), default=1)
    gaps = np.array([*(row.top for row in rows[1:]), 1]) - [row.bottom for row in rows]
    return [
        rows[0].top,
        max((row.bottom for row in rows if row.top < FOOT), default=0),
        gaps.max(),
        prose[0].top if prose else 1,
        prose[-1].bottom if prose else 0,
        bool(prose and prose[0] in rows[:4] and prose[0].text[0].islower()),
        bool(prose and prose[-1] in rows[-3:] and prose[-1].text[-1] not in ".:!?"),
        np.clip(tallest / usual, 1, 2.5),
        min(sum(row.centred for row in head), 3),
        sum(len(row.words) < 6 for row in head) / len(head),
        sum(word.text[0].isdigit() or word.text[-1].isdigit() for word in words) / len(words),
    ]


def _wording(rows: list[Row]) -> list[float]:
    parts = [row for row in rows if row.top < HEAD], rows, rows[-4:]
    texts = ["\n".join(row.text for row in part) for part in parts]
    return [
        bool(pattern.search(text))
        for text, patterns in zip(texts, PATTERNS, strict=True)
        for pattern in patterns
    ]
