"""A sheet's rows as labels and numbers, with the place of anything unreadable."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from marketmodel.core.arrays import Array
from marketmodel.data.reader import numbers
from marketmodel.data.reader.sheet import Labels, Request, Sheet, as_text


@dataclass(frozen=True)
class Cells:
    """A `Body` in which the written numbers have been read too."""

    sheet: Sheet
    request: Request
    labels: dict[int, Labels]
    columns: list[int]
    values: Array  # (columns, rows)
    written: dict[int, Array]
    widths: Array | None
    mark: str | None
    """The decimal mark, if the whole table has one."""
    unreadable: Array  # (columns, rows), as are the next two
    percent: Array
    undecided: Array

    @cached_property
    def at(self) -> dict[int, int]:
        """Where each of the sheet's columns is in the arrays."""
        return {column: i for i, column in enumerate(self.columns)}

    @property
    def filled(self) -> Array:
        return np.asarray(~np.isnan(self.values) | self.unreadable)

    def take(self, array: Array, columns: list[int], rows: Array | None = None) -> Array:
        """Some of one of the arrays, copied only if it must be."""
        at = [self.at[column] for column in columns]
        together = bool(at) and at == list(range(at[0], at[0] + len(at)))
        block = array[at[0] : at[-1] + 1] if together else array[at]
        return block if rows is None or len(rows) == array.shape[1] else block.take(rows, 1)

    def joined(self, columns: list[int]) -> Labels:
        """Columns of labels as one, such as those of the year, the month and the day."""
        return reduce(Labels.joined, (self.labels[column] for column in columns))

    def row_number(self, row: int) -> int:
        return self.sheet.row_number(self.request.start + row)

    def place(self, row: int, column: int, heading: str = "") -> str:
        place = self.sheet.place(self.request.start + row, column)
        return f"{place} ({' '.join(heading.split())})" if heading else place

    def text(self, row: int, column: int) -> str:
        if labels := self.labels.get(column):
            return labels.texts[int(labels.codes[row])]
        return as_text(self.written.get(column, self.values[self.at[column]])[row])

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

    def ambiguous_mark(self, row: int, column: int, heading: str) -> str:
        return (
            f'{self.place(row, column, heading)}: the mark in "{self.text(row, column)}" could be '
            'a decimal or a thousands mark. Set decimal = "." or decimal = "," for this file.'
        )


def bare_among_percents(values: Array, signed: Array) -> Array:
    """Numbers without the % sign that others in their column have: fraction or percentage?"""
    if not signed.any():
        return signed
    return np.asarray(signed.any(axis=-1, keepdims=True) & ~signed & (np.nan_to_num(values) != 0))


def read_cells(sheet: Sheet, request: Request, decimal: str | None) -> Cells:
    likely = decimal or sheet.likely_mark(request)
    cells = _read(sheet, request, decimal, likely)
    # Some column has the other mark, so pandas may have misread one that shows neither.
    return _read(sheet, request, None, None) if likely and cells.mark != likely else cells


def _read(sheet: Sheet, request: Request, decimal: str | None, mark: str | None) -> Cells:
    labels, columns, values, written, widths = sheet.body(request, mark)
    masks = np.zeros((3, *values.shape), bool)
    if text := [i for i, column in enumerate(columns) if column in written]:
        cells = np.array([written[columns[i]] for i in text], object)
        parsed = numbers.parse(cells, decimal, mark, request.missing)
        values[text], mark = parsed.values, parsed.mark
        masks[:, text] = parsed.unreadable, parsed.percent, parsed.undecided
    return Cells(sheet, request, labels, columns, values, written, widths, mark, *masks)
