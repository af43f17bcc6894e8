"""The tests of the CAPM in plain words."""

from math import isnan

from marketmodel.core.text import listing
from marketmodel.data.sentences import Wording
from marketmodel.estimation.results import Significance, Verdict
from marketmodel.output.formats import fixed, p_is, signed_percent
from marketmodel.output.glossary import GlossaryTerm
from marketmodel.pricing.analysis import ModelTest, SecondPass

CAPM = GlossaryTerm(
    "CAPM",
    "The capital asset pricing model. It says that an asset is paid only for its beta: a beta of 0 "
    "earns the risk-free rate, and each unit of beta the index's excess return. Every alpha is "
    "then 0.",
)
GRS = GlossaryTerm("GRS", "Gibbons, Ross and Shanken's test that all the alphas are 0 at once.")
PREMIUM = GlossaryTerm(
    "premium",
    "What one more unit of beta earned: the average slope of lines fitted across the assets, one "
    "for each period (Fama and MacBeth). The intercept is what a beta of 0 earned above the "
    "risk-free rate.",
)
PREDICTED = GlossaryTerm(
    "predicted",
    "What the fit would give if the model held. Betas are estimates, and their errors flatten the "
    "line and lift its intercept, so this allows for them.",
)
WORDING: Wording = {
    "grs_too_few": (
        "too few periods",
        "the {assets:,} assets share {shared:,} {unit}s, and it needs {needed:,}. Test fewer "
        "assets or a longer history, or sort them with `pricing|portfolios = 10`",
    ),
    "grs_redundant": (
        "a redundant asset",
        "one asset has no risk, or is a combination of the others, the index and any factors. "
        "Remove it.",
    ),
    "premia_few_assets": (
        "too few assets",
        "a line through the assets needs {needed} of them, and there are only {assets}.",
    ),
    "premia_few_periods": (
        "too few periods",
        "only {periods} {unit}s have enough assets with known and distinct betas, and they need "
        "{needed}. Give a longer history or, for rolling betas, shorten rolling.window.",
    ),
}


def model_name(test: ModelTest) -> str:
    return "the CAPM" if test.is_capm else f"the model with {listing(test.terms[2:])}"


def grs_answer(test: ModelTest, assets: str, level: float) -> str:
    evidence = f"(GRS {fixed(test.grs.statistic)}, {p_is(test.grs.p_robust)})"
    if test.grs.p_robust < level:
        return (
            f"The data reject {model_name(test)}: the alphas of the {assets} are too large to be "
            f"chance {evidence}."
        )
    return (
        f"The joint test does not reject {model_name(test)}, which is no proof of it: the alphas "
        f"of the {assets} could all be 0 {evidence}."
    )


def line_answer(second: SecondPass, per_year: int, level: float) -> str:
    predictions = second.predictions
    earned, expected = second.premia.estimate[1] * per_year, predictions.expected[1] * per_year
    words = f"Each unit of beta earned {signed_percent(earned, 2)} a year"
    predicted, p = f"the {signed_percent(expected, 2)} that the CAPM predicts", predictions.p[1]
    if p < level:
        side = "more" if earned > expected else "less"
        return f"{words}, {side} than {predicted}, by more than chance ({p_is(p)})."
    if isnan(p):
        return f"{words}."
    return f"{words}, which the data cannot tell from {predicted} ({p_is(p)})."


def spread_answer(mean: float, beta: float, alpha: float, verdict: Verdict) -> str:
    words = (
        f"Buying the highest-beta portfolio and selling the lowest earned {signed_percent(mean)} a "
        f"year, with a beta of {fixed(beta)} and an alpha of {signed_percent(alpha)}"
    )
    if verdict.significance == Significance.UNTESTABLE:
        return f"{words}."
    evidence = p_is(float(verdict.p))
    if verdict.differs:
        return f"{words}, where the CAPM says 0: more than chance ({evidence})."
    return f"{words}, which the data cannot tell from the CAPM's 0 ({evidence})."
