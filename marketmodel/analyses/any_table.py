"""`regress`: the same fit, checks and cross-check for any table, panels included."""

from dataclasses import replace

import numpy as np
import pandas as pd

from marketmodel.analyses.crosscheck import CrossCheck
from marketmodel.analyses.equation import describe
from marketmodel.analyses.regression import coefficient_table, measure, require_independent
from marketmodel.arrays import Array, Columns
from marketmodel.config.conflicts import PANEL_ERRORS
from marketmodel.config.schema import Regression, RegressionJob
from marketmodel.errors import DataError
from marketmodel.records.results import Likelihood, Method, RegressionResult
from marketmodel.records.table import Table
from marketmodel.stats import inference, likelihood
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
    method, entities = Method(spec.intercept, spec.errors, spec.confidence), None
    if table.entities is not None:
        groups, names = pd.factorize(table.entities[complete])
        entities = len(names)
        values, method = _panel(values, groups, spec, method)
        labels = names if spec.estimator == "between" else labels
    y, x = values[:1], values[1:].T
    require_rows(len(x), len(spec.x) + spec.intercept + method.absorbed)
    within = " within an entity" if spec.estimator == "within" else ""
    require_independent(x, [name + within for name in spec.x], spec.intercept)

    check = CrossCheck(y, x, method)
    fits = measure(y, x, method, checks=True)
    maximum = _by_likelihood(y[0], x, fits, method) if spec.method == "ml" else None
    if maximum:  # The cross-check then tests that the search reached the least-squares point.
        fits |= inference.t_tests(
            maximum.coefficients[None], fits["se"], fits["test_df"], spec.confidence
        )
    points = np.array(spec.predict, float).reshape(-1, x.shape[1])
    if not len(points):
        points = np.array(
            [x.min(axis=0), x.mean(axis=0), x.max(axis=0)] if len(spec.x) == 1 else [x.mean(axis=0)]
        )
    equation = describe(fits, 0, (spec.y, *spec.x), (y[0], x, labels), method, points, spec.target)
    return RegressionResult(
        job=job,
        source=table.source,
        coefficients=coefficient_table(fits, list(equation.terms)),
        equation=equation,
        check=check.against(fits, progress),
        rows_read=len(complete),
        rows_left_out=tuple(table.row_numbers[~complete].tolist()),
        entities=entities,
        likelihood=maximum,
    )


def _panel(values: Array, groups: Array, spec: Regression, method: Method) -> tuple[Array, Method]:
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


def _by_likelihood(y: Array, x: Array, fits: Columns, method: Method) -> Likelihood:
    if fits["sse"][0] <= _NEARLY_EXACT * fits["sst"][0]:
        raise DataError('The fit is exact, so the likelihood has no maximum. Set method = "ols".')
    found = likelihood.maximise(y, x, method.intercept)
    se = fits["se_classical"][0] * np.sqrt(found.variance / fits["mse"][0])
    sse_over_n = float(fits["sse"][0] / len(y))
    return Likelihood(
        found.coefficients, fits["estimate"][0], se, found.variance, sse_over_n, found.path
    )
