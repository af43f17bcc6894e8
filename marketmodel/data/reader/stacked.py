"""Several tables, one below the other, in one sheet."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from textwrap import shorten

from marketmodel.config.files import File
from marketmodel.core.text import counted, listing, quoted
from marketmodel.data.reader import dates
from marketmodel.data.reader.numbers import is_number
from marketmodel.data.reader.sheet import Rows, Sheet
from marketmodel.data.reader.vocabulary import plain
from marketmodel.errors import ConfigError

_LONGEST_TITLE = 90  # More is prose.
_CELLS_TESTED = 12  # Of each row.
_FEWEST_TABLE_ROWS = 3
_NEGATIVE = re.compile(r"-\d")
_KEPT_ROWS = 8  # Above a header that is far down, since they may name its series.


@dataclass
class StackedTable:
    """A table's place. It starts with whatever text lies between it and the one before."""

    first: int
    title: str
    header: list[str]
    labels: set[str] = field(default_factory=set)
    end: int | None = None
    is_signed: bool = False
    """It has negative numbers, as returns do."""


class Stack:
    """The tables of a sheet, from the top down."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.tables: list[StackedTable] = []
        tables, runs = self.tables, _runs_of_data(sheet)
        for run in runs:
            if tables and _continues(tables[-1], run):
                tables[-1].labels |= run.labels
            elif len(run.labels) > 1 or tables or run is runs[-1]:
                if tables and not tables[-1].header:  # That was a preamble with figures in it.
                    run.first = tables.pop().first
                tables.append(run)
        for table, below in pairwise(tables):
            table.end = below.first
        if tables:
            tables[0].first = 0

    def __str__(self) -> str:
        titles = [
            f'{n} "{shorten(t.title, 60, placeholder=" …")}"' if t.title else n
            for n, t in enumerate(self.tables, 1)
        ]
        return f"{counted(len(titles), 'table')}: {listing(titles, 12)}"

    def only(self, table: StackedTable) -> Sheet:
        if len(self.tables) == 1:
            return self.sheet
        title, number = table.title, self.tables.index(table) + 1
        is_unique = sum(other.title == title for other in self.tables) == 1
        by_title = is_unique and 0 < len(title) <= _LONGEST_TITLE and not title.isdigit()
        part = self.sheet.part(slice(table.first, table.end))
        part.source = f"{self.sheet.source}, table {quoted(title) if by_title else number}"
        part.keys["table"] = title if by_title else number
        return part

    def around(self, row: int) -> Sheet:
        """The table that this row is in."""
        ending_later = (table for table in self.tables if table.end is None or row < table.end)
        return next(map(self.only, ending_later), self.sheet)

    def matching(self, wanted: str) -> list[StackedTable]:
        """By number, or else by the whole title, or else by some of its words."""
        if wanted.isdecimal() and 0 < int(wanted) <= len(self.tables):
            return [self.tables[int(wanted) - 1]]
        words = re.findall(r"\w+", wanted.casefold())
        titles = [(table, re.findall(r"\w+", table.title.casefold())) for table in self.tables]
        return [table for table, title in titles if title == words] or [
            table for table, title in titles if words and set(words) <= set(title)
        ]


def _runs_of_data(sheet: Sheet) -> list[StackedTable]:
    """A new one starts under each row of headings."""
    runs: list[StackedTable] = []
    text: Rows = []
    for number, row in enumerate(sheet.rows()):
        if not _is_data(row[:_CELLS_TESTED], follows_data=bool(runs) and not any(map(any, text))):
            text.append(row)
            continue
        headers = [i for i, cells in enumerate(text) if any(cells[1:])]
        if headers or not runs:
            at = headers[-1] if headers else len(text)
            header = [plain(cell) for cells in text[at:][:1] for cell in cells if cell]
            runs.append(StackedTable(number - len(text), _title(text[:at]), header))
        runs[-1].labels.add(next(filter(None, row)))
        runs[-1].is_signed |= any(map(_NEGATIVE.match, row[:_CELLS_TESTED]))
        text = []
    return runs


def _is_data(row: list[str], follows_data: bool) -> bool:
    cells = list(filter(None, row))
    if not cells or (len(cells) == 1 and not follows_data):
        return False
    if not row[0] or not row[0][0].isdigit():  # Whole numbers may be headings, such as deciles.
        cells = [cell for cell in cells if follows_data or not cell.isdigit()]
    figures = (cell for cell in cells if is_number(cell) or any(dates.by_each_order(cell)))
    first = next(figures, None)
    # A preamble's rows have one figure each, after its name.
    return bool(first and (follows_data or first == row[0] or next(figures, None)))


def _title(rows: Rows) -> str:
    """The last paragraph of these rows."""
    lines = "\n".join(" ".join(" ".join(row).split()) for row in rows)
    return lines.strip().split("\n\n")[-1].replace("\n", " ").strip()


def _continues(table: StackedTable, run: StackedTable) -> bool:
    """The same header again, as on a new page or where two exports were pasted together."""
    starts_again = 2 * len(run.labels & table.labels) > min(len(run.labels), len(table.labels))
    same_kind = bool(set(map(len, run.labels)) & set(map(len, table.labels)))
    is_other = run.title or run.is_signed > table.is_signed
    return run.header == table.header and same_kind and not (is_other and starts_again)


def chosen(sheet: Sheet, spec: File, has_table: Callable[[Sheet], bool]) -> Sheet:
    """The rows that the entry's `table`, `header_row` or `date_row` points to."""
    if spec.table:
        stack = Stack(sheet)
        parts = list(map(stack.only, stack.matching(spec.table)))
        if len(parts) > 1:
            parts = list(filter(has_table, parts))
        if len(parts) != 1:
            raise ConfigError(
                f"table = {quoted(spec.table)} does not single out a table in {sheet.source}. It "
                f"has {stack}. Give more words of the title, or the number."
            )
        sheet = parts[0]
    if number := spec.header_row or spec.date_row:
        row = sheet.numbered(number)
        if row < 0 or (row >= len(sheet.head) - 1 and row >= sum(1 for _ in sheet.rows()) - 1):
            within = f" in the range {spec.range}" if spec.range else ""
            raise ConfigError(
                f"{sheet.source} has no row {number} with data below it{within}. "
                "Rows are counted from the top of the sheet."
            )
        is_located = spec.table or spec.range or spec.date_row
        if row >= _FEWEST_TABLE_ROWS and not (is_located or sheet.is_large):
            sheet = Stack(sheet).around(row)
            row = sheet.numbered(number)
        if row > _KEPT_ROWS and row + 2 * _KEPT_ROWS > len(sheet.head):  # It must show some data.
            sheet = sheet.part(slice(row - _KEPT_ROWS, None))
    return sheet
