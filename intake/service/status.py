"""What the service is waiting for."""

import time
from contextlib import suppress
from typing import Any

from aiokafka.errors import TopicAuthorizationFailedError

from intake.assembly.state import Progress
from intake.errors import IntakeError
from intake.kafka import clients
from intake.kafka.topics import INPUT_OF, Backlog, require_topics
from intake.service.redis_state import redis_state
from intake.service.retention_gaps import RetentionGap, list_gaps
from intake.settings import Settings
from intake.store import Store


async def status(settings: Settings) -> dict[str, Any]:
    async with clients.admin(settings) as admin, clients.consumer(settings) as consumer:
        await require_topics(admin, settings, *INPUT_OF.values())
        backlog, lag, expiring = Backlog(settings, admin, consumer), {}, {}
        for role in INPUT_OF:
            positions = await backlog.positions(role)
            lag[role] = sum((await backlog.ends(role)).values()) - sum(positions.values())
            with suppress(TopicAuthorizationFailedError):  # It needs DescribeConfigs.
                expiring[role] = await backlog.count_expiring_messages(role)
        gaps, store_error = await _find_gaps(settings, backlog)
        partitions = len(await backlog.ends("assemble"))
    batches = []
    async with redis_state(settings) as redis:
        for partition in range(partitions):
            for key, entry in (await redis.open_batches(partition))[1].items():
                if progress := await redis.progress(key):
                    batches.append(
                        {
                            "stream": entry.stream,
                            "batch": entry.batch,
                            "pages": progress.pages,
                            "idle_seconds": round(time.time() - entry.changed_at),
                            "waiting_for": _waiting_for(progress),
                        }
                    )
    return {
        "lag": lag,
        "open_batches": sorted(batches, key=lambda b: -b["idle_seconds"]),
        "expiring_messages": expiring,
        "retention_gaps": [gap.model_dump(exclude={"format_version"}) for gap in gaps],
        "store_error": store_error,
    }


async def _find_gaps(settings: Settings, backlog: Backlog) -> tuple[list[RetentionGap], str | None]:
    """The recorded gaps and those that a stopped role will find, and any error of the store."""
    try:
        gaps, store_error = list_gaps(Store.shared(settings.store_url)), None
    except IntakeError as error:
        gaps, store_error = [], str(error)
    for role in INPUT_OF:
        starts = await backlog.get_start_offsets(role)
        committed = await backlog.get_committed_offsets(role)
        for partition, start in starts.items():
            if offsets := range(committed.get(partition, 0), start):
                gaps.append(RetentionGap.from_offsets(role, partition, offsets))
    return list(dict.fromkeys(gaps)), store_error


def _waiting_for(progress: Progress) -> str:
    seq, frame = progress.cursor.next
    if frame > 1:
        return f"page {frame} of seq {seq}, which is being read"
    if seq <= progress.highest_seq:
        return f"seq {seq} (later ones have come, up to {progress.highest_seq})"
    return f"seq {seq}; no message has said it is the last"
