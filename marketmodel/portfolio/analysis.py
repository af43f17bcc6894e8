"""A portfolio's beta, the amount of the index that hedges it, and its risk."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np

from marketmodel.core.arrays import Array, divide, span
from marketmodel.core.columns import Column, Tabled, Unit
from marketmodel.core.notices import Notice, Stopped, notice
from marketmodel.data.naming import stock_spelling
from marketmodel.data.returns import Returns
from marketmodel.data.sentences import Wording, errors_in_words, sentence
from marketmodel.errors import ConfigError
from marketmodel.estimation.figures_check import check_figures
from marketmodel.market.results import STOCK, AnalysisOutput, Results
from marketmodel.market.weighted_beta import Interval, period_keys, weighted_error
from marketmodel.portfolio.crosscheck import PortfolioData, by_statsmodels
from marketmodel.portfolio.risk import Risk, risk
from marketmodel.portfolio.settings import CASH, Portfolio, Positions
from marketmodel.stats import ols

MOST_ASSUMED = 0.1
"""The share of the gross value that may be counted at a beta of 1, for want of its own."""
LEAST_NET = 0.1
"""Under this share of the gross value, the net value is too small to divide by."""
TOTAL_ROW = "portfolio"
_NEARLY_ALL = 0.95  # A history this complete is not remarked on.

VALUE = Column("value", Unit.ANY_SIZE, "Value")
WEIGHT = Column("weight", Unit.FRACTION, "Weight")
BETA = Column("beta", Unit.NUMBER, "Beta")
RISK_SHARE = Column("risk_share", Unit.FRACTION, "Share of risk")
VOLATILITY = Column("volatility", Unit.FRACTION, "Volatility a year")
HEDGE = Column("hedge", Unit.ANY_SIZE, "Hedge")
FORECAST_HEDGE = Column("hedge_forecast", Unit.ANY_SIZE, "Hedge by forecast beta")
NOTE = Column("note", Unit.TEXT, "Note")
_OF_THE_WHOLE = (
    Column("beta_low", Unit.NUMBER, "Beta, lower bound"),
    Column("beta_high", Unit.NUMBER, "Beta, upper bound"),
    Column("hedge_low", Unit.ANY_SIZE, "Hedge, lower bound"),
    Column("hedge_high", Unit.ANY_SIZE, "Hedge, upper bound"),
    Column("volatility_market", Unit.FRACTION, "Volatility from the market"),
    Column("volatility_specific", Unit.FRACTION, "Specific volatility"),
    Column("volatility_value", Unit.ANY_SIZE, "Volatility in money"),
)
_STOPS: Wording = {
    "too_much_assumed": (
        "",
        "The portfolio has no beta: {share:.1%} of its gross value is in holdings that have none, "
        "and at most {most:.0%} may be counted at a beta of 1. Settle each as below, or say which "
        'series stands for it, with `portfolio|symbols = {{ {first!q} = "ITS TICKER" }}`.',
    )
}


@dataclass(frozen=True)
class PortfolioBeta:
    """The arrays have a value for each holding. Cash is one, with returns of 0."""

    names: tuple[str, ...]
    amounts: Array
    betas: Array
    forecasts: Array | None  # Next year's betas, from daily prices.
    assumed: Mapping[str, Notice]  # The holdings that are counted as the index, and why.
    index: str  # Every holding's beta is against it.
    with_own_index: tuple[str, ...]  # The holdings that have another index of their own.
    in_money: bool
    net: float
    gross: float  # Longs plus shorts, without cash.
    exposure: Interval  # Σ amount × beta: the amount of the index that the portfolio moves like.
    exposure_se: float
    periods: Array  # (n,) the labels of those that all the holdings share
    is_shortened: bool  # They are far fewer than the longest history's.
    ended: Mapping[str, str]  # The last period of each holding whose returns stop early.
    returns: Array  # (m, n) over them
    index_returns: Array
    risk: Risk | None  # None if they are too few.

    @property
    def has_weights(self) -> bool:
        return not self.in_money or self.net >= LEAST_NET * self.gross

    @property
    def per_net(self) -> float:
        """Turns an amount into a share of the net value; NaN where that would mean nothing."""
        return 1 / self.net if self.has_weights else np.nan

    @property
    def beta(self) -> Interval:
        return Interval(*(amount * self.per_net for amount in self.exposure))

    @property
    def hedge(self) -> Interval:
        """The amount of the index to buy."""
        return Interval(-self.exposure.value, -self.exposure.high, -self.exposure.low)

    @property
    def forecast_hedge(self) -> float | None:
        return None if self.forecasts is None else 0.0 - float(self.amounts @ self.forecasts)


def analyse(results: Results) -> AnalysisOutput[PortfolioBeta] | None:
    positions = results.job.table(Portfolio).positions
    if not positions.amounts:
        return None
    own = results.returns
    returns = own.on_one_index or own
    held = _as_the_prices_spell(positions, returns)
    names, amounts = tuple(held), np.array([*held.values()])
    stocks = [name for name in names if name != CASH]
    index = returns.roles.index_of(stocks[0])
    gross = sum(abs(held[name]) for name in stocks)
    failures = {**returns.failures, **own.failures}
    assumed = {name: failures[name] for name in stocks if name in failures}
    _refuse_unknown_names(results, assumed)
    _require_enough_known(assumed, held, gross)

    is_fitted = np.array([name != CASH and name not in assumed for name in names])
    rows = [returns.roles.row_of[name] for name in stocks if name not in assumed]
    labels, series, indexes = _on_one_calendar(returns, rows)
    betas = np.array([float(name != CASH) for name in names])
    betas[is_fitted] = returns.each(lambda s: ols.fit(s.stocks, s.index).coefficients)[rows, 1]
    error = weighted_error(returns, rows, amounts[is_fitted], results.method)
    exposure = float(amounts @ betas)

    # Holdings that close on other days have their own index returns. The largest's stand for all.
    market = indexes[abs(amounts[is_fitted]).argmax()]
    every_series, every_index = np.outer(betas, market), np.tile(market, (len(names), 1))
    every_series[is_fitted], every_index[is_fitted] = series, indexes
    shared = ~np.isnan(series).any(axis=0) & ~np.isnan(market)
    has_risk = shared.sum() >= results.job.model.min_observations
    per_year = returns.main.periods.per_year
    portfolio = PortfolioBeta(
        names=names,
        amounts=amounts,
        betas=betas,
        forecasts=_forecasts(results, names, amounts, betas, is_fitted),
        assumed=assumed,
        index=index,
        with_own_index=tuple(name for name in stocks if own.roles.index_of(name) != index),
        in_money=positions.in_money,
        net=float(amounts.sum()) if positions.in_money else 1.0,
        gross=gross,
        exposure=Interval(exposure, exposure - error.margin, exposure + error.margin),
        exposure_se=error.se,
        periods=labels[shared],
        is_shortened=shared.sum() < _NEARLY_ALL * (~np.isnan(series)).sum(axis=1).max(),
        ended=_ended_early(np.array(names)[is_fitted], series, market, labels),
        returns=every_series[:, shared],
        index_returns=market[shared],
        risk=risk(amounts, every_series[:, shared], market[shared], per_year) if has_risk else None,
    )
    data = PortfolioData(amounts, every_series, every_index, shared & has_risk, market, per_year)
    table = _table(portfolio)
    check = check_figures(_checked_figures(portfolio, table), by_statsmodels, data)
    return AnalysisOutput(portfolio, tables={"portfolio": table}, checks={"portfolio": check})


def _as_the_prices_spell(positions: Positions, returns: Returns) -> dict[str, float]:
    """Two names for one series, such as a ticker and its permanent id, are added up."""
    spell = stock_spelling(returns)
    held: dict[str, float] = {}
    for name, amount in positions.amounts.items():
        series = name if name == CASH else spell(name)
        held[series] = held.get(series, 0.0) + amount
    return held


def _refuse_unknown_names(results: Results, assumed: Mapping[str, Notice]) -> None:
    """A name that was typed into the config, and is in none of its files, is a slip."""
    settings = results.job.table(Portfolio)
    typed = settings.holdings if isinstance(settings.holdings, dict) else settings.weights
    for name, why in assumed.items() if results.job.data.origin != "yahoo" else ():
        if name in typed and name not in results.returns.origins:
            key = "weights" if settings.weights else "holdings"
            raise ConfigError(f"portfolio.{key}: {sentence(why)}")


def _require_enough_known(
    assumed: Mapping[str, Notice], held: Mapping[str, float], gross: float
) -> None:
    if not gross:
        raise ConfigError("The portfolio's long and short positions cancel, so it holds no stock.")
    share = sum(abs(held[name]) for name in assumed) / gross
    if round(share, 12) > MOST_ASSUMED:
        largest = sorted(assumed, key=lambda name: -abs(held[name]))
        lead = notice("too_much_assumed", share=share, most=MOST_ASSUMED, first=largest[0])
        with errors_in_words(_STOPS):
            raise Stopped(lead, [assumed[name] for name in largest])


def _on_one_calendar(returns: Returns, rows: list[int]) -> tuple[Array, Array, Array]:
    """The periods' labels, these stocks' (m, n) returns, and the index's beside each."""
    parts = list(returns.by_sample(rows))
    samples = [sample for sample, _, _ in parts]
    keys, first = np.unique(
        np.concatenate([period_keys(sample.periods) for sample in samples]), return_index=True
    )
    stocks, indexes = np.full((2, len(rows), len(keys)), np.nan)
    for sample, held, own in parts:
        cells = np.ix_(held, keys.searchsorted(period_keys(sample.periods)))
        stocks[cells] = sample.stocks[own]
        indexes[cells] = sample.index
    return np.concatenate([sample.periods.labels for sample in samples])[first], stocks, indexes


