"""Which of a receipt's documents are known to have reached `intake.documents`.

A receipt can arrive without its documents: retention may have deleted them from `intake.assembled`,
or they may wait on another partition after that topic has grown.
"""

from collections import OrderedDict
from typing import NamedTuple

from intake.contract import Document, Receipt
from intake.kafka.fitting import whole
from intake.store import Store, record_key

MAX_TRACKED_DOCUMENTS = 100_000


class RequiredRevision(NamedTuple):
    id: str
    revision: int
    store_key: str
    is_withdrawal: bool


class SentDocuments:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._revisions = OrderedDict[str, int]()  # By id: the highest that this process has sent.

    def add(self, id_: str, revision: int) -> None:
        self._revisions[id_] = max(revision, self._revisions.get(id_, 0))
        self._revisions.move_to_end(id_)
        if len(self._revisions) > MAX_TRACKED_DOCUMENTS:
            self._revisions.popitem(last=False)

    def list_unconfirmed(self, receipt: Receipt) -> list[RequiredRevision]:
        """The revisions that must go out before `receipt`, withdrawals included.

        A receipt is stored only after its documents were sent, so a stored one confirms them.
        """
        if self._store.size(record_key(receipt)):
            return []
        confirmed, named = {}, self._get_revisions(receipt)
        previous_key = record_key(receipt.but(revision=receipt.revision - 1))
        if receipt.revision > 1 and (previous := self._store.find(previous_key)):
            confirmed = self._get_revisions(Receipt.model_validate_json(previous))
        withdrawn = {id_: confirmed[id_] + 1 for id_ in confirmed.keys() - named.keys()}
        return [
            RequiredRevision(id_, revision, _build_key(receipt, id_, revision), id_ in withdrawn)
            for id_, revision in (named | withdrawn).items()
            if revision > max(confirmed.get(id_, 0), self._revisions.get(id_, 0))
        ]

    def _get_revisions(self, receipt: Receipt) -> dict[str, int]:
        return {each.id: each.revision for each in whole(receipt, self._store).documents}


def _build_key(receipt: Receipt, id_: str, revision: int) -> str:
    stub = Document(stream=receipt.stream, batch=receipt.batch, id=id_, revision=revision, model="")
    return record_key(stub)
