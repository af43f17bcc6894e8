"""A track's log return over each period. Nothing is filled, and no gap is bridged."""

from dataclasses import dataclass

import numpy as np

from marketmodel.arrays import Array
from marketmodel.prepare.periods import weekdays_after
from marketmodel.prepare.tracks import Track
from marketmodel.records.returns import Gap, Periods

LONGEST_GAP = 7  # days


@dataclass(frozen=True)
class Sampled:
    returns: Array  # (m, periods), NaN wherever there is a gap or a price is not positive
    gaps: Array  # (m, periods) of Gap
    columns: Array  # (m, periods) the track's column that closes each period, or -1


def last_columns(track: Track, periods: Periods) -> Array:
    """The last column with a value in each period, or -1."""
    first = track.dates.searchsorted(periods.starts).astype(np.int32)
    last = track.dates.searchsorted(periods.ends, "right").astype(np.int32) - 1
    if not len(track.dates):
        return np.full((len(track.names), len(periods)), -1, np.int32)
    latest = ~np.isnan(track.values) * np.arange(1, len(track.dates) + 1, dtype=np.int32) - 1
    if (last > first).any():
        np.maximum.accumulate(latest, axis=1, out=latest)
    columns = latest.take(last, axis=1)
    columns[(columns < first) | (last < first)] = -1
    return columns


def values_at(track: Track, columns: Array) -> Array:
    if not len(track.dates):
        return np.full(columns.shape, np.nan)
    shared = columns.max(axis=0)
    if ((columns == shared) | (columns < 0)).all():  # As in a monthly table, and much faster.
        values = track.values.take(shared, axis=1)
    else:
        values = np.take_along_axis(track.values, columns, axis=1)
    values[columns < 0] = np.nan
    return np.asarray(values)


def closing_days(track: Track, columns: Array) -> Array:
    """Day numbers, as floats so that a period without a close can be NaN."""
    return np.append(track.dates.astype(np.float32), np.float32(np.nan))[columns]


def sample(track: Track, periods: Periods, index_closes: Array | None) -> Sampled:
    """`index_closes` holds the index's closing day for each period; None for the index itself."""
    columns = last_columns(track, periods)
    gaps = np.zeros(columns.shape, np.int8)
    gaps[:, 0] = Gap.NO_PRICE
    if track.is_prices:
        prices = values_at(track, columns)
        returns = np.empty(columns.shape)
        with np.errstate(all="ignore"):  # The price checks report what has no logarithm.
            np.log(prices[:, 1:] / prices[:, :-1], out=returns[:, 1:])
        if periods.frequency == "daily":
            gaps[:, 1:][:, np.diff(periods.ends).astype(int) > LONGEST_GAP] = Gap.INCOMPLETE
        gaps[_either_end(columns < 0)] = Gap.NO_PRICE
    else:
        returns = _compound(track, periods)
        gaps[np.isnan(returns)] = Gap.INCOMPLETE
    if index_closes is not None and _may_close_apart(track, periods, index_closes):
        apart = np.abs(closing_days(track, columns) - index_closes) > LONGEST_GAP
        gaps[_either_end(apart) & (gaps == 0)] = Gap.CLOSES_APART
    returns[gaps != 0] = np.nan
    return Sampled(returns, gaps, columns)


def _may_close_apart(track: Track, periods: Periods, index_closes: Array) -> bool:
    """Whether any row of the track is far from the index's close in its own period."""
    closes = np.append(index_closes, np.nan)[periods.ends.searchsorted(track.dates)]
    return bool((np.abs(track.dates.astype(float) - closes) > LONGEST_GAP).any())


def _either_end(at_close: Array) -> Array:
    """The returns that a fault at a period's close spoils: that period's and the next one's."""
    spoilt = at_close.copy()
    spoilt[:, 1:] |= at_close[:, :-1]
    return spoilt


def _compound(track: Track, periods: Periods) -> Array:
    """Sum the log returns in each period, where they cover all of it."""
    days, sums = track.dates, np.full((len(track.names), len(periods)), np.nan)
    stop = days.searchsorted(periods.ends, "right")
    start = np.append(stop[0], stop[:-1])
    held = np.flatnonzero(stop > start)
    if not len(held):
        return sums
    start, stop = start[held], stop[held]
    if track.spacing != "daily":
        sums[:, held] = np.where(stop - start == 1, track.values[:, start], np.nan)
        return sums

    after_gap = np.diff(days, prepend=days[0], append=days[-1]).astype(int) > LONGEST_GAP
    logs = np.where(after_gap[:-1], np.nan, track.values)
    if periods.frequency == "daily":
        opens = (start == 0) | (days[start - 1] == periods.ends[held - 1])
        closes = days[stop - 1] == periods.ends[held]
    else:
        new_year = [days[0].astype("datetime64[Y]").astype("datetime64[D]")]
        missed = np.busday_count(periods.starts[held], days[start], holidays=new_year)
        opens = (start > 0) | (missed == 0)
        closes = ~after_gap[stop] | (weekdays_after(days[stop - 1], periods.ends[held]) < 2)
    totals = np.add.reduceat(logs[:, : stop[-1]], start, axis=1)
    sums[:, held] = np.where(opens & closes, totals, np.nan)
    return sums
