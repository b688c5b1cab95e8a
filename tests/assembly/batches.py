"""Made-up readings, and a fold driver that checks what must always hold."""

import math
from dataclasses import dataclass, field

from intake.assembly.events import EVENT, Cue, Decision, Labels, Reading, Timeout
from intake.assembly.fold import fold, new_batch
from intake.assembly.rules import Rules
from intake.contract import Envelope, Page, PageError
from intake.service.records import from_records, to_records


def boundary(previous, page, following):
    """F is a first page and n a next one. ? depends on both of its neighbours."""
    if page == b"?":
        return 0.6 if (previous == b"F") != (following == b"n") else 0.3
    return 0.99 if page == b"F" else 0.01


RULES = Rules(("letter", "invoice"), boundary, 0.8, 0.6)


def reading(kind, seq, frame=1, frame_count=1, content="", **headers):
    """F, n and ? as above; _ blank; S separator; B first page with a barcode; x unreadable.

    X is a file that could not be opened.
    """
    page = Page(
        seq=seq,
        frame=frame,
        sha256=f"{seq}{content}",
        text=f"page {seq}" if kind in "Fn?B" else "",
        blank=kind == "_",
        separator=kind == "S",
        error=PageError(code="damaged_file", message="damaged") if kind in "xX" else None,
    )
    labels = Labels(class_scores=(2, 0), summary=kind.encode()) if kind in "Fn?B" else None
    return Reading(
        envelope=Envelope(stream="desk", batch="one", seq=seq, **headers),
        frame_count=frame_count,
        page=page,
        model="model",
        labels=labels,
        cue=Cue(case=f"case {seq}") if kind in "SB" else None,
        unopened_file=kind == "X",
    )


def readings(files, last=True, content="", **headers):
    """One message for each of `files`, and one page for each of its letters. "" holds no page."""
    return [
        reading(kind, seq, frame, len(file), content, last=last and seq == len(files), **headers)
        for seq, file in enumerate(files, 1)
        for frame, kind in enumerate(file or ".", 1)
    ]


@dataclass
class Driver:
    """With `strict`, each step checks purity and takes the state through its stored form."""

    strict: bool = True
    window: float = math.inf
    batch: object = None
    documents: list = field(default_factory=list)
    receipts: list = field(default_factory=list)
    rejections: list = field(default_factory=list)
    refusals: list = field(default_factory=list)
    log: list = field(default_factory=list)

    def feed(self, events, time=0):
        for event in events:
            self.batch = self.batch or new_batch(event)
            self.log.append(event)
            before = to_records(self.batch) if self.strict else None
            outcome = fold(
                self.batch, EVENT.validate_json(event.encoded()), RULES, time, self.window
            )
            if self.strict:
                assert to_records(self.batch) == before
            if outcome.changes:
                self.batch.apply(outcome.changes)
            if self.strict:
                self.batch = from_records({k: v for k, v in to_records(self.batch).items() if v})
            self.documents += outcome.documents
            self.receipts += filter(None, [outcome.receipt])
            self.rejections += [(r.reading.page.seq, r.reason) for r in outcome.rejections]
            self.refusals += filter(None, [outcome.refusal])
        return self

    def decision(self, action):
        version, at = self.batch.progress.version, "2027-01-04T09:00:00Z"
        place = {"stream": "desk", "batch": "one", "version": version}
        return Decision(**place, id=str(len(self.log)), operator="desk-1", at=at, action=action)

    def decide(self, *actions):
        for action in actions:
            self.feed([self.decision(action)])
        return self

    def time_out(self, time=0):
        return self.feed(
            [Timeout(stream="desk", batch="one", version=self.batch.progress.version)], time
        )

    def latest(self):
        latest = {}
        for document in self.documents:
            assert (
                document.revision
                == (latest[document.id].revision if document.id in latest else 0) + 1
            )
            latest[document.id] = document
        current = [document for document in latest.values() if document.status == "current"]
        return sorted(current, key=lambda document: document.pages[0].position)

    def current(self):
        return [document.but(revision=0) for document in self.latest()]

    def seqs(self):
        return [[page.seq for page in document.pages] for document in self.current()]

    def reasons(self):
        return [set(document.review_reasons) for document in self.current()]
