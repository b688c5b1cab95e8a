"""What the review page needs of the place where the batches are."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Protocol, Self

from intake.assembly.events import Action, Decision, Reading
from intake.assembly.grouping import Group, documents_of, groups
from intake.assembly.rules import Rules
from intake.assembly.state import Batch, Draft
from intake.contract import Document, Position
from intake.service.queue import Overview
from intake.settings import Settings
from intake.store import Store

BATCHES_IN_MEMORY = 16


@dataclass(frozen=True)
class Snapshot:
    """A closed batch at one version. It never changes, so threads may share it."""

    batch: Batch
    rules: Rules
    _earlier: dict[Group, Document] = field(default_factory=dict)

    def following(self, seen: Snapshot) -> Self:
        """`seen` is one decision earlier. The documents that this left alone are taken from it."""
        self._earlier.update(seen._by_group)
        return self

    @cached_property
    def _by_group(self) -> dict[Group, Document]:
        found = {group: self._earlier.get(group) for group in groups(Draft(self.batch))}
        new = (group for group, document in found.items() if not document)
        composed = iter(documents_of(self.batch, self.rules, new))
        return {group: document or next(composed) for group, document in found.items()}

    @cached_property
    def documents(self) -> list[Document]:
        return list(self._by_group.values())

    @cached_property
    def numbers(self) -> dict[Position, int]:
        """Each page's place in the order of scanning, from 1. A move leaves it as it is."""
        pages = sorted(page.position for document in self.documents for page in document.pages)
        return {page: number for number, page in enumerate(pages, 1)}

    def decision(self, operator: str, action: Action) -> Decision:
        """It will be refused if the batch has changed since this snapshot."""
        progress = self.batch.progress
        return Decision(
            stream=progress.stream,
            batch=progress.batch,
            id=secrets.token_hex(12),
            version=progress.version,
            operator=operator,
            at=datetime.now(UTC).isoformat(timespec="seconds").replace("+00:00", "Z"),
            action=action,
        )


class Desk(Protocol):
    """Its methods block, and many threads may call them."""

    store: Store
    trouble: str | None
    """What keeps decisions from reaching the results, if anything does."""

    def queue(self) -> list[Overview]:
        """The batches with doubtful documents, oldest first."""

    def settled(self) -> list[Overview]:
        """Batches without doubts that an operator may want to go back to."""

    def locate(self, document_id: str) -> str | None:
        """The key of the document's batch."""

    def open(self, batch_key: str) -> Snapshot | None: ...

    def decide(self, decision: Decision) -> Snapshot:
        """Returns once the decision would survive a crash, or raises `RefusedError`."""

    def get_read_settings(self, batch: Batch, reading: Reading) -> Settings:
        """Return settings with the bundles that read the page, or raise `RefusedError`."""


def page_file(desk: Desk, key: str) -> bytes | None:
    """Never a file outside the store, whatever a link or a record in it says."""
    return desk.store.find(key) if desk.store.key_of(key) == key else None
