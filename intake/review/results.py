"""The results in an output folder: the batch that they came from, and writing them anew."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter, ValidationError

from intake.assembly.documents import digest_of, withdrawal
from intake.assembly.events import Reading
from intake.assembly.fold import fold, new_batch
from intake.assembly.receipts import receipt_of
from intake.assembly.rules import ModelFacts, Rules
from intake.assembly.state import Batch, Draft, Edition
from intake.contract import Document, InBatch, Receipt
from intake.errors import IntakeError
from intake.labelling.bundle import Bundle
from intake.local.folder import Run
from intake.outputs.publish import with_pdf_or_doubt
from intake.outputs.report import write_report
from intake.review.desk import Snapshot
from intake.run_files import DOCUMENTS, JOURNAL, RECEIPTS, REPORT, RUN
from intake.store import Store, pdf_key

EARLIER_MODELS = Path(__file__).with_name("earlier_models.json")  # Shipped ones, by their hashes.
PDF_NAME = re.compile(r"/[0-9a-f]{24}-r\d+\.pdf$")
ENVELOPE_STARTS_BY = 64  # Bytes into a reading.


class Results:
    def __init__(self, path: Path, model: Path) -> None:
        """`model` is asked only about a folder of 0.1.0, which doesn't name its classes."""
        self.path, self.store = path, Store(path)
        try:
            self.run = Run.model_validate_json((path / RUN).read_bytes())
        except FileNotFoundError, NotADirectoryError, ValidationError:
            raise IntakeError(f"{path} is not an output folder of intake run.") from None
        self.rules: Rules = (self.run.facts or self._earlier_facts(model)).rules()

    def _earlier_facts(self, model: Path) -> ModelFacts:
        wanted = str(self.run.options["model"])
        known = TypeAdapter(dict[str, ModelFacts]).validate_json(EARLIER_MODELS.read_bytes())
        if wanted in known:
            return known[wanted]
        if (bundle := Bundle.open(model)).id != wanted:
            raise IntakeError(f"{self.path} was made with the bundle {wanted}. Give it as --model.")
        return ModelFacts.of(bundle.manifest)

    def _lines(self, name: str, batch: InBatch | None = None) -> Iterator[bytes]:
        with (self.path / name).open("rb") as lines:
            yield from (line for line in lines if not batch or _is_of(batch, line))

    def receipts(self) -> list[Receipt]:
        return [Receipt.model_validate_json(line) for line in self._lines(RECEIPTS)]

    def documents(self, batch: InBatch | None = None) -> Iterator[Document]:
        return map(Document.model_validate_json, self._lines(DOCUMENTS, batch))

    def as_run(self, name: InBatch) -> Batch:
        """The state that the run had. Its splits are taken from its documents, not judged again."""
        readings = [Reading.model_validate_json(line) for line in self._lines(JOURNAL, name)]
        documents = list(self.documents(name))
        placed = [page.position for document in documents for page in document.pages]
        unreviewed = all(each.revision == 1 for each in documents)
        if not (readings and unreviewed and placed == [each.position for each in readings]):
            raise IntakeError(
                f"{DOCUMENTS} is not what the run left in {self.path}. Give the run again."
            )
        batch = new_batch(readings[0])
        for reading in readings:
            batch.apply(fold(batch, reading, self.rules).changes or batch)
        batch.editions = {
            each.pages[0].position: Edition(revision=1, digest=digest_of(each))
            for each in documents
        }
        for page in (page for document in documents for page in document.pages):
            verdict = batch.verdicts[page.position]
            batch.verdicts[page.position] = verdict and verdict.but(first_page=page.first_page)
        return batch

    def rewrite(self, snapshot: Snapshot) -> None:
        """Each id keeps one line, its latest revision. It can be broken off and done again."""
        progress = snapshot.batch.progress
        written = {(each.id, each.revision): each for each in self.documents(progress)}
        current = [
            written.get((each.id, each.revision)) or self._with_pdf(each)
            for each in snapshot.documents
        ]
        withdrawn = [
            withdrawal(progress, start, edition.revision)
            for start, edition in sorted(snapshot.batch.editions.items())
            if edition and not edition.digest
        ]
        self._replace(DOCUMENTS, progress, [*current, *withdrawn])
        self._replace(RECEIPTS, progress, [receipt_of(Draft(snapshot.batch))])
        for key in {*self.store.keys(f"pdfs/{progress.batch_key}")} - {d.pdf for d in current}:
            if PDF_NAME.search(key):
                self.store.remove(key)

    def _with_pdf(self, document: Document) -> Document:
        if not self.run.options.get("pdf"):
            return document
        self.store.remove(pdf_key(document))  # It may be of decisions that were thrown away.
        return with_pdf_or_doubt(document, self.store)

    def _replace(self, name: str, batch: InBatch, new: Sequence[Document | Receipt]) -> None:
        with self.store.writing(name) as target:
            for ours, lines in groupby(self._lines(name), lambda line: _is_of(batch, line)):
                target.writelines((each.encoded() + b"\n" for each in new) if ours else lines)

    def rewrite_report(self) -> None:
        with TemporaryDirectory() as scratch:
            draft = Path(scratch) / REPORT
            write_report(self.path / DOCUMENTS, self.receipts(), self.store, draft)
            self.store.upload(REPORT, draft)


def _is_of(batch: InBatch, line: bytes) -> bool:
    """Without parsing it, since a folder may hold a great many lines of other batches."""
    opening = _opening(batch.stream, batch.batch)
    return opening in line[: ENVELOPE_STARTS_BY + len(opening)]


@lru_cache(8)
def _opening(stream: str, batch: str) -> bytes:
    return InBatch(stream=stream, batch=batch).encoded()[:-1] + b","
