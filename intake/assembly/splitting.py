"""Goes through a batch's pages in order and decides where documents start."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import takewhile

from intake.assembly.continuity import UNDECIDED, weigh_continuation
from intake.assembly.documents import compose, next_first_page, publish, withdraw
from intake.assembly.events import Reading
from intake.assembly.paper import RECENT_PAGES, is_duplicate, numbering_says_first
from intake.assembly.rules import Rules
from intake.assembly.state import Draft, Verdict, following
from intake.contract import Document, Position, Side


class Splitter:
    """A content page is judged once the next one is there. Other pages stay where they fall."""

    def __init__(self, draft: Draft, rules: Rules, documents: list[Document]) -> None:
        self._draft, self._rules, self._documents = draft, rules, documents
        self._cursor = draft.progress.cursor
        self._positions: list[Position] | None = None  # Known once gaps are no longer waited for.

    def advance(self) -> None:
        """Goes as far as the first gap."""
        for reading in self._from(self._cursor.next):
            self._take(reading)
        self._draft.update(cursor=self._cursor)

    def finish(self) -> None:
        """Goes to the end, across any gaps."""
        self._positions = [reading.position for reading in self._draft.in_order()]
        self.advance()
        self._end_document(None)
        self._draft.update(cursor=self._draft.progress.cursor.but(starts=self._cursor.starts))

    def _from(self, position: Position) -> Iterator[Reading]:
        if self._positions is not None:
            for index in range(bisect_left(self._positions, position), len(self._positions)):
                yield self._draft.reading(self._positions[index])
        else:
            while reading := self._draft.readings.get(position):
                yield reading
                position = following(reading)

    def _move(self, **fields: object) -> None:
        self._cursor = self._cursor.but(**fields)

    def _take(self, reading: Reading) -> None:
        cursor, position = self._cursor, reading.position
        if reading.deleted and cursor.start:
            self._end_document(position)
        if reading.deleted or not reading.frame_count:
            self._move(next=following(reading))
            return
        side = self._side(reading)
        self._draft.verdicts[position] = Verdict(
            side=side,
            after_gap=position != cursor.next,
            duplicate=is_duplicate(reading, cursor.recent, self._draft.reading),
        )
        cut = cursor.cut
        if reading.cue and not cut:
            cut = position if side != "back" else self._blank_front(position)
        self._move(next=following(reading), side=side, start=cursor.start or position, cut=cut)
        if cursor.after_unopened_file:
            self._move(breaks=(*cursor.breaks, position), after_unopened_file=False)
        if reading.unopened_file:
            self._isolate_file(cut or position)
        elif reading.labels:
            self._judge_pending(reading)
            self._move(pending=position, pending_cut=cut, cut=None)
        if reading.fingerprint:
            recent = (*cursor.recent, (position, reading.fingerprint.simhash))
            self._move(recent=recent[-RECENT_PAGES:])

    def _isolate_file(self, start: Position) -> None:
        """Give an unopened file its own document, from `start`: its separator sheet, or itself.

        The document goes out once the next content page is judged, which gives its confidence.
        """
        self._judge_pending(None)
        self._move(breaks=(*self._cursor.breaks, start), after_unopened_file=True, cut=None)

    def _side(self, reading: Reading) -> Side | None:
        envelope, (seq, frame) = reading.envelope, reading.position
        if not envelope.duplex:
            return envelope.side
        if envelope.side or reading.frame_count > 1:
            back = (envelope.side == "back") != (frame % 2 == 0)
        else:  # One file a side: each message that is missing was a side too.
            back = (self._cursor.side == "front") != ((seq - self._cursor.next.seq) % 2 == 1)
        return "back" if back else "front"

    def _blank_front(self, back: Position) -> Position | None:
        """A separator that was fed face down still splits, at its sheet's blank front."""
        seq, frame = back
        earlier = self._draft.files.get(seq - 1)
        front = (
            Position(seq, frame - 1)
            if frame > 1
            else earlier and Position(seq - 1, earlier.frame_count)
        )
        reading = self._draft.readings.get(front) if front else None
        return reading.position if reading and reading.page.blank else None

    def _judge_pending(self, after: Reading | None) -> None:
        cursor = self._cursor
        if not cursor.pending:
            return
        verdict = self._draft.verdict(cursor.pending)
        first_page = self._first_page(self._draft.reading(cursor.pending), verdict, after)
        if cursor.breaks:  # If the page continues a document, the file was one of its pages.
            first_page = max(first_page, UNDECIDED)
        self._draft.verdicts[cursor.pending] = verdict.but(first_page=first_page)
        if cursor.breaks:
            self._split_at(cursor.breaks, first_page)
        elif cursor.previous and first_page > UNDECIDED:
            self._split_at([cursor.pending_cut or cursor.pending], first_page)
        self._move(previous=cursor.pending, pending=None, breaks=())

    def _split_at(self, starts: Iterable[Position], confidence: float) -> None:
        for start in starts:
            if start != self._cursor.start:
                self._emit(start, confidence)
                self._move(start=start)

    def _first_page(self, reading: Reading, verdict: Verdict, after: Reading | None) -> float:
        cursor = self._cursor
        if cursor.pending_cut or not (cursor.previous or cursor.breaks):
            return 1
        if verdict.side == "back" or not self._draft.progress.model_splits:
            return 0
        if not cursor.previous:
            return 1
        before = self._draft.reading(cursor.previous)
        numbered = numbering_says_first(before.numbering, reading.numbering)
        if numbered or (numbered is not None and not reading.verify_numbering):
            return float(numbered)
        assert before.labels and reading.labels
        ahead = after.labels.summary if after and after.labels and not cursor.cut else None
        probability = self._rules.boundary(before.labels.summary, reading.labels.summary, ahead)
        if numbered is not None:
            probability = weigh_continuation(before.page.text, reading.page.text, probability)
        return round(probability, 3)

    def _end_document(self, end: Position | None) -> None:
        self._judge_pending(None)
        if self._cursor.start:
            # Deleting its neighbour must not let a held document out.
            later = self._from(end) if end and self._draft.progress.hold else ()
            deleted = (each.position for each in takewhile(lambda each: each.deleted, later))
            confidence = next_first_page(self._draft, deleted)
            self._split_at(self._cursor.breaks, confidence)
            self._emit(end, confidence)
        self._move(start=None, previous=None, cut=None, breaks=(), after_unopened_file=False)

    def _emit(self, end: Position | None, end_confidence: float) -> None:
        assert self._cursor.start
        if self._draft.progress.decisions:  # Rulings outrank this. The close weighs the two.
            self._move(starts=(*self._cursor.starts, self._cursor.start))
            return
        readings = []
        for reading in self._from(self._cursor.start):
            if reading.position == end:
                break
            if reading.frame_count:
                readings.append(reading)
        document = compose(self._draft, self._rules, readings, end, end_confidence)
        self._documents += publish(self._draft, document)
        for reading in readings[1:]:
            self._documents += withdraw(self._draft, reading.position)
