"""Prices that stand still."""

import numpy as np

from marketmodel.arrays import runs
from marketmodel.prepare.series import SeriesSet
from marketmodel.records.facts import Fact, fact
from marketmodel.records.returns import Periods

_STALE_PRICES = {"daily": 10, "weekly": 5, "monthly": 4}


def unchanged_runs(series: SeriesSet, window: Periods) -> list[Fact]:
    """Each series' longest run of one price inside the window, if it is long."""
    inside = slice(
        series.dates.searchsorted(window.starts[0]),
        series.dates.searchsorted(window.ends[-1], "right"),
    )
    values, written = series.values[:, inside], series.written[inside]
    same = values[:, 1:] == (values[:, :-1] if series.is_prices else 0)
    suspects = np.flatnonzero((same[:, 1:] & same[:, :-1]).any(axis=1))
    rows, first, last = runs(same[suspects])
    prices = last - first + 2
    long = np.flatnonzero(prices >= _STALE_PRICES.get(series.spacing, 4))
    longest = {suspects[rows[i]]: i for i in long[np.argsort(prices[long], kind="stable")]}
    return [
        fact(
            "unchanged_prices",
            series.names[row],
            prices=int(prices[i]),
            first=str(written[first[i]]),
            last=str(written[last[i] + 1]),
        )
        for row, i in longest.items()
    ]
