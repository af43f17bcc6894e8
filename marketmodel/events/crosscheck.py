"""Estimate every event again with statsmodels, by another route, and compare.

One regression on the estimation and window days, with a dummy for each window day, has the same
intercept and slopes as the market model. The dummies' coefficients are the abnormal returns.
The mean-adjusted model has no slope, and the market-adjusted one has y − x on the dummies alone.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import cache, partial

import numpy as np

from marketmodel.core.arrays import EPSILON, Array, Columns, blocks, stacked
from marketmodel.core.worker import Progress, Shared
from marketmodel.estimation.crosscheck import TOLERANCE, Check, Expected, verdicts
from marketmodel.events.abnormal_returns import Offsets, around
from marketmodel.events.settings import ReturnModel

_COMPARED = ("n", "car", "car_se", "car_t", "car_p")
_BATCH_CELLS = 200_000
_WORTH_AN_IMPORT = 8  # Batches that the second process would need longer for than our import.
_SMALL_RETURN = 1e-4
_MOST_DUMMIES = 64  # The work grows with their square.


class EventCheck:
    """Starts on the second core when it is made, and gives its verdicts when asked."""

    def __init__(
        self,
        y: Array,
        x: Array,
        stock: Array,
        day0: Array,
        estimation: Offsets,
        window: Offsets,
        model: ReturnModel = "market",
    ) -> None:
        self._model = model
        whole = (estimation[0], window[1])
        batches = [
            (around(y, stock[rows], day0[rows], whole), day0[rows])
            for rows in blocks(len(stock), whole[1] - whole[0], _BATCH_CELLS)
        ]
        self._work = Shared(
            partial(refit, x=x, estimation=estimation, window=window, model=model), batches
        )

    def against(self, ours: Columns, progress: Progress) -> Check:
        theirs = stacked(self._work.finish("Cross-checking", progress, _WORTH_AN_IMPORT))
        return verdicts(dict(_pairs(ours, theirs, self._model)), theirs)


@np.errstate(all="ignore")  # With no estimation days there is a CAR, and no error.
def refit(
    batch: Sequence[Array], x: Array, estimation: Offsets, window: Offsets, model: ReturnModel
) -> Columns:
    """`batch` is each event's returns from its first estimation day on, and its day 0."""
    from statsmodels.regression.linear_model import OLS
    from statsmodels.stats.contrast import ContrastResults

    returns, day0 = batch
    before, length = estimation[1] - estimation[0] + 1, window[1] - window[0] + 1
    design = np.column_stack([np.ones(len(x)), x])
    design = design[:, : {"market": None, "mean_adjusted": 1, "market_adjusted": 0}[model]]
    benchmark = x[:, 0] if model == "market_adjusted" else np.zeros(len(x))
    k, known = design.shape[1], np.flatnonzero(~np.isnan(x).any(axis=1))
    coefficients, variances = np.empty((2, len(day0), k))
    n, car, se, size, condition = np.empty((5, len(day0)))
    for i, (y, day) in enumerate(zip(returns, day0, strict=True)):
        first = day + estimation[0]
        days = known[slice(*known.searchsorted([first, first + before]))]
        days = days[~np.isnan(y[days - first])]
        during = day + window[0] + np.flatnonzero(~np.isnan(y[-length:]))  # Up to any delisting.
        pooling = _pooling(len(during))
        n[i] = used = len(days)
        exog = np.zeros((used + len(pooling), k + len(pooling)))
        exog[:used, :k], exog[used:, k:] = design[days], np.diag(pooling.max(axis=1))
        exog[used:, :k] = pooling @ design[during]
        endog = np.concatenate(
            [y[days - first] - benchmark[days], pooling @ (y[during - first] - benchmark[during])]
        )
        # Searching for a constant, and the wrapper's pandas labels, would be a third of the work.
        fit = OLS(endog, exog, hasconst=False).fit()._results
        covariance = fit.normalized_cov_params * fit.scale
        coefficients[i], variances[i] = fit.params[:k], covariance.diagonal()[:k]
        car[i], se[i] = fit.params[k:].sum(), np.sqrt(covariance[k:, k:].sum())
        size[i] = np.sqrt(endog @ endog / fit.ssr)
        condition[i] = np.divide(*fit.model.wexog_singular_values[[0, -1]])
    tests = ContrastResults(t=car / se, sd=se, effect=car, df_denom=n - k)
    return {
        "coefficients": coefficients,
        "coefficients_se": np.sqrt(variances),
        "size": size,
        "condition": condition,
        **dict(zip(_COMPARED, (n, car, se, tests.tvalue, np.ravel(tests.pvalue)), strict=True)),
    }


@cache
def _pooling(length: int) -> Array:
    """(dummies, days): the identity, until a window is so long that days must share a dummy.

    Days that share one are added up and divided by √count, which leaves the variance of a row as it
    is, and with it the sum of the dummies' coefficients and that sum's error.
    """
    count = min(length, _MOST_DUMMIES)
    shares = np.arange(length) * count // length == np.arange(count)[:, None]
    return np.asarray(shares / np.sqrt(shares.sum(axis=1, keepdims=True)))


def _pairs(
    ours: Columns, theirs: Columns, model: ReturnModel
) -> Iterator[tuple[Hashable, tuple[Array, Expected]]]:
    """Sizes come from statsmodels' numbers, so that an error of ours cannot excuse itself."""
    # Residuals far smaller than the returns keep only the digits that the returns had to spare.
    blur = 1 + 200 * EPSILON * np.nan_to_num(theirs["size"], posinf=0) / TOLERANCE
    untested = np.isnan(ours["car_se"]) & (model == "market_adjusted")
    scales: Columns = {
        "n": np.ones(1),
        "car": abs(theirs["car"]) + np.where(untested, _SMALL_RETURN, theirs["car_se"] * blur),
        "car_se": theirs["car_se"] * blur,
        "car_t": (1 + abs(theirs["car_t"])) * blur,
        "car_p": blur,
    }
    for name, scale in scales.items():
        yield name, (ours[name], Expected(theirs[name], scale, untested & name.startswith("car_")))
    for term, estimate in enumerate(theirs["coefficients"].T):
        scale = abs(estimate) + theirs["coefficients_se"][:, term] * blur
        yield term, (ours["coefficients"][:, term], Expected(estimate, scale))
