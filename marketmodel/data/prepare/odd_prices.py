"""Which prices are odd, and whether each could be real."""

from dataclasses import dataclass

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
class OddPrices:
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
) -> OddPrices:
    """A move is measured by what the index does not explain, in units of its usual size."""
    level = _level(index, series)
    move = moves.find(series, level, limits.LEAST_STOCK_MOVE)
    # On the market's wild days, stocks part from it by more too.
    turbulence = np.fmax(divide(abs(move.reference), limits.WILD_DAY_Z * move.reference_scale), 1)
    scale, size = move.residual_scale * turbulence, abs(move.size)
    z, spike, step = abs(move.residual) / scale, move.spike, ~move.spike
    adjusted = np.array([bool(origin.adjusted) for origin in series.origins])[move.rows]
    headed_so = np.array(["adj" in origin.column.casefold() for origin in series.origins])
    by_heading = adjusted & headed_so[move.rows]
    apart = series.dates[move.columns] - series.dates[move.previous]
    daily = series.spacing == "daily"
    overnight = daily & (apart <= limits.LONGEST_OVERNIGHT)

    round_trip = abs(move.residual_back) <= np.minimum(
        limits.ROUND_TRIP_Z * scale, limits.ROUND_TRIP_SHARE * size
    )
    crash = (turbulence > limits.CRASH_TURBULENCE) & (move.reference * move.size > 0)
    crash &= z < limits.CRASH_Z
    rebounds = -move.back * np.sign(move.size) > limits.REBOUND * size
    ratio = np.exp(abs(move.residual).clip(max=10))
    whole_ratio = abs(np.log(ratio / ratio.round())) <= limits.WHOLE_RATIO_Z * scale
    ends = series.values[move.rows, move.previous], series.values[move.rows, move.columns]
    wild = size >= limits.WILD_MOVE
    ticks = are_shares & (np.minimum(*ends) < limits.PENNY_PRICE) & ~wild
    # A new listing can double from its first price, which may be the offer's.
    debut = are_shares & (move.previous == series.listed[0][move.rows]) & (move.size > 0) & ~wild
    doubles_overnight = overnight & (size >= limits.SPLIT)
    if daily:
        like_a_split = doubles_overnight & (z >= limits.OVERNIGHT_SPLIT_Z) & ~crash & ~debut
    else:
        like_a_split = (size >= limits.COARSE_SPLIT) & (z >= limits.COARSE_SPLIT_Z) & ~rebounds
    plain_split = doubles_overnight & whole_ratio & (z >= limits.ADJUSTED_SPLIT_Z)
    typo = round_trip & (size >= limits.SPIKE)
    typo &= z >= (limits.DAILY_SPIKE_Z if daily else limits.SPIKE_Z)
    rescaled = move.at_seam & (z >= limits.SEAM_Z) & (size >= limits.SEAM_STEP)
    verdicts = [
        ("spike", Severity.CANNOT_BE_REAL, spike & wild),
        ("unit_step", Severity.CANNOT_BE_REAL, step & (size > limits.UNIT_STEP)),
        ("seam_step", Severity.UNLIKELY, step & rescaled),
        ("spike", Severity.UNLIKELY, spike & typo & ~ticks),
        ("split_step", Severity.UNLIKELY, step & like_a_split & ~adjusted & ~ticks),
        ("split_in_adjusted", Severity.UNLIKELY, step & plain_split & by_heading & ~ticks),
    ]
    off_ratio = abs(abs(move.residual) - limits.THREE_FOR_TWO) > limits.THREE_FOR_TWO_Z * scale
    off_ratio &= move.size > -limits.THREE_FOR_TWO  # A larger fall may be 5 for 3, or 7 for 4.
    smallest = np.where(adjusted | (overnight & step & off_ratio), limits.SPLIT, limits.SMALL_SPLIT)
    striking = wild | doubles_overnight | ((z >= limits.STRIKING_Z) & (size >= smallest))
    odd = striking | (z >= limits.LARGE_Z)
    moderate = daily & (size < limits.SPLIT) & (z < limits.CRASH_Z)
    with_market = _on_wild_days(move, level, daily) & ~wild & (moderate | _has_company(move))
    return _classified(series, move, verdicts, odd & ~with_market, striking, move.residual, data)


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


def of_index(series: SeriesSet, stocks: SeriesSet | None, data: Data) -> OddPrices:
    """A move is measured by the index's own usual size. The stocks bear it out, or deny it."""
    move = moves.find(series, _level(stocks, series), limits.LEAST_INDEX_MOVE)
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
    verdicts = [
        ("spike", Severity.CANNOT_BE_REAL, spike & ((size >= limits.WILD_MOVE) | unreal)),
        ("unit_step", Severity.CANNOT_BE_REAL, ~spike & (size > limits.UNIT_STEP)),
        ("seam_step", Severity.UNLIKELY, ~spike & move.at_seam & (z >= limits.SEAM_Z) & ~real),
        ("index_step", Severity.UNLIKELY, ~spike & unreal & (size >= limits.SPLIT)),
    ]
    unfollowed = (followed < limits.FOLLOWED) & (shortfall > limits.FOLLOWED_Z)
    odd_spike = (z >= limits.INDEX_SPIKE_Z) | (unfollowed & (z >= limits.UNFOLLOWED_SPIKE_Z))
    odd_step = (z >= limits.UNCONFIRMED_Z) & (size >= limits.INDEX_STEP)
    odd_step |= unfollowed & (z >= limits.UNFOLLOWED_STEP_Z)
    odd = ~real & np.where(spike, odd_spike, odd_step)
    striking = ~real & (size >= limits.SMALL_SPLIT)
    return _classified(series, move, verdicts, odd | striking, striking, move.size, data)


