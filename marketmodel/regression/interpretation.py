"""What a fit with terms says of each variable, in that variable's own units."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from marketmodel.core.arrays import Array, Columns, each_array, take
from marketmodel.estimation.design import Design, Point, multiplied, require_defined
from marketmodel.estimation.equation import Equation, Prediction, Solved, describe
from marketmodel.estimation.fitting import judge
from marketmodel.estimation.results import Inference, Verdict
from marketmodel.estimation.terms import Factor, Term, columns_of
from marketmodel.regression.settings import Specification

_STEP = 1e-20  # Along the imaginary axis, where a difference loses no digits.
_CURVE_POINTS = 80
_MOST_DEFAULT_POINTS = 12
_UNDOING: dict[str, Callable[[Array], Array]] = {
    "log": np.exp,
    "sqrt": lambda root: np.maximum(root, 0) ** 2,
}


class TurningPoint(NamedTuple):
    at: float
    is_peak: bool
    outside: bool  # It lies beyond the data.


class MarginalEffect(NamedTuple):
    """How y, as it was fitted, goes with one variable. The tests have one value for each point."""

    variable: str
    form: str
    """"unit": a slope. "log": a slope on its log. "varying": its slope at each point.
    "category": each point's difference from the baseline."""
    points: list[Point]
    tests: Inference
    verdict: Verdict
    turning_point: TurningPoint | None = None  # Of a parabola.


class Interpretation(NamedTuple):
    """The fit in terms of the file's own columns."""

    y: Term
    x: tuple[Term, ...]
    levels: Mapping[str, tuple[str, ...]]  # The baseline first.
    counts: Columns  # The rows in each of those categories.
    effects: list[MarginalEffect]
    points: list[Point]  # Of the equation's predictions.
    untransformed: Prediction | None  # Those predictions with y's log or root undone.
    crossings: list[tuple[float, bool]]
    """Each x at which the fit reaches the target, and whether it lies beyond the data."""


def interpret(
    y_term: Term, design: Design, y: Array, labels: Array, solved: Solved, spec: Specification
) -> tuple[Equation, Interpretation]:
    """The equation, with its predictions and target in the units of the file's columns."""
    x, fit = solved.x, solved.fit
    if design.is_linear:  # A panel's ranges are then those of the values that were fitted.
        design = replace(design, data=dict(zip(design.data, x.T, strict=True)))
    points = design.points(spec.predict) if spec.predict else _default_points(design)
    level, undo = spec.target, _UNDOING.get(y_term.function or "")
    if undo and level is not None:
        target = {y_term.columns[0]: np.array([level])}
        fix = f"Give it in the units of {y_term.columns[0]}."
        require_defined([y_term], target, np.array(["regression.target"]), fix)
        level = float(multiplied(y_term.factors, target)[0])
    names, data = (spec.y, *design.names), (y, x, labels)
    equation = describe(fit, names, data, solved.method, design.matrix(points), level, solved)
    beyond = [(points[n] < v.min()) | (points[n] > v.max()) for n, v in design.data.items()]
    predicted = equation.predictions._replace(outside=np.any(beyond, axis=0))
    equation = replace(equation, predictions=predicted, target=spec.target)
    crossings, (name, values) = np.array([equation.x_at_target]), next(iter(design.data.items()))
    if not (design.is_linear or design.levels) and len(design.data) == 1:
        if spec.estimator == "pooled":  # Otherwise the fitted rows are not the file's.
            equation = replace(equation, across=(name, values), band=_curve(design, solved))
        if level is not None:
            b, lead = fit.reported.estimate, int(spec.intercept)
            crossings = _crossings(design, b[lead:], level - b[0] * lead)
            nearest = min(crossings, key=lambda at: abs(at - values.mean()), default=np.nan)
            equation = replace(equation, x_at_target=float(nearest))
    with np.errstate(over="ignore"):
        kept = {"x": predicted.x, "outside": predicted.outside}
        undone = each_array(undo, predicted)._replace(**kept) if undo else None
    return equation, Interpretation(
        y=y_term,
        x=design.terms,
        levels=design.levels,
        counts={name: np.bincount(design.data[name]) for name in design.levels},
        effects=[_effect(name, design, solved) for name in design.data],
        points=design.labelled(points, design.data),
        untransformed=undone,
        crossings=[
            (at, not values.min() <= at <= values.max())
            for at in crossings[~np.isnan(crossings)].tolist()
        ],
    )


