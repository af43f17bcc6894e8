"""What each series holds: prices or returns, in percent or not, with dividends or without."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marketmodel.config.data import Data
from marketmodel.config.model import is_excess_name
from marketmodel.core.arrays import Array, row_means
from marketmodel.core.notices import Notice, Stopped, notice
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare.series import SeriesSet
from marketmodel.data.returns import PER_YEAR

_MISSING_CODES = (-44, -55, -66, -77, -88, -99, -99.99, -999)  # CRSP's and Kenneth French's.
_FIRST_LOOK = 16
_PRICE_INDEXES = {"GSPC", "SPX", "IXIC", "NDX", "DJI", "RUT", "MXX", "FTSE", "N225", "HSI", "IBEX"}
_PRICE_INDEXES |= {"FCHI", "SPRTRN", "VWRETX", "EWRETX"}
_TOTAL_RETURN_INDEX = re.compile(r"GDAXI|BVSP|VWRETD|EWRETD|.*(TR|TOTAL[ _]RETURN( INDEX)?)")


def as_log_returns(series: SeriesSet, indexes: Sequence[str], data: Data) -> SeriesSet:
    """Check a set of returns for the wrong kind or unit, and convert it."""
    if series.is_prices:
        return series
    percent = np.array([origin.percent for origin in series.origins])
    values = series.values / np.where(percent, 100, 1)[:, None] if percent.any() else series.values
    is_index = np.array([name in indexes for name in series.names])
    for code, wrong in (
        ("prices_as_returns", looks_like_prices(values)[:, None] & (values > 0)),
        ("infinite_return", np.isinf(values)),
        ("return_below_all", (values < -1) & (series.holds == "returns")),
        ("index_doubles", is_index[:, None] & ((values > 1) | (values < -1))),
    ):
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            seen = {"value": series.values[row, column], "date": str(series.written[column])}
            name, source = series.names[row], series.origins[row].source
            raise Stopped(notice(code, name, source=source, **seen))
    _require_likely_size(series, values, percent, is_index, data)
    with np.errstate(divide="ignore"):
        return replace(series, values=values if series.holds == "log_returns" else np.log1p(values))


def looks_like_prices(values: Array) -> Array:
    """Which series of returns never fall, and are mostly too large to be a rate."""
    never_falls = np.zeros(len(values), bool)
    rows = np.flatnonzero(~(values[:, -_FIRST_LOOK:] <= 0).any(axis=1))  # The cheapest look.
    rows = rows[~(values[rows, :: max(values.shape[1] // _FIRST_LOOK, 1)] <= 0).any(axis=1)]
    rest = values[rows]
    count = np.count_nonzero(~np.isnan(rest), axis=1)
    large = 2 * np.count_nonzero(rest > limits.PRICE_LIKE, axis=1) > count
    never_falls[rows] = (count >= limits.FEWEST_RETURNS) & large & ~(rest <= 0).any(axis=1)
    return never_falls


def _require_likely_size(
    series: SeriesSet, values: Array, percent: Array, is_index: Array, data: Data
) -> None:
    """An index is judged alone; other series by their whole file, which may hold a calm fund."""
    present = ~np.isnan(values)
    volatility = row_means(np.abs(values), present) * 1.25 * PER_YEAR.get(series.spacing, 1) ** 0.5
    telling = (present.sum(axis=1) >= limits.FEWEST_RETURNS) & (values < 0).any(axis=1)
    telling &= ["all" not in data.accept.get(name, ()) for name in series.names]
    for rows in (np.flatnonzero(telling & is_index), np.flatnonzero(telling & ~is_index)):
        if not len(rows):
            continue
        row = rows[volatility[rows].argmax()]
        seen = {"source": series.origins[row].source, "volatility": volatility[row]}
        if percent[row] and volatility[row] < limits.TOO_CALM:
            raise Stopped(notice("percent_twice", series.names[row], **seen))
        if not percent[row] and np.median(volatility[rows]) > limits.TOO_WILD:
            raise Stopped(notice("percent_unsaid", series.names[row], **seen))


def returns_in_disguise(series: SeriesSet) -> list[Notice]:
    """Series read as prices that are often negative, or written with % signs."""
    if not series.is_prices:
        return []
    often = np.zeros(len(series.names), bool)
    rows = np.flatnonzero(np.fmin.reduce(series.values, axis=1, initial=np.inf) < 0)
    negative = np.count_nonzero(series.values[rows] < 0, axis=1)
    counts = np.count_nonzero(~np.isnan(series.values[rows]), axis=1)
    often[rows] = (negative > limits.NEGATIVE_TYPOS) & (negative / counts >= limits.OFTEN_NEGATIVE)
    return [
        notice("returns_as_prices", name, source=origin.source)
        for name, origin, signed in zip(series.names, series.origins, often.tolist(), strict=True)
        if signed or origin.percent
    ]


def require_varying_index(name: str, returns: Array) -> None:
    known = returns[~np.isnan(returns)]
    if not len(known):
        raise Stopped(notice("index_empty", name))
    if np.isinf(known).any():
        raise Stopped(notice("index_infinite", name))
    least_range = max(limits.FLAT_RANGE, limits.FLAT_SHARE * abs(known.mean()))
    if len(known) > 1 and np.ptp(known) < least_range:
        raise Stopped(notice("index_flat", name))


def usable_returns(names: Sequence[str], values: Array) -> Array:
    """A caller's (m, n) returns, with the databases' codes for a missing one as NaN.

    They may be log returns, or in percent, so their size alone is no fault.
    """
    if np.fmin.reduce(values, axis=None, initial=0.0) <= max(_MISSING_CODES):
        values = np.where(np.isin(values, _MISSING_CODES), np.nan, values)
    for row in np.flatnonzero(looks_like_prices(values)).tolist():
        raise Stopped(notice("prices_given_as_returns", str(names[row])))
    return values


def includes_dividends(index: SeriesSet, data: Data) -> bool | None:
    """This decides what alpha may be called. None if nothing says."""
    if data.index_includes_dividends is not None:
        return data.index_includes_dividends
    name, origin = index.names[0], index.origins[0]
    symbol = name.upper().removeprefix("^")
    if _TOTAL_RETURN_INDEX.fullmatch(symbol) or is_excess_name(name):
        return True
    if origin.pays_dividends:  # A fund, whose adjusted price holds them.
        return origin.adjusted
    return False if symbol in _PRICE_INDEXES else None
