"""`regress`: the same fit, checks and cross-check for any table, panels included."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array, take
from marketmodel.core.text import counted, folded
from marketmodel.core.worker import Progress
from marketmodel.data.reader.table import Variables
from marketmodel.errors import ConfigError, DataError
from marketmodel.estimation import fitting
from marketmodel.estimation.crosscheck import Check, CrossCheck, quantities
from marketmodel.estimation.design import build, multiplied, require_defined
from marketmodel.estimation.equation import Equation, Solved
from marketmodel.estimation.results import Method
from marketmodel.estimation.terms import Term, columns_of
from marketmodel.regression.interpretation import Interpretation, interpret
from marketmodel.regression.likelihood import Likelihood, maximise
from marketmodel.regression.settings import RegressionJob, Specification


@dataclass(frozen=True)
class RegressionResult:
    job: RegressionJob
    source: str
    notes: tuple[str, ...]
    """About how the file was read."""
    coefficients: pd.DataFrame
    equation: Equation
    interpretation: Interpretation
    check: Check
    rows_read: int
    rows_used: pd.Index
    """The label of each fitted row: its number in the file, or its entity in a between fit."""
    rows_left_out: tuple[Hashable, ...]
    entities: int | None
    likelihood: Likelihood | None


def require_rows(rows: int, coefficients: int) -> None:
    if rows <= coefficients:
        raise DataError(
            f"A regression needs more observations than coefficients. Here there are "
            f"{counted(rows, 'complete row')} for {coefficients}: add rows, or use fewer x."
        )


def regress(
    terms: Sequence[Term],
    table: Variables,
    job: RegressionJob,
    progress: Progress,
    row_labels: pd.Index | None = None,
) -> RegressionResult:
    """`terms` are y, then each x. `table` holds their `columns_of`.

    `row_labels` are a frame's, which stand in for the numbers of the rows under the heading.
    """
    spec = job.regression
    complete = ~np.any(np.isnan(table.values), axis=0)
    if table.entities is not None:
        complete &= table.entities != ""
    read = pd.Index(table.row_numbers, name="row")
    if row_labels is not None:
        read = row_labels[table.row_numbers - 2]
    rows = read[complete]
    labels = np.array([f"row {row}" for row in rows.tolist()], object)
    numbers = dict(zip(columns_of(terms), table.values, strict=True))
    for name, cells in numbers.items():
        if len(cells) and np.isnan(cells).all():
            raise DataError(f"{table.source}: {name} is empty in every row. Fill or remove it.")
    require_rows(len(labels), len(spec.x) + spec.intercept)
    columns = {name: table.texts.get(name, cells)[complete] for name, cells in numbers.items()}
    design = build(terms[1:], columns, spec.baselines, spec.intercept)
    fix = "Correct the cells, empty them to leave their rows out, or use the column as it is."
    require_defined(terms, columns | design.data, labels, fix)
    if spec.errors == "cluster" and folded(spec.entity or "") in map(folded, design.levels):
        raise ConfigError(
            f"Errors clustered by {spec.entity} cannot test a coefficient that one {spec.entity} "
            'decides alone. Take it out of x; estimator = "within" allows for each one.'
        )
    if spec.target is not None and (len(design.data) > 1 or design.levels):
        raise ConfigError("regression.target needs x to rest on one column of numbers; remove it.")
    values = np.vstack([multiplied(terms[0].factors, columns), design.matrix(design.data).T])
    method = Method.for_table(spec.intercept, spec.errors, spec.confidence)
    entities = None
    if table.entities is not None:
        groups, names = pd.factorize(table.entities[complete])
        entities = len(names)
        values, method = _panel(values, groups, spec)
        if spec.estimator == "between":
            rows, labels = pd.Index(names, name=spec.entity), names
    y, x = values[:1], values[1:].T
    require_rows(len(x), x.shape[1] + spec.intercept + method.absorbed)
    within = " within an entity" if spec.estimator == "within" else ""
    check = CrossCheck([(y, x)], method)
    basis = fitting.require_independent(x, [name + within for name in design.names], spec.intercept)
    fit = fitting.fit_regressions(y, x, method, checks=True, basis=basis)
    maximum = maximise(y[0], x, take(fit, 0), spec.intercept) if spec.method == "ml" else None
    if maximum:  # The cross-check then tests that the search reached the least-squares point.
        errors = {kind: tests.se for kind, tests in fit.by_errors.items()}
        tests = fitting.infer(maximum.coefficients[None], errors, fit.df, method)
        headline = fitting.widest(tests[kind] for kind in method.headline)
        fit = replace(fit, by_errors=tests, reported=tests[method.reported], headline=headline)
    solved = Solved.of(y[0], x, take(fit, 0), method, basis)
    equation, interpretation = interpret(terms[0], design, y[0], labels, solved, spec)
    coefficients = fitting.coefficient_table(equation.fit, equation.terms)
    published = quantities(fit) | {
        (term, name): np.array([value])
        for name, column in coefficients.items()
        for term, value in enumerate(column)
    }
    return RegressionResult(
        job=job,
        source=table.source,
        notes=table.notes,
        coefficients=coefficients,
        equation=equation,
        interpretation=interpretation,
        check=check.against(published, progress),
        rows_used=rows,
        rows_read=len(complete),
        rows_left_out=tuple(read[~complete].tolist()),
        entities=entities,
        likelihood=maximum,
    )


def _panel(values: Array, groups: Array, spec: Specification) -> tuple[Array, Method]:
    count = int(groups.max()) + 1
    if count < 2:
        raise DataError(f"{spec.entity} has one value only; a panel needs two entities or more.")
    method = partial(Method.for_table, spec.intercept, spec.errors, spec.confidence)
    means = np.array([np.bincount(groups, column) for column in values]) / np.bincount(groups)
    if spec.estimator == "between":
        return means, method()
    if spec.estimator == "pooled":
        return values, method(groups=groups)
    # As in Stata, the overall means go back in, so the intercept is the mean entity effect.
    within = values - means[:, groups] + values.mean(axis=1, keepdims=True)
    return within, method(groups=groups, absorbed=count - 1)
