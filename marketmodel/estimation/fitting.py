"""A regression's numbers for many series at once: the fit, its errors, its assumption checks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array, Columns, divide, each_array, in_blocks
from marketmodel.core.text import listing
from marketmodel.errors import DataError
from marketmodel.estimation.results import Inference, Method, Regression, Significance, Verdict
from marketmodel.stats import covariance, diagnostics, inference, ols
from marketmodel.stats.basis import DEPENDENT, Basis, orthonormalise

_COEFFICIENT_COLUMNS = ("estimate", "se", "t", "p", "low", "high")


def fit_regressions(
    y: Array, x: Array, method: Method, *, checks: bool = False, basis: Basis | None = None
) -> Regression:
    """Fit (m, n) series on (n, p) regressors. `checks` adds the tests of the assumptions."""
    if method.kinds == ("classical",) and not checks:
        fit = ols.fit(y, x, intercept=method.intercept, basis=basis)
        clear_rounding(fit, method)
        return _record(fit, {}, {}, method)

    def of_block(block: Array) -> tuple[ols.Fit, Columns, Columns]:
        fit, trace = ols.traced(block, x, intercept=method.intercept, basis=basis)
        trace.residuals[clear_rounding(fit, method)] = 0.0
        tests = _assumption_checks(fit, trace, x, method) if checks else {}
        return fit, robust_errors(fit, trace, method), tests

    return _record(*in_blocks(of_block, y), method)


def clear_rounding(fit: ols.Fit, method: Method) -> Array:
    """Set sums of squares that are only rounding to 0. Returns which fits are then exact."""
    for squares in (fit.sse, fit.ssr):
        squares[squares <= fit.n * method.rounding**2] = 0.0
    return np.asarray(fit.sse == 0)


def _assumption_checks(fit: ols.Fit, trace: ols.Trace, x: Array, method: Method) -> Columns:
    checks = {"leverage": trace.leverage.max(axis=1)}
    checks |= diagnostics.constant_variance(fit, trace, x) | diagnostics.normality(fit, trace)
    # After entity means are taken out, the F test would count the wrong degrees of freedom.
    if not method.absorbed:
        checks |= diagnostics.linear_form(fit, trace, x, method.groups)
    if method.in_time_order:
        checks |= diagnostics.autocorrelation(fit, trace, x)
        checks |= diagnostics.slope_break(fit, trace, x)
        checks["hac_lags"] = covariance.newey_west_lags(fit.n, method.lags)
    return checks


def robust_errors(fit: ols.Fit, trace: ols.Trace, method: Method) -> Columns:
    """The errors of whatever `trace.loadings` weigh: coefficients, or sums of them."""
    errors = {}
    if "hc3" in method.kinds:
        errors["hc3"] = covariance.hc3(covariance.influence(trace))
    if "hac" in method.kinds:
        k = fit.coefficients.shape[1]
        errors["hac"] = covariance.newey_west(covariance.scores(trace), trace.used, k, method.lags)
    if "cluster" in method.kinds and method.groups is not None:
        errors["cluster"] = covariance.clustered(fit, trace, method.groups)
    if "jackknife" in method.kinds and method.groups is not None:
        errors["jackknife"] = covariance.cluster_jackknife(trace, method.groups)
    return errors


def _record(fit: ols.Fit, robust: Columns, checks: Columns, method: Method) -> Regression:
    df = fit.df - method.absorbed
    errors = {"classical": covariance.classical(fit, df), **robust}
    by_errors = infer(fit.coefficients, errors, df, method)
    return Regression(
        by_errors=by_errors,
        reported=by_errors[method.reported],
        headline=widest(by_errors[kind] for kind in method.headline),
        n=fit.n,
        df=df,
        **inference.anova(fit, df),
        diagnostics=checks,
    )


def infer(estimate: Array, errors: Columns, df: Array, method: Method) -> dict[str, Inference]:
    return {
        kind: Inference(
            **inference.t_tests(estimate, se, method.test_df(kind, df), method.confidence)
        )
        for kind, se in errors.items()
    }


def widest(candidates: Iterable[Inference]) -> Inference:
    """For each estimate, the kind of error with the widest interval. An undefined one is passed."""

    def wider(one: Inference, other: Inference) -> Inference:
        chosen = (other.high > one.high) | np.isnan(one.high)
        wide = each_array(lambda a, b: np.where(chosen, b, a), one, other)
        # With clusters the degrees of freedom differ, so the largest p may be the other kind's.
        return replace(wide, p=np.fmax(one.p, other.p))

    return reduce(wider, candidates)


def judge(by_errors: dict[str, Inference], value: float, method: Method) -> Verdict:
    """The one place where estimates are held against a value."""
    p_by_errors = {
        kind: inference.two_sided_p(divide(tests.estimate - value, tests.se), tests.df)
        if value
        else tests.p
        for kind, tests in by_errors.items()
    }
    level = 1 - method.confidence
    rejected_by = {kind: np.asarray(p_by_errors[kind] < level) for kind in method.headline}
    p = np.asarray(np.fmax.reduce([p_by_errors[kind] for kind in method.headline]))
    conditions = {
        Significance.ABOVE: (p < level) & (by_errors["classical"].estimate > value),
        Significance.BELOW: p < level,
        Significance.UNSETTLED: np.any(list(rejected_by.values()), axis=0),
        Significance.NOT_DISTINCT: ~np.isnan(p),
    }
    significance = np.select(list(conditions.values()), list(conditions), Significance.UNTESTABLE)
    return Verdict(significance, p, p_by_errors, rejected_by)


def coefficient_table(fit: Regression, terms: Sequence[str]) -> pd.DataFrame:
    """A single series' coefficients, as in coefficients.csv."""
    table = {name: getattr(fit.reported, name) for name in _COEFFICIENT_COLUMNS}
    return pd.DataFrame(table, index=pd.Index(list(terms), name="term"))


def require_independent(
    x: Array, names: list[str], intercept: bool, tolerance: float = DEPENDENT
) -> Basis:
    """Refuse collinear regressors. The basis that showed them sound can serve the fit."""
    basis = orthonormalise(x, intercept, tolerance=tolerance)
    for column, parts in basis.dependent.items():
        others = [names[part] for part in parts if part >= 0]
        raise DataError(
            f"{listing([*others, names[column]], 20)} are collinear: {names[column]} is a linear "
            "combination of the rest, so their effects cannot be told apart. Remove one."
            if others
            else f"{names[column]} does not vary over the rows used, so it has no slope. Remove it."
        )
    return basis


def judge_term(fit: Regression, term: int, value: float, method: Method) -> Verdict:
    return judge({kind: tests.term(term) for kind, tests in fit.by_errors.items()}, value, method)
