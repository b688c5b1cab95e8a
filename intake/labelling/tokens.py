"""The text branch's inputs: a page as LayoutQT-tagged tokens, each with its cell."""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from tokenizers import Tokenizer

from intake.layout.cells import THETA, cells
from intake.layout.page import Layout
from intake.layout.tags import Grid, Token, all_tags, tagged

PLACES = 64  # Rows, columns, and steps across the page: each position input is below this.
TAIL_SHARE = 4  # A long page keeps its start and, in this part of the tokens, its end.


class TokenSettings(BaseModel):
    """`frame` is for a network that was trained elsewhere: the ids that begin and end its input.

    Such a network takes the tags as text, through its tokenizer.
    """

    grid: Grid = Grid()
    theta: float = THETA
    tokens: int = 192
    tags: bool = True
    page_tags: bool = False
    cells: bool = True
    frame: tuple[int, int] | None = None


def encode_tokens(
    layout: Layout, tokenizer: Tokenizer, settings: TokenSettings, page_index: int = 0
) -> dict[str, NDArray[np.int64]]:
    """Even without tags the page's own stays, so that no page is empty."""
    page, *rest = tagged(layout, settings.grid, page_index * settings.page_tags)
    tokens = [page, *(token for token in rest if settings.tags or not token.is_tag)]
    tokens = _shortened(tokens, settings.tokens)
    if settings.frame:
        pieces = _framed_pieces(tokens, tokenizer, settings, *settings.frame)
    else:
        pieces = _shortened(_pieces(tokens, tokenizer, settings), settings.tokens)
    ids, owners = zip(*pieces, strict=True)
    places = _places(tokens, layout, settings.theta)[list(owners)] * settings.cells
    padding = 0, settings.tokens - len(pieces)
    return {
        "token_ids": np.pad(np.array(ids, np.int64), padding),
        "token_mask": np.pad(np.ones(len(pieces), np.int64), padding),
        "places": np.pad(places, (padding, (0, 0))),
    }


def _shortened[Item](items: list[Item], most: int) -> list[Item]:
    tail = most // TAIL_SHARE
    return items if len(items) <= most else items[: most - tail] + items[-tail:]


def _encoded(words: list[str], tokenizer: Tokenizer) -> list[tuple[int, int]]:
    """Each id with its word's index."""
    encoded = tokenizer.encode(words, is_pretokenized=True, add_special_tokens=False)
    return [(id_, index or 0) for id_, index in zip(encoded.ids, encoded.word_ids, strict=True)]


def _pieces(
    tokens: list[Token], tokenizer: Tokenizer, settings: TokenSettings
) -> list[tuple[int, int]]:
    """Tags lie past the vocabulary, where no text can reach."""
    tags = all_tags(settings.grid, settings.page_tags)
    tag_ids = {tag: id_ for id_, tag in enumerate(tags, tokenizer.get_vocab_size())}
    pieces = _encoded(["" if token.is_tag else token.text for token in tokens], tokenizer)
    pieces += [(tag_ids[token.text], i) for i, token in enumerate(tokens) if token.is_tag]
    return sorted(pieces, key=lambda piece: piece[1])


def _framed_pieces(
    tokens: list[Token], tokenizer: Tokenizer, settings: TokenSettings, start: int, end: int
) -> list[tuple[int, int]]:
    """A long page is cut off at the end, as `transformers` does it."""
    words = [token.text if settings.tags or not token.is_tag else "" for token in tokens]
    return [(start, 0), *_encoded(words, tokenizer)[: settings.tokens - 2], (end, 0)]


def _places(tokens: list[Token], layout: Layout, theta: float) -> NDArray[np.int64]:
    """For each token: snapped x and y, width, height, row, column."""
    found = cells([token.box for token in tokens], layout.width, layout.height, theta)
    across, down = PLACES / layout.width, PLACES / layout.height
    places = [
        (c.x * across, c.y * down, box.width * across, box.height * down * 8, c.row, c.column)
        for c, (_, box, _) in zip(found, tokens, strict=True)
    ]
    return np.array(places).astype(np.int64).clip(0, PLACES - 1)
