"""Where a dated table starts in a grid, and what its columns are called."""

import re
from collections import Counter
from dataclasses import dataclass
from string import digits
from typing import NamedTuple

from marketmodel.errors import DataError
from marketmodel.sources.reader import dates, vocabulary
from marketmodel.sources.reader.grid import Grid
from marketmodel.sources.reader.numbers import is_number
from marketmodel.sources.reader.vocabulary import FIELDS, is_missing, plain

_SEARCHED_COLUMNS = 40
_HEADER_ROWS = 4
_PLAIN_NUMBER = re.compile(r"-?\d*\.?\d*")  # A quick way past most cells.


class Heading(NamedTuple):
    text: str
    """As shown to the user."""
    owner: str
    """The series that the column belongs to; empty if the header does not say."""
    field: str
    """Close, volume and so on, in plain spelling; empty if the column is just its owner."""


@dataclass(frozen=True)
class Layout:
    start: int
    date_columns: list[int]
    """More than one when tables stand side by side, each with its own dates."""
    ticker_column: int | None
    other_labels: list[int]
    headings: dict[int, Heading]
    header: list[list[str]]

    @property
    def labels(self) -> list[int]:
        tickers = [] if self.ticker_column is None else [self.ticker_column]
        return [*self.date_columns, *tickers, *self.other_labels]


def has_dates(grid: Grid) -> bool:
    found = _date_columns(grid.head)
    return bool(found) and len(_dated_rows(grid.head, found[0])) >= 3


def find(grid: Grid, repeated_dates: bool = False) -> Layout:
    """`repeated_dates` says that dates repeat further down than the head shows."""
    head = grid.head
    written = [sum(map(_is_written_date, row[:10])) for row in head[:10]]
    if max(written, default=0) >= 3 and sum(map(bool, written)) == 1 < len(head):
        raise DataError(f"{grid.source} has its dates across a row. Transpose it.")
    if not (found := _date_columns(head)):
        raise DataError(
            f"{grid.source} has no rows with a date and a number. It needs a column of dates "
            "such as 2020-01-31, 31/01/2020 or Jan 2020; for other tables, use `regress`."
        )
    date_column = found[0]
    start = _first_data_row(head, date_column)
    header = [row for row in head[:start] if any(re.search(r"\w", cell) for cell in row)]
    header = header[-_HEADER_ROWS:]
    ticker = _ticker_column(header, head[start:], date_column, repeated_dates)
    more_dates = _more_date_columns(header, head[start:], date_column)
    labels = {date_column, ticker, *more_dates}
    columns = [column for column in range(len(head[0])) if column not in labels]
    side_by_side = [
        column
        for column in more_dates
        if ticker is None and column > date_column + 1 and any(c > column for c in columns)
    ]
    # Prose above the table has commas too, so only columns with data say which row is the header.
    filled = [column for column in columns if any(row[column] for row in head[start:])]
    headings = _headings(header, columns, filled, date_column, is_long=ticker is not None)
    others = [column for column in more_dates if column not in side_by_side]
    return Layout(start, [date_column, *side_by_side], ticker, others, headings, header)


def _is_written_date(cell: str) -> bool:
    return not (_PLAIN_NUMBER.fullmatch(cell) or is_number(cell)) and any(dates.readings(cell))


def _dated_rows(head: list[list[str]], column: int) -> list[int]:
    return [i for i, row in enumerate(head) if any(dates.readings(row[column]))]


def _date_columns(head: list[list[str]]) -> list[int]:
    """Columns that hold dates, the likeliest first. A bare number must be headed or leftmost."""
    ranked = []
    filled = [
        c
        for c in range(min(len(head[0]) if head else 0, _SEARCHED_COLUMNS))
        if any(r[c] for r in head)
    ]
    headed_anywhere = {
        column
        for row in head[:30]
        for column, cell in enumerate(row)
        if cell and not cell[0].isdigit() and plain(cell) in vocabulary.DATE
    }
    for column in sorted({*filled, *headed_anywhere}):
        headed = column in headed_anywhere
        if not (headed or column == filled[0] or any(_is_written_date(r[column]) for r in head)):
            continue
        if rows := _dated_rows(head, column):
            last = head[rows[-1]][column]
            # An index level passes for one of Excel's day numbers, and DAY is a ticker.
            is_serial = bool(re.fullmatch(r"\d{5}([.,]\d*)?", last))
            ranked.append((is_serial, not headed, not _is_written_date(last), column, len(rows)))
    most = max((count for *_, count in ranked), default=0)
    return [column for *_, column, count in sorted(ranked) if 4 * count >= most]


def _more_date_columns(
    header: list[list[str]], rows: list[list[str]], date_column: int
) -> list[int]:
    """Other columns of dates. Bare numbers count only under the main dates' own heading."""

    def headed_alike(column: int) -> bool:
        words = ((plain(row[column]).rstrip(digits), plain(row[date_column])) for row in header)
        return any(word == main != "" for word, main in words)

    found = []
    for column, cells in enumerate(zip(*rows, strict=True)):
        first = next(filter(None, cells), "")
        is_dated = _is_written_date(first) or (
            first.isdigit() and any(dates.readings(first)) and headed_alike(column)
        )
        if is_dated and column != date_column:
            found.append(column)
    return found


