"""Each large move between neighbouring values, measured against the series' own volatility and
what a reference series did at the time.
"""

from dataclasses import dataclass, replace

import numpy as np

from marketmodel.core.arrays import Array, blocks, divide, on_threads, stacked, take
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare.periods import DAY
from marketmodel.data.prepare.series import SeriesSet, row_counts

_AROUND = 30  # Moves on each side that show the usual size of one,
_NEAR = 6  # and that show a turbulent spell.
_PRIOR_MOVES = 5  # The weight that pulls a slope from few moves towards 1.
_NORMAL_QUANTILES = {0.5: 0.6745, 0.75: 1.1503}  # Of a standard normal value's size.
_USUAL_DAYS = {"daily": 4, "weekly": 7, "monthly": 31}


@dataclass(frozen=True)
class Moves:
    """One entry a move. A spike is a move that the next one takes back; its size is both legs'."""

    rows: Array
    previous: Array  # The column of the value before.
    columns: Array
    at_seam: Array  # One file ends and the next begins.
    spike: Array
    size: Array  # The log move.
    back: Array  # The next move; for a spike, what is left after both legs.
    scale: Array  # The series' usual move at that time.
    residual: Array  # The size, less what the reference explains.
    residual_back: Array
    residual_scale: Array
    reference: Array  # The reference's own move, over a spike's two legs their mean; or NaN.
    reference_scale: Array
    correlation: Array  # With the reference, around the move.


def find(series: SeriesSet, level: Array, least: float) -> Moves:
    """The moves of at least `least` that stand out, and any at a seam.

    `level` is the reference's, in logs, by column.
    """
    pieces = list(blocks(len(series.names), len(series.dates), 400_000))
    return stacked(on_threads(lambda rows: _in_block(series, rows, level, least), pieces))


def _in_block(series: SeriesSet, rows: slice, level: Array, least: float) -> Moves:
    """The block's values are strung together without their blanks, as `cells`."""
    values = series.values[rows]
    good = (values > 0) & (values < np.inf) if series.is_prices else np.isfinite(values)
    cells = np.flatnonzero(good)
    edges = cells.searchsorted(np.arange(len(values) + 1) * values.shape[1])
    known, starts = values.ravel()[cells], edges[:-1][edges[:-1] < edges[1:]]
    if series.is_prices:
        with np.errstate(all="ignore"):
            known[1:] = known[1:] / known[:-1]
            moves = np.log(known, dtype=np.float32)
        np.clip(moves, -80, 80, out=moves)
    else:
        moves = known.astype(np.float32)
    moves[starts] = 0
    sizes = np.abs(moves)
    at = np.flatnonzero(sizes >= least)
    if len(at):
        usual = np.add.reduceat(sizes, starts) / np.diff(starts, append=len(moves))
        own = usual[starts.searchsorted(at, "right") - 1]
        at = at[sizes[at] >= np.minimum(limits.STANDS_OUT * own, limits.ALWAYS_MEASURED)]
    seams = [
        row * len(series.dates) + column
        for row, origin in enumerate(series.origins[rows])
        for seam in origin.seams
        for column in np.flatnonzero(series.written == np.datetime64(seam)).tolist()
    ]
    if seams:
        at = np.union1d(at, np.setdiff1d(np.flatnonzero(np.isin(cells, seams)), starts))
    large = _in_context(series, moves, cells, edges, at, level, seams)
    return replace(large, rows=large.rows + rows.start)


