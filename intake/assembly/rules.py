"""What the fold needs to know of a model, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

from intake.assembly.events import Reading
from intake.assembly.state import Batch
from intake.contract import Document, Message, Receipt, RejectionReason

type BoundaryHead = Callable[[bytes | None, bytes, bytes | None], float]
"""From the summaries of the previous page, a page and the next: the chance that it is a first."""


@dataclass(frozen=True)
class Rules:
    classes: tuple[str, ...]
    boundary: BoundaryHead
    least_split_confidence: float
    least_class_confidence: float


class ModelFacts(Message):
    """The part of a bundle's manifest that is enough for a batch whose pages have been judged."""

    classes: tuple[str, ...]
    least_split_confidence: float
    least_class_confidence: float

    @classmethod
    def of(cls, manifest: object) -> Self:
        return cls.model_validate(manifest, from_attributes=True)

    def rules(self) -> Rules:
        return Rules(boundary=lambda previous, page, following: 0, **dict(self))


@dataclass(frozen=True)
class Rejection:
    reading: Reading
    reason: RejectionReason
    detail: str


@dataclass
class Outcome:
    """`changes` is None if the event changed nothing. A receipt comes after its documents."""

    changes: Batch | None = None
    documents: list[Document] = field(default_factory=list)
    receipt: Receipt | None = None
    rejections: list[Rejection] = field(default_factory=list)
    refusal: str | None = None  # Why a decision was not applied, for the operator to read.
