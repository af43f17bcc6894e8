"""The answer in plain words. Each claim is a verdict that the analyses reached."""

from collections.abc import Iterator, Mapping
from math import isnan
from typing import TYPE_CHECKING, Any, NamedTuple

from marketmodel.arrays import take
from marketmodel.records.regression import Finding, Method, Verdict
from marketmodel.records.returns import Periods, Sample
from marketmodel.report.formats import fixed, p_is, percent, signed_percent
from marketmodel.text import listing

if TYPE_CHECKING:
    from marketmodel.records.results import Results
    from marketmodel.report.report import Stock

ERRORS = {"classical": "classical", "hc3": "HC3", "hac": "Newey-West", "cluster": "clustered"}


def intervals(method: Method) -> str:
    """What the headline intervals and p-values rest on."""
    kinds = listing([ERRORS[kind] for kind in method.headline])
    widest = {1: "", 2: "the wider of "}.get(len(method.headline), "the widest of ")
    return f"{widest}{kinds} errors"


def against(value: int, verdict: Verdict, subject: str = "it") -> str:
    """One estimate's verdict as a sentence."""
    evidence = p_is(float(verdict.p))
    if verdict.finding == Finding.UNTESTABLE:
        return "There is nothing to test, because the fit is exact."
    if verdict.differs:
        return f"{subject[0].upper()}{subject[1:]} differs from {value} ({evidence})."
    words = f"The data cannot tell {subject} from {value} ({evidence})"
    if verdict.finding == Finding.NOT_DISTINCT:
        return f"{words}."
    narrower = [
        f"{ERRORS[kind]}: {p_is(float(verdict.p_by_errors[kind]))}"
        for kind, rejects in verdict.rejected_by.items()
        if rejects
    ]
    return f"{words}, though a less cautious test can ({'; '.join(narrower)})."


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
    found = {}
    if sample.kind == "log":
        found["volatility drag, which log returns carry"] = (
            "volatility drag (the log returns used here average less than simple percentage "
            "changes, the more so for a stock that swings)"
        )
    if sample.risk_free is None:
        found["the term rf(1−β), as no risk-free rate is taken off"] = (
            "the interest on a safe deposit (the risk-free rate) times 1 − beta, since none is "
            "taken off"
        )
    if not sample.index_includes_dividends:
        known = sample.index_includes_dividends is False
        how = (
            "which it leaves out (about beta times its yield)"
            if known
            else "unless it includes them"
        )
        dividends = f"the index's dividends, {how}"
        found[dividends] = dividends
    return found


def alpha_also_holds(sample: Sample) -> list[str]:
    return list(_also_in_alpha(sample))


def alpha_caveat(sample: Sample) -> str:
    if not (parts := list(_also_in_alpha(sample).values())):
        return ""
    joined = "; ".join(parts[:-1]) + "; and " * (len(parts) > 1) + parts[-1]
    return f"Alpha here is not a measure of performance, because it also holds {joined}."


class Answer(NamedTuple):
    beta: str
    alpha: str
    risk: str


def for_stock(stock: "Stock", results: "Results") -> Answer:
    model, row, sample = results.facts("market_model"), stock.row, stock.sample
    one, zero = take(model.beta_against_one, row), take(stock.equation.against_zero, 1)
    return Answer(
        beta_answer(stock.result, one, zero, sample),
        " ".join(filter(None, _alpha_sentences(stock, results))),
        risk_answer(stock.result),
    )


def _alpha_sentences(stock: "Stock", results: "Results") -> Iterator[str]:
    """With factors, their alpha comes first and alone speaks of performance."""
    row, sample, factors = stock.row, stock.sample, results.facts("factors")
    name, verdict = alpha_name(sample), take(results.facts("market_model").alpha_against_zero, row)
    adjusted = bool(results.returns.origins[stock.name].adjusted)
    if with_factors := factors is not None and not isnan(factors.fit.alpha[row]):
        leading = take(factors.alpha_against_zero, row)
        title = f"Alpha with {listing(results.returns.roles.factors)}"
        yield alpha_answer(title, factors.fit.alpha[row], leading, sample)
        yield performance(stock.name, leading, sample, adjusted, "its beta and the factors")
    elif factors is not None:
        yield "Too few periods have every factor for an alpha with them."
    name += " against the index alone" * (factors is not None)
    yield alpha_answer(name, stock.result["alpha"], verdict, sample)
    if sample.kind == "log":
        p = results.facts("annual").simple_alpha_p[row]
        yield (
            f"In simple returns it is {signed_percent(stock.result['alpha_simple_annual'])} "
            f"a year{'' if isnan(p) else f' ({p_is(p)})'}."
        )
    if not with_factors:
        yield performance(stock.name, verdict, sample, adjusted, "its beta")


def beta_answer(row: Mapping[str, Any], one: Verdict, zero: Verdict, sample: Sample) -> str:
    stock, beta = row["stock"], row["beta"]
    direction = "the same way" if beta >= 0 else "the other way"
    meaning = (
        f"For each 1% that {sample.index_name} moved in a {sample.periods.unit}, {stock} moved "
        f"{fixed(abs(beta))}% {direction}, on average."
    )
    comparison = against(1, one, "this beta")
    if one.differs:
        side, effect = "below", "damped" if beta > 0 else "not followed"
        if one.finding == Finding.ABOVE:
            side, effect = "above", "amplified"
        comparison = (
            f"Beta is {side} 1: the stock has {effect} the market's moves ({p_is(float(one.p))})."
        )
    if zero.finding in (Finding.NOT_DISTINCT, Finding.UNSETTLED):
        comparison += " " + against(0, zero)
    return f"{meaning} {comparison}"


def alpha_answer(name: str, alpha: float, verdict: Verdict, sample: Sample) -> str:
    unit, per_year = sample.periods.unit, sample.periods.per_year
    return (
        f"{name} is {signed_percent(alpha, 3 if unit == 'day' else 2)} a {unit} in {sample.kind} "
        f"returns, or {signed_percent(alpha * per_year)} a year ({per_year} times as much, not "
        f"compounded). {against(0, verdict)}"
    )


def performance(stock: str, verdict: Verdict, sample: Sample, adjusted: bool, risks: str) -> str:
    """Said only of an alpha that holds nothing but performance."""
    if alpha_also_holds(sample):
        return ""
    if verdict.finding == Finding.ABOVE:
        return f"{stock} outperformed the index over this window, allowing for {risks}."
    # Missing dividends alone could explain a shortfall.
    if verdict.finding == Finding.BELOW and adjusted:
        return f"{stock} underperformed the index over this window, allowing for {risks}."
    return ""


def risk_answer(row: Mapping[str, Any]) -> str:
    stock = row["stock"]
    if isnan(row["r2"]):
        return f"{stock}'s return never changes, so it has no risk to split. Check its prices."
    return (
        f"The market accounts for {percent(row['r2'], 0)} of {stock}'s variance. Its volatility "
        f"is {percent(row['volatility'])} a year: {percent(row['volatility_systematic'])} from the "
        f"market (systematic) and {percent(row['volatility_specific'])} of its own (specific). "
        "The two parts add up as squares."
    )
