"""A file of prices, returns or rates, as panels."""

import re
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from marketmodel.arrays import Array
from marketmodel.config.files import File
from marketmodel.errors import ConfigError, DataError
from marketmodel.records.prices import Clash, Origin, Panel
from marketmodel.sources.pivot import pivot
from marketmodel.sources.reader import choice, layout, vocabulary
from marketmodel.sources.reader.cells import Cells, bare_among_percents, column_letter, read_cells
from marketmodel.sources.reader.grid import Grid, check_size
from marketmodel.sources.reader.layout import Heading, Layout
from marketmodel.sources.reader.opening import file_hash, open_grid
from marketmodel.sources.reader.rows import DatedRows, dated_rows
from marketmodel.text import folded, listing, quoted
from marketmodel.worker import in_background

_FRENCH_MISSING = (-99.99, -999.0)


def read_series(path: Path, spec: File) -> tuple[list[Panel], Future[str]]:
    """The file's panels, one for each column of dates, and its hash when that is ready."""
    grid = open_grid(path, spec, layout.has_dates)

    def read(shape: Layout) -> tuple[pd.DataFrame, str | None]:
        return grid.body(shape.start, shape.labels, spec.decimal)

    frame, mark = read(shape := layout.find(grid))
    # In a long table sorted by ticker, the first rows do not show that it is one.
    if shape.ticker_column is None and len(frame) > 1.5 * frame[shape.date_columns[0]].nunique():
        as_long = layout.find(grid, repeated_dates=True)
        if as_long.ticker_column is not None and frame[as_long.ticker_column].nunique() > 1:
            frame, mark = read(shape := as_long)
    digest = in_background(file_hash, path, frame.size)  # pandas is done with the other cores.
    cells = read_cells(grid.source, shape.start, frame, shape.labels, mark)

    headings, notes = _value_columns(cells, shape)
    chosen = choice.choose(grid.source, headings, spec)
    if shape.ticker_column is not None and len(chosen) > 1:
        raise DataError(
            f"{grid.source} has a row for each ticker and date, and several columns of values: "
            f"{choice.describe(headings, chosen)}. Choose one with column."
        )
    table = _Table(grid, cells, shape, spec, path.stem)
    panels = []
    bounds = [0, *shape.date_columns[1:], frame.shape[1]]
    for date_column, low, high in zip(shape.date_columns, bounds, bounds[1:], strict=False):
        if columns := [column for column in chosen if low <= column < high]:
            panels.append(table.panel(date_column, columns, notes))
    names = [name for panel in panels for name in panel.names]
    if spec.name and len(chosen) > 1:
        raise ConfigError(
            f"{grid.source} holds several series, so name = {quoted(spec.name)} is not enough. "
            f"Add column, one of: {choice.describe(headings, chosen)}."
        )
    if not names:
        raise DataError(f"{grid.source} has no rows of data under its header.")
    return panels, digest


