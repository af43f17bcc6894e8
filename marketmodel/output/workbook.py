"""A workbook in the project's one style. Text stays text, and each unit has its number format."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from math import isfinite
from typing import Any

import pandas as pd
import xlsxwriter

from marketmodel.core.columns import Column, Tabled, Unit
from marketmodel.output.tables import Table

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
_FORMATS = {Unit.NUMBER: "0.0000", Unit.RETURN: "0.00%", Unit.FRACTION: "0.00%"}
Formulas = Callable[[int], Mapping[str, str]]
"""For a table's row, the formulas that stand in place of some columns' values."""


def formula(sheet: Any, row: int, column: int, text: str, value: Any, style: Any) -> None:
    """A formula with its cached value, which viewers that do not calculate will show."""
    cached = float(value) if value is not None and isfinite(value) else ""
    sheet.write_formula(row, column, f'=IFERROR({text},"")', style, cached)


def texts(sheet: Any, row: int, column: int, words: Sequence[str], style: Any = None) -> None:
    # `write` would turn a name that starts with = into a formula.
    for offset, text in enumerate(words):
        sheet.write_string(row, column + offset, text, style)


class Book:
    def __init__(self, title: str) -> None:
        self._buffer = io.BytesIO()
        self._taken = {"history"}  # Excel keeps that name for itself.
        self.file = xlsxwriter.Workbook(self._buffer, {"in_memory": True})
        # A fixed date, so that a rerun gives the same bytes.
        self.file.set_properties({"title": title[:255], "created": datetime(2000, 1, 1)})
        style = self.file.add_format
        self.bold = style({"bold": True})
        self.heading = style({"italic": True, "top": 2, "bottom": 1, "align": "center"})
        self.column_heading = style({"bold": True, "text_wrap": True, "bottom": 1})
        # A p-value has no format, because fixed decimals would show a tiny one as 0.
        self.styles = {unit: style({"num_format": code}) for unit, code in _FORMATS.items()}

    def sheet(self, name: str) -> Any:
        """A sheet with the nearest name that Excel allows and that no other has."""
        stem = re.sub(r"[][:*?/\\'\x00-\x1f\U00010000-\U0010ffff]", "_", name)[:31]
        candidate, number = stem, 1
        while candidate.lower() in self._taken:
            number += 1
            candidate = f"{stem[:24]} ({number})"
        self._taken.add(candidate.lower())
        return self.file.add_worksheet(candidate)

    def table(self, sheet: Any, table: Tabled | Table, formulas: Formulas = lambda _: {}) -> None:
        """Fill a sheet with a table, under its columns' labels."""
        table = table.tabled() if isinstance(table, Table) else table
        columns: list[Column] = list(table)
        styles = [self.styles.get(column.unit) for column in columns]
        texts(sheet, 0, 0, [column.label for column in columns], self.column_heading)
        sheet.set_row(0, 48)
        sheet.set_column(0, len(columns) - 1, 14)
        sheet.freeze_panes(1, 1)
        values = [pd.Series(v).to_numpy(object, na_value=None).tolist() for v in table.values()]
        sheet.autofilter(0, 0, len(values[0]), len(columns) - 1)
        for row, record in enumerate(zip(*values, strict=True)):
            live = formulas(row)
            for at, (column, value) in enumerate(zip(columns, record, strict=True)):
                if column.name in live:
                    formula(sheet, row + 1, at, live[column.name], value, styles[at])
                elif isinstance(value, str):
                    if value:
                        sheet.write_string(row + 1, at, value)
                elif value is not None and isfinite(value):
                    sheet.write_number(row + 1, at, value, styles[at])

    def notes(self, sheet: Any, title: str, lines: Sequence[tuple[str, str]]) -> None:
        """Fill a sheet with labelled lines of text. An empty one is left out."""
        wrapped = self.file.add_format({"text_wrap": True, "align": "left", "valign": "top"})
        sheet.set_column(0, 0, 28, wrapped)
        sheet.set_column(1, 1, 110, wrapped)
        sheet.write_string(0, 0, title, self.bold)
        for row, line in enumerate((line for line in lines if line[1]), 2):
            texts(sheet, row, 0, line)

    def to_bytes(self) -> bytes:
        self.file.close()
        return self._buffer.getvalue()
