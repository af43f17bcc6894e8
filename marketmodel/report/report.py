"""The results as every output sees them: with their sections, and their facts in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from marketmodel.arrays import Array
from marketmodel.records.columns import Column, Tabled, Unit
from marketmodel.records.equation import Equation
from marketmodel.records.facts import Fact
from marketmodel.records.results import Results
from marketmodel.records.returns import Sample
from marketmodel.report import formats, tables
from marketmodel.report.overview import Overview
from marketmodel.report.sections.section import Section
from marketmodel.report.wording import facts
from marketmodel.text import listing

STOCK = Column("stock", Unit.TEXT, "Stock")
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


class Report:
    def __init__(self, results: Results, drawings: Drawings | None = None) -> None:
        self.results, self.job, self.returns = results, results.job, results.returns
        self.drawings = drawings or Drawings({}, {})
        self.charts = self.drawings.page
        self.estimated: Array = results.columns["status"] == "ok"
        self.sections = [_section_of(name)(name, self) for name in results.findings]
        self._wording = {k: v for section in self.sections for k, v in section.wording.items()}

    def section(self, name: str) -> Any:
        return next((section for section in self.sections if section.name == name), None)

    @cached_property
    def title(self) -> str:
        names = self.returns.roles.stocks
        stocks = listing(names) if len(names) <= 3 else f"{len(names):,} stocks"
        return self.job.title or f"{stocks} against {listing(self.returns.roles.indexes, 3)}"

    def label(self, fact: Fact) -> str:
        return facts.label(fact, self._wording)

    def sentence(self, fact: Fact) -> str:
        return facts.sentence(fact, self._wording)

    def parts(self, fact: Fact) -> list[str | facts.Fix]:
        return facts.parts(fact, self._wording)

    @cached_property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(map(self.sentence, self.returns.notes)))

    @cached_property
    def tabled(self) -> Tabled:
        """results.csv, by declared column."""
        results, stocks = self.results, self.returns.roles.stocks
        reasons = [why and self.sentence(why) for why in results.columns["reason"]]
        flags = ["; ".join(map(self.label, results.flags.get(name, ()))) for name in stocks]
        columns = results.columns | {"reason": reasons}
        return {
            STOCK: stocks,
            **{results.declared[name]: values for name, values in columns.items()},
            FLAGS: flags,
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        """results.csv, indexed by stock."""
        return tables.frame(self.tabled).set_index(STOCK.name)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The analyses' own tables."""
        findings = self.results.findings.values()
        return {name: tables.frame(t) for found in findings for name, t in found.tables.items()}

    @cached_property
    def stocks(self) -> dict[int, Stock]:
        details = self.results.facts("details")
        rows = tables.records(self.table.iloc[list(details)])
        return {
            row: Stock(
                values["stock"],
                row,
                values,
                self.returns.find(row)[0],
                detail.equation,
                self.drawings.stocks.get(row, {}),
                f"stock-{number}",
            )
            for number, ((row, detail), values) in enumerate(
                zip(details.items(), rows, strict=True), 1
            )
        }

    @cached_property
    def anchors(self) -> dict[str, str]:
        return {stock.name: stock.anchor for stock in self.stocks.values()}

    @cached_property
    def overview(self) -> Overview:
        return Overview(self)

    def headline(self, name: str) -> str:
        """The column that holds the headline's version of a bound or a p-value."""
        return f"{name}_robust" if self.job.model.errors == "auto" else name

    def shown(self, name: str, rows: Array) -> list[str]:
        """Some of a column's values, as its unit prints them."""
        values = np.asarray(self.results.columns[name])[rows]
        return formats.each(values, self.results.declared[name].unit)

    def place(self, name: str, *stock: Stock) -> Markup:
        """What the sections put at one place on the page."""
        from marketmodel.report.html import macros

        return Markup("\n").join(
            getattr(macros(f"sections/{section.name}.html"), name)(section, *stock)
            for section in self.sections
            if name in section.places
        )


def _section_of(analysis: str) -> type[Section]:
    """The `View` in the module of that name. An analysis that only adds columns needs none."""
    module = f"marketmodel.report.sections.{analysis}"
    view: type[Section] = import_module(module).View if find_spec(module) else Section
    return view
