"""Which prices are odd, and whether each could be real."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marketmodel.config.data import Data
from marketmodel.config.fields import day_range
from marketmodel.core.arrays import Array, divide, stacked, take
from marketmodel.core.notices import Notice, notice
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare import comoving, moves
from marketmodel.data.prepare.series import SeriesSet
from marketmodel.data.returns import Periods, Severity


@dataclass(frozen=True)
class Oddities:
    """One entry for each odd price of a set."""

    rows: Array
    previous: Array  # The column of the value before.
    columns: Array
    alone: Array  # The price is wrong by itself, and so matters only where it closes a period.
    error: Array  # By how much, in logs, if it is wrong.
    severity: Array
    striking: Array  # It is flagged even if it hardly moves the estimates.
    code: Array


def of_stocks(
    series: SeriesSet, index: SeriesSet | None, data: Data, are_shares: bool = True
) -> Oddities:
    """A move is measured by what the index does not explain, in units of its usual size."""
    level = _level(index, series)
    seams = _seams(series)
    move = moves.find(series, level, limits.LEAST_STOCK_MOVE, seams)
    # On the market's wild days, stocks part from it by more too.
    turbulence = np.fmax(divide(abs(move.reference), limits.WILD_DAY_Z * move.reference_scale), 1)
    scale, size = move.residual_scale * turbulence, abs(move.size)
    z, spike, step = abs(move.residual) / scale, move.spike, ~move.spike
    adjusted = np.array([bool(origin.adjusted) for origin in series.origins])[move.rows]
    by_heading = np.array(["adj" in o.column.casefold() for o in series.origins])[move.rows]
    apart = series.dates[move.columns] - series.dates[move.previous]
    daily = series.spacing == "daily"
    overnight = daily & (apart <= limits.LONGEST_OVERNIGHT)

    round_trip = abs(move.residual_back) <= np.minimum(
        limits.ROUND_TRIP_Z * scale, limits.ROUND_TRIP_SHARE * size
    )
    crash = (
        (turbulence > limits.CRASH_TURBULENCE)
        & (move.reference * move.size > 0)
        & (z < limits.CRASH_Z)
    )
    rebounds = -move.back * np.sign(move.size) > limits.REBOUND * size
    ratio = np.exp(abs(move.residual).clip(max=10))
    whole_ratio = abs(np.log(ratio / ratio.round())) <= limits.WHOLE_RATIO_Z * scale
    verdicts = {
        ("spike", Severity.CANNOT_BE_REAL): spike & (size >= limits.WILD_MOVE),
        ("unit_step", Severity.CANNOT_BE_REAL): step & (size > limits.UNIT_STEP),
        ("seam_step", Severity.UNLIKELY): step
        & _at(move, seams, series)
        & (z >= limits.SEAM_Z)
        & (size >= limits.SEAM_STEP),
        ("spike", Severity.UNLIKELY): spike
        & round_trip
        & (z >= (limits.DAILY_SPIKE_Z if daily else limits.SPIKE_Z))
        & (size >= limits.SPIKE),
        ("split_step", Severity.UNLIKELY): step
        & ~adjusted
        & np.where(
            daily,
            overnight & (size >= limits.SPLIT) & (z >= limits.OVERNIGHT_SPLIT_Z) & ~crash,
            (size >= limits.COARSE_SPLIT) & (z >= limits.COARSE_SPLIT_Z) & ~rebounds,
        ),
        ("split_in_adjusted", Severity.UNLIKELY): step
        & adjusted
        & by_heading
        & overnight
        & (size >= limits.SPLIT)
        & whole_ratio
        & (z >= limits.ADJUSTED_SPLIT_Z),
    }
    ends = series.values[move.rows, move.previous], series.values[move.rows, move.columns]
    ticks = are_shares & (np.minimum(*ends) < limits.PENNY_PRICE) & (size < limits.WILD_MOVE)
    # A new listing can double from its first price, which may be the offer's.
    debut = move.previous == series.listed[0][move.rows]
    verdicts["split_step", Severity.UNLIKELY] &= ~(
        are_shares & debut & overnight & (move.size > 0) & (size < limits.WILD_MOVE)
    )
    for kind in verdicts:
        if kind[0] != "seam_step":
            verdicts[kind] &= ~ticks
    off_ratio = abs(abs(move.residual) - limits.THREE_FOR_TWO) > limits.THREE_FOR_TWO_Z * scale
    off_ratio &= move.size > -limits.THREE_FOR_TWO  # A larger fall may be 5 for 3, or 7 for 4.
    smallest = np.where(adjusted | (overnight & step & off_ratio), limits.SPLIT, limits.SMALL_SPLIT)
    striking = (size >= limits.WILD_MOVE) | ((z >= limits.STRIKING_Z) & (size >= smallest))
    striking |= overnight & (size >= limits.SPLIT)
    odd = striking | (z >= limits.LARGE_Z)
    moderate = daily & (size < limits.SPLIT) & (z < limits.CRASH_Z)
    with_market = _on_wild_days(move, level, daily) & (size < limits.WILD_MOVE)
    with_market &= moderate | _has_company(move)
    return _judged(series, move, verdicts, odd & ~with_market, striking, move.residual, data)


def _on_wild_days(move: moves.Moves, level: Array, daily: bool) -> Array:
    """Whether the whole market moved far with each move, by the index's log `level`."""
    sizes = np.nan_to_num(abs(np.diff(level, prepend=np.nan)))
    usual = 1.25 * sizes.sum() / max(np.count_nonzero(sizes), 1)  # As a standard deviation.
    wild = np.pad(sizes > limits.MARKET_WIDE_Z * usual, 1)
    near = wild[:-2] | wild[1:-1] | wild[2:] if daily else wild[1:-1]
    return np.asarray(near[move.columns])