def _in_context(
    series: SeriesSet,
    moves: Array,
    cells: Array,
    edges: Array,
    at: Array,
    level: Array,
    seams: list[int],
) -> Moves:
    """Hold the moves `at` against those around them. `edges` part one series from the next."""
    width = max(len(series.dates), 1)
    rows = cells[at] // width
    around = at[:, None] + np.arange(-_AROUND - 1, _AROUND + 1)
    inside = (around[:, :-1] >= edges[rows, None]) & (around[:, 1:] < edges[rows + 1, None])
    around = around.clip(0, max(len(moves) - 1, 0))
    columns = (cells[around] - rows[:, None] * width).clip(0, width - 1)
    y = moves[around[:, 1:]] * inside
    x = np.diff(level.astype(np.float32)[columns])
    has_x = inside & ~np.isnan(x)
    x = np.where(has_x, x, np.float32(0))

    others = inside.copy()
    others[:, _AROUND - 1 : _AROUND + 2] = False
    others &= y != 0  # Days without a trade say nothing of how far a trade moves the price.
    y_scale, x_scale = _scale(y, others), _scale(x, others & has_x)
    slope, correlation = _slope(y, x, others & has_x, y_scale, x_scale)
    e = y - slope[:, None].astype(np.float32) * x
    near = slice(_AROUND - _NEAR, _AROUND + _NEAR + 1)
    days = (series.dates[columns[:, _AROUND + 1]] - series.dates[columns[:, _AROUND]]) / DAY
    longer = np.sqrt(np.maximum(days / _USUAL_DAYS.get(series.spacing, 92), 1))
    least = limits.LEAST_SCALE.get(series.spacing, limits.LEAST_COARSE_SCALE)

    def local(values: Array, wide: Array) -> Array:
        narrow = _scale(values[:, near], others[:, near], 0.5)
        return np.asarray(np.fmax(np.fmax(wide, narrow), least) * longer)

    # A move may be a spike's second leg. It is then told from its first.
    before, own, after = (y[:, _AROUND + offset] for offset in (-1, 0, 1))
    second = _undoes(before, own) & (abs(before + own) < abs(own + after)) & series.is_prices
    spike = (second | _undoes(own, after)) & series.is_prices
    each, leg = np.arange(len(at)), _AROUND - second

    def legs(values: Array) -> Array:
        first, following = values[each, leg], values[each, leg + 1]
        return np.asarray(np.where(spike, (first - following) / 2, first))

    large = Moves(
        rows=rows,
        previous=columns[each, leg],
        columns=columns[each, leg + 1],
        at_seam=np.isin(rows * width + columns[each, leg + 1], seams),
        spike=spike,
        size=legs(y),
        back=np.where(spike, y[each, leg] + y[each, leg + 1], after),
        scale=local(y, y_scale),
        residual=legs(e),
        residual_back=np.where(spike, e[each, leg] + e[each, leg + 1], e[each, leg + 1]),
        residual_scale=local(e, _scale(e, others)),
        reference=np.where(has_x[each, leg], legs(x), np.nan),
        reference_scale=x_scale,
        correlation=correlation,
    )
    return take(large, np.unique(rows * width + large.columns, return_index=True)[1])


def _undoes(first: Array, second: Array) -> Array:
    larger = np.maximum(abs(first), abs(second))
    left_of_small = np.minimum(limits.SPIKE, limits.SMALL_SPIKE_LEFT * larger)
    most_left = np.maximum(left_of_small, limits.ROUND_TRIP_SHARE * larger)
    return np.asarray((first * second < 0) & (abs(first + second) <= most_left))


def _scale(values: Array, used: Array, share: float = 0.75) -> Array:
    """A standard deviation from a quantile of the sizes, which a few wild ones do not move."""
    sizes, counts = np.where(used, np.abs(values), np.float32(np.inf)), row_counts(used)
    sizes.sort(axis=1)
    quantile = sizes[np.arange(len(sizes)), (counts * share).astype(int)]
    return np.where(counts > 2, quantile / _NORMAL_QUANTILES[share], np.nan)


def _slope(y: Array, x: Array, used: Array, y_scale: Array, x_scale: Array) -> tuple[Array, Array]:
    """Of the series on the reference; and their correlation."""

    def clipped(values: Array, scale: Array) -> Array:
        bound = 3 * np.nan_to_num(scale)[:, None].astype(np.float32)
        return np.asarray(values.clip(-bound, bound) * used)

    y, x = clipped(y, y_scale), clipped(x, x_scale)
    xy, xx, prior = np.vecdot(x, y), np.vecdot(x, x), _PRIOR_MOVES * x_scale**2
    slope = np.nan_to_num(divide(xy + prior, xx + prior))
    return slope, np.nan_to_num(divide(xy, np.sqrt(xx * np.vecdot(y, y))))
