"""The beta of a portfolio at the config's weights."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from marketmodel.analyses.weighted import Interval, weighted_error
from marketmodel.arrays import divide
from marketmodel.records.results import Findings, Results


@dataclass(frozen=True)
class PortfolioBeta:
    beta: Interval
    se: float
    holdings: pd.DataFrame  # weight, beta, contribution, share
    missing: tuple[str, ...]


def analyse(results: Results) -> Findings:
    holdings, row_of = results.job.portfolio.weights, results.returns.roles.row_of
    if not holdings:
        return Findings()
    rows, weights = [row_of[name] for name in holdings], np.array(list(holdings.values()))
    betas = results.columns["beta"][rows]
    total = float(weights @ betas)
    missing = tuple(name for name, beta in zip(holdings, betas, strict=True) if np.isnan(beta))
    se = margin = np.nan
    if not missing:
        error = weighted_error(results.returns, rows, weights, results.method)
        se, margin = error.se, error.margin
    parts = weights * betas
    table = pd.DataFrame(
        {"weight": weights, "beta": betas, "contribution": parts, "share": divide(parts, total)},
        pd.Index(list(holdings), name="stock"),
    )
    return Findings(
        PortfolioBeta(Interval(total, total - margin, total + margin), se, table, missing)
    )
