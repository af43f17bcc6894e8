"""Which columns of a dated table are the series to use."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from marketmodel.config.files import File
from marketmodel.core.text import listing, quoted
from marketmodel.data.naming import may_be_ticker
from marketmodel.data.reader import bars, dates, vocabulary, workings
from marketmodel.data.reader.cells import Cells
from marketmodel.data.reader.headings import Headings
from marketmodel.data.reader.layout import Layout, NoSeriesError
from marketmodel.data.reader.sheet import Sheet
from marketmodel.data.reader.vocabulary import FIELDS, MARKET_COLUMNS, plain
from marketmodel.errors import ConfigError, DataError

_WIDEST_BARS = 30
_ROWS_FOR_BARS = 2000


class ValueColumns(NamedTuple):
    chosen: list[int]
    shared: list[int]
    """In a long table, the columns that are one series for all ids, chosen or not."""
    notes: list[str]
    is_one_bar: bool = False
    """The columns are one series' fields, though their headings do not say so."""


def choose(cells: Cells, layout: Layout, spec: File) -> ValueColumns:
    sheet = cells.sheet
    headings, remarks = _candidates(cells, layout)
    shared = [
        column
        for column, heading in (headings if layout.ids else {}).items()
        if plain(heading.text) in MARKET_COLUMNS
        or (heading.text and heading.field not in FIELDS and is_shared(cells, layout, column))
    ]
    own = {c: heading for c, heading in headings.items() if c not in shared} or headings
    notes, close = [], None
    if spec.column:
        chosen = sorted({c for name in spec.column for c in called(sheet, headings, name)})
    elif (close := _close_of_unknown_bars(cells, layout, own, spec)) is not None:
        chosen, remarks = [close], []
        notes = [
            f"{sheet.source} looks like one series' open, high, low and close, so "
            f"{_listed(sheet, headings, chosen)} was read as its close. If not, set column."
        ]
    else:
        chosen = _by_heading(sheet, own, layout, spec)
    if len(set(chosen) - set(shared)) > 1 and layout.ids:
        raise DataError(
            f"{sheet.source} has a row for each ticker and date, and several columns of values: "
            f"{_listed(sheet, headings, chosen)}. Choose one with column."
        )
    if spec.name and len(chosen) > 1:
        raise ConfigError(
            f"{sheet.source} holds several series, so name = {quoted(spec.name)} is not enough. "
            f"Add column, one of: {_listed(sheet, headings, chosen)}."
        )
    if remarks and not (layout.database_columns or spec.column):
        notes.append(
            f"{sheet.source}: columns without numbers or a heading were not read: "
            f"{listing(remarks)}."
        )
    return ValueColumns(chosen, shared, notes, close is not None)


def worked_out(cells: Cells, layout: Layout, spec: File) -> list[int]:
    """The columns that the sheet's author added to the prices: returns, counters and the like."""
    headings = layout.headings
    is_export = len({heading.field for heading in headings.values()} & {*vocabulary.OTHER}) > 1
    owners = {heading.owner for heading in headings.values()}
    if layout.ids or layout.database_columns or spec.column or spec.holds != "prices":
        return []
    if len(headings) < 2 or (is_export and len(owners) == 1):
        return []
    # Totals and other tables further down would hide the likeness.
    stamps = cells.joined(layout.dates[0])
    end = len(stamps.codes)
    while end > 1 and not dates.is_date(stamps.texts[stamps.codes[end - 1]], spec.date_format):
        end -= 1
    values = cells.take(cells.values, list(headings))[:, :end]
    columns, prices = [], values[:0]
    for (column, heading), own, is_working in zip(
        headings.items(), values, workings.find(values), strict=True
    ):
        if heading.owner and not is_working and len(headings) <= _WIDEST_BARS:
            if not (heading.field or may_be_ticker(heading.text)):
                is_working = workings.restates(own, prices)
            prices = np.vstack([prices, own])
        if column < layout.dates[0][0] or plain(heading.text) in vocabulary.COUNTERS:
            is_working |= workings.is_count(own)
        # A heading such as ACME Return sets its column aside already, and shows the series' name.
        written = "" if layout.header_row is None else cells.sheet.head[layout.header_row][column]
        is_named = heading.field in FIELDS and written and plain(written) not in FIELDS
        if is_working and not (is_named or heading.field in vocabulary.OTHER):
            columns.append(column)
    return [] if columns and _close_of_unknown_bars(cells, layout, headings, spec) else columns


def _candidates(cells: Cells, layout: Layout) -> tuple[Headings, list[str]]:
    """The columns that could be series, and those that are remarks or have no heading."""
    has_numbers = dict(zip(cells.columns, ~np.all(np.isnan(cells.values), axis=1), strict=True))
    has_text = dict(zip(cells.columns, np.any(cells.unreadable, axis=1), strict=True))
    headings, remarks = {}, []
    for column, heading in layout.headings.items():
        if has_numbers[column] or (heading.text and (heading.field or not has_text[column])):
            headings[column] = heading
        elif heading.text:
            remarks.append(heading.text)
    if not any(has_numbers[column] for column in headings):
        where = np.argwhere(cells.unreadable)
        raise NoSeriesError(
            cells.not_a_number(where[0][1], cells.columns[where[0][0]], "")
            if len(where)
            else f"{cells.sheet.source} has dates but no numbers. It may be truncated."
        )
    # An empty Adj Close gives way to a Close that has prices.
    quoted_owners = {
        h.owner for c, h in headings.items() if has_numbers[c] and h.field in vocabulary.CLOSE
    }
    headings = {
        c: h
        for c, h in headings.items()
        if has_numbers[c] or has_text[c] or not (h.field and h.owner in quoted_owners)
    }
    if any(heading.text for heading in headings.values()):
        unheaded = (c for c, h in headings.items() if not h.text and c > layout.dates[0][0])
        remarks += map(cells.sheet.letter, unheaded)
    return headings, remarks


