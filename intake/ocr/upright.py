"""Puts dark print on light paper the right way up, and reads it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from operator import attrgetter

from intake.geometry import Grey, Turn
from intake.inference.sessions import NetworkLoader
from intake.layout.arrange import arrange
from intake.layout.page import Block, Layout, Line, Word
from intake.ocr.engines import BuiltinEngine, Engine
from intake.ocr.languages import resolve_engine
from intake.ocr.legibility import unread_writing
from intake.ocr.orientation import find_orientation, may_be_upright
from intake.ocr.strips import total_length
from intake.ocr.tesseract import TesseractEngine
from intake.ocr.view import View
from intake.ocr.weights import READER, ReaderBundle, Weights
from intake.settings import ReadSettings

SURE = 0.9
LETTERS = re.compile("[a-zA-Z]{3}")
LEGIBLE = 0.6
UPRIGHT_LETTERS = 0.9  # For each line height of length. Print has 1.5; upside down, under 0.05.


@dataclass(frozen=True)
class ReadPage:
    image: Grey
    turn: Turn
    layout: Layout
    blank: bool = False
    illegible: bool = False

    @property
    def sure_words(self) -> list[Word]:
        return [word for word in self.layout.words if word.confidence > SURE]

    @cached_property
    def sure_characters(self) -> int:
        """A lone character doesn't count: dust reads as one."""
        counts = (sum(map(str.isalnum, word.text)) for word in self.sure_words)
        return sum(count for count in counts if count > 1)

    @property
    def sure_letters(self) -> int:
        """Upside down, digits may read as digits."""
        return sum(len(word.text) for word in self.sure_words if LETTERS.search(word.text))

    def is_legible(self, share: float = LEGIBLE) -> bool:
        return self.sure_characters > share * sum(map(str.isalnum, self.layout.text))


def best_read(*pages: ReadPage) -> ReadPage:
    return max(pages, key=attrgetter("sure_characters"))


class UprightReader:
    def __init__(self, settings: ReadSettings, load: NetworkLoader) -> None:
        self._straighten = settings.straighten
        weights = Weights.open(load, ReaderBundle.open(READER).folder)
        self._detector, self._recognizer = weights.detector, weights.recognizer
        self._engine: Engine = (
            TesseractEngine(settings.language)
            if resolve_engine(settings.engine, settings.language) == "tesseract"
            else BuiltinEngine(weights)
        )

    def read(self, scan: Grey, zoom: float = 1) -> ReadPage:
        view = View.of(scan, Turn(), self._detector, zoom)
        if not self._straighten:
            return self._read(view)
        view = view.roughly_level()
        turned_by = cache(lambda rotation: self._read(view.upright(rotation)))
        # Most pages lie the right way up, and reading them shows it at no further cost.
        hopeful = self._engine.latin_only and may_be_upright(view.strips)
        if hopeful and turned_by(0).sure_letters > UPRIGHT_LETTERS * total_length(view.strips):
            return turned_by(0)
        rotation, sure = find_orientation(view.image, view.strips, self._recognizer)
        if sure or self._engine.latin_only:
            return turned_by(rotation)
        return _read_either_way(turned_by, rotation % 180)

    def _read(self, view: View) -> ReadPage:
        height, width = view.image.shape
        runs, side_runs = self._engine.read(view)
        words = [word for run in runs + side_runs for word in run]
        unread = unread_writing(view.image, view.lines() + view.side_lines(), words)
        if unread.nearly_all:  # What little was read is mostly chance.
            runs = [[*filter(_is_sure_word, run)] for run in runs]
        layout = arrange(runs, width, height)
        # Text up the margin is no part of the page's lines, so it follows them.
        column = max((block.column for block in layout.blocks), default=0)
        aside = tuple(Block((Line(tuple(run)),), column) for run in side_runs)
        layout = replace(layout, blocks=layout.blocks + aside)
        return ReadPage(view.image, view.turn, layout, illegible=unread.too_much)


def _read_either_way(turned_by: Callable[[int], ReadPage], axis: int) -> ReadPage:
    """The built-in recogniser can't tell which way up another script is. The engine can."""
    page = turned_by(0)
    if page.is_legible() and not axis:
        return page
    best = best_read(*(turned_by(turn) for turn in (axis, axis + 180) if turn))
    # Tesseract reads some sideways lines as they lie, so those need only read as well turned.
    lead = 0.9 if axis else 2
    ahead = best.sure_characters > lead * page.sure_characters + 2
    return best if ahead and best.is_legible() else page


def _is_sure_word(word: Word) -> bool:
    return word.confidence > SURE and sum(map(str.isalnum, word.text)) > 2
