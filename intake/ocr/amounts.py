"""Where the recogniser wavers between a full stop and a comma, the way amounts are written decides.

Both 1,234.56 and 1.234,56 are amounts. The page's other figures say which is the likelier.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable

from intake.ocr.ctc import STRIDE, Text, ascii_class

AMOUNT = re.compile(r"(?<!\d)(?<!\d[.,])(?:\d{1,3}(?:[.,]\d{3})+|\d+)[.,]\d\d(?![.,]?\d)")
OTHER = {".": ",", ",": "."}
RARE_STYLE = 0.1  # The least odds of a style: a page may have both, or 10.30 as a time.
MALFORMED = 0.1  # The odds of a figure such as 1.234.56, which may be a part number.


def styles_of(lines: Iterable[str]) -> dict[str, float]:
    """The odds of each decimal mark on the page."""
    figures = (figure for line in lines for figure in AMOUNT.findall(line))
    counts = Counter(figure[-3] for figure in figures if figure == _in_style(figure, figure[-3]))
    most = max(counts.values(), default=0)
    return {mark: max(RARE_STYLE, (counts[mark] + 1) / (most + 1)) for mark in OTHER}


def settle_marks(text: Text, start: int, end: int, styles: dict[str, float]) -> tuple[str, float]:
    """The word at that span with its likeliest marks, and their share of all the readings' odds."""
    if not (match := AMOUNT.search(text.characters, start, end)):
        return text.characters[start:end], 1
    priors = {match[0]: MALFORMED} | {_in_style(match[0], mark): styles[mark] for mark in OTHER}
    odds = {figure: prior * _seen(figure, text, match.start()) for figure, prior in priors.items()}
    best = max(odds, key=odds.__getitem__)
    word = text.characters[start : match.start()] + best + text.characters[match.end() : end]
    return word, odds[best] / sum(odds.values())


def _in_style(figure: str, decimal: str) -> str:
    return re.sub("[.,]", OTHER[decimal], figure[:-3]) + decimal + figure[-2:]


def _seen(figure: str, text: Text, start: int) -> float:
    """How well its marks fit the columns where marks were read."""
    marks = (
        (int(text.places[at] / STRIDE), ascii_class(mark))
        for at, mark in enumerate(figure, start)
        if mark in OTHER
    )
    seen = (text.columns[at - 1 : at + 2].chance_of(mark).sum() for at, mark in marks)
    return math.prod(map(float, seen))
