"""Least squares for many series on the same regressors, each with its own missing rows.

    y = X b + e,    b = argmin Σ w e²

X is made orthonormal once. On that basis every series' normal equations are close to the identity,
so solving them is as accurate as a QR fit and costs two matrix products. A series whose own rows
spoil that is fitted again on a basis of its own. SSE is what the fit leaves of the sum of squares,
unless that would cost digits; then it is summed from the residuals.
"""

from dataclasses import dataclass

import numpy as np

from marketmodel.core.arrays import EPSILON, Array, blocks, divide
from marketmodel.stats.basis import Basis, orthonormalise

_BLOCK_CELLS = 128_000  # Keeps a block's working arrays in the processor's cache.
_WEAK_PIVOT = 1e-4  # Below this, the shared basis would cost more than four digits.
_CLOSE_FIT = 1e-3  # SSE / Σy² below which subtracting would cost more than three digits.
_PERFECT = 1e-26  # SSE / SST at which the residuals are rounding and nothing else.


@dataclass(frozen=True)
class Trace:
    """What each observation contributes. Everything is zero on the rows that a series lacks."""

    used: Array  # (m, n)
    residuals: Array  # (m, n), times the square root of any weight
    leverage: Array  # (m, n)
    loadings: Array  # (m, k, n): (X'X)⁻¹x, the weight of an observation in each coefficient
    basis: Basis  # Of the regressors, over all their rows.


@dataclass(frozen=True)
class Fit:
    """A series that cannot be fitted has NaN in everything but `n`."""

    coefficients: Array  # (m, k), the intercept first
    unscaled: Array  # (m, k, k): (X'X)⁻¹
    n: Array  # (m,)
    sse: Array  # (m,)
    ssr: Array  # (m,) explained: about the mean, or about zero without an intercept
    intercept: bool

    @property
    def df(self) -> Array:
        spare = self.n - self.coefficients.shape[1]
        return np.where(spare > 0, spare, np.nan)

    @property
    def sst(self) -> Array:
        return np.asarray(self.ssr + self.sse)

    @property
    def r2(self) -> Array:
        return divide(self.ssr, self.sst)


def fit(
    y: Array,
    x: Array,
    *,
    intercept: bool = True,
    mask: Array | None = None,
    weights: Array | None = None,
    basis: Basis | None = None,
) -> Fit:
    """Fit each row of `y` (m, n) on `x` (n,) or (n, p).

    NaN marks a missing value. `mask`, (m, n) or (n,), leaves out more; `weights` is (n,).
    A caller that has the `basis` of these regressors and weights saves the work of finding it.
    """
    if mask is not None and mask.ndim == 1:
        x, mask, basis = np.where(mask, x.T, np.nan).T, None, None
    return _solve(y, x, intercept, mask, weights, basis or _basis(x, intercept, weights), None)


def traced(
    y: Array,
    x: Array,
    *,
    intercept: bool = True,
    weights: Array | None = None,
    basis: Basis | None = None,
) -> tuple[Fit, Trace]:
    """As `fit`, keeping the per-observation arrays that robust errors and diagnostics need."""
    (m, n), k = y.shape, (x.shape[1] if x.ndim == 2 else 1) + intercept
    basis = basis or _basis(x, intercept, weights)
    used, loadings = np.empty((m, n), bool), np.empty((m, k, n))
    trace = Trace(used, np.empty((m, n)), np.empty((m, n)), loadings, basis)
    return _solve(y, x, intercept, None, weights, basis, trace), trace


def _basis(x: Array, intercept: bool, weights: Array | None) -> Basis:
    scale = None if weights is None else np.sqrt(weights)
    return orthonormalise(x[:, None] if x.ndim == 1 else x, intercept, scale)


def _solve(
    y: Array,
    x: Array,
    intercept: bool,
    mask: Array | None,
    weights: Array | None,
    shared: Basis,
    trace: Trace | None,
) -> Fit:
    x, y = x[:, None] if x.ndim == 1 else x, np.asarray(y, float)
    (m, n), k = y.shape, x.shape[1] + intercept
    scale = None if weights is None else np.sqrt(weights)
    result = Fit(
        coefficients=np.full((m, k), np.nan),
        unscaled=np.full((m, k, k), np.nan),
        n=np.zeros(m, int),
        sse=np.full(m, np.nan),
        ssr=np.full(m, np.nan),
        intercept=intercept,
    )
    if not (m and n):
        return result
    with np.errstate(all="ignore"):  # Series without a solution become NaN.
        weak = _solve_on(shared, _Series(y, mask, scale, intercept), result, trace, slice(None))
        for i in np.flatnonzero(weak) if not shared.dependent else ():
            row = slice(i, i + 1)
            series = _Series(y[row], None if mask is None else mask[row], scale, intercept)
            used = series.observed(slice(None), shared)[0]
            own = orthonormalise(np.where(used.T, x, np.nan), intercept, scale)
            _solve_on(own, series, result, trace, row)
    return result


@dataclass(frozen=True)
class _Series:
    y: Array
    mask: Array | None
    scale: Array | None
    intercept: bool

    def observed(self, rows: slice | Array, basis: Basis) -> tuple[Array, Array, Array]:
        """Where these series have a value; an origin for each; and their weighted distances."""
        y = self.y[rows]
        used = np.equal(y, y, order="C")
        if not basis.usable.all():
            used &= basis.usable
        if self.mask is not None:
            used &= self.mask[rows]
        # Measuring y from one of its own values keeps a large mean from costing digits.
        origin = y[np.arange(len(y)), used.argmax(axis=1)] if self.intercept else np.zeros(len(y))
        values = np.subtract(y, origin[:, None], order="C")
        # Clearing the bits of what is missing is several times as fast as choosing by a mask.
        if not used.all():
            bits = values.view(np.int64)
            bits &= np.negative(used.view(np.int8))
        if self.scale is not None:
            values *= self.scale
        return used, origin, values


