"""Documents and receipts too large for one message travel through the store."""

from typing import cast

from intake.contract import Document, Receipt
from intake.kafka.clients import LARGEST_VALUE
from intake.store import Store


def fitted(message: Document | Receipt, store: Store, key: str) -> bytes:
    """Its bytes if they fit. Else the whole goes to `key`, and the message is cut until it fits."""
    if len(whole := message.encoded()) <= LARGEST_VALUE:
        return whole
    store.put(key, whole)
    if isinstance(message, Receipt):
        return message.but(record=key, documents=()).encoded()
    pages = tuple(page.but(text="") for page in message.pages)
    cut = message.but(record=key, fields=())
    shorter = cut.but(pages=pages).encoded()
    return shorter if len(shorter) <= LARGEST_VALUE else cut.but(pages=()).encoded()


def whole[Result: Document | Receipt](message: Result, store: Store) -> Result:
    if not message.record:
        return message
    return cast(Result, message.model_validate_json(store.get(message.record)))
