"""The classes that a training will teach."""

from collections.abc import Sequence

from intake.training.examples import Example
from intake.training.manifests import Entry
from intake.training.sources import checked_classes

ONLY_CLASS = "document"


def classes_of(
    seen: Sequence[Entry | Example], kept: Sequence[str], text_alone: bool
) -> tuple[str, ...]:
    """A text branch alone may learn only to split."""
    if text_alone and not any(page.class_ for page in seen):
        return (ONLY_CLASS,)
    return checked_classes(seen, kept)
