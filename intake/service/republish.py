"""Writes archived batches to `intake.assembled` again, after their messages there were lost.

Each request is a file in the store until it is done, so it survives a restart.
"""

import asyncio
import gzip
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Literal

import structlog

from intake.assembly.documents import withdrawal
from intake.assembly.grouping import documents_of
from intake.assembly.receipts import receipt_of
from intake.assembly.rules import Outcome
from intake.assembly.state import Batch, Draft
from intake.contract import Message, Receipt
from intake.service.context import Context
from intake.service.outcomes import build_messages
from intake.service.queue import stored_rules
from intake.service.records import unarchive
from intake.service.tombstones import tombstone_of
from intake.store import Store, record_key

REQUEST_DIRECTORY = "retention/republish"


class RepublishRequest(Message):
    format_version: Literal[1] = 1
    batch_key: str | None = None  # None stands for every batch with an unpublished result.
    receipt_revision: int = 0  # The request waits until the archive has reached this revision.


def request_full_republish(name: str, store: Store) -> None:
    store.put(f"{REQUEST_DIRECTORY}/{name}.json", RepublishRequest().encoded())


def request_batch_republish(receipt: Receipt, store: Store) -> None:
    request = RepublishRequest(batch_key=receipt.batch_key, receipt_revision=receipt.revision)
    store.put(f"{REQUEST_DIRECTORY}/{receipt.batch_key}-{receipt.revision}.json", request.encoded())


async def process_requests(context: Context) -> None:
    """Equal requests are processed once, so gaps on many partitions share a scan of the archive."""
    store, keys_by_request = context.store, defaultdict(list)
    for key in await asyncio.to_thread(store.keys, REQUEST_DIRECTORY):
        if saved := await asyncio.to_thread(store.find, key):
            keys_by_request[RepublishRequest.model_validate_json(saved)].append(key)
    for request, keys in keys_by_request.items():
        if await _process_request(context, request):
            for key in keys:
                await asyncio.to_thread(store.remove, key)


async def _process_request(context: Context, request: RepublishRequest) -> bool:
    """Returns False if the archive does not hold the requested revision yet."""
    store = context.store
    if not request.batch_key:
        for directory in await asyncio.to_thread(store.keys, "archive"):
            with _skip_damaged_archive(batch_key := PurePosixPath(directory).name):
                batch = await asyncio.to_thread(unarchive, batch_key, store)
                if batch and not await asyncio.to_thread(_is_published, batch, store):
                    await _republish_batch(context, batch)
        return True
    with _skip_damaged_archive(request.batch_key):
        batch = await asyncio.to_thread(unarchive, request.batch_key, store)
        if not batch or batch.progress.receipts < request.receipt_revision:
            return (await asyncio.to_thread(tombstone_of, request.batch_key, store)).whole_batch
        await _republish_batch(context, batch)
    return True


@contextmanager
def _skip_damaged_archive(batch_key: str) -> Iterator[None]:
    """A request survives a restart, so an exit would stop every publish process in turn."""
    try:
        yield
    except EOFError, gzip.BadGzipFile, zlib.error:
        structlog.get_logger().error(
            "a batch with a damaged archive can't be republished", batch_key=batch_key
        )


def _is_published(batch: Batch, store: Store) -> bool:
    # A withdrawal has the store key of the document with the same id and revision.
    keys = [
        record_key(withdrawal(batch.progress, start, edition.revision))
        for start, edition in batch.editions.items()
        if edition and edition.revision
    ]
    return all(map(store.size, [record_key(receipt_of(Draft(batch))), *keys]))


async def _republish_batch(context: Context, batch: Batch) -> None:
    outcome = await asyncio.to_thread(_collect_results, batch, context.store)
    await context.deliver(await asyncio.to_thread(build_messages, context, outcome))
    structlog.get_logger().warning(
        "republished a batch from its archive", batch_key=batch.progress.batch_key
    )


def _collect_results(batch: Batch, store: Store) -> Outcome:
    """The latest revision of each document, and the latest receipt. Held documents stay back."""
    rules = stored_rules(batch.progress.model, store)
    current = {document.pages[0].position: document for document in documents_of(batch, rules)}
    documents = [
        current[start] if edition.digest else withdrawal(batch.progress, start, edition.revision)
        for start, edition in sorted(batch.editions.items())
        if edition and edition.revision
    ]
    tombstone = tombstone_of(batch.progress.batch_key, store)
    remaining = [document for document in documents if not tombstone.covers_document(document)]
    if len(remaining) < len(documents):  # Assemble emits a receipt when it applies the deletion.
        return Outcome(documents=remaining)
    return Outcome(documents=documents, receipt=receipt_of(Draft(batch)))
