"""A folder of annotated pages."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from charset_normalizer import from_bytes
from natsort import natsorted
from PIL import Image
from pydantic import ValidationError

from intake.errors import IntakeError, first_problem
from intake.fields.encoding import GroupedPage
from intake.geometry import Grey
from intake.layout.arrange import arrange
from intake.layout.groups import Group, word_groups
from intake.training.fields.formats import FORMATS, Entity

ANNOTATIONS = re.compile(r"[^.].*\.jsonl?(\.gz)?", re.IGNORECASE)
SPLIT = re.compile(r"(train(ing)?|test(ing)?|val(id|idation)?|dev)([_-](data|set))?", re.IGNORECASE)
IMAGES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp"}
HELD_OUT_SHARE = 5

Grouping = Literal["layout", "annotated"]


@dataclass(frozen=True)
class Annotated:
    """`held_out` names its split, and is None for a page to train on."""

    place: str
    held_out: str | None
    entities: tuple[Entity, ...]
    width: int
    height: int
    image_file: Path | None

    def groups(self, grouping: Grouping) -> list[Group]:
        if grouping == "annotated":
            return [entity.words for entity in self.entities]
        # A reader gives whole lines, so the words are first put into lines.
        alone = [[word] for entity in self.entities for word in entity.words]
        lines = [line.words for line in arrange(alone, self.width, self.height).lines]
        return word_groups(arrange(lines, self.width, self.height))

    def grouped(self, grouping: Grouping, with_image: bool) -> GroupedPage:
        image = self._image() if with_image else None
        return GroupedPage(self.groups(grouping), self.width, self.height, image)

    def _image(self) -> Grey:
        if not self.image_file:
            raise IntakeError(f"{self.place} has no image, and this model sees the image.")
        with Image.open(self.image_file) as image:
            return np.asarray(image.convert("L").resize((self.width, self.height)))


def read_annotations(folder: Path) -> list[Annotated]:
    if not folder.is_dir():
        raise IntakeError(f"{folder} is not a folder of annotations.")
    files = natsorted(file for file in folder.rglob("*") if file.is_file())
    images = [file for file in files if file.suffix.lower() in IMAGES]
    by_stem: dict[str, list[Path]] = {}
    for image in images:
        by_stem.setdefault(image.stem, []).append(image)
    pages = []
    for file in (file for file in files if ANNOTATIONS.fullmatch(file.name)):
        names = [folder.resolve().name, *file.parent.relative_to(folder).parts]
        if ".jsonl" in file.name.lower():  # A file of one page is no split.
            names.append(file.name.partition(".")[0])
        splits = [name for name in names if SPLIT.fullmatch(name)]
        held_out = splits[-1] if splits and not splits[-1].lower().startswith("train") else None
        pages += [_page(place, record, file, held_out, by_stem) for place, record in _records(file)]
    if not pages:
        raise IntakeError(f"{folder} holds no annotations: no .json or .jsonl file.")
    return pages


def with_some_held_out(pages: list[Annotated]) -> list[Annotated]:
    """Where no split is named, the last fifth is."""
    if any(page.held_out for page in pages):
        return pages
    kept = len(pages) - max(len(pages) // HELD_OUT_SHARE, 1)
    return pages[:kept] + [replace(page, held_out="last fifth") for page in pages[kept:]]


def _records(file: Path) -> Iterator[tuple[str, Any]]:
    place, name = str(file), file.name.lower()
    try:
        data = gzip.decompress(file.read_bytes()) if name.endswith(".gz") else file.read_bytes()
        text = str(from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")
        if ".jsonl" not in name:
            yield place, json.loads(text)
            return
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield (place := f"{file}, line {number}"), json.loads(line)
    except (ValueError, EOFError, RecursionError, gzip.BadGzipFile, zlib.error) as error:
        raise IntakeError(f"{place} is not JSON: {error}.") from None


def _page(
    place: str, record: Any, file: Path, held_out: str | None, images: dict[str, list[Path]]
) -> Annotated:
    keys = [key for key in FORMATS if isinstance(record, dict) and key in record]
    if not keys:
        raise IntakeError(f"{place} is not an annotation: it has none of {', '.join(FORMATS)}.")
    try:
        parsed = FORMATS[keys[0]].model_validate(record)
    except ValidationError as error:
        raise IntakeError(f"{place}: {first_problem(error)}.") from None
    stem = Path((parsed.img and parsed.img.image_path) or file.name.removesuffix(".gz")).stem
    # Each split may have its own 0001.png: take the one that is nearest in the tree.
    image = max(
        images.get(stem, ()), key=lambda i: len({*i.parents} & {*file.parents}), default=None
    )
    if parsed.img:
        size = parsed.img.width, parsed.img.height
    elif image:
        with Image.open(image) as opened:
            size = opened.size
    else:
        raise IntakeError(f"{place} needs an image named {stem}, which gives the page's size.")
    entities = tuple(entity for entity in parsed.entities() if entity.words)
    return Annotated(place, held_out, entities, *size, image)
