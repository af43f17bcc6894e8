"""Maximum likelihood for a regression with normal errors, by numerical search.

ln L = -n/2 ln(2π σ²) - Σ (y - X b)² / (2 σ²)
"""

from typing import NamedTuple

import numpy as np

from marketmodel.core.arrays import Array
from marketmodel.errors import DataError
from marketmodel.estimation.results import Regression
from marketmodel.stats.basis import orthonormalise

_NEARLY_EXACT = 1e-14  # SSE / SST under which the likelihood's peak is lost in rounding.


class Likelihood(NamedTuple):
    """The peak that the search reached, beside least squares."""

    coefficients: Array
    least_squares: Array
    se: Array
    variance: float
    sse_over_n: float
    path: list[float]  # ln L at the start and after each step


def maximise(y: Array, x: Array, fit: Regression, intercept: bool) -> Likelihood:
    """Search over b and ln σ from slopes of zero, without help from the least-squares `fit`."""
    from scipy import optimize  # Slow to import, and only this method needs it.

    if fit.sse <= _NEARLY_EXACT * fit.sst:
        raise DataError('The fit is exact, so the likelihood has no maximum. Set method = "ols".')
    n = len(y)
    basis = orthonormalise(x, intercept)
    # The search runs in standard units, so that one stopping rule suits any data.
    origin = y.mean() if intercept else 0.0
    unit = np.sqrt(np.mean((y - origin) ** 2))
    target, design = (y - origin) / unit, basis.vectors * np.sqrt(n)

    def parts(point: Array) -> tuple[float, Array, float]:
        """The mean of (e/σ)², the score of b, and 1/σ²."""
        errors = target - point[:-1] @ design
        precision = np.exp(-2 * point[-1])
        return precision * (errors @ errors) / n, precision * (design @ errors) / n, precision

    def loss(point: Array) -> float:
        return float(point[-1] + parts(point)[0] / 2)

    def gradient(point: Array) -> Array:
        mean_square, score, _ = parts(point)
        return np.append(-score, 1 - mean_square)

    def hessian(point: Array) -> Array:
        mean_square, score, precision = parts(point)
        matrix = precision * np.eye(len(point))
        matrix[-1] = matrix[:, -1] = 2 * np.append(score, mean_square)
        return matrix

    points = [np.zeros(len(design) + 1)]
    optimize.minimize(
        loss,
        points[0],
        jac=gradient,
        hess=hessian,
        method="trust-exact",
        callback=points.append,
        options={"gtol": 1e-10, "maxiter": 1000},
    )
    # ln L is flat to rounding within 1e-8 of its peak. Its gradient is not, so Newton finishes.
    for _ in range(2):
        points.append(points[-1] - np.linalg.solve(hessian(points[-1]), gradient(points[-1])))

    coefficients = basis.to_coefficients @ points[-1][:-1] * np.sqrt(n) * unit
    coefficients[0] += origin
    constant = np.log(unit) + np.log(2 * np.pi) / 2
    path = [float(-n * (loss(point) + constant)) for point in points]
    variance = float((unit * np.exp(points[-1][-1])) ** 2)
    se = fit.by_errors["classical"].se * np.sqrt(variance / fit.mse)
    return Likelihood(coefficients, fit.reported.estimate, se, variance, float(fit.sse / n), path)
