"""The workbook of `run`: Summary, Returns, About, and whatever each section adds."""

from math import isfinite
from typing import TYPE_CHECKING, Any

import numpy as np
from xlsxwriter.utility import quote_sheetname, xl_col_to_name, xl_range_abs

from marketmodel.records.columns import Unit
from marketmodel.records.returns import Sample
from marketmodel.report.workbook.book import MAX_COLUMNS, Book, texts

if TYPE_CHECKING:
    from marketmodel.report.report import Report

MAX_RETURN_CELLS = 250_000
"""Past this many, the sheets of returns hold the detailed stocks only."""
_FIRST_STOCK_COLUMN = 2


class MarketBook(Book):
    def __init__(self, report: "Report") -> None:
        super().__init__(report.title)
        self._report = report
        self._letters = {c.name: xl_col_to_name(at) for at, c in enumerate(report.tabled)}
        self.returns: dict[int, tuple[str, str]] = {}
        """For each stock that has them here, the cells of its returns and of its index's."""

    def cell(self, column: str, row: int) -> str:
        """A stock's cell on Summary."""
        return f"Summary!{self._letters[column]}{row + 2}"

    def write(self) -> bytes:
        report, samples = self._report, self._report.returns.samples
        opening = [(s, self.sheet(s.first_sheet)) for s in report.sections if s.first_sheet]
        summary, kept = self.sheet("Summary"), report.estimated
        cells = sum(kept[sample.rows].sum() * len(sample.periods) for sample in samples)
        complete = cells <= MAX_RETURN_CELLS and kept.sum() + _FIRST_STOCK_COLUMN <= MAX_COLUMNS
        if not complete:
            kept = np.isin(np.arange(len(kept)), list(report.stocks))
        for sample in samples:
            self._returns(self.sheet("Returns"), sample, np.flatnonzero(kept[sample.rows]))
        about = [line for section in report.sections for line in section.about()]
        size = (
            "For a run this large, only the detailed stocks have returns and formulas here. "
            'tables = ["returns"] writes them all as CSV.'
        )
        self.notes(self.sheet("About"), report.title, [*about, ("Size", "" if complete else size)])
        for section, sheet in opening:
            section.fill_first_sheet(self, sheet)
        for section in report.sections:
            section.sheets(self)
        self.table(summary, report.tabled, self._formulas)
        return self.to_bytes()

    def _formulas(self, row: int) -> dict[str, str]:
        found: dict[str, str] = {}
        for section in self._report.sections:
            found |= section.formulas(self, row)
        return found

    def _returns(self, sheet: Any, sample: Sample, own_rows: np.ndarray) -> None:
        own = own_rows[: MAX_COLUMNS - _FIRST_STOCK_COLUMN].tolist()
        texts(
            sheet, 0, 0, ["period", sample.index_name, *(sample.names[i] for i in own)], self.bold
        )
        sheet.freeze_panes(1, 1)
        sheet.set_column(0, len(own) + 1, 11, self.styles[Unit.RETURN])
        for row, label in enumerate(sample.periods.labels.tolist(), 1):
            sheet.write_string(row, 0, label)
        for column, returns in enumerate([sample.index, *sample.stocks[own]], 1):
            for row, value in enumerate(returns.tolist(), 1):
                if isfinite(value):  # A gap stays empty, so the formulas skip its pair.
                    sheet.write_number(row, column, value)

        def cells(column: int) -> str:
            span = xl_range_abs(1, column, len(sample.index), column)
            return f"{quote_sheetname(sheet.name)}!{span}"

        for column, i in enumerate(own, _FIRST_STOCK_COLUMN):
            self.returns[int(sample.rows[i])] = cells(column), cells(1)
