"""How one series moves with another: what the dating, timing and price checks have in common."""

from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from marketmodel.core.arrays import Array, divide, in_blocks, row_means
from marketmodel.data.prepare.periods import DAY
from marketmodel.data.prepare.series import SeriesSet

_CLIP = 4.0  # Mean absolute returns. One wrong price must not decide whether dates are right.
ENOUGH_STOCKS = 200  # Stocks whose mean is as good a witness as all of them.
# How far, in days, a row may be from a date and still stand for it.
_REACH = {"daily": 4, "weekly": 2, "monthly": 4}


def log_moves(series: SeriesSet) -> Array:
    """(m, n) the log return into each row from the row before."""
    if not series.is_prices:
        return np.where(np.isinf(series.values), np.nan, series.values)
    with np.errstate(all="ignore"):
        moves = np.diff(np.log(series.values), prepend=np.nan)
    return np.where(np.isinf(moves), np.nan, moves)


def mean_stock(sets: Sequence[SeriesSet], stocks: Container[str]) -> SeriesSet | None:
    """The mean of the largest set of stocks, as one series of log returns."""
    members = [each.rows_of(stocks) for each in sets]
    if not any(members):
        return None
    largest, rows = max(zip(sets, members, strict=True), key=lambda pair: len(pair[1]))
    moves = log_moves(largest.rows(rows[:: 1 + len(rows) // ENOUGH_STOCKS]))
    mean = row_means(moves.T, ~np.isnan(moves.T))[None]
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


def _clipped(values: Array) -> tuple[Array, Array]:
    """Held within a few typical moves, with 0 where there is none; and where there is one."""
    present = np.isfinite(values)
    values = np.where(present, values, 0).astype(np.float32)
    bound = _CLIP * np.abs(values).sum(axis=1) / np.maximum(present.sum(axis=1), 1)
    bound = bound.astype(np.float32)[:, None]
    return np.minimum(np.maximum(values, -bound, out=values), bound, out=values), present


def t_values(y: Array, candidates: Array) -> tuple[Array, Array]:
    """(m, c) the t of each series' correlation with each of (c, n) others, and its periods."""
    x, has = _clipped(candidates)
    terms = np.concatenate([has, x, x**2]).T.astype(np.float32)

    def of_block(block: Array) -> tuple[Array, Array]:
        values, present = _clipped(block)
        n, sx, sxx = np.split((present.astype(np.float32) @ terms).astype(float), 3, axis=1)
        sy, sxy, _ = np.split((values @ terms).astype(float), 3, axis=1)
        syy = (values**2 @ terms[:, : len(x)]).astype(float)
        spread = np.sqrt(np.maximum(n * sxx - sx**2, 0) * np.maximum(n * syy - sy**2, 0))
        r = np.clip(divide(n * sxy - sx * sy, spread), -0.9999, 0.9999)
        return r * np.sqrt(np.maximum(n - 2, 0) / (1 - r**2)), n

    return in_blocks(of_block, y)


def by_source(series_sources: Sequence[str], values: Array) -> tuple[Array, Array]:
    """The mean return of each file's series, and each series' file, numbered from 0."""
    numbers: dict[str, int] = {}
    files = np.array([numbers.setdefault(source, len(numbers)) for source in series_sources])
    if len(numbers) == len(files):
        return values, files
    means = []
    for number in range(len(numbers)):
        rows = np.flatnonzero(files == number)
        own = values[rows[:: 1 + len(rows) // ENOUGH_STOCKS]].T
        means.append(row_means(own, np.isfinite(own)))
    return np.array(means), files
