"""What Intake takes and gives: the headers of a page message, documents and receipts."""

import hashlib
import json
from functools import lru_cache
from operator import not_
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, StringConstraints
from pydantic_core import from_json

from intake.errors import ErrorCode

MOST_MESSAGES = 10_000_000
MOST_META_BYTES, MOST_META_DEPTH = 16_384, 32
KEY = "[0-9a-f]{24}"  # A document's id, or a batch's key.
COMPACT_JSON: dict[str, Any] = {"ensure_ascii": False, "allow_nan": False, "separators": (",", ":")}

Name = Annotated[str, StringConstraints(min_length=1, max_length=255)]
Side = Literal["front", "back"]
ReviewReason = Literal[
    "uncertain_split",
    "uncertain_class",
    "unknown_class",
    "unreadable_page",
    "no_text",
    "illegible_text",
    "no_content",
    "duplicate_page",
    "missing_page",
    "batch_incomplete",
    "page_count_mismatch",
    "no_pdf",
    "awaiting_approval",
]
RejectionReason = Literal[
    "bad_headers",
    "bad_uri",
    "position_taken",
    "past_last",
    "past_window",
    "batch_reused",
    "not_ours",
]


def if_set(default: Any, description: str) -> Any:
    """A field that is left out while empty, so messages of before it keep their bytes."""
    return Field(default, description=description, exclude_if=not_)


class Message(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        validate_by_name=True,
        serialize_by_alias=True,
        ser_json_bytes="base64",
        val_json_bytes="base64",
        json_schema_serialization_defaults_required=True,
    )

    def encoded(self) -> bytes:
        return self.__pydantic_serializer__.to_json(self)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Position(NamedTuple):
    """A page's place in its batch: the message, and the page of that message's file."""

    seq: int
    frame: int


def short_hash(*parts: str | int) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


_batch_key = lru_cache(1024)(short_hash)


class InBatch(Message):
    stream: Name = Field(description="The scanner.")
    batch: Name = Field(description="One scan run. A name is never used again.")

    @property
    def batch_key(self) -> str:
        """Stands for the batch in paths and keys, where users' own text must not."""
        return _batch_key(self.stream, self.batch)


def document_id(batch: InBatch, start: Position) -> str:
    return short_hash(batch.stream, batch.batch, *start)


def _json_object(value: object) -> object:
    if not isinstance(value, str):
        return value
    # Judged as it will be written again, which a message that is handed on has to survive.
    parsed = from_json(value)
    if len(json.dumps(parsed, **COMPACT_JSON).encode()) > MOST_META_BYTES:
        raise ValueError(f"longer than {MOST_META_BYTES} bytes")
    if _depth(parsed) > MOST_META_DEPTH:
        raise ValueError(f"nested over {MOST_META_DEPTH} deep")
    return parsed


def _depth(value: object) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


Meta = Annotated[dict[str, JsonValue], BeforeValidator(_json_object)]


class Envelope(InBatch):
    """The UTF-8 headers of a message on `intake.pages`."""

    seq: int = Field(ge=1, le=MOST_MESSAGES, description="The message's place in the batch.")
    last: bool = Field(False, description="`true` on the batch's final message.")
    source: str | None = Field(None, max_length=4096, description="A file name.")
    scanned_at: str | None = Field(None, max_length=255, description="A time, passed on as given.")
    side: Side | None = Field(None, description="The side of the sheet on the first page.")
    duplex: bool = Field(False, description="`true` if fronts and backs alternate.")
    expected: int | None = Field(None, ge=0, lt=2**31, description="The operator's page count.")
    meta: Meta = Field({}, description="A JSON object. A document carries its first page's.")


class PageError(Message):
    code: ErrorCode
    message: str


class Barcode(Message):
    format: str
    value: str


class Page(Message):
    seq: int
    frame: int = Field(description="The page of its file, from 1.")
    source: str | None = None
    scanned_at: str | None = None
    side: Side | None = None
    sha256: str = Field(description="The hash of the file that held the page.")
    text: str = Field("", description="In reading order. An empty line parts blocks.")
    blank: bool = False
    separator: bool = False
    illegible: bool = if_set(False, "Much of its writing could not be read.")
    rotation: Literal[0, 90, 180, 270] = Field(0, description="The clockwise turn that was made.")
    skew: float = Field(0, description="Further clockwise degrees that levelled the lines.")
    barcodes: tuple[Barcode, ...] = ()
    error: PageError | None = None
    first_page: float | None = Field(None, description="The probability that it starts a document.")
    words: str | None = Field(None, description="Its words and boxes, in the store.")
    thumbnail: str | None = Field(None, description="A small JPEG, in the store.")
    image: str | None = Field(None, description="The scan as a one-page PDF, in the store.")

    @property
    def position(self) -> Position:
        return Position(self.seq, self.frame)


class FoundField(Message):
    """Words on a page that a field model labelled."""

    label: str
    text: str
    page: int = Field(description="The page of the document, from 1.")
    box: tuple[int, int, int, int] = Field(description="Left, top, right, bottom, as for words.")
    confidence: float


class Review(Message):
    """The last that an operator did to a document."""

    operator: str
    at: str = Field(description="The time, in ISO 8601 and UTC.")
    approved: bool
    changed: bool = Field(description="Operators changed its pages or its class.")


class Document(InBatch):
    """A message on `intake.documents`, and a line of `documents.jsonl`."""

    schema_version: Literal[1] = 1
    id: str = Field(description="A hash of the stream, the batch and the first page's position.")
    revision: int = Field(description="From 1. The highest revision of an id counts.")
    status: Literal["current", "withdrawn"] = "current"
    class_: str | None = Field(None, alias="class")
    confidence: float = Field(0, description="That both the pages and the class are right.")
    split_confidence: float = 0
    class_confidence: float = 0
    needs_review: bool = False
    review_reasons: tuple[ReviewReason, ...] = ()
    case: str | None = Field(None, description="A case number from a barcode.")
    model: str = Field(description="The hash of the bundle that labelled it.")
    pdf: str | None = Field(None, description="A path in the store, or in the output folder.")
    meta: dict[str, JsonValue] = {}
    pages: tuple[Page, ...] = ()
    fields: tuple[FoundField, ...] = if_set((), "What the field model found, if one is set.")
    review: Review | None = if_set(None, "Set once an operator has changed or approved it.")
    record: str | None = Field(
        None, description="Set only if this message was cut to fit: the whole of it, in the store."
    )


class DocumentReference(Message):
    id: str
    revision: int


class Receipt(InBatch):
    """A message on `intake.batches`, and a line of `batches.jsonl`."""

    schema_version: Literal[1] = 1
    revision: int = Field(description="From 1. The highest revision of a batch counts.")
    complete: bool = Field(description="The last message came, and no page is missing.")
    expected: int | None = Field(description="The operator's page count, if one was given.")
    received: int
    blank: int
    separators: int
    unreadable: int
    missing: int
    missing_seqs: tuple[tuple[int, int], ...] = Field(
        description="Inclusive ranges, 1,000 at most."
    )
    documents: tuple[DocumentReference, ...]
    held: int = if_set(0, "Doubtful documents that are held back, and so are not in `documents`.")
    record: str | None = Field(
        None, description="Set only if this message was cut to fit: the whole of it, in the store."
    )
