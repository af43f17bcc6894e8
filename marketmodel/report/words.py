"""The answer in plain words. A claim is made only if every kind of standard error supports it."""

from collections.abc import Mapping
from math import isnan
from typing import Any, NamedTuple

from marketmodel.records.results import Equation, Result
from marketmodel.records.returns import Sample
from marketmodel.report.formats import fixed, level, p_is, percent, signed_percent
from marketmodel.text import counted, listing

ERRORS = {"classical": "classical", "hc3": "HC3", "hac": "Newey-West", "cluster": "clustered"}
ESTIMATORS = {
    "ols": ("OLS", "The headline: it describes the window as it was, and the tests belong to it."),
    "blume": ("Blume", "A third of the way towards 1. The custom for long-run valuations."),
    "vasicek": ("Vasicek", "Shrinks an imprecise beta more. Suits short or noisy samples."),
    "dimson": ("Dimson", "Adds the late response to the index. Suits thinly traded stocks."),
    "scholes_williams": (
        "Scholes-Williams",
        "Allows for leads and lags. Suits markets that close at different times.",
    ),
    "welch": ("Welch", "Recent daily returns, with outliers held in. Built to forecast next year."),
    "up": ("Up beta", "Only the periods when the index rose."),
    "down": ("Down beta", "Only the periods when the index fell: exposure when it hurts."),
}
FORECASTERS = {name: label for name, (label, _) in ESTIMATORS.items()} | {
    "ols": "OLS, five years",
    "daily_year": "OLS, one year of days",
    "one": "Always 1",
}


class Verdict(NamedTuple):
    """`outcome` is "differs", "same", "split" or "untestable"; `evidence` gives the p-values."""

    outcome: str
    evidence: str


def verdict(p_values: Mapping[str, float], reported: str, confidence: float) -> Verdict:
    if all(map(isnan, p_values.values())):
        return Verdict("untestable", "the fit is exact")
    rejecting = [kind for kind, p in p_values.items() if p < 1 - confidence]
    if not rejecting:
        shown = reported if not isnan(p_values[reported]) else "classical"
        return Verdict("same", p_is(p_values[shown]))
    if len(rejecting) == len(p_values):
        worst = max(p_values.values())
        bound = p_is(worst).replace("=", "at most")
        return Verdict("differs", f"{bound} under classical and robust errors alike")

    def cited(kinds: list[str]) -> str:
        return listing([f"{ERRORS[kind]} errors ({p_is(p_values[kind])})" for kind in kinds])

    others = [kind for kind in p_values if kind not in rejecting]
    return Verdict("split", f"{cited(rejecting)} say that it does, but {cited(others)} do not")


def term_verdict(equation: Equation, term: int) -> Verdict:
    method = equation.method
    p_values = {kind: equation.stats[f"p_{kind}"][term] for kind in method.kinds}
    return verdict(p_values, method.errors, method.confidence)


def against(value: int, found: Verdict, subject: str = "it") -> str:
    sentences = {
        "differs": f"{subject} differs from {value} ({found.evidence}).",
        "same": f"the data cannot tell {subject} from {value} ({found.evidence}).",
        "split": f"whether {subject} differs from {value} is unsettled: {found.evidence}.",
        "untestable": f"there is nothing to test, because {found.evidence}.",
    }
    return sentences[found.outcome][0].upper() + sentences[found.outcome][1:]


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


def stock_answer(row: Mapping[str, Any], equation: Equation, sample: Sample) -> dict[str, str]:
    stock, index, unit = equation.y_name, sample.roles.index, sample.periods.unit
    method, beta = equation.method, row["beta"]
    direction = "the same way" if beta >= 0 else "the other way"
    meaning = (
        f"For each 1% that {index} moved in a {unit}, {stock} moved {fixed(abs(beta))}% "
        f"{direction}, on average."
    )
    p_values = {kind: equation.stats[f"one_p_{kind}"] for kind in method.kinds}
    one, zero = verdict(p_values, method.errors, method.confidence), term_verdict(equation, 1)
    comparison = against(1, one, "this beta")
    if one.outcome == "differs":
        effect = "amplified" if beta > 1 else "damped" if beta > 0 else "not followed"
        side = "above" if beta > 1 else "below"
        comparison = (
            f"Beta is {side} 1: the stock has {effect} the market's moves ({one.evidence})."
        )
    if zero.outcome in ("same", "split"):
        comparison += " " + against(0, zero)

    tested = term_verdict(equation, 0)
    per_period = signed_percent(row["alpha"], 3 if unit == "day" else 2)
    alpha = (
        f"{alpha_name(sample)} is {per_period} a {unit} "
        f"in {sample.kind} returns, or {signed_percent(row['alpha_annual'])} a year "
        f"({sample.periods.per_year} times as much, not compounded). {against(0, tested)}"
    )
    if sample.kind == "log":
        p = row["alpha_simple_p"]
        test = "" if isnan(p) else f" ({p_is(p)}, {ERRORS[method.errors]} errors)"
        alpha += (
            f" In simple returns it is {signed_percent(row['alpha_simple_annual'])} a year{test}."
        )
    if tested.outcome == "differs" and not alpha_also_holds(sample):
        if row["alpha"] > 0:
            alpha += f" {stock} outperformed the index over this window, allowing for its beta."
        elif sample.origins[stock].adjusted:  # Missing dividends alone could explain a shortfall.
            alpha += f" {stock} underperformed the index over this window, allowing for its beta."
    risk = (
        f"The market accounts for {percent(row['r2'], 0)} of {stock}'s variance. Its volatility "
        f"of {percent(row['volatility'])} a year has a systematic part of "
        f"{percent(row['volatility_systematic'])} and a specific part of "
        f"{percent(row['volatility_specific'])}; their squares add up."
    )
    if isnan(row["r2"]):
        risk = f"{stock}'s return never changes, so it has no risk to split. Check its prices."
    return {"beta": f"{meaning} {comparison}", "alpha": alpha, "risk": risk}


