"""Which daily rows are no trading day: blanks on a holiday, and weekends that the index lacks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from marketmodel.arrays import Array
from marketmodel.prepare.periods import weekday
from marketmodel.prepare.series import SeriesSet

_STRAY = 0.02  # The share of an index's rows that may fall on weekends by mistake.


def on_trading_days(sets: Sequence[SeriesSet], indexes: Sequence[SeriesSet]) -> list[SeriesSet]:
    daily = [index.dates for index in indexes if index.spacing == "daily"]
    traded = np.concatenate(daily) if daily else np.array([], "datetime64[D]")
    weekdays_only = len(traded) > 0 and np.mean(weekday(traded) > 4) < _STRAY
    names = {index.names[0] for index in indexes}
    found = []
    for each in sets:
        if each.spacing != "daily":
            found.append(each)
        elif each.is_prices:  # A Sunday's price would not cover the same days as the index's.
            found.append(each.columns(weekday(each.dates) < 5) if weekdays_only else each)
        elif len(each.names) == 1 and each.names[0] in names:
            others = [other.dates[other.held] for other in sets if other.spacing == "daily"]
            found.append(_without_holidays(each, np.concatenate(others), names))
        else:
            found.append(_without_holidays(each, traded, names))
    return found


def _without_holidays(returns: SeriesSet, traded: Array, indexes: set[str]) -> SeriesSet:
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
