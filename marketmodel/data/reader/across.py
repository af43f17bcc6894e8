"""A table whose dates run across a row, turned so that they run down."""

import numpy as np
import pandas as pd

from marketmodel.config.files import File
from marketmodel.data.reader import dates, layout
from marketmodel.data.reader.cells import read_cells
from marketmodel.data.reader.rows import check_widths
from marketmodel.data.reader.sheet import FrameSheet, Request, Sheet
from marketmodel.errors import ConfigError, DataError


def date_row(sheet: Sheet, spec: File) -> int | None:
    if spec.date_row:
        return sheet.numbered(spec.date_row)
    if spec.date_column or spec.header_row is not None:
        return None
    for number, row in enumerate(sheet.head[:-1][: layout.SEARCHED_ROWS]):
        last = [cell for cell in row[: layout.SEARCHED_COLUMNS] if cell][-4:]
        # A bare number here is more likely a price than one of Excel's day numbers.
        dated = {c for c in last if dates.is_date(c, spec.date_format)}
        if sum(dates.is_written(c) or (c.isdigit() and len(c) in (6, 8)) for c in dated) >= 3:
            down = layout.date_columns(sheet.head, spec.date_format)
            return None if any(is_certain for _, is_certain in down) else number
    return None


class Turned(FrameSheet):
    """The columns to the left of the dates become rows of headings."""

    def __init__(self, sheet: Sheet, row: int, spec: File) -> None:
        header = sheet.head[row]
        first = next(
            (c for c, cell in enumerate(header) if dates.is_date(cell, spec.date_format)), 0
        )
        if not first:
            raise ConfigError(
                f"{sheet.source}, row {sheet.row_number(row)} does not have a column of names "
                "and then dates. Correct date_row, or set date_format."
            )
        labels = list(range(first))
        if spec.id_column:
            labels = [layout.column_named(sheet, spec, "id_column", spec.id_column)]
            if labels[0] >= first:
                raise ConfigError(f"{sheet.source}: id_column must be to the left of the dates.")
        cells = read_cells(sheet, Request(row + 1, labels), spec.decimal)
        dated = list(range(first, len(header)))
        values = cells.take(cells.values, dated)
        filled = np.flatnonzero(cells.take(cells.filled, dated).any(axis=0))
        if not len(filled):
            raise DataError(f"{sheet.source} has dates but no numbers. It may be truncated.")
        width = max(column for column in dated if header[column]) + 1
        check_widths(cells, filled, width, width)
        if text := cells.written.keys() & dated:  # Their decimal mark is each series' to decide.
            values = values.astype(object)
            for column in text:
                values[column - first] = cells.written[column]
        end = filled[-1] + 1  # Any rows below are notes.
        stamps = pd.Series(header[first:], dtype=object)
        frame = pd.concat([stamps, pd.DataFrame(values[:, :end])], axis=1)
        names = [[header[c], *(cells.text(r, c) for r in range(end))] for c in labels]
        super().__init__(sheet.source, names, frame)
        self._sheet, self._row, self._shift = sheet, row, first - len(labels)
        self._mark = cells.mark
        self.keys = sheet.keys | {"date_row": sheet.row_number(row)}

    def likely_mark(self, request: Request) -> str | None:
        return self._mark

    def place(self, row: int, column: int) -> str:
        return self._sheet.place(self._row + column, row + self._shift)
