"""`regress`: the same fit, checks and cross-check for any table, panels included."""

from dataclasses import replace

import numpy as np
import pandas as pd

from marketmodel.analyses.crosscheck.regressions import CrossCheck, quantities
from marketmodel.analyses.equation import describe
from marketmodel.analyses.regression import (
    coefficient_table,
    infer,
    measure,
    require_independent,
    widest,
)
from marketmodel.arrays import Array, take
from marketmodel.config.regression import PANEL_ERRORS, RegressionJob, Specification
from marketmodel.errors import DataError
from marketmodel.records.equation import Likelihood, RegressionResult
from marketmodel.records.regression import Method, Regression
from marketmodel.records.table import Table
from marketmodel.stats import likelihood
from marketmodel.text import counted
from marketmodel.worker import Progress

_NEARLY_EXACT = 1e-14  # SSE / SST under which the likelihood's peak is lost in rounding.


def require_rows(rows: int, coefficients: int) -> None:
    if rows <= coefficients:
        raise DataError(
            f"A regression needs more observations than coefficients. Here there are "
            f"{counted(rows, 'complete row')} for {coefficients}: add rows, or use fewer x."
        )


def regress(table: Table, job: RegressionJob, progress: Progress) -> RegressionResult:
    spec = job.regression
    complete = ~np.any(np.isnan(table.values), axis=0)
    if table.entities is not None:
        complete &= table.entities != ""
    values = table.values[:, complete]
    labels = np.char.add("row ", table.row_numbers[complete].astype(str))
    require_rows(len(labels), len(spec.x) + spec.intercept)
    method = Method(spec.intercept, spec.errors, spec.confidence, in_time_order=False)
    entities = None
    if table.entities is not None:
        groups, names = pd.factorize(table.entities[complete])
        entities = len(names)
        values, method = _panel(values, groups, spec, method)
        labels = names if spec.estimator == "between" else labels
    y, x = values[:1], values[1:].T
    require_rows(len(x), len(spec.x) + spec.intercept + method.absorbed)
    within = " within an entity" if spec.estimator == "within" else ""
    require_independent(x, [name + within for name in spec.x], spec.intercept)

    check = CrossCheck([(y, x)], method)
    fit = measure(y, x, method, checks=True)
    maximum = _by_likelihood(y[0], x, fit, method) if spec.method == "ml" else None
    if maximum:  # The cross-check then tests that the search reached the least-squares point.
        errors = {kind: tests.se for kind, tests in fit.by_errors.items()}
        found = infer(maximum.coefficients[None], errors, fit.df, method)
        headline = widest(found[kind] for kind in method.headline)
        fit = replace(fit, by_errors=found, reported=found[method.reported], headline=headline)
    points = np.array(spec.predict, float).reshape(-1, x.shape[1])
    if not len(points):
        points = np.array(
            [x.min(axis=0), x.mean(axis=0), x.max(axis=0)] if len(spec.x) == 1 else [x.mean(axis=0)]
        )
    equation = describe(
        take(fit, 0), (spec.y, *spec.x), (y[0], x, labels), method, points, spec.target
    )
    coefficients = coefficient_table(fit, list(equation.terms))
    published = quantities(fit) | {
        (term, name): np.array([value])
        for name, column in coefficients.items()
        for term, value in enumerate(column)
    }
    return RegressionResult(
        job=job,
        source=table.source,
        coefficients=coefficients,
        equation=equation,
        check=check.against(published, progress),
        rows_read=len(complete),
        rows_left_out=tuple(table.row_numbers[~complete].tolist()),
        entities=entities,
        likelihood=maximum,
    )


def _panel(
    values: Array, groups: Array, spec: Specification, method: Method
) -> tuple[Array, Method]:
    count = int(groups.max()) + 1
    if count < 2:
        raise DataError(f"{spec.entity} has one value only; a panel needs two entities or more.")
    method = replace(method, kinds=PANEL_ERRORS[spec.estimator])
    means = np.array([np.bincount(groups, column) for column in values]) / np.bincount(groups)
    if spec.estimator == "between":
        return means, method
    if spec.estimator == "pooled":
        return values, replace(method, groups=groups)
    # As in Stata, the overall means go back in, so the intercept is the mean entity effect.
    within = values - means[:, groups] + values.mean(axis=1, keepdims=True)
    return within, replace(method, groups=groups, absorbed=count - 1)


def _by_likelihood(y: Array, x: Array, fit: Regression, method: Method) -> Likelihood:
    if fit.sse[0] <= _NEARLY_EXACT * fit.sst[0]:
        raise DataError('The fit is exact, so the likelihood has no maximum. Set method = "ols".')
    found = likelihood.maximise(y, x, method.intercept)
    se = fit.by_errors["classical"].se[0] * np.sqrt(found.variance / fit.mse[0])
    sse_over_n = float(fit.sse[0] / len(y))
    return Likelihood(
        found.coefficients, fit.reported.estimate[0], se, found.variance, sse_over_n, found.path
    )