def overview(result: Result) -> list[str]:
    """The answer for several stocks."""
    table, summary = result.table[result.table["status"] == "ok"], result.summary
    betas, chance = table["beta"], level(1 - result.job.model.confidence)

    def who(chosen: Any) -> str:
        names = table.index[chosen].tolist()
        return listing(names) if len(names) <= 5 else counted(len(names), "stock")

    sentences = [
        f"Betas against {result.sample.roles.index} run from {fixed(betas.min())} "
        f"({betas.idxmin()}) to {fixed(betas.max())} ({betas.idxmax()}), with a median of "
        f"{fixed(summary['beta_median'])}. A stock with a beta of 1 moved one for one with the "
        f"index, on average. The market accounts for {percent(summary['r2_median'], 0)} of the "
        "median stock's variance."
    ]
    findings = {
        "above": "Beta is above 1 for {}.",
        "below": "Beta is below 1 for {}.",
        "unsettled": "For {}, classical and robust errors disagree on whether beta differs from 1.",
        "not distinct": "The data cannot tell beta from 1 for {}.",
    }
    found = table["beta_against_one"]
    sentences.append(
        " ".join(
            text.format(who(found == key)) for key, text in findings.items() if (found == key).any()
        )
    )

    significant, expected = summary["alphas_significant"], summary["alphas_by_chance"]
    luck = f"chance alone would give {fixed(expected, 2 if expected < 1 else 0)} of {len(table):,}"
    if significant:
        threshold, kept = 1 - result.job.model.confidence, summary["alphas_after_fdr"]
        sentences.append(
            f"Alpha differs from 0 for {who(table['alpha_p_robust'] < threshold)} at the {chance} "
            f"level, where {luck}. With the false discovery rate held to {chance}, that holds for "
            f"{who(table['alpha_q'] < threshold) if kept else 'none'}."
        )
    else:
        sentences.append(
            f"No alpha differs from 0 at the {chance} level under classical and robust errors "
            f"alike; {luck}."
        )
    return [sentence for sentence in sentences if sentence]


def risk_free_convention(result: Result) -> str:
    spec, periods = result.job.model.risk_free, result.sample.periods
    if spec is None:
        return "None is taken off."
    logs = ", then ln(1 + rate)" if result.sample.kind == "log" else ""
    if spec.series is None:
        return f"{percent(spec.rate, 2)} a year, divided by {periods.per_year}{logs}."
    how = "a return for each period"
    if spec.quote != "period_return":
        when = "before" if spec.timing == "start" else "itself"
        how = f"the last quote of the {periods.unit} {when}, divided by {periods.per_year}"
    mean = percent(result.summary["risk_free_mean_annual"], 2)
    return f"{result.sample.roles.risk_free}: {how}{logs}. It averaged {mean} a year."


def scoreboard_verdict(result: Result) -> str:
    board = result.scoreboard
    if not board.conclusive:
        return (
            "There is too little history to tell. The test needs 30 forecasts over at least five "
            "year ends, each with five years of returns behind it and one ahead; these data give "
            f"{counted(board.forecasts, 'forecast')} over {counted(len(board.years), 'year end')}."
        )
    best, *rest = board.scores
    close = [
        FORECASTERS[s.estimator]
        for s in rest
        if not s.p_against_best < 1 - result.job.model.confidence
    ]
    ties = f" Its lead is within chance against: {'; '.join(close)}." if close else ""
    return f"On these data, “{FORECASTERS[best.estimator]}” forecast next year's beta best.{ties}"
