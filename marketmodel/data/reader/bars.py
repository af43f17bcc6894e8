"""Open, high, low and close, recognised by their numbers when their headings are not known."""

from itertools import permutations
from typing import NamedTuple

import numpy as np

from marketmodel.core.arrays import Array

_FEWEST_ROWS = 12
_LEAST_RENEWAL = 0.9  # A series' steps over its spread: 1.4 for noise, less for a random walk.
_WIDEST_RANGE = 4  # A bar's usual height, in usual moves from one bar to the next.
_NEARLY_ALWAYS, _MOSTLY = 0.95, 0.6  # Shares of the rows.
_NO_STEP = 0.01  # Of a usual move; less is rounding.
_CLEARLY_NEARER, _NO_FARTHER = 0.7, 1.1


class Bar(NamedTuple):
    columns: list[int]
    close: int | None
    """None if it is not clear."""


def find(prices: Array) -> Bar | None:
    """Among (columns, rows) prices in order of time."""
    logs = np.log(np.where(prices > 0, prices, np.nan))
    for left in range(len(logs) - 1):  # Every export has its high and its low side by side.
        for high, low in ((left, left + 1), (left + 1, left)):
            rows = logs[:, ~np.isnan(logs[high] + logs[low])]
            if rows.shape[1] < _FEWEST_ROWS:
                continue
            inside = ((rows <= rows[high]) & (rows >= rows[low])).mean(axis=1) > _NEARLY_ALWAYS
            inner = [
                column
                for column in np.flatnonzero(inside).tolist()
                if column not in (high, low)
                and not any(_wanders(rows[column] - rows[edge]) for edge in (high, low))
            ]
            move = np.mean(abs(np.diff(rows[high])))
            height = np.median(rows[high] - rows[low])
            if len(inner) >= 2 and height < _WIDEST_RANGE * move:
                bar = sorted([high, low, *inner])
                # A fund has one price a day, under all four headings.
                is_flat = not np.ptp(rows[bar], axis=0).any()
                close = bar[3] if is_flat else _close(rows, inner, high, low)
                return Bar(bar, None if close is None else _or_adjusted(rows, close, move))
    return None


def _wanders(gap: Array) -> bool:
    """As the gap between two securities does. Within a bar it is new in each row."""
    return bool(np.nanstd(np.diff(gap)) < _LEAST_RENEWAL * np.nanstd(gap) - 1e-9)


def _or_adjusted(logs: Array, close: int, move: float) -> int:
    """An adjusted close comes next, and differs by a factor that seldom changes."""
    steps = abs(np.diff(logs[close + 1 : close + 2] - logs[close]))
    return close + int(steps.size > 0 and np.mean(steps < move * _NO_STEP) > _MOSTLY)


def _close(logs: Array, inner: list[int], high: int, low: int) -> int | None:
    """A bar opens near the close before it. Where that hardly shows, the usual order tells."""
    gaps = {
        (opens, closes): np.nanmean(abs(logs[opens, 1:] - logs[closes, :-1]))
        for opens, closes in permutations(inner, 2)
    }
    opens, closes = min(gaps, key=gaps.__getitem__)
    if gaps[opens, closes] < _CLEARLY_NEARER * gaps[closes, opens]:
        return closes
    opens, closes = high - 1, low + 1
    is_usual = low == high + 1 and (opens, closes) in gaps
    return closes if is_usual and gaps[opens, closes] < _NO_FARTHER * gaps[closes, opens] else None
