"""The read stage, as both drivers call it. Its methods block, and many threads may call them."""

import hashlib
from dataclasses import replace
from functools import cached_property, partial
from operator import methodcaller
from typing import Any, Self

import structlog

from intake.assembly.events import Cue, Reading
from intake.contract import Envelope, Page, PageError
from intake.cores import usable_cores
from intake.errors import UnreadableError
from intake.fields.bundle import FieldBundle
from intake.inference.owner import cuda_owner
from intake.labelling.bundle import Bundle
from intake.ocr.languages import resolve_engine
from intake.reading.sheet import Sheet, Source
from intake.reading.workers import Workers
from intake.settings import MODELS, ReadSettings, Settings
from intake.store import Store, page_prefix

GPU_WORKERS_A_CORE = 2  # One works while the other waits for the card.


class ReadStage:
    def __init__(self, settings: Settings, labels: bool = True, start: bool = True) -> None:
        """Without `labels` no bundle is needed: training only reads the pages.

        Without `start`, the caller starts as many workers as it has work for.
        """
        self._model_splits = settings.model_splits
        self._model = settings.model
        bundle = self.bundle if labels else None
        self.fields = FieldBundle.open(settings.fields) if labels and settings.fields else None
        engine = resolve_engine(settings.engine, settings.language)
        owner = cuda_owner(settings.device, MODELS / "reader" / "detector.onnx")
        device = "cuda" if owner else "cpu"
        count = settings.workers or usable_cores() * (GPU_WORKERS_A_CORE if owner else 1)
        no_secrets = ReadSettings.model_validate(dict(settings) | {"device": device})
        setup = partial(_page_worker, no_secrets, bundle, fields=self.fields)
        self.workers = Workers(setup, count, settings, owner, start)
        structlog.get_logger().info("reading", device=device, workers=count, engine=engine)

    @cached_property
    def bundle(self) -> Bundle:
        return Bundle.open(self._model)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.workers.close()

    def counted(self, source: Source) -> Source:
        if source.error:
            return source
        try:
            return replace(source, frame_count=self.workers.run(methodcaller("count", source)))
        except UnreadableError as error:
            return source.failed(error.code, error.message)

    def sheet(self, source: Source, frame: int) -> Sheet | PageError:
        try:
            return source.error or self.workers.run(methodcaller("read", source, frame))
        except UnreadableError as error:
            return PageError(code=error.code, message=error.message)

    def read(self, envelope: Envelope, source: Source, frame: int, store: Store) -> Reading:
        """Stores the page's files. A page that can't be read gives a reading with its error."""
        bare = self.bare_reading(envelope, source.sha256, frame, source.frame_count)
        sheet = self.sheet(source, frame)
        if isinstance(sheet, PageError):
            return bare.but(page=bare.page.but(error=sheet), unopened_file=bool(source.error))

        def stored(data: bytes, suffix: str) -> str:
            name = hashlib.sha256(data).hexdigest()[:24] + suffix
            key = page_prefix(envelope.batch_key, bare.position) + name
            store.put(key, data)
            return key

        page = bare.page.but(
            text=sheet.text,
            blank=sheet.blank,
            separator=sheet.separator,
            illegible=sheet.illegible,
            rotation=sheet.turn.rotation,
            skew=float(sheet.turn.skew),
            barcodes=sheet.barcodes,
            words=stored(sheet.words, ".json"),
            thumbnail=stored(sheet.thumbnail, ".jpg"),
            image=stored(sheet.image, ".image") if sheet.image else None,
        )
        starts_a_file = frame == 1 and self._model_splits and not bare.model_splits
        return bare.but(
            page=page,
            labels=sheet.labels,
            cue=sheet.cue or (Cue() if starts_a_file else None),
            numbering=sheet.numbering,
            verify_numbering=sheet.numbering is not None,
            fingerprint=sheet.fingerprint,
            fields=sheet.fields,
        )

    def bare_reading(
        self, envelope: Envelope, sha256: str, frame: int, frame_count: int
    ) -> Reading:
        page = Page(
            seq=envelope.seq,
            frame=frame,
            source=envelope.source,
            scanned_at=envelope.scanned_at,
            sha256=sha256,
        )
        return Reading(
            envelope=envelope,
            frame_count=frame_count,
            page=page,
            model=self.bundle.id,
            field_model=self.fields.id if self.fields else None,
            model_splits=self._model_splits and self.bundle.manifest.splits,
        )


def _page_worker(*arguments: Any, **named: Any) -> Any:
    from intake.reading.page import PageWorker  # Only workers need the decoders.

    return PageWorker(*arguments, **named)
