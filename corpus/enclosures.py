"""A covering letter and what it encloses, which are one document though they look unalike."""

from dataclasses import replace

from corpus import prose
from corpus.stationery import Sheets
from corpus.tables import Table

COLUMNS = (
    [(0, "description"), (1, "amount")],
    [(0, "description"), (0.65, "quantity"), (0.82, "price"), (1, "amount")],
    [(0, "description"), (0.75, "amount"), (1, "balance")],
)


def covering_letter(out: Sheets, pages: int) -> None:
    say, chance = out.say, out.chance
    out.style = replace(out.style, folio="", says_continued=False)
    prose.letter(out, 1, opening=say.any("encloses"))
    out.on_new_page.clear()
    labelled = chance.random() < 0.5
    for number in range(1, pages):
        out.new_page()
        if labelled:
            out.line(f"{say.fixed('attachment')} {number}", out.style.title_align, bold=True)
            out.skip()
        out.line(say.any("topic").title(), out.style.title_align, bold=True)
        out.skip()
        table = Table(out, columns := chance.choice(COLUMNS))
        for _ in range(chance.randint(4, 22)):
            table.row([say.any("item"), *(say.money(chance.uniform(5, 9000)) for _ in columns[1:])])
        table.end()
