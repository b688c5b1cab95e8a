"""The publish role: `intake.assembled` to `intake.documents` and `intake.batches`."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import cast

from faust.types import Message
from pydantic import ValidationError

from intake.contract import Document, Receipt
from intake.kafka.clients import Headers, Outgoing
from intake.kafka.fitting import fitted, whole
from intake.outputs.publish import with_pdf_or_doubt
from intake.service import metrics
from intake.service.bundles import require_bundle
from intake.service.context import Context
from intake.service.published import parse_result
from intake.service.republish import process_requests, request_batch_republish
from intake.service.sent_documents import SentDocuments
from intake.service.tombstones import tombstone_of
from intake.store import record_key

REPUBLISH_POLL_SECONDS = 3


class Publish:
    lot_size = 1
    concurrency = 8
    gather_seconds = 0.0

    def __init__(self, context: Context) -> None:
        self._context, self._store = context, context.store
        self._latest: dict[int, asyncio.Event] = {}
        self._sent = SentDocuments(context.store)
        self._polled_at = 0.0

    async def tick(self, partitions: set[int]) -> None:
        """One process of the group, the owner of partition 0, republishes from the archive."""
        if 0 in partitions and time.monotonic() - self._polled_at >= REPUBLISH_POLL_SECONDS:
            await self._context.patiently(lambda: process_requests(self._context))
            self._polled_at = time.monotonic()

    async def flush(self) -> None:
        pass

    async def handle(self, messages: Sequence[Message]) -> None:
        """PDFs are built side by side but go out in order, so a receipt follows its documents."""
        (message,) = messages
        previous, sent = self._latest.get(message.partition), asyncio.Event()
        self._latest[message.partition] = sent
        try:
            result = parse_result(message.value, cast(Headers, message.headers or ()))
        except ValidationError as error:
            place = f"{message.topic}, partition {message.partition}, offset {message.offset}"
            await self._send(await self._run(self._context.foreign, message.value, place, error))
            result = None
        outgoing = await self._run(self._prepare, result) if isinstance(result, Document) else None
        if previous:
            await previous.wait()
        if isinstance(result, Receipt):
            await self._send_receipt(result)
        elif result:
            await self._send(outgoing)
            self._sent.add(result.id, result.revision)
        sent.set()

    async def _send_receipt(self, receipt: Receipt) -> None:
        """Store and send the receipt only once its documents are known to have gone out."""
        if await self._run(self._was_deleted, receipt):
            return
        for required in await self._run(self._sent.list_unconfirmed, receipt):
            if value := await self._run(self._store.find, required.store_key):
                document = Document.model_validate_json(value)
                await self._send(await self._run(self._prepare, document))
                self._sent.add(required.id, required.revision)
                continue
            await self._run(request_batch_republish, receipt, self._store)
            # The archive holds each document that its receipt names, but a withdrawal is only
            # inferred from the previous receipt, so waiting for one might never end.
            if not required.is_withdrawal:
                return
        await self._send(await self._run(self._prepare, receipt))

    async def _run[*Arguments, Result](
        self, function: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> Result:
        """Call `function` in a thread, and retry it during an outage of the store."""
        return await self._context.patiently(lambda: asyncio.to_thread(function, *arguments))

    async def _send(self, message: Outgoing | None) -> None:
        if message:
            await self._context.patiently(lambda: self._context.deliver([message]))

    def _prepare(self, result: Document | Receipt) -> Outgoing | None:
        if self._was_deleted(result):
            return None
        # What went out once goes out again as it was, whatever has been upgraded since.
        if not (value := self._store.find(key := record_key(result))):
            value = fitted(
                self._finished(whole(result, self._store)), self._store, record_key(result, "whole")
            )
            self._store.put(key, value)
            _count(result)
        if isinstance(result, Receipt):
            return self._context.to("batches", result.batch_key, value)
        return self._context.to("documents", result.id, value)

    def _was_deleted(self, result: Document | Receipt) -> bool:
        tombstone = tombstone_of(result.batch_key, self._store)
        if tombstone.whole_batch or not tombstone.positions or isinstance(result, Receipt):
            return tombstone.whole_batch
        if result.record and not self._store.size(result.record):
            return True
        return tombstone.covers_document(whole(result, self._store))

    def _finished(self, result: Document | Receipt) -> Document | Receipt:
        if isinstance(result, Receipt) or not self._context.settings.pdf:
            return result
        finished = with_pdf_or_doubt(result, self._store)
        if "no_pdf" in finished.review_reasons:
            require_bundle(result.model, self._store)  # Else this is not the store that read uses.
        return finished


def _count(result: Document | Receipt) -> None:
    if isinstance(result, Receipt):
        metrics.BATCHES.labels(str(result.complete).lower()).inc()
    else:
        metrics.DOCUMENTS.labels(result.status, str(result.needs_review).lower()).inc()
