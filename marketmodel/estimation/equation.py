"""One regression worked through: its arithmetic, predictions and most influential rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from marketmodel.core.arrays import Array, Columns, divide, take
from marketmodel.estimation.fitting import infer, judge, robust_errors, widest
from marketmodel.estimation.results import Inference, Method, Regression, Verdict
from marketmodel.stats import covariance, diagnostics, inference, ols
from marketmodel.stats.basis import Basis

MOST_WORKED_ROWS = 30
MOST_WORKED_TERMS = 8  # A larger matrix does not fit across a page.
_INFLUENTIAL = 3
_CONTOURS = (4, 3, 2, 1)  # In standard errors, outermost first.
_DIGITS, _MOST_DIGITS = 7, 12  # The report's own five, and two to guard them.
_ROUNDING = 1e-13


class Prediction(NamedTuple):
    """Each field has one value for each point."""

    x: Array
    mean: Array
    low: Array
    high: Array
    outcome_low: Array
    outcome_high: Array
    outside: Array  # The point lies beyond the data.


class Influence(NamedTuple):
    label: str
    x: float
    y: float
    slope_without: float


class Contour(NamedTuple):
    sse: float
    first: Array  # the first two coefficients along the contour
    second: Array


@dataclass(frozen=True)
class Equation:
    """One regression in full, over the n rows that it used."""

    y_name: str
    x_names: tuple[str, ...]
    method: Method
    fit: Regression  # Of this series alone, so without the first axis.
    y: Array
    x: Array  # (n, p)
    labels: Array  # Each row's name.
    residuals: Array
    leverage: Array
    influence: Array  # How far the first slope falls without each row.
    root: Array
    """(X'X)⁻¹ = root root'. Working with the root keeps the digits that squaring would lose."""
    across: tuple[str, Array] | None  # The one variable that a chart can show the fit along.
    band: Prediction | None  # Along that variable.
    predictions: Prediction
    target: float | None
    x_at_target: float

    @property
    def terms(self) -> tuple[str, ...]:
        return ("intercept",) * self.method.intercept + self.x_names

    @property
    def is_curve(self) -> bool:
        return self.across is not None and (self.across[0],) != self.x_names

    @property
    def fitted(self) -> Array:
        return np.asarray(self.y - self.residuals)

    @cached_property
    def against_zero(self) -> Verdict:
        return judge(self.fit.by_errors, 0, self.method)

    @cached_property
    def influential(self) -> list[Influence]:
        slope, change = self.fit.reported.estimate[int(self.method.intercept)], self.influence
        return [
            Influence(str(self.labels[i]), self.x[i, 0], self.y[i], slope - change[i])
            for i in np.argsort(-np.abs(change), kind="stable")[:_INFLUENTIAL]
            if abs(change[i]) > 0 and not self.method.absorbed
        ]

    @property
    def quantiles(self) -> tuple[Array, Array]:
        """The normal curve's, and those of the standardised residuals."""
        observed = divide(np.sort(self.residuals), np.sqrt(self.fit.mse))
        return diagnostics.normal_quantiles(len(self.y)), observed

    @property
    def _spread(self) -> float:
        """The residuals' standard deviation; y's for an exact fit, which still has a surface."""
        return float(np.sqrt(self.fit.mse or self.fit.sst / len(self.y)))

    @cached_property
    def contours(self) -> list[Contour]:
        """Ellipses of equal SSE over the first two coefficients, any others at their best."""
        if len(self.terms) == 1 or not self._spread:
            return []
        angles, best = np.linspace(0, 2 * np.pi, 49), self.fit.reported.estimate[:2, None]
        ellipse = np.linalg.qr(self.root[:2].T).R.T @ np.array([np.cos(angles), np.sin(angles)])
        radii = (r * self._spread for r in _CONTOURS)
        return [Contour(float(self.fit.sse) + r**2, *(best + r * ellipse)) for r in radii]

    @cached_property
    def parabola(self) -> tuple[Array, Array] | None:
        """SSE against the coefficient, if there is only one."""
        if len(self.terms) > 1 or not self._spread:
            return None
        step = np.linspace(-_CONTOURS[0], _CONTOURS[0], 41) * self._spread
        return self.fit.reported.estimate[0] + step * self.root[0, 0], self.fit.sse + step**2

    @cached_property
    def moments(self) -> dict[str, float]:
        """Of y and the first x, and what else the arithmetic quotes."""
        x, y, method = self.x[:, 0], self.y, self.method
        (x_variance, xy), (_, y_variance) = np.cov(x, y)
        first_point = np.append(np.ones(int(method.intercept)), self.predictions.x[0])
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
            "point_leverage": float(np.sum((first_point @ self.root) ** 2)),
            "critical_t": inference.critical_t(np.array([self.fit.df]), method.confidence)[0],
        }

    @property
    def is_worked(self) -> bool:
        """The table is small enough for someone with a calculator."""
        return len(self.y) <= MOST_WORKED_ROWS and len(self.terms) <= MOST_WORKED_TERMS

    @cached_property
    def rows(self) -> Columns:
        """What that person writes down for each row."""
        x, y, intercept, size = self.x[:, 0], self.y, self.method.intercept, abs(self.y).max()
        e, dy = _snapped(self.residuals, size), _snapped(y - y.mean() * intercept, size)
        of_fit = {"fitted": _snapped(y - e, size), "residual": e, "residual_square": e**2}
        if len(self.x_names) > 1:
            return {"y": y, "y_deviation": dy, "y_square": dy**2, **of_fit}
        dx = _snapped(x - x.mean() * intercept, abs(x).max())
        deviations = {"x": x, "y": y, "x_deviation": dx, "y_deviation": dy}
        products = {"x_square": dx**2, "product": dx * dy, "y_square": dy**2}
        return deviations | products | of_fit | {"leverage": self.leverage}

    @cached_property
    def matrices(self) -> Columns:
        """Those that the person needs with several regressors."""
        if len(self.x_names) == 1 or not self.is_worked:
            return {}
        x = np.column_stack([np.ones(len(self.y)), self.x]) if self.method.intercept else self.x
        pairs = {
            "X'X": (x.T, x),
            "inverse": (self.root, self.root.T),
            "X'y": (x.T, self.y[:, None]),
        }
        return {name: _snapped(a @ b, abs(a) @ abs(b)) for name, (a, b) in pairs.items()}

    @cached_property
    def digits(self) -> int:
        """The significant figures that the arithmetic must show for its results to follow.

        More wherever a result is a small difference of large numbers, as when x holds years.
        """
        fit, intercept, b = self.fit, self.method.intercept, abs(self.fit.reported.estimate)
        parts = abs(self.x).max(axis=0) @ b[int(intercept) :] + b[0] * intercept
        losses = []
        if self.is_worked:
            losses += [divide(parts, np.sqrt(fit.mse)), divide(fit.sst, fit.ssr)]
        if len(self.x_names) == 1 and intercept:
            losses.append(divide(b[1] * abs(self.x.mean()), b[0]))
        return _digits(losses)

    @property
    def matrix_digits(self) -> int:
        """Likewise, for (X'X)⁻¹ times X'y to give the coefficients."""
        sums = abs(self.matrices["inverse"]) @ abs(self.matrices["X'y"][:, 0])
        return _digits(divide(sums, abs(self.fit.reported.estimate)))


