"""Beta by every estimator, for every stock."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marketmodel.analyses import estimators
from marketmodel.analyses.estimators import NO_INTERVALS, Evidence, Prior, Slope
from marketmodel.arrays import Array, take
from marketmodel.config.estimators import ESTIMATORS
from marketmodel.records.columns import Column, Unit
from marketmodel.records.facts import fact
from marketmodel.records.regression import Regression
from marketmodel.records.results import Findings, Results
from marketmodel.records.returns import Sample
from marketmodel.stats import forecast, inference


class Estimate(NamedTuple):
    """Detailed stocks have errors and intervals. All do for the forecast and a valuation's beta."""

    beta: Array
    se: Array
    low: Array
    high: Array
    why_empty: Array  # A Fact, or None


@dataclass(frozen=True)
class Estimates:
    by_name: Mapping[str, Estimate]
    prior: Prior


def analyse(results: Results) -> Findings:
    fit: Regression = results.facts("market_model").fit
    prior = estimators.choose_prior(fit.beta, results.job.estimators)
    by_name = results.returns.each(lambda s: _of_sample(s, take(fit, s.rows), prior, results))
    columns = {}
    for name, found in by_name.items():
        label = f"{ESTIMATORS[name].label} beta"
        if name != "ols":
            columns[Column(f"beta_{name}", Unit.NUMBER, label)] = found.beta
        if ESTIMATORS[name].ranged:
            columns[Column(f"beta_{name}_low", Unit.NUMBER, f"{label}, lower bound")] = found.low
            columns[Column(f"beta_{name}_high", Unit.NUMBER, f"{label}, upper bound")] = found.high
    return Findings(Estimates(by_name, prior), columns)


def _of_sample(
    sample: Sample, fit: Regression, prior: Prior, results: Results
) -> dict[str, Estimate]:
    job, method, days = results.job, results.method, sample.histories.get("daily")
    daily = None
    if days:
        daily = days.stocks[:, days.window_start :], days.index_kept[days.window_start :]
    plain = Slope(fit.beta, fit.headline.beta.se, fit.df)
    given = Evidence(
        sample.stocks,
        sample.index,
        plain,
        fit.reported.beta.se,
        daily,
        NO_INTERVALS,
        prior,
        job.estimators,
    )
    shown, fitted = np.flatnonzero(np.isin(sample.rows, results.detailed)), ~np.isnan(fit.beta)
    found, valued = {}, job.valuation.has_peers or job.valuation.risk_free is not None
    for name, estimator in ESTIMATORS.items():
        beta, se, df = np.full((3, len(fitted)), np.nan)
        why = fact("no_daily_prices")
        if daily or not estimator.daily:
            formula, why = getattr(estimators, name), fact(f"no_{name}", unit=sample.periods.unit)
            quick: Slope = formula(given)
            beta = np.where(fitted, quick.beta, np.nan)
            rows = np.flatnonzero(fitted) if name == job.valuation.beta and valued else shown
            if estimator.ranged:
                se = np.where(np.isnan(beta), np.nan, quick.se)
            elif len(rows):  # Robust errors cost several times what the slope does.
                slope: Slope = formula(given.of(rows, method.only(*method.headline)))
                se[rows], df[rows] = slope.se, slope.df
        reasons = np.where(np.isnan(beta) & fitted, np.array(why), np.array(None))
        if estimator.daily and days and days.withheld:
            for row in np.flatnonzero(np.isnan(beta) & fitted):
                reasons[row] = days.withheld.get(sample.names[row], why)
        margin = (
            forecast.margin(se, method.confidence)
            if estimator.ranged
            else inference.critical_t(df, method.confidence) * se
        )
        found[name] = Estimate(beta, se, beta - margin, beta + margin, reasons)
    return found
