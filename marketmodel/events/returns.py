"""What an event study needs of the prepared returns, and of a download."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from marketmodel.config.fields import day_range
from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice
from marketmodel.data.prices import Market
from marketmodel.data.returns import Gap, OddPrice, Returns, Sample, Severity
from marketmodel.events.settings import EventsJob

# Calendar days for each period. The markets with the most holidays trade 240 days a year.
_DAYS_A_PERIOD = {"daily": 365 / 235, "weekly": 7.3, "monthly": 31}
_LONG_HOLIDAY = 12
_DAYS_LATE = 2  # By which a source may be behind with one stock.


def days_needed(dates: Array, job: EventsJob, today: date) -> tuple[date, date]:
    """The first and last day to download, for events on these dates."""
    events, length = job.events, _DAYS_A_PERIOD[job.data.frequency]
    # A return needs the price before it, and a weekend's event starts on Monday.
    before = int((2 - min(events.estimation[0], events.shown[0])) * length) + _LONG_HOLIDAY
    after = int((events.shown[1] + 1) * length) + _LONG_HOLIDAY
    last = min(dates.max() + after, np.datetime64(today) - 1)
    if job.data.end:
        last = min(last, np.datetime64(day_range(job.data.end)[1]))
    return (min(dates.min(), last) - before).item(), last.item()


def _ending_with_the_data(market: Market) -> set[str]:
    """Where the last stocks end together, the data have ended, though the index may go on."""
    regressors = set(market.roles.regressors)
    ends: dict[str, date] = {}
    for panel in market.panels:
        last = panel.dates[::-1][np.isnan(panel.values[:, ::-1]).argmin(axis=1)]
        series = zip(panel.names, panel.origins, last.tolist(), strict=True)
        ends |= {name: end for name, own, end in series if own.is_stock and name not in regressors}
    latest = max(ends.values(), default=None)
    names = {name for name, end in ends.items() if end == latest}
    return names if len(names) > 1 else set()


def delistings(sample: Sample, market: Market) -> Iterator[tuple[int, int]]:
    """The row of each stock that ends before the data do, and the day of its last return."""
    ended, slack = sample.gaps == Gap.ENDED, _DAYS_LATE if sample.periods.unit == "day" else 0
    rows = np.flatnonzero(ended.sum(axis=1) > slack).tolist()
    still_listed = _ending_with_the_data(market) if rows else set()
    return ((r, int(ended[r].argmax()) - 1) for r in rows if sample.names[r] not in still_listed)


def merged_days(sample: Sample, market: Market) -> dict[int, Array]:
    """By row, the days whose return includes that of an earlier day which the index lacks.

    An index's next price makes up for a missing one, but its next return may not.
    """
    holds = {name: panel.holds for panel in market.panels for name in panel.names}
    if sample.periods.unit != "day" or holds.get(sample.index_name) == "prices":
        return {}
    days, rows, merged = sample.periods.ends, {n: row for row, n in enumerate(sample.names)}, {}
    for panel in market.panels:
        lacking = ~np.isin(panel.dates, days) & (panel.dates > days[0])
        following = days.searchsorted(panel.dates[lacking])
        for name, traded in zip(panel.names, ~np.isnan(panel.values[:, lacking]), strict=True):
            if name in rows and traded.any():
                merged[rows[name]] = following[traded]
    return merged


def odd_prices(sample: Sample, returns: Returns) -> Iterator[tuple[int | None, OddPrice]]:
    """Every odd price with its days, after the row of each stock that rests on it; None for all."""
    roles = returns.roles
    users: dict[str, list[int | None]] = {name: [row] for row, name in enumerate(sample.names)}
    for row, name in enumerate(sample.names):
        if pair := roles.exchange_rates.get(name):
            users.setdefault(pair, []).append(row)
    for name in filter(None, (sample.index_name, *roles.factors, roles.risk_free)):
        users[name] = [None]
    # Thin trading is judged over each event's own estimation days.
    flags = (
        f for f in returns.flags if f.code != "often_unchanged" or f.series not in sample.names
    )
    dated = (_with_days(flag, sample.periods.ends) for flag in flags)
    for odd in (*sample.odd_prices, *dated):
        yield from ((row, odd) for row in users.get(odd.notice.series, ()))


def _with_days(flag: Notice, days: Array) -> OddPrice:
    """A flag without a date touches every day."""
    first = next(filter(None, map(flag.values.get, ("first", "date", "period"))), None)
    if first is None:
        return OddPrice(flag, 0, len(days) - 1, Severity.COULD_BE_REAL)
    ends = np.array([first, flag.values.get("last", first)], "datetime64[D]")
    opens, closes = days.searchsorted(ends).tolist()
    # What ended before the calendar starts touches none of it.
    return OddPrice(flag, opens, closes - int(ends[1] < days[0]), Severity.COULD_BE_REAL)
