"""The answer in plain words. Each claim is a verdict that the analyses reached."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan
from typing import Any, NamedTuple

import numpy as np

from marketmodel.core.arrays import Array, take
from marketmodel.core.columns import Unit
from marketmodel.core.text import counted, listing
from marketmodel.data.returns import Periods, Sample
from marketmodel.estimation.report import terms
from marketmodel.estimation.report.wording import against
from marketmodel.estimation.results import Significance, Verdict
from marketmodel.market.annual import Annual
from marketmodel.market.factors import FactorModel
from marketmodel.market.model import MarketModel
from marketmodel.market.report.view import Stock
from marketmodel.market.results import Results
from marketmodel.market.worked_stocks import WorkedStocks
from marketmodel.output.formats import between, figures, fixed, level, p_is, percent, signed_percent

TERMS = (terms.BETA, terms.ALPHA, terms.INTERVAL, terms.VOLATILITY, terms.R2, terms.FACTOR)
_MOST_NAMED = 5
_MOST_WITH_EXTREMES = 30  # In a market, the extremes are the least reliable betas.


def period_name(periods: Periods) -> str:
    if periods.frequency == "daily":
        return "trading days of the index"
    if periods.frequency == "weekly":
        return f"weeks that end on {str(periods.closing or 'friday').capitalize()}"
    if periods.closing == "own":
        return "months that end on the dates of the monthly prices"
    if periods.closing == "first":
        return "months, from one first trading day to the next"
    return f"months that end on day {periods.closing}" if periods.closing else "calendar months"


def returns_name(sample: Sample) -> str:
    excess = " in excess of the risk-free rate" if sample.risk_free is not None else ""
    return f"{sample.periods.frequency} {sample.kind} returns{excess}"


def alpha_name(sample: Sample) -> str:
    return "Alpha" if sample.risk_free is None else "Jensen's alpha"


def _also_in_alpha(sample: Sample) -> dict[str, str]:
    """What, besides performance, is in the intercept: in brief, and spelt out."""
    parts = {}
    if sample.kind == "log":
        parts["volatility drag, which log returns carry"] = (
            "volatility drag (log returns average less than simple ones)"
        )
    if sample.risk_free is None:
        parts["the term rf(1−β), as no risk-free rate is taken off"] = (
            "the risk-free rate times 1 − beta, since none is taken off"
        )
    if not sample.index_includes_dividends:
        known = sample.index_includes_dividends is False
        how = (
            "which it leaves out (about beta times its yield)"
            if known
            else "unless it includes them"
        )
        dividends = f"the index's dividends, {how}"
        parts[dividends] = dividends
    return parts


def alpha_also_holds(sample: Sample) -> list[str]:
    return list(_also_in_alpha(sample))


def alpha_caveat(sample: Sample) -> str:
    if not (parts := list(_also_in_alpha(sample).values())):
        return ""
    joined = "; ".join([*parts[:-1], f"and {parts[-1]}"]) if len(parts) > 1 else parts[0]
    return f"Alpha here is not a measure of performance, because it also holds {joined}."


class Answer(NamedTuple):
    summary: str
    equation: str
    beta: str
    alpha: str
    risk: str


def for_stock(stock: Stock, results: Results) -> Answer:
    one = take(results.of(MarketModel).beta_against_one, stock.row)
    return Answer(
        f"{_movement(stock, one)} {_risk_and_growth(stock, results)}",
        _equation(stock),
        _beta_tests(one, take(stock.equation.against_zero, 1)),
        " ".join(filter(None, _alpha_sentences(stock, results))),
        _risk_split(stock.result),
    )


def _movement(stock: Stock, one: Verdict) -> str:
    beta, fitted = stock.result["beta"], stock.equation.fit.headline.beta
    bounds = between(float(fitted.low), float(fitted.high))
    interval = f"{level(stock.equation.method.confidence)} interval {bounds}"
    followed = "damped" if beta > 0 else "did not follow"
    comparison = {
        Significance.ABOVE: ", so it amplified the market's moves",
        Significance.BELOW: f", so it {followed} the market's moves",
    }.get(Significance(int(one.significance)), "")
    return (
        f"{stock.name} has a beta of {fixed(beta)} ({interval}): for each 1% that "
        f"{stock.sample.index_name} moved, it moved {fixed(abs(beta))}% "
        f"{'the same way' if beta >= 0 else 'the other way'} on average{comparison}."
    )


def _multiple(value: float) -> str:
    return fixed(value) if 0.1 <= value < 1e6 else figures(value, 2)


def _dividends_caveat(stocks: Sequence[Stock], results: Results) -> str:
    """Growth with dividends is no fair match for growth without."""
    pairs = {
        (results.returns.origins[stock.name].adjusted, stock.sample.index_includes_dividends)
        for stock in stocks
    }
    if any(index is False and own is not False for own, index in pairs):
        return " (the index leaves out dividends)"
    if any(index and own is False for own, index in pairs):
        return " (only the index includes dividends)"
    return " (the index may leave out dividends)" if (True, None) in pairs else ""


def _risk_and_growth(stock: Stock, results: Results) -> str:
    own, index = (_multiple(path[-1]) for path in results.of(WorkedStocks)[stock.row].growth)
    ratio = stock.result["beta_total"]
    periods = counted(stock.result["n"], stock.sample.periods.unit)
    risk = "" if isnan(ratio) else f"its volatility was {_multiple(ratio)} times the index's, and "
    return (
        f"Over the {periods} used, {risk}1 invested in it became {own}, against {index} in "
        f"{stock.sample.index_name}{_dividends_caveat([stock], results)}."
    )


def _equation(stock: Stock) -> str:
    sample, beta = stock.sample, stock.result["beta"]
    returns = "return" if sample.risk_free is None else "excess return"
    alpha = percent(stock.result["alpha"], 3 if sample.periods.unit == "day" else 2)
    slope = f"{'−' if beta < 0 else '+'} {fixed(abs(beta))}"
    return f"{stock.name}'s {returns} = {alpha} {slope} × {sample.index_name}'s {returns}"


def _beta_tests(one: Verdict, zero: Verdict) -> str:
    said = against(1, one, "this beta")
    if zero.significance in (Significance.NOT_DISTINCT, Significance.UNSETTLED):
        return f"{said} {against(0, zero)}"
    return said


def _alpha_sentences(stock: Stock, results: Results) -> Iterator[str]:
    """With factors, their alpha comes first and alone speaks of performance."""
    row, sample, model = stock.row, stock.sample, results.of(MarketModel)
    factors = results.of(FactorModel) if results.has(FactorModel) else None
    name, adjusted = alpha_name(sample), bool(results.returns.origins[stock.name].adjusted)
    with_factors = factors is not None and not isnan(factors.fit.alpha[row])
    if factors and with_factors:
        yield _alpha(f"Alpha with {listing(results.returns.roles.factors)}", factors, stock)
        verdict = take(factors.alpha_against_zero, row)
        yield performance(stock.name, verdict, sample, adjusted, "its beta and the factors")
    elif factors:
        yield "Too few periods have every factor for an alpha with them."
    yield _alpha(f"{name} against the index alone" if factors else name, model, stock)
    if sample.kind == "log":
        p = results.of(Annual).simple_alpha_p[row]
        yield (
            f"In simple returns it is {signed_percent(stock.result['alpha_simple_annual'])} "
            f"a year{'' if isnan(p) else f' ({p_is(p)})'}."
        )
    if not with_factors:
        yield performance(
            stock.name, take(model.alpha_against_zero, row), sample, adjusted, "its beta"
        )


def _alpha(name: str, model: MarketModel | FactorModel, stock: Stock) -> str:
    alpha, per_year = take(model.fit.headline.alpha, stock.row), stock.sample.periods.per_year
    yearly, low, high = (float(v * per_year) for v in (alpha.estimate, alpha.low, alpha.high))
    bounds = between(low, high, Unit.RETURN)
    return (
        f"{name} is {signed_percent(yearly)} a year "
        f"({level(stock.equation.method.confidence)} interval {bounds}). "
        f"{against(0, take(model.alpha_against_zero, stock.row))}"
    )


def performance(stock: str, verdict: Verdict, sample: Sample, adjusted: bool, risks: str) -> str:
    """Said only of an alpha that holds nothing but performance."""
    if alpha_also_holds(sample):
        return ""
    if verdict.significance == Significance.ABOVE:
        return f"{stock} outperformed the index over this window, allowing for {risks}."
    # Missing dividends alone could explain a shortfall.
    if verdict.significance == Significance.BELOW and adjusted:
        return f"{stock} underperformed the index over this window, allowing for {risks}."
    return ""


def _risk_split(row: Mapping[str, Any]) -> str:
    stock = row["stock"]
    if isnan(row["r2"]):
        return f"{stock}'s return never changes, so it has no risk to split. Check its prices."
    whole, market, own = (percent(row[f"volatility{k}"]) for k in ("", "_systematic", "_specific"))
    return (
        f"The market accounts for {percent(row['r2'], 0)} of {stock}'s variance (R²). Its "
        f"volatility is {whole} a year: {market} from the market (systematic) and {own} of its own "
        "(specific). The two parts add up as squares."
    )


def _named_or_counted(stocks: Sequence[str], chosen: Array) -> str:
    names = [stocks[row] for row in np.flatnonzero(chosen).tolist()]
    return listing(names) if len(names) <= _MOST_NAMED else counted(len(names), "stock")


def _above_and_below(stocks: Sequence[str], verdicts: Array, value: int) -> str:
    sides = {"above": verdicts == Significance.ABOVE, "below": verdicts == Significance.BELOW}
    return ", and ".join(
        f"clearly {side} {value} for {_named_or_counted(stocks, who)}"
        for side, who in sides.items()
        if who.any()
    )


def for_all(stocks: Sequence[Stock], results: Results) -> str:
    """`stocks` are those with a full section, which alone have their growth worked out."""
    names, model = results.returns.roles.stocks, results.of(MarketModel)
    beta, count = model.fit.beta, int(model.estimated.sum())
    low, high = int(np.nanargmin(beta)), int(np.nanargmax(beta))
    sides = _above_and_below(names, model.beta_against_one.significance, 1)
    if count == 1:
        verdict = against(1, take(model.beta_against_one, low))
        return f"{names[low]} has a beta of {fixed(beta[low])}. {verdict}"
    spread = (
        f"Betas run from {fixed(beta[low])} ({names[low]}) to {fixed(beta[high])} ({names[high]})"
    )
    if count > _MOST_WITH_EXTREMES:
        middle = " and ".join(map(fixed, np.nanquantile(beta, [0.25, 0.75])))
        spread = f"The median beta is {fixed(model.beta_median)} and half lie between {middle}"
    untested = (model.beta_against_one.significance == Significance.UNTESTABLE)[model.estimated]
    none = "none that can be tested" if untested.any() else "none"
    comparison = f"beta is {sides}" if sides else f"{none} is clearly above or below 1"
    indexes = results.returns.roles.indexes
    index = indexes[0] if len(indexes) == 1 else "its index"

    def some(chosen: Array) -> str:
        if chosen.sum() == count:
            return "both" if count == 2 else f"all {count:,}"
        return _named_or_counted(names, chosen) if chosen.any() else "none"

    said = (
        f"{spread}, where 1 means moving as much as the market; {comparison}. Volatility was "
        f"higher than that of {index} for {some(results.columns['beta_total'] > 1 + 1e-9)}"
    )
    if len(stocks) < count:
        return f"{said}."
    grew_more = np.zeros(len(names), bool)
    for row, worked in results.of(WorkedStocks).items():
        grew_more[row] = worked.growth[0][-1] > worked.growth[1][-1] * (1 + 1e-9)
    return (
        f"{said}, and {some(grew_more)} returned more than it{_dividends_caveat(stocks, results)}."
    )


def alphas(
    stocks: Sequence[str], model: MarketModel | FactorModel, confidence: float, name: str
) -> str:
    count, verdict = model.alphas, model.alpha_against_zero
    if not (tested := int(np.count_nonzero(verdict.significance != Significance.UNTESTABLE))):
        return f"No stock's {name} could be tested."
    if not count.differs.any():
        return f"No stock's {name} is clearly above or below 0."
    expected = f", or about {fixed(count.by_chance, 0)} here" if count.by_chance >= 1 else ""
    kept, survivors = int(count.survives.sum()), _named_or_counted(stocks, count.survives)
    passing = f"{survivors} pass{'es' * (kept == 1)}" if kept else "none passes"
    sides = _above_and_below(stocks, verdict.significance, 0)
    return (
        f"{name.capitalize()} is {sides}. Luck alone makes "
        f"{level(1 - confidence)} of stocks look that way{expected}. A stricter test allows for "
        f"having tried {counted(tested, 'stock')}, and {passing} it."
    )
