"""Which estimator to use: at each year end, forecast the next year's beta from the past alone."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from marketmodel.analyses import estimators
from marketmodel.analyses.stability import most_of
from marketmodel.arrays import Array, Columns, divide
from marketmodel.config.schema import Estimators
from marketmodel.records.results import Score, Scoreboard
from marketmodel.records.returns import History
from marketmodel.stats import inference, ols

YEARS_FITTED = 5
_FEWEST_YEARS = 5
_FEWEST_FORECASTS = 30


class Round(NamedTuple):
    year: int
    rows: Array
    forecasts: Columns
    realised: Array


def _through(history: History, year: int) -> int:
    """How many periods have ended by the end of `year`."""
    return int(history.periods.ends.searchsorted(np.datetime64(f"{year}-12-31"), "right"))


def _simple(history: History, rows: Array, window: slice) -> tuple[Array, Array]:
    return np.expm1(history.stocks[rows, window]), np.expm1(history.index[window])


def _beta_in(history: History, rows: Array, year: int) -> Array:
    window = slice(_through(history, year - 1), _through(history, year))
    fit = ols.fit(*_simple(history, rows, window))
    return estimators.slope(fit, most_of(history.periods.per_year) - 2)[0]


def _sources(histories: Mapping[str, History]) -> tuple[History, History | None]:
    """The history that the long-window estimators use, and the daily one if the stocks have it."""
    held = {name: h for name, h in histories.items() if not np.isnan(h.stocks).all()}
    base = held.get("monthly") or held.get("weekly") or next(iter(histories.values()))
    return base, held.get("daily")


def rounds(histories: Mapping[str, History], settings: Estimators) -> Iterator[Round]:
    """Each year end's forecasts, for the stocks with five full years behind them."""
    base, daily = _sources(histories)
    length = YEARS_FITTED * base.periods.per_year
    first, last = (day.year for day in base.periods.ends[[0, -1]].tolist())
    for year in range(first, last):
        stop = _through(base, year)
        window = slice(stop - length, stop)
        if stop < length or np.isnan(base.index[window]).any():
            continue
        rows = np.flatnonzero(~np.isnan(base.stocks[:, window]).any(axis=1))
        y, x = _simple(base, rows, window)
        plain = estimators.slope(fit := ols.fit(y, x))
        forecasts = {
            "ols": plain[0],
            "blume": estimators.blume(plain[0]),
            "vasicek": estimators.vasicek(plain, estimators.choose_prior(plain[0], settings))[0],
            "dimson": estimators.dimson(y, x, settings.dimson_lags)[0],
            "scholes_williams": estimators.scholes_williams(y, x, fit)[0],
            "one": np.ones(len(rows)),
        }
        if daily:
            days = slice(_through(daily, year - YEARS_FITTED), _through(daily, year))
            forecasts["daily_year"] = _beta_in(daily, rows, year)
            forecasts["welch"] = estimators.welch(daily.stocks[rows, days], daily.index[days])[0]
        yield Round(year, rows, forecasts, _beta_in(daily or base, rows, year + 1))


def score(histories: Mapping[str, History], settings: Estimators) -> Scoreboard:
    """Root mean squared errors over the stock-years that every estimator could forecast."""
    errors: dict[int, Array] = {}
    names: list[str] = []
    for year, _, forecasts, realised in rounds(histories, settings):
        names, misses = list(forecasts), np.array(list(forecasts.values())) - realised
        if (common := ~np.isnan(misses).any(axis=0)).any():
            errors[year] = misses[:, common]
    base, daily = _sources(histories)
    bases = base.periods.frequency, (daily or base).periods.frequency
    if not errors:
        return Scoreboard((), (), 0, *bases, False)

    pooled = np.hstack(list(errors.values()))
    rmse = np.sqrt((pooled**2).mean(axis=1))
    # One year's misses are alike, so the test of a difference counts years and not stocks.
    yearly = np.array([(misses**2).mean(axis=1) for misses in errors.values()])
    excess = yearly - yearly[:, [rmse.argmin()]]
    p = np.full(len(names), np.nan)
    if len(errors) > 2:
        t = divide(excess.mean(axis=0), excess.std(axis=0, ddof=1) / np.sqrt(len(errors)))
        p = inference.two_sided_p(t, np.array(len(errors) - 1.0))
    scores = [
        Score(names[i], float(rmse[i]), float(pooled[i].mean()), float(p[i]))
        for i in rmse.argsort()
    ]
    conclusive = len(errors) >= _FEWEST_YEARS and pooled.shape[1] >= _FEWEST_FORECASTS
    return Scoreboard(tuple(scores), tuple(errors), pooled.shape[1], *bases, conclusive)
