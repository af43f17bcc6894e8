"""Cost of equity, and unlevered and relevered peer betas."""

from dataclasses import dataclass

import numpy as np

from marketmodel.analyses.estimates import Estimate
from marketmodel.analyses.weighted import Interval, weighted_error
from marketmodel.arrays import Array, divide
from marketmodel.config.valuation import Financing, Valuation
from marketmodel.records.columns import Column, Unit
from marketmodel.records.results import Findings, Results


@dataclass(frozen=True)
class Peers:
    names: tuple[str, ...]
    left_out: tuple[str, ...]
    mean: Interval
    se: float
    se_if_independent: float
    median: float
    relevered: Interval | None
    relevered_median: float | None
    cost_of_equity: Interval | None


def analyse(results: Results) -> Findings:
    settings, stocks = results.job.valuation, results.returns.roles.stocks
    chosen: Estimate = results.facts("estimates").by_name[settings.beta]
    companies = settings.companies
    gearings = np.array([gearing(companies[s]) if s in companies else np.nan for s in stocks])
    columns = {
        Column("cost_of_equity", Unit.FRACTION, "Cost of equity"): _cost(settings, chosen.beta),
        Column("cost_of_equity_low", Unit.FRACTION, "Cost of equity, lower bound"): _cost(
            settings, chosen.low
        ),
        Column("cost_of_equity_high", Unit.FRACTION, "Cost of equity, upper bound"): _cost(
            settings, chosen.high
        ),
        Column("beta_unlevered", Unit.NUMBER, "Unlevered beta"): chosen.beta / gearings,
    }
    return Findings(_peer_group(results, chosen), columns)


def gearing(company: Financing) -> float:
    """Hamada's 1 + (1 - t) D/E."""
    return 1 + (1 - company.tax_rate) * company.ratio


def _cost(settings: Valuation, beta: Array) -> Array:
    if settings.risk_free is None or settings.equity_premium is None:
        return np.full(beta.shape, np.nan)
    return settings.risk_free + beta * settings.equity_premium


def _peer_group(results: Results, chosen: Estimate) -> Peers | None:
    settings, row_of = results.job.valuation, results.returns.roles.row_of
    names = [name for name in settings.companies if not np.isnan(chosen.beta[row_of[name]])]
    if not names:
        return None
    rows = [row_of[name] for name in names]
    gearings = np.array([gearing(settings.companies[name]) for name in names])
    unlevered, weights = chosen.beta[rows] / gearings, 1 / gearings / len(names)
    # Another estimator keeps its own errors, correlated as the OLS ones are.
    ols_se = results.facts("market_model").fit.headline.beta.se
    own_scale = np.nan_to_num(divide(chosen.se[rows], ols_se[rows]), nan=1.0)
    se, margin = weighted_error(results.returns, rows, weights * own_scale, results.method)
    mean, median = unlevered.mean() + np.array([0, -margin, margin]), float(np.median(unlevered))
    target = gearing(settings.target) if settings.target else None
    priced = target and settings.risk_free is not None
    return Peers(
        names=tuple(names),
        left_out=tuple(name for name in settings.companies if name not in names),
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
