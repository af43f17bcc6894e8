"""Cost of equity, unlevered and relevered peer betas, and a portfolio's beta."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from marketmodel.arrays import Array, Columns, divide
from marketmodel.config.schema import Company, Valuation
from marketmodel.records.results import Estimate, Interval, Method, Peers, PortfolioBeta
from marketmodel.records.returns import Sample
from marketmodel.stats import covariance, inference, ols


def gearing(company: Company) -> float:
    """Hamada's 1 + (1 - t) D/E."""
    return 1 + (1 - company.tax_rate) * company.debt_to_equity


def _cost(settings: Valuation, beta: Array) -> Array:
    if settings.risk_free is None or settings.equity_premium is None:
        return np.full(beta.shape, np.nan)
    return settings.risk_free + beta * settings.equity_premium


def valuation_columns(stocks: tuple[str, ...], chosen: Estimate, settings: Valuation) -> Columns:
    companies = settings.companies
    gearings = np.array([gearing(companies[s]) if s in companies else np.nan for s in stocks])
    return {
        "cost_of_equity": _cost(settings, chosen.beta),
        "cost_of_equity_low": _cost(settings, chosen.low),
        "cost_of_equity_high": _cost(settings, chosen.high),
        "beta_unlevered": chosen.beta / gearings,
    }


def _weighted_error(weights: Array, y: Array, x: Array, method: Method) -> tuple[float, float]:
    """The standard error and interval margin of Σ w β, allowing for correlated residuals.

    With the same periods for all, it is the error of the weighted returns' own beta. Otherwise
    each period's contributions are summed over the stocks, which needs no covariance matrix.
    """
    fit, trace = ols.traced(y, x)
    if method.errors == "hac":
        score = weights @ covariance.scores(trace)[:, 1]
        se = covariance.newey_west(score[None, None], np.any(trace.used, axis=0)[None], 2)[0, 0]
    elif method.errors == "classical" and (trace.used == trace.used[0]).all():
        se = covariance.classical(ols.fit((weights @ y)[None], x))[0, 1]
    else:
        se = covariance.hc3(weights @ covariance.influence(trace)[:, 1])
    return float(se), float(
        se * inference.critical_t(fit.df.min(keepdims=True), method.confidence)[0]
    )


def peer_group(
    y: Array, sample: Sample, estimates: Mapping[str, Estimate], settings: Valuation, method: Method
) -> Peers | None:
    chosen = estimates[settings.beta]
    row_of = sample.roles.row_of
    names = [name for name in settings.companies if not np.isnan(chosen.beta[row_of[name]])]
    if not names:
        return None
    rows = [row_of[name] for name in names]
    gearings = np.array([gearing(settings.companies[name]) for name in names])
    unlevered, weights = chosen.beta[rows] / gearings, 1 / gearings / len(names)
    # Another estimator keeps its own errors, correlated as the OLS ones are.
    own_scale = np.nan_to_num(divide(chosen.se[rows], estimates["ols"].se[rows]), nan=1.0)
    se, margin = _weighted_error(weights * own_scale, y[rows], sample.index, method)
    mean, median = unlevered.mean() + np.array([0, -margin, margin]), float(np.median(unlevered))
    target = gearing(settings.target) if settings.target else None
    priced = target and settings.risk_free is not None
    return Peers(
        names=tuple(names),
        left_out=tuple(name for name in settings.companies if np.isnan(chosen.beta[row_of[name]])),
        mean=Interval(*mean.tolist()),
        se=se,
        se_if_independent=float(np.linalg.norm(weights * chosen.se[rows])),
        median=median,
        relevered=Interval(*(mean * target).tolist()) if target else None,
        relevered_median=median * target if target else None,
        cost_of_equity=Interval(*_cost(settings, mean * target).tolist())
        if target and priced
        else None,
    )


def portfolio(
    y: Array, sample: Sample, beta: Array, holdings: Mapping[str, float], method: Method
) -> PortfolioBeta | None:
    if not holdings:
        return None
    row_of = sample.roles.row_of
    rows, weights = [row_of[name] for name in holdings], np.array(list(holdings.values()))
    contributions = weights * beta[rows]
    total = float(contributions.sum())
    missing = tuple(name for name in holdings if np.isnan(beta[row_of[name]]))
    se, margin = (
        (np.nan, np.nan) if missing else _weighted_error(weights, y[rows], sample.index, method)
    )
    table = {
        "weight": weights,
        "beta": beta[rows],
        "contribution": contributions,
        "share": divide(contributions, total),
    }
    interval = Interval(total, total - margin, total + margin)
    return PortfolioBeta(
        interval, se, pd.DataFrame(table, pd.Index(list(holdings), name="stock")), missing
    )
