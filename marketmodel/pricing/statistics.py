"""Tests of a pricing model. Assets are rows, and all returns are simple excess returns."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from marketmodel.core.arrays import EPSILON, Array, blocks, divide, in_blocks, shifted
from marketmodel.stats import covariance, inference, ols
from marketmodel.stats.rolling import rolling

_REDUNDANT = 1e-10  # The share of an asset's squared returns that the rest must leave.
_WELL_CONDITIONED = 1e5  # Up to here, normal equations keep eleven digits.
_BLOCK_CELLS, _ROLLING_CELLS = 24_000, 400_000


@dataclass(frozen=True)
class Grs:
    """NaN if there are under `needed` periods, or an asset is a combination of the others."""

    statistic: float
    p: float
    p_robust: float  # The larger of `p` and that of a test which allows for uneven variance.
    shared: Array  # (T,) the periods in which every asset and factor has a return
    needed: int


@dataclass(frozen=True)
class Premia:
    """Each is (1 + K,), the intercept first."""

    estimate: Array
    se: Array
    se_hac: Array
    se_shanken: Array
    p: Array  # from the widest of the three errors
    periods: int
    lags: int


@dataclass(frozen=True)
class Predictions:
    """The premia against the model's. Each is (1 + K,), the intercept first."""

    expected: Array  # What the model implies for betas as noisy as these.
    gap: Array  # The premium, less that.
    se: Array
    p: Array


def grs(y: Array, factors: Array) -> Grs:
    """Gibbons, Ross and Shanken's test that every alpha is zero, for `y` (N, T), `factors` (T, K).

    (T - N - K)/N · α'S⁻¹α / (1 + μ'Ω⁻¹μ), with S and Ω over T, against F(N, T - N - K).
    """
    shared = np.asarray(~np.isnan(y).any(axis=0) & ~np.isnan(factors).any(axis=1))
    assets, taken = len(y), len(y) + factors.shape[1]
    spare = int(shared.sum()) - taken
    statistic = robust = np.nan
    if assets and spare > 0:
        y, factors = y[:, shared], factors[shared]
        fit = ols.fit(y, factors)
        alpha = fit.coefficients[:, 0]
        residuals = y - alpha[:, None] - fit.coefficients[:, 1:] @ factors.T
        # Not about the mean: a riskless asset varies by rounding alone, which would pass for risk.
        lengths = np.sqrt(np.vecdot(y, y))
        if (lengths > 0).all():
            triangle: Array = np.asarray(np.linalg.qr(residuals.T / lengths, mode="r"))
            if (triangle.diagonal() ** 2 > _REDUNDANT).all():
                whitened = np.linalg.solve(triangle.T, alpha / lengths)
                # The intercept's entry in (X'X)⁻¹ is (1 + μ'Ω⁻¹μ)/T.
                statistic = spare / assets * (whitened @ whitened) / fit.unscaled[0, 0, 0]
                robust = _robust_grs(y / lengths[:, None], factors)
    p, p_robust = special.fdtrc(assets, spare, [statistic, min(statistic, robust)])
    return Grs(float(statistic), float(p), float(p_robust), shared, taken + 1)


def _robust_grs(y: Array, factors: Array) -> float:
    """The score test that every alpha is zero, with HC3's variance, on the scale of GRS.

    GRS takes the residuals' variance to be steady, and rejects too often if it is highest when the
    factors move most. A period's score is its residuals with no alpha fitted, times what the
    factors leave of a constant.
    """
    assets, periods = y.shape
    trace = ols.traced(np.vstack([np.ones(periods), y]), factors, intercept=False)[1]
    scores = trace.residuals[1:] * trace.residuals[0]
    triangle = np.linalg.qr((scores / np.fmax(1 - trace.leverage[0], EPSILON)).T, mode="r")
    whitened = np.linalg.lstsq(np.transpose(triangle), scores.sum(axis=1))[0]
    explained = whitened @ whitened / periods
    return float((periods - assets - factors.shape[1]) / assets * explained / (1 - explained))


def prior_betas(y: Array, factors: Array, window: int, minimum: int) -> Array:
    """(K, N, T) each asset's betas over the window that ended the period before."""

    def of_block(block: Array) -> Array:
        fits = rolling(block, factors, window, minimum, beta_only=True)
        return shifted(np.stack([fits["beta"], *fits.get("loadings", ())], axis=1), 1)

    return in_blocks(of_block, y, _ROLLING_CELLS).swapaxes(0, 1)


