"""Made-up text, from the small grammars in wording/."""

import re
import string
import tomllib
from functools import cache
from pathlib import Path
from random import Random

LANGUAGES = {"en": 14, "de": 2, "fr": 2, "es": 2}
NUMBERS = {
    "d": range(1, 10),
    "n": range(2, 60),
    "nn": range(10, 100),
    "nnn": range(100, 1000),
    "day": range(1, 29),
    "year": range(2005, 2027),
}
COMMON = {name: [str(number) for number in numbers] for name, numbers in NUMBERS.items()}
COMMON |= {"mm": [f"{month:02}" for month in range(1, 13)], "A": list(string.ascii_uppercase)}


@cache
def _grammar(language: str) -> dict[str, list[str]]:
    text = (Path(__file__).with_name("wording") / f"{language}.toml").read_text("utf-8")
    own = {name: entry.split("|") for name, entry in tomllib.loads(text).items()}
    return (COMMON if language == "en" else _grammar("en")) | own


class Phrases:
    """One sender's wording. `any` varies with each call; `fixed` is the sender's habit."""

    def __init__(self, language: str, chance: Random) -> None:
        self.language, self._chance = language, chance
        self._grammar = dict(_grammar(language))
        self._habits: dict[str, str] = {}

    def change_topic(self) -> None:
        self._grammar["topic"] = self._chance.sample(_grammar(self.language)["topic"], 4)

    def fill(self, template: str) -> str:
        return re.sub(r"\{(\w+)\}", lambda slot: self.any(slot[1]), template)

    def any(self, name: str) -> str:
        return self.fill(self._chance.choice(self._grammar[name]))

    def fixed(self, name: str) -> str:
        if name not in self._habits:
            self._habits[name] = self._chance.choice(self._grammar[name])
        return self._habits[name]

    def date(self) -> str:
        return self.fill(self.fixed("dates"))

    def money(self, amount: float) -> str:
        figures = f"{amount:,.2f}"
        if self.language != "en":
            figures = figures.translate(str.maketrans(",.", ".,"))
        return self.fixed("money").replace("#", figures)

    def address(self) -> list[str]:
        names = self._chance.choice([["person"], ["company"], ["role", "company"]])
        return [self.any(name) for name in (*names, "street", "city")]

    def paragraph(self, most: int = 6) -> str:
        return " ".join(self.any("sentence") for _ in range(self._chance.randint(1, most)))
