"""The reader's second half: a described table's cells as panels."""

import re
from dataclasses import dataclass, field

import numpy as np

from marketmodel.config.files import File
from marketmodel.core.arrays import Array
from marketmodel.core.text import counted, listing
from marketmodel.core.worker import in_background
from marketmodel.data import rival_returns
from marketmodel.data.prices import Origin, Panel
from marketmodel.data.reader import actions, databases, identity
from marketmodel.data.reader.cells import Cells, bare_among_percents, read_cells
from marketmodel.data.reader.description import Description
from marketmodel.data.reader.rows import DatedRows, SeriesGrid, check_widths, dated_rows
from marketmodel.data.reader.sheet import Labels, check_size
from marketmodel.data.reader.value_columns import is_shared
from marketmodel.data.reader.vocabulary import (
    MARKET_COLUMNS,
    PERMANENT_ID,
    ColumnKind,
    plain,
)
from marketmodel.errors import ConfigError, DataError


@dataclass
class FileSeries:
    """One file's series. Those with a permanent id still go by it."""

    panels: list[Panel] = field(default_factory=list)
    unasked: list[Panel] = field(default_factory=list)
    """Shared columns that came along, such as vwretd. They give way to any namesake."""
    tickers: identity.Tickers = field(default_factory=dict)


def read_by(description: Description, spec: File, stem: str) -> FileSeries:
    """`stem` is the name of a series that has no other."""
    layout, (chosen, _, notes, _) = description.layout, description.columns
    cells = _all_cells(description, spec)
    if spec.percent and (formatted := cells.sheet.percent_columns() & {*chosen}):
        raise DataError(
            f"{cells.sheet.source}, column {cells.sheet.letter(min(formatted))} is formatted as "
            "percent, so its cells hold fractions already. Remove percent = true."
        )
    headed = [column for column, heading in layout.headings.items() if heading.text]
    width = max([*headed, *chosen, *layout.request().labels]) + 1
    written = (c + 1 for row in layout.header[-1:] for c, cell in enumerate(row) if cell)
    header_width = max([width, *written]) if headed else cells.sheet.width

    file = FileSeries()
    bounds = [0, *(parts[0] for parts in layout.dates[1:]), cells.sheet.width]
    for parts, left, right in zip(layout.dates, bounds, bounds[1:], strict=False):
        if columns := [column for column in chosen if left <= column < right]:
            dated = dated_rows(cells, layout, parts, columns, spec)
            check_widths(cells, dated.rows, width, header_width)
            table = _Table(description, dated, spec, stem)
            table.add_to(file, columns, [*notes, *dated.notes])
            notes = []
    return file


def _all_cells(description: Description, spec: File) -> Cells:
    """A large table was described from its start. Only the columns in use are read to its end."""
    layout, (chosen, shared, _, _) = description.layout, description.columns
    if not description.sample.request.is_sample:
        return description.sample
    needed = {*chosen, *shared}
    for column, action_columns in zip(chosen, actions.beside(layout, chosen), strict=True):
        needed.update(databases.companions(layout, databases.of_column(layout, column, spec)))
        needed.update(action_columns.values())
    return read_cells(description.sample.sheet, layout.request(sorted(needed)), spec.decimal)