def _effect(name: str, design: Design, solved: Solved) -> MarginalEffect:
    def tested(form: str, change: Array, points: list[Point]) -> MarginalEffect:
        by_errors = solved.combined(change, intercept=0)
        verdict = judge(by_errors, 0, solved.method)
        return MarginalEffect(name, form, points, solved.headline(by_errors), take(verdict, 0))

    terms = [term for term in design.terms if name in term.columns]
    partners = [other for other in columns_of(terms) if other != name]
    if name in design.levels:
        points = design.typical({name: _values_to_show(design, name)})
        x = design.matrix(points)
        return tested("category", x[1:] - x[0], design.labelled(points, [name, *partners])[1:])
    if len(terms) == 1 and terms[0].function in ("", "log"):
        own = np.array([[r.amounts == terms[0].factors for r in design.regressors]], float)
        return tested(terms[0].function or "unit", own, [{}])
    moving = [name] * any(_is_curved_in(term, name) for term in terms) + partners
    points = design.typical({moving[0]: _values_to_show(design, moving[0], inner=True)})
    step = _STEP * design.data[name].std()
    slopes = design.matrix(points | {name: points[name] + 1j * step}).imag / step
    varying = tested("varying", slopes, design.labelled(points, moving))
    return varying._replace(turning_point=_turning_point(name, design, solved))


def _turning_point(name: str, design: Design, solved: Solved) -> TurningPoint | None:
    """The top or bottom of the parabola, if the variable enters as x and x^2 only."""
    slopes = solved.fit.reported.estimate[int(solved.method.intercept) :]
    own = {
        (regressor.amounts, bool(regressor.categories)): slope
        for regressor, slope in zip(design.regressors, slopes, strict=True)
        if any(factor.column == name for factor in regressor.amounts)
    }
    line, square = (own.pop(((Factor(name, power=power),), False), 0) for power in (1, 2))
    if own or not (line and square):
        return None
    at, values = float(-line / (2 * square)), design.data[name]
    return TurningPoint(at, bool(square < 0), not values.min() <= at <= values.max())


def _is_curved_in(term: Term, name: str) -> bool:
    return Term("", tuple(f for f in term.factors if f.column == name)).function != ""


def _values_to_show(design: Design, name: str, inner: bool = False) -> Array:
    """Each category, or an amount's lowest, mean and highest values."""
    if name in design.levels:
        return np.arange(len(design.levels[name]))
    values = design.data[name]
    low = values.min()
    rooted = any(f[:2] == (name, "sqrt") for term in design.terms for f in term.factors)
    if inner and rooted and low == 0:  # A root has no slope there.
        low = values[values > 0].min()
    return np.unique([low, values.mean(), values.max()])


def _default_points(design: Design) -> Columns:
    """The extremes and the mean of a lone variable; else the means, in each first category."""
    name = next(iter(design.levels or design.data))
    if design.levels or len(design.data) == 1:
        return design.typical({name: _values_to_show(design, name)[:_MOST_DEFAULT_POINTS]})
    return design.typical()


def _curve(design: Design, solved: Solved) -> Prediction:
    """The fit along the only variable."""
    ((name, values),) = design.data.items()
    # Half of the points follow the data, which bunch where a log bends most.
    shares = np.linspace(0, 1, _CURVE_POINTS // 2)
    span = np.union1d(values.min() + shares * np.ptp(values), np.quantile(values, shares))
    return solved.predict(design.matrix({name: span}))._replace(x=span[:, None])


def _crossings(design: Design, slopes: Array, rise: float) -> Array:
    """The values of the only variable at which the terms add up to `rise`, in order."""
    ((name, values),) = design.data.items()

    def side(at: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.asarray(np.sign(design.matrix({name: at}) @ slopes - rise))

    low, high, far = values.min(), values.max(), np.geomspace(1e-9, 1e9, 2000)
    outer = [low - far * (high - low), high + far * (high - low), far * abs(high), [0]]
    grid = np.unique(np.concatenate([np.linspace(low, high, 2001), *outer]))
    sides = side(grid)
    changes = np.flatnonzero(sides[:-1] * sides[1:] < 0)
    left, right = grid[changes], grid[changes + 1]
    for _ in range(60):
        middle = (left + right) / 2
        is_left = side(middle) == sides[changes]
        left, right = np.where(is_left, middle, left), np.where(is_left, right, middle)
    return np.union1d(left, grid[sides == 0]) if slopes.any() else np.empty(0)
