"""statsmodels' numbers for a batch of regressions. This runs in the second process."""

from contextlib import suppress
from typing import Any

import numpy as np

from marketmodel.core.arrays import Array, Columns
from marketmodel.estimation.results import Method

_NEEDS_QR = 1e6  # The condition number past which the default solver loses digits that we compare.
LONE_LEVERAGE = 1 - 1e-8
"""Past this a row or a cluster alone decides a coefficient, and the fit needs it."""
_SCALARS = (
    *("df", "r2", "adj_r2", "f", "sst", "ssr", "sse", "mse"),
    *("size", "condition", "leverage"),
)


def refit(y: Array, x: Array, method: Method) -> Columns:
    """statsmodels' numbers for each series; NaN for one without enough rows."""
    from statsmodels.stats.contrast import ContrastResults

    design = np.column_stack([np.ones(len(x)), x]) if method.intercept else x
    usable = ~np.isnan(design).any(axis=1)
    k = design.shape[1]
    # Powers of two bring the columns to one size without rounding them.
    scales = 2.0 ** np.frexp(np.linalg.norm(design[usable], axis=0))[1]
    terms = np.ascontiguousarray((design / scales).T)  # statsmodels is faster column by column.
    vectors = ("estimate", "unit_se", *(f"se_{kind}" for kind in method.kinds))
    by_term, scalars = (
        np.full((len(vectors), len(y), k), np.nan),
        np.full((len(_SCALARS), len(y)), np.nan),
    )
    with np.errstate(all="ignore"):  # An exact fit divides by zero; `compare` allows for it.
        for i, series in enumerate(y):
            used = usable & ~np.isnan(series)
            if np.count_nonzero(used) > k + method.absorbed:
                own = terms.compress(used, axis=1).T
                by_term[:, i], scalars[:, i] = _refit_one(series[used], own, method)
        numbers = dict(zip(vectors, by_term / scales, strict=True)) | dict(
            zip(_SCALARS, scalars, strict=True)
        )
        for kind in method.kinds:
            df = method.test_df(kind, numbers["df"])
            tests = _tests(numbers["estimate"], numbers[f"se_{kind}"], df, method.confidence)
            numbers |= {f"{name}_{kind}": values for name, values in tests.items()}
        numbers |= {part: numbers[f"{part}_{method.reported}"] for part in ("se", *tests)}
        overall = ContrastResults(
            F=numbers["f"], df_num=k - method.intercept, df_denom=numbers["df"]
        )
    return numbers | {"f_p": np.reshape(overall.pvalue, -1)}


def _tests(estimate: Array, se: Array, df: Array, confidence: float) -> Columns:
    """statsmodels' own tests and intervals, for a whole batch in one call."""
    from statsmodels.stats.contrast import ContrastResults

    df = np.broadcast_to(np.reshape(df, (-1, 1)), se.shape).ravel()

    def against(value: float) -> Any:
        t = ((estimate - value) / se).ravel()
        return ContrastResults(t=t, sd=se.ravel(), effect=estimate.ravel(), df_denom=df)

    zero = against(0)
    low, high = zero.conf_int(alpha=1 - confidence).T
    tests = {"t": zero.tvalue, "p": zero.pvalue, "one_p": against(1).pvalue}
    return {k: np.reshape(v, se.shape) for k, v in (tests | {"low": low, "high": high}).items()}


def _refit_one(y: Array, design: Array, method: Method) -> tuple[list[Array], list[float]]:
    from statsmodels.regression.linear_model import OLS

    def model() -> Any:
        fresh = OLS(y, design, hasconst=False)  # Searching for the constant is a sixth of the work.
        fresh.k_constant = int(method.intercept)
        if method.absorbed:
            fresh.df_resid = len(y) - design.shape[1] - method.absorbed
        return fresh

    # The wrapper round the results only adds pandas labels, and a fifth more time.
    fit = model().fit()._results
    pseudo_inverse = fit.model.pinv_wexog
    condition = np.divide(*fit.model.wexog_singular_values[[0, -1]])
    if condition > _NEEDS_QR:
        with suppress(np.linalg.LinAlgError):
            # Its QR method gives the better coefficients, but inverts R'R for the covariance.
            unscaled, fit = fit.normalized_cov_params, model().fit(method="qr")._results
            fit.normalized_cov_params = unscaled
    errors = [_errors(fit, pseudo_inverse, kind, method) for kind in method.kinds]
    total = fit.centered_tss if method.intercept else fit.uncentered_tss
    # With entity means taken out, the adjustment counts the rows that are left.
    adjusted = 1 - fit.mse_resid / fit.mse_total if method.absorbed else fit.rsquared_adj
    size = np.sqrt(y @ y) + np.abs(fit.params).sum()
    unit_se = np.sqrt(np.abs(fit.normalized_cov_params.diagonal()))  # If s were 1.
    leverage = np.einsum("nk,kn->n", design, pseudo_inverse).max()
    scalars = [fit.df_resid, fit.rsquared, adjusted, fit.fvalue, total, fit.ess, fit.ssr]
    return [fit.params, unit_se, *errors], [*scalars, fit.mse_resid, size, condition, leverage]


def _errors(fit: Any, pseudo_inverse: Array, kind: str, method: Method) -> Array:
    from statsmodels.stats import sandwich_covariance as sandwich

    if kind == "classical":
        return np.asarray(fit.bse)
    if kind == "hc3":
        return np.asarray(fit.HC3_se)
    if kind == "jackknife" and method.groups is not None:
        return _jackknife(fit, pseudo_inverse, method.groups)
    # Scores already weighted by (X'X)⁻¹: the sandwich's own product turns an error of 0 into noise.
    # Row by row, its lagged products need no copies.
    scores = (np.ascontiguousarray((pseudo_inverse * fit.resid).T), np.eye(len(pseudo_inverse)))
    # Both defaults match ours: floor(4 (n/100)^(2/9)) lags with n/(n-k), and Stata's correction.
    if kind == "hac":
        return np.asarray(np.sqrt(sandwich.cov_hac(scores, method.lags).diagonal()))
    return np.asarray(np.sqrt(sandwich.cov_cluster(scores, method.groups).diagonal()))


def _jackknife(fit: Any, pseudo_inverse: Array, groups: Array) -> Array:
    """statsmodels has none for clusters, so each is taken out of statsmodels' own solution."""
    count, k, changes = groups.max() + 1, len(pseudo_inverse), []
    for rows in (groups == group for group in range(count)):
        share = pseudo_inverse[:, rows] @ fit.model.exog[rows]
        if np.linalg.eigvals(share).real.max() > LONE_LEVERAGE:
            return np.full(k, np.nan)
        changes.append(
            np.linalg.solve(np.eye(k) - share, pseudo_inverse[:, rows] @ fit.resid[rows])
        )
    return np.asarray(np.sqrt((count - 1) / count * np.square(changes).sum(axis=0)))
