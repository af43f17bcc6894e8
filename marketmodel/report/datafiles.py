"""CSV, Parquet and JSON, at full precision."""

import re
from itertools import groupby
from typing import Any

import numpy as np
import orjson
import pandas as pd

from marketmodel.records.results import TOLERANCE, Equation, RegressionResult, Result
from marketmodel.report import tables, words

FORMAT_VERSION = 1
_REFERENCE = ("estimate", "se", "t", "p", "low", "high", "r2", "f", "sst", "ssr", "sse")


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Floats are printed by orjson, which is exact and many times faster than `to_csv`."""
    table = tables.flat(table)
    parts: list[list[bytes]] = []
    for is_float, group in groupby(table.columns, lambda name: table[name].dtype.kind == "f"):
        if is_float:
            block = np.ascontiguousarray(table[list(group)].to_numpy())
            printed = orjson.dumps(block, option=orjson.OPT_SERIALIZE_NUMPY)
            parts.append(printed[2:-2].replace(b"null", b"").split(b"],["))
            continue
        for name in group:
            codes, distinct = pd.factorize(table[name])
            parts.append(np.array([*map(_text_cell, distinct), b""], object)[codes].tolist())
    rows = map(b",".join, zip(*parts, strict=True)) if len(table) else ()
    data = b"\n".join([b",".join(map(_text_cell, table.columns)), *rows, b""])
    # Excel reads UTF-8 only after a byte-order mark.
    return data if data.isascii() else b"\xef\xbb\xbf" + data


def _text_cell(value: object) -> bytes:
    text = str(value)
    if text.lstrip().startswith(("=", "+", "-", "@")):  # A spreadsheet would run it as a formula.
        text = "'" + text
    if re.search(r'[",;\t\r\n]', text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode()


def parquet_bytes(table: pd.DataFrame) -> bytes:
    return bytes(tables.flat(table).to_parquet(index=False))


def json_bytes(document: dict[str, Any]) -> bytes:
    options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
    return orjson.dumps({"format_version": FORMAT_VERSION, **document}, _plain, options)


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return tables.records(value)
    return value._asdict() if hasattr(value, "_asdict") else value.tolist()


def market_document(result: Result, title: str) -> dict[str, Any]:
    sample, job, comparison = result.sample, result.job, result.comparison
    left_out = tables.by_series(result.left_out, "stock")
    steps = tables.by_series(result.steps, "series")
    reference = {name: result.checks[0].reference[name].tolist() for name in _REFERENCE}

    def data(name: str) -> dict[str, Any]:
        origin = sample.origins.get(name)
        facts = ("source", "column", "adjusted", "currency", "rows")
        return {
            **{fact: getattr(origin, fact, None) for fact in facts},
            "dates_with_a_value": sample.values_read.get(name),
            "converted_with": sample.roles.exchange_rates.get(name),
            "left_out": left_out.get(name, []),
            "steps": steps.get(name, []),
            "unchanged": sample.unchanged.get(name),
        }

    stocks = tables.records(result.table)
    for i, row in enumerate(stocks):
        row["data"] = data(row["stock"])
        if row["status"] != "ok":
            continue
        row["statsmodels"] = {name: values[i] for name, values in reference.items()}
        row["empty"] = {
            f"beta_{k}": e.why_empty[i] for k, e in result.estimates.items() if e.why_empty[i]
        }
        row["grid"] = {
            frequency: {years: float(betas[i]) for years, betas in by_years.items()}
            for frequency, by_years in comparison.grid.items()
        }
        row["bridges"] = {
            style: {step: float(betas[i]) for step, betas in walk}
            for style, walk in comparison.bridges.items()
        }
        if detail := result.details.get(row["stock"]):
            row |= _worked(detail.equation)
    labels = sample.periods.labels
    return {
        "title": title,
        "conventions": {
            "source": job.data.origin,
            "index": sample.roles.index,
            "index_includes_dividends": sample.index_includes_dividends,
            "frequency": sample.periods.frequency,
            "periods_per_year": sample.periods.per_year,
            "first": str(labels[0]),
            "last": str(labels[-1]),
            "returns": sample.kind,
            "risk_free": words.risk_free_convention(result),
            "errors": job.model.errors,
            "confidence": job.model.confidence,
            "crosscheck_tolerance": TOLERANCE,
            "alpha_also_holds": words.alpha_also_holds(sample),
            "rolling_window": result.moving.window,
            "vasicek_prior": result.prior,
        },
        "notes": sample.notes,
        "summary": result.summary,
        "series": {
            name: data(name)
            for name in filter(
                None, (sample.roles.index, *sample.roles.factors, sample.roles.risk_free)
            )
        },
        "stocks": stocks,
        "scoreboard": result.scoreboard,
        "peers": result.peers,
        "portfolio": result.portfolio,
    }


def _worked(equation: Equation) -> dict[str, Any]:
    return {
        "predictions": equation.predictions,
        "target": equation.target,
        "x_at_target": equation.x_at_target,
        "influential": equation.influential,
    }


def regression_document(result: RegressionResult, title: str) -> dict[str, Any]:
    spec, stats = result.job.regression, result.equation.stats
    return {
        "title": title,
        "conventions": spec.model_dump(exclude={"file", "predict", "target"}),
        "data": {
            "source": result.source,
            "rows": result.rows_read,
            "rows_left_out": result.rows_left_out,
            "entities": result.entities,
        },
        "coefficients": result.coefficients,
        "statistics": {
            k: v for k, v in stats.items() if k not in (*result.coefficients, "first", "last")
        },
        "crosscheck": result.check.verdict[0],
        "crosscheck_gap": result.check.gap[0],
        "statsmodels": {name: result.check.reference[name][0] for name in _REFERENCE},
        "likelihood": result.likelihood,
        **_worked(result.equation),
    }