def _level(reference: SeriesSet | None, series: SeriesSet) -> Array:
    if reference is None or not reference.can_make(series.spacing):
        return np.full(len(series.dates), np.nan)
    return comoving.log_level(reference, series.dates)


def _classified(
    series: SeriesSet,
    move: moves.Moves,
    verdicts: list[tuple[str, Severity, Array]],
    odd: Array,
    striking: Array,
    error: Array,
    data: Data,
) -> OddPrices:
    """The first verdict that fits each move. Returns hold no splits, so they are only flagged."""
    codes, severities, fits = zip(
        *(verdicts if series.is_prices else ()),
        ("odd_spike", Severity.COULD_BE_REAL, move.spike),
        ("odd_step" if series.is_prices else "odd_return", Severity.COULD_BE_REAL, ~move.spike),
        strict=True,
    )
    first = np.argmax(fits, axis=0)
    code, severity = np.array(codes, object)[first], np.array(severities)[first]
    kept = odd | (severity > Severity.COULD_BE_REAL)
    for row, name in enumerate(series.names if data.accept else ()):
        for day in data.accept.get(name, ()):
            kept &= ~((move.rows == row) & (day == "all" or series.on(day)[move.columns]))
    odd_moves = OddPrices(
        move.rows, move.previous, move.columns, move.spike, error, severity, striking, code
    )
    return stacked([_known_to_source(series, data), take(odd_moves, kept), _not_prices(series)])


def _known_to_source(series: SeriesSet, data: Data) -> OddPrices:
    """Steps that a download's own splits and payouts show to be wrong."""
    cells, codes = [], []
    for row, (name, origin) in enumerate(zip(series.names, series.origins, strict=True)):
        for fault in origin.faults:
            day = fault.values["date"]
            declared = (str(day_range(when)[0]) for when in data.splits.get(name, ()))
            if fault.code == "split_does_not_fit" and day in declared:
                continue  # The config gives the step's true ratio.
            priced = np.flatnonzero(~np.isnan(series.values[row]))
            if 0 < (at := series.written[priced].searchsorted(np.datetime64(day))) < len(priced):
                cells.append((row, priced[at - 1], priced[at]))
                codes.append(fault.code)
    rows, previous, columns = np.array(cells, int).reshape(-1, 3).T
    return _impossible(rows, previous, columns, codes)


def _not_prices(series: SeriesSet) -> OddPrices:
    rows = columns = np.zeros(0, int)
    if series.is_prices and (values := series.values).size:
        lowest, highest = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
        if lowest <= 0 or highest == np.inf:
            rows, columns = np.nonzero((values <= 0) | (values == np.inf))
    return _impossible(rows, columns, columns, ["not_a_price"] * len(rows))


def _impossible(rows: Array, previous: Array, columns: Array, codes: list[str]) -> OddPrices:
    error, striking = np.zeros(len(rows)), np.ones(len(rows), bool)
    severity, code = np.full(len(rows), int(Severity.CANNOT_BE_REAL)), np.array(codes, object)
    return OddPrices(rows, previous, columns, previous == columns, error, severity, striking, code)


@dataclass(frozen=True)
class OddReturns:
    """Those of a set's odd prices on which some period's return rests."""

    series: SeriesSet
    prices: OddPrices
    rows: Array  # In the returns.
    first: Array  # The first and last period whose return rests on each.
    last: Array

    @property
    def dates(self) -> Array:
        return np.asarray(self.series.dates[self.prices.columns])

    @property
    def is_fault(self) -> Array:
        return np.asarray(self.prices.severity > Severity.COULD_BE_REAL)

    def notice(self, at: int) -> Notice:
        series, odd = self.series, self.prices
        row, column, code = odd.rows[at], odd.columns[at], odd.code[at]
        name, date = series.names[row], str(series.written[column])
        faults: tuple[Notice, ...] = series.origins[row].faults
        if known := [f for f in faults if f.code == code and f.values["date"] <= date]:
            return known[-1]
        before, after = series.values[row, [odd.previous[at], column]].tolist()
        if not series.is_prices:
            return notice(code, name, date=date, simple_return=float(np.expm1(after)))
        if code == "not_a_price":
            return notice(code, name, date=date, price=after)
        # The day's own move blurs a split's ratio, so the nearest usual one is proposed.
        large = max(before / after, after / before)
        usual = 1.5 if large < 1.75 else round(large) if large < 12 else float(f"{large:.1g}")
        ratio = usual if before > after else 1 / usual
        return notice(code, name, date=date, before=before, after=after, ratio=ratio)


def in_returns(
    series: SeriesSet, odd: OddPrices, periods: Periods, returns: Array, rows: Array
) -> OddReturns:
    """The set's own `returns` over `periods` are in these `rows`."""
    first = periods.ends.searchsorted(series.dates[odd.columns])
    counts = first < len(periods)
    first = np.minimum(first, len(periods) - 1)
    counts &= odd.alone | ~np.isnan(returns[rows[odd.rows], first])
    alone = np.flatnonzero(odd.alone & counts)
    own, columns, period = odd.rows[alone], odd.columns[alone], first[alone]
    closes = series.dates[columns] >= periods.starts[period]
    left = series.dates.searchsorted(periods.ends[period], "right") - 1 - columns
    for later in range(1, left.max(initial=0) + 1):
        closes &= (later > left) | np.isnan(series.values[own, columns + np.minimum(later, left)])
    counts[alone] = closes
    odd, first = take(odd, counts), first[counts]
    return OddReturns(series, odd, rows[odd.rows], first, first + odd.alone)
