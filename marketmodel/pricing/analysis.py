"""Does the CAPM hold? GRS and Fama-MacBeth, for the index and for any factor model."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from marketmodel.core.arrays import Array, row_means, take
from marketmodel.core.columns import Column, Unit
from marketmodel.core.notices import Notice, notice
from marketmodel.data.returns import Sample
from marketmodel.errors import DataError
from marketmodel.estimation.crosscheck import PendingCheck
from marketmodel.estimation.figures_check import check_figures
from marketmodel.market.factors import FactorModel
from marketmodel.market.model import MarketModel
from marketmodel.market.results import AnalysisOutput, Results
from marketmodel.market.rolling_beta import RollingBetas
from marketmodel.pricing import portfolios, statistics
from marketmodel.pricing.crosscheck import PricingData, by_statsmodels
from marketmodel.pricing.portfolios import Portfolios
from marketmodel.pricing.settings import Pricing

_COLUMNS = (
    Column("model", Unit.TEXT, "Model"),
    Column("term", Unit.TEXT, "Term"),
    Column("estimate", Unit.ANY_SIZE, "Estimate"),
    Column("se", Unit.ANY_SIZE, "Standard error"),
    Column("se_hac", Unit.ANY_SIZE, "Newey-West error"),
    Column("se_shanken", Unit.ANY_SIZE, "Shanken error"),
    Column("p", Unit.P_VALUE, "p, against 0"),
    Column("predicted", Unit.ANY_SIZE, "The model predicts"),
    Column("p_model", Unit.P_VALUE, "p, against the model"),
)
_NUMBERS = [column.name for column in _COLUMNS[2:]]


class SecondPass(NamedTuple):
    premia: statistics.Premia
    predictions: statistics.Predictions
    periods: Array  # (T,) those that were fitted
    factor_means: Array  # (K,) over them: the premia that the model would predict for exact betas
    asset_betas: Array  # (N,) on the index, averaged over time if they are rolling
    asset_means: Array  # (N,) excess returns a period. With those, the market line's points.


@dataclass(frozen=True)
class ModelTest:
    terms: tuple[str, ...]  # The intercept, the index, any factors.
    assets: int
    grs: statistics.Grs
    no_grs: Notice | None
    second: SecondPass | None
    no_premia: Notice | None

    @property
    def is_capm(self) -> bool:
        return len(self.terms) == 2


@dataclass(frozen=True)
class PricingTests:
    sample: Sample
    stocks: Array  # The names of those that have a beta, which are the assets unless sorted.
    models: dict[str, ModelTest]
    portfolios: Portfolios | None
    left_out: tuple[str, ...]  # Estimated, but on another index or other closing days.
    checks: tuple[str, ...]  # The names of its cross-checks.


def analyse(results: Results) -> AnalysisOutput[PricingTests] | None:
    if not results.job.has(Pricing):
        return None
    settings = results.job.table(Pricing)
    returns, estimated = results.returns, results.of(MarketModel).estimated
    sample = max(returns.samples, key=lambda each: estimated[each.rows].sum())
    y, rows = sample.stocks[estimated[sample.rows]], sample.rows[estimated[sample.rows]]
    if sample.until_fault is not None:  # Who will fail later is not known when stocks are sorted.
        y = sample.until_fault[~np.isnan(sample.until_fault).all(axis=1)]
    models = {"index": sample.index[:, None]}
    if returns.roles.factors:
        models["factors"] = np.column_stack([sample.index, sample.factors])

    @cache
    def prior(model: str) -> Array:
        rolling = results.of(RollingBetas)
        return statistics.prior_betas(y, models[model], rolling.window, rolling.minimum)

    sorts, tests = None, {}
    lines: list[list[Any]] = []
    checks: dict[str, PendingCheck] = {}
    if settings.portfolios:
        sorts = portfolios.form(y, prior("index")[0], models, results)
    for model, x in models.items():
        if sorts:
            assets, fit = sorts.returns[:-1], take(sorts.fits[model], slice(-1))
            checks[f"{model} portfolios"] = portfolios.check(sorts, model, x, results)
        else:
            fitted = results.of(FactorModel) if model == "factors" else results.of(MarketModel)
            assets, fit = y, take(fitted.fit, rows)
        betas = fit.reported.estimate.T[1:] if settings.betas == "full" else prior(model)
        if sorts and settings.betas == "rolling":
            betas = np.array(
                [statistics.group_means(b, sorts.members, sorts.groups) for b in betas]
            )
        terms = ("intercept", sample.index_name, *returns.roles.factors)[: 1 + x.shape[1]]
        tests[model] = test = _test(assets, x, betas, terms, results)
        numbers = _numbers(test)
        lines += [[model, *line] for line in zip(("grs", *terms), *numbers.T, strict=True)]
        if test.second or not test.no_grs:
            lags = test.second.premia.lags if test.second else None
            published = {(i, _NUMBERS[j]): value for (i, j), value in np.ndenumerate(numbers)}
            data = PricingData(assets, x, betas, not test.no_grs, lags)
            checks[f"{model} pricing test"] = check_figures(published, by_statsmodels, data)

    tables = {"pricing": dict(zip(_COLUMNS, map(list, zip(*lines, strict=True)), strict=True))}
    others = np.setdiff1d(np.flatnonzero(estimated), rows)
    return AnalysisOutput(
        PricingTests(
            sample,
            np.array(sample.names, object)[estimated[sample.rows]],
            tests,
            sorts,
            tuple(returns.roles.stocks[row] for row in others),
            tuple(checks),
        ),
        tables=tables | (portfolios.tables(sorts, sample.periods) if sorts else {}),
        checks=checks,
    )


def _test(y: Array, x: Array, betas: Array, terms: tuple[str, ...], results: Results) -> ModelTest:
    lags = results.job.table(Pricing).lags
    unit, grs = results.returns.main.periods.unit, statistics.grs(y, x)
    no_grs = no_premia = second = None
    if np.isnan(grs.statistic):
        shared = int(grs.shared.sum())
        code = "grs_too_few" if shared < grs.needed else "grs_redundant"
        no_grs = notice(code, assets=len(y), shared=shared, needed=grs.needed, unit=unit)

    slopes = statistics.second_pass(y, betas)
    periods = ~np.isnan(np.column_stack([slopes, x])).any(axis=1)
    count, needed = int(periods.sum()), max(results.job.model.min_observations, len(terms) + 2)
    if len(y) <= len(terms):
        no_premia = notice("premia_few_assets", assets=len(y), needed=len(terms) + 1)
    elif count < needed:
        no_premia = notice("premia_few_periods", periods=count, needed=needed, unit=unit)
    elif lags is not None and lags >= count:
        raise DataError(
            f"pricing.lags is {lags}, but the second pass has {count} {unit}s. Use 0 to "
            f"{count - 1}, or remove it for the usual rule."
        )
    else:
        premia = statistics.premia(slopes[periods], x[periods], lags)
        if betas.ndim == 2:
            slopes = statistics.second_pass(y, statistics.betas_without_each_period(y, x))
        predictions = statistics.predictions(premia.estimate, slopes[periods], x[periods])
        beta = betas[0].reshape(len(y), -1)
        used = periods & ~np.isnan(y) & ~np.isnan(beta)
        points = row_means(beta, used), row_means(y, used)
        second = SecondPass(premia, predictions, periods, x[periods].mean(axis=0), *points)
    return ModelTest(terms, len(y), grs, no_grs, second, no_premia)


def _numbers(test: ModelTest) -> Array:
    """The model's rows of pricing.csv: GRS, then each term."""
    grs = {"estimate": test.grs.statistic, "p": test.grs.p, "p_model": test.grs.p_robust}
    numbers = np.full((1 + len(test.terms), len(_NUMBERS)), np.nan)
    numbers[0] = [grs.get(name, np.nan) for name in _NUMBERS]
    if test.second:
        predictions = test.second.predictions
        terms = vars(test.second.premia) | {
            "predicted": predictions.expected,
            "p_model": predictions.p,
        }
        numbers[1:] = np.transpose([terms[name] for name in _NUMBERS])
    return numbers
