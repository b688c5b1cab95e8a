"""What was deleted. These marks stay in the store, so that a replay brings nothing back."""

from typing import Literal

from intake.contract import Document, Message, Position
from intake.store import Store


class Tombstone(Message):
    format_version: Literal[1] = 1
    whole_batch: bool = False
    files: dict[int, str] = {}  # The hash of the file at each seq.
    positions: frozenset[Position] = frozenset()

    def covers_document(self, document: Document) -> bool:
        """Whether `document` has a deleted page, or belongs to a deleted batch."""
        return self.whole_batch or any(page.position in self.positions for page in document.pages)


def lay_tombstone(batch_key: str, name: str, tombstone: Tombstone, store: Store) -> None:
    store.put(f"deleted/{batch_key}/{name}.json", tombstone.encoded())


def tombstone_named(batch_key: str, name: str, store: Store) -> Tombstone | None:
    found = store.find(f"deleted/{batch_key}/{name}.json")
    return Tombstone.model_validate_json(found) if found else None


def tombstone_of(batch_key: str, store: Store) -> Tombstone:
    """All the batch's deletions together."""
    parts = [
        Tombstone.model_validate_json(store.get(k)) for k in store.keys(f"deleted/{batch_key}")
    ]
    return Tombstone(
        whole_batch=any(part.whole_batch for part in parts),
        files={seq: sha256 for part in parts for seq, sha256 in part.files.items()},
        positions=frozenset().union(*(part.positions for part in parts)),
    )
