"""The report of `regress`: its files, and what it says in the terminal."""

from typing import Any

from marketmodel.records.columns import Unit
from marketmodel.records.equation import Equation, RegressionResult
from marketmodel.report import datafiles, readings
from marketmodel.report.formats import between, figures, fixed, level, p_value
from marketmodel.report.printout import Printout, Rows, Warnings
from marketmodel.report.wording import answers
from marketmodel.text import counted, listing

REFERENCE = ("estimate", "se", "t", "p", "low", "high", "r2", "f", "sst", "ssr", "sse")
"""What results.json keeps of statsmodels' numbers."""


def title(result: RegressionResult) -> str:
    spec = result.job.regression
    return result.job.title or f"{spec.y} on {listing(spec.x)}"


def files(result: RegressionResult) -> dict[str, bytes]:
    from marketmodel.report import html
    from marketmodel.report.charts import regression

    equation, spec = result.equation, result.job.regression
    charts = regression.draw(equation) | {"residuals": regression.residuals_by_fit(equation)}
    page = html.page(
        "regression.html",
        title=title(result),
        result=result,
        spec=spec,
        eq=equation,
        charts=charts,
        readings=readings,
    )
    return {
        "report.html": page,
        "coefficients.csv": datafiles.csv_bytes(result.coefficients),
        "results.json": datafiles.json_bytes(_document(result)),
    }


def worked(equation: Equation) -> dict[str, Any]:
    return {
        "predictions": equation.predictions,
        "target": equation.target,
        "x_at_target": equation.x_at_target,
        "influential": equation.influential,
    }


def _document(result: RegressionResult) -> dict[str, Any]:
    spec, fit, check = result.job.regression, result.equation.fit, result.check
    whole = ("n", "df", "r2", "adj_r2", "sst", "ssr", "sse", "mse", "f", "f_p")
    statistics = {name: getattr(fit, name) for name in whole} | {"test_df": fit.reported.df[0]}
    for kind, tests in (fit.by_errors | {"headline": fit.headline}).items():
        statistics |= {
            f"{part}_{kind}": getattr(tests, part) for part in ("se", "p", "low", "high")
        }
    return {
        "title": title(result),
        "conventions": spec.model_dump(exclude={"file", "predict", "target", "baselines"})
        | {"in_time_order": result.equation.method.in_time_order},
        "data": {
            "source": result.source,
            "rows": result.rows_read,
            "rows_left_out": result.rows_left_out,
            "entities": result.entities,
        },
        "categories": result.reading.levels,
        "coefficients": result.coefficients,
        "statistics": statistics | fit.diagnostics,
        "crosscheck": check.verdict[0],
        "crosscheck_gap": check.gap[0],
        "statsmodels": {name: check.reference[name][0] for name in REFERENCE},
        "likelihood": result.likelihood,
        **worked(result.equation),
        "prediction_points": result.reading.places,
        "predictions_untransformed": result.reading.untransformed,
        "all_x_at_target": [at for at, _ in result.reading.crossings],
    }


def printout(result: RegressionResult) -> Printout:
    fit, method = result.equation.fit, result.equation.method
    tests, shown = fit.reported, fit.headline
    error = f"{answers.ERRORS[method.reported]} error"
    rows = [
        [
            *(term, figures(tests.estimate[i]), figures(tests.se[i]), fixed(tests.t[i])),
            *(between(shown.low[i], shown.high[i], Unit.ANY_SIZE), p_value(shown.p[i])),
        ]
        for i, term in enumerate(result.equation.terms)
    ]
    lost = len(result.rows_left_out)
    return [
        title(result) + "\n",
        Rows(
            [["term", "estimate", error, "t", f"{level(method.confidence)} interval", "p"], *rows]
        ),
        f"\nIntervals and p use {answers.intervals(method)}.",
        *readings.baselines(result.reading),
        f"n = {fit.n:,}, {'R²' if method.intercept else 'uncentred R²'} = "
        f"{fixed(float(fit.r2), 4)}, cross-check: {result.check.verdict[0]}",
        Warnings(
            [f"Left out {counted(lost, 'row')} with an empty cell or a total."] * bool(lost)
            + readings.lone_categories(result.reading)
        ),
    ]
