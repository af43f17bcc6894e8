"""Fit every series again with statsmodels, and compare."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from marketmodel.arrays import EPSILON, Array, Columns, blocks
from marketmodel.records.results import TOLERANCE, Check, Method
from marketmodel.worker import Progress, Shared

_BATCH_CELLS = 200_000
_WORTH_AN_IMPORT = 8  # Batches that the second process would need longer for than our import.
_NEEDS_QR = 1e6  # The condition number past which the default solver loses digits that we compare.
_ILL_CONDITIONED = 1e4
_SANDWICH_LOSS = 1e-4  # The most that is forgiven for its squaring of the condition number.
_ROUNDING = 200 * EPSILON
_SCALARS = ("df", "r2", "adj_r2", "f", "sst", "ssr", "sse", "mse", "size", "condition")


class CrossCheck:
    """Starts on the second core when it is made, and gives its verdicts when asked."""

    def __init__(self, y: Array, x: Array, method: Method) -> None:
        self._method = method
        batches = [y[rows] for rows in blocks(len(y), max(y.shape[1], 300), _BATCH_CELLS)]
        self._work = Shared(partial(refit, x=x, method=method), batches)

    def against(self, ours: Columns, progress: Progress) -> Check:
        parts = self._work.finish("Cross-checking", progress, _WORTH_AN_IMPORT)
        reference = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return compare(ours, reference, self._method)


def refit(y: Array, x: Array, method: Method) -> Columns:
    """statsmodels' numbers for each series; NaN for one without enough rows."""
    from statsmodels.stats.contrast import ContrastResults

    design = np.column_stack([np.ones(len(x)), x]) if method.intercept else x
    usable = ~np.isnan(design).any(axis=1)
    k = design.shape[1]
    # Powers of two bring the columns to one size without rounding them.
    scales = 2.0 ** np.frexp(np.linalg.norm(design[usable], axis=0))[1]
    design = design / scales
    vectors = ("estimate", "reach", *(f"se_{kind}" for kind in method.kinds))
    by_term, scalars = (
        np.full((len(vectors), len(y), k), np.nan),
        np.full((len(_SCALARS), len(y)), np.nan),
    )
    with np.errstate(all="ignore"):  # An exact fit divides by zero; `compare` allows for it.
        for i, series in enumerate(y):
            used = usable & ~np.isnan(series)
            if np.count_nonzero(used) > k + method.absorbed:
                by_term[:, i], scalars[:, i] = _refit_one(series[used], design[used], method)
        found = dict(zip(vectors, by_term / scales, strict=True)) | dict(
            zip(_SCALARS, scalars, strict=True)
        )
        df = method.test_df(method.errors, found["df"])
        estimate, se = found["estimate"], found[f"se_{method.errors}"]
        # statsmodels' own tests and intervals, for the whole batch in one call.
        df = np.broadcast_to(np.reshape(df, (-1, 1)), se.shape).ravel()
        tests = ContrastResults(
            t=(estimate / se).ravel(), sd=se.ravel(), effect=estimate.ravel(), df_denom=df
        )
        low, high = tests.conf_int(alpha=1 - method.confidence).T
        found |= {
            name: np.reshape(values, se.shape)
            for name, values in {
                "se": se,
                "t": tests.tvalue,
                "p": tests.pvalue,
                "low": low,
                "high": high,
            }.items()
        }
        overall = ContrastResults(F=found["f"], df_num=k - method.intercept, df_denom=found["df"])
    return found | {"f_p": np.reshape(overall.pvalue, -1)}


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
    condition = np.divide(*fit.model.wexog_singular_values[[0, -1]])
    if condition > _NEEDS_QR:
        with suppress(np.linalg.LinAlgError):
            # Its QR method gives the better coefficients, but inverts R'R for the covariance.
            unscaled, fit = fit.normalized_cov_params, model().fit(method="qr")._results
            fit.normalized_cov_params = unscaled
    errors = [_errors(fit, kind, method) for kind in method.kinds]
    total = fit.centered_tss if method.intercept else fit.uncentered_tss
    # With entity means taken out, the adjustment counts the rows that are left.
    adjusted = 1 - fit.mse_resid / fit.mse_total if method.absorbed else fit.rsquared_adj
    size = np.sqrt(y @ y) + np.abs(fit.params).sum()
    reach = np.sqrt(np.abs(fit.normalized_cov_params.diagonal()))
    scalars = [fit.df_resid, fit.rsquared, adjusted, fit.fvalue, total, fit.ess, fit.ssr]
    return [fit.params, reach, *errors], [*scalars, fit.mse_resid, size, condition]


