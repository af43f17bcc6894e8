"""The regression's assumptions, each with its test or fact and one sentence."""

from math import isnan, nan
from typing import NamedTuple

from marketmodel.records.equation import Equation
from marketmodel.report.formats import figures, fixed, p_is
from marketmodel.text import counted


class Item(NamedTuple):
    assumption: str
    status: str  # "No sign against", "Rejected", "Not tested", "By construction" or "Fact"
    evidence: str
    sentence: str
    problem: str = ""  # What a rejection points to, in a few words.


def checklist(equation: Equation) -> list[Item]:
    fit, method = equation.fit, equation.method
    stats = {name: float(value) for name, value in fit.diagnostics.items()}
    slope = f"the slope on {equation.x_names[0]}"

    def tested(
        name: str, tests: dict[str, str], holds: str, fails: str, problem: str, more: str = ""
    ) -> Item:
        known = {test: stats[key] for test, key in tests.items() if not isnan(stats.get(key, nan))}
        if not known:
            applies = all(key in stats for key in tests.values())
            why = "The sample is too small, or the fit too exact, for this test."
            return Item(
                name, "Not tested", "", why if applies else "It does not apply to this panel."
            )
        evidence = "; ".join(
            [*(f"{test}: {p_is(p)}" for test, p in known.items()), *filter(None, [more])]
        )
        if min(known.values()) < 1 - method.confidence:
            return Item(name, "Rejected", evidence, fails, problem)
        return Item(name, "No sign against", evidence, holds)

    built_in = "OLS makes this true of its residuals, so they cannot test it of the true errors."
    mean_zero = Item("Errors have mean zero", "By construction", "", built_in)
    if not method.intercept:
        sentence = "Without an intercept, the residuals need not average zero."
        mean_zero = mean_zero._replace(status="Not tested", sentence=sentence)
    halves = (figures(stats.get(f"slope_{half}_half"), 3) for half in ("first", "second"))
    k = len(equation.terms) + method.absorbed
    return [
        tested(
            "The relation is linear",
            {"RESET": "reset_p"},
            "Adding curvature does not improve the fit.",
            "A curve fits better, so one slope is an average over different responses.",
            "curvature",
        ),
        Item("Errors are uncorrelated with the regressor", "By construction", "", built_in),
        mean_zero,
        tested(
            "The errors' variance is constant",
            {"Breusch-Pagan": "breusch_pagan_p", "White": "white_p"},
            "The residuals' spread does not follow the regressor.",
            "The spread changes with the regressor, so rely on the robust errors.",
            "uneven variance",
        ),
        tested(
            "Errors are not autocorrelated",
            {"Breusch-Godfrey": "breusch_godfrey_p"},
            "One residual does not predict the next.",
            "One residual predicts the next, so rely on the Newey-West errors.",
            "autocorrelation",
            f"Durbin-Watson: {fixed(stats.get('durbin_watson'))}",
        ),
        Item(
            "More observations than coefficients",
            "Fact",
            f"n = {fit.n:,}; k = {k:,}",
            f"That leaves {counted(float(fit.df), 'degree')} of freedom.",
        ),
        Item(
            "The regressor varies",
            "Fact",
            f"Standard deviation of {equation.x_names[0]}: {figures(equation.moments['x_sd'], 3)}",
            "The more it varies, the more precise the slope.",
        ),
        tested(
            "Errors are normal",
            {"Jarque-Bera": "jarque_bera_p"},
            "Skewness and tails are in line with a normal curve.",
            "The estimates stay unbiased, but prediction intervals are only rough.",
            "non-normal errors",
            f"skewness {fixed(stats['skewness'])}, kurtosis {fixed(stats['kurtosis'])}",
        ),
        tested(
            "The slope is stable",
            {"First half against second": "break_p"},
            f"The two halves agree on {slope}, within their errors.",
            f"The two halves disagree on {slope}, so the full-sample figure is a blend.",
            "a break in the slope",
            "slopes {} and {}".format(*halves),
        ),
    ]
