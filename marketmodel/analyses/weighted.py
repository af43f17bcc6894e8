"""A weighted sum of betas, with an error that allows for the stocks' correlated residuals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marketmodel.arrays import Array
from marketmodel.records.regression import Method
from marketmodel.records.returns import Periods, Returns
from marketmodel.stats import covariance, inference, ols


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def weighted_error(
    returns: Returns, rows: Sequence[int], weights: Array, method: Method
) -> tuple[float, float]:
    """The headline standard error of Σ w β, and its interval's margin.

    With the same periods for all, it is the error of the weighted returns' own beta. Otherwise
    each period's contributions are summed over the stocks, which needs no covariance matrix.
    """
    weight_of = np.zeros(len(returns.roles.stocks))
    weight_of[list(rows)] = weights
    parts = [(s, held) for s in returns.samples if (held := np.isin(s.rows, rows)).any()]
    labels = np.unique(np.concatenate([_period_keys(sample.periods) for sample, _ in parts]))
    scores, influences = np.zeros((2, len(labels)))
    used, errors, df = np.zeros(len(labels), bool), {}, np.inf
    for sample, held in parts:
        y, own = sample.stocks[held], weight_of[sample.rows[held]]
        fit, trace = ols.traced(y, sample.index)
        slots = labels.searchsorted(_period_keys(sample.periods))
        scores[slots] += own @ covariance.scores(trace)[:, 1]
        influences[slots] += own @ covariance.influence(trace)[:, 1]
        used[slots] |= trace.used.any(axis=0)
        df = min(df, fit.df.min())
        if len(parts) == 1 and (trace.used == trace.used[0]).all():
            errors["classical"] = covariance.classical(ols.fit((own @ y)[None], sample.index))[0, 1]
    errors["hc3"] = covariance.hc3(influences)
    errors["hac"] = covariance.newey_west(scores[None, None], used[None], 2)[0, 0]
    se = float(np.fmax.reduce([errors.get(kind, errors["hc3"]) for kind in method.headline]))
    return se, se * float(inference.critical_t(np.array([df]), method.confidence)[0])


def _period_keys(periods: Periods) -> Array:
    """What makes two samples' periods the same one, though they close on different days."""
    if periods.frequency == "weekly":
        return np.asarray((periods.ends.astype(int) + 3) // 7)  # Weeks from a Monday.
    return periods.labels
