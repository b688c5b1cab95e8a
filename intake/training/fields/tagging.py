"""The right tag for each unit of a page."""

from collections import Counter
from collections.abc import Iterable, Sequence

from intake.fields.bundle import OUTSIDE
from intake.layout.groups import Group
from intake.training.fields.formats import Entity


def all_tags(labels: Iterable[str]) -> tuple[str, ...]:
    return (OUTSIDE, *(f"{prefix}-{label}" for label in sorted({*labels}) for prefix in "BI"))


def true_tags(units: Iterable[Group], entities: Sequence[Entity]) -> list[str]:
    """A group that straddles entities takes the one that has most of its words."""
    owners = {word: index for index, entity in enumerate(entities) for word in entity.words}
    tags = []
    for unit in units:
        [(owner, _)] = Counter(owners[word] for word in unit).most_common(1)
        label, words = entities[owner]
        tags.append(f"{'B' if words[0] in unit else 'I'}-{label}" if label else OUTSIDE)
    return tags
