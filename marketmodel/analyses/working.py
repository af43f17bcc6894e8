"""The sums that a student would make by hand, and how many figures they need."""

import numpy as np

from marketmodel.arrays import Array, divide
from marketmodel.records.equation import MOST_WORKED_ROWS, Working
from marketmodel.records.regression import Regression
from marketmodel.stats import covariance, ols

_MOST_TERMS = 5  # Nobody multiplies out a larger matrix.
_DIGITS, _MOST_DIGITS = 7, 12  # The report's own five, and two to guard them.
_ROUNDING = 1e-13


def work(
    data: tuple[Array, Array, Array],
    estimate: Array,
    trace: ols.Trace,
    root: Array,
    intercept: bool,
) -> Working | None:
    """`data` is y, x and the rows' labels. (X'X)⁻¹ is `root` times its transpose."""
    y, x, labels = data
    if len(y) > MOST_WORKED_ROWS or len(estimate) > _MOST_TERMS:
        return None
    size = abs(y).max()
    e, dy = _snapped(trace.residuals[0], size), _snapped(y - y.mean() * intercept, size)
    rows = {"y": y, "dy": dy, "dy2": dy**2, "fitted": _snapped(y - e, size), "e": e, "e2": e**2}
    if x.shape[1] > 1:
        design = np.column_stack([np.ones(len(y)), x]) if intercept else x
        pairs = {"xx": (design.T, design), "inverse": (root, root.T), "xy": (design.T, y[:, None])}
        matrices = {name: _snapped(a @ b, abs(a) @ abs(b)) for name, (a, b) in pairs.items()}
        return Working(labels, rows, matrices)
    dx = _snapped(x[:, 0] - x.mean() * intercept, abs(x).max())
    pull = covariance.influence(trace)[0, -1] * (dx * e != 0)
    rows |= {"x": x[:, 0], "dx": dx, "dx2": dx**2, "dxdy": dx * dy}
    return Working(labels, rows | {"h": trace.leverage[0], "pull": pull, "pull2": pull**2}, {})


def _snapped(values: Array, size: Array | float) -> Array:
    """By hand a difference comes to 0, not to 4e-16."""
    return np.where(abs(values) <= _ROUNDING * size, 0.0, values)


def digits_needed(x: Array, fit: Regression, working: Working | None, intercept: bool) -> int:
    """More wherever a result is a small difference of large numbers, as when x holds years."""
    b = abs(fit.reported.estimate)
    parts = abs(x).max(axis=0) @ b[int(intercept) :] + b[0] * intercept
    losses = [divide(parts, np.sqrt(fit.mse)), divide(fit.sst, fit.ssr)] if working else []
    if x.shape[1] == 1 and intercept:
        losses.append(divide(b[1] * abs(x.mean()), b[0]))
    if working and working.matrices:
        sums = abs(working.matrices["inverse"]) @ abs(working.matrices["xy"][:, 0])
        losses.extend(divide(sums, b))
    # Past this the result is 0 but for rounding, which no number of figures would show.
    worst = max((float(loss) for loss in losses if 1 < loss < 1 / _ROUNDING), default=1)
    return min(_DIGITS + int(np.log10(worst)), _MOST_DIGITS)
