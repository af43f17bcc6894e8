"""Standard errors. The robust ones sum scores: an observation's loading times its residual."""

import numpy as np

from marketmodel.core.arrays import Array, divide
from marketmodel.stats.ols import Fit, Trace

FULL_LEVERAGE = 1 - 1e-9
"""From here up, a row or a cluster alone decides a coefficient."""


def classical(fit: Fit, df: Array | None = None) -> Array:
    """(m, k) square roots of the diagonal of s² (X'X)⁻¹, with s² = SSE / df."""
    variance = fit.sse / (fit.df if df is None else df)
    return np.asarray(np.sqrt(variance[:, None] * np.diagonal(fit.unscaled, axis1=1, axis2=2)))


def scores(trace: Trace) -> Array:
    return np.asarray(trace.loadings * trace.residuals[:, None])


def influence(trace: Trace, terms: slice = slice(None)) -> Array:
    """(m, k, n) how far each coefficient falls when one observation is left out."""
    slack = 1 - trace.leverage
    slack[trace.leverage >= FULL_LEVERAGE] = np.nan
    missed = np.divide(trace.residuals, slack, out=slack)
    return np.asarray(trace.loadings[:, terms] * missed[:, None])


def hc3(influences: Array) -> Array:
    """MacKinnon and White's HC3, which is the root sum of squared leave-one-out changes."""
    return np.asarray(np.sqrt(np.vecdot(influences, influences)))


def newey_west_lags(n: Array, stated: int | None = None) -> Array:
    return np.floor(4 * (n / 100) ** (2 / 9)) if stated is None else np.full(len(n), float(stated))


def newey_west(score: Array, used: Array, k: int, stated_lags: int | None = None) -> Array:
    """Bartlett-weighted errors over each series' observed rows, with the n / (n - k) correction."""
    n = used.sum(axis=1)
    lags, score = newey_west_lags(n, stated_lags), _pack(score, used, n)
    variance = np.vecdot(score, score)
    for lag in range(1, int(lags.max(initial=0)) + 1):
        weight = np.maximum(1 - lag / (lags + 1), 0)
        variance += 2 * weight[:, None] * np.vecdot(score[..., lag:], score[..., :-lag])
    return np.asarray(np.sqrt(np.maximum(variance, 0) * divide(n, np.maximum(n - k, 0))[:, None]))


def clustered(fit: Fit, trace: Trace, groups: Array) -> Array:
    """Stata's errors for complete series; `groups` numbers each row's cluster from 0."""
    count, totals = groups.max() + 1, cluster_sums(scores(trace), groups)
    correction = count / (count - 1) * (fit.n - 1) / fit.df
    return np.asarray(np.sqrt(correction[:, None] * np.vecdot(totals, totals)))


def cluster_jackknife(trace: Trace, groups: Array) -> Array:
    """CR3, for complete series: (G - 1)/G times the squared changes from leaving out each cluster.

    It is NaN if some cluster alone decides a coefficient.
    """
    count, missed = groups.max() + 1, trace.residuals.copy()
    for group in range(count):
        rows = np.flatnonzero(groups == group)
        # The fit without these rows misses them by (I - H)⁻¹e, where H is their block of leverage.
        _, lengths, axes = np.linalg.svd(trace.basis.vectors[:, rows], full_matrices=False)
        leverage = np.where(lengths**2 < FULL_LEVERAGE, lengths**2, np.nan)
        missed[:, rows] += (missed[:, rows] @ axes.T * (leverage / (1 - leverage))) @ axes
    changes = cluster_sums(trace.loadings * missed[:, None], groups)
    return np.asarray(np.sqrt((count - 1) / count * np.vecdot(changes, changes)))


def cluster_sums(values: Array, groups: Array) -> Array:
    """The last axis added up within each cluster."""
    sums = [np.bincount(groups, row) for row in values.reshape(-1, len(groups))]
    return np.reshape(sums, (*values.shape[:-1], groups.max() + 1))


def _pack(values: Array, used: Array, n: Array) -> Array:
    """Of (m, k, periods), each series' `n` observed values moved up against each other, then 0."""
    packed = np.zeros(values.shape)
    front = np.arange(used.shape[1], dtype=np.int32) < n.astype(np.int32)[:, None]
    for j in range(values.shape[1]):
        packed[:, j][front] = values[:, j][used]
    return packed
