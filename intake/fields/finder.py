"""Runs a field bundle's tagger over a whole page."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from tokenizers import Tokenizer

from intake.bundles import TOKENIZER
from intake.contract import FoundField
from intake.errors import IntakeError
from intake.fields.bundle import TAGGER, FieldBundle, FieldCard
from intake.fields.encoding import NO_UNIT, GroupedPage, encode_windows, units_of
from intake.fields.spans import Span, joined, verdicts
from intake.geometry import Box, Grey
from intake.inference.sessions import Network, NetworkLoader
from intake.layout.groups import box_of, word_groups
from intake.layout.page import Layout, Word

TRIAL = GroupedPage([(Word("trial", Box(1, 1, 5, 2), 1),)], 8, 8, np.zeros((8, 8), np.uint8))


@dataclass
class FieldFinder:
    """A GPU needs `fixed_shapes`. On a CPU the padding would only cost time."""

    card: FieldCard
    tokenizer: Tokenizer
    tagger: Network
    fixed_shapes: bool = False

    @classmethod
    def open(cls, bundle: FieldBundle, load: NetworkLoader, fixed_shapes: bool = False) -> Self:
        """Tries a full window, so that a bundle that can't work fails here and not on each page."""
        try:
            tokenizer = Tokenizer.from_file(str(bundle.folder / TOKENIZER))
            tagger = load(bundle.folder / TAGGER)
            cls(bundle.manifest, tokenizer, tagger, fixed_shapes=True).spans(TRIAL)
        except Exception as error:  # Neither library's errors share a base class.
            cause = str(error).partition("\n")[0][:200] or type(error).__name__
            raise IntakeError(f"The field bundle {bundle.folder} does not run: {cause}") from None
        return cls(bundle.manifest, tokenizer, tagger, fixed_shapes)

    def find(self, layout: Layout, image: Grey) -> tuple[FoundField, ...]:
        page = GroupedPage(word_groups(layout), layout.width, layout.height, image)
        return tuple(
            FoundField(
                label=span.label,
                text=" ".join(word.text for word in span.words),
                page=1,
                box=box_of(span.words),
                confidence=round(span.confidence, 3),
            )
            for span in self.spans(page)
        )

    def spans(self, page: GroupedPage) -> list[Span]:
        tags, encoding = self.card.tags, self.card.encoding
        units = [units_of(group, encoding) for group in page.groups]
        scores = np.zeros((sum(map(len, units)), len(tags)), np.float32)
        for window in encode_windows(page, self.tokenizer, encoding):
            inputs, reads = window.padded(encoding.tokens) if self.fixed_shapes else window
            [[found]] = self.tagger({name: array[None] for name, array in inputs.items()})
            if found.shape[1] != len(tags):
                raise IntakeError(f"it scores {found.shape[1]} tags and names {len(tags)}.")
            scores[reads[reads != NO_UNIT]] = found[reads != NO_UNIT]
        return joined(units, verdicts(scores, tags))
