"""The workbook of `run`: the stocks' cells on Summary, their returns, and their own sheets."""

from math import isfinite
from typing import Any

import numpy as np
from xlsxwriter.utility import quote_sheetname, xl_col_to_name, xl_range_abs

from marketmodel.core.columns import Unit
from marketmodel.data.returns import Sample
from marketmodel.estimation.equation import Equation
from marketmodel.market.report.view import ResultsView
from marketmodel.output.formats import level
from marketmodel.output.workbook import MAX_COLUMNS, Book, formula, texts

MAX_RETURN_CELLS = 250_000
"""Past this many, the sheets of returns hold the detailed stocks only."""
_FIRST_STOCK_COLUMN = 2


class MarketBook(Book):
    def __init__(self, report: ResultsView) -> None:
        super().__init__(report.title)
        self._report = report
        self._letters = {c.name: xl_col_to_name(at) for at, c in enumerate(report.tabled)}
        self.returns: dict[int, tuple[str, str]] = {}
        """For each stock that has them here, the cells of its returns and of its index's."""

    def cell(self, column: str, row: int) -> str:
        """A stock's cell on Summary."""
        return f"Summary!{self._letters[column]}{row + 2}"

    def add_returns(self) -> bool:
        """A sheet for each sample. False if there are so many that some stocks are left out."""
        report, samples = self._report, self._report.returns.samples
        kept = report.estimated
        cells = sum(kept[sample.rows].sum() * len(sample.periods) for sample in samples)
        complete = cells <= MAX_RETURN_CELLS and kept.sum() + _FIRST_STOCK_COLUMN <= MAX_COLUMNS
        if not complete:
            kept = np.isin(np.arange(len(kept)), list(report.stocks))
        for sample in samples:
            self._returns(self.sheet("Returns"), sample, np.flatnonzero(kept[sample.rows]))
        return bool(complete)

    def add_stock(self, row: int, equation: Equation) -> None:
        """A sheet of live formulas, if the stock's returns are here."""
        if row in self.returns:
            _regression_sheet(self, equation, *self.returns[row])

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


def _regression_sheet(book: Book, equation: Equation, y: str, x: str) -> None:
    """The cells stand where Excel's Regression tool puts them."""
    sheet, fit = book.sheet(equation.y_name), equation.fit
    tests = fit.by_errors["classical"]
    confidence = equation.method.confidence
    sheet.set_column(0, 0, 20)
    sheet.set_column(1, 6, 15)
    texts(sheet, 0, 0, ["SUMMARY OUTPUT", equation.y_name], book.bold)
    texts(sheet, 2, 0, ["Regression Statistics", ""], book.heading)
    sheet.write_string(9, 0, "ANOVA")
    texts(sheet, 10, 0, ["", "df", "SS", "MS", "F", "Significance F"], book.heading)
    bounds = [f"{side} {level(confidence)}" for side in ("Lower", "Upper")]
    headings = ["", "Coefficients", "Standard Error", "t Stat", "P-value", *bounds]
    texts(sheet, 15, 0, headings, book.heading)

    def term(row: int, i: int, estimate: str, se: str) -> list[tuple[str, Any]]:
        margin = f"TINV(1-{confidence!r},B13)*C{row}"
        return [
            (estimate, tests.estimate[i]),
            (se, tests.se[i]),
            (f"B{row}/C{row}", tests.t[i]),
            (f"TDIST(ABS(D{row}),B13,2)", tests.p[i]),
            (f"B{row}-{margin}", tests.low[i]),
            (f"B{row}+{margin}", tests.high[i]),
        ]

    index, moments = equation.x_names[0], equation.moments
    f_test = [("D12/D13", fit.f), ("FDIST(E12,B12,B13)", fit.f_p)]
    rows: dict[int, tuple[str, list[tuple[str, Any]]]] = {
        4: ("Multiple R", [("SQRT(B5)", fit.r2**0.5)]),
        5: ("R Square", [(f"RSQ({y},{x})", fit.r2)]),
        6: ("Adjusted R Square", [("1-(1-B5)*B14/B13", fit.adj_r2)]),
        7: ("Standard Error", [("SQRT(D13)", fit.mse**0.5)]),
        8: ("Observations", [(f"COUNT({y})", fit.n)]),
        12: ("Regression", [("1", 1), ("B5*C14", fit.ssr), ("C12/B12", fit.ssr), *f_test]),
        13: ("Residual", [("B8-2", fit.df), ("MAX(C14-C12,0)", fit.sse), ("C13/B13", fit.mse)]),
        14: ("Total", [("B8-1", fit.n - 1), (f"DEVSQ({y})", fit.sst)]),
        17: ("Intercept", term(17, 0, f"INTERCEPT({y},{x})", "B7*SQRT(1/B8+B20^2/B21)")),
        18: (index, term(18, 1, f"SLOPE({y},{x})", "B7/SQRT(B21)")),
        20: ("Index mean", [(f"SUMPRODUCT(ISNUMBER({y})*{x})/B8", moments["x_mean"])]),
        21: ("Index sum of squares", [(f"SUMPRODUCT(ISNUMBER({y})*({x}-B20)^2)", moments["sxx"])]),
    }
    for row, (label, cells) in rows.items():
        sheet.write_string(row - 1, 0, label)
        for offset, (text, value) in enumerate(cells, 1):
            formula(sheet, row - 1, offset, text, value, None)
    _scatter(book, sheet, y, x)


def _scatter(book: Book, sheet: Any, y: str, x: str) -> None:
    chart = book.file.add_chart({"type": "scatter"})
    colour = {"color": "#1f5a96"}
    chart.add_series(
        {
            "categories": f"={x}",
            "values": f"={y}",
            "marker": {"type": "circle", "size": 4, "fill": colour, "border": colour},
            "trendline": {"type": "linear", "line": {"color": "#b4531a"}},
        }
    )
    grid = {"visible": True, "line": {"color": "#e3e6ea"}}
    axis = {"num_format": "0%", "label_position": "low", "major_gridlines": grid}
    chart.set_x_axis({"name": "Index return", **axis})
    chart.set_y_axis({"name": "Stock return", **axis})
    chart.set_title({"name": [sheet.name, 0, 1]})
    chart.set_legend({"none": True})
    sheet.insert_chart("A23", chart, {"x_scale": 1.3, "y_scale": 1.2})
