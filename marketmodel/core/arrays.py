"""Array types, and work on many series in pieces. Series are rows; periods are columns."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from contextvars import copy_context
from dataclasses import is_dataclass
from functools import cache
from math import ceil
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from marketmodel.core.worker import free_cores

Array: TypeAlias = NDArray[Any]
Columns: TypeAlias = dict[str, Array]
"""Named results whose first axis runs over the same series."""
Record = TypeVar("Record")

EPSILON = float(np.finfo(float).eps)
BLOCK = 250_000  # Cells. Fewer, and Python's own time tells; more, and they leave the cache.
_MOST_THREADS, _WORTH_THREADS = 4, 6


def blocks(series: int, periods: int, cells: int) -> Iterator[slice]:
    """Even runs of series with up to `cells` values each; one empty run if there are no series."""
    count = ceil(series / max(1, cells // max(periods, 1)))
    step = ceil(series / count) if count else 1
    return (slice(start, start + step) for start in range(0, max(series, 1), step))


def each_array(function: Callable[..., Any], *records: Record) -> Record:
    """Call `function` on the matching arrays of like records: dataclasses, dicts and tuples."""
    first: Any = records[0]
    if isinstance(first, np.ndarray):
        result = function(*records)
    elif is_dataclass(first):
        result = type(first)(**each_array(function, *map(vars, records)))  # type: ignore[misc]
    elif isinstance(first, dict):
        result = {k: each_array(function, *(cast(Any, r)[k] for r in records)) for k in first}
    elif isinstance(first, tuple):
        parts = (each_array(function, *matching) for matching in zip(*records, strict=True))
        result = getattr(first, "_make", tuple)(parts)
    else:
        result = first
    return cast(Record, result)


def stacked(parts: Sequence[Record]) -> Record:
    """One record from several that each hold some of the series."""
    return parts[0] if len(parts) == 1 else each_array(lambda *a: np.concatenate(a), *parts)


def take(record: Record, rows: int | slice | Array) -> Record:
    """The record of some series; for a single row, of that series' own values."""
    return each_array(lambda values: values[rows], record)


def in_blocks(function: Callable[[Array], Record], values: Array, cells: int = BLOCK) -> Record:
    """Apply `function` to a few series at a time, so that its temporaries stay small."""
    pieces = [values[rows] for rows in blocks(len(values), values.shape[1], cells)]
    return stacked(on_threads(function, pieces))


def on_threads(
    function: Callable[[Any], Record], pieces: Sequence[Any], fewest: int = _WORTH_THREADS
) -> list[Record]:
    """numpy lets go of the interpreter while it works, so cores share `fewest` or more pieces."""
    if len(pieces) < fewest:
        return list(map(function, pieces))
    done, waiting = [], deque(pieces)
    with _one_blas_thread():
        while waiting and free_cores() == 1:
            done.append(function(waiting.popleft()))
        with ThreadPoolExecutor(min(free_cores(), _MOST_THREADS)) as threads:
            try:  # The context holds the caller's `np.errstate`.
                running = [threads.submit(copy_context().run, function, each) for each in waiting]
                return done + [piece.result() for piece in running]
            finally:  # After an error or a Ctrl-C, the rest are not waited for.
                threads.shutdown(cancel_futures=True)


def _one_blas_thread() -> AbstractContextManager[Any]:
    """Our matrices are thin, so its threads would only compete with ours."""
    # A call inside another leaves the limit to that one, which knows what to restore.
    is_limited = all(library.num_threads == 1 for library in _blas().lib_controllers)
    return nullcontext() if is_limited else cast(Any, _blas().limit(limits=1))


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def span(y: Array, x: Array) -> tuple[Array, Array]:
    """The first and last period in which each series and `x` both have a value."""

    def of_block(block: Array) -> tuple[Array, Array]:
        lacking = np.isnan(block) | np.isnan(x)
        return lacking.argmin(axis=1), len(x) - 1 - lacking[:, ::-1].argmin(axis=1)

    return in_blocks(of_block, y)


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
    width = codes.shape[1]
    opens = np.ones(codes.shape, bool)
    np.not_equal(codes[:, 1:], codes[:, :-1], out=opens[:, 1:])
    edges = np.append(np.flatnonzero(opens), codes.size)
    rows, first = np.divmod(edges[:-1], max(width, 1))
    marked = codes[rows, first] != 0
    return rows[marked], first[marked], (first + np.diff(edges) - 1)[marked]
