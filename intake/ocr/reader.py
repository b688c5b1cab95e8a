"""One scanned page to its upright image and its layout, or to the finding that it is blank."""

from dataclasses import replace

import cv2
import numpy as np

from intake.geometry import Grey, Turn
from intake.inference.sessions import NetworkLoader
from intake.layout.page import Layout, Word
from intake.ocr.upright import ReadPage, UprightReader, best_read
from intake.pages.ink import Ink, black_on_white, find_ink, is_drowned, may_be_negative, survey_of
from intake.settings import ReadSettings

# Much ink that gives few characters may be print too large for the detector.
POSTER_INK, POSTER_CHARACTERS, POSTER_ZOOM = 3000, 12, 0.2
BLURRED_BUT_LEGIBLE = 0.3
PLAIN_WORD, PLAIN_LETTERS = 0.99, 5  # Print the wrong way round doesn't read as such a word.
NEARLY_BLACK = 40


class PageReader:
    def __init__(self, settings: ReadSettings, load: NetworkLoader) -> None:
        self._upright = UprightReader(settings, load)

    def read(self, scan: Grey) -> ReadPage:
        survey = survey_of(scan)
        page = self._dark_on_light(scan, survey)
        if may_be_negative(survey):
            negative = self._dark_on_light(~scan, ~survey)
            # Single lines are read light on dark as well, so a near tie is a negative too.
            if negative.sure_characters > 0.9 * page.sure_characters:
                return negative
        if page.sure_characters < POSTER_CHARACTERS and is_drowned(survey):
            return replace(page, blank=False, illegible=True)
        return page

    def _dark_on_light(self, scan: Grey, survey: Grey) -> ReadPage:
        blank = ReadPage(scan, Turn(), Layout(scan.shape[1], scan.shape[0]), blank=True)
        if (ink := find_ink(survey)) is None:
            return blank
        image = ink.stretched(scan)
        page = self._upright.read(image)
        unread = page.illegible or not page.is_legible()
        if ink.pale and unread and (level := self._show_through(page)) is not None:
            written_on = any(map(_is_plain, page.sure_words))
            return self._darker_than(level, image, ink) or (page if written_on else blank)
        if ink.area > POSTER_INK and page.sure_characters < POSTER_CHARACTERS:
            poster = self._upright.read(image, POSTER_ZOOM)
            # From afar, a few characters of any writing may read by chance.
            if page.illegible and poster.sure_characters < POSTER_CHARACTERS:
                poster = replace(poster, illegible=True)
            page = best_read(page, poster)
        written_on = page.sure_characters > 0 or ink.is_writing or _is_one_character(page)
        return page if written_on or page.illegible else blank

    def _show_through(self, page: ReadPage) -> float | None:
        """The grey level of print that reads far better in a mirror, if there is such print."""
        mirrored = self._upright.read(cv2.flip(page.image, 1))
        better = mirrored.sure_characters > 2 * page.sure_characters + 5
        # A letterhead shows through darker than the print below it, and may be all that reads.
        plain = [_level(mirrored.image, word) for word in mirrored.sure_words if _is_plain(word)]
        if not (better and (plain or mirrored.is_legible(BLURRED_BUT_LEGIBLE))):
            return None
        levels = [_level(mirrored.image, word) for word in mirrored.sure_words]
        return min([float(np.percentile(levels, 25)), *plain])

    def _darker_than(self, level: float, image: Grey, ink: Ink) -> ReadPage | None:
        """What is darker than the print of the other side is on this side."""
        if level < NEARLY_BLACK:
            return None
        page = self._upright.read(black_on_white(image, 0, 0.75 * level))
        return page if page.is_legible() or ink.dark_strokes else None


def _is_one_character(page: ReadPage) -> bool:
    """A page number, or a divider's letter. Dust that reads as one seldom comes alone."""
    return len(page.layout.words) == len(page.sure_words) == 1 and page.layout.text.isalnum()


def _is_plain(word: Word) -> bool:
    return word.confidence > PLAIN_WORD and len({*filter(str.isalpha, word.text)}) >= PLAIN_LETTERS


def _level(image: Grey, word: Word) -> float:
    left, top, right, bottom = word.box
    return float(image[top:bottom, left:right].min(initial=255))
