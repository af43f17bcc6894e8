"""The tables that more than one format shows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from marketmodel.arrays import Array
from marketmodel.records.results import Check, Equation, Result
from marketmodel.report.words import ERRORS

_COMPARED = {
    "estimate": "estimate",
    "se": "standard error",
    "t": "t",
    "p": "p",
    "low": "lower bound",
    "high": "upper bound",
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
    s, slopes = equation.stats, len(equation.x_names)
    return [
        AnovaRow("Regression", slopes, s["ssr"], s["ssr"] / slopes, s["f"], s["f_p"]),
        AnovaRow("Residual", s["df"], s["sse"], s["mse"]),
        AnovaRow("Total", s["df"] + slopes, s["sst"]),
    ]


def side_by_side(
    ours: dict[str, Any], check: Check, row: int, terms: list[str], errors: str
) -> Iterator[tuple[str, float, float, float]]:
    """Each compared quantity: its name, our value, statsmodels', and the gap."""
    other_errors = {f"se_{k}": f"{name} error" for k, name in ERRORS.items() if k != errors}
    for key, name in (_COMPARED | other_errors).items():
        if key in check.gaps:
            values = ours[key], check.reference[key][row], check.gaps[key][row]
            if np.ndim(values[0]):
                for term, mine, theirs, gap in zip(terms, *values, strict=True):
                    yield f"{term}, {name}", mine, theirs, gap
            else:
                yield name, *values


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


def by_series(table: pd.DataFrame, key: str) -> dict[str, list[dict[str, Any]]]:
    groups: dict[str, list[dict[str, Any]]] = {}
    for record in records(table):
        groups.setdefault(record.pop(key), []).append(record)
    return groups


def long_tables(result: Result) -> Iterator[tuple[str, pd.DataFrame]]:
    sample = result.sample

    def long(columns: dict[str, Array], present: Array) -> pd.DataFrame:
        rows, periods = np.nonzero(present)
        keys = {
            "stock": pd.Categorical.from_codes(rows, sample.roles.stocks),
            "period": pd.Categorical.from_codes(periods, sample.periods.labels),
        }
        values = {name: np.broadcast_to(v, present.shape)[present] for name, v in columns.items()}
        return pd.DataFrame(keys | values)

    if "returns" in result.job.report.tables:
        columns = {"stock_return": sample.stocks, "index_return": sample.index}
        if sample.risk_free is not None:
            columns["risk_free"] = sample.risk_free
        yield "returns", long(columns, ~np.isnan(sample.stocks))
    if "rolling" in result.job.report.tables:
        estimates = result.moving.estimates
        yield "rolling", long(estimates, ~np.isnan(estimates["beta"]))
