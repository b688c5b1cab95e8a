"""Entity scores. A field is right only with the right label and exactly the right words."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import get_args

from intake.contract import FoundField, PageError
from intake.errors import IntakeError
from intake.fields.finder import FieldFinder
from intake.geometry import Box
from intake.layout.groups import box_of
from intake.layout.page import LAYOUT
from intake.ordered import in_order
from intake.reading.sheet import Source
from intake.reading.stage import ReadStage
from intake.settings import Settings
from intake.training.fields.annotations import Annotated, Grouping

LEAST_OVERLAP = 0.5

FieldScores = dict[str, dict[str, float]]
"""By split and kind of input, then by measure."""
Tally = Counter[tuple[str, str]]
"""By label, then `true`, `found` or `right`."""


def score_groupings(
    finder: FieldFinder, pages: Sequence[Annotated], advance: Callable[[int], None]
) -> FieldScores:
    """On the annotated words: in the groups that are served, and in the annotation's own."""
    tallies: dict[str, Tally] = {}
    for page in pages:
        true = {(label, frozenset(words)) for label, words in page.entities if label}
        for grouping in get_args(Grouping):
            spans = finder.spans(page.grouped(grouping, bool(finder.card.encoding.image_size)))
            found = {(span.label, frozenset(span.words)) for span in spans}
            tally = tallies.setdefault(f"{page.held_out}, {grouping} groups", Tally())
            for count, fields in {"true": true, "found": found, "right": true & found}.items():
                tally.update((label, count) for label, _ in fields)
        advance(1)
    return {name: _scores(tally) for name, tally in tallies.items()}


def score_scans(
    pages: Sequence[Annotated], settings: Settings, advance: Callable[[int], None]
) -> FieldScores:
    """Through the read stage. Its words are not the annotation's, so boxes are matched instead."""
    plain = settings.model_copy(update={"pdf": False, "barcodes": False, "straighten": False})
    tallies: dict[str, Tally] = {}

    def read(page: Annotated) -> list[FoundField]:
        assert page.image_file
        if isinstance(sheet := stage.sheet(Source.of(page.image_file, plain), 1), PageError):
            raise IntakeError(f"{page.image_file}: {sheet.message}")
        scale = page.width / LAYOUT.validate_json(sheet.words).width
        return [f.but(box=Box(*(round(edge * scale) for edge in f.box))) for f in sheet.fields]

    with ReadStage(plain) as stage:
        for page, found in zip(pages, in_order(read, pages, stage.workers.count), strict=True):
            tally = tallies.setdefault(f"{page.held_out}, read from the scans", Tally())
            tally.update(_matched(page, found))
            advance(1)
    return {name: _scores(tally) for name, tally in tallies.items()}


def _matched(page: Annotated, found: list[FoundField]) -> Iterable[tuple[str, str]]:
    yield from ((field.label, "found") for field in found)
    free = list(found)
    for label, words in (entity for entity in page.entities if entity.label):
        assert label
        yield label, "true"
        for field in free:
            if field.label == label and _overlap(Box(*field.box), box_of(words)) > LEAST_OVERLAP:
                free.remove(field)
                yield label, "right"
                break


def _overlap(a: Box, b: Box) -> float:
    """Intersection over union."""
    across, down = (
        min(a.right, b.right) - max(a.left, b.left),
        min(a.bottom, b.bottom) - max(a.top, b.top),
    )
    shared = max(across, 0) * max(down, 0)
    return shared / max(a.width * a.height + b.width * b.height - shared, 1)


def _scores(tally: Tally) -> dict[str, float]:
    def share(part: float, whole: float) -> float:
        return round(part / whole, 4) if whole else 0

    labels = sorted({label for label, _ in tally})
    true, found, right = (sum(tally[x, n] for x in labels) for n in ("true", "found", "right"))
    return {
        "fields": true,
        "precision": share(right, found),
        "recall": share(right, true),
        "f1": share(2 * right, true + found),
    } | {
        f"f1 of {x}": share(2 * tally[x, "right"], tally[x, "true"] + tally[x, "found"])
        for x in labels
    }
