"""A set's log return over each period. Nothing is filled, and only holidays are bridged."""

from collections.abc import Sequence

import numpy as np

from marketmodel.core.arrays import BLOCK, Array, blocks, on_threads
from marketmodel.data.prepare.periods import (
    DAY,
    LONGEST_GAP,
    after_gap,
    last_open,
    trading_week,
    weekdays_after,
)
from marketmodel.data.prepare.series import SeriesSet
from marketmodel.data.prices import Origin
from marketmodel.data.returns import Gap, Periods


def _edges(series: SeriesSet, periods: Periods) -> tuple[Array, Array]:
    """Each period's first and last column. The last is before the first if it has none."""
    dates = series.dates
    return dates.searchsorted(periods.starts), dates.searchsorted(periods.ends, "right") - 1


def _closes(
    series: SeriesSet, first: Array, last: Array, block: slice = slice(None)
) -> tuple[Array, tuple[Array, ...]]:
    """Each series' last value between those columns; and the row, period and column of each one
    that is not in the very last column.
    """
    values, earlier = series.values[block], [np.zeros((3, 0), int)]
    closes = values.take(last, axis=1) if values.size else np.empty((len(values), len(last)))
    closes[:, last < first] = np.nan
    if (last > first).any():
        # Most blanks come before a listing or after it, and need no search.
        listed, ended = (columns[block, None] for columns in series.listed)
        sought = np.isnan(closes) & (last > first) & (last > listed) & (first <= ended)
        rows, periods = np.divmod(np.flatnonzero(sought), len(last))
        columns = last[periods]
        while len(rows):
            columns = columns - 1
            hit = ~np.isnan(values[rows, columns])
            earlier.append(np.array([rows[hit], periods[hit], columns[hit]]))
            further = ~hit & (columns > first[periods])
            rows, periods, columns = rows[further], periods[further], columns[further]
    rows, periods, columns = np.hstack(earlier)
    closes[rows, periods] = values[rows, columns]
    return closes, (rows, periods, columns)


def closing_values(series: SeriesSet, periods: Periods) -> Array:
    return _closes(series, *_edges(series, periods))[0]


def closing_cells(series: SeriesSet, periods: Periods) -> Array:
    """Which of the set's values close a period."""
    first, last = _edges(series, periods)
    rows, _, columns = _closes(series, first, last)[1]
    cells = np.zeros(series.values.shape, bool)
    cells[:, last[last >= first]] = cells[rows, columns] = True
    return np.asarray(cells & ~np.isnan(series.values))


def closing_days(index: SeriesSet, periods: Periods) -> Array:
    """The day of each period's last row, or NaT."""
    first, last = _edges(index, periods)
    return np.append(index.dates, np.datetime64("NaT", "D"))[np.where(last < first, -1, last)]


def sample(
    sets: Sequence[tuple[SeriesSet, Array]], count: int, periods: Periods, index_closes: Array
) -> tuple[Array, Array]:
    """(count, periods) log returns, and the `Gap` of each. Each set comes with its rows in them.

    `index_closes` holds the index's closing day in each period.
    """
    returns = np.empty((count, len(periods)))
    gaps, blank = np.full(returns.shape, Gap.NO_PRICE, np.int8), np.ones(count, bool)
    for series, rows in sets:
        if len(series.dates):
            _write(series, periods, index_closes, rows, returns, gaps)
            blank[rows] = False
    returns[blank] = np.nan
    return returns, gaps


def _write(
    series: SeriesSet, periods: Periods, index_closes: Array, rows: Array, out: Array, gaps: Array
) -> None:
    first, last = _edges(series, periods)
    far = LONGEST_GAP * DAY
    # A month's label may stand on a day when the market had long been shut.
    dates, index_closes = (last_open(d, periods.closures) for d in (series.dates, index_closes))
    apart = abs(last_open(closing_days(series, periods), periods.closures) - index_closes) > far
    too_long = after_gap(periods.ends, periods.closures)
    too_long &= periods.frequency == "daily" and series.is_prices
    lacking = np.int8(Gap.NO_PRICE if series.is_prices else Gap.INCOMPLETE)

    def write(block: slice) -> None:
        closes, (row, period, column) = _closes(series, first, last, block)
        returns = _log_changes(closes) if series.is_prices else _compound(series, block, periods)
        empty_broken(returns, closes, periods, series.origins[block])
        why = np.isnan(returns) * lacking
        spoilt = {Gap.INCOMPLETE: too_long} if too_long.any() else {}
        late = abs(dates[column] - index_closes[period]) > far
        if apart.any() or late.any():
            off = apart & ~np.isnan(closes)
            off[row, period] = late
            off[:, 1:] |= off[:, :-1].copy()  # A close spoils the next return too.
            spoilt[Gap.CLOSES_APART] = off
        for gap, where in spoilt.items():
            why[where & (why == 0)] = gap
            np.copyto(returns, np.nan, where=where)
        out[rows[block]], gaps[rows[block]] = returns, why

    on_threads(write, list(blocks(len(rows), max(len(series.dates), len(periods)), BLOCK)))


