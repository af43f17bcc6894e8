"""Tests of the regression's assumptions. Each gives NaN where a series is too short or exact."""

from itertools import combinations_with_replacement

import numpy as np
from scipy import special

from marketmodel.core.arrays import Array, Columns, divide, row_means
from marketmodel.stats import covariance, inference, ols
from marketmodel.stats.basis import Basis, orthonormalise
from marketmodel.stats.ols import Fit, Trace

_WHITE_REGRESSORS = 20  # White's test has p(p + 3)/2 terms, and little power beyond this.
_NEGLIGIBLE = 1e-13  # The share of a sum of squares that is only rounding.
_SHORTEST_HALF = 4  # Degrees of freedom that each half needs for the break test.
_DF_PER_REGRESSOR = 5  # With fewer, Breusch-Godfrey rejects up to three times too often.


def constant_variance(fit: Fit, trace: Trace, x: Array) -> Columns:
    """Koenker's Breusch-Pagan test and White's: n R² of the squared residuals, against χ²."""
    squares = trace.residuals**2

    def p_value(z: Array, basis: Basis | None = None) -> Array:
        basis = basis or orthonormalise(z, True)
        if basis.dependent:
            z, basis = np.delete(z, list(basis.dependent), axis=1), None
        auxiliary = ols.fit(squares, z, mask=trace.used, basis=basis)
        statistic = np.where(auxiliary.df > 0, auxiliary.n * auxiliary.r2, np.nan)
        return np.asarray(special.chdtrc(z.shape[1] or np.nan, statistic))

    white = np.full(len(squares), np.nan)
    if x.shape[1] <= _WHITE_REGRESSORS:
        centred = _centred(x)
        products = [a * b for a, b in combinations_with_replacement(centred.T, 2)]
        white = p_value(np.column_stack([centred, *products]))
    return {"breusch_pagan_p": p_value(x, trace.basis if fit.intercept else None), "white_p": white}


def autocorrelation(fit: Fit, trace: Trace, x: Array) -> Columns:
    """Durbin-Watson, and Breusch-Godfrey with one lag, over each series' observed rows."""
    lagged = np.roll(trace.residuals[trace.used], 1)
    previous = np.zeros(trace.used.shape)
    previous[trace.used] = lagged
    first = np.arange(len(previous)), trace.used.argmax(axis=1)
    previous[first] = 0.0  # It rolled in from the series before.
    steps = trace.residuals - previous
    steps[first] = 0.0
    # The residuals are orthogonal to X, so only the part of their lag outside X can explain them.
    outside = ols.fit(previous, x, intercept=fit.intercept, mask=trace.used, basis=trace.basis).sse
    r2 = divide(np.vecdot(trace.residuals, previous) ** 2, outside * fit.sse)
    enough = fit.df >= _DF_PER_REGRESSOR * x.shape[1]
    return {
        "durbin_watson": divide(np.vecdot(steps, steps), fit.sse),
        "breusch_godfrey_p": special.chdtrc(1, np.where(enough, fit.n * r2, np.nan)),
    }


def normality(fit: Fit, trace: Trace) -> Columns:
    """Jarque-Bera: n (S² + (K - 3)²/4) / 6, against χ² with two degrees of freedom."""
    deviations = trace.residuals
    if not fit.intercept:
        deviations = (deviations - row_means(deviations, trace.used)[:, None]) * trace.used
    squares = deviations**2
    variance = divide(squares.sum(axis=1), fit.n)
    skewness = divide(np.vecdot(squares, deviations), fit.n * variance**1.5)
    kurtosis = divide(np.vecdot(squares, squares), fit.n * variance**2)
    statistic = fit.n * (skewness**2 + (kurtosis - 3) ** 2 / 4) / 6
    return {
        "skewness": skewness,
        "kurtosis": kurtosis,
        "jarque_bera_p": special.chdtrc(2, statistic),
    }


