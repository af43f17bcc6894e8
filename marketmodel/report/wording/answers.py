"""The answer in plain words. Each claim is a verdict that the analyses reached."""

from collections.abc import Mapping
from math import isnan
from typing import Any

from marketmodel.records.regression import Finding, Method, Verdict
from marketmodel.records.returns import Periods, Sample
from marketmodel.report.formats import fixed, p_is, percent, signed_percent
from marketmodel.text import listing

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
        f"{ERRORS[kind]} errors ({p_is(float(verdict.p_by_errors[kind]))})"
        for kind, rejects in verdict.rejected_by.items()
        if rejects
    ]
    return f"{words}, though {listing(narrower)} alone would say that it differs."


def period_name(periods: Periods) -> str:
    if periods.frequency == "daily":
        return "trading days of the index"
    if periods.frequency == "weekly":
        return f"weeks that end on {str(periods.closing or 'friday').capitalize()}"
    if periods.closing == "first":
        return "months, from one first trading day to the next"
    return f"months that end on day {periods.closing}" if periods.closing else "calendar months"


def returns_name(sample: Sample) -> str:
    excess = " in excess of the risk-free rate" if sample.risk_free is not None else ""
    return f"{sample.periods.frequency} {sample.kind} returns{excess}"


def alpha_name(sample: Sample) -> str:
    return "Alpha" if sample.risk_free is None else "Jensen's alpha"


def alpha_also_holds(sample: Sample) -> list[str]:
    """What, besides performance, is in the intercept."""
    dividends: dict[bool | None, str] = {
        False: "the index's dividends, which it leaves out (about beta times its yield)",
        None: "the index's dividends, unless it includes them",
    }
    parts = [
        "volatility drag, which log returns carry" if sample.kind == "log" else None,
        "the term rf(1−β), as no risk-free rate is taken off" if sample.risk_free is None else None,
        dividends.get(sample.index_includes_dividends),
    ]
    return [part for part in parts if part]


def alpha_caveat(sample: Sample) -> str:
    parts = alpha_also_holds(sample)
    if not parts:
        return ""
    joined = "; ".join(parts[:-1]) + "; and " * (len(parts) > 1) + parts[-1]
    return f"Alpha here is the intercept, not a measure of performance. It also holds {joined}."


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
        f"of {percent(row['volatility'])} a year has a systematic part of "
        f"{percent(row['volatility_systematic'])} and a specific part of "
        f"{percent(row['volatility_specific'])}; their squares add up."
    )