def _has_company(move: moves.Moves) -> Array:
    """Whether several other stocks moved the same way at the same time, and nearly as far."""
    groups, size = 2 * move.columns + (move.size > 0), abs(move.size)
    order = np.lexsort((-size, groups))
    rank = groups[order].searchsorted(groups) + limits.COMPANY
    last = order[rank.clip(max=len(order) - 1)]
    enough = (rank < len(order)) & (groups[last] == groups)
    return np.asarray(enough & (size[last] >= limits.COMPANY_SHARE * size))


def of_index(series: SeriesSet, stocks: SeriesSet | None, data: Data) -> Oddities:
    """A move is measured by the index's own usual size. The stocks bear it out, or deny it."""
    seams = _seams(series)
    move = moves.find(series, _level(stocks, series), limits.LEAST_INDEX_MOVE, seams)
    size, z, spike = abs(move.size), abs(move.size) / move.scale, move.spike
    # What the stocks would have done, had the move been real; and their noise, over two legs less.
    expected = move.correlation * divide(move.reference_scale, move.scale) * move.size
    noise = move.reference_scale * np.sqrt(
        np.maximum(1 - move.correlation**2, limits.LEAST_UNEXPLAINED) / (1 + spike)
    )
    followed = divide(move.reference, expected)
    shortfall = divide(abs(expected) * (1 - followed), noise)
    real = (followed > limits.FOLLOWED) & (divide(abs(move.reference), noise) > limits.FOLLOWED_Z)
    denied = (followed < limits.DENIED) & (shortfall > limits.DENIED_Z)
    unreal = (~real & (z >= limits.UNCONFIRMED_Z)) | (denied & (z >= limits.INDEX_SPIKE_Z))
    verdicts = {
        ("spike", Severity.CANNOT_BE_REAL): spike & ((size >= limits.WILD_MOVE) | unreal),
        ("unit_step", Severity.CANNOT_BE_REAL): ~spike & (size > limits.UNIT_STEP),
        ("seam_step", Severity.UNLIKELY): ~spike
        & _at(move, seams, series)
        & (z >= limits.SEAM_Z)
        & ~real,
        ("index_step", Severity.UNLIKELY): ~spike & unreal & (size >= limits.SPLIT),
    }
    unfollowed = (followed < limits.FOLLOWED) & (shortfall > limits.FOLLOWED_Z)
    lasting = ((z >= limits.UNCONFIRMED_Z) & (size >= limits.INDEX_STEP)) | (
        unfollowed & (z >= limits.UNFOLLOWED_STEP_Z)
    )
    odd = ~real & np.where(
        spike,
        (z >= limits.INDEX_SPIKE_Z) | (unfollowed & (z >= limits.UNFOLLOWED_SPIKE_Z)),
        lasting,
    )
    striking = ~real & (size >= limits.SMALL_SPLIT)
    return _judged(series, move, verdicts, odd | striking, striking, move.size, data)


def _level(reference: SeriesSet | None, series: SeriesSet) -> Array:
    if reference is None or not reference.can_make(series.spacing):
        return np.full(len(series.dates), np.nan)
    return comoving.log_level(reference, series.dates)


def _seams(series: SeriesSet) -> Array:
    return np.array(
        [
            row * len(series.dates) + column
            for row, origin in enumerate(series.origins)
            for seam in origin.seams
            for column in np.flatnonzero(series.written == np.datetime64(seam))
        ],
        int,
    )


def _at(move: moves.Moves, cells: Array, series: SeriesSet) -> Array:
    return np.isin(move.rows * len(series.dates) + move.columns, cells)


