"""One regression worked through: its arithmetic, predictions and most influential rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from marketmodel.arrays import Array, Columns, divide, entry
from marketmodel.records.results import Contour, Equation, Influence, Method, Prediction
from marketmodel.stats import covariance, diagnostics, inference, ols
from marketmodel.stats.basis import orthonormalise

_INFLUENTIAL = 3
_CONTOURS = (4, 3, 2, 1)  # In standard errors, outermost first.


def describe(
    columns: Columns,
    row: int,
    names: tuple[str, ...],
    data: tuple[Array, Array, Array],
    method: Method,
    points: Array,
    target: float | None,
) -> Equation:
    """`names` is y's, then each x's; `data` is y, x and the labels, complete rows only."""
    y, x, labels = data
    stats = entry(columns, row)
    _, trace = ols.traced(y[None], x, intercept=method.intercept)
    residuals, slope = trace.residuals[0], int(method.intercept)
    # (X'X)⁻¹ = root root'. Working with the root keeps the digits that squaring would lose.
    root = orthonormalise(x, method.intercept).to_coefficients
    change = covariance.influence(trace)[0, slope]
    influential = [
        Influence(str(labels[i]), x[i, 0], y[i], stats["estimate"][slope] - change[i])
        for i in np.argsort(-np.abs(change), kind="stable")[:_INFLUENTIAL]
        if abs(change[i]) > 0 and not method.absorbed
    ]
    simple = x.shape[1] == 1
    span = np.linspace(x.min(axis=0), x.max(axis=0), 30)
    x_at_target = np.nan
    if simple and target is not None:
        rise = target - stats["estimate"][0] * method.intercept
        x_at_target = float(divide(rise, stats["estimate"][slope]))
    spread = np.sqrt(stats["mse"] or stats["sst"] / len(y))  # An exact fit still has a surface.
    return Equation(
        y_name=names[0],
        x_names=names[1:],
        method=method,
        stats=stats,
        x=x,
        y=y,
        fitted=y - residuals,
        residuals=residuals,
        moments=_moments(y, x[:, 0]),
        band=_predict(span, x, stats, root, method) if simple else None,
        predictions=_predict(points, x, stats, root, method),
        target=target if simple else None,
        x_at_target=x_at_target,
        influential=tuple(influential),
        quantiles=(
            diagnostics.normal_quantiles(len(y)),
            divide(np.sort(residuals), np.sqrt(stats["mse"])),
        ),
        contours=_contours(stats, root, spread) if len(root) > 1 and spread else (),
        parabola=_parabola(stats, root, spread) if len(root) == 1 and spread else None,
    )


def _moments(y: Array, x: Array) -> dict[str, float]:
    (x_variance, xy), (_, y_variance) = np.cov(x, y)
    return {
        "x_mean": x.mean(),
        "y_mean": y.mean(),
        "covariance": xy,
        "x_variance": x_variance,
        "x_sd": np.sqrt(x_variance),
        "y_sd": np.sqrt(y_variance),
        "correlation": float(divide(xy, np.sqrt(x_variance * y_variance))),
        "sxx": x_variance * (len(x) - 1),
        "raw_xx": x @ x,
        "raw_xy": x @ y,
    }


def _predict(
    points: Array, x: Array, stats: Mapping[str, Any], root: Array, method: Method
) -> Prediction:
    """Classical intervals: s² x'(X'X)⁻¹x for the mean, and s² more for one outcome."""
    design = np.column_stack([np.ones(len(points)), points]) if method.intercept else points
    mean, leverage = design @ stats["estimate"], ((design @ root) ** 2).sum(axis=1)
    t = inference.critical_t(np.array([stats["df"]]), method.confidence)
    narrow, wide = t * np.sqrt(stats["mse"] * np.array([leverage, leverage + 1]))
    outside = ((points < x.min(axis=0)) | (points > x.max(axis=0))).any(axis=1)
    return Prediction(points, mean, mean - narrow, mean + narrow, mean - wide, mean + wide, outside)


def _contours(stats: Mapping[str, Any], root: Array, spread: float) -> tuple[Contour, ...]:
    """Ellipses of equal SSE over the first two coefficients, any others at their best."""
    angles = np.linspace(0, 2 * np.pi, 49)
    ellipse = np.linalg.qr(root[:2].T).R.T @ np.array([np.cos(angles), np.sin(angles)])
    return tuple(
        Contour(
            stats["sse"] + (r * spread) ** 2, *(stats["estimate"][:2, None] + r * spread * ellipse)
        )
        for r in _CONTOURS
    )


def _parabola(stats: Mapping[str, Any], root: Array, spread: float) -> tuple[Array, Array]:
    distance = np.linspace(-_CONTOURS[0], _CONTOURS[0], 41) * spread
    return stats["estimate"][0] + distance * root[0, 0], stats["sse"] + distance**2
