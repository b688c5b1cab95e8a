"""Sets text down a page, and starts a new page when one is full."""

from collections.abc import Callable, Sequence

from PIL import Image, ImageDraw, ImageFont

from corpus.fonts import font
from corpus.style import Align, Style

DPI = 150
SCALE = DPI / 72
ANCHORS = {"left": "la", "centre": "ma", "right": "ra"}


class Typesetter:
    """Positions are in points. `on_new_page` draws the top of each page after the first."""

    def __init__(self, style: Style) -> None:
        self.style = style
        self.left, self.right = style.side, style.paper[0] - style.side
        self.pitch = style.size * style.leading
        self.pages: list[Image.Image] = []
        self.on_new_page: list[Callable[[], None]] = []
        self.y = 0.0
        self.new_page()

    def new_page(self) -> None:
        width, height = self.style.paper
        self.pages.append(Image.new("L", (round(width * SCALE), round(height * SCALE)), 255))
        self.turn_to(-1)
        self.y = self.style.top
        for draw in self.on_new_page:
            draw()

    def turn_to(self, page: int) -> None:
        self._draw = ImageDraw.Draw(self.pages[page])

    def lines_left(self) -> float:
        return (self.style.paper[1] - self.style.bottom - self.y) / self.pitch

    def need(self, lines: float) -> None:
        if self.lines_left() < lines:
            self.new_page()

    def skip(self, lines: float = 1) -> None:
        self.y += lines * self.pitch

    def across(self, share: float) -> float:
        return self.left + share * (self.right - self.left)

    def put(
        self,
        text: str,
        align: Align = "left",
        x: float | None = None,
        scale: float = 1,
        bold: bool = False,
        grey: int = 0,
    ) -> None:
        """Draws on the current line and stays on it."""
        if x is None:
            x = self.across({"left": 0, "centre": 0.5, "right": 1}[align])
        face = self._font(scale, bold)
        self._draw.text((x * SCALE, self.y * SCALE), text, grey, face, ANCHORS[align])

    def line(self, text: str, align: Align = "left", scale: float = 1, bold: bool = False) -> None:
        self.need(scale)
        self.put(text, align, scale=scale, bold=bold)
        self.skip(scale)

    def block(self, lines: Sequence[str], align: Align = "left", scale: float = 1) -> None:
        for text in lines:
            self.line(text, align, scale)

    def paragraph(self, text: str) -> None:
        x = self.left + self.style.indent
        words: list[str] = []
        for word in text.split():
            if words and x + self.width(" ".join([*words, word])) > self.right:
                self._words(words, x, self.style.justified)
                x, words = self.left, []
            words.append(word)
        self._words(words, x, justified=False)
        self.skip(0.8)

    def width(self, text: str) -> float:
        return self._font(1, False).getlength(text) / SCALE

    def rule(self) -> None:
        self.stroke([(self.across(0), self.y), (self.across(1), self.y)])

    def stroke(self, points: Sequence[tuple[float, float]]) -> None:
        self._draw.line([(x * SCALE, y * SCALE) for x, y in points], 40, 2, "curve")

    def box(self, x: float, width: float, height: float, grey: int | None = None) -> None:
        corners = [edge * SCALE for edge in (x, self.y, x + width, self.y + height)]
        self._draw.rectangle(corners, grey, 0 if grey is None else None)

    def emblem(self, x: float, radius: float, sides: int, grey: int) -> None:
        circle = (x + radius) * SCALE, (self.y + radius) * SCALE, radius * SCALE
        self._draw.regular_polygon(circle, sides, fill=grey)

    def _words(self, words: list[str], x: float, justified: bool) -> None:
        self.need(1)
        if justified and len(words) > 1:
            gap = (self.right - x - sum(map(self.width, words))) / (len(words) - 1)
            for word in words:
                self.put(word, x=x)
                x += self.width(word) + gap
        else:
            self.put(" ".join(words), x=x)
        self.skip()

    def _font(self, scale: float, bold: bool) -> ImageFont.FreeTypeFont:
        family = self.style.title_family if scale > 1 else self.style.family
        return font(family[bold], round(self.style.size * scale * SCALE))
