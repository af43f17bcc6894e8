"""Which rows of a body are data. Anything with numbers in it is either used or explained."""

import re
from dataclasses import dataclass

import numpy as np

from marketmodel.arrays import Array
from marketmodel.errors import DataError
from marketmodel.sources.reader import dates
from marketmodel.sources.reader.cells import Cells
from marketmodel.sources.reader.layout import Layout
from marketmodel.sources.reader.vocabulary import SUMMARY, plain
from marketmodel.text import counted


@dataclass(frozen=True)
class DatedRows:
    rows: Array  # positions in the body
    calendar: Array  # the distinct dates, ascending
    slots: Array  # each row's position in `calendar`
    notes: list[str]


def dated_rows(
    cells: Cells, layout: Layout, date_column: int, columns: list[int], order: str | None
) -> DatedRows:
    column = cells.frame[date_column].cat
    codes, texts = column.codes.to_numpy(), column.categories.tolist()
    parsed = dates.parse(texts, order)
    if parsed.doubt:
        raise DataError(f"{cells.source}: {parsed.doubt}.")
    is_date = ~np.isnat(parsed.days)
    rows, in_use = np.arange(len(codes)), is_date
    notes: list[str] = []
    if not is_date.all():
        dated = is_date[codes]
        end, notes = _account_for_the_rest(cells, layout, date_column, columns, dated)
        rows = np.flatnonzero(dated[:end])
        codes = codes[rows]
        in_use = np.bincount(codes, minlength=len(texts)) > 0
    calendar = np.unique(parsed.days[in_use])
    return DatedRows(rows, calendar, calendar.searchsorted(parsed.days).take(codes), notes)


def _account_for_the_rest(
    cells: Cells, layout: Layout, date_column: int, columns: list[int], dated: Array
) -> tuple[int, list[str]]:
    """Check each row without a date, and return where the table ends."""
    undated = np.flatnonzero(~dated)
    block = np.array(columns)[:, None], undated
    figures, words = (
        np.any(~np.isnan(cells.values[block]), axis=0),
        cells.unreadable[block].sum(axis=0),
    )
    labelled = cells.frame[date_column].iloc[undated].to_numpy(object) != ""
    first, last = np.flatnonzero(dated)[[0, -1]] if dated.any() else (0, len(dated))
    skipped, title_row = 0, -2
    for at in np.flatnonzero(figures | (words > 0) | labelled):
        row = int(undated[at])
        label = cells.text(row, date_column)
        if not figures[at] and 2 * words[at] >= len(columns) > 0:
            below = cells.text(row + 1, date_column) if row + 1 < len(dated) else ""
            starts_again = title_row == row - 1 and below == cells.text(first, date_column)
            if starts_again or re.fullmatch(r"\d{4}", below):
                place = cells.start + row + 1
                return row, [f"{cells.source}: a second table from row {place} on was not read."]
            if row < last and not _repeats_header(cells, layout, row, columns):
                raise DataError(
                    f"{cells.source}, row {cells.start + row + 1} starts another table, with "
                    "other headings. Give each table a file of its own."
                )
        elif figures[at] and not _is_summary(label, row > last, row > last + 1):
            raise DataError(
                f'{cells.place(row, date_column)}: cannot read "{label[:60]}" as a date like the '
                "others in that column. Correct it, or delete the row."
            )
        skipped, title_row = skipped + 1, row
    note = f"{cells.source}: {counted(skipped, 'row')} of notes, totals or headings left out."
    return len(dated), [note] if skipped else []


def _is_summary(label: str, below_table: bool, set_apart: bool) -> bool:
    """A total or a remark: labelled in words, or unlabelled at the foot of the table."""
    if not label:
        return below_table
    in_words = label.startswith("#") or not re.search(r"\d", label)
    is_total = plain(label) in SUMMARY or bool(re.search(r"(?i)total|^# ", label))
    prose = len(re.findall(r"[^\W\d]", label)) > 12
    return (in_words and is_total) or (below_table and (in_words or (set_apart and prose)))


def _repeats_header(cells: Cells, layout: Layout, row: int, columns: list[int]) -> bool:
    found = [plain(cells.text(row, column)) for column in columns]
    return any(found == [plain(heading[column]) for column in columns] for heading in layout.header)
