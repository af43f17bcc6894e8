"""Returns made ready for `fit` and `rolling`, by those of the job's checks that cost little."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from marketmodel.config.data import Data
from marketmodel.config.fields import Holds, ReturnKind
from marketmodel.config.keywords import settings
from marketmodel.config.model import Model, RiskFree
from marketmodel.core.arrays import Array, row_means
from marketmodel.core.notices import Notice, notice
from marketmodel.data.frames import roles, wide
from marketmodel.data.frames.as_file import read_frame
from marketmodel.data.frames.axes import DatedFrame
from marketmodel.data.frames.matching import Calendar
from marketmodel.data.frames.wide import Wide
from marketmodel.data.prepare import units
from marketmodel.data.prepare.periods import spacing_of
from marketmodel.data.prepare.properties import (
    DataCheck,
    ReturnsToCheck,
    check_returns,
    swapped_dates,
)
from marketmodel.data.prepare.rates import Rate
from marketmodel.data.prepare.series import SeriesSet
from marketmodel.data.prices import Origin
from marketmodel.data.returns import Periods
from marketmodel.data.rival_returns import require_clear_choice
from marketmodel.data.sentences import errors_in_words
from marketmodel.errors import ConfigError, DataError

_JUDGED = 25  # Stocks whose size speaks for them all.
_WILDEST = 40  # Times its index's size, which a real stock may reach and a percentage passes.
_RETURN = "{series} has a return of {value:g} for {date}."
_FRACTIONS = "Returns are fractions, in which 5% is 0.05: if these are in percent, divide by 100."
_OUT_OF_STEP = (
    "{series} moves with the index {shift}{when} (t = {t_off:.1f}, against {t_on_time:.1f} on "
    "time), so its beta is probably wrong. Check that the two have the same dates."
)
# The job's own sentences advise keys of a config.
_SENTENCES = {
    "infinite_return": f"{_RETURN} Correct it, or make it NaN.",
    "return_below_all": f"{_RETURN} That is below -100%. {_FRACTIONS}",
    "index_doubles": f"{_RETURN} An index does not move by over 100%. {_FRACTIONS}",
    "percent_unsaid": f"{{series}} has a volatility of {{volatility:,.0%}} a year. {_FRACTIONS}",
    "rate_too_large": "The risk-free series {series} comes to as much as {rate:.0%} a year. Give "
    "each period's own rate as a fraction: for a month, a yield in percent over 1,200. mm.analyse "
    "takes a yield as it is quoted, and a rate that really was so high.",
    "days_and_months_swapped": "{series} has {count} rows on days when its market is closed, such "
    "as {written}, and they move to open days once day and month are swapped ({meant}). Parse the "
    "dates again, with their format.",
    **{
        f"{whose}{unit}_out_of_step": _OUT_OF_STEP
        for whose in ("", "file_")
        for unit in ("days", "periods")
    },
}
WORDING = {code: ("", sentence) for code, sentence in _SENTENCES.items()}


@dataclass(frozen=True)
class CheckedReturns:
    model: Model
    source: Wide
    """The stocks as they came."""
    calendar: Calendar
    stocks: Array  # (m, n) less any risk-free rate; all NaN for a failed stock
    index: Array  # (n,) likewise
    index_name: str
    risk_free: Array | None  # (n,)
    rate_name: str | None
    factors: Array  # (n, factors)
    factor_names: tuple[str, ...]
    failures: Mapping[str, Notice]

    @property
    def regressors(self) -> Array:
        return np.column_stack([self.index, self.factors])

    @property
    def simple_regressors(self) -> Array | None:
        """As simple returns, if they are log returns."""
        if self.model.returns == "simple":
            return None
        simple = np.expm1(self.regressors)
        simple[:, 0] *= np.exp(0.0 if self.risk_free is None else self.risk_free)
        return np.asarray(simple)

    def check_properties(self) -> DataCheck:
        """The job's tests of what sound returns do, which cost several times a fit."""
        calendar = self.calendar
        try:
            positions = calendar.positions
        except DataError:  # Two rows in one period are no fault in a fit, which has no window.
            return replace(self, calendar=Calendar(calendar.labels, None)).check_properties()
        returns = ReturnsToCheck(
            self.source.names,
            calendar.spread(self.stocks),
            self.index_name,
            calendar.spread(self.index),
            calendar.names[positions.searchsorted(np.arange(positions[-1] + 1))],
            calendar.unit,
            self.source.calendar.per_year,
            None if self.risk_free is None else calendar.spread(self.risk_free),
            self.rate_name,
            self.factor_names,
            calendar.spread(self.factors.T).T,
        )
        check = check_returns(returns)
        if calendar.days is not None and (swapped := swapped_dates("The frame", calendar.days)):
            return check._replace(failures={swapped.series: swapped} | check.failures)
        return check


