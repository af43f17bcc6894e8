"""The same steps for a table that names no index, as `mm.log_returns` is given."""

from collections.abc import Sequence

import numpy as np

from marketmodel.config.data import Data
from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice, Stopped, notice
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare import (
    comoving,
    corrections,
    dating,
    holidays,
    odd_prices,
    sampling,
    units,
    window,
)
from marketmodel.data.prepare import periods as calendar
from marketmodel.data.prepare.series import SeriesSet, select
from marketmodel.data.prices import Panel
from marketmodel.data.returns import Periods


def period_returns(panel: Panel, data: Data) -> tuple[Periods, Array]:
    """Log returns on the calendar that most of the series keep. Any fault is an error."""
    sets, clashes = list(select([panel], set(panel.names))), corrections.open_clashes([panel], data)
    corrections.require_known_dates(sets, data)
    faults = [corrections.clash_notice(own) for own in clashes.values()]
    for position, each in enumerate(sets):
        each = dating.read_as(corrections.left_out(each, data, {}))
        sets[position], not_there = corrections.split_adjusted(each, data)
        faults += units.returns_in_disguise(each) + not_there
        if not each.can_make(data.frequency):
            faults += [each.too_coarse(name, data.frequency) for name in each.names]
    _require_none(faults)

    days, closing = _calendar(sets), _closing(sets, data)
    if len(days) < 2:
        raise Stopped(notice("too_few_prices"))
    own = next((each.dates for each in sets if each.closing == calendar.OWN), None)
    gaps = holidays.long_gaps(days, spacing := calendar.spacing_of(days))
    traded, idle = holidays.witnessed(gaps, spacing, sets)
    closures = gaps[idle > np.maximum(traded, 1)]  # One series' gap may be its own halt.
    every = calendar.covering(days, data.frequency, closing, own, closures)
    periods, _ = window.finished(every, days, np.datetime64(calendar.current_day()))
    closes = days[np.maximum(days.searchsorted(periods.ends, "right") - 1, 0)]
    row_of = {name: row for row, name in enumerate(panel.names)}
    members = [(holidays.in_week(s, days), np.array([row_of[n] for n in s.names])) for s in sets]
    returns, _ = sampling.sample(members, len(panel.names), periods, closes)
    for each, rows in members:
        # With no index, the other columns show whether a fall was the whole market's.
        is_market = len(rows) >= limits.SERIES_FOR_A_MARKET
        market = comoving.mean_stock([each], row_of) if is_market else None
        prices = odd_prices.of_stocks(each, market, data)
        odd = odd_prices.in_returns(each, prices, periods, returns, rows)
        faults += map(odd.notice, np.flatnonzero(odd.is_fault).tolist())
    _require_none(faults)
    # The first period is the calendar's lead-in, and the second only supplies a base price.
    return periods[2:], returns[:, 2:]


def _require_none(faults: Sequence[Notice]) -> None:
    if faults:
        first = list({fault.series: fault for fault in reversed(faults)}.values())[::-1]
        raise Stopped(first[0]) if len(first) == 1 else Stopped(notice("several_faults"), first)


def _calendar(sets: Sequence[SeriesSet]) -> Array:
    """The days on which more than half of the series that are listed then have a price.

    One that trades all week, or abroad, would otherwise leave the others a gap on each extra day.
    """
    days = np.unique(np.concatenate([each.dates for each in sets]))
    priced, listed = np.zeros((2, len(days)), int)
    for each in sets:
        present = ~np.isnan(each.values)
        priced[days.searchsorted(each.dates)] += present.sum(axis=0)
        if each.spacing == "daily":
            first, last = (np.sort(each.dates[at[present.any(axis=1)]]) for at in each.listed)
            listed += first.searchsorted(days, "right") - last.searchsorted(days)
    weekday = calendar.weekday(days) < 5
    usual = np.where(weekday, 2 * priced >= listed, priced >= listed)
    return np.asarray(days[usual & (priced > 0)])


def _closing(sets: Sequence[SeriesSet], data: Data) -> calendar.Closing:
    fixed = {each.closing: each.names[0] for each in sets if each.spacing != "daily"}
    if len(fixed) > 1 and calendar.FIRST not in fixed:
        (closing, name), (other_closing, other), *_ = fixed.items()
        days = {"closing": closing, "other": other, "other_closing": other_closing}
        raise Stopped(notice("closes_differ", name, frequency=data.frequency, **days))
    closing = next(iter(fixed), calendar.plain_closing(data.period_ends))
    return None if closing == calendar.FIRST else closing
