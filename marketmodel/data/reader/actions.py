"""The columns that a saved yfinance history keeps beside its prices, by which they are checked."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from marketmodel.data.prices import CorporateActions
from marketmodel.data.reader.layout import Layout
from marketmodel.data.reader.rows import SeriesGrid

_HEADINGS = {
    "close": "Close",
    "dividends": "Dividends",
    "capitalgains": "Capital Gains",
    "stocksplits": "Stock Splits",
    "volume": "Volume",
}


def beside(layout: Layout, columns: Sequence[int]) -> list[dict[str, int]]:
    """For each column of prices, its history's columns by yfinance's names, if it has any.

    Close is among them only where the prices are Adj Close.
    """
    fields: dict[str, dict[str, int]] = defaultdict(dict)
    for column, heading in layout.headings.items():
        if heading.field:
            fields[heading.owner][heading.field] = column
    histories = []
    for heading in map(layout.headings.__getitem__, columns):
        own, wanted = fields[heading.owner], set(_HEADINGS)
        if heading.field == "close":
            # Beside an Adj Close, it is not meant to allow for payouts.
            wanted -= {"close", *(("dividends", "capitalgains") if "adjclose" in own else ())}
        is_history = (
            heading.field in ("close", "adjclose")
            and {"close", "dividends"} <= own.keys()
            and own.keys() & {"adjclose", "stocksplits", "capitalgains"}
            and not layout.database_columns
        )
        histories.append({_HEADINGS[f]: at for f, at in own.items() if is_history and f in wanted})
    return histories


def read(grid: SeriesGrid, columns: list[int]) -> dict[int, tuple[CorporateActions, ...]]:
    """By the series' row in the grid."""
    dated = grid.dated
    by_series: dict[int, tuple[CorporateActions, ...]] = {}
    for own, whose in zip(beside(dated.layout, columns), grid.series, strict=False):
        if not own:
            continue
        rows, series = np.unique(whose, return_inverse=True)
        part = SeriesGrid(dated, [grid.names[row] for row in rows], series)
        tables = {name: part.spread(dated.values([column])) for name, column in own.items()}
        for at, row in enumerate(rows.tolist()):
            history = {name: table[at] for name, table in tables.items()}
            by_series[row] = (CorporateActions(dated.calendar, history),)
    return by_series
