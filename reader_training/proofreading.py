"""Mends the teacher's usual slips, lost spaces and look-alike letters, from English word counts."""

import json
import re
from functools import cache
from pathlib import Path

ALIKE = "ceo", "ao", "as", "il", "lt", "ft", "ij", "hb", "hn", "nu", "mn", "vy", "gq"
ALIKE_CAPITALS = "CGO", "DO", "EFP", "BR", "HMN", "ILT", "VY"
KNOWN, COMMON = 1.5, 3.3  # On the Zipf scale: 3 is once in a million words.
UNSPACED = re.compile(
    r"(?<=[A-Za-z]{2}[,;:?])(?=[A-Za-z(])|(?<=[A-Za-z]{2}[,:])(?=\d)|(?<=[a-z]{3})(?=\d|\$\d)"
    r"|(?<=[a-z0-9]\.)(?=[A-Z][a-z]{2}[a-z ])|(?<=\d,)(?=(?:19|20)\d\d\b)"
)
LETTERS = re.compile(r"[^\W\d_]{4,}")


class Proofreader:
    def __init__(self, counts: Path) -> None:
        self._counts: dict[str, float] = json.loads(counts.read_bytes())
        self._mended, self._parted = cache(self._mend), cache(self._part)

    def __call__(self, text: str) -> str:
        return LETTERS.sub(lambda match: self._mended(match[0]), UNSPACED.sub(" ", text))

    def _zipf(self, word: str) -> float:
        return self._counts.get(word.lower(), 0)

    def _mend(self, word: str) -> str:
        if self._zipf(word) > KNOWN:
            return word
        swaps = [
            word[:at] + other + word[at + 1 :]
            for at, letter in enumerate(word)
            for group in ALIKE + ALIKE_CAPITALS
            if letter in group
            for other in group
        ]
        if len(word) > 4 and self._zipf(best := max(swaps, key=self._zipf, default=word)) > COMMON:
            return best
        may_be_name = word.istitle() and len(word) < 9
        return word if may_be_name else " ".join(self._parted(word) or [word])

    def _part(self, letters: str) -> tuple[str, ...]:
        """The likeliest common words that spell it. Short ones must be very common."""
        options: list[tuple[str, ...]] = []
        for end in range(2, len(letters) + 1):
            head, tail = letters[:end], letters[end:]
            if self._zipf(head) > {2: 6.2, 3: 5.4}.get(end, COMMON) and (
                not tail or self._parted(tail)
            ):
                options.append((head, *self._parted(tail)))
        return min(options, key=lambda words: sum(9 - self._zipf(w) for w in words), default=())
