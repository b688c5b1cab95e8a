"""What can happen to a batch. These are the messages on `intake.readings`."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from intake.contract import Envelope, FoundField, InBatch, Message, Name, Page, Position, if_set


class Labels(Message):
    """What a bundle's page encoder made of a page."""

    class_scores: tuple[float, ...]
    summary: bytes
    unfamiliar: bool = if_set(False, "It is unlike the pages that the bundle was trained on.")


class Cue(Message):
    """A barcode that forces a split, with what it says of the document that follows."""

    class_: str | None = None
    case: str | None = None


class Fingerprint(Message):
    """Tells a page scanned twice from a look-alike."""

    simhash: int
    unsure_words: tuple[str, ...]


class Reading(Message):
    """One page of a message. A `last` message that holds no page has a `frame_count` of 0."""

    kind: Literal["reading"] = "reading"
    format_version: Literal[1] = 1
    envelope: Envelope
    frame_count: int
    page: Page
    model: str
    model_splits: bool = True
    labels: Labels | None = None
    cue: Cue | None = None
    numbering: tuple[int, int] | None = Field(None, description="As in 'page 2 of 3'.")
    verify_numbering: bool = if_set(
        False, "Its text may overrule `numbering`. Unset in logs of 0.3.0, to replay them the same."
    )
    unopened_file: bool = if_set(False, "It stands for a whole file that could not be opened.")
    fingerprint: Fingerprint | None = None
    deleted: bool = False
    fields: tuple[FoundField, ...] = if_set((), "Each has the `page` 1 until it is assembled.")
    field_model: str | None = if_set(None, "The id of the field bundle that read the page.")
    hold: bool = if_set(False, "The batch's doubtful documents wait for approval.")
    arrived: int = if_set(0, "The batch's version then, if operators had already decided in it.")

    @property
    def position(self) -> Position:
        return self.page.position

    @property
    def batch_key(self) -> str:
        return self.envelope.batch_key


class Timeout(InBatch):
    """The scanner fell silent. It is void unless the batch still stands at `version`."""

    kind: Literal["timeout"] = "timeout"
    format_version: Literal[1] = 1
    version: int


class Deletion(InBatch):
    """A document's files were deleted, so its pages' content must go too."""

    kind: Literal["deletion"] = "deletion"
    format_version: Literal[1] = 1
    positions: tuple[Position, ...]


class Split(Message):
    """The page starts a document."""

    verb: Literal["split"] = "split"
    page: Position


class Merge(Message):
    """The page's document joins the one before it."""

    verb: Literal["merge"] = "merge"
    page: Position


class Classify(Message):
    """The page's document has this class. The model need not know it."""

    verb: Literal["classify"] = "classify"
    page: Position
    class_: Annotated[Name, Field(pattern=r"^[^\p{C}\s]([^\p{C}]*[^\p{C}\s])?$")] = Field(
        alias="class"
    )


class Move(Message):
    """The page goes beside `target`, into that page's document."""

    verb: Literal["move"] = "move"
    page: Position
    side: Literal["before", "after"]
    target: Position


class MarkBlank(Message):
    verb: Literal["blank"] = "blank"
    page: Position
    blank: bool


class Replace(Message):
    """The page was read again: turned, or from a new scan."""

    verb: Literal["rotate", "rescan"]
    reading: Reading

    @property
    def page(self) -> Position:
        return self.reading.position


class Approve(Message):
    """The documents of these pages are right as they stand."""

    verb: Literal["approve"] = "approve"
    pages: tuple[Position, ...] = Field(min_length=1)


class Undo(Message):
    """Takes back the batch's latest decision that still stands."""

    verb: Literal["undo"] = "undo"


type Edit = Split | Merge | Classify | Move | MarkBlank | Replace
type Action = Edit | Approve | Undo


class Decision(InBatch):
    """An operator's action. It is refused unless the batch is closed and still at `version`."""

    kind: Literal["decision"] = "decision"
    format_version: Literal[1] = 1
    id: str
    version: int
    operator: Name
    at: str
    action: Action = Field(discriminator="verb")


type Event = Reading | Timeout | Deletion | Decision
EVENT: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])
