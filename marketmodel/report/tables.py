"""The tables that more than one format shows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from marketmodel.records.checks import TOLERANCE, Check
from marketmodel.records.columns import Tabled, Unit
from marketmodel.records.equation import Equation
from marketmodel.report.arithmetic import steps as steps  # For the templates.
from marketmodel.report.wording.answers import ERRORS

_COMPARED = {
    "estimate": "estimate",
    "se": "standard error",
    "t": "t",
    "p": "p",
    "low": "lower bound",
    "high": "upper bound",
    "p_headline": "headline p",
    "low_headline": "headline lower bound",
    "high_headline": "headline upper bound",
    **{f"se_{kind}": f"{name} error" for kind, name in ERRORS.items()},
    "r2": "R²",
    "adj_r2": "Adjusted R²",
    "f": "F",
    "f_p": "p of F",
    "sst": "SST",
    "ssr": "SSR",
    "sse": "SSE",
    "mse": "MSE",
}


class AnovaRow(NamedTuple):
    source: str
    df: float
    squares: float
    mean_square: float | None = None
    f: float | None = None
    p: float | None = None


def anova(equation: Equation) -> list[AnovaRow]:
    fit, slopes = equation.fit, len(equation.x_names)
    df, sst, ssr, sse, mse, f, p = map(
        float, (fit.df, fit.sst, fit.ssr, fit.sse, fit.mse, fit.f, fit.f_p)
    )
    return [
        AnovaRow("Regression", slopes, ssr, ssr / slopes, f, p),
        AnovaRow("Residual", df, sse, mse),
        AnovaRow("Total", df + slopes, sst),
    ]


def of_terms(check: Check, equation: Equation) -> Iterator[tuple[str, float, float, float]]:
    """`side_by_side` for a regression on any table. Unused errors show only if wrong."""
    terms = equation.terms
    if not equation.method.in_time_order:
        hidden = {(term, "se_hac") for term in range(len(terms))}
        shown = {
            key: compared
            for key, compared in check.compared.items()
            if key not in hidden or compared.gap[0] > TOLERANCE
        }
        check = replace(check, compared=shown)

    def name(quantity: tuple[int | None, str]) -> str:
        term, part = quantity
        return _COMPARED[part] if term is None else f"{terms[term]}, {_COMPARED[part]}"

    return side_by_side(check, 0, name)


def side_by_side(
    check: Check, row: int, name: Callable[[Any], str]
) -> Iterator[tuple[str, float, float, float]]:
    """Each compared quantity: its name, our value, statsmodels', and the gap."""
    for key, (ours, theirs, gap) in check.compared.items():
        yield name(key), ours[row], theirs[row], gap[row]


def frame(table: Tabled, index: pd.Index | None = None) -> pd.DataFrame:
    """Declared columns under their names. Counts are whole numbers, even where some are empty."""
    columns = {
        column.name: pd.array(values, "Int64") if column.unit == Unit.COUNT else values
        for column, values in table.items()
    }
    return pd.DataFrame(columns, index)


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """With a named index as the first column."""
    return table.reset_index() if table.index.name else table


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as plain dictionaries, the index first. Much faster than `to_dict` on wide tables."""
    table = flat(table)
    columns = [
        column.tolist()
        if column.dtype.kind == "f"
        else column.to_numpy(object, na_value=None).tolist()
        for _, column in table.items()
    ]
    names = table.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
