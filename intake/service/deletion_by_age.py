"""Deletes by age. The tombstone is written first, so an interrupted deletion can run again."""

import time
from collections.abc import Collection
from posixpath import basename, dirname

from intake.assembly.grouping import documents_of
from intake.assembly.state import Batch
from intake.contract import document_id
from intake.service.deletion_report import DeletionReport
from intake.service.queue import QUEUE, REVIEWED, stored_rules
from intake.service.records import unarchive
from intake.service.redis_state import redis_state
from intake.service.tombstones import Tombstone, lay_tombstone, tombstone_named
from intake.settings import Settings
from intake.store import Store, file_key

BATCH_TOMBSTONE_NAME = "batch"


async def delete_expired_batches(
    settings: Settings, days: float, include: Collection[str], dry_run: bool
) -> DeletionReport:
    """Delete the closed batches that have not changed for `days`.

    Batches with `held` or `unreviewed` documents, and `rejected` files, are kept and reported
    unless `include` has that reason.
    """
    store, cutoff = Store.shared(settings.store_url), time.time() - days * 86_400
    report, rejected_files = DeletionReport(), _list_orphaned_files(store)
    async with redis_state(settings) as redis:
        for directory in store.keys("archive"):
            key = basename(directory)
            is_expired = all(store.modified(file) < cutoff for file in store.keys(directory))
            if not is_expired or await redis.is_open(key) or not (batch := unarchive(key, store)):
                continue
            name = f"{batch.progress.stream} {batch.progress.batch}"
            if (reason := _get_keep_reason(batch, store)) and reason not in include:
                report.kept[reason].append(name)
                continue
            hashes = {seq: file.sha256 for seq, file in batch.files.items() if file}
            tombstone = Tombstone(whole_batch=True, files=hashes)
            accepted_files = {file_key(key, sha256) for sha256 in hashes.values() if sha256}
            rejected_files += sorted({*store.keys(f"files/{key}")} - accepted_files)
            report.batches.append(name)
            if not dry_run:
                lay_tombstone(key, BATCH_TOMBSTONE_NAME, tombstone, store)
                _delete_files(accepted_files, store)
                _delete_batch_records(batch, store)
    for file in (*rejected_files, *store.keys("rejected")):
        if store.modified(file) < cutoff:
            (report.files if "rejected" in include else report.kept["rejected"]).append(file)
    if not dry_run:
        _delete_files(report.files, store)
    return report


def _get_keep_reason(batch: Batch, store: Store) -> str | None:
    if any(edition and edition.held for edition in batch.editions.values()):
        return "held"
    documents = documents_of(batch, stored_rules(batch.progress.model, store))
    return "unreviewed" if any(document.needs_review for document in documents) else None


def _list_orphaned_files(store: Store) -> list[str]:
    """List the rejected files of batches that were deleted earlier."""
    unarchived_keys = {*map(basename, store.keys("files"))} - {
        *map(basename, store.keys("archive"))
    }
    return [
        file
        for key in sorted(unarchived_keys)
        if tombstone_named(key, BATCH_TOMBSTONE_NAME, store)
        for file in store.keys(f"files/{key}")
    ]


def _delete_files(keys: Collection[str], store: Store) -> None:
    """Delete the files, and each batch's directory under `files/` that becomes empty."""
    for key in keys:
        store.remove(key)
    for directory in {dirname(key) for key in keys} - {"rejected"}:
        if not store.keys(directory):
            store.remove(directory)


def _delete_batch_records(batch: Batch, store: Store) -> None:
    """The archive is deleted last, because a repeated run finds the batch by it."""
    key = batch.progress.batch_key
    for start in batch.editions:
        store.remove(f"documents/{document_id(batch.progress, start)}")
    for prefix in (QUEUE, REVIEWED):
        store.remove(f"{prefix}/{key}.json")
    for prefix in ("pages", "pdfs", "receipts", "archive"):
        store.remove(f"{prefix}/{key}")
