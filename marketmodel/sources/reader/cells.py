"""Columns of a grid's body as numbers, with the place of anything unreadable."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from marketmodel.arrays import Array
from marketmodel.sources.reader import numbers


def column_letter(column: int) -> str:
    high, low = divmod(column, 26)
    return (column_letter(high - 1) if high else "") + chr(ord("A") + low)


@dataclass(frozen=True)
class Cells:
    """A body's numbers. The arrays are (columns, rows); label columns are left as NaN."""

    source: str
    start: int
    frame: pd.DataFrame
    values: Array
    unreadable: Array
    percent: Array
    undecided: Array

    def place(self, row: int, column: int, heading: str = "") -> str:
        named = f" ({heading})" if heading else ""
        return f"{self.source}, row {self.start + row + 1}, column {column_letter(column)}{named}"

    def text(self, row: int, column: int) -> str:
        cell = self.frame.iat[row, column]
        return "" if pd.isna(cell) else str(cell).strip()

    def not_a_number(self, row: int, column: int, heading: str) -> str:
        return (
            f'{self.place(row, column, heading)}: cannot read "{self.text(row, column)[:60]}" as '
            "a number. Correct it or empty the cell; if the decimal mark is at fault, set decimal."
        )

    def overflows(self, row: int, column: int, heading: str) -> str:
        return (
            f"{self.place(row, column, heading)}: the row has more cells than the header. "
            "A number with the separator in it must be in quotes."
        )

    def lacks_percent_sign(self, row: int, column: int, heading: str) -> str:
        return (
            f'{self.place(row, column, heading)}: "{self.text(row, column)}" has no % sign, as '
            "other cells there do. Add it, or set percent = true if all are percentages."
        )

    def two_readings(self, row: int, column: int, heading: str) -> str:
        return (
            f'{self.place(row, column, heading)}: the mark in "{self.text(row, column)}" could be '
            'a decimal or a thousands mark. Set decimal = "." or decimal = "," for this file.'
        )


def bare_among_percents(values: Array, signed: Array) -> Array:
    """Numbers without the % sign that others in their column have: fraction or percentage?"""
    if not signed.any():
        return signed
    return np.asarray(signed.any(axis=-1, keepdims=True) & ~signed & (np.nan_to_num(values) != 0))


def read_cells(
    source: str, start: int, frame: pd.DataFrame, labels: Sequence[int], mark: str | None
) -> Cells:
    shape = frame.shape[::-1]
    values = np.empty(shape)
    values[list(labels)] = np.nan
    unreadable, percent, undecided = np.zeros((3, *shape), bool)
    kinds = [dtype.kind for dtype in frame.dtypes]
    numeric = [c for c, kind in enumerate(kinds) if kind in "fiu" and c not in labels]
    text = [c for c, kind in enumerate(kinds) if kind not in "fiu" and c not in labels]
    if numeric:
        values[numeric] = frame[numeric].to_numpy(float).T
    if text:
        parsed = numbers.parse(frame[text].to_numpy(object).T, mark)
        values[text], unreadable[text] = parsed.values, parsed.unreadable
        percent[text], undecided[text] = parsed.percent, parsed.undecided
    return Cells(source, start, frame, values, unreadable, percent, undecided)
