"""Where the recogniser wavers between letters, a known word settles it."""

import math
import re
import unicodedata
from collections.abc import Iterable
from itertools import combinations, groupby

from intake.ocr.ctc import Columns, Text

# The odds of a token against those of a known word or a number.
UNKNOWN, INITIAL, CODE = 0.015, 0.5, 0.08
ACCENTED = 0.4  # A known word but for its accents, as many names are.
SPECKLED = 0.05  # The same in lower case, where the accent is more often dirt.
PART = 0.5  # Each further token makes a reading less likely.
MOST_CHOICES = 7
ENGLISH = 0.6  # The share of a page's words that must be known.
CLEAR, WAVERING = 0.95, 0.03  # In clear print, few known words have a less sure character.
NO_ACCENTS = dict.fromkeys(range(0x300, 0x370))
TOKEN = re.compile(r"[^\W_]+")
LONG_WORD = re.compile(r"\b[^\W\d_]{4,}\b")


class Speller:
    def __init__(self, words: Iterable[str], alphabet: list[str]) -> None:
        self._words = frozenset(words)
        self._alphabet = alphabet

    def knows(self, text: str) -> bool:
        """It has words, and they are all known."""
        tokens = TOKEN.findall(text)
        return bool(tokens) and all(token.lower() in self._words for token in tokens)

    def suits(self, words: Iterable[str]) -> bool:
        """Another language must not be bent to English."""
        known = [self.knows(word) for word in words if sum(map(str.isalpha, word)) > 3]
        return sum(known) > ENGLISH * len(known)

    def is_needed(self, lines: Iterable[Text]) -> bool:
        """Where known words read plainly, the print is clear, and an odd word is meant as it is."""
        wavering = [
            min(line.probabilities[slice(*word.span())]) < CLEAR
            for line in lines
            for word in LONG_WORD.finditer(line.characters)
            if self.knows(word[0])
        ]
        return sum(wavering) > WAVERING * len(wavering)

    def settled(self, word: str, columns: Columns) -> str:
        """The likeliest reading within two columns' change. Numbers are left alone."""
        best, best_odds = word, self._odds(word)
        if best_odds >= PART or not any(map(str.isalpha, word)):
            return word
        path, *others = columns.classes.tolist()
        odds = (columns.chances[1:] / columns.chances[0]).tolist()
        choices = [
            (chance, at, other)
            for guess in zip(odds, others, strict=True)
            for at, (chance, other) in enumerate(zip(*guess, strict=True))
            if chance > best_odds
        ]
        choices = sorted(choices, reverse=True)[:MOST_CHOICES]
        for changes in (*combinations(choices, 1), *combinations(choices, 2)):
            if (seen := math.prod(change[0] for change in changes)) > best_odds:
                other = path.copy()
                for _, at, choice in changes:
                    other[at] = choice
                text = "".join(self._alphabet[index] for index, _ in groupby(other)).strip()
                if (
                    TOKEN.search(text)
                    and " " not in text
                    and (joint := seen * self._odds(text)) > best_odds
                ):
                    best, best_odds = text, joint
        return best

    def _odds(self, text: str) -> float:
        return math.prod(PART * self._token_odds(token) for token in TOKEN.findall(text)) / PART

    def _token_odds(self, token: str) -> float:
        well_cased = token.isupper() or token[1:] == token[1:].lower()
        if token.isdigit() or (well_cased and token.lower() in self._words):
            return 1
        bare = unicodedata.normalize("NFD", token.lower()).translate(NO_ACCENTS)
        if well_cased and bare in self._words:
            return SPECKLED if token.islower() else ACCENTED
        if len(token) == 1:
            return INITIAL
        return CODE if 2 * sum(map(str.isdigit, token)) >= len(token) else UNKNOWN