@dataclass(frozen=True)
class _Table:
    """The rows of one column of dates."""

    description: Description
    dated: DatedRows
    spec: File
    stem: str

    def add_to(self, file: FileSeries, columns: list[int], notes: list[str]) -> None:
        shared = self.description.columns.shared
        alone = [c for c in columns if c in shared or self._is_market(c)]
        if own := [column for column in columns if column not in alone]:
            others = [column for column in shared if column not in columns]
            unasked = in_background(self._unasked, others, len(others) * len(self.dated.rows))
            grid = self._long_grid(file) if self.dated.layout.ids else self._wide_grid(own)
            file.panels.append(self._panel(own, grid, notes))
            file.unasked += unasked.result()
        for column in alone:
            file.panels.append(self._market_panel(column, self.spec.name, [] if own else notes))

    def _unasked(self, columns: list[int]) -> list[Panel]:
        """A column may have been shared in the sample only."""
        return [
            self._market_panel(column, None, [])
            for column in columns
            if self._is_market(column) or is_shared(self.dated.cells, self.dated.layout, column)
        ]

    def _is_market(self, column: int) -> bool:
        return plain(self.dated.layout.headings[column].text) in MARKET_COLUMNS

    def _wide_grid(self, columns: list[int]) -> SeriesGrid:
        headings, letter = self.dated.layout.headings, self.dated.cells.sheet.letter
        owners = ["" if self.description.columns.is_one_bar else headings[c].owner for c in columns]
        if self.spec.column and owners.count("") > 1:  # Each column that was listed is a series.
            texts = [headings[column].text for column in columns]
            owners = [
                owner or (text if text and texts.count(text) == 1 else letter(column))
                for column, owner, text in zip(columns, owners, texts, strict=True)
            ]
        names = Labels.of(np.array([self.spec.name or o or self.stem for o in owners], object))
        return SeriesGrid(self.dated, names.texts, names.codes[:, None])

    def _long_grid(self, file: FileSeries) -> SeriesGrid:
        layout, name = self.dated.layout, self.spec.name
        ids = identity.owners(self.dated)
        if name and len(ids.texts) > 1:
            raise ConfigError(
                f"{self.dated.cells.sheet.source} holds {listing(ids.texts)}, so it cannot take "
                "one name. Remove name, and list the tickers that you want in stocks."
            )
        is_permanent = any(plain(row[layout.ids[0]]) in PERMANENT_ID for row in layout.header)
        if not name and (is_permanent or layout.ticker is not None):
            file.tickers = identity.tickers(self.dated, ids)
        return SeriesGrid(self.dated, [name] if name else ids.texts, ids.codes[None])

    def _market_panel(self, column: int, name: str | None, notes: list[str]) -> Panel:
        heading = self.dated.layout.headings[column].text
        kind = None  # As the entry says, if this is the column that it is about.
        if self._is_market(column) or column not in self.description.columns.chosen:
            kind = databases.of_market_column(heading, self.dated.values([column]), self.spec)
        grid = SeriesGrid(self.dated, [name or heading], np.zeros((1, 1), int))
        return self._panel([column], grid, notes, kind)

    def _panel(
        self,
        columns: list[int],
        grid: SeriesGrid,
        notes: list[str],
        market: ColumnKind | None = None,
    ) -> Panel:
        layout, dated, spec, names = self.dated.layout, self.dated, self.spec, grid.names
        source, notes = dated.cells.sheet.source, list(notes)
        kinds = [market or databases.of_column(layout, column, spec) for column in columns]
        kind, heading = kinds[0], layout.headings[columns[0]]
        is_database = heading.field in layout.database_columns or self._is_market(columns[0])
        check_size(source, len(dated.calendar), len(names))
        written = dated.values(columns)
        table, clashes = grid.arrange(databases.without_codes(written, kind, is_database))
        unreadable = self._unreadable(grid, columns, written)

        adjustment = databases.adjust(table, kind, grid)
        table = adjustment.prices
        notes += adjustment.notes(source, names)
        halts = databases.halts(table, kind, grid)
        if (column := databases.companion(layout, kind.delisting)) is not None:
            unreadable |= self._unreadable(grid, [column], written)
            if count := databases.delist(table, kind, grid, column):
                notes.append(f"{source}: {counted(count, 'delisting return')} compounded in.")
        if is_database and kind == ColumnKind("prices", False) and not market:
            advice = "Export returns, or the adjustment factors, with it"
            notes.append(f"{source}: {heading.text} does not allow for splits. {advice}.")
        is_guess = layout.ids and not (spec.column or market) and kind.holds != "prices"
        if versions := rival_returns.find(self.description) if is_guess else ():
            notes.append(rival_returns.note(source, versions))

        counts = np.bincount(grid.series.ravel(), minlength=len(names))
        if grid.series.shape[1] < len(dated.rows):
            counts[:] = len(dated.calendar) if layout.ids else len(dated.rows)
        column_of = np.zeros(len(names), int)  # In a long table every series is from one column.
        column_of[grid.series[:, 0]] = range(len(columns))
        texts = [layout.headings[c].text or dated.cells.sheet.letter(c) for c in columns]
        formulas = [
            text + databases.formula(layout, k) for text, k in zip(texts, kinds, strict=True)
        ]
        has_percent_sign = np.any(dated.take(dated.cells.percent, columns), axis=1).tolist()
        is_named_inside = len(names) == 1 and not (spec.name or market) and heading.field
        evidence = {} if market else actions.read(grid, columns)
        currencies = {} if market else databases.currencies(grid)
        origins = tuple(
            Origin(
                source,
                texts[at] if row in adjustment.adjusted_already else formulas[at],
                kinds[at].adjusted,
                spec.currency,
                count,
                has_percent_sign[at] or kind.percent,
                is_stock=not market,
                aliases=(self.stem,) if is_named_inside and names[0] != self.stem else (),
                evidence=evidence.get(row, ()),
                halts=halts[row],
                currencies=tuple(currencies.get(row, ())),
                has_factor_already=row in adjustment.adjusted_already,
                flat_factor=adjustment.flat_factors.get(row, 1.0),
                return_columns=versions,
            )
            for row, (at, count) in enumerate(zip(column_of.tolist(), counts.tolist(), strict=True))
        )
        return Panel(
            tuple(names),
            dated.calendar,
            table,
            origins,
            holds=kind.holds,
            dated=spec.dated,
            clashes=clashes,
            unreadable=unreadable,
            notes=tuple(notes),
        )

    def _unreadable(self, grid: SeriesGrid, columns: list[int], values: Array) -> dict[str, str]:
        """For each series with a faulty cell in these columns, a sentence on the first."""
        dated, cells, rows, faults = self.dated, self.dated.cells, self.dated.rows, {}
        if not cells.written.keys() & columns:
            return {}
        undecided = dated.take(cells.undecided, columns).copy()
        if undecided.any() and self.spec.holds == "prices":
            # If every price has the same mark, both readings give the same returns.
            for i, column in enumerate(columns):
                texts = (cells.text(row, column) for row in rows[~np.isnan(values[i])])
                undecided[i] &= len({re.sub(r"[^.,]", "", text) for text in texts}) > 1
        signed = dated.take(cells.percent, columns) & (not self.spec.percent)
        for faulty, explain in (
            (bare_among_percents(values, signed), cells.lacks_percent_sign),
            (undecided, cells.ambiguous_mark),
            (dated.take(cells.unreadable, columns), cells.not_a_number),
        ):
            at, row = np.nonzero(faulty)
            owners = np.broadcast_to(grid.series, faulty.shape)[at, row]
            for owner, first in zip(*np.unique(owners, return_index=True), strict=True):
                column = columns[at[first]]
                heading = self.dated.layout.headings[column].text
                faults[grid.names[owner]] = explain(rows[row[first]], column, heading)
        return faults
