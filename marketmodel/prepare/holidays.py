"""Which daily rows are no trading day: blanks on a holiday, and weekends that the index lacks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marketmodel.arrays import Array
from marketmodel.prepare.periods import trading_week, weekday
from marketmodel.prepare.series import SeriesSet


def in_week(series: SeriesSet, week: Array) -> SeriesSet:
    """A daily set on the weekdays that an index trades, so that both cover the same days.

    Another day's price is passed over, and its return counts towards the next trading day.
    """
    if series.spacing != "daily":
        return series
    if series.is_prices:
        return series.columns(week[weekday(series.dates)])
    return replace(series, dates=np.busday_offset(series.dates, 0, "forward", week.tolist()))


def without_holidays(sets: Sequence[SeriesSet], indexes: Sequence[SeriesSet]) -> list[SeriesSet]:
    """Daily returns without their blank holidays. A blank that is left is a gap."""
    daily = [index.dates for index in indexes if index.spacing == "daily"]
    traded = np.concatenate(daily) if daily else np.array([], "datetime64[D]")
    names, found = {index.names[0] for index in indexes}, []
    for each in sets:
        if each.spacing != "daily" or each.is_prices:
            found.append(each)
            continue
        own = [row for row, name in enumerate(each.names) if name in names]
        rest = [row for row, name in enumerate(each.names) if name not in names]
        found += [_of_index(each.rows([row]), sets) for row in own]
        if rest:
            found.append(_of_others(each.rows(rest), traded, bool(own)))
    return found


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
