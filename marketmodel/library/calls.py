"""The calls for data already in pandas. They use the same stages as the job does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from marketmodel.analyses import any_table, market_model, regression
from marketmodel.analyses.rolling import most_of
from marketmodel.config.data import Data
from marketmodel.config.fields import Errors, Frequency
from marketmodel.config.job import Rolling
from marketmodel.config.load import validate
from marketmodel.config.model import Model
from marketmodel.errors import ConfigError, DataError
from marketmodel.library import labels
from marketmodel.library.frames import values as _values
from marketmodel.library.matching import matched, same_rows
from marketmodel.library.shapes import find_rows, wide
from marketmodel.prepare.without_index import period_returns
from marketmodel.records.facts import fact
from marketmodel.records.prices import Clash, Origin, Panel
from marketmodel.records.regression import Method
from marketmodel.records.returns import PER_YEAR
from marketmodel.report import tables
from marketmodel.report.wording.facts import sentence
from marketmodel.sources.pivot import pivot
from marketmodel.stats.rolling import rolling as rolling_fit


@dataclass(frozen=True)
class MarketFit:
    table: pd.DataFrame
    """The identity and fit columns of results.csv, indexed by stock."""


@dataclass(frozen=True)
class RollingFit:
    """Each frame has a row for the window that ends in each period, and a column a stock."""

    alpha: pd.DataFrame
    beta: pd.DataFrame
    beta_se: pd.DataFrame
    r2: pd.DataFrame


@dataclass(frozen=True)
class OlsFit:
    coefficients: pd.DataFrame
    """The columns of coefficients.csv, indexed by term."""
    n: int
    r2: float
    """Uncentred when there is no intercept."""
    adj_r2: float
    sst: float
    ssr: float
    sse: float
    mse: float
    f: float
    f_p: float


def log_returns(
    prices: Any,
    frequency: Frequency = "monthly",
    *,
    adjusted: bool | None = None,
    dated: str | None = None,
    splits: Mapping[str, Mapping[str, float]] | None = None,
    ignore: Mapping[str, Sequence[str]] | None = None,
    accept: Mapping[str, Sequence[str] | str] | None = None,
) -> Any:
    """Continuously compounded returns from a DataFrame or Series of prices indexed by date.

    The keywords are those of a config. A price that may be wrong raises DataError.
    """
    given = {"frequency": frequency, "splits": splits, "ignore": ignore, "accept": accept}
    entry = {"path": "prices", "adjusted": adjusted, "dated": dated}
    options = {key: value for key, value in given.items() if value is not None}
    data = validate(Data, {**options, "files": [entry]}, "log_returns")
    frame = wide(find_rows(prices, "prices"), "prices")
    days = labels.local_days(frame.index)
    if days is None or np.isnat(days).any():
        raise DataError("prices must be indexed by date; parse_dates=True does so in read_csv.")
    names = tuple(map(str, frame.columns))
    calendar, slots = np.unique(days, return_inverse=True)
    values = _values(frame)
    clashes: tuple[Clash, ...] = ()
    if not np.array_equal(calendar, days):
        values, clashes = pivot(names, calendar, np.arange(len(names))[:, None], slots, values)
    origins = (Origin("the prices given", "", adjusted, None, len(days)),) * len(names)
    panel = Panel(names, calendar, values, origins, dated=data.files[0].dated, clashes=clashes)
    periods, returns = period_returns(panel, data)
    index = labels.period_index(periods.ends, data.frequency)
    if isinstance(prices, pd.Series):
        return pd.Series(returns[0], index, name=prices.name)
    return pd.DataFrame(returns.T, index, frame.columns, copy=False)


def fit(
    stocks: Any,
    index: Any,
    *,
    confidence: float = 0.95,
    min_observations: int = 12,
    errors: Errors = "auto",
) -> MarketFit:
    """Fit r_stock = alpha + beta · r_index + ε for each column of `stocks`, on its own periods."""
    given = {"confidence": confidence, "min_observations": min_observations, "errors": errors}
    model = validate(Model, _plain(given), "fit")
    frame, market, frequency = _stocks_and_index(stocks, index)
    y, x = _values(frame), _values(market)[0]
    if not np.nanmax(x, initial=-np.inf) > np.nanmin(x, initial=np.inf):
        raise DataError(f"The index {market.columns[0]} does not vary, so no beta exists.")
    method = Method(errors=model.errors, confidence=model.confidence)
    method = method.only(method.reported)
    found = regression.measure(y, x[:, None], method)
    names, least = frame.columns.tolist(), model.min_observations
    ok, known = ~np.isnan(found.beta) & (found.n >= least), {}
    for row in np.flatnonzero(~ok):
        if np.isinf(y[row]).any():
            known[names[row]] = fact("stated", text="It has an infinite return.")
        elif found.n[row] < least:
            known[names[row]] = fact("too_few_returns", count=found.n[row], minimum=least)
    periods = labels.labels(frame.index, frequency)
    identity = market_model.identity_columns(
        names,
        np.full(len(y), str(market.columns[0]), object),
        found.n,
        (periods[found.first], periods[found.last]),
        market_model.unfitted(names, ok, known),
        True,
    )
    one = market_model.judge_term(found, 1, 1, method)
    columns = market_model.fit_columns(found, one, PER_YEAR.get(frequency or "", np.nan), method)
    columns = {column: np.where(ok, values, np.nan) for column, values in columns.items()}
    table = tables.frame({**identity, **columns}, frame.columns.to_flat_index().rename("stock"))
    return MarketFit(table.assign(reason=[why and sentence(why) for why in table["reason"]]))


def rolling(
    stocks: Any, index: Any, window: int = 60, min_observations: int | None = None
) -> RollingFit:
    """The same fit over each `window` calendar periods; a gap uses up window.

    A window needs `min_observations` returns, by default 80% of it.
    """
    given = {"window": window, "min_observations": min_observations}
    settings = validate(Rolling, _plain(given), "rolling")
    minimum = settings.min_observations or most_of(window)
    if minimum > window:
        raise ConfigError(f"rolling: min_observations = {minimum} is more than window = {window}.")
    frame, market, frequency = _stocks_and_index(stocks, index)
    y, x = _values(frame), _values(market)
    places = labels.calendar_positions(frame.index, frequency)
    has_holes = places[-1] >= len(places)
    if has_holes:
        spread = np.full((len(y) + 1, places[-1] + 1), np.nan)
        spread[:-1, places], spread[-1:, places] = y, x
        y, x = spread[:-1], spread[-1:]
    found = rolling_fit(y, x[0], int(window), minimum)
    return RollingFit(
        **{
            name: pd.DataFrame(
                (v[:, places] if has_holes else v).T, frame.index, frame.columns, copy=False
            )
            for name, v in found.items()
        }
    )


def ols(
    y: Any,
    x: Any,
    intercept: bool = True,
    *,
    errors: Errors = "auto",
    confidence: float = 0.95,
) -> OlsFit:
    """Regress `y` on one or more columns `x`, over the rows where all have a value."""
    model = validate(Model, _plain({"errors": errors, "confidence": confidence}), "ols")
    left, right, _ = labels.align(
        *(r.frame for r in same_rows(find_rows(y, "y", False), find_rows(x, "x", False)))
    )
    if left.shape[1] != 1:
        raise DataError(f"y must be one series, and has {left.shape[1]} columns.")
    values = np.vstack([_values(left), _values(right)])
    if np.isinf(values).any():
        raise DataError(
            f"There is an infinite value at {left.index[np.isinf(values).any(axis=0)][0]}."
        )
    values = values.compress(~np.isnan(values).any(axis=0), axis=1)
    names = list(map(str, right.columns))
    any_table.require_rows(values.shape[1], len(names) + intercept)
    regression.require_independent(values[1:].T, names, intercept)
    method = Method(intercept, model.errors, model.confidence, in_time_order=False)
    fits = regression.measure(values[:1], values[1:].T, method)
    table = regression.coefficient_table(fits, ["intercept"] * intercept + names)
    figures = (name for name in OlsFit.__dataclass_fields__ if name != "coefficients")
    return OlsFit(table, **{name: getattr(fits, name)[0].item() for name in figures})


def _plain(arguments: dict[str, Any]) -> dict[str, Any]:
    return {k: v.item() if isinstance(v, np.generic) else v for k, v in arguments.items()}


def _stocks_and_index(stocks: Any, index: Any) -> tuple[pd.DataFrame, pd.DataFrame, str | None]:
    found = matched(stocks, index)
    if np.isinf(_values(found.index)).any():
        raise DataError(f"The index {found.index.columns[0]} has an infinite return.")
    return found.stocks, found.index, found.frequency
