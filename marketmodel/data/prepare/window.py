"""What `start`, `end` and `exclude` select."""

from datetime import date, timedelta

import numpy as np

from marketmodel.config.data import Data
from marketmodel.config.fields import day_range
from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice, Stopped, notice
from marketmodel.data.prepare import periods as calendar
from marketmodel.data.prepare.periods import DAY, Closing
from marketmodel.data.returns import Periods
from marketmodel.errors import ConfigError

DEFAULT_YEARS = 5
_MOST_MISSED = 1  # Closing weekdays that a finished period may lack, as after a holiday.
_MOST_MISSED_IF_NAMED = {"monthly": 3, "weekly": 2, "daily": 0}


def as_of(data: Data) -> date:
    """The day that the job takes for today."""
    return day_range(data.as_of)[0] if data.as_of else calendar.current_day()


def cut(data: Data) -> np.datetime64 | None:
    """The last day whose prices may be used, if `end` is a date."""
    return np.datetime64(data.end) if data.end and data.end.count("-") == 2 else None


def _named_day(text: str, side: int, frequency: str, closing: Closing) -> Array:
    """A day in the first (side 0) or the last period that a year, a month or a date names."""
    day = np.asarray(day_range(text)[side], "datetime64[D]")
    if frequency != "monthly" or text.count("-") == 2:
        return day
    # A month names the period that bears its label.
    return calendar.month_start(day) + (14 * DAY if closing == calendar.FIRST else 0 * DAY)


def bounds(data: Data, closing: Closing) -> tuple[Array | None, Array | None]:
    """A day in the period that `start` names, and one in `end`'s."""
    start = _named_day(data.start, 0, data.frequency, closing) if data.start else None
    return start, _named_day(data.end, 1, data.frequency, closing) if data.end else None


def excluded(data: Data, periods: Periods) -> Array:
    named = np.zeros(len(periods), bool)
    for start, end in data.exclude:
        begun = periods.ends >= _named_day(start, 0, periods.frequency, periods.closing)
        named |= begun & (periods.starts <= _named_day(end, 1, periods.frequency, periods.closing))
    return named


def finished(
    periods: Periods, days: Array, today: np.datetime64, data: Data | None = None
) -> tuple[Periods, Notice | None]:
    """The periods up to the config's `end`, and why an unfinished last one was dropped.

    `days` are the index's, including any after the cut.
    """
    last_day = bounds(data, periods.closing)[1] if data else None
    if last_day is not None:
        periods = periods[: max(int(periods.starts.searchsorted(last_day, "right")), 1)]
    first, last, frequency = periods.starts[-1], periods.ends[-1], periods.frequency
    named = last_day is not None and last_day <= last
    week, stop = calendar.trading_week(days), cut(data) if data else None
    allowed = 0 if week.all() else _MOST_MISSED_IF_NAMED[frequency] if named else _MOST_MISSED
    why = None
    if first <= today <= last:
        why = notice("period_not_over")
    elif stop is not None and _may_have_traded(days, stop, last):
        why = notice("period_cut", end=str(stop))
    elif calendar.weekdays_after(days[-1], last, week) > allowed:
        why = notice("period_data_stop", date=str(days[-1]))
    if why is None or len(periods) < 2:
        return periods, None
    return periods[:-1], why.plus(unit=periods.unit, period=periods.labels[-1])


def _may_have_traded(days: Array, after: np.datetime64, until: np.datetime64) -> bool:
    """Whether a weekday lies between two days, on which the data do not show the market shut."""
    later, week = days[days > after], calendar.trading_week(days)
    was_shut = len(later) and later[0] > until
    return bool(calendar.weekdays_after(after, until, week) > 0 and not was_shut)


def chosen(
    periods: Periods, gaps: Array, index: str, days: Array, data: Data, to_index_end: bool
) -> slice:
    """`gaps` are the stocks' and then the index's. An open end is where the stocks' returns end."""
    start, end = bounds(data, periods.closing)
    first = 0 if start is None else int(periods.ends.searchsorted(start))
    of_index = first + np.flatnonzero(gaps[-1, first:] == 0)
    if not len(of_index):
        span = {"first": str(days[0]), "last": str(days[-1])}
        raise Stopped(notice("index_outside_window", index, frequency=periods.frequency, **span))
    of_stocks = first + np.flatnonzero(~gaps[:-1, first:].all(axis=0))
    opening = of_stocks if start is None and len(of_stocks) else of_index
    closing = of_stocks if end is None and len(of_stocks) and not to_index_end else of_index
    return slice(int(opening[0]), int(closing[-1]) + 1)


def notes(
    index: str, periods: Periods, data: Data, unfinished: Notice | None, today: np.datetime64
) -> list[Notice]:
    (start, end), labels = bounds(data, periods.closing), periods.labels
    told, slack = [], 6 * DAY * (periods.frequency == "daily")
    if start is not None and periods.starts[0] > start + slack:
        told.append(notice("index_starts_late", index, period=labels[0], start=data.start))
    if unfinished:
        told.append(unfinished)
    elif end is not None and periods.ends[-1] < end - slack:
        told.append(notice("index_ends_early", index, period=labels[-1], end=data.end))
    after = periods.closures[:, 1]
    inside = periods.closures[(after >= periods.starts[0]) & (after <= periods.ends[-1])]
    if len(inside) and periods.frequency != "monthly":
        first, last = map(str, inside[0])
        amount = len(inside), "gap"
        told.append(notice("market_shut", index, amount=amount, first=first, last=last))
    if periods.starts[-1] > today:
        told.append(notice("future_data", period=labels[-1]))
    return told


def download_span(data: Data, today: date, years: int = DEFAULT_YEARS) -> tuple[str, date, date]:
    """The `start` that applies to a download, and the first and last day to ask for.

    `years` are asked for even when the window is shorter, for the betas over other windows.
    """
    frequency, closing = data.frequency, calendar.plain_closing(data.period_ends)

    def opening(day: date | Array, of: str = frequency) -> date:
        own = closing if of == frequency else None
        return date.fromisoformat(str(calendar.period_start(np.asarray(day, "M8[D]"), of, own)))

    start, end = bounds(data, closing)
    last = opening(today) - timedelta(1)
    if end is not None:
        named = calendar.period_end(end, frequency, closing)
        stop = cut(data)
        if stop is not None and calendar.weekdays_after(stop, named) > _MOST_MISSED:
            named = calendar.period_start(end, frequency, closing) - DAY
        last = min(last, date.fromisoformat(str(named)))
    if start is not None and opening(start) > last:
        raise ConfigError(f'data.start = "{data.start}" leaves no finished period before {today}.')
    after = last + timedelta(1)

    def years_back(count: int) -> date:
        day = after.replace(after.year - count, day=1) + timedelta(after.day - 1)
        return opening(day + timedelta(6)) if frequency == "weekly" else day

    earliest = min(years_back(years), opening(start) if start is not None else date.max)
    month_before = opening(opening(earliest, "monthly") - timedelta(1), "monthly")
    return data.start or str(years_back(DEFAULT_YEARS)), month_before, last
