"""Runs a bundle's boundary head. It is light, so it always runs on the CPU."""

import numpy as np

from intake.assembly.rules import Rules
from intake.inference.sessions import Network, load_network
from intake.labelling.bundle import BOUNDARY, Bundle, Card


def rules_of(bundle: Bundle) -> Rules:
    return rules_with(load_network(bundle.folder / BOUNDARY), bundle.manifest)


def rules_with(head: Network, card: Card) -> Rules:
    def first_page(previous: bytes | None, page: bytes, following: bytes | None) -> float:
        none = bytes(len(page))
        together = np.frombuffer((previous or none) + page + (following or none), "<f2")
        return float(head({"summaries": together.astype(np.float32).reshape(1, 3, -1)})[0][0])

    return Rules(card.classes, first_page, card.least_split_confidence, card.least_class_confidence)
