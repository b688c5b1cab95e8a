"""The three kinds of annotation that are read: FUNSD's, CORD's and CORD-r's."""

from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, BaseModel, Field, FiniteFloat

from intake.geometry import Box
from intake.layout.groups import Group, box_of
from intake.layout.page import Word

NO_FIELD = {"other", "o", ""}
LONGEST_SIDE = 30_000


class Entity(NamedTuple):
    """Words that belong together. Without a label they are no field."""

    label: str | None
    words: Group


def _box(edges: tuple[float, ...]) -> Box:
    xs, ys = edges[::2], edges[1::2]
    return Box(*map(round, (min(xs), min(ys), max(xs), max(ys))))


Edge = Annotated[FiniteFloat, AfterValidator(lambda edge: min(max(edge, 0), LONGEST_SIDE))]


def _entity(label: str, words: list[Word]) -> Entity:
    named = None if label.strip().lower() in NO_FIELD else label.strip()
    return Entity(named, tuple(word for word in words if word.text))


class Size(BaseModel):
    width: int = Field(gt=0, le=LONGEST_SIDE)
    height: int = Field(gt=0, le=LONGEST_SIDE)
    image_path: str | None = None


class Boxed(BaseModel):
    text: str
    box: tuple[Edge, Edge, Edge, Edge]

    @property
    def word(self) -> Word:
        return Word(self.text.strip(), _box(self.box), 1)


class FunsdEntity(BaseModel):
    label: str
    words: list[Boxed]


class Funsd(BaseModel):
    form: list[FunsdEntity]
    img: Size | None = None

    def entities(self) -> Iterator[Entity]:
        return (_entity(item.label, [w.word for w in item.words]) for item in self.form)


class Quad(BaseModel):
    x1: Edge
    y1: Edge
    x2: Edge
    y2: Edge
    x3: Edge
    y3: Edge
    x4: Edge
    y4: Edge


class CordWord(BaseModel):
    text: str
    quad: Quad


class CordLine(BaseModel):
    category: str
    words: list[CordWord]


class CordMeta(BaseModel):
    image_size: Size


class Cord(BaseModel):
    valid_line: list[CordLine]
    meta: CordMeta

    @property
    def img(self) -> Size:
        return self.meta.image_size

    def entities(self) -> Iterator[Entity]:
        for line in self.valid_line:
            words = [Word(w.text.strip(), _box((*dict(w.quad).values(),)), 1) for w in line.words]
            yield _entity(line.category, words)


class Character(Boxed):
    id: int


class Segment(BaseModel):
    words: list[Character]


class CharacterEntity(BaseModel):
    label: str
    word_idx: list[int]


class CordRevised(BaseModel):
    """It gives characters. A word ends at a space, and where its entity does."""

    document: list[Segment]
    label_entities: list[CharacterEntity]
    img: Size

    def entities(self) -> Iterator[Entity]:
        marked = self.label_entities
        owners = {id_: n for n, entity in enumerate(marked) for id_ in entity.word_idx}
        found: dict[int, list[Word]] = {}
        for unowned, segment in enumerate(self.document, len(marked)):
            keyed = [(owners.get(c.id, unowned), c.word) for c in segment.words]
            for (owner, _), run in groupby(keyed, lambda pair: (pair[0], not pair[1].text)):
                letters = [letter for _, letter in run]
                if text := "".join(letter.text for letter in letters):
                    found.setdefault(owner, []).append(Word(text, box_of(letters), 1))
        for owner, words in found.items():
            yield _entity(marked[owner].label if owner < len(marked) else "", words)


FORMATS: dict[str, type[Funsd | Cord | CordRevised]] = {
    "form": Funsd,
    "valid_line": Cord,
    "label_entities": CordRevised,
}
