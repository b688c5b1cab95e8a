"""Tables that run on over pages."""

from collections.abc import Sequence

from corpus.stationery import Sheets


class Table:
    """A column is its place across the page and its heading's phrase. Past the middle, figures."""

    def __init__(
        self, out: Sheets, columns: Sequence[tuple[float, str]], headed: bool = True
    ) -> None:
        self._out, self._columns = out, columns
        out.need(4)
        if headed:
            self._head()

    def row(self, cells: Sequence[str]) -> None:
        out = self._out
        if out.lines_left() < 1:
            out.new_page()
            if out.style.repeats_table_head:
                self._head()
        self._cells(cells, bold=False)
        if out.style.rules == "rows":
            out.rule()
        out.skip(0.2)

    def end(self, totals: Sequence[tuple[str, str]] = ()) -> None:
        out = self._out
        out.skip(0.6)
        out.need(len(totals))
        for label, figure in totals:
            out.put(label, "right", out.across(0.78), bold=label == totals[-1][0])
            out.line(figure, "right", bold=label == totals[-1][0])
        out.skip()

    def _head(self) -> None:
        out = self._out
        if out.style.rules == "shaded":
            out.box(out.left - 3, out.right - out.left + 6, out.pitch * 1.1, 215)
        self._cells([out.say.fixed(name) for _, name in self._columns], bold=True)
        if out.style.rules in ("head", "rows"):
            out.rule()
        out.skip(0.4)

    def _cells(self, cells: Sequence[str], bold: bool) -> None:
        out = self._out
        for (place, _), cell in zip(self._columns, cells, strict=True):
            out.put(cell, "right" if place > 0.5 else "left", out.across(place), 0.92, bold)
        out.skip(1.1)