def is_shared(cells: Cells, layout: Layout, column: int) -> bool:
    """Whether a long table's column is the same for every id on each date, and varies."""
    values = cells.values[cells.at[column]]
    rows = np.flatnonzero(np.isfinite(values))
    if 2 * len(rows) < len(values) or (values[rows[:1000]] % 1 == 0).all():
        return False
    days, ids = cells.joined(layout.dates[0]), cells.labels[layout.ids[0]].codes
    last = np.zeros(len(days.texts), int)
    last[days.codes[rows]] = rows
    others = last[days.codes[rows]]
    agree = (values[rows] == values[others]).all() and np.ptp(values[rows]) > 0
    return bool(agree and np.count_nonzero(ids[rows] != ids[others]) >= 3)


def _close_of_unknown_bars(
    cells: Cells, layout: Layout, headings: Headings, spec: File
) -> int | None:
    fields = {heading.field for heading in headings.values()}
    is_known = fields & {*_preferred(layout, spec)} or spec.holds != "prices"
    if is_known or len(layout.dates) > 1 or not 4 <= len(headings) <= _WIDEST_BARS:
        return None
    columns, stamps = list(headings), cells.joined(layout.dates[0])
    days = dates.parse(stamps.texts, spec).days[stamps.codes[:_ROWS_FOR_BARS]]
    owners = [cells.labels[column].codes[:_ROWS_FOR_BARS] for column in layout.ids]
    prices = cells.take(cells.values, columns)[:, np.lexsort([days, *owners])]
    bar = bars.find(prices)
    if bar and bar.close is not None:
        return columns[bar.close]
    # Investing.com's order is the same in every language: close, open, high, low, volume, change.
    ends_in_change = "%" in headings[columns[-1]].text or cells.percent[cells.at[columns[-1]]].any()
    in_range = (prices[3] <= prices[:2]) & (prices[:2] <= prices[2])
    if ends_in_change and len(columns) in (5, 6) and in_range.mean() > 0.9:
        return columns[0]
    if bar:
        raise _which_column(cells.sheet, headings, [columns[i] for i in bar.columns], spec)
    return None


def _preferred(layout: Layout, spec: File) -> list[str]:
    """The fields that can be a series, the best first."""
    returns, prices = (
        [field for field, kind in layout.database_columns.items() if kind.holds == holds]
        for holds in ("returns", "prices")
    )
    prices = [*vocabulary.ADJUSTED, *prices, *vocabulary.CLOSE, *vocabulary.LOOSE_CLOSE, "prc"]
    if spec.holds != "prices":
        return [*returns, *vocabulary.RETURN, *prices]
    return [*([] if spec.stated_holds else returns), *prices, *returns, *vocabulary.RETURN]


def _by_heading(sheet: Sheet, headings: Headings, layout: Layout, spec: File) -> list[int]:
    headed = {column: heading for column, heading in headings.items() if heading.text}
    if not headed:
        if len(headings) == 1:
            return list(headings)
        raise DataError(
            f"{sheet.source} has no header row to name its columns. Choose a column by its letter: "
            f'{{ path = {quoted(spec.path)}, column = "B" }}'
        )
    owners: dict[str, list[int]] = defaultdict(list)
    for column, heading in headed.items():
        if heading.field:
            owners[heading.owner].append(column)
    chosen = [column for column, heading in headed.items() if not heading.field]
    wanted = _preferred(layout, spec)
    for columns in owners.values():
        fields = [headed[column].field for column in columns]
        best = next((field for field in wanted if field in fields), "")
        if fields.count(best) != 1:
            repeated = [column for column in columns if headed[column].field == best]
            raise _which_column(sheet, headed, repeated or columns, spec)
        chosen.append(columns[fields.index(best)])
    return sorted(chosen)


def _which_column(sheet: Sheet, headings: Headings, columns: list[int], spec: File) -> DataError:
    letters = [quoted(sheet.letter(column)) for column in columns[:2]]
    or_both = f". If each is a series, list them: column = [{', '.join(letters)}]"
    return DataError(
        f"{sheet.source} does not show which column to use among "
        f"{_listed(sheet, headings, columns)}. Name it, or give its letter: "
        f"{{ path = {quoted(spec.path)}, column = {letters[0]} }}{or_both if letters[1:] else ''}"
    )


def called(sheet: Sheet, headings: Headings, wanted: str) -> list[int]:
    """The columns that an entry's `column` means: by heading, field, owner or letter."""
    key, field = " ".join(wanted.casefold().split()), vocabulary.field_and_owner(wanted)[0]
    matches = (
        [c for c, heading in headings.items() if heading.text.casefold() == key]
        or [c for c, heading in headings.items() if field and heading.field == field]
        or [c for c, heading in headings.items() if heading.owner.casefold() == key]
        or [c for c in headings if c == sheet.lettered(wanted)]
    )
    if not matches:
        raise ConfigError(
            f'{sheet.source} has no column "{wanted}". Set column to one of: '
            f"{_listed(sheet, headings, list(headings))}."
        )
    if len({headings[column].owner for column in matches}) < len(matches):
        raise ConfigError(
            f'{sheet.source} has several columns for "{wanted}": '
            f"{_listed(sheet, headings, matches)}. Set column to the letter of one."
        )
    return matches


def _listed(sheet: Sheet, headings: Headings, columns: list[int]) -> str:
    return listing([f"{headings[c].text} ({sheet.letter(c)})".strip() for c in columns[:500]], 12)