def _errors(fit: Any, kind: str, method: Method) -> Array:
    from statsmodels.stats import sandwich_covariance as sandwich

    if kind == "classical":
        return np.asarray(fit.bse)
    if kind == "hc3":
        return np.asarray(fit.HC3_se)
    # Both defaults match ours: floor(4 (n/100)^(2/9)) lags with n/(n-k), and Stata's correction.
    matrix = sandwich.cov_hac(fit) if kind == "hac" else sandwich.cov_cluster(fit, method.groups)
    return np.asarray(np.sqrt(matrix.diagonal()))


def compare(ours: Columns, theirs: Columns, method: Method) -> Check:
    with np.errstate(all="ignore"):
        excused = _undefined(ours, theirs, method)
        gaps = {}
        for name, scale in _scales(ours, theirs, method).items():
            gap = np.where(ours[name] == theirs[name], 0.0, abs(ours[name] - theirs[name]) / scale)
            gap = np.where(np.isnan(gap), np.inf, gap)
            gaps[name] = np.where(excused.get(name, False), 0.0, gap.T).T

    worst = np.max([gap.reshape(len(gap), -1).max(axis=1) for gap in gaps.values()], axis=0)
    explained = theirs["condition"] > _ILL_CONDITIONED
    explained &= np.minimum(worst, 1) <= _squaring_loss(theirs)
    verdict = np.where(worst <= TOLERANCE, "pass", np.where(explained, "ill-conditioned", "fail"))
    fitted = ~np.isnan(ours["estimate"][:, 0])
    worst = np.where(fitted & np.isfinite(worst), worst, np.nan)
    return Check(theirs, gaps, worst, np.where(fitted, verdict, "").astype(object))


def _squaring_loss(theirs: Columns) -> Array:
    """The relative error of anything that statsmodels gets by way of X'X."""
    return np.asarray(100 * EPSILON * theirs["condition"] ** 2)


def _scales(ours: Columns, theirs: Columns, method: Method) -> Columns:
    """What each difference is divided by: the quantity's size, widened by rounding in the data.

    Sizes come from statsmodels' numbers, so that an error of ours cannot excuse itself. Only the
    largest leverage, which widens HC3's scale, is ours.
    """
    noise = _ROUNDING * theirs["size"] / TOLERANCE
    residual, total = np.sqrt(theirs["sse"]), np.sqrt(theirs["sst"])
    slack = noise[:, None] * theirs["reach"]
    errors = {}
    for kind in method.kinds:
        size = np.fmax(theirs[f"se_{kind}"], theirs["se_classical"])
        if kind == "hc3":  # It divides by 1 - leverage, and the rounding with it.
            drift = size * (EPSILON * theirs["condition"] / TOLERANCE)[:, None]
            errors[kind] = size + (slack + drift) / (1 - ours["leverage"][:, None])
        else:
            loss = np.minimum(_squaring_loss(theirs), _SANDWICH_LOSS) * (kind != "classical")
            errors[kind] = size * (1 + loss[:, None] / TOLERANCE) + slack
    se = errors[method.errors]
    estimate = abs(theirs["estimate"]) + theirs["se_classical"] + slack
    critical = np.fmax((theirs["high"] - theirs["low"]) / (2 * theirs["se"]), 1)
    blur, fit_blur = se / theirs["se"], 1 + noise / residual
    sse = theirs["sse"] + noise * (2 * residual + noise * TOLERANCE)
    sst = theirs["sst"] + noise * (2 * total + noise * TOLERANCE)
    return {
        "estimate": estimate,
        "se": se,
        "t": (1 + abs(theirs["t"])) * blur,
        "p": blur,
        **dict.fromkeys(("low", "high"), estimate + np.nan_to_num(critical, posinf=1) * se),
        **dict.fromkeys(("r2", "adj_r2"), 1 + noise / total),
        "f": (1 + abs(theirs["f"])) * fit_blur,
        "f_p": fit_blur,
        **dict.fromkeys(("sst", "ssr"), sst),
        "sse": sse,
        "mse": sse / theirs["df"],
        **{f"se_{kind}": scale for kind, scale in errors.items()},
    }


def _undefined(ours: Columns, theirs: Columns, method: Method) -> Columns:
    """Where we leave a quantity empty, and statsmodels divides rounding by rounding."""
    rounding = _ROUNDING * theirs["size"]
    exact = np.sqrt(theirs["sse"]) <= 1e3 * rounding
    found = dict.fromkeys(("t", "p", "f", "f_p"), exact)
    found |= dict.fromkeys(("r2", "adj_r2"), np.sqrt(theirs["sst"]) <= rounding)
    if "hc3" in method.kinds:  # A row that alone decides a coefficient has no HC3 residual.
        lone = ours["leverage"] > 1 - 1e-8
        resting_on_it = ("se", "t", "p", "low", "high") if method.errors == "hc3" else ()
        found |= {name: lone | found.get(name, False) for name in ("se_hc3", *resting_on_it)}
    return found
