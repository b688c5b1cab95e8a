"""Lines of text as mail has them: words by their frequency, and many numbers."""
# ruff: noqa: RUF001

import json
import random
import string
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path

CHARSET = (
    "".join(map(chr, range(0x20, 0x7F)))
    + "".join(map(chr, range(0xC0, 0x100)))
    + "ĀāĂăĄąĆćČčĎďĐđĒēĖėĘęĚěĞğĪīĮįİıŁłŃńŇňŐőŒœŘřŚśŞşŠšŢţŤťŪūŮůŰűŲųŸŹźŻżŽž"
    + "¡¿£¥€§©®°ºª±«»•–—½¼¾‘’“”„"
)
ACCENTED = {letter for letter in CHARSET if letter.isalpha() and not letter.isascii()}
# Each language's share of the lines.
LANGUAGES = {"en": 6, "pt": 2, "es": 1.5, "fr": 2, "de": 2, "it": 1, "nl": 1, "pl": 2.5}
LANGUAGES |= {"sv": 1, "da": 0.8, "nb": 0.6, "fi": 0.8, "is": 1}
OTHER_SCRIPTS = {"ru": 5, "uk": 1, "bg": 1, "el": 4, "ar": 2, "he": 1, "hi": 1, "bn": 0.4}
OTHER_SCRIPTS |= {"ta": 0.4, "zh": 2, "ja": 1.5, "ko": 1.5, "hy": 1, "ka": 0.5}

# In a shape, 9 is a digit, 1 a digit but 0, A a capital, a a small letter and w a word.
_SHAPES = (
    "1|19|9|199|1999|99999|9999999|9999999999|1.9|9.99|19.99|199,99|1,999|19,999.99|1.999,99|"
    ".99|1,999,999|199.999,99|1 999,99|$1,999.99|$199|$ 19.99|€199,99|19,99 €|£1,999.99|¥1999|"
    "R$ 1.999,99|199 zł|199 kr|199,-|19%|9,9 %|(1,999)|-19.99|+9.9|±9|19°C|9/99/99|99/99/9999|"
    "99.99.9999|9/9|9999-99-99|9-99-99|99:99|9:99:99|(199) 999-9999|199-999-9999|"
    "+19 999 999 999|99999-999|#1999|AA-9999|AAA-9999-99999|A9999999|AA99 9999 9999|"
    "9999999-99.9999.9.99.9999|999.999.999-99|9A|99.999.999/9999-99|9:99-aa-99999|AA9A 9AA|"
    "A9A9A9|99AA999|AAA/999|§ 19|§§ 1|§19|nº 199|n.º 19|N° 199|1º|1ª|1.|1)|(1)|(a)|a)|A.|"
    "1.9.9|[19]|1½|¼|¾|19 × 19|A.A.|AAA|A&A|w@w.com|w.w@w.aa|www.w.aa|https://w.org/w?a=99|"
    "w_w.pdf|w/w|w-w|w®|© 1999|*|&|=|–|—|-|•|/|<9|>19"
)
NUMBERS = _SHAPES.split("|")
QUOTES = {"de": ("„{}“", "»{}«"), "pl": ("„{}”",), "is": ("„{}“",), "fr": ("« {} »", "«{}»")}
QUOTES |= {"es": ("¿{}?", "¡{}!", "«{}»"), "sv": ("”{}”",), "it": ("«{}»",), "pt": ("«{}»",)}
BRACKETS = "({})", "({}", "{})", "[{}]", '"{}"', "“{}”", "(“{}”)", "'{}'", "‘{}’", "{}’s", "{}'s"
ELISIONS = {"fr": ("l", "d", "qu", "n", "s", "j", "c"), "it": ("l", "d", "un", "dell", "all")}


@cache
def _vocabulary(file: Path) -> dict[str, tuple[list[str], list[float]]]:
    lists = json.loads(file.read_text("utf-8"))
    return {name: (list(words), [*accumulate(_boosted(words))]) for name, words in lists.items()}


def _boosted(words: dict[str, int]) -> Iterator[float]:
    """Words with a rare accent are drawn more often, or it would be read as the plain letter."""
    totals, whole = Counter[str](), sum(words.values())
    for word, weight in words.items():
        totals.update(dict.fromkeys(ACCENTED.intersection(word), weight))
    boosts = {letter: min(60, max(2, 0.07 * whole / total)) for letter, total in totals.items()}
    for word, weight in words.items():
        yield weight * max((boosts[letter] for letter in word if letter in boosts), default=1)


class Writer:
    def __init__(self, words: Path, rng: random.Random) -> None:
        self._vocabulary = _vocabulary(words)
        self._rng = rng

    def language(self, shares: dict[str, float]) -> str:
        return self._rng.choices(list(shares), list(shares.values()))[0]

    def word(self, language: str) -> str:
        words, weights = self._vocabulary[language]
        if self._rng.random() < 0.07:  # Words of a letter or two are hard to part from the next.
            return min(self._rng.choices(words[:20], k=2), key=len)
        return self._rng.choices(words, cum_weights=weights)[0]

    def line(self, language: str, length: int) -> str:
        rng = self._rng
        numbers = rng.choice((0.03, 0.03, 0.1, 0.25, 0.7))
        case = rng.choices((str, str.capitalize, str.upper), (6, 2, 2.2))[0]
        return " ".join(
            self._punctuated(
                self._number() if rng.random() < numbers else case(self._spelled(language)),
                language,
            )
            for _ in range(length)
        )

    def _spelled(self, language: str) -> str:
        rng, word = self._rng, self.word(language)
        chance = rng.random()
        if chance < 0.012:
            return "".join(rng.choices(CHARSET[1:], k=rng.randint(1, 4)))
        if language == "de" and chance < 0.4:  # The lists are case-folded.
            word = word.replace("ss", "ß")
        if language in ELISIONS and word[0] in "aeéiouh" and chance < 0.4:
            word = rng.choice(ELISIONS[language]) + "'" + word
        word = word.replace("'", rng.choice("'’"))
        return word.capitalize() if rng.random() < 0.15 else word

    def _number(self) -> str:
        pools = {"9": "00" + string.digits, "1": "1123456789"}
        pools |= {"A": string.ascii_uppercase, "a": string.ascii_lowercase}
        head, www, shape = self._rng.choice(NUMBERS).rpartition("www")
        return (head + www) + "".join(
            self.word("en") if mark == "w" else self._rng.choice(pools.get(mark, mark))
            for mark in shape
        )

    def _punctuated(self, word: str, language: str) -> str:
        rng = self._rng
        if rng.random() < 0.05:
            word = rng.choice(BRACKETS + 4 * QUOTES.get(language, ())).format(word)
        if rng.random() < 0.17:
            mark = rng.choice(",,,,,,,......:::;;?!-")
            word += " " * (language == "fr" and mark in ":;?!") + mark
        return word
