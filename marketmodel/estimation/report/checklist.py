"""The regression's assumptions, each with its test or evidence and one sentence."""

from math import isnan, nan
from typing import NamedTuple

from marketmodel.core.text import counted
from marketmodel.estimation.equation import Equation
from marketmodel.output.formats import figures, fixed, p_is
from marketmodel.output.tables import Table

FEW_ROWS = 30
"""Under this many, standard errors and the tests of assumptions are rough."""


class Assumption(NamedTuple):
    name: str
    status: str  # "No sign against", "Rejected", "Not tested", "By construction" or "Holds"
    evidence: str
    sentence: str
    problem: str = ""  # What a rejection points to, in a few words.


def table(items: list[Assumption]) -> Table:
    headings = ["Assumption", "Verdict", "Evidence", "What it means"]
    status = ["flagged" if item.status == "Rejected" else "ok" for item in items]
    return Table.of_texts(headings, items, status=status)


def checklist(equation: Equation) -> list[Assumption]:
    fit, method = equation.fit, equation.method
    stats = {name: float(value) for name, value in fit.diagnostics.items()}
    slope = f"the slope on {equation.x_names[0]}"
    regressor = equation.x_names[0] if len(equation.x_names) == 1 else "the x columns"

    ruled_out: dict[str, str] = {}
    if not method.in_time_order:  # Neighbouring rows and the halves are accidents of the file.
        why = "It needs rows that are in time order."
        ruled_out |= dict.fromkeys(("breusch_godfrey_p", "break_p"), why)
    if method.groups is not None:
        why = "Its test takes the rows to be unrelated, so in a panel it rejects too often."
        ruled_out |= dict.fromkeys(("breusch_pagan_p", "jarque_bera_p"), why)

    def tested(
        name: str, tests: dict[str, str], holds: str, fails: str, problem: str, more: str = ""
    ) -> Assumption:
        if reason := ruled_out.get(next(iter(tests.values()))):
            return Assumption(name, "Not tested", "", reason)
        known = {test: stats[key] for test, key in tests.items() if not isnan(stats.get(key, nan))}
        if not known:
            applies = all(key in stats for key in tests.values())
            why = "There are too few rows or distinct values for this test, or the fit is exact."
            why = why if applies else "It does not apply to this panel."
            return Assumption(name, "Not tested", "", why)
        evidence = "; ".join(
            [*(f"{test}: {p_is(p)}" for test, p in known.items()), *filter(None, [more])]
        )
        if min(known.values()) < 1 - method.confidence:
            return Assumption(name, "Rejected", evidence, fails, problem)
        return Assumption(name, "No sign against", evidence, holds)

    built_in = "The fit forces this on the residuals, so they cannot test it."
    mean_zero = Assumption("Errors average zero", "By construction", "", built_in)
    if not method.intercept:
        sentence = "Without an intercept, the residuals need not average zero."
        mean_zero = mean_zero._replace(status="Not tested", sentence=sentence)
    halves = (figures(stats.get(f"slope_{half}_half"), 3) for half in ("first", "second"))
    k = len(equation.terms) + method.absorbed
    return [
        tested(
            "The equation has the right shape",
            {"RESET, robust form": "reset_robust_p"},
            "Adding curvature does not improve the fit.",
            "Adding curvature fits better, so a slope here may average steep and flat parts.",
            "curvature",
        ),
        Assumption(f"Errors are unrelated to {regressor}", "By construction", "", built_in),
        mean_zero,
        tested(
            "The errors' variance is constant",
            {"Breusch-Pagan": "breusch_pagan_p", "White": "white_p"},
            f"The residuals' spread does not change with {regressor}.",
            f"The spread changes with {regressor}. Classical standard errors do not "
            "allow for that; the other kinds do.",
            "uneven spread",
        ),
        tested(
            "One error says nothing of the next",
            {"Breusch-Godfrey": "breusch_godfrey_p"},
            "One residual does not predict the next.",
            "One residual predicts the next (autocorrelation), which Newey-West allows for.",
            "errors that follow each other",
            f"Durbin-Watson: {fixed(stats.get('durbin_watson'))}",
        ),
        Assumption(
            "More observations than coefficients",
            "Holds",
            f"{fit.n:,} against {k:,}",
            f"That leaves {counted(float(fit.df), 'degree')} of freedom.",
        ),
        Assumption(
            f"{equation.x_names[0]} varies",
            "Holds",
            f"Standard deviation of {equation.x_names[0]}: {figures(equation.moments['x_sd'], 3)}",
            "The more it varies, the more precise the slope.",
        ),
        tested(
            "Errors follow a normal curve",
            {"Jarque-Bera": "jarque_bera_p"},
            "They are near a normal curve's skewness of 0 (even sides) and kurtosis of 3 (tails).",
            "A normal curve has skewness 0 (even sides) and kurtosis 3 (the weight of its tails). "
            "Other shapes do not bias the estimates, but an interval for one outcome is rough.",
            "lopsided or extreme errors",
            f"skewness {fixed(stats['skewness'])}, kurtosis {fixed(stats['kurtosis'])}",
        ),
        tested(
            "The slope is stable over time",
            {"First half against second": "break_p"},
            f"The two halves agree on {slope}, within their errors.",
            f"The two halves disagree on {slope}, so the full-sample figure is a blend.",
            "a change in the slope",
            "slopes {} and {}".format(*halves),
        ),
    ]
