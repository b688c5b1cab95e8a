"""Runs batches of files through read, assemble and publish."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from importlib import import_module
from itertools import islice
from pathlib import Path

from intake.assembly.events import Reading
from intake.assembly.ordered import assembled
from intake.assembly.rules import ModelFacts
from intake.contract import Document, Envelope, Receipt, short_hash
from intake.errors import IntakeError
from intake.inference.sessions import onnx_runtime
from intake.labelling.boundary import rules_of
from intake.local.folder import OutputFolder, Run
from intake.ocr.languages import resolve_engine
from intake.ordered import in_order
from intake.outputs.publish import with_pdf
from intake.outputs.report import write_report
from intake.pages.folders import Listing, list_batch
from intake.reading.sheet import Source
from intake.reading.stage import ReadStage
from intake.run_files import DOCUMENTS, PDFS, REPORT
from intake.scan_run import ScanRun
from intake.settings import ReadSettings, Settings

NO_EFFECT_ON_RESULTS = {"device", "workers", "model", "max_seconds", "max_memory"}


@dataclass
class Summary:
    skipped: int = 0
    resumed: int = 0
    needs_review: int = 0
    empty: list[Path] = field(default_factory=list)
    classes: Counter[str | None] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)
    receipts: list[Receipt] = field(default_factory=list)

    def add(self, result: Document | Receipt, name_batch: bool) -> None:
        if isinstance(result, Receipt):
            self.receipts.append(result)
            return
        self.classes[result.class_] += 1
        self.needs_review += result.needs_review
        batch = f"{result.batch}, " if name_batch else ""  # Scanners reuse their file names.
        self.errors += [
            f"{batch}{page.source}, page {page.frame}: {page.error.message}"
            for page in result.pages
            if page.error
        ]


def run(
    paths: Sequence[Path],
    out: Path,
    scan_run: ScanRun,
    settings: Settings,
    overwrite: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Summary:
    listings = _listings(paths, out)
    summary = Summary(skipped=sum(listing.skipped for listing in listings))
    summary.empty = [listing.root for listing in listings if not listing.files]
    _import_aside(settings.pdf)
    with ReadStage(settings, start=False) as stage:
        threads = stage.workers.count + 1  # The spare one stores files while the workers read.
        stage.workers.start(sum(len(listing.files) for listing in listings))
        messages = list(_messages(listings, scan_run, settings, stage))
        pages = [(*message, n + 1) for message in messages for n in range(message[1].frame_count)]
        with OutputFolder(out, _identity(messages, scan_run, settings, stage), overwrite) as folder:
            if folder.reviewed:
                summary.resumed = len(pages)
                for result in folder.results():
                    summary.add(result, name_batch=len(listings) > 1)
                return summary
            journal_count, retryable = folder.journal.recover()
            summary.resumed = journal_count - len(retryable)
            stage.workers.start(len(pages) - summary.resumed)

            def read_pages(indices: Iterable[int]) -> Iterator[Reading]:
                return in_order(lambda i: stage.read(*pages[i], folder.store), indices, threads)

            retried = dict(zip(retryable, read_pages(retryable), strict=True))
            if retried != retryable:
                folder.store.remove(PDFS)  # An existing PDF would be reused, with its error notice.
                folder.journal.replace_readings(retried)

            def readings() -> Iterator[Reading]:
                yield from islice(folder.journal.iterate_readings(), journal_count)
                fresh = read_pages(range(journal_count, len(pages)))
                for done, reading in enumerate(fresh, journal_count + 1):
                    folder.append(reading)
                    on_progress(done, len(pages))
                    yield reading

            for result in assembled(readings(), rules_of(stage.bundle)):
                if isinstance(result, Document) and settings.pdf:
                    result = with_pdf(result, folder.store)
                folder.append(result)
                summary.add(result, name_batch=len(listings) > 1)
            write_report(out / DOCUMENTS, summary.receipts, folder.store, out / REPORT)
    return summary


def _import_aside(pdf: bool) -> None:
    """Ctrl-C while these load ends in an abort or a traceback, but it never reaches a thread."""
    with ThreadPoolExecutor(1) as aside:
        aside.submit(onnx_runtime).result()
        if pdf:
            aside.submit(import_module, "intake.outputs.pdf").result()


def _listings(paths: Sequence[Path], out: Path) -> list[Listing]:
    if any(
        path.resolve().is_relative_to(out.resolve() / n) for path in paths for n in (PDFS, "pages")
    ):
        raise IntakeError(f"The scans lie among the results in {out}. Choose another --out.")
    if any(path.resolve() == out.resolve() for path in paths):
        raise IntakeError(f"{out} is both the scans and the output. Choose another --out.")
    listings = [list_batch(path, leave_out=out) for path in paths]
    if not any(listing.files for listing in listings):
        skipped = sum(listing.skipped for listing in listings)
        places = ", ".join(map(str, paths))
        raise IntakeError(f"No pages were found in {places} ({skipped} system files skipped).")
    return listings


def _messages(
    listings: list[Listing], scan_run: ScanRun, settings: Settings, stage: ReadStage
) -> Iterator[tuple[Envelope, Source]]:
    """A batch is named after its content, so the same scans give the same ids."""
    uses: Counter[str] = Counter()
    for listing in listings:
        counting = in_order(
            lambda file: stage.counted(Source.of(file, settings)),
            listing.files,
            stage.workers.count,
        )
        sources = list(counting)
        parts = (f"{listing.source(s.path)} {s.sha256} {s.frame_count}" for s in sources)
        name = f"{listing.name}-{short_hash(*parts)[:8]}"
        uses[name] += 1
        name += f"-{uses[name]}" if uses[name] > 1 else ""
        yield from zip(scan_run.envelopes(listing, name), sources, strict=True)


def _identity(
    messages: list[tuple[Envelope, Source]], scan_run: ScanRun, settings: Settings, stage: ReadStage
) -> Run:
    names = {*ReadSettings.model_fields, "model_splits"} - NO_EFFECT_ON_RESULTS
    options = settings.model_dump(mode="json", include=names) | scan_run.model_dump(mode="json")
    options["engine"] = resolve_engine(settings.engine, settings.language)
    batches = tuple(envelope.batch for envelope, _ in messages if envelope.last)
    facts = ModelFacts.of(stage.bundle.manifest)
    models = {"model": stage.bundle.id, "fields": stage.fields.id if stage.fields else None}
    input_hash = short_hash(*(f"{envelope.source} {file.sha256}" for envelope, file in messages))
    return Run(batches=batches, options=options | models, facts=facts, input_hash=input_hash)
