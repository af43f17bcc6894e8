"""Array types, and work on many series in pieces. Series are rows; periods are columns."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Columns: TypeAlias = dict[str, Array]
"""Named results whose first axis runs over the same series."""

EPSILON = float(np.finfo(float).eps)


def blocks(series: int, periods: int, cells: int) -> Iterator[slice]:
    """Runs of series with about `cells` values each; one empty run if there are no series."""
    step = max(1, cells // max(periods, 1))
    return (slice(start, start + step) for start in range(0, max(series, 1), step))


def in_blocks(measure: Callable[[Array], Columns], values: Array, cells: int = 200_000) -> Columns:
    """Apply `measure` to a few series at a time, so that its temporaries stay small."""
    parts = [measure(values[rows]) for rows in blocks(len(values), values.shape[1], cells)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def entry(columns: Columns, row: int) -> dict[str, Any]:
    """One series' value in each column."""
    return {name: values[row] for name, values in columns.items()}


def divide(top: Array | float, bottom: Array | float) -> Array:
    """A quotient that is NaN, never infinite, where the divisor is zero."""
    return np.asarray(top / np.where(np.equal(bottom, 0), np.nan, bottom))


def shifted(values: Array, periods: int) -> Array:
    """Each value moved `periods` later (earlier if negative), with NaN where none arrives."""
    moved = np.roll(values, periods, axis=-1)
    moved[..., slice(None, periods) if periods >= 0 else slice(periods, None)] = np.nan
    return moved


def row_means(values: Array, used: Array) -> Array:
    return divide(np.where(used, values, 0.0).sum(axis=-1), used.sum(axis=-1))


def runs(codes: Array) -> tuple[Array, Array, Array]:
    """Row, first column and last column of every run of one non-zero code."""
    padded = np.pad(codes, ((0, 0), (1, 1)))
    marked = codes != 0
    rows, first = np.nonzero(marked & (codes != padded[:, :-2]))
    return rows, first, np.nonzero(marked & (codes != padded[:, 2:]))[1]
