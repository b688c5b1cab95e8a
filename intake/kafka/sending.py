"""Publishes scans, as a scanner would."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path

from aiokafka import AIOKafkaProducer

from intake.bundles import sha256_of
from intake.contract import Envelope
from intake.errors import IntakeError
from intake.kafka import clients
from intake.kafka.clients import LARGEST_VALUE, Outgoing
from intake.kafka.headers import headers_of
from intake.kafka.topics import require_topics, topic_name
from intake.pages.folders import Listing
from intake.scan_run import ScanRun
from intake.settings import Settings
from intake.store import Store, file_key

IN_FLIGHT = 32


def new_batch_name(label: str) -> str:
    return f"{label}-{time.strftime('%Y%m%dT%H%M%S', time.gmtime())}-{secrets.token_hex(4)}"


class Sender:
    def __init__(self, settings: Settings, producer: AIOKafkaProducer) -> None:
        self._settings, self._producer = settings, producer

    @cached_property
    def _store(self) -> Store:
        """Only large files need it."""
        return Store.shared(self._settings.store_url)

    async def send(self, *files: tuple[Envelope, Path | None]) -> None:
        """Returns once the broker has them all. With no file, the message only ends its batch."""
        messages = await asyncio.to_thread(lambda: [self._message(*file) for file in files])
        await clients.deliver(self._producer, messages)

    def _message(self, envelope: Envelope, file: Path | None) -> Outgoing:
        topic = topic_name(self._settings, "pages")
        size = file.stat().st_size if file else 0
        # An empty last file goes through the store as well: an empty value would mean "no page".
        if file and (size > LARGEST_VALUE or (envelope.last and not size)):
            key = file_key(envelope.batch_key, sha256_of(file))
            self._store.upload(key, file)
            return Outgoing(topic, None, b"", headers_of(envelope, uri=key))
        return Outgoing(topic, None, file.read_bytes() if file else b"", headers_of(envelope))


@asynccontextmanager
async def sender(settings: Settings) -> AsyncIterator[Sender]:
    async with clients.admin(settings) as admin:
        await require_topics(admin, settings, "pages")
    async with clients.producer(settings) as producer:
        yield Sender(settings, producer)


async def send_batches(
    batches: Sequence[tuple[str, Listing]],
    scan_run: ScanRun,
    settings: Settings,
    advance: Callable[[int], None],
) -> None:
    """Every file is checked first, so that a batch is not left half sent."""
    paths = [file for _, listing in batches for file in listing.files]
    for file in paths:
        if not file.is_file():
            raise IntakeError(f"{file} is not a file that can be read. Nothing was sent.")
        file.open("rb").close()
    if any(file.stat().st_size > LARGEST_VALUE for file in paths):
        Store.shared(settings.store_url)
    async with sender(settings) as client:
        for name, listing in batches:
            files = list(zip(scan_run.envelopes(listing, name), listing.files, strict=True))
            for start in range(0, len(files), IN_FLIGHT):
                await client.send(*(lot := files[start : start + IN_FLIGHT]))
                advance(len(lot))
