"""A folder with one folder for each class, and in that one file or sub-folder for each document."""

import random
import unicodedata
from pathlib import Path

import structlog

from intake.errors import IntakeError
from intake.pages.folders import as_text, is_system_file, list_batch
from intake.training.manifests import DEFAULT_NAME, Entry


def read_class_folders(root: Path) -> list[Entry]:
    """The documents come mixed, as mail does, and in the same order each time."""
    source = as_text(root.resolve().name)
    documents: list[list[Entry]] = []
    inside = [path for path in sorted(root.iterdir()) if not is_system_file(path.name)]
    if not (folders := [path for path in inside if path.is_dir()]):
        raise IntakeError(f"{root} holds neither a folder for each class nor a {DEFAULT_NAME}.")
    if loose := [as_text(path.name) for path in inside if not path.is_dir()]:
        structlog.get_logger().warning("left out, as in no class's folder", files=loose[:10])
    for folder in folders:
        class_ = unicodedata.normalize("NFC", as_text(folder.name)).strip()
        files: dict[str, list[Entry]] = {}
        for file in list_batch(folder).files:
            document = str(folder.joinpath(*file.relative_to(folder).parts[:1]))
            files.setdefault(document, []).append(Entry(source, file, document, class_, False))
        if not files:
            raise IntakeError(f"{folder} holds no documents. Add some, or remove the folder.")
        documents += files.values()
    random.Random(0).shuffle(documents)
    return [entry for entries in documents for entry in entries]
