"""Where a dated table's header, dates and ids are. The entry's keys come before any guess."""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from string import digits

from marketmodel.config.files import File
from marketmodel.core.text import quoted
from marketmodel.data.reader import dates, extent, vocabulary
from marketmodel.data.reader.headings import Headings, read_header
from marketmodel.data.reader.numbers import is_number
from marketmodel.data.reader.sheet import Request, Rows, Sheet
from marketmodel.data.reader.vocabulary import FIELDS, ColumnKind, is_missing, plain
from marketmodel.errors import ConfigError, DataError

SEARCHED_ROWS, SEARCHED_COLUMNS = 30, 40
_WIDEST_LONG_TABLE = 100
_CLOSES = {*vocabulary.ADJUSTED, *vocabulary.CLOSE, *vocabulary.LOOSE_CLOSE}


class NoSeriesError(DataError):
    """The table is of another kind, such as a list of peers or of events."""


@dataclass(frozen=True)
class Layout:
    start: int
    header_row: int | None
    header: Rows
    """Every row above the data that has text."""
    dates: list[list[int]]
    """For each of the tables that stand side by side: one column, or the year's, month's, day's."""
    ids: list[int]
    """In a long table, the column that says whose row each is, and Compustat's issue."""
    ticker: int | None
    """The column that names a permanent id."""
    other_labels: list[int]
    headings: Headings
    database_columns: dict[str, ColumnKind]
    currency: int | None = None
    """The column that gives each row's currency."""

    def request(self, columns: list[int] | None = None, is_sample: bool = False) -> Request:
        labels = [*(c for parts in self.dates for c in parts), *self.ids]
        labels += [column for column in (self.ticker, self.currency) if column is not None]
        labels += self.other_labels if columns is None else []
        missing = vocabulary.MISSING_LETTERS if self.database_columns else ()
        return Request(self.start, labels, columns, is_sample, missing)


def has_dates(sheet: Sheet, spec: File, fewest: int = 3) -> bool:
    try:
        parts = _date_parts(sheet, spec)
    except (ConfigError, DataError):
        return False
    return len(_dated_rows(sheet.head, parts, spec.date_format)) >= fewest


def side_columns(sheet: Sheet, spec: File) -> list[int]:
    """The columns of notes and small tables that stand beside the dated one."""
    head, parts = sheet.head, _date_parts(sheet, spec)
    dated = _dated_rows(head, parts, spec.date_format)
    if sheet.is_large or not dated:
        return []
    start, kept = _first_data_row(head, parts, dated, 0), list(parts)
    if any(vocabulary.database_columns(map(plain, row)) for row in head[:start][-1:]):
        return []  # Its sparse columns, such as a delisting's, belong to it.
    for reference in filter(None, (*(spec.column or ()), spec.id_column)):
        with suppress(ConfigError):
            kept.append(column_named(sheet, spec, "", reference))
    return extent.beside_dates(head, [row for row in dated if row >= start], kept)


def find(sheet: Sheet, spec: File, repeated_dates: bool = False) -> Layout:
    """`repeated_dates` says that dates repeat further down than the head shows."""
    head, parts, named = sheet.head, _date_parts(sheet, spec), _named_row(sheet, spec)
    top = 0 if named is None else named + 1
    dated = [top + i for i in _dated_rows(head[top:], parts, spec.date_format)]
    if not dated:
        raise _no_dates(sheet)
    start = _first_data_row(head, parts, dated, top)
    above = [i for i in range(start) if any(re.search(r"\w", cell) for cell in head[i])]
    above = [] if spec.header_row == 0 else above
    header, rows = [head[i] for i in above], [head[i] for i in dated if i >= start]

    ids, ticker = _id_columns(sheet, spec, header, rows, parts, repeated_dates)
    words = (enumerate(map(plain, row)) for row in header[-1:])
    currency = next((c for row in words for c, word in row if word in vocabulary.CURRENCY), None)
    taken = {*parts, *ids, ticker, currency}
    more_dates = [c for c in _more_date_columns(header, rows, parts[0]) if c not in taken]
    columns = [c for c in range(sheet.width) if c not in taken and c not in more_dates]
    side_by_side = [
        c for c in more_dates if not ids and parts[-1] + 1 < c < max(columns, default=0)
    ]
    ends = [block[-1] for block in extent.column_blocks(rows) if block[1:]] if more_dates else []
    if parts[-1] in ends and {*ends} & {*more_dates}:
        raise DataError(f"{sheet.source} has several tables, with their dates on the right.")
    # Prose above the table has commas too, so only columns with data say which row is the header.
    filled = [column for column in columns if any(row[column] for row in rows)]
    row, headings = read_header(
        {i: list(head[i]) for i in above}, named, columns, filled, parts[0], is_long=bool(ids)
    )
    if side_by_side:
        headings |= _named_by_letters(sheet, spec, headings, [parts[0], *side_by_side], filled)
    fields = [] if row is None else map(plain, head[row])
    return Layout(
        start=start,
        header_row=row,
        header=header,
        dates=[parts, *([column] for column in side_by_side)],
        ids=ids,
        ticker=ticker,
        other_labels=[column for column in more_dates if column not in side_by_side],
        headings=headings,
        database_columns=vocabulary.database_columns(fields),
        currency=currency,
    )


