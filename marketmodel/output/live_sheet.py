"""A sheet that is written downwards, of labels, marked inputs and formulas."""

from collections.abc import Mapping, Sequence
from functools import cache
from math import isfinite
from typing import Any, NamedTuple

from xlsxwriter.utility import xl_col_to_name

from marketmodel.output.workbook import Book, texts

NUMBER, RATE, AMOUNT, WHOLE = "0.0000", "0.00%", "#,##0.0##", "0"
_MARKED = {"font_color": "#0000ff", "bg_color": "#fff8dc", "border": 1, "border_color": "#d9d2b0"}


class Allowed(NamedTuple):
    """What a cell accepts, in xlsxwriter's terms, and the words for a refusal."""

    rule: Mapping[str, Any]
    message: str


def between(low: float, high: float, message: str) -> Allowed:
    rule = {"validate": "decimal", "criteria": "between", "minimum": low, "maximum": high}
    return Allowed(rule, message)


def one_of(*options: object) -> Allowed:
    words = " or ".join(map(str, options))
    return Allowed({"validate": "list", "source": list(options)}, f"Enter {words}.")


A_RATE = between(-0.5, 1, "Enter a rate a year, such as 4.5%.")


_letters = cache(xl_col_to_name)


def address(row: int, column: int) -> str:
    return f"${_letters(column)}${row + 1}"


class LiveSheet:
    """Each writer fills a column of the current row, and returns that cell's address."""

    def __init__(self, book: Book, sheet: Any) -> None:
        self.sheet, self.row = sheet, 0
        self._style = cache(lambda **properties: book.file.add_format(properties))

    def label(self, text: str, bold: bool = False) -> None:
        """Begin a new row."""
        self.row += 1
        self.sheet.write_string(self.row, 0, text, self._style(bold=bold))

    def remark(self, column: int, text: str) -> None:
        self.sheet.write_string(self.row, column, text, self._style(font_color="#566170", indent=1))

    def headings(self, title: str, others: Sequence[str] = ()) -> None:
        """Begin a block, after an empty row."""
        self.row += 2
        look = {"bold": True, "bottom": 1, "bg_color": "#e8edf3", "text_wrap": True}
        texts(self.sheet, self.row, 0, [title], self._style(**look))
        texts(self.sheet, self.row, 1, others, self._style(**look, align="right"))
        if lines := max((len(text) // 13 for text in others), default=0):
            self.sheet.set_row(self.row, 15 * (lines + 1))

    def value(self, column: int, value: float, kind: str) -> str:
        if isfinite(value):
            self.sheet.write_number(self.row, column, value, self._style(num_format=kind))
        return address(self.row, column)

    def input(self, column: int, value: float | str | None, kind: str, allowed: Allowed) -> str:
        style, at = self._style(num_format=kind, align="right", **_MARKED), (self.row, column)
        self.sheet.write(*at, value, style)
        self.sheet.data_validation(*at, *at, {**allowed.rule, "error_message": allowed.message})
        return address(*at)

    def formula(self, column: int, text: str, value: float, kind: str, **look: bool) -> str:
        """An error is left to show, since hiding it would drop a peer from a mean unseen."""
        marks = _MARKED if look.pop("marked", False) else {}
        style = self._style(num_format=kind, **marks, **look)
        self.sheet.write_formula(
            self.row, column, f"={text}", style, float(value) if isfinite(value) else ""
        )
        return address(self.row, column)

    def result(self, label: str, text: str, value: float, kind: str = NUMBER) -> str:
        """A new row with one formula."""
        self.label(label)
        return self.formula(1, text, value, kind)
