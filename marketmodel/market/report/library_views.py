"""What the results of `fit` and `rolling` say and draw."""

from collections.abc import Mapping, Sequence
from math import isnan
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array
from marketmodel.core.columns import Unit
from marketmodel.core.text import counted, listing
from marketmodel.data.frames.quick_checks import CheckedReturns
from marketmodel.estimation.report.wording import intervals
from marketmodel.estimation.results import Method, Regression
from marketmodel.output.printout import Printout, Warnings
from marketmodel.output.tables import Field, Table

if TYPE_CHECKING:
    from marketmodel.output.charts.plot import Chart

TOO_FEW_WITH_FACTORS = "It shares too few periods with the factors."
MOST_LINES = 4


def _about(checked: CheckedReturns) -> str:
    source = checked.source
    returns = " ".join(filter(None, [checked.calendar.frequency, checked.model.returns, "returns"]))
    column = f' in the column "{source.column}"' if source.column else ""
    has_rate = checked.risk_free is not None and checked.risk_free.any()
    excess = " less the risk-free rate" if has_rate else ""
    factors = f", with {listing(checked.factor_names)}" if checked.factor_names else ""
    return f"against {checked.index_name}, on {returns}{column}{excess}{factors}"


def _alpha(checked: CheckedReturns) -> tuple[str, float, int]:
    """Its label, what it is multiplied by, and its decimals."""
    return (
        ("Alpha a period", 1, 2)
        if isnan(checked.calendar.per_year)
        else ("Alpha a year", checked.calendar.per_year, 1)
    )


def _closing(checked: CheckedReturns, failures: Mapping[str, str], left_out: str) -> Printout:
    failed = [f"{name} failed. {why}" for name, why in failures.items() if why]
    return [Warnings(failed), Warnings(checked.source.notes), left_out]


def of_fit(
    checked: CheckedReturns,
    summary: pd.DataFrame,
    loadings: pd.DataFrame,
    method: Method,
    reasons: Mapping[str, str],
    flags: Sequence[str],
) -> Printout:
    fitted = summary["beta"].notna().to_numpy()
    rows, (alpha, scale, decimals) = summary[fitted], _alpha(checked)
    fields = [
        Field("Stock", list(map(str, rows.index))),
        Field("Beta", rows["beta"], Unit.NUMBER, interval=(rows["beta_low"], rows["beta_high"])),
        Field("Against 1", rows["beta_against_one"].tolist()),
        Field(
            alpha,
            rows["alpha"] * scale,
            Unit.RETURN,
            decimals=decimals,
            interval=(rows["alpha_low"] * scale, rows["alpha_high"] * scale),
        ),
        *(Field(name, loadings.loc[fitted, name], Unit.NUMBER) for name in checked.factor_names),
        Field("R²", rows["r2"], Unit.FRACTION, decimals=0),
        Field("Returns", rows["n"].to_numpy(float), Unit.COUNT),
    ]
    return [
        f"Beta {_about(checked)}. Intervals use {intervals(method)}.",
        *([Table(fields, confidence=method.confidence, row_noun="stock")] if len(rows) else []),
        Warnings(flags),
        *_closing(
            checked, reasons, "Splits and wrong prices were not looked for; mm.analyse does that."
        ),
    ]


def paper_of_fit(checked: CheckedReturns, fit: Regression, rows: Array, method: Method) -> Table:
    """Each estimate over its standard error, as papers set them."""
    alpha, scale, decimals = _alpha(checked)
    estimate, se, p = (getattr(fit.headline, part)[rows].T for part in ("estimate", "se", "p"))
    terms = [
        (alpha, scale, Unit.RETURN, Unit.FRACTION, decimals),
        *((name, 1, Unit.NUMBER, Unit.NUMBER, None) for name in ("Beta", *checked.factor_names)),
    ]
    fields = [
        Field(
            label,
            estimate[at] * times,
            unit,
            decimals=digits,
            statistic=Field("standard error", se[at] * times, se_unit, decimals=digits),
            stars=p[at],
        )
        for at, (label, times, unit, se_unit, digits) in enumerate(terms)
    ]
    return Table(
        [
            Field("Stock", [checked.source.names[row] for row in rows]),
            *fields,
            Field("R²", fit.r2[rows], Unit.FRACTION, decimals=0),
            Field("Returns", fit.n[rows], Unit.COUNT),
        ],
        f"Beta {_about(checked)}",
        [f"Tests are against 0, and use {intervals(method)}."],
    )


def rolling_table(checked: CheckedReturns, beta: Array, window: int, minimum: int) -> Table:
    """`beta` is (stocks, periods)."""
    known = ~np.isnan(beta)
    last = beta.shape[1] - 1 - known[:, ::-1].argmax(axis=1)
    ends = np.where(known.any(axis=1), checked.calendar.names[last], "")
    fields = [
        Field("Stock", checked.source.names),
        Field("Latest beta", beta[np.arange(len(beta)), last], Unit.NUMBER),
        Field("Ending", list(map(str, ends))),
        Field("Lowest", np.fmin.reduce(beta, axis=1), Unit.NUMBER),
        Field("Highest", np.fmax.reduce(beta, axis=1), Unit.NUMBER),
        Field("Windows", known.sum(axis=1), Unit.COUNT),
    ]
    caption = f"Beta over {counted(window, checked.calendar.unit)} {_about(checked)}."
    return Table(
        fields, caption, [f"A window needs {counted(minimum, 'return')}."], row_noun="stock"
    )


def of_rolling(checked: CheckedReturns, table: Table, failures: Mapping[str, str]) -> Printout:
    unchecked = "Only the units were checked. mm.fit and mm.analyse also look for faulty returns."
    return [table, *_closing(checked, failures, unchecked)]


def beta_charts(summary: pd.DataFrame, confidence: float) -> dict[str, str]:
    from marketmodel.market.report import market_charts

    named = summary.set_axis(summary.index.map(str)).dropna(subset="beta")
    return market_charts.draw(named, confidence, "", None)


def rolling_band(path: tuple[Array, ...], window: str, method: Method) -> str:
    from marketmodel.market.report import stock_charts

    return stock_charts.rolling(path, window, method.confidence)["rolling"]


def rolling_lines(betas: Mapping[str, Array], days: Array | None, window: str) -> "Chart":
    """Without intervals, which would hide each other."""
    from marketmodel.output.charts import plot

    count = len(next(iter(betas.values())))
    ends = np.arange(1, count + 1) if days is None else days.astype(int)
    title = "End of the window"
    across = (
        plot.numbers(title, ends) if days is None else plot.days(title, *ends[[0, -1]].tolist())
    )
    chart = plot.Plot(across, plot.numbers(f"Beta over {window}", *betas.values(), [1]), key=True)
    chart.level(1, dashed=True)
    colours = (plot.BLUE, plot.RUST, plot.INK, "#3f8f5f")
    for name, beta, colour in zip(
        plot.short_names(betas, 10), betas.values(), colours, strict=False
    ):
        chart.line(ends, beta, colour)
        chart.key(name, colour)
    return chart.svg(f"Beta over a moving window of {window}")
