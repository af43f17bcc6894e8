"""Cost of equity, and the peer group."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from marketmodel.config.estimators import ESTIMATORS
from marketmodel.records.columns import Unit
from marketmodel.report.formats import between, fixed, level, percent
from marketmodel.report.sections.section import Section

if TYPE_CHECKING:
    from marketmodel.analyses.valuation import Peers
    from marketmodel.report.report import Report
    from marketmodel.report.workbook.market import MarketBook


class View(Section):
    facts: "Peers | None"

    def __init__(self, name: str, report: "Report") -> None:
        super().__init__(name, report)
        self.settings = self.job.valuation
        self.priced = self.settings.risk_free is not None
        self.estimator = ESTIMATORS[self.settings.beta].label
        self.places = ("body",) if self.priced or self.settings.companies else ()
        self.first_sheet = "Valuation" if self.priced else ""
        self.column = "beta" if self.settings.beta == "ols" else f"beta_{self.settings.beta}"

    def table(self) -> tuple[list[str], list[tuple[str, ...]]]:
        report, settings, stocks = self.report, self.settings, self.returns.roles.stocks
        rows = np.flatnonzero(
            report.estimated & (self.priced | np.isin(stocks, list(settings.companies)))
        )
        columns = {
            "Stock": [stocks[row] for row in rows],
            f"{self.estimator} beta": report.shown(self.column, rows),
        }
        if self.priced:
            low, high = (self.columns[f"cost_of_equity_{end}"] for end in ("low", "high"))
            columns["Cost of equity"] = report.shown("cost_of_equity", rows)
            columns[f"{level(self.job.model.confidence)} interval"] = [
                between(low[row], high[row], Unit.FRACTION) for row in rows
            ]
        if settings.companies:
            companies = [settings.companies.get(stocks[row]) for row in rows]
            columns["D/E"] = [fixed(c.debt_to_equity if c else None) for c in companies]
            columns["Tax rate"] = [percent(c.tax_rate if c else None) for c in companies]
            columns["Unlevered beta"] = report.shown("beta_unlevered", rows)
        if any(
            reasons := [report.section("estimates").why_empty(settings.beta, row) for row in rows]
        ):
            columns["Why empty"] = reasons
        return list(columns), list(zip(*columns.values(), strict=True))

    def document(self) -> dict[str, Any]:
        return {"peers": self.facts}

    def fill_first_sheet(self, book: "MarketBook", sheet: Any) -> None:
        rates = {
            "Risk-free rate": self.settings.risk_free,
            "Equity premium": self.settings.equity_premium,
        }
        sheet.set_column(0, 0, 28)
        for row, (label, rate) in enumerate(rates.items()):
            sheet.write_string(row, 0, label)
            sheet.write_number(row, 1, rate, book.styles[Unit.FRACTION])

    def formulas(self, book: "MarketBook", row: int) -> Mapping[str, str]:
        if np.isnan(self.columns["cost_of_equity"][row]):
            return {}
        return {"cost_of_equity": f"Valuation!$B$1+{book.cell(self.column, row)}*Valuation!$B$2"}
