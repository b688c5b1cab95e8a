"""What is on the paper, leaving aside dark edges, punch holes, folds and dust."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from intake.geometry import Grey
from intake.pages.resizing import resized, with_pixels

SURVEY_PIXELS = 850 * 1100  # Sizes below are in these pixels: a letter at 100 dpi.
NEIGHBOURHOOD = 25
VISIBLE = 18  # Grey levels below the paper.
DARK = 0.4  # A share of the paper's level. Show-through is seldom as dark.
DARK_GROUND = 170
EDGE = 12
SPECK = 4
STROKE = 9  # Longer than a grain of dust.
MANY_SPECKS = 1000
LEAST_INK = 16
SIGNATURE_AREA = 150
DITHERED = 0.3  # With this share of the page marked, the marks are the paper's own tone.
SMUDGE_AREA, SMUDGE_DEPTH = 30, 45
ROUGH, MOTTLED = 8, 3  # The usual step between pixels, and between patches of them.
PUNCHED_MARGIN, FRAYED_MARGIN = 0.14, 0.05  # Shares of the page's short side.


class Ink(NamedTuple):
    """The grey levels of the paper and of its darkest marks, and the area of its strokes."""

    paper: int
    darkest: int
    area: int
    pale: bool = False  # Most of it is light enough to be on the other side of the sheet.
    dark_strokes: bool = False  # Some of it is not, as a signature over show-through.

    @property
    def depth(self) -> int:
        return self.paper - self.darkest

    @property
    def faint(self) -> bool:
        return self.depth < DARK * self.paper

    @property
    def is_writing(self) -> bool:
        """Marks that read as nothing are more than a smudge if they are large and dark enough."""
        return self.area >= SMUDGE_AREA and self.depth >= SMUDGE_DEPTH

    def stretched(self, page: Grey) -> Grey:
        """The page as black on white. Around faint ink, what is fainter still is wiped."""
        if self.paper > 250 and not self.faint and self.darkest < 80:
            return page
        white = self.paper - (0.3 * self.depth if self.faint else 0)
        return black_on_white(page, self.darkest, white)


def black_on_white(page: Grey, black: float, white: float) -> Grey:
    return cv2.LUT(page, np.interp(np.arange(256), (black, white), (0, 255)).astype(np.uint8))


def survey_of(page: Grey) -> Grey:
    return resized(page, with_pixels(page, SURVEY_PIXELS))


def may_be_negative(survey: Grey) -> bool:
    """Its ground is dark, and what stands out from it is lighter."""
    if cv2.mean(survey)[0] > (DARK_GROUND + 255) / 2:  # Quicker, and so the median is lighter.
        return False
    darkest, ground, lightest = _levels(survey, 0.00005, 0.5, 0.99995)
    return ground < DARK_GROUND and lightest - ground > ground - darkest + 30


def is_drowned(survey: Grey) -> bool:
    """Noise that could hide writing covers it. Dithered paper is as rough, but not mottled."""
    middle = _middle(survey).astype(np.float32)
    patches = cv2.blur(middle, (5, 5))
    rough = np.median(abs(middle - patches)) > ROUGH
    return bool(rough and np.median(abs(patches - cv2.blur(middle, (15, 15)))) > MOTTLED)


def find_ink(page: Grey) -> Ink | None:
    """None for a page with no marks. Takes the `survey_of` a page."""
    return _plain_print(page) or _sparse_marks(page)


def _levels(page: Grey, *shares: float) -> list[int]:
    counts = cv2.calcHist([page], [0], None, [256], [0, 256]).ravel().cumsum()
    return [int(level) for level in np.searchsorted(counts, counts[-1] * np.array(shares))]


def _middle(page: Grey) -> Grey:
    height, width = page.shape
    return page[height // 6 : height - height // 6, width // 6 : width - width // 6]


def _plain_print(page: Grey) -> Ink | None:
    """Most pages have dark print across their middle, which a histogram shows."""
    middle = _middle(page)
    darkest, paper = _levels(middle, 0.002, 0.6)
    dark = middle < paper * (1 - DARK)
    edges = np.count_nonzero(dark[1:] != dark[:-1]), np.count_nonzero(dark[:, 1:] != dark[:, :-1])
    # Print has edges both ways, which streaks and folds do not, and is darker than dust.
    if min(edges) > 0.01 * dark.size and dark.sum() > 0.6 * min(edges) and paper > 200:
        return Ink(paper, darkest, int(dark.sum()))
    return None


def _sparse_marks(page: Grey, smoothed: bool = False) -> Ink | None:
    square = np.ones((NEIGHBOURHOOD, NEIGHBOURHOOD), np.uint8)
    paper = cv2.morphologyEx(page, cv2.MORPH_CLOSE, square)
    # Noise lifts a local maximum above the paper's mean, so the usual depth is taken as none.
    grain = min(int(np.median((paper - page)[::8, ::8])), VISIBLE)
    marked = paper - page > VISIBLE + 2 * grain
    marks, strokes = _without_debris(marked)
    if np.count_nonzero(marks) < LEAST_INK:
        # The dots of dithered paper join the print into one shape, which passes for an edge.
        if marked.mean() > DITHERED and not smoothed:
            return _sparse_marks(cv2.GaussianBlur(page, (0, 0), 1), smoothed=True)
        return _picture(paper)
    area = int(np.count_nonzero(strokes))
    marks = strokes if area >= LEAST_INK else marks
    darkest = int(np.partition(page[marks], LEAST_INK // 2)[LEAST_INK // 2])
    level = int(np.percentile(paper[marks], 75)) - grain
    pale = area < SMUDGE_AREA or np.median(page[marks]) > level * (1 - DARK)
    dark_strokes = np.count_nonzero(page[strokes] < level * (1 - DARK)) >= SIGNATURE_AREA
    ink = Ink(max(level, darkest + VISIBLE), darkest, area, bool(pale), bool(dark_strokes))
    return ink if ink.is_writing else _picture(paper) or ink


def _picture(ground: Grey) -> Ink | None:
    """A photograph or a solid shape is its own neighbourhood, and so makes no marks."""
    coarse = ground[::8, ::8]
    (lightest,) = _levels(coarse, 0.9)
    _, _, shapes, _ = cv2.connectedComponentsWithStats((coarse < lightest // 2).view(np.uint8))
    inner = shapes[1:][_insets(shapes[1:], coarse) > 0]  # The scanner's lid reaches the edge.
    shaded = np.abs(cv2.Laplacian(cv2.blur(coarse, (3, 3))[::4, ::4], cv2.CV_16S)) > VISIBLE
    if inner[:, cv2.CC_STAT_AREA].sum() > 0.005 * coarse.size or shaded.mean() > 0.3:
        return Ink(max(lightest, SMUDGE_DEPTH), 0, SMUDGE_AREA)
    return None


def _insets(shapes: NDArray[Any], page: NDArray[Any]) -> NDArray[np.int32]:
    left, top, width, height, _ = shapes.T
    margins = left, top, page.shape[1] - left - width, page.shape[0] - top - height
    return np.min(margins, axis=0)  # type: ignore[no-any-return]


def _without_debris(marked: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The marks that may be writing, and those of them that are strokes clear of the rim."""
    _, labels, shapes, _ = cv2.connectedComponentsWithStats(marked.view(np.uint8))
    left, top, width, height, area = shapes.T
    inset = _insets(shapes, marked)
    short, long = np.minimum(width, height), np.maximum(width, height)
    in_margin = inset < PUNCHED_MARGIN * min(marked.shape)
    hole = in_margin & (long < 1.3 * short) & (short > 14) & (long < 45)
    # A capital as wide as it is tall stands on its corner, and has paper in it.
    hole &= ~marked[top + height - 1, left + (width > 1)] | (area > 0.75 * width * height)
    fold = (long > 12 * short) & ((area < 3.5 * long) | (area > 0.8 * width * height))
    fold |= in_margin & (long > 40 * short)
    speck = (long <= SPECK) | (area < 6)
    kept = ~((inset < EDGE) | hole | fold | speck)
    kept[0] = False
    # Among many specks, some touch and make strokes by chance.
    least = STROKE * (3 if np.count_nonzero(speck) > MANY_SPECKS else 1)
    blot = (long < least) | (
        (long < 2 * STROKE) & (short > 0.7 * long) & (area > 0.7 * width * height)
    )
    stroke = kept & ~blot & (inset > FRAYED_MARGIN * min(marked.shape))
    return kept[labels], stroke[labels]
