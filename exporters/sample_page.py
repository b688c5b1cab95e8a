"""A synthetic form, as input for checking a quantized tagger.

Random tokens would not do: a trained tagger's error on them says little about its error on text.
"""

import numpy as np
import torch
from torch import Tensor

from intake.fields.encoding import GroupedPage, encode_windows
from intake.geometry import Box
from intake.layout.page import Word
from intake.training.fields.checkpoint import FieldCheckpoint

PAGE_SIZE, MARGIN, CHARACTER_WIDTH, LINE_HEIGHT = 1000, 60, 9, 16
COLUMN_PITCH, ROW_PITCH = 220, 42
ROWS = (
    ("", "Northfield Office Supplies Ltd"),
    ("", "PURCHASE ORDER AND INVOICE"),
    ("Invoice number:", "A-20417", "Date:", "March 14, 2024"),
    ("Customer:", "Maria Keller", "Account:", "558 120 77"),
    ("Address:", "27 Station Road, Leeds", "Phone:", "(0113) 496 0182"),
    ("Department:", "Research", "Approved by:", "J. R. Walker"),
    ("Subject:", "Delivery of paper and printer parts"),
    ("Description", "Quantity", "Unit price", "Amount"),
    ("Copy paper, white", "40", "4.25", "170.00"),
    ("Toner cartridge", "3", "61.90", "185.70"),
    ("Shipping", "1", "12.00", "12.00"),
    ("", "", "Subtotal", "367.70"),
    ("", "", "Tax 20%", "73.54"),
    ("", "", "TOTAL", "$441.24"),
    ("Comments:", "Please pay within thirty days and quote the invoice number."),
    ("If any item is missing or damaged, call our office in London before the end of the week.",),
    ("Signature:", "", "Due date:", "04/13/2024"),
    ("", "", "", "Page 1 of 1"),
)


def build_sample_inputs(checkpoint: FieldCheckpoint) -> list[dict[str, Tensor]]:
    """Encode the form as serving does: each window alone, then a padded batch of two."""
    encoding = checkpoint.config.encoding
    windows = encode_windows(_build_page(), checkpoint.tokenizer, encoding)
    batches = [[window] for window in windows] + [[windows[-1].padded(encoding.tokens)] * 2]
    return [
        {name: torch.tensor(np.stack([w.inputs[name] for w in batch])) for name in batch[0].inputs}
        for batch in batches
    ]


def _build_page() -> GroupedPage:
    groups = [
        _lay_out_words(text, MARGIN + column * COLUMN_PITCH, MARGIN + row * ROW_PITCH)
        for row, texts in enumerate(ROWS)
        for column, text in enumerate(texts)
        if text
    ]
    image = np.full((PAGE_SIZE, PAGE_SIZE), 255, np.uint8)
    return GroupedPage(groups, PAGE_SIZE, PAGE_SIZE, image)


def _lay_out_words(text: str, x: int, y: int) -> tuple[Word, ...]:
    words = []
    for word in text.split():
        right = x + len(word) * CHARACTER_WIDTH
        words.append(Word(word, Box(x, y, right, y + LINE_HEIGHT), 1))
        x = right + CHARACTER_WIDTH
    return tuple(words)
