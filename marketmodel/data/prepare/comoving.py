"""How one series moves with another: what the dating, timing and price checks have in common."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from marketmodel.core.arrays import Array, divide, row_means
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare.periods import DAY
from marketmodel.data.prepare.series import SeriesSet

ENOUGH_STOCKS = 200  # Stocks whose mean is as good a witness as all of them.
# How far, in days, a row may be from a date and still stand for it.
_REACH = {"daily": 4, "weekly": 2, "monthly": 4}


def log_moves(series: SeriesSet) -> Array:
    """(m, n) the log return into each row from the row before."""
    values = series.values
    with np.errstate(all="ignore"):
        moves = np.diff(np.log(values), prepend=np.nan) if series.is_prices else values
    return np.where(np.isinf(moves), np.nan, moves)


def mean_stock(sets: Sequence[SeriesSet], stocks: Container[str]) -> SeriesSet | None:
    """The mean of the largest set of stocks, as one series of log returns."""
    members = [each.rows_of(stocks) for each in sets]
    if not any(members):
        return None
    largest, rows = max(zip(sets, members, strict=True), key=lambda pair: len(pair[1]))
    mean = mean_return(log_moves(largest.rows(enough_of(np.array(rows)))))[None]
    return replace(largest.rows(rows[:1]), values=mean, holds="log_returns")


def log_level(series: SeriesSet, dates: Array, forward: bool = False) -> Array:
    """One series' log level at each date, or NaN where it has no row that near.

    A daily series is taken on or before the date, or with `forward` on or after it.
    """
    values = series.values[0]
    with np.errstate(all="ignore"):
        levels = np.log(values) if series.is_prices else np.nancumsum(log_moves(series)[0])
    known = np.isfinite(levels) & np.isfinite(values)
    days, levels = series.dates[known], levels[known]
    if not len(days):
        return np.full(len(dates), np.nan)
    before = np.maximum(days.searchsorted(dates, "right") - 1, 0)
    after = np.minimum(days.searchsorted(dates), len(days) - 1)
    chosen = after if forward else before
    if series.spacing != "daily":
        chosen = np.where(abs(days[after] - dates) < abs(days[before] - dates), after, before)
    near = abs(days[chosen] - dates) <= _REACH.get(series.spacing, 0) * DAY
    return np.where(near, levels[chosen], np.nan)


def correlations(y: Array, x: Array) -> tuple[Array, Array]:
    """Each series' correlation with `x`, or 0 if there is none; and the periods that they share."""
    used = np.isfinite(y) & np.isfinite(x)

    def centred(values: Array) -> Array:
        bound = limits.CORRELATION_CLIP * row_means(abs(values), np.isfinite(values))[..., None]
        values = values.clip(-bound, bound)
        return np.where(used, values - row_means(values, used)[:, None], 0)

    y, x, n = centred(y), centred(x), used.sum(axis=1)
    r = divide(np.vecdot(x, y), np.sqrt(np.vecdot(x, x) * np.vecdot(y, y)))
    return np.where(n > 2, np.nan_to_num(r).clip(-0.9999, 0.9999), 0), n


def enough_of(rows: Array) -> Array:
    """Some of these stocks, evenly spread, which speak for all."""
    return rows[:: 1 + len(rows) // ENOUGH_STOCKS]


def mean_return(stocks: Array) -> Array:
    return row_means(stocks.T, np.isfinite(stocks.T))


def files_of(sources: Sequence[str]) -> Array:
    """Each series' file, numbered in order from 0."""
    numbers = {source: number for number, source in enumerate(dict.fromkeys(sources))}
    return np.array([numbers[source] for source in sources])


def file_means(files: Array, returns: Array, left_out: Array | None = None) -> Array:
    """Each file's mean return, without the series that `left_out` marks."""
    if files[-1] == len(files) - 1:  # Each series has a file of its own.
        return returns
    rows = [enough_of(np.flatnonzero(files == number)) for number in range(files.max() + 1)]
    if left_out is not None:
        rows = [own[~left_out[own]] for own in rows]
    return np.array([mean_return(returns[own]) for own in rows])