def _solve_on(basis: Basis, series: _Series, out: Fit, trace: Trace | None, at: slice) -> Array:
    """Write the results into the rows `at` of `out`. Returns which series need their own basis."""
    vectors, (m, periods) = basis.vectors, series.y.shape
    k = len(vectors)
    gram, moments, (squares, origin) = np.empty((m, k, k)), np.empty((m, k)), np.empty((2, m))
    n = out.n[at]

    # With a trace, there is one block, whose arrays serve again below.
    for rows in blocks(m, periods, _BLOCK_CELLS) if trace is None else [slice(None)]:
        used, origin[rows], values = series.observed(rows, basis)
        moments[rows], squares[rows] = _inner(values, vectors), np.vecdot(values, values)
        same_rows = (used[-1] == used[0]).all() and (used == used[0]).all()
        present = (used[:1] if same_rows else used).astype(float)
        gram[rows], n[rows] = _gram(present, basis)

    if (n == n[0]).all() and (gram == gram[0]).all():  # One set of equations then serves them all.
        gram = gram[:1]
    inverse, weak = _invert(gram)
    inverse[n[: len(gram)] < k] = np.nan
    coordinates = _times(inverse, moments)
    to_coefficients = (inverse.reshape(-1, k) @ basis.to_coefficients.T).reshape(-1, k, k).mT
    if trace is None:
        sse = squares - np.vecdot(coordinates, moments)
        close = np.flatnonzero(sse <= _CLOSE_FIT * squares)
        for some in blocks(len(close), periods, _BLOCK_CELLS) if len(close) else ():
            used, _, values = series.observed(close[some], basis)
            values -= coordinates[close[some]] @ vectors * used
            sse[close[some]] = np.vecdot(values, values)
    else:
        residuals = np.matmul(coordinates, vectors, out=trace.residuals[at])
        np.subtract(values, np.multiply(residuals, present, out=residuals), out=residuals)
        sse = np.vecdot(residuals, residuals)

    slopes = coordinates[:, int(out.intercept) :]
    if out.intercept:
        gram = gram[:, 1:, 1:] - gram[:, 1:, :1] * gram[:, :1, 1:] / gram[:, :1, :1]
    ssr = np.vecdot(slopes, _times(gram, slopes))
    mass = (
        n
        if series.scale is None
        else np.minimum(n * series.scale.max() ** 2, series.scale @ series.scale)
    )
    perfect = sse <= _PERFECT * ssr + mass * (EPSILON * origin) ** 2
    sse[perfect] = 0.0
    out.coefficients[at] = coordinates @ basis.to_coefficients.T
    out.coefficients[at, 0] += origin
    out.unscaled[at] = (to_coefficients.reshape(-1, k) @ basis.to_coefficients.T).reshape(-1, k, k)
    out.sse[at], out.ssr[at] = sse, ssr
    if trace is not None:
        residuals[perfect], trace.used[at] = 0.0, used
        if len(gram) > k:
            one, other = basis.pairs
            weights = inverse[:, one, other] * np.where(one == other, 1, 2)
            np.matmul(weights, basis.products[:-1], out=trace.leverage[at])
        else:
            trace.leverage[at] = np.einsum("mkn,kn->mn", inverse @ vectors, vectors)
        trace.leverage[at] *= present
        loadings = trace.loadings[at]
        each = np.broadcast_to(to_coefficients, (m, k, k))
        np.matmul(each.reshape(-1, k), vectors, out=loadings.reshape(m * k, periods))
        loadings *= present[:, None]
    return np.asarray(weak & (n >= k))


def _times(matrices: Array, vectors: Array) -> Array:
    """Each (k, k) matrix, or one for all, times its own vector."""
    return np.asarray(np.einsum("...ij,...j->...i", matrices, vectors))


def _gram(present: Array, basis: Basis) -> tuple[Array, Array]:
    """(m, k, k) inner products of the basis vectors over each series' rows, and their count."""
    vectors, k = basis.vectors, len(basis.vectors)
    if len(present) <= k:
        return (present[:, None] * vectors) @ vectors.T, present.sum(axis=1)
    sums, gram = _inner(present, basis.products), np.empty((len(present), k, k))
    one, other = basis.pairs
    gram[:, one, other] = gram[:, other, one] = sums[:, :-1]
    return gram, sums[:, -1]


def _inner(rows: Array, vectors: Array) -> Array:
    """rows @ vectors.T. With few vectors, a matrix product spends most of its time packing."""
    return np.asarray(np.vecdot(rows[:, None], vectors) if len(vectors) <= 4 else rows @ vectors.T)


def _invert(gram: Array) -> tuple[Array, Array]:
    """Invert each matrix by Gauss-Jordan sweeps. One with a weak pivot is marked, and NaN."""
    swept = gram.transpose(1, 2, 0).copy()
    strong = np.ones(len(gram), bool)
    for j in range(len(swept)):
        pivot = swept[j, j].copy()
        strong &= pivot > _WEAK_PIVOT * gram[:, j, j]
        ratios = swept[j] / pivot
        swept -= swept[:, j, None] * ratios
        swept[j] = swept[:, j] = ratios
        swept[j, j] = -1 / pivot
    inverse = np.negative(swept.transpose(2, 0, 1), order="C")
    inverse[~strong] = np.nan
    return inverse, ~strong
