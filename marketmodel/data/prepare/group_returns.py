"""A group's series, and their log returns on its index's calendar at any one frequency."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from marketmodel.config.job import Job
from marketmodel.core.arrays import Array
from marketmodel.data.prepare import comoving, holidays, odd_prices, sampling
from marketmodel.data.prepare.cleaning import Cleaned
from marketmodel.data.prepare.groups import Group
from marketmodel.data.prepare.odd_prices import OddPrices, OddReturns
from marketmodel.data.prepare.periods import covering
from marketmodel.data.prepare.rates import Rate
from marketmodel.data.prepare.series import SeriesSet, among
from marketmodel.data.prices import Roles
from marketmodel.data.returns import Gap, Periods


class Member(NamedTuple):
    series: SeriesSet
    rows: Array  # Each series' row in the group's arrays.
    odd: OddPrices


@dataclass(frozen=True)
class GroupReturns:
    """With currencies converted, and an excess index's rate put back."""

    periods: Periods
    logs: Array  # (the group's rows, periods)
    gaps: Array
    rate: Array | None
    odd: Sequence[OddReturns]


@dataclass(frozen=True)
class GroupSeries:
    """A group's rows are its stocks, then the index, the factors and the exchange rates."""

    stocks: tuple[str, ...]
    names: tuple[str, ...]  # Of all the rows.
    members: Sequence[Member]
    index: SeriesSet
    calendar: holidays.TradingDays
    rate: Rate | None
    index_lacks_rate: bool
    conversions: tuple[Array, Array]  # The rows of some stocks, and of their exchange rates.

    @property
    def all_prices(self) -> bool:
        return all(member.series.is_prices for member in self.members)

    def returns(self, periods: Periods) -> GroupReturns:
        members = [each for each in self.members if each.series.can_make(periods.frequency)]
        sets = [(each.series, each.rows) for each in members]
        closes = sampling.closing_days(self.index, periods)
        logs, gaps = sampling.sample(sets, len(self.names), periods, closes)
        odd = [odd_prices.in_returns(m.series, m.odd, periods, logs, m.rows) for m in members]

        (stocks, pairs), count = self.conversions, len(self.stocks)
        logs[stocks] += logs[pairs]
        unconverted = (gaps[stocks] == 0) & (gaps[pairs] != 0)
        gaps[stocks] = np.where(unconverted, Gap.NO_EXCHANGE_RATE, gaps[stocks])
        mark(gaps[:count], gaps[count] != 0, Gap.NO_INDEX)
        rate = None
        if self.rate and self.rate.can_make(periods.frequency):
            rate = self.rate.logs(periods)
            if self.index_lacks_rate:
                logs[count] = _with_rate(self.index, logs[count], rate)
        return GroupReturns(periods, logs, gaps, rate, odd)


def series_of(
    group: Group, cleaned: Cleaned, roles: Roles, job: Job, failed: Collection[str]
) -> GroupSeries:
    """Gather a group's series, and find their odd prices."""
    pairs = {stock: pair for stock in group.stocks if (pair := roles.exchange_rates.get(stock))}
    others = (*roles.factors, *dict.fromkeys(pairs.values()))
    count, calendar, rate = len(group.stocks), cleaned.calendars[group.index], cleaned.rate
    stock_rows = {name: row for row, name in enumerate(group.stocks) if name not in failed}
    other_rows = {name: row for row, name in enumerate(others, count + 1)}

    index = holidays.in_week(among(cleaned.sets, {group.index})[0], calendar.days)
    lacks_rate = job.model.is_excess(group.index)
    is_daily_return = index.spacing == "daily" and not index.is_prices
    if lacks_rate and is_daily_return and rate and rate.is_daily_return:
        # Excess returns do not compound, so the rate goes back in day by day.
        daily = rate.logs(covering(index.dates, "daily", closures=calendar.closures))[1:]
        index, lacks_rate = replace(index, values=_with_rate(index, index.values, daily)), False

    witness = comoving.mean_stock(cleaned.sets, stock_rows.keys() - {group.index})
    members = [Member(index, np.array([count]), odd_prices.of_index(index, witness, job.data))]
    for each in cleaned.sets:
        for row_of, reference in ((stock_rows, index), (other_rows, None)):
            if own := each.rows_of(row_of):
                series = holidays.in_week(each.rows(own), calendar.days)
                odd = odd_prices.of_stocks(series, reference, job.data, row_of is stock_rows)
                members.append(Member(series, np.array([row_of[n] for n in series.names]), odd))
    converted = [(stock_rows[s], other_rows[pair]) for s, pair in pairs.items() if s in stock_rows]
    stocks, rates = np.array(converted, int).reshape(-1, 2).T
    names, index = (*group.stocks, group.index, *others), index.only(group.index)
    return GroupSeries(
        group.stocks, names, members, index, calendar, rate, lacks_rate, (stocks, rates)
    )


def _with_rate(index: SeriesSet, excess: Array, rate: Array) -> Array:
    """An excess index's log returns with the rate put back."""
    if index.holds == "log_returns":
        return np.asarray(excess + rate)
    with np.errstate(all="ignore"):  # A rate in the wrong unit is reported later.
        return np.asarray(np.log1p(np.expm1(excess) + np.expm1(rate)))


def mark(gaps: Array, periods: Array, why: Gap) -> None:
    """Give a reason to the returns in some periods that have none yet."""
    gaps[:, periods] = np.where(gaps[:, periods] == 0, why, gaps[:, periods])