def normal_quantiles(n: int) -> Array:
    return np.asarray(special.ndtri((np.arange(n) + 0.5) / n))


def linear_form(fit: Fit, trace: Trace, x: Array, groups: Array | None = None) -> Columns:
    """Ramsey's RESET: whether the squared and cubed fitted values add to the fit.

    `reset_p` is the F test. `reset_robust_p` is the score test with each row's own variance, or
    each cluster's. With one regressor its powers span the same space, so all series share them.
    With more, there must be only one series.
    """
    base = x if x.shape[1] == 1 else x @ fit.coefficients[:, int(fit.intercept) :].T
    base, x = (_centred(base), _centred(x)) if fit.intercept else (base, x)
    base, x = np.nan_to_num(base[:, 0]), np.nan_to_num(x)
    base = divide(base, abs(base).max())
    powers = np.array([base**2, base**2 * base])
    # Only the part of the powers that the regressors leave can explain the residuals.
    slopes = trace.loadings[:, int(fit.intercept) :] @ powers.T
    left = powers - np.tensordot(slopes, x, (1, 1))
    present = trace.used[:, None].astype(float)
    if fit.intercept:
        left -= divide(np.vecdot(left, present), fit.n[:, None])[..., None]
    left *= present
    scores = left * trace.residuals[:, None]
    total, spare = scores.sum(axis=2), np.where(fit.df > 2, fit.df - 2, np.nan)
    is_new = (np.vecdot(left, left) > _NEGLIGIBLE * np.vecdot(present, powers**2)).all(axis=1)
    gain = np.where(is_new, _squared_distance(total, left), np.nan)
    f = divide(gain / 2, np.maximum(fit.sse - gain, 0) / spare)
    independent = scores if groups is None else covariance.cluster_sums(scores, groups)
    score = np.where(np.isnan(f), np.nan, _squared_distance(total, independent))
    return {"reset_p": special.fdtrc(2, spare, f), "reset_robust_p": special.chdtrc(2, score)}


def _squared_distance(total: Array, pair: Array) -> Array:
    """s'(R R')⁻¹s for each series' two sums s and two rows R. NaN if the rows are parallel."""
    first, second = pair[:, 0], pair[:, 1]
    length, other, overlap = (
        np.vecdot(first, first),
        np.vecdot(second, second),
        np.vecdot(first, second),
    )
    slope = divide(overlap, length)
    rest = other - slope * overlap
    rest = np.where(rest > _NEGLIGIBLE * other, rest, np.nan)
    return np.asarray(
        divide(total[:, 0] ** 2, length) + (total[:, 1] - slope * total[:, 0]) ** 2 / rest
    )


def slope_break(fit: Fit, trace: Trace, x: Array) -> Columns:
    """Whether the first slope differs between the halves of each sample, with HC3 errors."""
    early = trace.used.cumsum(axis=1, dtype=np.int32) <= (fit.n // 2)[:, None]
    slope = int(fit.intercept)
    changes, variance, dfs = [], np.zeros(len(fit.n)), []
    for half in (early, ~early):
        residuals = np.where(trace.used & half, trace.residuals, np.nan)
        part, part_trace = ols.traced(residuals, x, intercept=fit.intercept, basis=trace.basis)
        changes.append(part.coefficients[:, slope])
        influence = covariance.influence(part_trace, slice(slope, slope + 1))
        variance += covariance.hc3(influence[:, 0]) ** 2
        dfs.append(np.where(part.df >= _SHORTEST_HALF, part.df, np.nan))
    t = divide(changes[1] - changes[0], np.sqrt(variance))
    return {
        "slope_first_half": fit.coefficients[:, slope] + changes[0],
        "slope_second_half": fit.coefficients[:, slope] + changes[1],
        "break_p": inference.two_sided_p(t, dfs[0] + dfs[1]),
    }


def _centred(x: Array) -> Array:
    return np.asarray(x - row_means(x.T, ~np.isnan(x.T)))
