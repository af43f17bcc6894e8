"""Beta over a moving window."""

from collections.abc import Iterable
from math import ceil

import numpy as np

from marketmodel.arrays import Array, Columns
from marketmodel.config.schema import Rolling
from marketmodel.records.results import Moving
from marketmodel.records.returns import Sample
from marketmodel.stats import inference
from marketmodel.stats.rolling import rolling

DEFAULT_WINDOW = {"monthly": 36, "weekly": 104, "daily": 252}


def most_of(window: int) -> int:
    """The observations that a window needs unless the user says otherwise: 80% of it."""
    return max(3, ceil(window * 4 / 5))


def moving(
    y: Array, sample: Sample, settings: Rolling, confidence: float, detailed: Iterable[int]
) -> Moving:
    window = settings.window or DEFAULT_WINDOW[sample.periods.frequency]
    minimum = settings.min_observations or most_of(window)
    estimates = rolling(y, sample.index, window, minimum)
    bands = {}
    for row in detailed:
        counts = np.cumsum(~np.isnan(y[row]))
        counts[window:] = counts[window:] - counts[:-window]
        t = inference.critical_t(np.where(counts > 2, counts - 2, np.nan), confidence)
        beta, margin = estimates["beta"][row], t * estimates["beta_se"][row]
        bands[row] = beta - margin, beta + margin
    return Moving(window, minimum, estimates, bands)


def moving_columns(found: Moving) -> Columns:
    beta = found.estimates["beta"]
    return {
        "beta_rolling_last": beta[:, -1],
        "beta_rolling_min": np.fmin.reduce(beta, axis=1),
        "beta_rolling_max": np.fmax.reduce(beta, axis=1),
    }
