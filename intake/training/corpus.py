"""Reads the files of manifests into examples. A file is read once, then comes from a cache."""

from collections.abc import Callable, Sequence

from platformdirs import user_cache_path
from pydantic import TypeAdapter

from intake.bundles import sha256_of
from intake.contract import Message, PageError, short_hash
from intake.errors import IntakeError
from intake.layout.page import LAYOUT, Layout
from intake.ordered import in_order
from intake.reading.sheet import Source
from intake.reading.stage import ReadStage
from intake.settings import MODELS, Settings
from intake.store import Store
from intake.training.examples import Example
from intake.training.manifests import Entry

READ_BY = ("pages", "ocr", "layout", "models/reader")


class CachedPage(Message):
    layout: Layout
    thumbnail: bytes
    blank: bool


CACHED_FILE = TypeAdapter(list[CachedPage])


def read_examples(
    entries: Sequence[Entry], settings: Settings, advance: Callable[[int], None]
) -> list[Example]:
    cache = Store(user_cache_path("intake") / _reader_version(settings), durable=False)
    plain = settings.model_copy(update={"pdf": False, "barcodes": False})

    def pages_of(entry: Entry) -> list[CachedPage]:
        source = Source.of(entry.file, settings)
        if cached := cache.find(source.sha256):
            return CACHED_FILE.validate_json(cached)
        source, pages = stage.counted(source), []
        for frame in range(1, source.frame_count + 1):
            if isinstance(sheet := stage.sheet(source, frame), PageError):
                raise IntakeError(f"{entry.file}, page {frame}: {sheet.message}")
            layout = LAYOUT.validate_json(sheet.words)
            pages.append(CachedPage(layout=layout, thumbnail=sheet.thumbnail, blank=sheet.blank))
        cache.put(source.sha256, CACHED_FILE.dump_json(pages))
        return pages

    examples = []
    with ReadStage(plain, labels=False) as stage:
        files = in_order(pages_of, entries, stage.workers.count + 1)
        for entry, pages in zip(entries, files, strict=True):
            examples += [
                Example(
                    source=entry.source,
                    document=entry.document or str(entry.file),
                    class_=entry.class_,
                    in_stream=entry.document is not None,
                    held_out=entry.held_out,
                    **dict(page),
                )
                for page in pages
            ]
            advance(1)
    return examples


def _reader_version(settings: Settings) -> str:
    """Changes with the code, the weights and the settings that read a page."""
    files = [file for name in READ_BY for file in sorted((MODELS.parent / name).glob("*.*"))]
    return short_hash(
        settings.engine, settings.language, settings.straighten, *map(sha256_of, files)
    )
