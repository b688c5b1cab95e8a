"""Whether a reading has a place in its batch."""

from collections.abc import Callable

from intake.assembly.events import Reading
from intake.assembly.rules import Rejection
from intake.assembly.state import Draft, File, Progress
from intake.contract import Position, RejectionReason

REUSED = "The batch's name was used again by another scan run. Send it under a new name."


def admit(
    draft: Draft, reading: Reading, expired: bool, rejections: list[Rejection]
) -> Position | None:
    """Records the reading or rejects it. Gives the earliest position that changed, if one did."""
    progress, (seq, frame) = draft.progress, reading.position
    file = draft.files.get(seq)

    def reject(reason: RejectionReason, detail: str) -> None:
        if frame == 1:  # Its first page speaks for a whole file.
            rejections.append(Rejection(reading, reason, detail))

    if file and (file.sha256, file.frame_count) != (reading.page.sha256, reading.frame_count):
        reject("position_taken", f"seq {seq} already came with other bytes.")
        return None if expired else _note_conflict(draft, seq, rejections)
    if not file and (refusal := _refusal(progress, seq, expired)):
        reject(*refusal)
        return None
    changed = []
    if not draft.readings.get(reading.position):
        _record(draft, reading)
        changed.append(reading.position)
    if reading.envelope.last and (progress.last is None or seq < progress.last) and not expired:
        # The lowest `last` holds, so that the order of arrival makes no difference.
        draft.update(last=seq)
        changed.append(Position(seq + 1, 1))
        if progress.highest_seq > seq:
            detail = f"The batch ended at seq {seq}."
            _evict(draft, lambda other, _: other > seq, "past_last", detail, rejections)
    return min(changed, default=None)


def _refusal(progress: Progress, seq: int, expired: bool) -> tuple[RejectionReason, str] | None:
    if progress.last is not None and seq > progress.last:
        return "past_last", f"The batch ended at seq {progress.last}."
    if expired:
        return "past_window", "The batch closed too long ago (INTAKE_LATE_DAYS)."
    return ("batch_reused", REUSED) if progress.reused else None


def _record(draft: Draft, reading: Reading) -> None:
    progress, seq, due = draft.progress, reading.page.seq, draft.progress.frames_due
    if not draft.files.get(seq):
        draft.files[seq] = File(
            sha256=reading.page.sha256, frame_count=reading.frame_count, version=progress.version
        )
        due += reading.frame_count
    if progress.decisions:
        reading = reading.but(arrived=progress.version)
    draft.readings[reading.position] = reading
    pages = min(reading.frame_count, 1)
    draft.update(
        pages=progress.pages + pages,
        frames_due=due - pages,
        highest_seq=max(progress.highest_seq, seq),
    )


def _note_conflict(draft: Draft, seq: int, rejections: list[Rejection]) -> Position | None:
    """One conflict is a stray message. Conflicts at seq 1 and another are a second scan run."""
    progress = draft.progress
    conflicts = tuple(sorted({*progress.conflicts, seq})[:2])
    if progress.reused or conflicts == progress.conflicts:
        return None
    since = progress.version if progress.doubted_since is None else progress.doubted_since
    draft.update(conflicts=conflicts, doubted_since=since)
    # A run that had reached only seq 1 can't conflict twice.
    alone = not any(
        file and file.version <= since and other > 1 for other, file in draft.files.items()
    )
    if conflicts[0] > 1 or not (len(conflicts) == 2 or (alone and progress.receipts)):
        return None
    draft.update(reused=True)
    return _evict(draft, lambda _, file: file.version > since, "batch_reused", REUSED, rejections)


def _evict(
    draft: Draft,
    is_foreign: Callable[[int, File], bool],
    reason: RejectionReason,
    detail: str,
    rejections: list[Rejection],
) -> Position | None:
    foreign = {seq for seq, file in draft.files.items() if file and is_foreign(seq, file)}
    for seq in foreign:
        draft.files[seq] = None
    for reading in draft.in_order():
        if reading.page.seq in foreign:
            draft.readings[reading.position] = None
            if reading.page.frame == 1:
                rejections.append(Rejection(reading, reason, detail))
    files = {seq: file for seq, file in draft.files.items() if file}
    pages = sum(reading.frame_count > 0 for reading in draft.in_order())
    draft.update(
        last=None if draft.progress.last in foreign else draft.progress.last,
        highest_seq=max(files, default=0),
        pages=pages,
        frames_due=sum(file.frame_count for file in files.values()) - pages,
    )
    return Position(min(foreign), 1) if foreign else None
