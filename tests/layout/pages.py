"""Words at known places, on a page of 800 by 1200 pixels."""

import random

from intake.geometry import Box
from intake.layout.arrange import arrange
from intake.layout.page import Word

WIDTH, HEIGHT = 800, 1200
LETTER, TALL, PITCH = 6, 12, 16


def run(text, left, top):
    words = []
    for word in text.split():
        right = left + LETTER * len(word)
        words.append(Word(word, Box(left, top, right, top + TALL), 1.0))
        left = right + LETTER
    return words


def prose(name, left, top, lines, words=5):
    """Lines of 36 pixels a word, each starting with the name and its number."""
    return [
        run(f"{name}{n:04}" + " lorem" * (words - 1), left, top + PITCH * n) for n in range(lines)
    ]


def arranged(*runs):
    """The engine's order must not matter."""
    return arrange(random.Random(0).sample(runs, len(runs)), WIDTH, HEIGHT)


def text_of(*runs):
    return [" ".join(word.text for word in words) for words in runs]