def second_pass(y: Array, betas: Array) -> Array:
    """(T, 1 + K) each period's fit of `y` (N, T) on an intercept and `betas`, (K, N) or (K, N, T).

    A period uses the assets that it has, and is NaN unless they outnumber the coefficients.
    """
    if betas.ndim == 2:
        return _cross_sections(y.T, betas.T)
    # A fit a period is mostly overhead, so all periods' normal equations are summed at once.
    k = len(betas) + 1
    sums = np.zeros((k + 1, k + 1, y.shape[1]))
    for rows in blocks(len(y), y.shape[1], _BLOCK_CELLS):
        terms = np.stack([y[rows], *betas[:, rows], y[rows]])
        missing = np.isnan(terms[1:]).any(axis=0)
        terms[0] = 1.0
        np.copyto(terms, 0.0, where=missing)
        for i in range(k):
            sums[i, i:] += np.einsum("nt,jnt->jt", terms[i], terms[i:])
            sums[i:, i] = sums[i, i:]
    gram, moments = sums[:k, :k].T, sums[k, :k].T
    slopes = np.full(moments.shape, np.nan)
    enough = gram[:, 0, 0] > k
    sound = enough & (np.linalg.cond(gram) < _WELL_CONDITIONED)
    slopes[sound] = np.linalg.solve(gram[sound], moments[sound, :, None])[..., 0]
    for period in np.flatnonzero(enough & ~sound):
        slopes[period] = _cross_sections(y[None, :, period], betas[:, :, period].T)
    return slopes


def _cross_sections(returns: Array, betas: Array) -> Array:
    fit = ols.fit(returns, betas)
    return np.where(fit.df[:, None] > 0, fit.coefficients, np.nan)


def premia(slopes: Array, factors: Array, lags: int | None) -> Premia:
    """Fama and MacBeth's means of the complete `slopes` (T, 1 + K), beside `factors` (T, K)."""
    periods = len(slopes)
    lags = int(covariance.newey_west_lags(np.array(periods))) if lags is None else lags
    estimate = slopes.mean(axis=0)
    scores, used = (slopes - estimate).T / periods, np.ones((1, periods), bool)
    se, se_hac = (covariance.newey_west(scores[None], used, 1, each)[0] for each in (0, lags))
    # Shanken's [(1 + c) A S A' + Σ]/T. What the factors leave of the slopes has covariance A S A',
    # and the rest Σ. Written so, it needs no N by N matrix and no complete panel.
    on_factors = ols.fit(slopes.T, factors)
    c = (periods - 1) * estimate[1:] @ on_factors.unscaled[0, 1:, 1:] @ estimate[1:]
    squares = (1 + c) * on_factors.sse * (periods - 1) / periods + on_factors.ssr
    se_shanken = np.sqrt(np.maximum(squares, 0) / (periods * (periods - 1)))
    t = divide(estimate, np.max([se, se_hac, se_shanken], axis=0))
    p = inference.two_sided_p(t, np.array(periods - 1))
    return Premia(estimate, se, se_hac, se_shanken, p, periods, lags)


def betas_without_each_period(y: Array, factors: Array) -> Array:
    """(K, N, T) each asset's betas from all its periods but one, so free of that one's errors."""

    def of_block(block: Array) -> Array:
        fit, trace = ols.traced(block, factors)
        return np.asarray(fit.coefficients[:, 1:, None] - covariance.influence(trace)[:, 1:])

    return in_blocks(of_block, y).swapaxes(0, 1)


def predictions(estimate: Array, slopes: Array, factors: Array) -> Predictions:
    """Test the premia `estimate` against the model's, allowing for error in the betas.

    That error flattens the line and lifts the intercept even if the model holds. But when a
    period's `slopes` (T, 1 + K) come from betas that do not use the period, each is the return of a
    portfolio chosen without it. The model says that such a portfolio has no alpha on `factors`.
    """
    fit, trace = ols.traced(slopes.T, factors)
    errors = (
        covariance.classical(fit),
        covariance.hc3(covariance.influence(trace)),
        covariance.newey_west(covariance.scores(trace), trace.used, slopes.shape[1]),
    )
    gap, se = fit.coefficients[:, 0], np.fmax.reduce(errors)[:, 0]
    return Predictions(estimate - gap, gap, se, inference.two_sided_p(divide(gap, se), fit.df))


def sort_into(y: Array, betas: Array, groups: int) -> Array:
    """(N, T) each asset's group in each period, from 0 for the lowest `betas` (N, T), or -1.

    Groups differ in size by one at most, and ties keep the assets' order. An asset needs a beta and
    a return in the period before, and a period needs an asset for every group.
    """
    known = np.where(np.isnan(shifted(y, 1)), np.nan, betas).T
    counts = np.count_nonzero(~np.isnan(known), axis=1)[:, None]
    ranks = np.arange(len(y))
    ranked = np.where((ranks < counts) & (counts >= groups), ranks * groups // counts.clip(1), -1)
    members = np.empty(known.shape, np.int16)
    np.put_along_axis(members, np.argsort(known, axis=1, kind="stable"), ranked, axis=1)
    return members.T


def group_means(values: Array, members: Array, groups: int) -> Array:
    """(groups, T) the equally weighted mean of each group's known `values` (N, T)."""
    periods = values.shape[1]
    counted = (members >= 0) & ~np.isnan(values)
    cells = (members.astype(int) * periods + np.arange(periods))[counted]
    sums, sizes = (np.bincount(cells, each, groups * periods) for each in (values[counted], None))
    return divide(sums, sizes).reshape(groups, periods)
