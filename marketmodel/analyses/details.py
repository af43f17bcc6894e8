"""The returns that were fitted, and each detailed stock's regression worked through."""

from dataclasses import dataclass

import numpy as np

from marketmodel.analyses.equation import describe
from marketmodel.analyses.long_table import long_table
from marketmodel.arrays import Array, take
from marketmodel.records.columns import Column, Unit
from marketmodel.records.equation import Equation
from marketmodel.records.results import Findings, Results
from marketmodel.records.returns import Sample

_INDEX_MOVE = {"monthly": 0.05, "weekly": 0.025, "daily": 0.01}


@dataclass(frozen=True)
class Detail:
    equation: Equation
    days: Array  # The day before the first period used, then the end of each.
    growth: tuple[Array, Array]  # One unit in the stock and in the index, on those days.


def analyse(results: Results) -> Findings:
    """Its facts are a `Detail` for each detailed row that has a beta."""
    estimated = results.facts("market_model").estimated
    details = {row: _detail(results, row) for row in results.detailed.tolist() if estimated[row]}
    wanted = "returns" in results.job.report.tables
    tables = {"returns": long_table(results.returns, _as_fitted)} if wanted else {}
    return Findings(details, tables=tables)


def _as_fitted(sample: Sample) -> tuple[Array, dict[Column, Array]]:
    columns = {
        Column("stock_return", Unit.RETURN, "Stock return"): sample.stocks,
        Column("index_return", Unit.RETURN, "Index return"): sample.index,
    }
    if sample.risk_free is not None:
        columns[Column("risk_free", Unit.RETURN, "Risk-free rate")] = sample.risk_free
    return ~np.isnan(sample.stocks), columns


def _detail(results: Results, row: int) -> Detail:
    (sample, own), settings = results.returns.find(row), results.job.prediction
    y, periods = sample.stocks[own], sample.periods
    used = ~np.isnan(y)
    moves = settings.index_moves or np.arange(-2, 3) * _INDEX_MOVE[periods.frequency]
    equation = describe(
        take(results.facts("market_model").fit, row),
        (sample.names[own], sample.index_name),
        (y[used], sample.index[used, None], periods.labels[used]),
        results.method,
        np.array(moves, float)[:, None],
        settings.target,
    )
    days = np.append(periods.starts[used][0] - np.timedelta64(1, "D"), periods.ends[used])
    stock, index = (np.append(1.0, sample.growth(r)[used].cumprod()) for r in (y, sample.index))
    return Detail(equation, days, (stock, index))
