"""Which daily rows are no trading day: blanks on a holiday, and weekends that the index lacks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marketmodel.arrays import Array
from marketmodel.prepare.periods import weekday
from marketmodel.prepare.series import SeriesSet


def in_week(series: SeriesSet, week: Array) -> SeriesSet:
    """A daily set on the weekdays that an index trades, so that both cover the same days.

    Another day's price is passed over, and its return counts towards the next trading day.
    """
    if series.spacing != "daily":
        return series
    if series.is_prices:
        return series.columns(week[weekday(series.dates)])
    return replace(series, dates=np.busday_offset(series.dates, 0, "forward", week))


def without_holidays(sets: Sequence[SeriesSet], indexes: Sequence[SeriesSet]) -> list[SeriesSet]:
    daily = [index.dates for index in indexes if index.spacing == "daily"]
    traded = np.concatenate(daily) if daily else np.array([], "datetime64[D]")
    names = {index.names[0] for index in indexes}
    found = []
    for each in sets:
        if each.spacing != "daily" or each.is_prices:
            found.append(each)
        elif len(each.names) == 1 and each.names[0] in names:
            others = [other.dates[other.held] for other in sets if other.spacing == "daily"]
            found.append(_of_returns(each, np.concatenate(others), names))
        else:
            found.append(_of_returns(each, traded, names))
    return found


def _of_returns(returns: SeriesSet, traded: Array, indexes: set[str]) -> SeriesSet:
    """A blank is a gap if the market was open. It was not, if a whole table of series is blank."""
    present = ~np.isnan(returns.values)
    held, is_open = returns.held, np.isin(returns.dates, traded)
    inside = np.logical_or.accumulate(held) & np.logical_or.accumulate(held[::-1])[::-1]
    if len(traded) and (shut := held & ~is_open & (returns.dates > traded.min())).any():
        # Only some series traded: the others earned nothing that day, if they were listed.
        listed = np.logical_or.accumulate(present, axis=1)
        listed &= np.logical_or.accumulate(present[:, ::-1], axis=1)[:, ::-1]
        rarely = present[:, shut].sum(axis=1) * 2 < listed[:, shut].sum(axis=1)
        rarely &= [name not in indexes for name in returns.names]
        idle = ~present & listed & shut & rarely[:, None]
        returns = replace(returns, values=np.where(idle, 0.0, returns.values))
    return returns.columns(held | (inside & is_open & (len(returns.names) == 1)))
