"""Prices that may be wrong: spikes, splits, changes of unit, stale runs, dates out of step."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marketmodel.arrays import Array, divide, runs, shifted
from marketmodel.config.data import Data
from marketmodel.prepare.tracks import Track, day_list, setting
from marketmodel.records.returns import Periods
from marketmodel.text import quoted

COULD_BE_SPLIT = 1.4
DAILY_SPLIT = 1.8
SPIKE = 5.0
CHANGE_OF_UNIT = 50.0
BACK_WITHIN = 0.25
_ROUNDING = 1 - 1e-12  # 18 / 10 is a move of 1.8 times, whatever its last bit says.
_WITHIN_ONE_RETURN = 40  # Days. A move over a longer halt is in no return.
_STALE_PRICES = {"daily": 10, "weekly": 5, "monthly": 4}
_LAG_PERIODS = 24


class Step(NamedTuple):
    series: str
    date: str
    before: float
    after: float
    period: int


class Unchanged(NamedTuple):
    prices: int
    first: str
    last: str


class Fault(NamedTuple):
    series: str
    first: int  # The first and last period whose return it spoils.
    last: int
    message: str


@dataclass(frozen=True)
class Moves:
    """Every move of COULD_BE_SPLIT times or more between neighbouring prices of a track."""

    track: Track
    rows: Array
    previous: Array  # column of the price before
    columns: Array
    factor: Array  # above 1, for falls too
    returns_at_once: Array  # the next price is back near the one before
    lasting: Array
    invalid: tuple[Array, ...]  # rows and columns of prices that are not positive and finite


def find_moves(track: Track, corrections: Data) -> Moves:
    values, width = track.values, max(len(track.dates), 1)
    good = (values > 0) & (values < np.inf)
    cells = np.flatnonzero(good)
    prices = values.ravel()[cells]
    ratios = prices[1:] / prices[:-1]
    large = (ratios >= COULD_BE_SPLIT * _ROUNDING) | (ratios * _ROUNDING <= 1 / COULD_BE_SPLIT)
    at = np.flatnonzero(large) + 1
    at = at[cells[at] // width == cells[at - 1] // width]
    rows, following = cells[at] // width, np.minimum(at + 1, len(cells) - 1)
    back = np.abs(prices[following] / prices[at - 1] - 1) <= BACK_WITHIN
    back &= cells[following] // width == rows
    # Neither leg of a one-price excursion is a lasting step.
    excursion = back & ~np.isin(at - 1, at[back])
    lasting = ~excursion & ~np.isin(at - 1, at[excursion])

    columns, open_to_doubt = cells[at] % width, np.ones(len(at), bool)
    for row, name in enumerate(track.names if corrections.accept else ()):
        for day in corrections.accept.get(name, ()):
            open_to_doubt &= ~((rows == row) & (day == "all" or track.on(day)[columns]))
    factor = np.maximum(ratios[at - 1], 1 / ratios[at - 1]) / _ROUNDING
    kept = (
        part[open_to_doubt]
        for part in (rows, cells[at - 1] % width, columns, factor, back, lasting)
    )
    rows, previous, columns, factor, back, lasting = kept
    invalid = np.divmod(np.flatnonzero(~good & ~np.isnan(values)), width)
    return Moves(track, rows, previous, columns, factor, back, lasting, invalid)


def judge(moves: Moves, periods: Periods, closes: Array) -> tuple[list[Fault], list[Step]]:
    """Sort the moves into faults, and steps that stay in. `closes` is the sampled columns."""
    track = moves.track
    period_of = periods.ends.searchsorted(track.dates)

    def sampled(rows: Array, columns: Array) -> Array:
        return np.asarray(closes[rows, np.minimum(period_of[columns], len(periods) - 1)] == columns)

    faults = []
    for row, column in np.transpose(moves.invalid)[sampled(*moves.invalid)]:
        name, day, period = track.names[row], track.written[column], int(period_of[column])
        message = (
            f"{name} has a price of {track.values[row, column]:g} on {day}; prices are positive "
            "and finite. Correct it, or leave it out with "
            f"{setting('ignore', name, day_list(day))}"
        )
        faults.append(Fault(name, period, period + 1, message))

    unadjusted = np.array([not origin.adjusted for origin in track.origins])[moves.rows]
    days_apart = (track.dates[moves.columns] - track.dates[moves.previous]).astype(int)
    daily = (track.spacing == "daily") & (days_apart <= _WITHIN_ONE_RETURN)
    excursion = moves.returns_at_once & sampled(moves.rows, moves.columns)
    spike = excursion & (moves.factor >= SPIKE)
    overnight = daily & (moves.factor >= DAILY_SPLIT)
    wrong = spike | (
        moves.lasting & ((moves.factor * _ROUNDING**2 > CHANGE_OF_UNIT) | (overnight & unadjusted))
    )
    doubtful = (moves.lasting & (unadjusted | (moves.factor >= SPIKE))) | (excursion & overnight)

    steps = []
    chosen = np.flatnonzero((wrong | doubtful) & (period_of[moves.columns] < len(periods)))
    rows, columns = moves.rows[chosen], moves.columns[chosen]
    for i, row, day, before, after, period in zip(
        chosen.tolist(),
        rows.tolist(),
        track.written[columns].astype(str).tolist(),
        track.values[rows, moves.previous[chosen]].tolist(),
        track.values[rows, columns].tolist(),
        period_of[columns].tolist(),
        strict=True,
    ):
        step = Step(track.names[row], day, before, after, period)
        if wrong[i]:
            message = _spike(step) if spike[i] else _lasting_step(step)
            faults.append(Fault(step.series, period, period + bool(spike[i]), message))
        else:
            steps.append(step)
    return faults, steps


def _spike(step: Step) -> str:
    name, days = step.series, day_list(step.date)
    return (
        f"{name} spikes from {step.before:g} to {step.after:g} on {step.date} and comes straight "
        f"back. Leave that price out with {setting('ignore', name, days)}, or, if it is real, "
        f"set {setting('accept', name, days)}"
    )


def _lasting_step(step: Step) -> str:
    name, ratio = step.series, step.before / step.after
    large = max(ratio, 1 / ratio)
    # The day's own move blurs the ratio, so the nearest usual one is proposed.
    usual = round(large) if large < 12 else float(f"{large:.1g}")
    split = f"{{ {quoted(step.date)} = {usual if ratio > 1 else 1 / usual:.10g} }}"
    adjusted = "" if large > CHANGE_OF_UNIT else ", or adjusted = true for the file"
    return (
        f"{name} goes from {step.before:g} to {step.after:g} on {step.date}. If that is a split or "
        f"a change of unit, declare its true ratio: {setting('splits', name, split)}. If the move "
        f"is real, set {setting('accept', name, day_list(step.date))}{adjusted}."
    )


def unchanged_runs(track: Track, window: Periods) -> Iterator[tuple[str, Unchanged]]:
    """Long runs of one price inside the window, the longest of each series last."""
    inside = slice(
        track.dates.searchsorted(window.starts[0]),
        track.dates.searchsorted(window.ends[-1], "right"),
    )
    values, written = track.values[:, inside], track.written[inside]
    same = values[:, 1:] == (values[:, :-1] if track.is_prices else 0)
    suspects = np.flatnonzero(np.count_nonzero(same, axis=1) > 2)
    rows, first, last = runs(same[suspects])
    prices = last - first + 2
    long = np.flatnonzero(prices >= _STALE_PRICES.get(track.spacing, 4))
    for i in long[np.argsort(prices[long], kind="stable")]:
        run = Unchanged(int(prices[i]), str(written[first[i]]), str(written[last[i] + 1]))
        yield track.names[suspects[rows[i]]], run


def out_of_step(names: list[str], stocks: Array, index: Array, unit: str) -> dict[str, str]:
    """Stocks that follow the index far better one period off than on time."""
    present = ~np.isnan(stocks)
    y, seen = np.where(present, stocks, 0.0), present.astype(float)

    def correlation(lag: int) -> Array:
        moved = shifted(index, lag)
        has, x = (~np.isnan(moved)).astype(float), np.nan_to_num(moved)
        n, sx, sy = seen @ has, seen @ x, y @ has
        spread = (n * (seen @ x**2) - sx**2) * (n * (y**2 @ has) - sy**2)
        return divide(n * (y @ x) - sx * sy, np.sqrt(np.maximum(spread, 0)))

    on_time, late, early = correlation(0), correlation(1), correlation(-1)
    off = np.fmax(late, early)
    enough = (present & ~np.isnan(index)).sum(axis=1) >= _LAG_PERIODS
    failures = {}
    for i in np.flatnonzero(enough & (off > 0.5) & (off > 2 * on_time)):
        name, side = names[i], "late" if late[i] == off[i] else "early"
        failures[name] = (
            f"{name} moves with the index one {unit} {side} (correlation {off[i]:.2f}, against "
            f"{on_time[i]:.2f} on time), so their dates do not mean the same. A file of true "
            'first-of-month prices needs dated = "day"; markets that close hours apart need a '
            "longer frequency. If the dates are right, set " + setting("accept", name, '"all"')
        )
    return failures
