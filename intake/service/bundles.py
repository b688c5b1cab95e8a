"""Bundles in the store, by hash, so that a batch can finish with the model that began it."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from intake.assembly.events import Reading
from intake.assembly.rules import Rules
from intake.bundles import MANIFEST, BundleOf
from intake.errors import IntakeError
from intake.inference.sessions import load_network
from intake.labelling.boundary import rules_of
from intake.labelling.bundle import Bundle
from intake.labelling.labeller import Labeller
from intake.layout.page import LAYOUT
from intake.store import Store


def keep_bundle(bundle: BundleOf[Any], store: Store) -> None:
    if not store.size(f"bundles/{bundle.id}/{MANIFEST}"):
        for name in (*bundle.files, MANIFEST):  # The manifest is last: it marks completion.
            store.upload(f"bundles/{bundle.id}/{name}", bundle.folder / name)


def require_bundle(model: str, store: Store) -> None:
    if not store.size(f"bundles/{model}/{MANIFEST}"):
        raise IntakeError(
            f"The store has no bundle {model}. Every role needs the same INTAKE_STORE_URL."
        )


class Bundles:
    def __init__(self, store: Store, scratch: Path) -> None:
        self._store, self._scratch = store, scratch
        self.rules = lru_cache(8)(self._rules)
        self._labeller = lru_cache(2)(lambda model: Labeller(self.open(model), load_network))

    def _rules(self, model: str) -> Rules:
        return rules_of(self.open(model))

    def open(self, model: str) -> Bundle:
        return Bundle.open(self.fetch_bundle(model, Bundle.files))

    def fetch_bundle(self, model: str, files: tuple[str, ...]) -> Path:
        """Return the bundle's local directory, downloading `files` and the manifest if needed."""
        require_bundle(model, self._store)
        folder = (self._store.folder or self._scratch) / "bundles" / model
        if not (folder / MANIFEST).exists():
            folder.mkdir(parents=True, exist_ok=True)
            for name in (*files, MANIFEST):
                self._store.download(f"bundles/{model}/{name}", folder / name)
        return folder

    def relabelled(self, reading: Reading, model: str) -> Reading:
        """Summaries of two models can't be compared, so the odd page is encoded again."""
        page = reading.page
        if not (reading.labels and page.words and page.thumbnail):
            return reading.but(model=model)
        words, thumbnail = self._store.find(page.words), self._store.find(page.thumbnail)
        labels = None
        if words and thumbnail:  # Else it was deleted, and this is a replay.
            layout = LAYOUT.validate_json(words)
            labels = self._labeller(model).label(layout, thumbnail, page.frame - 1)
        return reading.but(model=model, labels=labels)
