"""Each detailed stock's charts, worked numbers and sheet."""

from functools import partial
from typing import TYPE_CHECKING, Any

from marketmodel.estimation.report.tables import worked
from marketmodel.market.report.section import Drawing, Section
from marketmodel.market.worked_stocks import WorkedStocks

if TYPE_CHECKING:
    from marketmodel.market.report.workbook import MarketBook


class WorkedStocksSection(Section[WorkedStocks]):
    shows = WorkedStocks

    def stock_charts(self, row: int) -> Drawing:
        from marketmodel.market.report.stock_charts import draw

        stock, sample = self.record[row], self.returns.main
        excess = "" if sample.risk_free is None else "excess "
        returns = f"{sample.periods.frequency} {excess}{sample.kind} return"
        return partial(draw, stock.equation, stock.days, stock.growth, returns)

    def stock_document(self, row: int) -> dict[str, Any]:
        return worked(self.record[row].equation) if row in self.record else {}

    def sheets(self, book: "MarketBook") -> None:
        for row, stock in self.record.items():
            book.add_stock(row, stock.equation)
