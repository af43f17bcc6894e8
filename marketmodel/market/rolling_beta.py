"""Beta over a moving window."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from marketmodel.core.arrays import Array, in_blocks
from marketmodel.core.columns import Column, Unit
from marketmodel.data.returns import Sample
from marketmodel.estimation.fitting import fit_regressions
from marketmodel.estimation.results import Method
from marketmodel.market.results import AnalysisOutput, Results, long_table
from marketmodel.stats.rolling import after_the_last, rolling

_DEFAULT_YEARS = {"monthly": 3, "weekly": 2, "daily": 1}
_MOST_DRAWN = 120
_RANGE = (
    Column("beta_rolling_last", Unit.NUMBER, "Rolling beta, latest"),
    Column("beta_rolling_min", Unit.NUMBER, "Rolling beta, lowest"),
    Column("beta_rolling_max", Unit.NUMBER, "Rolling beta, highest"),
)
_LONG = (
    Column("alpha", Unit.RETURN, "Alpha"),
    Column("beta", Unit.NUMBER, "Beta"),
    Column("beta_se", Unit.NUMBER, "Beta, standard error"),
    Column("r2", Unit.FRACTION, "R²"),
    Column("n", Unit.COUNT, "Returns used"),
)


class Path(NamedTuple):
    """Beta and its headline interval, at evenly spaced ends of the window."""

    ends: Array
    beta: Array
    low: Array
    high: Array


@dataclass(frozen=True)
class RollingBetas:
    window: int
    minimum: int
    paths: Mapping[int, Path]  # For each detailed row.


def most_of(window: int) -> int:
    """The observations that a window needs unless the user says otherwise: 80% of it."""
    return max(3, ceil(window * 4 / 5))


def analyse(results: Results) -> AnalysisOutput[RollingBetas]:
    returns, settings, periods = results.returns, results.job.rolling, results.returns.main.periods
    window = settings.window or _DEFAULT_YEARS[periods.frequency] * periods.per_year
    minimum = settings.min_observations or most_of(window)

    def extremes(sample: Sample) -> tuple[Array, ...]:
        def of_block(y: Array) -> tuple[Array, ...]:
            fit = rolling(y, sample.index, window, minimum, while_listed=True, beta_only=True)
            beta = fit["beta"]
            return beta[:, -1].copy(), np.fmin.reduce(beta, axis=1), np.fmax.reduce(beta, axis=1)

        return in_blocks(of_block, sample.stocks)

    def every_window(sample: Sample) -> tuple[Array, dict[Column, Array]]:
        estimates = rolling(sample.stocks, sample.index, window, minimum, while_listed=True)
        estimates["n"] = _counts(sample.stocks, window)
        return ~np.isnan(estimates["beta"]), {column: estimates[column.name] for column in _LONG}

    paths: dict[int, Path] = {}
    for sample in returns.samples:
        if (shown := np.isin(sample.rows, results.detailed)).any():
            data = sample.stocks[shown], sample.index, sample.periods.ends
            bands = beta_paths(*data, window, minimum, results.method)
            paths |= zip(sample.rows[shown].tolist(), bands, strict=True)
    wanted = "rolling" in results.job.report.tables
    return AnalysisOutput(
        RollingBetas(window, minimum, paths),
        dict(zip(_RANGE, returns.each(extremes), strict=True)),
        {"rolling": long_table(returns, every_window)} if wanted else {},
    )


def _counts(y: Array, window: int) -> Array:
    counts = np.cumsum(~np.isnan(y), axis=1)
    counts[:, window:] = counts[:, window:] - counts[:, :-window]
    return np.asarray(counts)


def beta_paths(
    y: Array, x: Array, days: Array, window: int, minimum: int, method: Method
) -> list[Path]:
    """Robust errors have no running sums, so each window that is drawn is fitted in full."""
    x = x.reshape(len(x), -1)
    n, method = y.shape[1], method.only(*method.headline)
    ends = np.unique(np.linspace(min(minimum, n) - 1, n - 1, _MOST_DRAWN).round().astype(int))
    bands = np.full((3, len(y), len(ends)), np.nan)
    for stretch in np.unique(ends // window):
        near = np.flatnonzero(ends // window == stretch)
        span = np.arange(max(ends[near[0]] - window + 1, 0), ends[near[-1]] + 1)
        inside = (span <= ends[near, None]) & (span > ends[near, None] - window)
        windows = np.where(inside, y[:, None, span], np.nan).reshape(-1, len(span))
        fit = fit_regressions(windows, x[span], method)
        beta = fit.headline.beta
        enough = np.where(fit.n >= minimum, [beta.estimate, beta.low, beta.high], np.nan)
        bands[:, :, near] = enough.reshape(3, len(y), -1)
    bands[:, after_the_last(y, x.sum(axis=1))[:, ends]] = np.nan
    return [Path(days[ends], *path) for path in bands.swapaxes(0, 1)]