def _value_columns(cells: Cells, shape: Layout) -> tuple[dict[int, Heading], list[str]]:
    """The columns that could be series: not remarks, and not empty without a heading."""
    has_numbers = ~np.all(np.isnan(cells.values), axis=1)
    has_text = np.any(cells.unreadable, axis=1)
    headings, remarks = {}, []
    for column, heading in shape.headings.items():
        if has_numbers[column] or (heading.text and (heading.field or not has_text[column])):
            headings[column] = heading
        elif heading.text:
            remarks.append(heading.text)
    if not any(has_numbers[column] for column in headings):
        where = np.argwhere(cells.unreadable)
        raise DataError(
            cells.not_a_number(where[0][1], where[0][0], "")
            if len(where)
            else f"{cells.source} has dates but no numbers. It may be truncated; export it again."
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
        unheaded = (c for c, h in headings.items() if not h.text and c > shape.date_columns[0])
        remarks += map(column_letter, unheaded)
    note = (
        f"{cells.source}: columns without numbers or a heading were not read: {listing(remarks)}."
    )
    return headings, [note] if remarks else []


@dataclass(frozen=True)
class _Table:
    grid: Grid
    cells: Cells
    shape: Layout
    spec: File
    stem: str

    def panel(self, date_column: int, columns: list[int], notes: list[str]) -> Panel:
        dated = dated_rows(self.cells, self.shape, date_column, columns, self.spec.date_order)
        self._check_rows(dated.rows, columns)
        values = self._take(self.cells.values, columns, dated.rows)
        if self.spec.holds != "prices":
            values[np.isin(values, _FRENCH_MISSING)] = np.nan
        names, series = self._names(columns, dated)
        check_size(self.grid.source, len(dated.calendar), len(names))
        table, clashes = _arrange(names, series, dated, values)

        counts = np.bincount(series.ravel(), minlength=len(names))
        if self.shape.ticker_column is None:
            counts[:] = len(dated.rows)
        # In a long table every series comes from the one column.
        homes = np.zeros(len(names), int)
        homes[series[:, 0]] = range(len(columns))
        described = self._describe(columns, dated.rows)
        origins = tuple(
            Origin(self.grid.source, text, adjusted, self.spec.currency, count, percent)
            for (text, adjusted, percent), count in zip(
                (described[home] for home in homes), counts.tolist(), strict=True
            )
        )
        unreadable = self._unreadable(names, series, columns, dated.rows, values)
        return Panel(
            tuple(names),
            dated.calendar,
            table,
            origins,
            self.spec.holds,
            self.spec.dated,
            clashes,
            unreadable,
            (*notes, *dated.notes),
        )

    @staticmethod
    def _take(cells: Array, columns: list[int], rows: Array) -> Array:
        return cells[columns] if len(rows) == cells.shape[1] else cells[columns].take(rows, 1)

    def _check_rows(self, rows: Array, columns: list[int]) -> None:
        """Refuse rows with too few cells or too many, whose values may be in the wrong columns."""
        shape = self.shape
        headed = [column for column, heading in shape.headings.items() if heading.text]
        width = max([*headed, *columns, *shape.date_columns, *shape.other_labels]) + 1
        self.grid.check_cells(self.cells, rows, width)

    def _names(self, columns: list[int], dated: DatedRows) -> tuple[list[str], Array]:
        """The series' names, and which series each value is of: (columns, 1) or (1, rows)."""
        if self.shape.ticker_column is None:
            owners = [self.spec.name or self.shape.headings[c].owner or self.stem for c in columns]
            series, names = pd.factorize(np.array(owners, object))
            return names.tolist(), series[:, None]
        column, rows = self.cells.frame[self.shape.ticker_column].cat, dated.rows
        series, names = column.codes.to_numpy().astype(np.intp), column.categories.to_numpy()
        if len(rows) < len(series):  # Some of those labels may be of rows that are not data.
            series, seen = pd.factorize(series[rows])
            names = names[seen]
        names, series = _merge_spellings(names, series, dated.slots)
        if "" in names:
            row = rows[np.flatnonzero(names[series] == "")[0]]
            place = self.cells.place(row, self.shape.ticker_column)
            raise DataError(f"{place}: the row has no ticker. Add it, or delete the row.")
        if self.spec.name and len(names) > 1:
            raise ConfigError(
                f"{self.grid.source} holds {listing(names.tolist())}, so it cannot take one name. "
                "Remove name, and list the tickers that you want in stocks."
            )
        return [self.spec.name] if self.spec.name else names.tolist(), series[None]

    def _describe(self, columns: list[int], rows: Array) -> list[tuple[str, bool | None, bool]]:
        """For each column: its heading, whether it is adjusted, whether it is in percent."""
        signs = np.any(self._take(self.cells.percent, columns, rows), axis=1).tolist()
        described = []
        for column, signed in zip(columns, signs, strict=True):
            heading, adjusted = self.shape.headings[column], self.spec.adjusted
            if adjusted is None and vocabulary.says_adjusted(heading.field or heading.text):
                adjusted = True
            text = heading.text or column_letter(column)
            described.append((text, adjusted, signed or self.spec.percent))
        return described

    def _unreadable(
        self, names: list[str], series: Array, columns: list[int], rows: Array, values: Array
    ) -> dict[str, str]:
        cells, found = self.cells, {}
        undecided = self._take(cells.undecided, columns, rows)
        if undecided.any() and self.spec.holds == "prices":
            # If every price has the same mark, both readings give the same returns.
            for i, column in enumerate(columns):
                marks = {
                    re.sub(r"[^.,]", "", cells.text(r, column)) for r in rows[~np.isnan(values[i])]
                }
                undecided[i] &= len(marks) > 1
        signed = self._take(cells.percent, columns, rows)
        bare = bare_among_percents(values, signed & (not self.spec.percent))
        for faulty, explain in (
            (bare, cells.lacks_percent_sign),
            (undecided, cells.two_readings),
            (self._take(cells.unreadable, columns, rows), cells.not_a_number),
        ):
            if faulty.any():
                at, row = np.nonzero(faulty)
                owners = np.broadcast_to(series, faulty.shape)[at, row]
                for owner, first in zip(*np.unique(owners, return_index=True), strict=True):
                    column = columns[at[first]]
                    heading = self.shape.headings[column].text
                    found[names[owner]] = explain(rows[row[first]], column, heading)
        return found


def _merge_spellings(names: Array, series: Array, slots: Array) -> tuple[Array, Array]:
    """ACME and acme are one stock unless they share a date, as a share and its preferred do."""
    keys = pd.factorize(np.array(list(map(folded, names)), object))[0]
    if keys.max(initial=-1) + 1 == len(names):
        return names, series
    usual, counts = np.arange(len(names)), np.bincount(series)
    for key in np.flatnonzero(np.bincount(keys) > 1):
        spellings = np.flatnonzero(keys == key)
        days = np.concatenate([np.unique(slots[series == one]) for one in spellings])
        if len(np.unique(days)) == len(days):
            usual[spellings] = spellings[counts[spellings].argmax()]
    series, kept = pd.factorize(usual[series])
    return names[kept], series


def _arrange(
    names: list[str], series: Array, dated: DatedRows, values: Array
) -> tuple[Array, tuple[Clash, ...]]:
    if values.shape == (len(names), len(dated.calendar)) and len(series) == len(names):
        in_order = (np.diff(dated.slots) > 0).all()
        return values if in_order else values.take(np.argsort(dated.slots), axis=1), ()
    return pivot(names, dated.calendar, series, dated.slots, values)