def _ended_early(names: Array, series: Array, market: Array, labels: Array) -> dict[str, str]:
    _, last = span(series, market)
    has_market = np.flatnonzero(~np.isnan(market))
    early = last < np.quantile(has_market, _NEARLY_ALL, method="lower")
    return dict(zip(names[early].tolist(), labels[last[early]].tolist(), strict=True))


def _forecasts(
    results: Results, names: tuple[str, ...], amounts: Array, betas: Array, is_fitted: Array
) -> Array | None:
    """A holding without a forecast keeps its beta, if there are few such."""
    if "beta_forecast" not in results.columns or results.returns.on_one_index:
        return None
    forecasts, row_of = np.full(len(names), np.nan), results.returns.roles.row_of
    rows = [row_of[name] for name, fitted in zip(names, is_fitted, strict=True) if fitted]
    forecasts[is_fitted] = results.columns["beta_forecast"][rows]
    sizes = abs(amounts) * (np.array(names) != CASH)
    lacking = np.isnan(forecasts)
    if round(sizes[lacking].sum() / sizes.sum(), 12) > MOST_ASSUMED:
        return None
    return np.where(lacking, betas, forecasts)


def _table(p: PortfolioBeta) -> Tabled:
    """portfolio.csv: a row for each holding, then one for the whole."""
    unknown = np.full(len(p.names), np.nan)
    risk = p.risk or Risk(np.nan, np.nan, np.nan, unknown, unknown, np.nan)
    table = {
        STOCK: [*p.names, TOTAL_ROW],
        VALUE: np.append(p.amounts, p.net),
        WEIGHT: np.append(p.amounts, p.net) * p.per_net,
        BETA: np.append(p.betas, p.beta.value),
        RISK_SHARE: np.append(risk.shares + 0.0, divide(risk.total, risk.total)),
        VOLATILITY: np.append(risk.volatilities, risk.total * p.per_net),
        HEDGE: np.append(0.0 - p.amounts * p.betas, p.hedge.value),
    }
    if p.forecasts is not None:
        table[FORECAST_HEDGE] = np.append(0.0 - p.amounts * p.forecasts, [p.forecast_hedge])
    volatilities = risk.market * p.per_net, risk.specific * p.per_net, risk.total
    whole = (*p.beta[1:], *p.hedge[1:], *volatilities)
    table |= {c: np.append(unknown, value) for c, value in zip(_OF_THE_WHOLE, whole, strict=True)}
    notes = ["beta assumed" if name in p.assumed else "" for name in p.names]
    return table | {NOTE: [*notes, "" if p.has_weights else "net value too small for weights"]}


def _checked_figures(portfolio: PortfolioBeta, table: Tabled) -> dict[Hashable, float | Array]:
    figures: dict[Hashable, float | Array] = {
        "beta": table[BETA][:-1],
        "hedge": table[HEDGE][-1],
        "risk_share": table[RISK_SHARE][:-1],
    }
    for name in ("total", "market", "specific") if portfolio.risk else ():
        figures[name] = getattr(portfolio.risk, name) ** 2
    return figures
