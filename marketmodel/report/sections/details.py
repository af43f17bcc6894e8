"""Each detailed stock's charts, worked numbers and sheet."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from marketmodel.report.regression_files import worked
from marketmodel.report.sections.section import Drawing, Section

if TYPE_CHECKING:
    from marketmodel.analyses.details import Detail
    from marketmodel.report.workbook.market import MarketBook


class View(Section):
    facts: Mapping[int, "Detail"]

    def stock_charts(self, row: int) -> Drawing:
        from marketmodel.report.charts.stock import draw

        detail, sample = self.facts[row], self.returns.main
        excess = "" if sample.risk_free is None else "excess "
        returns = f"{sample.periods.frequency} {excess}{sample.kind} return"
        return partial(draw, detail.equation, detail.days, detail.growth, returns)

    def stock_document(self, row: int) -> dict[str, Any]:
        return worked(self.facts[row].equation) if row in self.facts else {}

    def sheets(self, book: "MarketBook") -> None:
        from marketmodel.report.workbook import regression

        for row, detail in self.facts.items():
            if row in book.returns:
                regression.write(book, detail.equation, *book.returns[row])
