"""The report of `regress`: its files, and what it says in the terminal."""

from collections.abc import Hashable
from functools import partial
from numbers import Real
from typing import Any

from marketmodel.core.columns import Unit
from marketmodel.core.text import counted, listing
from marketmodel.estimation.report import tables
from marketmodel.output.files import Contents
from marketmodel.output.printout import Printout, Warnings
from marketmodel.output.tables import Field, Table
from marketmodel.regression.analysis import RegressionResult
from marketmodel.regression.report import wording

# results.json always has these keys. They are null unless the rows are in time order.
_BY_TERM_IN_TIME = ("se_hac", "p_hac", "low_hac", "high_hac")
_TESTS_IN_TIME = (
    *("hac_lags", "durbin_watson", "breusch_godfrey_p"),
    *("slope_first_half", "slope_second_half", "break_p"),
)


def title(result: RegressionResult) -> str:
    spec = result.job.regression
    return result.job.title or f"{spec.y} on {listing(spec.x)}"


def contents(result: RegressionResult) -> Contents:
    frames = {"coefficients": result.coefficients}
    return Contents(
        partial(page, result),
        frames,
        partial(_document, result),
        paper=lambda: [tables.for_paper(result.equation, title(result))],
    )


def page(result: RegressionResult) -> bytes:
    from marketmodel.estimation.report import charts as equation_charts
    from marketmodel.output import html

    equation, spec = result.equation, result.job.regression
    charts = equation_charts.draw(equation)
    charts["residuals"] = equation_charts.residuals_by_fit(equation)
    return html.page(
        "regression/report/regression.html",
        title=title(result),
        result=result,
        spec=spec,
        eq=equation,
        charts=charts,
        words=wording,
        likelihood=likelihood_table(result),
    )


def _document(result: RegressionResult) -> dict[str, Any]:
    spec, fit, check = result.job.regression, result.equation.fit, result.check
    whole = ("n", "df", "r2", "adj_r2", "sst", "ssr", "sse", "mse", "f", "f_p")
    statistics = {name: getattr(fit, name) for name in whole} | {"test_df": fit.reported.df[0]}
    for kind, tests in (fit.by_errors | {"headline": fit.headline}).items():
        statistics |= {
            f"{part}_{kind}": getattr(tests, part) for part in ("se", "p", "low", "high")
        }
    statistics |= fit.diagnostics
    if not result.equation.method.in_time_order:
        statistics |= dict.fromkeys(_BY_TERM_IN_TIME, [None] * len(result.equation.terms))
        statistics |= dict.fromkeys(_TESTS_IN_TIME)
    return {
        "title": title(result),
        "conventions": spec.model_dump(exclude={"file", "predict", "target", "baselines"})
        | {"in_time_order": result.equation.method.in_time_order},
        "data": {
            "source": result.source,
            "rows": result.rows_read,
            "rows_left_out": _json_label(result.rows_left_out),
            "entities": result.entities,
        },
        "categories": result.interpretation.levels,
        "coefficients": result.coefficients,
        "statistics": statistics,
        "crosscheck": check.verdict[0],
        "crosscheck_gap": check.gap[0],
        "statsmodels": {name: check.reference[name][0] for name in tables.REFERENCE},
        "likelihood": result.likelihood,
        **tables.worked(result.equation),
        "prediction_points": result.interpretation.points,
        "predictions_untransformed": result.interpretation.untransformed,
        "all_x_at_target": [at for at, _ in result.interpretation.crossings],
    }


def _json_label(label: Hashable) -> object:
    """A frame may label its rows with anything, such as dates, and JSON has few types."""
    if isinstance(label, tuple):
        return list(map(_json_label, label))
    return label if isinstance(label, Real | None) else str(label)


def printout(result: RegressionResult) -> Printout:
    equation, lost = result.equation, len(result.rows_left_out)
    warnings = [f"Left out {counted(lost, 'row')} with an empty cell or a total."] if lost else []
    return [
        f"{title(result)}\n{wording.answer(result)}\n",
        tables.headline(equation.fit, equation.terms, equation.method),
        *wording.baselines(result.interpretation),
        f"{counted(float(equation.fit.n), 'observation')}. Cross-check: {result.check.verdict[0]}.",
        Warnings([*warnings, *wording.alerts(result)]),
    ]


def likelihood_table(result: RegressionResult) -> Table | None:
    if not (peak := result.likelihood):
        return None
    terms, precise = result.equation.terms, partial(Field, unit=Unit.ANY_SIZE, decimals=10)
    return Table(
        [
            Field("Term", [*terms, "variance"], texts=[*terms, "Variance, SSE / n"], name="term"),
            precise("The search", [*peak.coefficients, peak.variance], name="estimate"),
            precise("Least squares", [*peak.least_squares, peak.sse_over_n], name="least_squares"),
            Field("Likelihood's standard error", [*peak.se, None], Unit.ANY_SIZE, name="se"),
        ]
    )
