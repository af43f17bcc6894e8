"""Named columns of any table, dated or not, for `regress`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from marketmodel.arrays import Array
from marketmodel.config.files import File
from marketmodel.errors import ConfigError, DataError
from marketmodel.records.prices import Table
from marketmodel.sources.reader.cells import Cells, bare_among_percents, read_cells
from marketmodel.sources.reader.grid import Grid, as_text
from marketmodel.sources.reader.numbers import is_number
from marketmodel.sources.reader.opening import file_hash, open_grid
from marketmodel.sources.reader.vocabulary import SUMMARY, is_missing, plain
from marketmodel.text import folded, listing, suggestion

_FEWEST_ROWS_FOR_A_SUM = 6  # With fewer, the last row may be their sum by chance.


def read_table(
    path: Path, spec: File, names: Sequence[str], entity: str | None
) -> tuple[Table, str]:
    wanted = [*names, *([entity] if entity else [])]
    grid = open_grid(path, spec, lambda grid: _header(grid, wanted)[1] == len(wanted))
    header_row, _ = _header(grid, wanted)
    header = grid.head[header_row]
    found = [_column(grid, header, name) for name in wanted]
    columns, labels = (
        found[: len(names)],
        [c for c in found[len(names) :] if c not in found[: len(names)]],
    )
    start = header_row + 1
    if not any(any(row) for row in grid.head[start:]):
        raise DataError(f"{grid.source} has no rows of data under its header.")
    frame, mark = grid.body(start, labels, spec.decimal)
    cells = read_cells(grid.source, start, frame, labels, mark)

    values = cells.values[columns]
    figures = ~np.all(np.isnan(values), axis=0)
    data = figures.copy()
    if figures.any():  # Text between the first and last rows of figures is not a footnote.
        first, last = np.flatnonzero(figures)[[0, -1]]
        data[first:last] |= cells.unreadable[columns][1:, first:last].any(axis=0)
    rows = np.flatnonzero(data)
    totals = _totals(cells, values, rows)
    values[:, totals] = np.nan  # They are then listed among the rows left out.
    checked = np.setdiff1d(rows, totals)
    grid.check_cells(cells, checked, max(i for i, cell in enumerate(header) if cell) + 1)
    for name, column in zip(names, columns, strict=True):
        signed = cells.percent[column] & (not spec.percent)
        bare = bare_among_percents(cells.values[column], signed)
        for faulty, explain in (
            (cells.unreadable[column] | np.isinf(cells.values[column]), cells.not_a_number),
            (cells.undecided[column], cells.two_readings),
            (bare, cells.lacks_percent_sign),
        ):
            if faulty[checked].any():
                raise DataError(explain(checked[faulty[checked].argmax()], column, name))
    entities = None
    if entity:
        entities = _entities(frame[found[-1]].iloc[rows])
    return Table(grid.source, rows + start + 1, values[:, rows], entities), file_hash(path)


def _totals(cells: Cells, values: Array, rows: Array) -> list[int]:
    """Rows labelled as a total or an average, and an unlabelled sum at the foot."""
    in_words = rows[np.isnan(cells.values[0, rows])]
    labels = cells.frame[0].iloc[in_words]
    summaries = [label for label in labels.dropna().unique() if plain(str(label)) in SUMMARY]
    found: list[int] = in_words[labels.isin(summaries)].tolist()
    # Max and MIN are names too, so only a run of such rows at the foot counts, or the word total.
    foot = rows[~np.isin(rows, found)].max(initial=-1)
    found = [row for row in found if row > foot or "total" in plain(cells.text(row, 0))]
    if len(rows) > _FEWEST_ROWS_FOR_A_SUM and not found:
        sums = np.nansum(values[:, rows[:-1]], axis=1)
        if np.allclose(values[:, rows[-1]], sums, rtol=1e-6, atol=0) and sums.any():
            found.append(int(rows[-1]))
    return found


def _entities(cells: pd.Series) -> Array:
    """Each row's entity, under the first spelling that it has."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    first: dict[str, str] = {}
    names = [first.setdefault(folded(text), text) for text in map(as_text, distinct.tolist())]
    return np.asarray(np.array(names, object)[codes])


def _header(grid: Grid, wanted: Sequence[str]) -> tuple[int, int]:
    """The row that holds most of the wanted headings, and how many it holds."""
    keys = [folded(name) for name in wanted]
    scores = [
        (sum(key in cells for key in keys), sum(not (is_number(c) or is_missing(c)) for c in cells))
        for cells in ({folded(cell) for cell in row} for row in grid.head)
    ]
    best = max(range(len(scores)), key=scores.__getitem__, default=0)
    return best, scores[best][0] if scores else 0


def _column(grid: Grid, header: list[str], name: str) -> int:
    matches = [i for i, cell in enumerate(header) if cell == name] or [
        i for i, cell in enumerate(header) if folded(cell) == folded(name)
    ]
    if not matches:
        known = [cell for cell in header if cell]
        hint = suggestion(name, known) or f" Its columns are: {listing(known, 20) or 'none'}."
        raise ConfigError(f'{grid.source} has no column "{name}".{hint}')
    if len(matches) > 1:
        raise DataError(f'{grid.source} has {len(matches)} columns "{name}". Rename all but one.')
    return matches[0]