def _named_by_letters(
    sheet: Sheet, spec: File, headings: Headings, date_columns: list[int], filled: list[int]
) -> Headings:
    """Downloads that were pasted side by side without names go by their cells, such as A:G."""
    closes = [h.field for h in headings.values() if not h.owner and h.field in _CLOSES]
    is_one_column = [sheet.lettered(name) is not None for name in spec.column or ()] == [True]
    if len(set(closes)) == len(closes) or is_one_column:
        return {}
    named = {}
    for left, right in pairwise([*date_columns, sheet.width]):
        own = [c for c in filled if left < c < right and not headings[c].owner]
        for c in own:
            named[c] = headings[c]._replace(owner=f"{sheet.letter(left)}:{sheet.letter(own[-1])}")
    return named


def _named_row(sheet: Sheet, spec: File) -> int | None:
    return sheet.numbered(spec.header_row) if spec.header_row else None


def column_named(sheet: Sheet, spec: File, key: str, reference: str) -> int:
    """The column with this heading, or else this letter or number."""

    def headed(rows: Rows) -> list[int]:
        return [c for row in rows for c, cell in enumerate(row) if cell.casefold() == wanted]

    wanted, named = reference.casefold(), _named_row(sheet, spec)
    rows = sheet.head if named is None else [*sheet.head[named::-1], *sheet.head[named + 1 :][:3]]
    wordy = [row for row in rows if not any(map(is_number, row[:SEARCHED_COLUMNS]))]
    for column in (*headed(wordy), sheet.lettered(reference), *headed(rows)):
        if column is not None:
            return column
    raise ConfigError(f"{sheet.source} has no column for {key} = {quoted(reference)}.")


def _no_dates(sheet: Sheet) -> DataError:
    return NoSeriesError(
        f"{sheet.source} has no rows with a date and a number. It needs dates such as 2020-01-31, "
        "31/01/2020 or Jan 2020, or a date_format that fits them; for other tables, use `regress`."
    )


def _date_parts(sheet: Sheet, spec: File) -> list[int]:
    """The column of dates, or the columns of the year, the month and perhaps the day."""
    if spec.date_column:
        return [column_named(sheet, spec, "date_column", name) for name in spec.date_column]
    candidates = date_columns(sheet.head, spec.date_format)
    for row in sheet.head[:SEARCHED_ROWS] if not (candidates and candidates[0][1]) else []:
        words = [plain(cell) for cell in row[:SEARCHED_COLUMNS]]
        year, month, day = (
            [c for c, word in enumerate(words) if word in group][:1]
            for group in (vocabulary.YEAR, vocabulary.MONTH, vocabulary.DAY)
        )
        for parts in (year + month + day, year + month) if year and month else ():
            if _dated_rows(sheet.head, parts, spec.date_format):
                return parts
    if not candidates:
        raise _no_dates(sheet)
    return [candidates[0][0]]


def _dated_rows(head: Rows, parts: list[int], pattern: str | None) -> list[int]:
    stamps = ("-".join(row[column] for column in parts) for row in head)
    return [i for i, stamp in enumerate(stamps) if dates.is_date(stamp, pattern)]


