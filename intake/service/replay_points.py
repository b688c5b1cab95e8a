"""The offset in each partition of `intake.readings` at which a replay starts."""

from typing import Literal

from intake.contract import Message
from intake.service.context import Context


class ReplayPoint(Message):
    """Kept in the store: all that lies before this offset is in archives."""

    format_version: Literal[1] = 1
    offset: int = 0


def load_replay_point(context: Context, partition: int) -> int:
    saved = context.store.find(_build_key(context, partition))
    return ReplayPoint.model_validate_json(saved or "{}").offset


def save_replay_point(context: Context, partition: int, offset: int) -> None:
    context.store.put(_build_key(context, partition), ReplayPoint(offset=offset).encoded())


def _build_key(context: Context, partition: int) -> str:
    return f"replay/{context.settings.topic_prefix}-{partition}.json"
