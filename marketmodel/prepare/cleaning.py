"""The steps that need no frequency and no window: from panels to dated, corrected series."""

from dataclasses import dataclass, replace

import numpy as np

from marketmodel.arrays import Array
from marketmodel.config.job import Job
from marketmodel.prepare import corrections, dating, holidays, units, window
from marketmodel.prepare.periods import DAY, trading_week
from marketmodel.prepare.rates import Rate
from marketmodel.prepare.series import SeriesSet, home_of, select
from marketmodel.records.facts import Fact, Stopped, fact
from marketmodel.records.market import Market
from marketmodel.records.prices import Clash


@dataclass(frozen=True)
class Cleaned:
    sets: list[SeriesSet]
    rate: Rate | None
    index_days: dict[str, Array]
    """Each index's dates, with any after the cut, which show whether a period was over."""
    clashes: dict[str, list[Clash]]
    failures: dict[str, Fact]
    datings: list[Fact]


def clean(market: Market, job: Job) -> Cleaned:
    roles, data = market.roles, job.data
    wanted = {*roles.stocks, *roles.indexes, *roles.factors, *roles.exchange_rates.values()}
    clashes = corrections.open_clashes(market.panels, data)

    sets = list(select(market.panels, wanted))
    rates = list(select(market.panels, {roles.risk_free} if roles.risk_free else ()))
    corrections.require_known_dates(sets + rates, data)
    sets, rates = ([corrections.left_out(s, data, clashes) for s in each] for each in (sets, rates))
    failures = {why.series: why for each in sets for why in units.returns_in_disguise(each)}
    require_sound(failures, market)
    sets = [units.as_log_returns(each, roles.indexes, data) for each in sets]
    indexes = [home_of(sets, name).only(name) for name in roles.indexes]
    for index in indexes:
        if len(index.dates) < 2:
            raise Stopped(fact("index_empty", index.names[0]))
    sets = holidays.without_holidays(sets, indexes)
    sets, undated, datings = dating.dated(sets, roles)
    failures |= undated
    for position, each in enumerate(sets):
        sets[position], not_there = corrections.split_adjusted(each, data)
        failures |= {why.series: why for why in not_there}
    require_sound(failures, market)

    indexes = [home_of(sets, name).only(name) for name in roles.indexes]
    index_days = {
        index.names[0]: np.unique(holidays.in_week(index, trading_week(index.dates)).dates)
        for index in indexes
    }
    rates = [_dated_rate(each, job) for each in rates]
    if (last := window.cut(data)) is not None:
        weeks = list(map(trading_week, index_days.values()))
        sets, rates = ([_up_to(series, last, weeks) for series in each] for each in (sets, rates))
    spec = job.model.risk_free
    rate = Rate(spec, rates[0] if rates else None) if spec else None
    return Cleaned(sets, rate, index_days, clashes, failures, datings)


def _up_to(series: SeriesSet, last: np.datetime64, weeks: list[Array]) -> SeriesSet:
    if series.spacing != "daily":  # A month's label on a Sunday holds Friday's price.
        last = np.busday_offset(last + DAY, 0, "forward", np.any(weeks, axis=0).tolist()) - DAY
    return series.columns(slice(series.dates.searchsorted(last, "right")))


def _dated_rate(series: SeriesSet, job: Job) -> SeriesSet:
    assert job.model.risk_free
    series = series.columns(~np.isnan(series.values[0]))
    is_quote = job.model.risk_free.quote != "period_return"
    if series.spacing == "weekly" and is_quote:
        return replace(series, closing=None)
    return dating.without_evidence(series)


def require_sound(failures: dict[str, Fact], market: Market) -> None:
    """What fails a stock stops the run if it is an index's, a factor's or the rate's."""
    roles = market.roles
    for name in roles.regressors:
        if name in failures:
            role = (
                "index" if name in roles.indexes else "factor" if name in roles.factors else "rate"
            )
            raise Stopped(fact("unusable", name, role=role, cause=failures[name]))
