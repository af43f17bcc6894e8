"""The steps that need no frequency and no window: from panels to dated, corrected series."""

from dataclasses import dataclass, replace

import numpy as np

from marketmodel.config.job import Job
from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice, Stopped, notice
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare import corrections, dating, holidays, tally, units, window
from marketmodel.data.prepare.periods import DAY, trading_week
from marketmodel.data.prepare.properties import swapped_dates
from marketmodel.data.prepare.rates import Rate
from marketmodel.data.prepare.series import SeriesSet, select, series_named
from marketmodel.data.prices import Clash, Market, Roles


@dataclass(frozen=True)
class Cleaned:
    sets: list[SeriesSet]
    rate: Rate | None
    calendars: dict[str, holidays.TradingDays]  # By index.
    clashes: dict[str, list[Clash]]
    failures: dict[str, Notice]
    datings: list[Notice]
    dropped: list[tally.Count]


def clean(market: Market, job: Job, today: np.datetime64) -> Cleaned:
    roles, data = market.roles, job.data
    wanted = {*roles.stocks, *roles.indexes, *roles.factors, *roles.exchange_rates.values()}
    clashes = corrections.open_clashes(market.panels, data)

    sets = list(select(market.panels, wanted))
    rates = list(select(market.panels, {roles.risk_free} if roles.risk_free else ()))
    corrections.require_known_dates(sets + rates, data)
    dropped: list[tally.Count] = []

    def without_wrong_rows(series: SeriesSet) -> SeriesSet:
        series = corrections.left_out(series, data, clashes)
        future = _far_ahead(series, today)
        dropped.extend(tally.of_rows("future_rows", series, future))
        return series.columns(~future)

    sets, rates = list(map(without_wrong_rows, sets)), list(map(without_wrong_rows, rates))
    failures = {why.series: why for each in sets for why in units.returns_in_disguise(each)}
    failures |= _swapped_dates(sets + rates, corrections.accepted_whole(data))
    require_sound(failures, roles)
    sets = [units.as_log_returns(each, roles.indexes, data) for each in sets]
    indexes = [series_named(sets, name) for name in roles.indexes]
    for index in indexes:
        if len(index.dates) < 2:
            raise Stopped(notice("index_empty", index.names[0]))
    sets = holidays.without_holidays(sets, indexes)
    sets, undated, datings = dating.dated(sets, roles)
    failures |= undated
    for position, each in enumerate(sets):
        sets[position], not_there = corrections.split_adjusted(each, data)
        failures |= {why.series: why for why in not_there}
    failures = passed_on(failures, roles)

    calendars = {}
    for name in roles.indexes:
        stocks = {stock for stock in roles.stocks if roles.index_of(stock) == name} - {name}
        calendars[name] = holidays.calendar_of(series_named(sets, name), sets, stocks)
    rates = [_dated_rate(each, job) for each in rates]
    if (last := window.cut(data)) is not None:
        weeks = [trading_week(each.days) for each in calendars.values()]
        sets, rates = ([_up_to(series, last, weeks) for series in each] for each in (sets, rates))
    spec = job.model.risk_free
    rate = Rate(spec, rates[0] if rates else None) if spec else None
    if rate and not rate.can_make(data.frequency):
        raise Stopped(rates[0].too_coarse(str(roles.risk_free), data.frequency))
    return Cleaned(sets, rate, calendars, clashes, failures, datings, dropped)


def _swapped_dates(sets: list[SeriesSet], accepted: set[str]) -> dict[str, Notice]:
    return {
        name: replace(why, series=name)
        for each in sets
        if (why := swapped_dates("", each.written))
        for name in each.names
        if name not in accepted
    }


def _far_ahead(series: SeriesSet, today: np.datetime64) -> Array:
    """Future rows that stand apart from the rest. Made-up data may run on into the future."""
    days = series.written
    if series.spacing not in limits.FUTURE_GAP or not len(days) or days[0] > today:
        return np.zeros(len(days), bool)
    apart = np.diff(days, prepend=days[0]) > limits.FUTURE_GAP[series.spacing]
    return np.asarray(np.logical_or.accumulate(apart & (days > today)))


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
    return dating.read_as(series)


def require_sound(failures: dict[str, Notice], roles: Roles) -> None:
    """What fails a stock stops the run if it is an index's, a factor's or the rate's."""
    for name in filter(failures.__contains__, roles.regressors):
        role = "index" if name in roles.indexes else "factor" if name in roles.factors else "rate"
        raise Stopped(notice("unusable", name, role=role, cause=failures[name]))


def passed_on(failures: dict[str, Notice], roles: Roles) -> dict[str, Notice]:
    """A regressor's fault stops the run, and an exchange rate's fails the stocks that need it."""
    require_sound(failures, roles)
    return {
        stock: notice("exchange_rate_unusable", stock, cause=failures[pair])
        for stock, pair in roles.exchange_rates.items()
        if pair in failures
    } | failures