def _log_changes(closes: Array) -> Array:
    returns = np.empty_like(closes)
    with np.errstate(all="ignore"):  # The price checks report what has no logarithm.
        np.divide(closes[:, 1:], closes[:, :-1], out=returns[:, 1:])
        returns[:, 0] = np.nan
        np.log(returns, out=returns)
    returns[np.isinf(returns)] = np.nan
    return returns


def _compound(series: SeriesSet, block: slice, periods: Periods) -> Array:
    """Sum the log returns in each period, where they cover all of it."""
    days, values = series.dates, series.values[block]
    sums = np.full((len(values), len(periods)), np.nan)
    stop = days.searchsorted(periods.ends, "right")
    start = np.append(stop[0], stop[:-1])
    held = np.flatnonzero(stop > start)
    if not len(held):
        return sums
    start, stop = start[held], stop[held]
    if series.spacing != "daily":
        if (stop - start == 1).all():
            sums[:, held] = values[:, start]
            return sums
        # Series may date one period differently, as a delisting does; each may have one row in it.
        present = ~np.isnan(values[:, : stop[-1]])
        totals = np.add.reduceat(np.where(present, values[:, : stop[-1]], 0), start, axis=1)
        sums[:, held] = np.where(np.add.reduceat(present, start, axis=1) == 1, totals, np.nan)
        return sums

    broken = np.append(after_gap(days, periods.closures), True)
    logs = np.where(broken[:-1], np.nan, _across_halts(values, days, series.origins[block]))
    if periods.frequency == "daily":
        opens = (start == 0) | (days[start - 1] == periods.ends[held - 1])
        closes = days[stop - 1] == periods.ends[held]
    else:
        new_year = [days[0].astype("datetime64[Y]").astype("datetime64[D]")]
        missed = np.busday_count(periods.starts[held], days[start], holidays=new_year)
        opens = (start > 0) | (missed == 0)
        unseen = weekdays_after(days[stop - 1], periods.ends[held], trading_week(days))
        closes = ~broken[stop] | (unseen < 2)
    totals = np.add.reduceat(logs[:, : stop[-1]], start, axis=1)
    sums[:, held] = np.where(opens & closes, totals, np.nan)
    return sums


def _across_halts(returns: Array, dates: Array, origins: Sequence[Origin]) -> Array:
    """Log returns that can be summed over a period.

    CRSP and CSMAR measure a return from the last price, however old.
    A halted day earns 0, since the next return holds its move. After a blank that may or may not
    be a halt, nothing says where that return starts, so it is emptied.
    """
    if not any(origin.halts for origin in origins):
        return returns
    absent = np.isnan(returns)
    resumes = absent[:, :-1] & ~absent[:, 1:]
    has_gaps = np.count_nonzero(resumes, axis=1) > absent[:, 0]
    returns = returns.copy() if has_gaps.any() else returns
    for row in np.flatnonzero(has_gaps).tolist():
        if not (halts := origins[row].halts):
            continue
        held = np.flatnonzero(~absent[row])
        restarts = np.array(halts.restarts, "datetime64[D]")
        for at in np.flatnonzero(np.diff(held) > 1).tolist():
            last, resumed = held[at : at + 2]
            fresh = restarts[(restarts > dates[last]) & (restarts < dates[resumed])]
            if halts.are_known:
                since = dates.searchsorted(fresh[-1], "right") if len(fresh) else last + 1
                returns[row, since:resumed] = 0
            elif dates[resumed - 1] not in fresh:
                returns[row, resumed] = np.nan
    return returns


def empty_broken(
    returns: Array, closes: Array, periods: Periods, origins: Sequence[Origin]
) -> None:
    """Empty, in place, each period that lacks a close at one end or has two currencies."""

    def periods_of(days: Sequence[str]) -> Array:
        positions = periods.ends.searchsorted(np.array(days, "datetime64[D]"))
        return np.asarray(positions[positions < len(periods)])

    for row, origin in enumerate(origins):
        if origin.halts and (unpriced := np.isnan(closes[row])).any():
            unpriced[: unpriced.argmin()] = False  # A first return needs none before it.
            if origin.halts.restarts:
                unpriced[periods_of(origin.halts.restarts)] = False
            returns[row, unpriced] = np.nan
            returns[row, 1:][unpriced[:-1]] = np.nan
        if origin.currencies[1:]:
            returns[row, periods_of([day for day, _ in origin.currencies[1:]])] = np.nan
