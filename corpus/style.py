"""A sender's house style. All its documents share it, which is what makes them look alike."""

from dataclasses import dataclass
from random import Random
from typing import Literal, Self

from corpus.fonts import FAMILIES, Family

type Align = Literal["left", "centre", "right"]
ALIGNS: tuple[Align, ...] = ("left", "centre", "right")
PAPERS = (612, 792), (595, 842)
FOLIOS = ("{page} {k} {of} {n}", "{page} {k}", "{k}", "{k}", "- {k} -", "{k}/{n}", *5 * [""])
CARRY_OVERS = ("nothing", "nothing", "nothing", "line", "line", "block", "letterhead")


@dataclass(frozen=True)
class Style:
    """Lengths are in points."""

    paper: tuple[int, int]
    family: Family
    title_family: Family
    size: float
    leading: float
    side: float
    top: float
    bottom: float
    indent: float
    justified: bool
    title_scale: float
    title_align: Align
    letterhead: Literal["none", "name", "address", "logo", "band"]
    letterhead_align: Align
    footer: Literal["none", "first", "all"]
    folio: str
    folio_align: Align
    folio_on_top: bool
    folio_on_first: bool
    carry_over: str
    says_continued: bool
    rules: Literal["none", "head", "rows", "shaded"]
    repeats_table_head: bool
    habit: int  # Seeds each kind of document's own choices of layout.

    @classmethod
    def random(cls, chance: Random) -> Self:
        family = chance.choice(FAMILIES)
        return cls(
            paper=chance.choice(PAPERS),
            family=family,
            title_family=chance.choice([family, family, chance.choice(FAMILIES)]),
            size=chance.uniform(8.5, 13),
            leading=chance.triangular(1.12, 1.9, 1.25),
            side=chance.uniform(40, 90),
            top=chance.uniform(40, 90),
            bottom=chance.triangular(55, 130, 70),
            indent=chance.choice([0, 0, 0, 24]),
            justified=chance.random() < 0.2,
            title_scale=chance.uniform(1.1, 2.3),
            title_align=chance.choice(("left", *ALIGNS)),
            letterhead=chance.choice(("none", "name", "name", "address", "logo", "band")),
            letterhead_align=chance.choice(("left", *ALIGNS)),
            footer=chance.choice(("none", "none", "first", "all")),
            folio=chance.choice(FOLIOS),
            folio_align=chance.choice(ALIGNS),
            folio_on_top=chance.random() < 0.3,
            folio_on_first=chance.random() < 0.5,
            carry_over=chance.choice(CARRY_OVERS),
            says_continued=chance.random() < 0.25,
            rules=chance.choice(("none", "head", "rows", "shaded")),
            repeats_table_head=chance.random() < 0.6,
            habit=chance.getrandbits(32),
        )