@dataclass(frozen=True)
class Solved:
    """One series' fit, with each row's weight in it."""

    x: Array
    fit: Regression
    method: Method
    least_squares: ols.Fit
    trace: ols.Trace

    @classmethod
    def of(
        cls, y: Array, x: Array, fit: Regression, method: Method, basis: Basis | None = None
    ) -> "Solved":
        return cls(x, fit, method, *ols.traced(y[None], x, intercept=method.intercept, basis=basis))

    def combined(self, weights: Array, intercept: int) -> dict[str, Inference]:
        """Tests of weighted sums of the coefficients, with classical and the headline's errors."""
        fit, method = self.fit, self.method
        if method.intercept:
            weights = np.column_stack([np.full(len(weights), intercept), weights])
        # Such a sum weighs the observations, as a coefficient does, so it has the same errors.
        loadings = weights @ self.trace.loadings
        trace = replace(self.trace, loadings=loadings)
        errors = robust_errors(self.least_squares, trace, method.only(*method.headline))
        errors["classical"] = np.sqrt(fit.mse * np.vecdot(loadings, loadings))
        errors = {kind: errors[kind] for kind in ("classical", *method.headline)}
        return infer((weights @ fit.reported.estimate)[None], errors, np.array([fit.df]), method)

    def headline(self, by_errors: dict[str, Inference]) -> Inference:
        return take(widest(by_errors[kind] for kind in self.method.headline), 0)

    def predict(self, points: Array) -> Prediction:
        """The headline interval for each mean; for one outcome, s² more under the root."""
        mean = self.headline(self.combined(points, intercept=1))
        t = inference.critical_t(np.array([self.fit.df]), self.method.confidence)
        wide = np.hypot(mean.high - mean.estimate, t * np.sqrt(self.fit.mse))
        outside = ((points < self.x.min(axis=0)) | (points > self.x.max(axis=0))).any(axis=1)
        outcome = mean.estimate - wide, mean.estimate + wide
        return Prediction(points, mean.estimate, mean.low, mean.high, *outcome, outside)


def describe(
    fit: Regression,
    names: tuple[str, ...],
    data: tuple[Array, Array, Array],
    method: Method,
    points: Array,
    target: float | None,
    solved: Solved | None = None,
) -> Equation:
    """`fit` is of this one series. `names` is y's, then each x's; `data` is y, x and the labels,
    complete rows only.
    """
    y, x, labels = data
    solved = solved or Solved.of(y, x, fit, method)
    trace, estimate, slope = solved.trace, fit.reported.estimate, int(method.intercept)
    simple = x.shape[1] == 1
    span = np.linspace(x.min(axis=0), x.max(axis=0), 30 if simple else 0)
    means = solved.predict(np.vstack([points, span]))
    x_at_target = np.nan
    if simple and target is not None:
        x_at_target = float(divide(target - estimate[0] * method.intercept, estimate[slope]))
    return Equation(
        y_name=names[0],
        x_names=names[1:],
        method=method,
        fit=fit,
        y=y,
        x=x,
        labels=labels,
        residuals=trace.residuals[0],
        leverage=trace.leverage[0],
        influence=covariance.influence(trace, slice(slope, slope + 1))[0, 0],
        root=trace.basis.to_coefficients,
        across=(names[1], x[:, 0]) if simple else None,
        band=take(means, slice(len(points), None)) if simple else None,
        predictions=take(means, slice(len(points))),
        target=target if simple else None,
        x_at_target=x_at_target,
    )


def _snapped(values: Array, size: Array | float) -> Array:
    """By hand a difference comes to 0, not to 4e-16."""
    return np.where(abs(values) <= _ROUNDING * size, 0.0, values)


def _digits(losses: Iterable[Array]) -> int:
    # Past this the result is 0 but for rounding, which no number of figures would show.
    worst = max((float(loss) for loss in losses if 1 < loss < 1 / _ROUNDING), default=1)
    return min(_DIGITS + int(np.log10(worst)), _MOST_DIGITS)
