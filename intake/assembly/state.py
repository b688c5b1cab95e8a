"""A batch's state. It is a few tables of small records, so that a page changes only a few."""

from collections import ChainMap
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass, field
from typing import Any, Literal

from intake.assembly.events import Reading
from intake.contract import InBatch, Message, Position, Review, Side, if_set

FIRST = Position(1, 1)
TABLES = ("files", "readings", "verdicts", "editions", "rulings", "corrections", "history")


class Cursor(Message):
    """How far splitting has come. Only pages with labels count as content."""

    next: Position = FIRST
    start: Position | None = None  # Of the document still open.
    side: Side | None = None  # Of the page before `next`.
    previous: Position | None = None  # The last content page that was judged.
    pending: Position | None = None  # The content page that waits for its successor.
    pending_cut: Position | None = None  # Where a barcode forces the split before `pending`.
    cut: Position | None = None  # The same, for the content page still to come.
    recent: tuple[tuple[Position, int], ...] = ()  # The last content pages, with their simhashes.
    breaks: tuple[Position, ...] = if_set((), "Starts forced by unopened files since `previous`.")
    after_unopened_file: bool = if_set(False, "The page before `next` is an unopened file.")
    starts: tuple[Position, ...] = if_set((), "Of the model's documents, in a reviewed batch.")


class Progress(InBatch):
    format_version: Literal[1] = 1
    model: str
    model_splits: bool
    version: int = 0  # Counts the events that changed the batch.
    cursor: Cursor = Cursor()
    last: int | None = None
    highest_seq: int = 0
    pages: int = 0
    frames_due: int = 0  # Pages still to come of files that have begun to.
    closed_at: float | None = None
    receipts: int = 0
    conflicts: tuple[int, ...] = ()  # The lowest seqs that came again with other bytes.
    doubted_since: int | None = None  # The version after which pages may be another batch's.
    reused: bool = False
    hold: bool = if_set(False, "Doubtful documents wait for approval.")
    decisions: int = if_set(0, "How many operators have made.")


class File(Message):
    sha256: str
    frame_count: int
    version: int  # Of the batch, when the file's first page came.


class Verdict(Message):
    """What was found of a page in its place."""

    side: Side | None = None
    first_page: float | None = None
    duplicate: bool = False
    after_gap: bool = False


class Edition(Message):
    """The latest revision of the document that starts at a position."""

    revision: int
    digest: str | None  # None once withdrawn.
    held: bool = if_set(False, "It waits for approval. Until it first goes out, `revision` is 0.")


class Ruling(Message):
    """A document as an operator left it. It is filed under its first page."""

    format_version: Literal[1] = 1
    pages: tuple[Position, ...]
    rank: tuple[int, ...]  # Sorts it among the others, which go by their first page's position.
    class_: str | None
    settled: tuple[Position, ...]  # Pages of which an operator has said whether they are a first.
    version: int  # Of the batch, when it was made.
    review: Review


class Correction(Message):
    """What outranks a page's first reading."""

    format_version: Literal[1] = 1
    reading: Reading | None = None
    blank: bool | None = None


class Replaced(Message):
    """The records that a decision wrote over."""

    rulings: tuple[tuple[Position, Ruling | None], ...]
    corrections: tuple[tuple[Position, Correction | None], ...]


class Entry(Message):
    """A decision in the batch's history. They are numbered from 1."""

    format_version: Literal[1] = 1
    id: str
    operator: str
    at: str
    verb: str
    pages: tuple[Position, ...]
    undone: bool = False
    replaced: Replaced | None  # None if it can't be undone.


@dataclass
class Batch:
    """The state, or a change to it. In a change, None removes a record."""

    progress: Progress
    files: MutableMapping[int, File | None] = field(default_factory=dict)
    readings: MutableMapping[Position, Reading | None] = field(default_factory=dict)
    verdicts: MutableMapping[Position, Verdict | None] = field(default_factory=dict)
    editions: MutableMapping[Position, Edition | None] = field(default_factory=dict)
    rulings: MutableMapping[Position, Ruling | None] = field(default_factory=dict)
    corrections: MutableMapping[Position, Correction | None] = field(default_factory=dict)
    history: MutableMapping[int, Entry | None] = field(default_factory=dict)

    def apply(self, changes: Batch) -> None:
        self.progress = changes.progress
        for table in TABLES:
            getattr(self, table).update(getattr(changes, table))

    def after(self, changes: Batch) -> Batch:
        """As `apply`, but to a copy."""
        copy = Batch(self.progress)
        copy.apply(self)
        copy.apply(changes)
        return copy

    def records(self) -> Iterator[tuple[str, Any, Message | None]]:
        for table in TABLES:
            for key, record in getattr(self, table).items():
                yield table, key, record


class Draft:
    """A view of a batch that can be written to. Writes go to `changes`, never to the batch."""

    def __init__(self, batch: Batch) -> None:
        self.changes = Batch(batch.progress)
        self.files = ChainMap(self.changes.files, batch.files)
        self.readings = ChainMap(self.changes.readings, batch.readings)
        self.verdicts = ChainMap(self.changes.verdicts, batch.verdicts)
        self.editions = ChainMap(self.changes.editions, batch.editions)
        self.rulings = ChainMap(self.changes.rulings, batch.rulings)
        self.corrections = ChainMap(self.changes.corrections, batch.corrections)
        self.history = ChainMap(self.changes.history, batch.history)

    @property
    def progress(self) -> Progress:
        return self.changes.progress

    def update(self, **fields: Any) -> None:
        self.changes.progress = self.progress.but(**fields)

    def reading(self, position: Position) -> Reading:
        reading = self.readings[position]
        assert reading
        return reading

    def corrected(self, position: Position) -> Reading:
        """The reading as operators left it."""
        if not (correction := self.corrections.get(position)):
            return self.reading(position)
        reading = correction.reading or self.reading(position)
        if correction.blank:
            page = reading.page.but(blank=True, illegible=False)
            return reading.but(page=page, labels=None, fields=())
        if correction.blank is None:
            return reading
        return reading.but(page=reading.page.but(blank=False))

    def verdict(self, position: Position) -> Verdict:
        verdict = self.verdicts[position]
        assert verdict
        return verdict

    def in_order(self) -> list[Reading]:
        changed, earlier = self.readings.maps
        readings = {**earlier, **changed}  # Several times as fast as through the chain.
        return [reading for _, reading in sorted(readings.items()) if reading]


def following(reading: Reading) -> Position:
    seq, frame = reading.position
    return Position(seq, frame + 1) if frame < reading.frame_count else Position(seq + 1, 1)
