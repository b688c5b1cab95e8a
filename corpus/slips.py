"""Short, plain documents of no fixed kind. At a glance they pass for the end of a long one."""

from dataclasses import replace
from random import Random

from corpus.phrases import Phrases
from corpus.stationery import Sheets
from corpus.tables import Table


def slip(out: Sheets, pages: int) -> None:
    """Always one page: a heading, and a few parts that the sender fills in afresh each time."""
    habit = out.habit
    printed = Phrases(out.say.language, habit)
    out.style = replace(out.style, folio="")
    if habit.random() < 0.3:
        out.letterhead()
    out.title(printed.any("slip_title").title())
    for part in habit.choice(ORDERS):
        part(out, printed, habit)
        out.skip(habit.uniform(0, 1.5))


def _facts(out: Sheets, printed: Phrases, habit: Random) -> None:
    colon = habit.choice([":", ""])
    for _ in range(habit.randint(1, 4)):
        value = habit.choice(["{nnn}", "{nnn}{nn}", "{mm}/{year}", "{dates}", "{person}", "{town}"])
        label = printed.any(habit.choice(["field", "reference", "date"]))
        out.line(f"{label}{colon} {out.say.fill(value)}")


def _figures(out: Sheets, printed: Phrases, habit: Random) -> None:
    columns = [(0, "description"), (0.75, "price"), (1, "amount")][:: habit.choice([1, 2])]
    table, bare = Table(out, columns, headed=habit.random() < 0.5), habit.random() < 0.5
    for _ in range(out.chance.randint(2, 9)):
        amounts = [out.chance.uniform(1, 2000) for _ in columns[1:]]
        figures = [f"{amount:.2f}" if bare else out.say.money(amount) for amount in amounts]
        table.row([out.say.any("movement"), *figures])
    label = printed.any(habit.choice(["total", "total", "amount", "balance"]))
    table.end([(label, out.say.money(out.chance.uniform(50, 9000)))] * (habit.random() < 0.7))


def _note(out: Sheets, printed: Phrases, habit: Random) -> None:
    say = habit.choice([printed, out.say])
    if greeted := habit.random() < 0.5:
        out.paragraph(say.any("greeting"))
    out.paragraph(say.paragraph(3))
    if greeted:
        out.block([printed.any("closing"), printed.any("role")][habit.randint(0, 1) :])


ORDERS = (
    (_note,),
    (_note,),
    (_facts, _note),
    (_note, _facts),
    (_facts, _figures),
    (_facts, _figures),
    (_facts, _figures),
    (_facts, _facts, _figures),
)
