"""Calendar months, weeks that end on Friday, and trading days."""

from datetime import UTC, date, datetime, timedelta

import numpy as np

from marketmodel.arrays import Array
from marketmodel.config.data import Data
from marketmodel.config.fields import Frequency, day_range
from marketmodel.config.job import Job
from marketmodel.errors import ConfigError
from marketmodel.records.returns import PER_YEAR, Periods

YAHOO_YEARS = 5
# The longest gap, in days, that each spacing usually has.
_SPACINGS = {"daily": 4, "weekly": 24, "monthly": 45}
DAY = np.timedelta64(1, "D")


def current_day() -> date:
    """Today, but never ahead of UTC: on Tokyo's morning, New York's day is not over."""
    return min(date.today(), datetime.now(UTC).date())


def period_end(days: Array | np.datetime64, frequency: Frequency) -> Array:
    days = np.asarray(days, "datetime64[D]")
    if frequency == "monthly":
        following = days.astype("datetime64[M]") + np.timedelta64(1, "M")
        return np.asarray(following.astype("datetime64[D]") - DAY)
    if frequency == "weekly":
        return np.asarray(days + (1 - days.astype(int)) % 7 * DAY)  # Day 1 was a Friday.
    return days


def period_start(days: Array | np.datetime64, frequency: Frequency) -> Array:
    if frequency == "monthly":
        return np.asarray(days, "datetime64[M]").astype("datetime64[D]")
    return np.asarray(period_end(days, frequency) - (6 if frequency == "weekly" else 0) * DAY)


def covering(days: Array, frequency: Frequency) -> Periods:
    """Every period that `days` span, after one more for a first return to start from."""
    if frequency == "daily":
        ends = np.append(np.busday_offset(days[0] - DAY, 0, "backward"), days)
    else:
        before = period_start(days[0], frequency) - DAY
        ends = np.unique(period_end(before + np.arange((days[-1] - before) // DAY + 1), frequency))
    return Periods(frequency, period_start(ends, frequency), ends, PER_YEAR[frequency])


def weekdays_after(day: Array | np.datetime64, end: Array | np.datetime64) -> Array:
    return np.asarray(np.busday_count(day + DAY, end + DAY))


def bounds(data: Data) -> tuple[np.datetime64 | None, np.datetime64 | None]:
    """The first day of the period that `start` names, and the last day of `end`'s."""
    first, last = (day_range(text) if text else None for text in (data.start, data.end))
    return (
        period_start(np.array([first[0]]), data.frequency)[0] if first else None,
        period_end(np.array([last[1]]), data.frequency)[0] if last else None,
    )


def download_window(job: Job, today: date) -> tuple[str, date, date]:
    """The `start` that applies to a download, and the first and last day to ask for.

    Five years are asked for even when the window is shorter, for the Yahoo-style beta.
    """

    data = job.data

    def opening(day: date, frequency: Frequency) -> date:
        return date.fromisoformat(str(period_start(np.datetime64(day), frequency)))

    first, last = (None if day is None else date.fromisoformat(str(day)) for day in bounds(data))
    last = min(last or date.max, opening(today, data.frequency) - timedelta(1))
    if first and first > last:
        raise ConfigError(f'data.start = "{data.start}" leaves no finished period before {today}.')
    after = last + timedelta(1)
    default = after.replace(after.year - YAHOO_YEARS, day=1) + timedelta(after.day - 1)
    if data.frequency == "weekly":
        default = opening(default + timedelta(6), "weekly")
    earliest = min(first or default, default)
    month_before = opening(opening(earliest, "monthly") - timedelta(1), "monthly")
    return data.start or str(default), month_before, last


def spacing_of(dates: Array) -> str:
    """The finest spacing that a quarter of the gaps between the dates have."""
    gaps = np.diff(dates).astype(int)
    return spacing_for(np.percentile(gaps, 25, method="lower") if len(gaps) else 0)


def spacing_for(gap: float) -> str:
    return next((name for name, most in _SPACINGS.items() if gap <= most), "coarser than monthly")
