"""Runs a bundle's page encoder."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from intake.assembly.events import Labels
from intake.bundles import TOKENIZER
from intake.inference.sessions import NetworkLoader
from intake.labelling.bundle import ENCODER, Bundle
from intake.labelling.encoding import encode_page
from intake.layout.page import Layout


class Labeller:
    def __init__(self, bundle: Bundle, load: NetworkLoader) -> None:
        self.bundle = bundle
        self._tokenizer = Tokenizer.from_file(str(bundle.folder / TOKENIZER))
        self._encoder = load(bundle.folder / ENCODER)

    def label(self, layout: Layout, thumbnail: bytes, page_index: int = 0) -> Labels:
        """Only a bundle with page tags sees `page_index`, the place in the document from 0."""
        settings = self.bundle.manifest.encoding
        inputs = encode_page(layout, thumbnail, self._tokenizer, settings, page_index)
        outputs = self._encoder({name: array[None] for name, array in inputs.items()})
        return labels_of(*(output[0] for output in outputs))


def labels_of(scores: NDArray[Any], summary: NDArray[Any], familiarity: Any = 0) -> Labels:
    """Takes the encoder's outputs for one page. Not every bundle gives a familiarity."""
    return Labels(
        class_scores=tuple(round(score, 3) for score in scores.tolist()),
        summary=summary.astype(np.dtype("<f2")).tobytes(),
        unfamiliar=bool(familiarity < 0),
    )
