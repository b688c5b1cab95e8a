"""The page encoder's inputs. Training and serving both use this one function."""

from typing import Any

from numpy.typing import NDArray
from tokenizers import Tokenizer

from intake.labelling.bundle import EncodingSettings
from intake.labelling.clues import clue_counts
from intake.labelling.hints import page_terms
from intake.labelling.signs import rows_of
from intake.labelling.tokens import encode_tokens
from intake.labelling.traits import page_traits, sketched_traits
from intake.layout.page import Layout
from intake.pages.thumbnails import thumbnail_pixels

THUMBNAIL_SIZE = 192, 256


def encode_page(
    layout: Layout,
    thumbnail: bytes,
    tokenizer: Tokenizer,
    settings: EncodingSettings,
    page_index: int = 0,
) -> dict[str, NDArray[Any]]:
    """Each array has one shape for every page."""
    tokens = encode_tokens(layout, tokenizer, settings, page_index)
    if settings.text_alone:
        return tokens
    clues, clue_weights = clue_counts(layout, settings.clue_buckets, settings.clues)
    inputs: dict[str, NDArray[Any]] = {
        **tokens,
        "clues": clues,
        "clue_weights": clue_weights,
        "thumbnail": thumbnail_pixels(thumbnail, THUMBNAIL_SIZE),
    }
    rows = rows_of(layout)
    if not settings.terms:
        return inputs | {"traits": sketched_traits(layout, rows)}
    return inputs | {"traits": page_traits(layout, rows), "terms": page_terms(rows)}
