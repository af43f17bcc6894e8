"""Fit every series again with statsmodels, and compare."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from marketmodel.arrays import EPSILON, Array, Columns, blocks
from marketmodel.records.results import TOLERANCE, Check, Method
from marketmodel.worker import Progress, Shared

_BATCH_CELLS = 50_000
_WORTH_AN_IMPORT = 24  # Batches that the second process would need longer for than our import.
_NEEDS_QR = 1e4  # The condition number past which the default solver loses digits that we compare.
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
        fresh = OLS(y, design, hasconst=method.intercept)
        if method.absorbed:
            fresh.df_resid = len(y) - design.shape[1] - method.absorbed
        return fresh

    fit = model().fit()
    condition = np.divide(*fit.model.wexog_singular_values[[0, -1]])
    if condition > _NEEDS_QR:
        with suppress(np.linalg.LinAlgError):  # It inverts R'R, which can be singular to rounding.
            fit = model().fit(method="qr")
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
    """Gaps are relative, and leave out what rounding in the data makes unknowable.

    Every scale comes from statsmodels' numbers, so an error of ours cannot widen it.
    """
    with np.errstate(all="ignore"):
        noise = _ROUNDING * theirs["size"] / TOLERANCE
        residual, total = np.sqrt(theirs["sse"]), np.sqrt(theirs["sst"])
        exact = residual <= _ROUNDING * theirs["size"] * 1e3
        blur, total_blur = 1 + noise / residual, 1 + noise / total
        slack = noise[:, None] * theirs["reach"]
        coefficient = np.abs(theirs["estimate"]) + theirs["se_classical"] + slack
        sse = theirs["sse"] + noise * (2 * residual + noise * TOLERANCE)
        sst = theirs["sst"] + noise * (2 * total + noise * TOLERANCE)
        errors = ["se", *(f"se_{kind}" for kind in method.kinds)]
        scales = {
            **dict.fromkeys(("estimate", "low", "high"), coefficient),
            **{name: np.fmax(theirs[name], theirs["se_classical"]) + slack for name in errors},
            "t": (1 + np.abs(theirs["t"])) * blur[:, None],
            "p": blur[:, None],
            **dict.fromkeys(("r2", "adj_r2"), total_blur),
            "f": (1 + np.abs(theirs["f"])) * blur,
            "f_p": blur,
            **dict.fromkeys(("sst", "ssr"), sst),
            "sse": sse,
            "mse": sse / theirs["df"],
        }
        # We leave these empty where statsmodels divides rounding by rounding.
        excused = dict.fromkeys(("t", "p", "f", "f_p"), exact)
        excused |= dict.fromkeys(("r2", "adj_r2"), total <= _ROUNDING * theirs["size"])
        if "hc3" in method.kinds:
            needs_hc3 = ("se", "t", "p", "low", "high") if method.errors == "hc3" else ()
            undefined = np.isnan(ours["se_hc3"]).all(axis=1) & (ours["leverage"] > 1 - 1e-8)
            excused |= {
                name: undefined | excused.get(name, False) for name in ("se_hc3", *needs_hc3)
            }
        gaps = {}
        for name, scale in scales.items():
            gap = np.where(
                ours[name] == theirs[name], 0.0, np.abs(ours[name] - theirs[name]) / scale
            )
            gap = np.where(np.isnan(gap), np.inf, gap).T
            gaps[name] = np.where(excused.get(name, False), 0.0, gap).T

    worst = np.max([gap.reshape(len(gap), -1).max(axis=1) for gap in gaps.values()], axis=0)
    # statsmodels inverts X'X, which costs the square of the condition number.
    limit = 100 * EPSILON * theirs["condition"] ** 2
    explained = (theirs["condition"] > _NEEDS_QR) & (np.minimum(worst, 1) <= limit)
    verdict = np.where(worst <= TOLERANCE, "pass", np.where(explained, "ill-conditioned", "fail"))
    fitted = ~np.isnan(ours["estimate"][:, 0])
    worst = np.where(fitted & np.isfinite(worst), worst, np.nan)
    return Check(theirs, gaps, worst, np.where(fitted, verdict, "").astype(object))
