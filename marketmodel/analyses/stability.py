"""Beta over a moving window."""

from math import ceil

import numpy as np

from marketmodel.arrays import Array, Columns, in_blocks
from marketmodel.config.schema import Job
from marketmodel.records.results import Moving
from marketmodel.records.returns import Sample
from marketmodel.stats import inference
from marketmodel.stats.rolling import OUTPUTS, rolling

DEFAULT_WINDOW = {"monthly": 36, "weekly": 104, "daily": 252}
_BLOCK_CELLS = 400_000


def most_of(window: int) -> int:
    """The observations that a window needs unless the user says otherwise: 80% of it."""
    return max(3, ceil(window * 4 / 5))


def moving(y: Array, sample: Sample, job: Job, detailed: list[int]) -> tuple[Moving, Columns]:
    """The paths that the report shows, and the range of every stock's path."""
    window = job.rolling.window or DEFAULT_WINDOW[sample.periods.frequency]
    minimum = job.rolling.min_observations or most_of(window)
    keep_all = "rolling" in job.report.tables

    def measure(block: Array) -> Columns:
        found = rolling(block, sample.index, window, minimum)
        return (found if keep_all else {}) | {
            "beta_rolling_last": found["beta"][:, -1].copy(),
            "beta_rolling_min": np.fmin.reduce(found["beta"], axis=1),
            "beta_rolling_max": np.fmax.reduce(found["beta"], axis=1),
        }

    columns = in_blocks(measure, y, _BLOCK_CELLS)
    estimates = {name: columns.pop(name) for name in OUTPUTS if keep_all}
    shown = in_blocks(lambda block: rolling(block, sample.index, window, minimum), y[detailed])
    counts = np.cumsum(~np.isnan(y[detailed]), axis=1)
    counts[:, window:] = counts[:, window:] - counts[:, :-window]
    df = np.where(counts > 2, counts - 2, np.nan)
    margin = inference.critical_t(df, job.model.confidence) * shown["beta_se"]
    paths = zip(shown["beta"], shown["beta"] - margin, shown["beta"] + margin, strict=True)
    return Moving(window, minimum, estimates, dict(zip(detailed, paths, strict=True))), columns
