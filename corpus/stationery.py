"""What a sender puts around any document: letterhead, running heads, footers, page numbers."""

from random import Random

from PIL import Image

from corpus.phrases import Phrases
from corpus.style import Style
from corpus.typesetter import Typesetter


class Sheets(Typesetter):
    """One document. `habit` makes the same choices for each of a sender's; `chance` does not."""

    def __init__(self, style: Style, say: Phrases, chance: Random, serial: int) -> None:
        super().__init__(style)
        self.say, self.chance, self.habit = say, chance, Random(style.habit)
        say.change_topic()
        self.serial, self.same_day = serial, self.habit.random() < 0.5
        self.date = (Phrases(say.language, self.habit) if self.same_day else say).date()

    def letterhead(self) -> None:
        style, habit = self.style, Random(self.style.habit + 1)
        own = Phrases(self.say.language, habit)
        name, address = own.any("company"), [own.any("street"), own.any("city"), own.any("contact")]
        align, scale = style.letterhead_align, habit.uniform(1, 1.9)
        if style.letterhead == "none":
            self.skip(habit.choice([0, 0, 0, 3]))
            return
        if style.letterhead == "logo":
            radius = habit.uniform(12, 28)
            x = self.right - 2 * radius if align == "left" else self.left
            self.emblem(x, radius, habit.choice([3, 4, 6, 40]), habit.randrange(160))
        if style.letterhead == "band":
            self.box(0, style.paper[0], self.pitch * scale, habit.choice([190, 215, 235]))
        self.line(name, align, scale, bold=habit.random() < 0.8)
        if style.letterhead != "name":
            lines = habit.choice([address, address[:2], [", ".join(address[:2])]])
            self.block(lines, align, habit.uniform(0.75, 1))
        self.skip(0.4)
        if habit.random() < 0.4:
            self.rule()
        self.skip(habit.uniform(1, 3))

    def title(self, text: str) -> None:
        self.line(text, self.style.title_align, self.style.title_scale, bold=True)
        self.skip(0.8)

    def runs_on_as(self, name: str) -> None:
        """Sets the head of the later pages, in which `name` stands for the document."""
        style = self.style
        name += f" {self.say.fixed('continued')}" if style.says_continued else ""

        def head() -> None:
            if style.carry_over == "letterhead":
                self.letterhead()
            elif style.carry_over == "block":
                self.block([name, self.date])
                self.skip(1.5)
            elif style.carry_over == "line":
                self.line(name, style.letterhead_align, 0.85)
                self.skip(1.5)

        self.on_new_page.append(head)

    def scrawl(self) -> None:
        """A signature."""
        self.need(3)
        if self.chance.random() < 0.6:
            wobble = self.chance.uniform
            steps = range(0, self.chance.randint(50, 130), 5)
            self.stroke([(self.left + x + wobble(0, 14), self.y + wobble(2, 22)) for x in steps])
        self.skip(self.habit.choice([0.5, 2, 2.5]))

    def finished(self) -> list[Image.Image]:
        style, say, count = self.style, self.say, len(self.pages)
        footer = Phrases(say.language, Random(style.habit + 1))
        small_print = f"{footer.any('company')}   {footer.any('contact')}"
        for index in range(count):
            self.turn_to(index)
            self.y = style.paper[1] - style.bottom + 2
            if style.says_continued and index < count - 1:
                self.put(say.fixed("turn_over"), "right", scale=0.85)
            self.y = style.paper[1] - 28
            if style.footer == "all" or (style.footer == "first" and not index):
                self.put(small_print, "centre", scale=0.7, grey=60)
            self.y = style.top - 24 if style.folio_on_top else style.paper[1] - 43
            if index or style.folio_on_first:
                words = {"page": say.fixed("page"), "of": say.fixed("of")}
                folio = style.folio.format(k=index + 1, n=count, **words)
                self.put(folio, style.folio_align, scale=0.9)
        return self.pages
