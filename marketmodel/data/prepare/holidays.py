"""When a market was open: its holidays, its long closures and its odd weekend sessions."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from marketmodel.core.arrays import Array
from marketmodel.data.prepare.periods import DAY, LONGEST_GAP, trading_week, weekday
from marketmodel.data.prepare.series import SeriesSet, among

_LONGEST_CLOSURE = 21 * DAY  # Shanghai once shut for 20 days at the Spring Festival.
# In weekly rows, from a Monday to next week's Friday.
_USUAL_GAP = {"daily": LONGEST_GAP * DAY, "weekly": 11 * DAY}
_CUSTOM = 3  # So many long gaps in an index are its market's custom.


class TradingDays(NamedTuple):
    """An index's trading days, with any after the cut, which show whether a period was over."""

    days: Array
    closures: Array  # (k, 2) the last trading day before each long holiday, and the first after.


def calendar_of(index: SeriesSet, sets: Sequence[SeriesSet], stocks: Container[str]) -> TradingDays:
    """A long gap in the index is a closure if its market was shut. Any other is a hole."""
    days = _trading_days(index, sets, stocks)
    gaps = long_gaps(days, index.spacing)
    traded, idle = witnessed(gaps, index.spacing, among(sets, stocks) if len(gaps) else ())
    # Prices span a hole, but returns would miss its days, so one stock that traded is enough.
    most = idle if index.is_prices else 0
    return TradingDays(days, gaps[(traded <= most) & ((idle > 0) | (len(gaps) >= _CUSTOM))])


def _trading(series: SeriesSet, first: Array, last: Array) -> Array:
    """How many of the series have a value in each span of days."""
    spans = map(slice, series.dates.searchsorted(first), series.dates.searchsorted(last, "right"))
    return np.array([(~np.isnan(series.values[:, at])).any(axis=1).sum() for at in spans], int)


def _trading_days(index: SeriesSet, sets: Sequence[SeriesSet], stocks: Container[str]) -> Array:
    """The index's usual days, and any other on which it moved and its stocks traded too."""
    values = index.values[0]
    moved = (np.diff(values, prepend=values[0]) if index.is_prices else values) != 0
    usual = trading_week(index.dates)[weekday(index.dates)]
    odd = index.dates[moved & ~usual] if index.spacing == "daily" else index.dates[:0]
    traded, listed = np.zeros((2, len(odd)), int)
    for each in among(sets, stocks) if len(odd) else ():
        if each.spacing == "daily":
            traded += _trading(each, odd, odd)
            listed += _trading(each, odd - 3 * DAY, odd)
    sessions = odd[(traded > 0) & (2 * traded >= listed)]
    return np.unique(in_week(index, np.union1d(index.dates[usual], sessions)).dates)


def long_gaps(days: Array, spacing: str) -> Array:
    """(k, 2) the days on both sides of each gap that only a long holiday could account for."""
    gaps = np.diff(days)
    longest = _LONGEST_CLOSURE + 4 * DAY * (spacing == "weekly")  # It may reopen on a Monday.
    long = (gaps > _USUAL_GAP.get(spacing, longest)) & (gaps <= longest)
    return np.column_stack([days[:-1][long], days[1:][long]])


def witnessed(gaps: Array, spacing: str, sets: Sequence[SeriesSet]) -> tuple[Array, Array]:
    """How many series traded during each of a calendar's gaps, and how many only around it."""
    before, after = gaps.T
    during, around = np.zeros((2, len(gaps)), int)
    # A weekly row stands for any day of its week.
    margin = {"daily": DAY, "weekly": 7 * DAY}
    for each in sets:
        if each.spacing in margin:
            first, last = before + margin[each.spacing], after - margin[spacing]
            during += _trading(each, first, last)
            around += _trading(each, first, after + margin[each.spacing] - DAY)
    return during, around - during


def in_week(series: SeriesSet, days: Array) -> SeriesSet:
    """A daily set on the weekdays and odd sessions of a market with these trading `days`.

    Another day's price is passed over, and its return counts towards the next trading day.
    """
    if series.spacing != "daily":
        return series
    week = trading_week(days)
    is_open = week[weekday(series.dates)] | np.isin(series.dates, days)
    if series.is_prices:
        return series.columns(is_open)
    later = np.busday_offset(series.dates, 0, "forward", week.tolist())
    dates = np.where(is_open, series.dates, later)
    return replace(series, dates=np.minimum.accumulate(dates[::-1])[::-1])


def without_holidays(sets: Sequence[SeriesSet], indexes: Sequence[SeriesSet]) -> list[SeriesSet]:
    """Daily returns without their blank holidays. A blank that is left is a gap."""
    daily = [index.dates for index in indexes if index.spacing == "daily"]
    traded = np.concatenate(daily) if daily else np.array([], "datetime64[D]")
    names, kept = {index.names[0] for index in indexes}, []
    for each in sets:
        if each.spacing != "daily" or each.is_prices:
            kept.append(each)
            continue
        own, rest = each.rows_of(names), each.rows_of(set(each.names) - names)
        kept += [_of_index(each.rows([row]), sets) for row in own]
        if rest:
            kept.append(_of_others(each.rows(rest), traded, bool(own)))
    return kept


def _listed(present: Array) -> Array:
    """From each series' first value to its last."""
    ahead = np.logical_or.accumulate(present[..., ::-1], axis=-1)[..., ::-1]
    return np.asarray(np.logical_or.accumulate(present, axis=-1) & ahead)


def _of_index(index: SeriesSet, sets: Sequence[SeriesSet]) -> SeriesSet:
    """Its blank is a gap if most other series traded, on a weekday when the index does."""
    held, week = index.held, trading_week(index.dates[index.held])
    blank = _listed(held) & ~held & week[weekday(index.dates)]
    lead = np.zeros(len(held))  # Of the series that traded over those that did not.
    for other in sets if blank.any() else ():
        rows = [row for row, name in enumerate(other.names) if name != index.names[0]]
        if other.spacing == "daily" and rows:
            present = ~np.isnan(other.values[rows])
            _, at, own = np.intersect1d(index.dates, other.dates, return_indices=True)
            lead[at] += (2 * present.sum(axis=0) - _listed(present).sum(axis=0))[own]
    return index.columns(held | (blank & (lead > 0)))


def _of_others(returns: SeriesSet, traded: Array, with_index: bool) -> SeriesSet:
    """A blank is a gap if the index traded, unless a whole table of series is blank."""
    held, is_open = returns.held, np.isin(returns.dates, traded)
    if len(traded) and (shut := held & ~is_open & (returns.dates > traded.min())).any():
        # Only some series traded: the others earned nothing that day.
        present = ~np.isnan(returns.values)
        listed = _listed(present)
        rarely = present[:, shut].sum(axis=1) * 2 < listed[:, shut].sum(axis=1)
        idle = ~present & listed & shut & rarely[:, None]
        returns = replace(returns, values=np.where(idle, 0.0, returns.values))
    return returns.columns(
        held | (_listed(held) & is_open & (with_index or len(returns.names) == 1))
    )
