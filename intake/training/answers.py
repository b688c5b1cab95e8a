"""What the assembly fold makes of labelled pages, beside the truth."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from intake.assembly.events import Labels, Reading
from intake.assembly.ordered import assembled
from intake.assembly.rules import Rules
from intake.contract import Document, Envelope, Page
from intake.layout.marks import printed_numbering
from intake.training.examples import Example, Stream, documents, streams

MODEL_DOUBTS = {"uncertain_split", "uncertain_class", "unknown_class"}


class Answer(NamedTuple):
    """What was said of a document. One that is not `sure` goes to review."""

    confidence: float
    right: bool
    sure: bool = True


class Naming(NamedTuple):
    true: str
    said: str
    answer: Answer


@dataclass
class Answers:
    """Of one source. `unknown` is for documents of a class that the model does not have."""

    pages: list[tuple[bool, bool]] = field(default_factory=list)  # A first page: truly; as found.
    overlaps: list[float] = field(default_factory=list)  # Of each true document with its match.
    splits: list[Answer] = field(default_factory=list)  # Of each found document.
    reviewed: list[bool] = field(default_factory=list)  # The same, for any doubt of the model.
    namings: list[Naming] = field(default_factory=list)
    unknown: list[Answer] = field(default_factory=list)
    baseline: list[bool] = field(default_factory=list)

    def add_split(self, truth: Stream, found: Stream) -> None:
        starts = {pages[0] for pages in found}
        found_at = {page: {*pages} for pages in found for page in pages}
        for pages in truth:
            self.pages += [(page == pages[0], page in starts) for page in pages]
            # A match holds over half of the pages, so one of them is the middle one.
            match = found_at[pages[len(pages) // 2]]
            self.overlaps.append(len(match & {*pages}) / len(match | {*pages}))


type BySource = defaultdict[str, Answers]


@dataclass(frozen=True)
class Judge:
    examples: Sequence[Example]
    labels: Sequence[Labels | None]
    rules: Rules

    def name_documents(self, into: BySource) -> None:
        """Each from its true pages."""
        for pages in documents(self.examples):
            if true := self.examples[pages[0]].class_:
                [found] = self._assembled(pages, model_splits=False)
                sure = not {"uncertain_class", "unknown_class", "no_content"} & {
                    *found.review_reasons
                }
                answer = Answer(found.class_confidence, found.class_ == true, sure)
                answers = into[self.examples[pages[0]].source]
                if true in self.rules.classes:
                    answers.namings.append(Naming(true, found.class_ or "", answer))
                else:
                    answers.unknown.append(answer)

    def split(self, truth: Stream, into: BySource) -> None:
        order = [page for pages in truth for page in pages]
        found = self._assembled(order, model_splits=True)
        split = [[order[page.seq - 1] for page in document.pages] for document in found]
        answers, true = into[self.examples[order[0]].source], set(map(tuple, truth))
        answers.add_split(truth, split)
        for document, pages in zip(found, split, strict=True):
            sure = "uncertain_split" not in document.review_reasons
            answers.splits.append(Answer(document.split_confidence, tuple(pages) in true, sure))
            answers.reviewed.append(not MODEL_DOUBTS.isdisjoint(document.review_reasons))

    def answer_all(self, into: BySource) -> None:
        self.name_documents(into)
        for stream in streams(self.examples):
            self.split(stream, into)

    def _assembled(self, pages: list[int], model_splits: bool) -> list[Document]:
        readings = []
        for seq, index in enumerate(pages, 1):
            page, last = self.examples[index], seq == len(pages)
            reading = Reading(
                envelope=Envelope(stream="evaluation", batch="evaluation", seq=seq, last=last),
                frame_count=1,
                page=Page(seq=seq, frame=1, sha256="", text=page.layout.text, blank=page.blank),
                model="evaluated",
                model_splits=model_splits,
                labels=self.labels[index],
                numbering=printed_numbering(page.layout),
                verify_numbering=True,
            )
            readings.append(reading)
        return [found for found in assembled(readings, self.rules) if isinstance(found, Document)]
