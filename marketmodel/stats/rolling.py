"""Least squares over a moving window, on the index and any further factors.

Each window's sums of products are built by adding alone. Nothing is ever subtracted from a running
sum, so an extreme value leaves no trace once it is out of the window.

`_add` makes the products, and `_solve` the estimates from their sums. numpy runs them on all
periods at once, so that each of their numbers is an array. numba, where it is installed, compiles
them for one period.
"""

import itertools
from functools import cache
from typing import Any

import numpy as np

from marketmodel.core.arrays import Array, Columns, blocks, on_threads, span

OUTPUTS = ("alpha", "beta", "beta_se", "r2")
_FLAT = 1e-12  # The share of Σx² that rounding can leave when x adds nothing to the other terms.
_LARGE = 500_000
_HUGE = 50_000_000  # Cells times regressors, at which compiling pays for itself within one call.
_CACHED_CELLS = 50_000  # So that the sums of a block stay in the processor's cache.
_THREAD_CELLS = 1_000_000
_large_calls = itertools.count()


def rolling(
    y: Array,
    x: Array,
    window: int,
    minimum: int,
    while_listed: bool = False,
    beta_only: bool = False,
) -> Columns:
    """(m, n) estimates for the window that ends at each period; NaN under `minimum` full rows.

    `x` is (n,), or (n, k) with the index first. Then "loadings" is (k - 1, m, n), the slopes on the
    other columns. `while_listed` also leaves NaN after each series' last full row.
    """
    x = x.reshape(len(x), -1)
    factors, names = x.shape[1] - 1, ("beta",) if beta_only else ("beta", "alpha", "beta_se", "r2")
    out = np.empty((factors + len(names), *y.shape))
    # The index is eliminated last, which leaves its standard error at hand.
    x = np.where(np.isnan(x).any(axis=1), np.nan, np.roll(x.T, -1, axis=0))
    x_centres = _centres(x)
    x = np.ascontiguousarray(x - x_centres[:, None])
    # Compiling takes a second or two: worth it only for huge work, or large work that repeats.
    size = 0 if beta_only else y.size * len(x)
    compile_it = size >= _HUGE or (size >= _LARGE and next(_large_calls) > 0)
    kernel = (compile_it and _compiled()) or _all_at_once
    windows = min(window, y.shape[1]), max(minimum, len(x) + 2), while_listed

    def fill(rows: slice) -> None:
        block = np.ascontiguousarray(y[rows]).view()
        block.flags.writeable = False  # One type of argument, so one compilation.
        kernel(block, x, _centres(block), tuple(x_centres), *windows, tuple(out[:, rows]))

    on_threads(fill, list(blocks(len(y), y.shape[1], _THREAD_CELLS)) if y.size else [], fewest=2)
    estimates = dict(zip(names, out[factors:], strict=True))
    loadings = {"loadings": out[:factors]} if factors else {}
    return {name: estimates[name] for name in OUTPUTS if name in names} | loadings


def after_the_last(y: Array, x: Array) -> Array:
    """(m, n): the periods that follow each series' last pair."""
    _, last = span(y, x)
    return np.asarray(np.arange(len(x)) > last[:, None])


