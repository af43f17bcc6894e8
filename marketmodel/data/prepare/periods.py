"""Months, weeks and trading days, and the day on which each of them closes."""

from datetime import UTC, date, datetime

import numpy as np

from marketmodel.config.data import WEEKDAYS
from marketmodel.config.fields import Frequency
from marketmodel.core.arrays import Array
from marketmodel.data.returns import NO_CLOSURES, PER_YEAR, Periods

DAY = np.timedelta64(1, "D")
Days = Array | np.datetime64
Closing = int | str | None
"""A weekday, a day of the month, FIRST or OWN. None is Friday, or the month's end."""
FIRST = "first"  # The month's first trading day.
OWN = "own"  # Whichever day a monthly series' row is dated.
MONDAY_TO_FRIDAY = np.arange(7) < 5
LONGEST_GAP = 7  # Days.
# The longest gap, in days, that each spacing usually has.
_SPACINGS = {"daily": 4, "weekly": 24, "monthly": 45}
_STRAY = 0.02  # The share of a market's rows that may fall on a closed weekday by mistake.
_THREE_WEEKS = 15


def current_day() -> date:
    """Today, but never ahead of UTC: on Tokyo's morning, New York's day is not over."""
    return min(date.today(), datetime.now(UTC).date())


def weekday(days: Days) -> Array:
    """Monday is 0."""
    return np.asarray((np.asarray(days, "datetime64[D]").astype(int) + 3) % 7)


def plain_closing(closing: Closing) -> Closing:
    return None if closing in ("friday", 31) else closing


def month_start(days: Days, later: int = 0) -> Array:
    months = np.asarray(days, "datetime64[M]") + np.timedelta64(later, "M")
    return np.asarray(months, "datetime64[D]")


def _month_close(days: Days, closing: Closing, later: int = 0) -> Array:
    last = month_start(days, later + 1) - DAY
    if not isinstance(closing, int):
        return np.asarray(last)
    return np.asarray(np.minimum(month_start(days, later) + (closing - 1) * DAY, last))


def period_end(days: Days, frequency: str, closing: Closing = None) -> Array:
    days = np.asarray(days, "datetime64[D]")
    if frequency == "monthly":
        own = _month_close(days, closing)
        return np.where(days <= own, own, _month_close(days, closing, 1))
    if frequency == "weekly":
        closing_weekday = WEEKDAYS.index(str(closing or "friday"))
        return np.asarray(days + (closing_weekday - weekday(days)) % 7 * DAY)
    return days


def period_start(days: Days, frequency: str, closing: Closing = None) -> Array:
    ends = period_end(days, frequency, closing)
    if frequency == "monthly":
        return np.asarray(_month_close(ends, closing, -1) + DAY)
    return np.asarray(ends - (6 if frequency == "weekly" else 0) * DAY)


def trading_week(days: Array) -> Array:
    """The weekdays, from Monday, on which a market with these dates is open."""
    if spacing_of(days) != "daily":
        return MONDAY_TO_FRIDAY
    usual = np.bincount(weekday(days), minlength=7) > _STRAY * len(days)
    return np.asarray(usual | MONDAY_TO_FRIDAY if len(days) < _THREE_WEEKS else usual)


def never_closes(days: Array) -> bool:
    return bool(trading_week(days).all())


def per_year(days: Array, frequency: str) -> int:
    return 365 if frequency == "daily" and never_closes(days) else PER_YEAR[frequency]


def covering(
    days: Array,
    frequency: Frequency,
    closing: Closing = None,
    own: Array | None = None,
    closures: Array = NO_CLOSURES,
) -> Periods:
    """Every period that `days` span, after one more for a first return to start from.

    `own` holds the dates on which months close, if `closing` is OWN. A week that lies wholly in
    one of the `closures` is no period, just as a holiday is no day.
    """
    if frequency == "daily":
        before = np.busday_offset(days[0] - DAY, 0, "backward", trading_week(days).tolist())
        ends = np.append(before, days)
        return Periods(frequency, ends, ends, per_year(days, frequency), closures=closures)
    before = period_start(days[0], frequency, closing) - DAY
    every_day = before + np.arange((days[-1] - before) // DAY + 1)
    ends = np.unique(period_end(every_day, frequency, closing))
    starts = period_start(ends, frequency, closing)
    if closing == FIRST:
        ends = np.append(starts[0] - DAY, ends) + DAY
        traded = days[np.minimum(days.searchsorted(ends), len(days) - 1)]
        ends = np.where((traded >= ends) & (traded < ends + LONGEST_GAP * DAY), traded, ends)
        starts, ends = ends[:-1] + DAY, ends[1:]
    if own is not None:
        latest = own[np.maximum(own.searchsorted(ends, "right") - 1, 0)]
        ends = np.where((latest >= starts) & (latest <= ends), latest, ends)
        starts = np.append(starts[0], ends[:-1] + DAY)
    traded = last_open(ends, closures) >= starts
    return Periods(frequency, starts[traded], ends[traded], PER_YEAR[frequency], closing, closures)


def last_open(days: Array, closures: Array) -> Array:
    """Each day, or if it falls in a closure, the last trading day before that."""
    if not len(closures):
        return days
    before, after = closures[np.maximum(closures[:, 0].searchsorted(days) - 1, 0)].T
    return np.where((before < days) & (days < after), before, days)


def after_gap(days: Array, closures: Array) -> Array:
    """Whether each day is too long after the one before, with no closure to account for it."""
    previous = np.append(days[:1], days[:-1])
    shut = np.isin(days, closures[:, 1]) & (last_open(days - DAY, closures) == previous)
    return np.asarray((days - previous > LONGEST_GAP * DAY) & ~shut)


def weekdays_after(day: Days, end: Days, week: Array = MONDAY_TO_FRIDAY) -> Array:
    return np.asarray(np.busday_count(day + DAY, end + DAY, week.tolist()))


def spacing_of(dates: Array) -> str:
    """The finest spacing that a quarter of the gaps between the dates have."""
    gaps = np.sort(np.diff(dates).astype(int))
    gap = gaps[(len(gaps) - 1) // 4] if len(gaps) else 0
    return next((name for name, most in _SPACINGS.items() if gap <= most), "coarser than monthly")
