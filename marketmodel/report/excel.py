"""report.xlsx: the summary, the returns, and each detailed stock, with live formulas."""

import io
import re
from datetime import datetime
from math import isfinite
from typing import Any

import numpy as np
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_range_abs

from marketmodel.records.results import Equation, Result
from marketmodel.report import tables, words
from marketmodel.report.formats import level

MAX_RETURN_CELLS = 250_000
"""Past this many, the Returns sheet holds the detailed stocks only."""
_MAX_COLUMNS = 16_384
_FIRST_STOCK_COLUMN = 2
_RESERVED = ("summary", "returns", "about", "history")
_RATE_CELLS = ("About!$B$2", "About!$B$3")


def workbook_bytes(result: Result, title: str) -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        # A fixed date, so that a rerun gives the same bytes.
        book.set_properties({"title": title[:255], "created": datetime(2000, 1, 1)})
        _Workbook(book, result).write(title)
    return buffer.getvalue()


def _formula(sheet: Any, row: int, column: int, text: str, value: Any, style: Any) -> None:
    """A formula with its cached value, which viewers that do not calculate will show."""
    cached = float(value) if value is not None and isfinite(value) else ""
    sheet.write_formula(row, column, f'=IFERROR({text},"")', style, cached)


def _texts(sheet: Any, row: int, column: int, texts: list[str], style: Any = None) -> None:
    # `write` would turn a name that starts with = into a formula.
    for offset, text in enumerate(texts):
        sheet.write_string(row, column + offset, text, style)