def _first_data_row(head: list[list[str]], date_column: int) -> int:
    def numbers_in(row: list[str]) -> list[str]:
        return [c for i, c in enumerate(row[:200]) if i != date_column and is_number(c)]

    dated = _dated_rows(head, date_column)
    start = next((i for i in dated if numbers_in(head[i])), dated[0])
    while start:
        above = head[start - 1]
        # A row of figures under a mistyped date is data, and must be reported as such.
        figures = any(not cell.isdigit() for cell in numbers_in(above))
        mistyped = figures and not re.search(r"[^\W\d]{3}", above[date_column])
        if start - 1 not in dated and not mistyped and any(above):
            break
        start -= 1
    return start


def _ticker_column(
    header: list[list[str]], rows: list[list[str]], date_column: int, repeated_dates: bool
) -> int | None:
    """The column that says whose row each is, in a long table."""
    if len(rows[0]) > 100:
        return None
    rows = [row for row in rows if any(dates.readings(row[date_column]))]
    repeats = len({row[date_column] for row in rows}) < len(rows)
    ranked = []
    for column in range(len(rows[0])):
        cells = [row[column] for row in rows if not is_missing(row[column])]
        heading = next((plain(row[column]) for row in header[::-1] if row[column]), "")
        if column == date_column or heading in FIELDS:
            continue
        words = bool(cells) and not any(is_number(c) or _is_written_date(c) for c in cells)
        codes = all(cell.isdigit() for cell in cells) and len(set(cells)) < len(cells)
        if heading in vocabulary.TICKER and (words or codes or column < 3):
            ranked.append((0, vocabulary.TICKER.index(heading), column))
        elif heading in vocabulary.LOOSE_TICKER and (
            words or (codes and heading in ("id", "code"))
        ):
            ranked.append((1, 0, column))
        elif (
            words
            and len(cells) == len(rows)
            and (repeated_dates or (repeats and len(set(cells)) > 1))
        ):
            ranked.append((2, 0, column))
    return min(ranked)[2] if ranked else None


def _headings(
    header: list[list[str]], columns: list[int], filled: list[int], date_column: int, is_long: bool
) -> dict[int, Heading]:
    rows = [row for row in header if any(row[column] for column in columns)]
    if not rows:
        return dict.fromkeys(columns, Heading("", "", ""))

    def corner(row: list[str]) -> str:
        return plain(row[date_column])

    def merit(i: int) -> tuple[int, bool, bool, int]:
        row = rows[i]
        distinct = len({row[column] for column in filled} - {""})
        return distinct, corner(row) in vocabulary.TICKER, corner(row) in vocabulary.DATE, i

    # Bars name their fields in one row, and may name their owners in another.
    fields = next((row for row in rows[::-1] if _names_fields(row, columns, is_long)), None)
    if fields is None:
        names = rows[max(range(len(rows)), key=merit)]
        return _split_compounds({column: names[column] for column in columns})
    below = rows[rows.index(fields) + 1 :][:1]
    if below and all(below[0][column] for column in columns):  # Merged cells span their tickers.
        for column in range(1, len(fields)):
            fields[column] = fields[column] or fields[column - 1]
    repeats = max(Counter(plain(fields[c]) for c in columns if fields[c]).values())
    others = [row for row in rows[::-1] if row is not fields]
    owners = next((row for row in others if corner(row) in vocabulary.TICKER), None)
    if owners is None and repeats > 1:
        above = (row for row in header[::-1] if row is not fields)
        owners = next((row for row in above if len(set(row) - {""}) >= repeats), None)
    headings, owner, wanted = {}, "", set(columns)
    for column, field in enumerate(fields):
        if owners and owners[column] and plain(owners[column]) not in vocabulary.TICKER:
            owner = owners[column]  # A merged cell names the columns to its right too.
        if column in wanted:
            text = f"{owner} {field}".strip() if field else ""
            headings[column] = Heading(text, owner if field else "", plain(field) or field)
    return headings


def _names_fields(row: list[str], columns: list[int], is_long: bool) -> bool:
    """Whether the row reads like Open, Close, Volume. LOW and OPEN are tickers too."""
    words = [plain(row[column]) for column in columns if row[column]]
    known = [word for word in words if word in FIELDS]
    if {*known} & {*vocabulary.ADJUSTED, *vocabulary.CLOSE}:
        return is_long or len(known) == len(words) or len(known) >= 2
    if {*known} & {*vocabulary.LOOSE_CLOSE, *vocabulary.RETURN}:
        return is_long or 2 * len(known) > len(words)
    return len(known) >= 3 and 2 * len(known) > len(words)


def _split_compounds(names: dict[int, str]) -> dict[int, Heading]:
    """One series a column, except that AAPL.Open and AAPL.Close are fields of one."""
    compounds = {}
    for column, name in names.items():
        cuts = [(name[: m.start()], name[m.end() :]) for m in re.finditer(r"[._ ]+", name)]
        for owner, field in [*cuts, *(cut[::-1] for cut in cuts[::-1])]:
            if owner and plain(field) in FIELDS and plain(name) not in FIELDS:
                compounds[column] = Heading(name, owner, plain(field))
                break
    counts = Counter(heading.owner for heading in compounds.values())
    return {
        column: compounds[column]
        if column in compounds and counts[compounds[column].owner] > 1
        else Heading(name, name, "")
        for column, name in names.items()
    }
