"""Envelopes as Kafka headers, and messages for `intake.rejected`."""

import hashlib
import json
from collections.abc import Mapping

from pydantic import ValidationError

from intake.contract import COMPACT_JSON, Envelope, RejectionReason
from intake.errors import first_problem
from intake.kafka.clients import LARGEST_VALUE, Headers, Outgoing
from intake.kafka.topics import topic_name
from intake.settings import Settings
from intake.store import Store

PAGE_HEADERS = (*Envelope.model_fields, "uri")
REJECTION_HEADERS = ("reason", "detail")
MOST_HEADER_BYTES = 64_000


class RejectedError(Exception):
    def __init__(self, reason: RejectionReason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail


def headers_of(envelope: Envelope, **more: str) -> Headers:
    fields = envelope.model_dump(exclude_defaults=True) | more
    texts = {
        name: value if isinstance(value, str) else json.dumps(value, **COMPACT_JSON)
        for name, value in fields.items()
    }
    return [(name, text.encode()) for name, text in texts.items()]


def header_texts(headers: Headers) -> dict[str, str]:
    """Of a repeated header the last counts, and an empty one is as good as none."""
    texts = {}
    for name, value in headers:
        try:
            texts[name] = (value or b"").decode()
        except UnicodeDecodeError:
            if name in PAGE_HEADERS:  # Others may be binary, as for tracing.
                raise RejectedError("bad_headers", f"{name}: not UTF-8.") from None
    return {name: text for name, text in texts.items() if text}


def envelope_of(texts: Mapping[str, str]) -> Envelope:
    try:
        return Envelope.model_validate(texts)
    except ValidationError as error:
        raise RejectedError("bad_headers", f"{first_problem(error)}.") from None


def rejection(
    settings: Settings, store: Store, why: RejectedError, value: bytes, headers: Headers
) -> Outgoing:
    """The message as it came, with the reason. What would no longer fit goes to the store."""
    kept = [(name, text) for name, text in headers if name not in REJECTION_HEADERS]
    if sum(len(name) + len(text or b"") for name, text in kept) > MOST_HEADER_BYTES:
        known = {name: text for name, text in kept if name in PAGE_HEADERS}
        kept = [(name, (text or b"")[:4096]) for name, text in known.items()]
    if len(value) > LARGEST_VALUE:
        store.put(key := f"rejected/{hashlib.sha256(value).hexdigest()}", value)
        value, kept = b"", [*kept, ("uri", key.encode())]
    kept += [("reason", why.reason.encode()), ("detail", why.detail.encode()[:1000])]
    return Outgoing(topic_name(settings, "rejected"), None, value, kept)
