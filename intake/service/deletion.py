"""Deletes a document. The tombstone is written first, so an interrupted deletion can run again."""

import re
from collections import defaultdict
from collections.abc import Collection
from posixpath import basename

from intake.assembly.events import Deletion
from intake.assembly.grouping import documents_of
from intake.assembly.state import Batch
from intake.contract import KEY, Document, Position, document_id
from intake.errors import IntakeError
from intake.kafka import clients
from intake.kafka.clients import Outgoing
from intake.kafka.fitting import whole
from intake.kafka.topics import topic_name
from intake.service.deletion_report import DeletionReport
from intake.service.queue import QUEUE, Overview, stored_rules
from intake.service.records import unarchive
from intake.service.redis_state import redis_state
from intake.service.tombstones import Tombstone, lay_tombstone, tombstone_named, tombstone_of
from intake.settings import Settings
from intake.store import Store, file_key, page_prefix, pdf_key, record_key


async def delete_document(
    settings: Settings, id_: str, include: Collection[str], dry_run: bool
) -> DeletionReport:
    """Delete the document's pages wherever they are stored, and withdraw it.

    An original that has pages of a remaining document is kept, unless `include` has `shared`.
    """
    store = Store.shared(settings.store_url)
    if not re.fullmatch(KEY, id_):
        raise IntakeError(f"The store has no document {id_}: an id has 24 hexadecimal digits.")
    latest = _latest(id_, store)
    if not (key := latest.batch_key if latest else _find_deleted_batch_key(id_, store)):
        raise IntakeError(f"The store has no document {id_}.")
    async with redis_state(settings) as redis:
        batch = unarchive(key, store)
        if not batch or await redis.is_open(key):
            raise IntakeError(f"The batch of {id_} is still open. Delete it once it has closed.")
    if not (tombstone := tombstone_named(key, id_, store)):
        assert latest
        tombstone = _tombstone(latest, batch)
    if dry_run:
        return _plan_deletion(batch, tombstone, include, store)
    async with clients.producer(settings) as producer:
        lay_tombstone(key, id_, tombstone, store)
        # After the tombstone, so that concurrent deletions don't keep a file for each other.
        report = _plan_deletion(batch, tombstone, include, store)
        prefixes = tuple(page_prefix(key, position) for position in tombstone.positions)
        page_files = [file for file in store.keys(f"pages/{key}") if file.startswith(prefixes)]
        for file in (*page_files, *report.files):
            store.remove(file)
        positions = tuple(sorted(tombstone.positions))
        event = Deletion(
            stream=batch.progress.stream, batch=batch.progress.batch, positions=positions
        )
        await clients.deliver(
            producer, [Outgoing(topic_name(settings, "readings"), key, event.encoded())]
        )
    _delete_revisions(batch, tombstone.positions, store)
    return report


def _plan_deletion(
    batch: Batch, tombstone: Tombstone, include: Collection[str], store: Store
) -> DeletionReport:
    key, report = batch.progress.batch_key, DeletionReport(page_count=len(tombstone.positions))
    # The archive may not show recent deletions yet, but their tombstones do.
    deleted_positions = tombstone.positions | tombstone_of(key, store).positions
    document_ids_by_hash = defaultdict(set)
    for document in documents_of(batch, stored_rules(batch.progress.model, store)):
        for page in document.pages:
            if page.position not in deleted_positions and (file := batch.files[page.seq]):
                document_ids_by_hash[file.sha256].add(document.id)
    for sha256 in sorted({*tombstone.files.values()}):
        if store.size(original := file_key(key, sha256)) is None:
            continue
        if "shared" not in include and (ids := sorted(document_ids_by_hash[sha256])):
            report.kept["shared"].append(f"{original}, also in {', '.join(ids)}")
        else:
            report.files.append(original)
    return report


def _find_deleted_batch_key(id_: str, store: Store) -> str | None:
    """A held document leaves only its tombstone, which a repeated deletion needs."""
    keys = {*map(basename, store.keys("deleted"))} & {*map(basename, store.keys("archive"))}
    return next((key for key in keys if tombstone_named(key, id_, store)), None)


def _latest(id_: str, store: Store) -> Document | None:
    """A held document has no record, or only those of before it was held. The queue knows it."""
    revisions = _revisions(id_, store)
    if not revisions or revisions[-1].status == "withdrawn":
        for line in filter(None, map(store.find, store.keys(QUEUE))):
            overview = Overview.model_validate_json(line)
            if id_ in overview.doubtful and (batch := unarchive(overview.batch_key, store)):
                documents = documents_of(batch, stored_rules(batch.progress.model, store))
                revisions += [document for document in documents if document.id == id_]
    return revisions[-1] if revisions else None


def _tombstone(document: Document, batch: Batch) -> Tombstone:
    if document.status == "withdrawn":
        raise IntakeError(f"{document.id} is withdrawn: its pages are in another document.")
    edition = batch.editions.get(document.pages[0].position)
    if not edition or edition.revision != document.revision:
        raise IntakeError(
            f"A new revision of {document.id} is on its way. Try again once it is out."
        )
    return Tombstone(
        # Not the pages' own hashes, which may be those of rescans.
        files={p.seq: file.sha256 for p in document.pages if (file := batch.files[p.seq])},
        positions=frozenset(page.position for page in document.pages),
    )


def _revisions(id_: str, store: Store) -> list[Document]:
    keys = (key for key in store.keys(f"documents/{id_}") if re.search(r"/r\d+\.json$", key))
    found = [Document.model_validate_json(store.get(key)) for key in keys]
    found = [
        whole(each, store) if each.record and store.size(each.record) else each for each in found
    ]
    return sorted(found, key=lambda document: document.revision)


def _delete_revisions(batch: Batch, positions: frozenset[Position], store: Store) -> None:
    """Earlier revisions of its neighbours may have held the pages too. Its own go last."""
    for start in sorted(batch.editions, key=lambda start: start == min(positions)):
        if (edition := batch.editions[start]) and (start in positions or edition.revision > 1):
            for revision in _revisions(document_id(batch.progress, start), store):
                if any(page.position in positions for page in revision.pages):
                    store.remove(pdf_key(revision))
                    for variant in ("draft", "whole", ""):
                        store.remove(record_key(revision, variant))
