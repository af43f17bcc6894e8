"""A regression's numbers for many series at once: the fit, its errors, its assumption checks."""

from functools import partial

import pandas as pd

from marketmodel.arrays import Array, Columns, in_blocks
from marketmodel.errors import DataError
from marketmodel.records.results import Method
from marketmodel.stats import covariance, diagnostics, inference, ols
from marketmodel.stats.basis import DEPENDENT, orthonormalise
from marketmodel.text import listing

COEFFICIENT_COLUMNS = ["estimate", "se", "t", "p", "low", "high"]


def measure(y: Array, x: Array, method: Method, *, checks: bool = False) -> Columns:
    """Columns for (m, n) series on (n, p) regressors. Those of coefficients are (m, k)."""
    if method.kinds == ("classical",) and not checks:
        return _summarise(ols.fit(y, x, intercept=method.intercept), {}, method)
    return in_blocks(partial(_measure_traced, x=x, method=method, checks=checks), y)


def _measure_traced(y: Array, x: Array, method: Method, checks: bool) -> Columns:
    fit, trace = ols.traced(y, x, intercept=method.intercept)
    errors = {}
    if "hc3" in method.kinds:
        errors["hc3"] = covariance.hc3(covariance.influence(trace))
    if "hac" in method.kinds:
        k = fit.coefficients.shape[1]
        errors["hac"] = covariance.newey_west(covariance.scores(trace), trace.used, k)
    if "cluster" in method.kinds and method.groups is not None:
        errors["cluster"] = covariance.clustered(fit, trace, method.groups)
    columns = _summarise(fit, errors, method) | {"leverage": trace.leverage.max(axis=1)}
    if checks:
        columns |= diagnostics.constant_variance(trace, x) | diagnostics.normality(fit, trace)
        # After entity means are taken out, the F test would count the wrong degrees of freedom.
        if not method.absorbed:
            columns |= diagnostics.linear_form(fit, trace, x)
        if "hac" in method.kinds:  # The rows have an order.
            columns |= diagnostics.autocorrelation(fit, trace, x)
            columns |= diagnostics.slope_break(fit, trace, x)
            columns["hac_lags"] = covariance.newey_west_lags(fit.n)
    return columns


def _summarise(fit: ols.Fit, robust: Columns, method: Method) -> Columns:
    df = fit.df - method.absorbed
    columns = {"n": fit.n, "df": df, "first": fit.first, "last": fit.last}
    columns |= inference.anova(fit, df)
    for kind, se in {"classical": covariance.classical(fit, df), **robust}.items():
        kind_df = method.test_df(kind, df)
        tests = inference.t_tests(fit.coefficients, se, kind_df, method.confidence)
        columns |= {f"{name}_{kind}": tests[name] for name in ("se", "p", "low", "high")}
        if kind == method.errors:
            columns |= tests | {"test_df": kind_df}
    return columns


def coefficient_table(columns: Columns, terms: list[str]) -> pd.DataFrame:
    """The first series' coefficients, as in coefficients.csv."""
    table = {name: columns[name][0] for name in COEFFICIENT_COLUMNS}
    return pd.DataFrame(table, index=pd.Index(terms, name="term"))


def require_independent(
    x: Array, names: list[str], intercept: bool, tolerance: float = DEPENDENT
) -> None:
    dependent = orthonormalise(x, intercept, tolerance=tolerance).dependent
    for column, parts in dependent.items():
        others = [names[part] for part in parts if part >= 0]
        raise DataError(
            f"{listing([*others, names[column]], 20)} are collinear: {names[column]} is a linear "
            "combination of the rest, so their effects cannot be told apart. Remove one."
            if others
            else f"{names[column]} does not vary over the rows used, so it has no slope. Remove it."
        )
