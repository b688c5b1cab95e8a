"""Documents that are mostly tables or fields. Each takes about the number of pages asked for."""

from collections.abc import Iterator
from dataclasses import replace

from corpus.phrases import Phrases
from corpus.stationery import Sheets
from corpus.tables import Table


def invoice(out: Sheets, pages: int, kind: str = "invoice") -> None:
    say, chance, habit = out.say, out.chance, out.habit
    _heading(out, say.fixed(kind), due=kind == "invoice")
    columns = [(0, "description"), (0.62, "quantity"), (0.8, "price"), (1, "amount")]
    kept = habit.choice([(0, 1, 2, 3), (0, 1, 2, 3), (0, 1, 3), (0, 3)])
    table, net = Table(out, [columns[index] for index in kept]), 0.0
    for _ in _rows(out, pages, habit.choice([2, 4, 6, 10, 30])):
        count, price = chance.randint(1, 24), round(chance.lognormvariate(3.3, 1.1), 2)
        cells = [say.any("item"), str(count), say.money(price), say.money(count * price)]
        table.row([cells[index] for index in kept])
        net += count * price
    sums = [("subtotal", net), ("tax", net * 0.2), ("total", net * 1.2)][habit.choice([0, 0, 2]) :]
    table.end([(say.fixed(name), say.money(amount)) for name, amount in sums])
    if habit.random() < 0.7:
        out.skip(habit.choice([0, 1, max(out.lines_left() - 3, 0)]))
        out.paragraph(say.fill(say.fixed("terms")))


def order(out: Sheets, pages: int) -> None:
    invoice(out, pages, "order")


def statement(out: Sheets, pages: int) -> None:
    say, chance = out.say, out.chance
    _heading(out, say.fixed("statement"), due=False)
    balance = chance.uniform(500, 30000)
    if out.habit.random() < 0.6:
        out.line(f"{say.fixed('opening')}: {say.money(balance)}")
        out.skip()
    table = Table(out, [(0, "date"), (0.15, "description"), (0.82, "amount"), (1, "balance")])
    for _ in _rows(out, pages, 25):
        balance += (change := chance.gauss(0, 400))
        day = say.fill("{day}/{mm}")
        table.row([day, say.any("movement"), say.money(change), say.money(balance)])
    table.end([(say.fixed("closing_balance"), say.money(balance))] * (out.habit.random() < 0.8))


def listing(out: Sheets, pages: int) -> None:
    """A table under a title, as a spreadsheet prints it: no letterhead, and no page numbers."""
    say, chance, habit = out.say, out.chance, out.habit
    out.style = replace(out.style, folio="", footer="none", says_continued=False)
    out.title(say.any("statement") + say.fill(habit.choice(["", " {year}", " {month} {year}"])))
    out.block([say.any("company"), out.date][: habit.choice([0, 0, 1, 2])])
    dated = habit.random() < 0.5
    columns = [(0, "date")] * dated + [(0.2 * dated, "description"), (0.8, "price"), (1, "amount")]
    table = Table(out, columns)
    for _ in _rows(out, pages, 30):
        figures = [f"{chance.uniform(1, 2000):.2f}" for _ in range(2)]
        table.row([say.fill("{day}/{mm}/{year}")] * dated + [say.any("item"), *figures])
    table.end()


def form(out: Sheets, pages: int) -> None:
    """Each copy has the same questions, and its own answers."""
    say, habit = out.say, out.habit
    printed = Phrases(say.language, habit)
    out.letterhead()
    out.runs_on_as(title := printed.any("form"))
    out.title(title)
    out.paragraph(printed.any("instruction"))
    boxed, columns = habit.random() < 0.5, habit.choice([1, 2])
    stop, section = habit.uniform(9, 22), 0
    while (len(out.pages), -out.lines_left()) < (pages, -stop):
        section += 1
        out.need(5)
        out.line(f"{printed.fixed('section')} {section}: {printed.any('heading')}", bold=True)
        out.skip(0.5)
        for _ in range(habit.randint(1, 4)):
            _fields(out, [printed.any("field") for _ in range(columns)], boxed)
        if habit.random() < 0.5:
            out.paragraph(printed.any("sentence"))
            out.need(2)
            for place in (0, 0.3, 0.6):
                out.box(out.across(place), 8, 8)
                out.put(printed.any("choice"), x=out.across(place) + 14)
            out.skip(2)
    _fields(out, [printed.any("signature"), printed.any("date")], boxed=False)


def _fields(out: Sheets, labels: list[str], boxed: bool) -> None:
    out.need(2)
    share = 1 / len(labels)
    for index, label in enumerate(labels):
        x = out.across(index * share)
        out.put(label + ":", x=x + 3, scale=0.9)
        if out.chance.random() < 0.6:
            answer = out.chance.choice(["{town}", "{nnn}{nnn}", "{brand}", "{day}/{mm}/{year}"])
            out.put(out.say.fill(answer), x=x + out.width(label) + 16, grey=40)
        width = (out.right - out.left) * share
        if boxed:
            out.box(x, width, out.pitch * 1.5)
        else:
            out.stroke([(x + at, out.y + out.pitch) for at in (out.width(label), width - 8)])
    out.skip(1.9)


def _heading(out: Sheets, title: str, due: bool) -> None:
    say, habit = out.say, out.habit
    # A supplier numbers its invoices in a row, and those in one mailroom go to one customer.
    same = Phrases(say.language, habit)
    series = same.fill(habit.choice(["{nn}", "{year}-", "IN-{d}", "1", "{A}{nnn}", "INV-{year}-"]))
    name = f"{title} {say.fixed('number')} {series}{habit.randrange(900) + out.serial:03}"
    facts = [f"{say.fixed('date')}: {out.date}"]
    facts += [f"{say.fixed('due')}: {(same if out.same_day else say).date()}"] * (
        due and habit.random() < 0.5
    )
    facts += [say.fixed("reference") + same.fill(": {nnn}{nnn}")] * (habit.random() < 0.5)
    address = [say.fixed("bill_to"), *(same if habit.random() < 0.7 else say).address()]
    number_in_title, title_first = habit.random() < 0.4, habit.random() < 0.25
    beside, addressed = habit.random() < 0.5, habit.random() < 0.75
    facts = facts if number_in_title else [name, *facts]

    def top() -> None:
        if not title_first:
            out.letterhead()
        out.title(name if number_in_title else title)
        if title_first:
            out.letterhead()
        start = out.y
        out.block(facts, "right" if beside else "left")
        end = out.y
        if addressed and len(out.pages) == 1:
            out.y = start if beside else end + out.pitch
            out.block(address)
        out.y = max(out.y, end) + 1.5 * out.pitch

    top()
    # Accounting programs often print the whole heading again on each page.
    if habit.random() < 0.25:
        out.on_new_page.append(top)
    else:
        out.runs_on_as(name)


def _rows(out: Sheets, pages: int, most_on_one: int) -> Iterator[None]:
    """Yields once for each row that is wanted."""
    while len(out.pages) < pages:
        yield
    most = most_on_one if pages == 1 else 30
    for _ in range(max(min(out.chance.randint(1, most), int(out.lines_left() / 1.3) - 7), 1)):
        yield