@errors_in_words(WORDING)
def checked_returns(
    call: str,
    stocks: Any,
    index: Any,
    risk_free: Any,
    factors: Any,
    returns: ReturnKind | None,
    column: str | None,
    **keys: Any,
) -> CheckedReturns:
    """`keys` are those of [model]."""
    yearly, series = roles.rate_or_series(call, risk_free)
    model = settings(Model, call, {**keys, "returns": returns, "risk_free": yearly})
    holds = roles.HOLDS[model.returns] if returns else None
    source, others = _in_roles(call, stocks, holds, column, index, series, factors)
    model = model.model_copy(update={"returns": roles.kind_of(source.holds)})
    market = others["index"]
    calendar = replace(source.calendar, index_days=market.calendar.days)
    (index_name,) = market.names

    (x,) = units.usable_returns([index_name], market.on(calendar))
    units.require_varying_index("given" if index_name == "index" else index_name, x)
    _require_fractions(source, [index_name], x[None], source.holds, is_index=True)
    factor_names, z = [], np.zeros((0, len(x)))
    if "factors" in others:
        factor_names = others["factors"].names
        z = units.usable_returns(factor_names, others["factors"].on(calendar))
    for name, values in zip(factor_names, z, strict=True):  # A factor may fall by over 100%.
        _require_fractions(source, [name], values[None], "log_returns")
    y, failures = _usable_stocks(source, x)

    rate = _rate(source, others.get("risk_free"), model, call)
    is_excess = model.is_excess(index_name)
    takes_rate_off = rate is not None and bool(rate.any())
    require_clear_choice(source.origins, source.holds, index_name, is_excess, takes_rate_off)
    if rate is not None:
        y = y - rate
        x = np.where(np.isnan(rate), np.nan, x) if is_excess else x - rate
    elif is_excess:
        raise ConfigError(
            f"{call}: the index {index_name} is an excess return, so it needs risk_free, the rate "
            "to take off the stocks. If they are excess returns too, set risk_free=0."
        )
    return CheckedReturns(
        model=model,
        source=source,
        calendar=calendar,
        stocks=y,
        index=x.copy(),
        index_name=index_name,
        risk_free=rate,
        rate_name=others["risk_free"].names[0] if "risk_free" in others else None,
        factors=z.T.copy(),
        factor_names=tuple(factor_names),
        failures=failures,
    )