def _centres(values: Array) -> Array:
    """A typical value of each series, which keeps a large mean from costing digits."""
    sample = np.sort(values[:, :: max(1, values.shape[1] // 16)], axis=1)
    count = np.count_nonzero(~np.isnan(sample), axis=1)
    median = sample[np.arange(len(sample)), count // 2]
    return np.where((count >= 3) & np.isfinite(median), median, 0.0)


def _choose(condition: Any, yes: Any, no: Any) -> Any:
    return np.where(condition, yes, no)


def _scratch(like: Any) -> Any:
    """Room for the sums of products of the regressors `like`, with 1 and y."""
    return [0.0] * _at(0, len(like) + 2)


def _at(row: int, column: int) -> int:
    """A place in the upper triangle of the sums of products of 1, the regressors and y."""
    return column * (column + 1) // 2 + row


def _add(sums: Any, y: Any, x: Any, t: Any, x_centres: Any, with_yy: bool) -> None:
    """Add the products of period `t` to `sums`, if y and the regressors all have a value then."""
    k, terms = len(x_centres), _scratch(x_centres)
    seen = (y == y) & (x[0, t] == x[0, t])
    sums[0] = sums[0] + seen
    for j in range(1, k + 2):
        terms[j] = _choose(seen, x[j - 1, t] if j <= k else y, 0.0)
        sums[_at(0, j)] = sums[_at(0, j)] + terms[j]
        for i in range(1, j + 1):
            if i <= k or with_yy:
                sums[_at(i, j)] = sums[_at(i, j)] + terms[i] * terms[j]


def _solve(sums: Any, y_centre: Any, x_centres: Any, minimum: int, out: Any, at: Any) -> None:
    """Turn a window's `sums`, which it overwrites, into each of the estimates `out[i][at]`."""
    k, in_full = len(x_centres), len(out) > len(x_centres)
    slopes, floors = _scratch(x_centres), _scratch(x_centres)
    n, yy = sums[0], sums[_at(k + 1, k + 1)]
    for i in range(1, k + 1):
        floors[i] = _FLAT * sums[_at(i, i)]
    # Gaussian elimination. Each pivot is replaced by its reciprocal.
    for i in range(k + 1):
        usable = sums[_at(i, i)] > floors[i] if i else n >= minimum
        sums[_at(i, i)] = _choose(usable, 1 / sums[_at(i, i)], np.nan)
        for row in range(i + 1, k + 1 + in_full):
            multiple = sums[_at(i, row)] * sums[_at(i, i)]
            for j in range(row, k + 2):
                sums[_at(row, j)] = sums[_at(row, j)] - multiple * sums[_at(i, j)]
        if i == 0:
            yy = sums[_at(k + 1, k + 1)]
    for i in range(k, -in_full, -1):
        rest = sums[_at(i, k + 1)]
        for j in range(i + 1, k + 1):
            rest = rest - sums[_at(i, j)] * slopes[j]
        slopes[i] = rest * sums[_at(i, i)]
    for i in range(k):
        out[i][at] = slopes[i + 1]
    if in_full:
        alpha, sse = slopes[0] + y_centre, sums[_at(k + 1, k + 1)]
        for i in range(k):
            alpha = alpha - slopes[i + 1] * x_centres[i]
        sse = _choose(sse < 0, 0.0, sse)
        out[-3][at] = alpha
        out[-2][at] = np.sqrt(sse * sums[_at(k, k)] / (n - k - 1))
        out[-1][at] = 1 - sse / yy


def _window_sums(values: Array, length: int) -> Array:
    """Along each row, the sum of the `length` values that end there, or of as many as there are.

    A window is two of half its length, and one value more if its length is odd.
    """
    padded = np.zeros((len(values), length - 1 + values.shape[1]))
    padded[:, length - 1 :] = values
    single, spare = padded.ravel(), np.empty((2, padded.size))
    sums, whole, covered = single, single, 1
    for step, digit in enumerate(f"{length:b}"[1:]):
        whole = spare[step % 2]
        sums = np.add(sums[:-covered], sums[covered:], out=whole[: len(sums) - covered])
        covered *= 2
        if digit == "1":
            sums = np.add(sums[:-1], single[covered:], out=sums[:-1])
            covered += 1
    return whole.reshape(padded.shape)[:, : values.shape[1]]


@np.errstate(all="ignore")
def _all_at_once(
    y: Array,
    x: Array,
    y_centres: Array,
    x_centres: Any,
    length: int,
    minimum: int,
    while_listed: bool,
    out: Any,
) -> None:
    for rows in blocks(len(y), y.shape[1], _CACHED_CELLS):
        centres, products = y_centres[rows, None], _scratch(x_centres)
        _add(products, y[rows] - centres, x, slice(None), x_centres, len(out) > len(x))
        sums = [_window_sums(each, length) if np.ndim(each) else each for each in products]
        _solve(sums, centres, x_centres, minimum, out, rows)
    if while_listed:
        delisted = after_the_last(y, x[0])
        for estimate in out:
            estimate[delisted] = np.nan


def _period_by_period(
    y: Array,
    x: Array,
    y_centres: Array,
    x_centres: Any,
    length: int,
    minimum: int,
    while_listed: bool,
    out: Any,
) -> None:
    """Cut time into stretches one window long: a window is the tail of one and the next's head."""
    size, sums = _at(0, len(x_centres) + 2), _scratch(x_centres)
    windows = np.empty((size, length))
    for i in range(len(y)):
        series, centre, last = y[i], y_centres[i], y.shape[1]
        while while_listed and last and np.isnan(series[last - 1] + x[0, last - 1]):
            last -= 1
            for estimate in out:
                estimate[i, last] = np.nan
        windows[:] = 0.0
        for start in range(0, last, length):
            count = min(length, last - start)
            for place in range(size):
                sums[place] = 0.0
            # Unsigned positions spare the loops the test for an index that counts from the end.
            for step in range(length - 1 if start else -1, -1, -1):
                for place in range(size):
                    windows[place, np.uintp(step)] = sums[place]
                t = np.uintp(start - length + step)
                _add(sums, series[t] - centre, x, t, x_centres, True)
            for place in range(size):
                sums[place] = 0.0
            for step in range(count):
                t = np.uintp(start + step)
                _add(sums, series[t] - centre, x, t, x_centres, True)
                for place in range(size):
                    windows[place, step] += sums[place]
            # In a loop of its own, the compiler solves several windows at once.
            for step in range(count):
                for place in range(size):
                    sums[place] = windows[place, step]
                _solve(sums, centre, x_centres, minimum, out, (i, np.uintp(start + step)))


@cache
def _compiled() -> Any:
    """None without numba, or with one that refuses this version of numpy."""
    try:
        import numba
        from numba.core import cgutils
        from numba.extending import lower_builtin, overload, register_jitable, type_callable
    except ImportError:
        return None

    def on_the_stack(context: Any, builder: Any, signature: Any, _: Any) -> Any:
        """There the compiler can keep the numbers in registers."""
        zero, size = context.get_constant(numba.float64, 0.0), len(_scratch(signature.args[0]))
        room = cgutils.alloca_once(builder, zero.type, size)
        for place in range(size):
            builder.store(zero, cgutils.gep(builder, room, place))
        return room

    type_callable(_scratch)(lambda _: lambda like: numba.types.CPointer(numba.float64))
    lower_builtin(_scratch, numba.types.UniTuple)(on_the_stack)
    overload(_choose, strict=False)(lambda *_: lambda condition, yes, no: yes if condition else no)
    for function in (_at, _add, _solve):
        register_jitable(error_model="numpy", forceinline=True, _nrt=False)(function)
    return numba.njit(nogil=True, error_model="numpy")(_period_by_period)
