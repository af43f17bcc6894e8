"""An orthonormal basis for a design matrix, by Gram-Schmidt applied twice."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from marketmodel.core.arrays import Array

# Rounding leaves about 1e-16 of a dependent column. NIST's Filip, which has full rank, leaves 5e-8.
DEPENDENT = 1e-12
_MOST_REMEMBERED = 100_000


@dataclass(frozen=True)
class Basis:
    usable: Array
    """(n,) rows where every regressor has a value."""
    vectors: Array
    """(k, n) orthonormal over the usable rows, and zero on the others."""
    to_coefficients: Array
    """(k, k) turns coordinates on `vectors` into coefficients on the regressors."""
    dependent: dict[int, list[int]]
    """Each regressor that adds nothing, with the earlier regressors that make it up."""

    @cached_property
    def products(self) -> Array:
        """The product of each of the `pairs` of vectors, and last a row of ones."""
        one, other = self.pairs
        return np.vstack([self.vectors[one] * self.vectors[other], np.ones(len(self.usable))])

    @cached_property
    def pairs(self) -> tuple[Array, ...]:
        """Each vector with itself and with each later one."""
        return np.triu_indices(len(self.vectors))


def orthonormalise(
    x: Array, intercept: bool, scale: Array | None = None, tolerance: float = DEPENDENT
) -> Basis:
    """Factor the (n, p) regressors, each row multiplied by `scale`, after any constant."""
    if x.size > _MOST_REMEMBERED:
        return _factor(x, intercept, scale, tolerance)
    # A market is fitted in many blocks of stocks, each on the same few sets of regressors.
    values, weights = (None if a is None else np.asarray(a, float).tobytes() for a in (x, scale))
    return _remembered(values, x.shape, intercept, weights, tolerance)


@lru_cache(maxsize=16)
def _remembered(
    x: bytes, shape: tuple[int, ...], intercept: bool, scale: bytes | None, tolerance: float
) -> Basis:
    weights = None if scale is None else np.frombuffer(scale)
    return _factor(np.frombuffer(x).reshape(shape), intercept, weights, tolerance)


def _factor(x: Array, intercept: bool, scale: Array | None, tolerance: float) -> Basis:
    usable = ~np.any(np.isnan(x), axis=1)
    row_scale = usable * (1.0 if scale is None else scale)
    columns = np.where(usable, x.T, 0.0)
    sizes = np.linalg.norm(columns * row_scale, axis=1)
    lead = int(intercept)
    k = len(columns) + lead
    uncentre = np.eye(k)
    if intercept:
        centres = columns.sum(axis=1) / max(usable.sum(), 1)
        columns = np.vstack([np.ones(len(x)), columns - centres[:, None]])
        sizes = np.append(0.0, sizes)
        uncentre[0, 1:] = -centres

    vectors = np.ascontiguousarray(columns * row_scale)
    triangle = np.zeros((k, k))
    dependent: dict[int, list[int]] = {}
    for j, vector in enumerate(vectors):
        for _ in range(2):  # The second pass removes what rounding left of the first.
            overlap = vectors[:j] @ vector
            vector -= overlap @ vectors[:j]
            triangle[:j, j] += overlap
        length = np.sqrt(vector @ vector)
        if length > tolerance * sizes[j]:
            vector /= length
            triangle[j, j] = length
            continue
        parts = np.abs(_invert_upper(triangle[:j, :j]) @ triangle[:j, j]) * sizes[:j]
        needed = np.flatnonzero(parts > max(tolerance, 1e-6) * sizes[j])
        dependent[j - lead] = [int(i) - lead for i in needed]
        vector[:] = triangle[:, j] = 0.0
        triangle[j, j] = 1.0
    return Basis(usable, vectors, uncentre @ _invert_upper(triangle), dependent)


def _invert_upper(triangle: Array) -> Array:
    inverse = np.eye(len(triangle))
    for j in reversed(range(len(triangle))):
        inverse[j] = (inverse[j] - triangle[j, j + 1 :] @ inverse[j + 1 :]) / triangle[j, j]
    return inverse