class _Workbook:
    def __init__(self, book: Any, result: Result) -> None:
        self.book, self.result = book, result
        self.bold = book.add_format({"bold": True})
        self.heading = book.add_format({"italic": True, "top": 2, "bottom": 1, "align": "center"})
        self.number = book.add_format({"num_format": "0.000000"})
        self.percent = book.add_format({"num_format": "0.00%"})
        rows = np.flatnonzero(result.table["status"] == "ok").tolist()
        self.complete = len(rows) * len(result.sample.periods) <= MAX_RETURN_CELLS
        self.complete &= len(rows) + _FIRST_STOCK_COLUMN <= _MAX_COLUMNS
        if not self.complete:
            rows = [detail.row for detail in result.details.values()]
        self.columns = dict(zip(rows, range(_FIRST_STOCK_COLUMN, _MAX_COLUMNS), strict=False))
        self.x = self._range(1)

    def _range(self, column: int) -> str:
        return f"Returns!{xl_range_abs(1, column, len(self.result.sample.periods), column)}"

    def write(self, title: str) -> None:
        self._summary(self.book.add_worksheet("Summary"))
        self._returns(self.book.add_worksheet("Returns"))
        self._about(self.book.add_worksheet("About"), title)
        taken = set(_RESERVED)
        for name, detail in self.result.details.items():
            if detail.row in self.columns:
                sheet = self.book.add_worksheet(_sheet_name(name, taken))
                self._regression(sheet, detail.equation, self.columns[detail.row])
                self._scatter(sheet, self.columns[detail.row])

    def _style(self, column: str) -> Any:
        if re.search(r"(^|_)(n|p|q|gap|p_robust)$", column):
            return None  # Fixed places would show a tiny value as 0.
        return self.percent if re.search("annual|cost_of|volatility", column) else self.number

    def _summary(self, sheet: Any) -> None:
        table, chosen = self.result.table, self.result.job.valuation.beta
        names = ["stock", *table.columns]
        letters = {name: xl_col_to_name(column) for column, name in enumerate(names)}
        styles = [self._style(name) for name in names]
        _texts(sheet, 0, 0, names, self.bold)
        for column, name in enumerate(names):
            sheet.set_column(column, column, max(11, len(name) + 3))
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(table), len(names) - 1)
        for i, record in enumerate(tables.records(table)):
            cell = {name: f"{letters[name]}{i + 2}" for name in ("alpha", "beta")}
            live = {}
            if i in self.columns:
                pair = f"({self._range(self.columns[i])},{self.x})"
                live = {"beta": f"SLOPE{pair}", "alpha": f"INTERCEPT{pair}", "r2": f"RSQ{pair}"}
                live["alpha_annual"] = f"{cell['alpha']}*{self.result.sample.periods.per_year}"
                live["beta_blume"] = f"2/3*{cell['beta']}+1/3"
            if isfinite(record["cost_of_equity"]):
                beta = cell["beta"] if chosen == "ols" else f"{letters[f'beta_{chosen}']}{i + 2}"
                live["cost_of_equity"] = "{}+{beta}*{}".format(*_RATE_CELLS, beta=beta)
            for column, (name, value) in enumerate(record.items()):
                if name in live:
                    _formula(sheet, i + 1, column, live[name], value, styles[column])
                elif isinstance(value, str):
                    if value:
                        sheet.write_string(i + 1, column, value)
                elif value is not None and isfinite(value):
                    sheet.write_number(i + 1, column, value, styles[column])

    def _returns(self, sheet: Any) -> None:
        sample = self.result.sample
        names = [sample.roles.stocks[row] for row in self.columns]
        _texts(sheet, 0, 0, ["period", sample.roles.index, *names], self.bold)
        sheet.freeze_panes(1, 1)
        sheet.set_column(0, len(names) + 1, 11, self.number)
        for row, label in enumerate(sample.periods.labels.tolist(), 1):
            sheet.write_string(row, 0, label)
        series = {1: sample.index} | {
            column: sample.stocks[row] for row, column in self.columns.items()
        }
        for column, returns in series.items():
            for row, value in enumerate(returns.tolist(), 1):
                if isfinite(value):  # A gap stays empty, so the formulas skip its pair.
                    sheet.write_number(row, column, value)

    def _about(self, sheet: Any, title: str) -> None:
        result, sample, valuation = self.result, self.result.sample, self.result.job.valuation
        sheet.set_column(0, 0, 28)
        sheet.set_column(1, 1, 110, self.book.add_format({"text_wrap": True, "align": "left"}))
        sheet.write_string(0, 0, title, self.bold)
        if valuation.risk_free is not None:
            entry = self.book.add_format(
                {"num_format": "0.00%", "font_color": "blue", "align": "left"}
            )
            rates = {
                "Valuation risk-free rate": valuation.risk_free,
                "Equity premium": valuation.equity_premium,
            }
            for row, (label, rate) in enumerate(rates.items(), 1):
                sheet.write_string(row, 0, label)
                sheet.write_number(row, 1, rate, entry)
        labels = sample.periods.labels
        facts = {
            "Data": "Sample data, from matplotlib." if result.job.data.origin == "sample" else "",
            "Returns": f"{words.returns_name(sample).capitalize()}, {labels[0]} to {labels[-1]}.",
            "Index": sample.roles.index,
            "Risk-free rate in the fit": words.risk_free_convention(result),
            "Alpha": f"Per {sample.periods.unit}, as a fraction. {words.alpha_caveat(sample)}",
            "Standard errors": f"Summary has {words.ERRORS[result.job.model.errors]} errors. The "
            "stocks' sheets have classical ones, as Excel's Regression tool does.",
            "Live formulas": "On Summary: beta, alpha, alpha_annual, r2, beta_blume and "
            "cost_of_equity; the other columns are values. On a stock's sheet: every number.",
            "Size": ""
            if self.complete
            else "For a run this large, only the detailed stocks have "
            'returns and formulas here. tables = ["returns"] writes them all as CSV.',
        }
        for row, fact in enumerate((item for item in facts.items() if item[1]), 4):
            _texts(sheet, row, 0, list(fact))

    def _regression(self, sheet: Any, equation: Equation, column: int) -> None:
        """The cells stand where Excel's Regression tool puts them."""
        s, y, x = equation.stats, self._range(column), self.x
        confidence, (explained, *_) = equation.method.confidence, tables.anova(equation)
        sheet.set_column(0, 0, 20)
        sheet.set_column(1, 6, 15)
        _texts(sheet, 0, 0, ["SUMMARY OUTPUT", equation.y_name], self.bold)
        _texts(sheet, 2, 0, ["Regression Statistics", ""], self.heading)
        sheet.write_string(9, 0, "ANOVA")
        _texts(sheet, 10, 0, ["", "df", "SS", "MS", "F", "Significance F"], self.heading)
        bounds = [f"{side} {level(confidence)}" for side in ("Lower", "Upper")]
        _texts(
            sheet,
            15,
            0,
            ["", "Coefficients", "Standard Error", "t Stat", "P-value", *bounds],
            self.heading,
        )

        def term(row: int, i: int, estimate: str, se: str) -> list[tuple[str, Any]]:
            margin = f"TINV(1-{confidence!r},B13)*C{row}"
            t = s["estimate"][i] / s["se_classical"][i] if s["se_classical"][i] else None
            return [
                (estimate, s["estimate"][i]),
                (se, s["se_classical"][i]),
                (f"B{row}/C{row}", t),
                (f"TDIST(ABS(D{row}),B13,2)", s["p_classical"][i]),
                (f"B{row}-{margin}", s["low_classical"][i]),
                (f"B{row}+{margin}", s["high_classical"][i]),
            ]

        index, moments = equation.x_names[0], equation.moments
        rows: dict[int, tuple[str, list[tuple[str, Any]]]] = {
            4: ("Multiple R", [("SQRT(B5)", s["r2"] ** 0.5)]),
            5: ("R Square", [(f"RSQ({y},{x})", s["r2"])]),
            6: ("Adjusted R Square", [("1-(1-B5)*B14/B13", s["adj_r2"])]),
            7: ("Standard Error", [("SQRT(D13)", s["mse"] ** 0.5)]),
            8: ("Observations", [(f"COUNT({y})", s["n"])]),
            12: (
                "Regression",
                [
                    ("1", 1),
                    ("B5*C14", s["ssr"]),
                    ("C12/B12", explained.mean_square),
                    ("D12/D13", s["f"]),
                    ("FDIST(E12,B12,B13)", s["f_p"]),
                ],
            ),
            13: (
                "Residual",
                [("B8-2", s["df"]), ("MAX(C14-C12,0)", s["sse"]), ("C13/B13", s["mse"])],
            ),
            14: ("Total", [("B8-1", s["n"] - 1), (f"DEVSQ({y})", s["sst"])]),
            17: ("Intercept", term(17, 0, f"INTERCEPT({y},{x})", "B7*SQRT(1/B8+B20^2/B21)")),
            18: (index, term(18, 1, f"SLOPE({y},{x})", "B7/SQRT(B21)")),
            20: ("Index mean", [(f"SUMPRODUCT(ISNUMBER({y})*{x})/B8", moments["x_mean"])]),
            21: (
                "Index sum of squares",
                [(f"SUMPRODUCT(ISNUMBER({y})*({x}-B20)^2)", moments["sxx"])],
            ),
        }
        for row, (label, cells) in rows.items():
            sheet.write_string(row - 1, 0, label)
            for offset, (formula, value) in enumerate(cells, 1):
                _formula(sheet, row - 1, offset, formula, value, None)

    def _scatter(self, sheet: Any, column: int) -> None:
        chart = self.book.add_chart({"type": "scatter"})
        colour = {"color": "#1f5a96"}
        chart.add_series(
            {
                "categories": f"={self.x}",
                "values": f"={self._range(column)}",
                "marker": {"type": "circle", "size": 4, "fill": colour, "border": colour},
                "trendline": {"type": "linear", "line": {"color": "#b4531a"}},
            }
        )
        grid = {"visible": True, "line": {"color": "#e3e6ea"}}
        axis = {"num_format": "0%", "label_position": "low", "major_gridlines": grid}
        chart.set_x_axis({"name": "Index return", **axis})
        chart.set_y_axis({"name": "Stock return", **axis})
        chart.set_title({"name": ["Returns", 0, column]})
        chart.set_legend({"none": True})
        sheet.insert_chart("A23", chart, {"x_scale": 1.3, "y_scale": 1.2})


def _sheet_name(name: str, taken: set[str]) -> str:
    """The nearest name that Excel allows and that no other sheet has."""
    stem = re.sub(r"[][:*?/\\'\x00-\x1f\U00010000-\U0010ffff]", "_", name)[:31]
    candidate, number = stem, 1
    while candidate.lower() in taken:
        number += 1
        candidate = f"{stem[:24]} ({number})"
    taken.add(candidate.lower())
    return candidate
