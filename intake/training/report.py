"""Scores by source, as text, JSON and HTML."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict

from intake.templates import html_templates
from intake.training.scores import Scores, Share

BAR = 40


def as_json(sources: Mapping[str, Scores]) -> str:
    fields = {source: asdict(scores) for source, scores in sources.items()}
    return json.dumps(
        {
            source: own.pop("measures") | {name: part for name, part in own.items() if part}
            for source, own in fields.items()
        }
    )


def as_html(sources: Mapping[str, Scores]) -> str:
    environment = html_templates("intake.training")
    environment.filters |= {"spread": _spread, "words": words}
    return environment.get_template("report.html").render(sources=sources)


def as_text(sources: Mapping[str, Scores]) -> str:
    parts = (
        part
        for source, scores in sources.items()
        for part in (_measures(source, scores), _classes(scores), *_curves(scores))
    )
    return "\n\n".join(filter(None, parts))


def words(name: str) -> str:
    return name.replace("_", " ").replace("tfidf", "TF-IDF").replace("f1", "F1")


def _spread(share: Share | None) -> str:
    return f"{share.value:.2f} ({share.low:.2f} to {share.high:.2f})" if share else "-"


def _measures(source: str, scores: Scores) -> str:
    lines = [source]
    for name, value in scores.measures.items():
        interval = scores.intervals.get(name)
        spread = "({:.3f} to {:.3f})".format(*interval) if interval else ""
        lines.append(f"  {words(name):<28}{value:<8g}{spread}".rstrip())
    return "\n".join(lines)


def _classes(scores: Scores) -> str:
    if not scores.classes:
        return ""
    width = max(map(len, ["class", *scores.classes]))
    lines = [f"     {'class':<{width}}  documents  {'precision':<21}{'recall':<21}F1"]
    for number, (name, own) in enumerate(scores.classes.items(), 1):
        shares = f"{_spread(own.precision):<21}{_spread(own.recall):<21}{own.f1:.2f}"
        lines.append(f"{number:>4} {name:<{width}}  {own.documents:>9}  {shares}")
    cell = len(str(max(len(scores.classes), *(c.documents for c in scores.classes.values())))) + 1
    numbers = "".join(f"{number:>{cell}}" for number in range(1, len(scores.classes) + 1))
    lines += ["", "  Each true class, by the class that it was given", " " * (width + 5) + numbers]
    for number, (name, said) in enumerate(scores.confusion.items(), 1):
        counts = "".join(f"{count or '.':>{cell}}" for count in said.values())
        lines.append(f"{number:>4} {name:<{width}}{counts}")
    return "\n".join(lines)


def _curves(scores: Scores) -> Iterator[str]:
    for what, curve in scores.review_curves.items():
        if most := max(errors for _, errors in curve):
            lines = [f"  Share sent to review, and wrong {what} among the rest"]
            for sent, errors in curve[::2]:
                lines.append(f"{sent:>7.0%}{errors:>8.1%} {'#' * round(BAR * errors / most)}")
            yield "\n".join(line.rstrip() for line in lines)
