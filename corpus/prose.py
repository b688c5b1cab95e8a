"""Documents that are mostly running text. Each takes about the number of pages asked for."""

from corpus.stationery import Sheets
from corpus.tables import Table


def letter(out: Sheets, pages: int, opening: str = "") -> None:
    say, habit = out.say, out.habit
    out.letterhead()
    address, subject = say.address(), say.any("subject")
    out.runs_on_as(habit.choice([address[0], subject]))
    dated = [out.date] + [_reference(out)] * (habit.random() < 0.4)
    parts = [(dated, habit.choice(("left", "right"))), (address, "left")]
    for lines, align in parts[:: habit.choice([1, -1])][: habit.choice([2, 2, 2, 2, 1])]:
        out.block(lines, "right" if align == "right" else "left")
        out.skip(habit.uniform(0.7, 2))
    if habit.random() < 0.6:
        out.line(say.fixed("subject_label") + subject, bold=habit.random() < 0.7)
        out.skip()
    out.line(say.any("greeting"))
    out.skip(0.8)
    if opening:
        out.paragraph(opening)
    _body(out, pages, headings=habit.random() < 0.25)
    _sign_off(out)


def memo(out: Sheets, pages: int) -> None:
    say, subject = out.say, out.say.any("subject")
    if out.habit.random() < 0.5:
        out.letterhead()
    out.runs_on_as(subject)
    out.title(say.fixed("memo"))
    fields = {"to": say.any("role"), "from": say.any("person"), "date": out.date, "about": subject}
    _header_fields(out, fields)
    _body(out, pages, headings=out.habit.random() < 0.4)


def email(out: Sheets, pages: int) -> None:
    say = out.say
    if out.habit.random() < 0.5:
        out.line(say.any("person"), scale=1.2, bold=True)
        out.rule()
        out.skip(0.5)
    fields = {
        "from": say.fill("{person} <office{n}@example.com>"),
        "sent": out.date + say.fill(" {mm}:{n}"),
        "to": say.fill("team{n}@example.org"),
        "about": say.any("subject"),
    }
    _header_fields(out, fields)
    out.line(say.any("greeting"))
    out.skip(0.8)
    _body(out, pages, headings=False)
    out.block([say.any("closing"), say.any("person")])


def notice(out: Sheets, pages: int) -> None:
    out.letterhead()
    out.runs_on_as(title := out.say.fixed("notice"))
    out.title(title)
    if out.habit.random() < 0.7:
        out.block([out.date, _reference(out)])
        out.skip()
    _body(out, pages, headings=out.habit.random() < 0.3)


def report(out: Sheets, pages: int) -> None:
    say, habit = out.say, out.habit
    if habit.random() < 0.5:
        out.letterhead()
    out.runs_on_as(title := say.any("report"))
    cover = pages > 2 and habit.random() < 0.3
    out.skip(8 * cover)
    out.title(title)
    lines = [say.any("subject"), say.any("company"), out.date]
    out.block(lines[: habit.randint(1, 3)], out.style.title_align)
    out.skip()
    if cover:
        out.new_page()
    _body(out, pages, headings=True)


def _reference(out: Sheets) -> str:
    return out.say.fixed("reference") + out.say.fill(": {A}{A}-{nnn}{nn}")


def _header_fields(out: Sheets, fields: dict[str, str]) -> None:
    capitals, gap = out.habit.random() < 0.4, out.habit.choice([1, 1, 1.6])
    for name, value in fields.items():
        label = out.say.fixed(name) + ":"
        out.put(label.upper() if capitals else label, bold=True)
        out.put(value, x=out.left + 7 * out.style.size)
        out.skip(gap)
    if out.habit.random() < 0.5:
        out.rule()
    out.skip()


def _body(out: Sheets, pages: int, headings: bool) -> None:
    say, chance = out.say, out.chance
    numbered, whole = out.habit.random() < 0.5, out.habit.random() < 0.4
    stop, section = out.lines_left() * chance.uniform(0.3, 1.1) + 5 * (pages == 1), 0
    # Some writers break pages themselves, long before they are full.
    early = out.lines_left() * chance.uniform(0.2, 0.9) * (chance.random() < 0.15)
    out.paragraph(say.paragraph(3))
    while (len(out.pages), -out.lines_left()) < (pages, -stop):
        if len(out.pages) < pages:
            out.need(early)
        if headings and chance.random() < 0.4:
            section += 1
            out.need(chance.choice([4, 4, 12]))
            out.line(f"{section}. " * numbered + say.any("heading"), scale=1.15, bold=True)
            out.skip(0.3)
        turn = chance.random()
        if turn < 0.08:
            for _ in range(chance.randint(2, 5)):
                out.paragraph("• " + say.any("sentence"))
        elif turn < 0.13:
            table = Table(out, [(0, "description"), (1, "amount")])
            for _ in range(chance.randint(3, 8)):
                table.row([say.any("item"), say.money(chance.uniform(5, 9000))])
            table.end()
        else:
            text = say.paragraph()
            # Some writers never let a paragraph break across pages.
            out.need(whole * (1 + out.width(text) / (out.right - out.left)))
            out.paragraph(text)


def _sign_off(out: Sheets) -> None:
    out.need(5)
    out.line(out.say.fixed("closing"))
    out.scrawl()
    out.block([out.say.fixed("person"), out.say.fixed("role")][: out.habit.randint(1, 2)])
    if out.chance.random() < 0.25:
        out.skip()
        out.paragraph(out.say.any("enclosure"))
