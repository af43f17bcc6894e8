"""What a sheet's author worked out from the prices, such as returns. These are not stocks."""

import numpy as np

from marketmodel.core.arrays import Array

_MOST_CELLS = 1_000_000  # In a larger table, the first rows tell.
_FEWEST_ROWS = 6
_OFTEN = 0.15  # The share of rows. Returns change sign in about half of them.
_CLOSELY = 0.95  # A correlation that allows for rounding, and for a rate taken off.
_EXACTLY = 1 - 1e-6  # Two funds on one index are further apart.
_WILD_STEP = 0.5  # A usual step in logs that no price has, and squared returns do.


def are_returns(values: Array) -> Array:
    """Which of (columns, rows) are too often negative to be prices."""
    return np.asarray((values < 0).sum(axis=1) > _OFTEN * np.isfinite(values).sum(axis=1))


def is_count(values: Array) -> bool:
    """As a column of row numbers, years or months is: whole, and rising by 1 or starting again."""
    steps = np.diff(values[np.isfinite(values)])
    is_whole = len(steps) >= _FEWEST_ROWS and not (np.nan_to_num(values) % 1).any()
    return bool(is_whole and np.mean(abs(steps) > 1) < _OFTEN)


@np.errstate(all="ignore")
def find(values: Array) -> Array:
    """Which of (columns, rows) are workings: none, unless one holds returns beside prices.

    They may be simple, logs or ratios, in percent, cumulative, or the wrong way round.
    """
    values = values[:, : _MOST_CELLS // len(values)]
    counts = np.isfinite(values).sum(axis=1)

    def crosses(level: float, share: float = _OFTEN) -> Array:
        below = values < level
        return np.asarray((below[:, 1:] != below[:, :-1]).sum(axis=1) > share * counts)

    is_signed = are_returns(values)
    suspects = is_signed | crosses(1)
    workings = np.zeros(len(values), bool)
    if suspects.all() or not suspects.any():
        return workings
    steps = np.diff(np.log(np.where(values > 0, values, np.nan)))
    own, moves = values[suspects], steps[~suspects]
    uncumulated = np.where(is_signed[suspects, None], np.diff(own), np.nan)
    for returns in (own[:, 1:], own[:, :-1], uncumulated):
        for form in (moves, np.expm1(moves), np.expm1(-moves)):
            workings[suspects] |= (abs(_correlations(returns, form)) > _CLOSELY).any(axis=1)
    # Returns in another order, or of other periods, match no column. Two prices show what they are.
    are_prices = [np.fmin.reduce(own) > 1 and not is_count(own) for own in values[~suspects]]
    if not (workings.any() or (sum(are_prices) > 1 and crosses(0, 2 * _OFTEN).any())):
        return workings
    is_wild = 2 * (abs(steps) > _WILD_STEP).sum(axis=1) > counts
    return np.asarray(workings | crosses(0) | is_wild)


@np.errstate(all="ignore")
def restates(column: Array, prices: Array) -> bool:
    """Whether it is one of (columns, rows) rescaled, as a rebased price is, in logs or lagged."""
    known = np.isfinite(column)
    steps, prices = np.diff(column[known])[None], prices[:, known]
    moves = np.diff(np.vstack([prices, np.log(prices)]))
    pairs = (steps, moves), (steps[:, 1:], moves[:, :-1]), (steps[:, :-1], moves[:, 1:])
    return any((_correlations(*pair) > _EXACTLY).any() for pair in pairs)


def _correlations(one: Array, other: Array) -> Array:
    """Of each row of one with each of the other, over the cells that both have."""
    has_x, has_y = np.isfinite(one).astype(float), np.isfinite(other).astype(float).T
    x, y = np.where(has_x, one, 0), np.where(has_y, other.T, 0)
    n, sum_x, sum_y = has_x @ has_y, x @ has_y, has_x @ y
    spread = (n * (x**2 @ has_y) - sum_x**2) * (n * (has_x @ y**2) - sum_y**2)
    is_defined = (n >= _FEWEST_ROWS) & (spread > 0)
    return np.where(is_defined, (n * (x @ y) - sum_x * sum_y) / np.sqrt(spread), 0)
