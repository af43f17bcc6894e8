"""The valuation's part in the report: its memo, and the sheets that repeat it in live formulas."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from marketmodel.valuation.report.memo import Memo

if TYPE_CHECKING:
    from marketmodel.market.report.workbook import MarketBook
    from marketmodel.valuation.report.sheet import ValuationSheet


class ValuationSection(Memo):
    _sheet: "ValuationSheet | None" = None

    def about(self) -> list[tuple[str, str]]:
        text = (
            "Its shaded cells are inputs, and the rest are formulas. Summary's costs of equity, "
            "their bounds and its unlevered betas follow those inputs."
        )
        return [("The Valuation sheet", text)] if self.first_sheet else []

    def fill_first_sheet(self, book: "MarketBook", sheet: Any) -> None:
        from marketmodel.valuation.report.sheet import ValuationSheet

        self._sheet = ValuationSheet(book, sheet, self)
        self._sheet.fill()

    def sheets(self, book: "MarketBook") -> None:
        if study := self.output.tables.get("valuation_study"):
            book.table(book.sheet("Study"), study)

    def formulas(self, book: "MarketBook", row: int) -> Mapping[str, str]:
        return self._sheet.summary_formulas(row) if self._sheet else {}


SECTION = ValuationSection
