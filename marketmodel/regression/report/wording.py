"""What the coefficients of `regress` mean, in words and in the units of the file's columns."""

from collections.abc import Iterator
from itertools import compress
from math import log
from typing import NamedTuple

import numpy as np

from marketmodel.core.arrays import take
from marketmodel.core.notices import Fix
from marketmodel.core.text import counted, listing, quoted
from marketmodel.estimation.design import Point
from marketmodel.estimation.report.checklist import FEW_ROWS
from marketmodel.estimation.report.tables import estimates
from marketmodel.estimation.report.wording import against
from marketmodel.estimation.results import Significance, Verdict
from marketmodel.estimation.terms import Term
from marketmodel.output.formats import figures, level, percent
from marketmodel.output.tables import Table
from marketmodel.regression.analysis import RegressionResult
from marketmodel.regression.interpretation import Interpretation, MarginalEffect

IN_TIME_ORDER = Fix("regression", 'errors = "hac"')
_MOST_SENTENCES = 6  # More categories than this get a table.


class Passage(NamedTuple):
    text: str
    table: Table | None = None
    is_slope: bool = False


def answer(result: RegressionResult) -> str:
    """The first plain slope, if there is one, and how much the fit explains."""
    spec, fit = result.job.regression, result.equation.fit
    slopes = [passage.text for passage in passages(result) if passage.is_slope]
    about = {
        "within": f" within each {spec.entity}",
        "between": f" from one {spec.entity} to another",
    }
    scope = about.get(spec.estimator, "") if spec.intercept else ", measured about zero"
    r2 = "R²" if spec.intercept else "uncentred R²"
    share = (
        f"The fit accounts for {percent(float(fit.r2))} of the variation in {spec.y}{scope} ({r2})."
    )
    return " ".join([*slopes[:1], share if fit.sst else f"{spec.y} does not vary."])


def after_the_answer(result: RegressionResult) -> list[Passage]:
    every = list(passages(result))
    first = next((passage for passage in every if passage.is_slope), None)
    return [passage for passage in every if passage is not first]


def passages(result: RegressionResult) -> Iterator[Passage]:
    interpretation = result.interpretation
    for effect in interpretation.effects:
        involved = {name for term in _terms_with(effect, interpretation) for name in term.columns}
        has_others = len(interpretation.effects) > len(involved)
        held = ", with the other columns held fixed" if has_others else ""
        if effect.form == "category":
            yield from _categories(effect, result, held)
        elif effect.form == "varying":
            yield from _varying(effect, result, held)
        else:
            yield Passage(_slope(effect, result, held), is_slope=True)
    for term in interpretation.x:
        if len(term.columns) > 1:
            alone = {other.columns for other in interpretation.x}
            if lacking := [name for name in term.columns if (name,) not in alone]:
                yield Passage(
                    f"{term.name} is the product alone. Most models also list "
                    f"{listing(lacking)} in x; this one does not."
                )


def _where(point: Point) -> str:
    values = {name: v if isinstance(v, str) else figures(v) for name, v in point.items()}
    return listing([f"{name} is {value}" for name, value in values.items()], 20)


def baselines(interpretation: Interpretation) -> list[str]:
    return [
        f"{name} is read as categories: {listing([f'{levels[0]} (the baseline)', *levels[1:]])}."
        for name, levels in interpretation.levels.items()
    ]


def _lone_categories(interpretation: Interpretation) -> list[str]:
    """A slip in one cell makes a category of its own."""
    lone = {
        name: [quoted(label) for label in compress(levels, interpretation.counts[name] == 1)]
        for name, levels in interpretation.levels.items()
    }
    return [
        f"In {name}, only one row has {listing(labels, joiner='or')}. Check the spelling."
        for name, labels in lone.items()
        if labels
    ]


def notation(result: RegressionResult) -> str:
    interpretation, said = result.interpretation, []
    if any(
        f.function == "log" for term in (interpretation.y, *interpretation.x) for f in term.factors
    ):
        said.append("Logs are natural logs.")
    for name, levels in list(interpretation.levels.items())[:1]:
        said.append(f"The marker [{levels[1]}] is 1 where {name} is {levels[1]}, and 0 elsewhere.")
    return " ".join(said)


def _terms_with(effect: MarginalEffect, interpretation: Interpretation) -> list[Term]:
    return [term for term in interpretation.x if effect.variable in term.columns]


def _tested(result: RegressionResult, verdict: Verdict, subject: str) -> str:
    if verdict.significance == Significance.UNTESTABLE and result.equation.fit.sse:
        return f"There is no HC3 error to test {subject} with."
    return against(0, verdict, subject)


def _change(amount: float, y: Term) -> str:
    """A difference in log(y) is a percentage of y, worked out exactly."""
    side = "less" if amount < 0 else "more"
    if y.function == "log" and abs(amount) < 10:
        return f"{figures(abs(np.expm1(amount)) * 100, 4)}% {side} {y.columns[0]}"
    return f"{figures(abs(amount), 4)} {side} {y.name}"


