"""Reads back the documents and receipts that assemble produced or publish stored."""

import re
from typing import cast

from intake.contract import Document, Receipt
from intake.kafka.clients import Headers
from intake.kafka.fitting import whole
from intake.store import Store


def parse_result(value: bytes | None, headers: Headers) -> Document | Receipt:
    """Parse a message of `intake.assembled`. Raises ValidationError for any other message."""
    kind = Receipt if ("kind", b"receipt") in headers else Document
    return kind.model_validate_json(value or b"")


def load_latest_result[Result: Document | Receipt](
    kind: type[Result], directory: str, store: Store
) -> Result | None:
    """The highest revision that publish has stored in `directory`."""
    matches = filter(None, (re.fullmatch(r".*/r(\d+)\.json", key) for key in store.keys(directory)))
    latest = max(matches, key=lambda match: int(match[1]), default=None)
    if not latest:
        return None
    return cast(Result, whole(kind.model_validate_json(store.get(latest[0])), store))