def _judged(
    series: SeriesSet,
    move: moves.Moves,
    verdicts: dict[tuple[str, Severity], Array],
    odd: Array,
    striking: Array,
    error: Array,
    data: Data,
) -> Oddities:
    """The first verdict that fits each move. Returns hold no splits, so they are only flagged."""
    fits = [where & series.is_prices for where in verdicts.values()]
    could_be = np.where(move.spike, "odd_spike", "odd_step") if series.is_prices else "odd_return"
    code = np.select(fits, [name for name, _ in verdicts], could_be).astype(object)
    severity = np.select(fits, [int(level) for _, level in verdicts], int(Severity.COULD_BE_REAL))
    kept = odd | (severity > Severity.COULD_BE_REAL)
    for row, name in enumerate(series.names if data.accept else ()):
        for day in data.accept.get(name, ()):
            kept &= ~((move.rows == row) & (day == "all" or series.on(day)[move.columns]))
    judged = Oddities(
        move.rows, move.previous, move.columns, move.spike, error, severity, striking, code
    )
    return stacked([_known_to_source(series, data), take(judged, kept), _not_prices(series)])


def _known_to_source(series: SeriesSet, data: Data) -> Oddities:
    """Steps that a download's own splits and payouts show to be wrong."""
    steps = [
        (row, *step, fault.code)
        for row, origin in enumerate(series.origins)
        for fault in origin.faults
        if (step := _step_of(series, row, fault, data))
    ]
    rows, previous, columns = np.array([each[:3] for each in steps], int).reshape(-1, 3).T
    yes, severity = np.ones(len(rows), bool), np.full(len(rows), int(Severity.CANNOT_BE_REAL))
    code = np.array([each[3] for each in steps], object)
    return Oddities(rows, previous, columns, ~yes, np.zeros(len(rows)), severity, yes, code)


def _not_prices(series: SeriesSet) -> Oddities:
    rows = columns = np.zeros(0, int)
    if series.is_prices and series.values.size:
        values = series.values
        if not 0 < np.fmin.reduce(values, axis=None) <= np.fmax.reduce(values, axis=None) < np.inf:
            rows, columns = np.nonzero((values <= 0) | (values == np.inf))
    yes, severity = np.ones(len(rows), bool), np.full(len(rows), int(Severity.CANNOT_BE_REAL))
    code = np.full(len(rows), "not_a_price", object)
    return Oddities(rows, columns, columns, yes, np.zeros(len(rows)), severity, yes, code)


def as_notice(series: SeriesSet, odd: Oddities, position: int) -> Notice:
    row, column = odd.rows[position], odd.columns[position]
    name, date, code = series.names[row], str(series.written[column]), odd.code[position]
    faults: tuple[Notice, ...] = series.origins[row].faults
    if known := [f for f in faults if f.code == code and f.values["date"] <= date]:
        return known[-1]
    before, after = series.values[row, [odd.previous[position], column]].tolist()
    if not series.is_prices:
        return notice(code, name, date=date, simple_return=float(np.expm1(after)))
    if code == "not_a_price":
        return notice(code, name, date=date, price=after)
    # The day's own move blurs a split's ratio, so the nearest usual one is proposed.
    large = max(before / after, after / before)
    usual = 1.5 if large < 1.75 else round(large) if large < 12 else float(f"{large:.1g}")
    ratio = usual if before > after else 1 / usual
    return notice(code, name, date=date, before=before, after=after, ratio=ratio)


def _step_of(series: SeriesSet, row: int, fault: Notice, data: Data) -> tuple[int, int] | None:
    """The columns of the prices on either side, unless `splits` gives the step's true ratio."""
    day = fault.values["date"]
    declared = (str(day_range(when)[0]) for when in data.splits.get(series.names[row], ()))
    if fault.code == "split_does_not_fit" and day in declared:
        return None
    priced = np.flatnonzero(~np.isnan(series.values[row]))
    at = int(series.written[priced].searchsorted(np.datetime64(day)))
    return (int(priced[at - 1]), int(priced[at])) if 0 < at < len(priced) else None


class Reach(NamedTuple):
    """For each odd price, the first and last period whose return rests on it, if it `counts`."""

    first: Array
    last: Array
    counts: Array


def reach(series: SeriesSet, odd: Oddities, periods: Periods, returns: Array) -> Reach:
    """`returns` are the set's own over `periods`."""
    first = periods.ends.searchsorted(series.dates[odd.columns])
    counts = first < len(periods)
    first = np.minimum(first, len(periods) - 1)
    counts &= odd.alone | ~np.isnan(returns[odd.rows, first])
    alone = np.flatnonzero(odd.alone & counts)
    rows, columns, period = odd.rows[alone], odd.columns[alone], first[alone]
    closes = series.dates[columns] >= periods.starts[period]
    left = series.dates.searchsorted(periods.ends[period], "right") - 1 - columns
    for later in range(1, left.max(initial=0) + 1):
        closes &= (later > left) | np.isnan(series.values[rows, columns + np.minimum(later, left)])
    counts[alone] = closes
    return Reach(first, first + odd.alone, counts)
