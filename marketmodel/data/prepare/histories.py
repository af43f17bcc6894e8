"""A group's returns at every frequency that its data allow, for the betas beside the main one."""

from dataclasses import replace
from typing import get_args

import numpy as np

from marketmodel.config.data import WEEKDAYS
from marketmodel.config.fields import Frequency
from marketmodel.config.job import Job
from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice
from marketmodel.data.prepare import influence, window
from marketmodel.data.prepare import periods as calendar
from marketmodel.data.prepare.group_returns import GroupReturns, GroupSeries
from marketmodel.data.prepare.periods import Closing
from marketmodel.data.returns import History, Periods, Sample


def with_histories(
    sample: Sample,
    group: GroupSeries,
    fitted: GroupReturns,
    failed: Array,
    job: Job,
    today: np.datetime64,
) -> tuple[Sample, list[Notice]]:
    """Also a flag for each price that the histories leave out. `failed` stocks get no returns."""
    (days, closures), last = group.calendar, sample.periods.ends[-1]
    flags: dict[str, Notice] = {}

    def history(returns: GroupReturns, periods: Periods) -> History:
        for cause in _empty_faults(group, returns, last):
            flags[cause.series] = influence.outside_fit("left_out_elsewhere", cause)
        count, logs = len(group.stocks), returns.logs[:, : len(periods)]
        stocks = logs[:count]
        stocks[failed] = np.nan
        if not group.all_prices:
            stocks[np.isinf(stocks)] = np.nan
        start = int(periods.starts.searchsorted(sample.periods.starts[0]))
        return History(periods, logs[count], stocks, start, window.excluded(job.data, periods))

    def other(frequency: Frequency, closing: Closing = None) -> History | None:
        has_rate = group.rate is not None and group.rate.can_make(frequency)
        if not group.index.can_make(frequency) or (group.index_lacks_rate and not has_rate):
            return None
        every = calendar.covering(days, frequency, closing, closures=closures)
        periods, _ = window.finished(every, days, today)
        later = calendar.weekdays_after(last, periods.ends, calendar.trading_week(days))
        periods = periods[: np.count_nonzero(later <= 0)]
        return history(group.returns(periods), periods) if len(periods) > 1 else None

    own = fitted.periods[: fitted.periods.ends.searchsorted(last, "right")]
    histories = {str(own.frequency): history(fitted, own)}
    for frequency in get_args(Frequency):
        if frequency not in histories and (made := other(frequency)):
            histories[frequency] = made
    weeks = {}
    if job.needs.long_history and "daily" in histories:
        for day in WEEKDAYS[:5]:
            if made := other("weekly", calendar.plain_closing(day)):
                weeks[day] = made
    return replace(sample, histories=histories, weeks_by_day=weeks), list(flags.values())


def _empty_faults(group: GroupSeries, returns: GroupReturns, last: np.datetime64) -> list[Notice]:
    """Empty the returns that rest on a probably wrong price, and list such prices up to `last`."""
    stocks, pairs = group.conversions
    causes: list[Notice] = []
    for odd in returns.odd:
        for at in np.flatnonzero(odd.is_fault).tolist():
            users = [odd.rows[at], *stocks[pairs == odd.rows[at]]]
            returns.logs[users, odd.first[at] : odd.last[at] + 1] = np.nan
        causes += map(odd.notice, np.flatnonzero(odd.is_fault & (odd.dates <= last)).tolist())
    return causes
