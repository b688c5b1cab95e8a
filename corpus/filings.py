"""Made-up Brazilian court filings, in Portuguese, of four classes."""

from collections.abc import Iterator
from random import Random

from PIL import Image

from corpus.phrases import Phrases
from corpus.stationery import Sheets
from corpus.style import Style

CLASSES = {"peticao": "petição", "sentenca": "sentença", "acordao": "acórdão", "recurso": "recurso"}
LENGTHS = (1, 1, 1, 1, 2, 2, 3)


def filings(chance: Random) -> Iterator[tuple[str, str, list[Image.Image]]]:
    """One case's: each filing's kind, class and pages. Its style says nothing of its class."""
    for kind in chance.sample(list(CLASSES), len(CLASSES)):
        out = Sheets(Style.random(chance), Phrases("pt", chance), chance, serial=0)
        _filing(out, kind, chance.choice(LENGTHS))
        yield kind, CLASSES[kind], out.finished()


def _filing(out: Sheets, kind: str, pages: int) -> None:
    say = out.say
    out.line(say.any(f"{kind}_head"), "centre", bold=True)
    out.skip(2)
    out.block([case := say.any("case"), say.fill("Autor: {person}"), say.fill("Réu: {person}")])
    out.runs_on_as(case)
    out.skip()
    out.title(say.any(f"{kind}_title"))
    room = out.chance.uniform(12, 25)
    while True:
        own = say.any(f"{kind}_line"), say.any(f"{kind}_line")
        out.paragraph(f"{own[0]} {say.paragraph(1)} {own[1]}")
        if len(out.pages) > pages or (len(out.pages) == pages and out.lines_left() < room):
            break
    out.paragraph(say.any(f"{kind}_end"))
    out.line(f"{say.any('town')}, {out.date}.", "right")
    out.line(say.any("person"), "centre")
