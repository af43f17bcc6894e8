"""The results as every output sees them: as tables, and with their notices in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array
from marketmodel.core.columns import Column, Tabled, Unit
from marketmodel.core.notices import Fix, Notice
from marketmodel.core.text import listing
from marketmodel.data import sentences
from marketmodel.data.returns import Sample
from marketmodel.data.sentences import Wording
from marketmodel.estimation.equation import Equation
from marketmodel.market.results import STOCK, Results
from marketmodel.market.worked_stocks import WorkedStocks
from marketmodel.output import tables
from marketmodel.output.tables import Field

FLAGS = Column("flags", Unit.TEXT, "Flags")


@dataclass(frozen=True)
class Drawings:
    page: Mapping[str, str]
    stocks: Mapping[int, Mapping[str, str]]


@dataclass(frozen=True)
class Stock:
    """A stock with a full section."""

    name: str
    row: int
    result: Mapping[str, Any]  # Its row of results.csv.
    sample: Sample
    equation: Equation
    charts: Mapping[str, str]
    anchor: str


class ResultsView:
    def __init__(self, results: Results, wording: Wording, drawings: Drawings | None) -> None:
        self.results, self.job, self.returns = results, results.job, results.returns
        self.drawings = drawings or Drawings({}, {})
        self.charts = self.drawings.page
        self.estimated: Array = results.columns["status"] == "ok"
        self._wording = wording
        self.shows_stocks = True
        """False if the job asks about something else, and `detail` names no stock."""
        self.subject = ""
        """What the job asks about, if that is not its stocks' betas."""

    @cached_property
    def title(self) -> str:
        names = self.returns.roles.stocks
        stocks = listing(names) if len(names) <= 3 else f"{len(names):,} stocks"
        indexes = listing(self.returns.roles.indexes, 3)
        return self.job.title or self.subject or f"{stocks} against {indexes}"

    def label(self, notice: Notice) -> str:
        return sentences.label(notice, self._wording)

    def sentence(self, notice: Notice) -> str:
        return sentences.sentence(notice, self._wording)

    def parts(self, notice: Notice) -> list[str | Fix]:
        return sentences.parts(notice, self._wording)

    @cached_property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(map(self.sentence, self.returns.notes)))

    @cached_property
    def tabled(self) -> Tabled:
        """results.csv, by declared column."""
        results, stocks = self.results, self.returns.roles.stocks
        reasons = [why and self.sentence(why) for why in results.columns["reason"]]
        flags = ["; ".join(map(self.label, results.flags.get(name, ()))) for name in stocks]
        columns = results.columns | {"reason": reasons, STOCK.name: stocks, FLAGS.name: flags}
        declared = results.declared | {STOCK.name: STOCK, FLAGS.name: FLAGS}
        order = dict.fromkeys([*self.page_columns, "status", "reason", FLAGS.name, *columns])
        return {declared[name]: columns[name] for name in order}

    @cached_property
    def page_columns(self) -> list[str]:
        """Those of the page's table, with which results.csv opens."""
        alpha = "factor_alpha" if self.returns.roles.factors else "alpha"
        return [
            *(STOCK.name, "beta", self.headline("beta_low"), self.headline("beta_high")),
            *(f"{alpha}_annual", self.headline(f"{alpha}_p"), "volatility", "r2", "n", "index"),
        ]

    @cached_property
    def table(self) -> pd.DataFrame:
        """results.csv, indexed by stock."""
        return tables.frame(self.tabled).set_index(STOCK.name)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The analyses' own tables."""
        outputs = self.results.outputs.values()
        return {name: tables.frame(t) for output in outputs for name, t in output.tables.items()}

    @cached_property
    def stocks(self) -> dict[int, Stock]:
        worked = self.results.of(WorkedStocks) if self.shows_stocks else {}
        rows = tables.records(self.table.iloc[list(worked)])
        stocks = {}
        for number, (row, result) in enumerate(zip(worked, rows, strict=True), 1):
            sample, equation = self.returns.find(row)[0], worked[row].equation
            charts, anchor = self.drawings.stocks.get(row, {}), f"stock-{number}"
            stocks[row] = Stock(result["stock"], row, result, sample, equation, charts, anchor)
        return stocks

    @cached_property
    def only_stock(self) -> Stock | None:
        """The job's stock, if it has just one and that has a full section."""
        return self.stocks.get(0) if len(self.returns.roles.stocks) == 1 else None

    @cached_property
    def anchors(self) -> dict[str, str]:
        return {stock.name: stock.anchor for stock in self.stocks.values()}

    def headline(self, name: str) -> str:
        """The column that holds the headline's version of a bound or a p-value."""
        return f"{name}_robust" if self.job.model.errors == "auto" else name

    def names(self, rows: Array) -> Field:
        """The first column of a table of those stocks."""
        return Field.of(STOCK, [self.returns.roles.stocks[row] for row in rows.tolist()])

    def field(self, name: str, rows: Array, **more: Any) -> Field:
        """Those rows of a column of results.csv, for a table."""
        values = np.asarray(self.results.columns[name])[rows]
        return Field.of(self.results.declared[name], values, **more)

    def with_interval(self, name: str, rows: Array, **more: Any) -> Field:
        """As `field`, with NAME_low and NAME_high as its interval if there are such columns."""
        columns = self.results.columns
        if f"{name}_low" in columns:
            more["interval"] = columns[f"{name}_low"][rows], columns[f"{name}_high"][rows]
        return self.field(name, rows, **more)