def date_columns(head: Rows, pattern: str | None) -> list[tuple[int, bool]]:
    """Columns that hold dates, the likeliest first, and whether each is certain.

    A bare number must be headed as a date, or leftmost.
    """
    width = min(len(head[0]) if head else 0, SEARCHED_COLUMNS)
    filled = [column for column in range(width) if any(row[column] for row in head)]
    ranks = {
        column: vocabulary.DATE.index(plain(cell))
        for row in head[:SEARCHED_ROWS]
        for column, cell in enumerate(row)
        if cell and not cell[0].isdigit() and plain(cell) in vocabulary.DATE
    }
    ranked = []
    for column in sorted({*filled, *ranks}):
        likely = pattern or column in ranks or column == filled[0]
        if not (likely or any(dates.is_written(row[column]) for row in head)):
            continue
        if rows := _dated_rows(head, [column], pattern):
            last = head[rows[-1]][column]
            # An index level passes for one of Excel's day numbers, and DAY is a ticker.
            is_serial = bool(re.fullmatch(r"\d{5}([.,]\d*)?", last))
            rank = ranks.get(column, len(vocabulary.DATE))
            ranked.append((is_serial, rank, not dates.is_written(last), column, len(rows)))
    most = max((count for *_, count in ranked), default=0)
    return [
        (column, count >= 3 and (column in ranks or not is_bare))
        for _, _, is_bare, column, count in sorted(ranked)
        if 4 * count >= most
    ]


def _more_date_columns(header: Rows, rows: Rows, date_column: int) -> list[int]:
    """Other columns of dates. Bare numbers count only under the main dates' own heading."""

    def has_same_heading(column: int) -> bool:
        words = ((plain(row[column]).rstrip(digits), plain(row[date_column])) for row in header)
        return any(word == main != "" for word, main in words)

    firsts = (next(filter(None, cells), "") for cells in zip(*rows, strict=True))
    return [
        column
        for column, first in enumerate(firsts)
        if dates.is_written(first)
        or (first.isdigit() and dates.is_date(first) and has_same_heading(column))
    ]


def _first_data_row(head: Rows, parts: list[int], dated: list[int], top: int) -> int:
    def numbers_in(row: list[str]) -> list[str]:
        return [c for i, c in enumerate(row[:200]) if i not in parts and is_number(c)]

    start = next((i for i in dated if numbers_in(head[i])), dated[0])
    while start > top:
        above = head[start - 1]
        # A row of figures under a mistyped date is data, and must be reported as such.
        figures = any(not cell.isdigit() for cell in numbers_in(above))
        label = above[parts[0]]
        mistyped = figures and (is_missing(label) or not re.search(r"[^\W\d]{3}", label))
        if start - 1 not in dated and not mistyped and any(above):
            break
        start -= 1
    return start


def _id_columns(
    sheet: Sheet, spec: File, header: Rows, rows: Rows, parts: list[int], repeated_dates: bool
) -> tuple[list[int], int | None]:
    """`Layout.ids` and `Layout.ticker`."""

    def headed(group: tuple[str, ...]) -> list[int]:
        return [words[word] for word in group if word in words]

    words = {plain(cell): c for row in header for c, cell in reversed(list(enumerate(row)))}
    words = {word: column for word, column in words.items() if column not in parts}
    if spec.id_column:
        ids = [column_named(sheet, spec, "id_column", spec.id_column)]
        if ids[0] in parts:
            raise ConfigError(f"{sheet.source}: id_column and date_column are the same column.")
    else:
        ids = headed(vocabulary.PERMANENT_ID)[:1]
        if not ids and len(rows[0]) <= _WIDEST_LONG_TABLE:
            repeats = len({tuple(row[c] for c in parts) for row in rows}) < len(rows)
            return _likeliest_id(words, rows, parts, repeats, repeated_dates), None
    tickers = headed(vocabulary.TICKER)
    if ids and ids == headed(("gvkey",)):
        ids += headed(vocabulary.ISSUE)[:1]
    return ids, tickers[0] if ids and tickers and ids[0] not in tickers else None


def _likeliest_id(
    words: dict[str, int], rows: Rows, parts: list[int], repeats: bool, repeated_dates: bool
) -> list[int]:
    ranked = []
    for column in range(len(rows[0])):
        headings = {word for word, at in words.items() if at == column}
        if column in parts or headings & FIELDS:
            continue
        cells = [row[column] for row in rows if not is_missing(row[column])]
        wordy = bool(cells) and not any(is_number(c) or dates.is_written(c) for c in cells)
        codes = all(c.lstrip("'").isdigit() for c in cells) and len(set(cells)) < len(cells)
        is_long = repeated_dates or (repeats and len(set(cells)) > 1)
        known = [rank for rank, word in enumerate(vocabulary.ID) if word in headings]
        if known and (wordy or codes or column < 3):
            ranked.append((0, known[0], column))
        elif (wordy and headings & {*vocabulary.LOOSE_ID}) or (codes and headings & {"id", "code"}):
            ranked.append((1, 0, column))
        elif wordy and len(cells) == len(rows) and is_long:
            ranked.append((2, 0, column))
    return [min(ranked)[2]] if ranked else []