def _in_roles(
    call: str, stocks: Any, holds: Holds | None, column: str | None, *regressors: Any
) -> tuple[Wide, dict[str, Wide]]:
    """The stocks, and the index, the rate and the factors by role."""

    def read(rows: DatedFrame, role: str, holds: Holds | None, column: str | None = None) -> Wide:
        if wide.is_plain(rows) and column is None:
            return wide.as_it_is(rows, holds or "log_returns")
        rows, is_dated = wide.readable(rows)
        table = read_frame(rows, role, {"holds": holds, "column": column}, call, "log_returns")
        return wide.from_table(table, role, is_dated)

    by_role = dict(zip(("index", "risk_free", "factors"), regressors, strict=True))
    own, parts = roles.separated(stocks, **by_role)
    source = read(own, "stock", holds, column)
    others, named = {}, []
    for role, part in parts.items():
        if isinstance(part, DatedFrame):
            series = read(part, role, source.holds)
        else:
            named += (rows := source.rows_named(part, role))
            series = source.rows(rows)
        others[role] = series if role == "factors" else wide.one_series(series, role)
    if named:
        source = source.rows(np.setdiff1d(range(len(source.values)), named))
        if not len(source.values):
            raise DataError("stock has no series besides the index, the rate and the factors.")
    if factors := others.get("factors"):
        used = [series.names[0] for role, series in others.items() if role != "factors"]
        kept = roles.factors_among(factors.names, used)
        others["factors"] = factors.rows(np.flatnonzero(np.isin(factors.names, kept)))
    return source, others


def _usable_stocks(source: Wide, index: Array) -> tuple[Array, dict[str, Notice]]:
    y = units.usable_returns(source.axis, source.values)
    rows = np.arange(0, len(y), max(len(y) // _JUDGED, 1))
    sizes, market = (row_means(np.abs(each), np.isfinite(each)) for each in (y[rows], index[None]))
    if 2 * np.count_nonzero(sizes > _WILDEST * market) > np.count_nonzero(~np.isnan(sizes)):
        judged = np.where(np.isinf(y[rows]), np.nan, y[rows])
        _require_fractions(source, source.rows(rows).names, judged, "log_returns")
    if source.holds == "log_returns" or not np.fmin.reduce(y, axis=None) < -1:
        return y, {}
    failures = {}
    for row in np.flatnonzero(ruined := np.fmin.reduce(y, axis=1) < -1).tolist():
        at = np.argmax(y[row] < -1)
        text = (
            f"Its simple return for {source.calendar.names[at]} is {y[row, at]:g}, which is below "
            '-100%. If the returns are log returns, set returns="log".'
        )
        failures[source.names[row]] = notice("stated", text=text)
    return np.where(ruined[:, None], np.nan, y), failures


def _as_series(source: Wide, names: list[str], values: Array, holds: Holds) -> SeriesSet:
    """For the job's checks. Periods that have no dates are judged as months."""
    if (days := source.calendar.days) is None:
        written, spacing = source.calendar.labels.to_numpy(), "monthly"
        days = np.zeros(len(written), "datetime64[D]")
    else:
        written, spacing = days, spacing_of(days)
    origins = (Origin("", "", None, None, len(days)),) * len(names)
    return SeriesSet(tuple(names), origins, spacing, None, written, days, values, holds, None)


def _require_fractions(
    source: Wide, names: list[str], values: Array, holds: Holds, is_index: bool = False
) -> None:
    units.as_log_returns(
        _as_series(source, names, values, holds), names if is_index else (), Data()
    )


def _rate(source: Wide, rates: Wide | None, model: Model, call: str) -> Array | None:
    """Each period's risk-free return, of the kind that the other returns are."""
    if rates is None and model.risk_free is None:
        return None
    days, year = (
        _as_series(source, [], source.values[:0], "returns").dates,
        source.calendar.per_year,
    )
    periods = Periods("daily", days, days, 1 if np.isnan(year) else int(year))
    if rates is not None:
        values = rates.on(source.calendar)
        series = _as_series(source, rates.names, values, source.holds)
        with np.errstate(all="ignore"):
            logs = values[0] if model.returns == "log" else np.log1p(np.maximum(values[0], -1))
        Rate(RiskFree(quote="period_return"), series).require_likely_size(logs, periods, False)
        return np.array(values[0])
    assert model.risk_free
    if model.risk_free.rate and np.isnan(year):
        raise ConfigError(
            f"{call}: risk_free is a rate a year, which needs returns that are dated by day, "
            "week or month. Index the returns by date, or give a series of each period's rate."
        )
    logs = Rate(model.risk_free, None).logs(periods)
    return logs if model.returns == "log" else np.expm1(logs)