def _slope(effect: MarginalEffect, result: RegressionResult, held: str) -> str:
    y, name, slope = result.interpretation.y, effect.variable, float(effect.tests.estimate[0])
    words = f"One unit more of {name} goes with {_change(slope, y)}{held}."
    if effect.form == "log":
        words = (
            f"1% more {name} goes with {_change(slope * log(1.01), y)}, and doubling it with "
            f"{_change(slope * log(2), y)}{held}."
        )
        if y.function == "log":
            words += f" A slope of one log on another, here {figures(slope, 4)}, is an elasticity."
    return f"{words} {_tested(result, take(effect.verdict, 0), 'that slope')}"


def _categories(effect: MarginalEffect, result: RegressionResult, held: str) -> Iterator[Passage]:
    name, y = effect.variable, result.interpretation.y
    baseline, *others = result.interpretation.levels[name]
    partners = {key: value for key, value in effect.points[0].items() if key != name}
    opening = f"Each {name} is compared with one baseline, {baseline}{held}."
    if partners:
        opening += (
            f" The gaps change with {listing(list(partners))}, and are given where "
            f"{_where(partners)}."
        )
    if len(others) > _MOST_SENTENCES:
        confidence = result.equation.method.confidence
        opening += (
            f" The data tell {effect.verdict.differs.sum()} of the other {len(others)} from it. "
            f"If none really differed, chance would still pick out about {level(1 - confidence)}."
        )
        fields = estimates(name, f"{y.name}, less that of {baseline}", others, effect.tests)
        yield Passage(opening, Table(fields, confidence=confidence))
        return
    yield Passage(opening)
    for i, other in enumerate(others):
        change = _change(float(effect.tests.estimate[i]), y)
        verdict = _tested(result, take(effect.verdict, i), "that gap")
        yield Passage(f"{other} goes with {change} than {baseline}. {verdict}")


def _varying(effect: MarginalEffect, result: RegressionResult, held: str) -> Iterator[Passage]:
    name, y, equation = effect.variable, result.interpretation.y, result.equation
    terms = _terms_with(effect, result.interpretation)
    opening = (
        f"{name} enters through {listing([term.name for term in terms], 20)}, so it has no single "
        f"slope. The table gives the rate at which {y.name} changes with {name}{held}."
    )
    if y.function == "log":
        opening += f" A slope of 0.01 is about 1% more {y.columns[0]} for each unit."
    fields = estimates("Where", f"Slope on {name}", list(map(_where, effect.points)), effect.tests)
    yield Passage(opening, Table(fields, confidence=equation.method.confidence))
    position = {term: i for i, term in enumerate(equation.terms)}
    said = [
        _tested(
            result, take(equation.against_zero, position[t.name]), f"the coefficient on {t.name}"
        )
        for t in terms
        if t.function != "" and t.name in position and t.columns[0] == name
    ]
    if (turn := effect.turning_point) is not None:
        beyond = ", which is beyond the data" if turn.outside else ""
        end = "highest" if turn.is_peak else "lowest"
        said.append(f"The curve is {end} where {name} is {figures(turn.at, 4)}{beyond}.")
    if said:
        yield Passage(" ".join(dict.fromkeys(said)))


def target(result: RegressionResult) -> str:
    interpretation, equation = result.interpretation, result.equation
    if equation.target is None:
        return ""
    y = (
        f"typical {interpretation.y.columns[0]}"
        if interpretation.untransformed
        else f"expected {interpretation.y.name}"
    )
    (effect,), goal = interpretation.effects, figures(equation.target)
    if not interpretation.crossings:
        return f"The fit gives no {effect.variable} at which the {y} reaches {goal}."
    values = [
        figures(at) + (" (beyond the data)" if outside else "")
        for at, outside in interpretation.crossings
    ]
    words = f"The {y} reaches {goal} when {effect.variable} is {listing(values, 10, 'or')}."
    if equation.fit.sse and not effect.verdict.differs.any():
        words += " The slope may be 0, so that could be almost anything."
    return words


def alerts(result: RegressionResult) -> list[str]:
    """What could make the numbers wrong."""
    said = {
        "fail": "Do not use these numbers. Our fit and statsmodels disagree.",
        "ill-conditioned": "One x column is so nearly a mix of the others that statsmodels breaks "
        "down, and cannot confirm this fit.",
    }.get(result.check.verdict[0])
    return [*filter(None, [said]), *_lone_categories(result.interpretation)]


def cautions(result: RegressionResult) -> list[str]:
    fit, method, said = result.equation.fit, result.equation.method, []
    undefined = [kind for kind in method.headline if np.isnan(fit.by_errors[kind].se).any()]
    if "hc3" in undefined:
        rest = "" if method.errors == "hc3" else ", so the intervals do without them"
        said.append(
            "One row alone decides a coefficient, as when a category has a single row. There are "
            f"then no HC3 errors{rest}."
        )
    if "jackknife" in undefined:
        said.append(
            f"One {result.job.regression.entity} alone decides a coefficient. There are then no "
            "jackknife errors, and that coefficient's interval may be far too narrow."
        )
    if fit.n < FEW_ROWS and method.headline != ("classical",):
        count = counted(float(fit.n), "observation")
        said.append(f"With only {count}, standard errors are themselves rough.")
    return said
