"""Least squares for many series on the same regressors, each with its own missing rows.

    y = X b + e,    b = argmin Σ w e²

X is made orthonormal once. On that basis every series' normal equations are close to the identity,
so solving them is as accurate as a QR fit and costs two matrix products. A series whose own rows
spoil that is fitted again on a basis of its own.
"""

from dataclasses import dataclass

import numpy as np

from marketmodel.arrays import EPSILON, Array, blocks, divide
from marketmodel.stats.basis import Basis, orthonormalise

_BLOCK_CELLS = 64_000  # Keeps a block's working arrays in the processor's cache.
_WEAK_PIVOT = 1e-4  # Below this, the shared basis would cost more than four digits.
_PERFECT = 1e-26  # SSE / SST at which the residuals are rounding and nothing else.


@dataclass(frozen=True)
class Trace:
    """What each observation contributes. Everything is zero on the rows that a series lacks."""

    used: Array  # (m, n)
    residuals: Array  # (m, n), times the square root of any weight
    leverage: Array  # (m, n)
    loadings: Array  # (m, k, n): (X'X)⁻¹x, the weight of an observation in each coefficient


@dataclass(frozen=True)
class Fit:
    """A series that cannot be fitted has NaN in everything but `n`."""

    coefficients: Array  # (m, k), the intercept first
    unscaled: Array  # (m, k, k): (X'X)⁻¹
    n: Array  # (m,)
    first: Array  # (m,) positions of the first and last rows used
    last: Array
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
) -> Fit:
    """Fit each row of `y` (m, n) on `x` (n,) or (n, p).

    NaN marks a missing value. `mask`, (m, n) or (n,), leaves out more; `weights` is (n,).
    """
    return _solve(y, x, intercept, mask, weights, None)


def traced(
    y: Array, x: Array, *, intercept: bool = True, weights: Array | None = None
) -> tuple[Fit, Trace]:
    """As `fit`, keeping the per-observation arrays that robust errors and diagnostics need."""
    (m, n), k = y.shape, (x.shape[1] if x.ndim == 2 else 1) + intercept
    trace = Trace(np.zeros((m, n), bool), np.zeros((m, n)), np.zeros((m, n)), np.zeros((m, k, n)))
    return _solve(y, x, intercept, None, weights, trace), trace


def _solve(
    y: Array,
    x: Array,
    intercept: bool,
    mask: Array | None,
    weights: Array | None,
    trace: Trace | None,
) -> Fit:
    x = x[:, None] if x.ndim == 1 else x
    (m, n), k = y.shape, x.shape[1] + intercept
    scale = None if weights is None else np.sqrt(weights)
    result = Fit(
        coefficients=np.full((m, k), np.nan),
        unscaled=np.full((m, k, k), np.nan),
        n=np.zeros(m, int),
        first=np.zeros(m, int),
        last=np.zeros(m, int),
        sse=np.full(m, np.nan),
        ssr=np.full(m, np.nan),
        intercept=intercept,
    )
    if not (m and n):
        return result
    if mask is not None and mask.ndim == 1:
        x, mask = np.where(mask[:, None], x, np.nan), None

    def observed(rows: slice, basis: Basis) -> Array:
        used = ~np.isnan(y[rows], order="C")
        if not basis.usable.all():
            used &= basis.usable
        return np.asarray(used if mask is None else used & mask[rows])

    shared = orthonormalise(x, intercept, scale)
    with np.errstate(all="ignore"):  # Series without a solution become NaN.
        for rows in blocks(m, n, _BLOCK_CELLS):
            used = observed(rows, shared)
            weak = _solve_block(y[rows], used, shared, scale, result, trace, rows)
            for i in rows.start + np.flatnonzero(weak) if not shared.dependent else ():
                row = slice(i, i + 1)
                used = observed(row, shared)
                own = orthonormalise(np.where(used.T, x, np.nan), intercept, scale)
                _solve_block(y[row], used, own, scale, result, trace, row)
    return result


def _solve_block(
    y: Array,
    used: Array,
    basis: Basis,
    scale: Array | None,
    out: Fit,
    trace: Trace | None,
    rows: slice,
) -> Array:
    """Write these series' results into `out`, and return which of them need their own basis."""
    vectors, k = basis.vectors, len(basis.vectors)
    if (used == used[0]).all():  # One set of normal equations then serves them all.
        used = used[:1]
    present = used.astype(float)
    n = present @ np.ones(y.shape[1])
    first = used.argmax(axis=1)
    # Measuring y from one of its own values keeps a large mean from costing digits.
    origin = y[np.arange(len(y)), first] if out.intercept else np.zeros(len(y))
    residuals = np.subtract(y, origin[:, None], order="C")
    if not used.all():
        np.copyto(residuals, 0.0, where=~used)
    if scale is not None:
        residuals *= scale

    gram = _gram(present, vectors)
    inverse, weak = _invert(gram)
    inverse[n < k] = np.nan
    coordinates = _times(inverse, residuals @ vectors.T)
    fitted = coordinates @ vectors
    fitted *= present
    residuals -= fitted
    sse = np.vecdot(residuals, residuals)

    slopes = coordinates[:, int(out.intercept) :]
    if out.intercept:
        gram = gram[:, 1:, 1:] - gram[:, 1:, :1] * gram[:, :1, 1:] / gram[:, :1, :1]
    ssr = np.vecdot(slopes, _times(gram, slopes))
    mass = n if scale is None else present @ scale**2
    perfect = sse <= _PERFECT * ssr + mass * (EPSILON * origin) ** 2
    sse[perfect] = 0.0

    to_coefficients = basis.to_coefficients @ inverse
    out.coefficients[rows] = coordinates @ basis.to_coefficients.T
    out.coefficients[rows, 0] += origin
    out.unscaled[rows] = to_coefficients @ basis.to_coefficients.T
    out.n[rows], out.sse[rows], out.ssr[rows] = n, sse, ssr
    out.first[rows] = first
    out.last[rows] = y.shape[1] - 1 - used[:, ::-1].argmax(axis=1)
    if trace is not None:
        residuals[perfect] = 0.0
        trace.used[rows], trace.residuals[rows] = used, residuals
        trace.leverage[rows] = np.einsum("mkn,kn->mn", inverse @ vectors, vectors) * present
        np.multiply(to_coefficients @ vectors, present[:, None], out=trace.loadings[rows])
    return np.broadcast_to(weak & (n >= k), len(y))


def _times(matrices: Array, vectors: Array) -> Array:
    """Each (k, k) matrix, or one for all, times its own vector."""
    return np.asarray(np.einsum("...ij,...j->...i", matrices, vectors))


def _gram(present: Array, vectors: Array) -> Array:
    """(m, k, k) inner products of the basis vectors over each series' rows."""
    k, n = vectors.shape
    if len(present) <= k:
        return np.asarray((present[:, None] * vectors) @ vectors.T)
    pairs = (vectors[:, None] * vectors).reshape(k * k, n)
    return np.asarray(present @ pairs.T).reshape(-1, k, k)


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
