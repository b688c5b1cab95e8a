"""The labelled files that a command was given, checked before any is read."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from pathlib import Path

import structlog

from intake.bundles import sha256_of
from intake.errors import IntakeError
from intake.training.class_folders import read_class_folders
from intake.training.examples import REVIEWED, Example
from intake.training.manifests import DEFAULT_NAME, Entry, read_manifest

FEWEST_OF_A_CLASS = 3


def read_sources(paths: Sequence[Path]) -> list[list[Entry]]:
    """Each path is a manifest, a folder that holds one, or a folder of classes."""
    sources = [
        read_class_folders(path)
        if path.is_dir() and not (path / DEFAULT_NAME).exists()
        else read_manifest(path)
        for path in paths
    ]
    names = [entries[0].source for entries in sources]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise IntakeError(f"Two sources are named {repeated[0]!r}. Give each once, or rename one.")
    return sources


def without_copies(entries: Iterable[Entry]) -> list[Entry]:
    """A copy in its class would be scored as unseen. One in another class is refused."""
    kept, first_of = [], dict[tuple[str, ...], Entry]()
    for _, run in groupby(entries, lambda entry: (entry.source, entry.document or entry.file)):
        one, *_ = files = list(run)
        content = tuple(sha256_of(entry.file) for entry in files)
        earlier = first_of.setdefault(content, one) if one.class_ else one
        if earlier.class_ != one.class_:
            raise IntakeError(
                f"The same file is in two classes: {earlier.file} in {earlier.class_!r}, "
                f"and {one.file} in {one.class_!r}. Remove one of them."
            )
        if earlier is one:
            kept += files
        else:
            structlog.get_logger().info("left out a copy", file=str(one.file))
    return kept


def checked_classes(
    seen: Iterable[Entry | Example], known: Collection[str] = ()
) -> tuple[str, ...]:
    """Those of the pages to train on, with the `known` ones, which need no examples."""
    documents = {(e.source, e.document or id(e), e.class_) for e in seen if not e.held_out}
    counts = Counter(class_ for *_, class_ in documents if class_)
    classes = tuple(sorted({*counts, *known}))
    if len(classes) < 2:
        given = f"only {classes[0]!r}" if classes else "none"
        raise IntakeError(f"Training needs two classes or more, and was given {given}.")
    if known:
        return classes
    spellings: dict[str, str] = {}
    for name in classes:
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            raise IntakeError(f"The classes {other!r} and {name!r} differ only in capitals.")
    listed = sorted({class_ for source, _, class_ in documents if class_ and source != REVIEWED})
    if few := [
        f"{name!r} has {counts[name]}" for name in listed if counts[name] < FEWEST_OF_A_CLASS
    ]:
        raise IntakeError(
            f"Too few examples: each class needs {FEWEST_OF_A_CLASS} documents that differ and "
            f"are not blank, and ten do much better. {', '.join(few)}."
        )
    return classes
