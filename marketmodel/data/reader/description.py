"""The reader's first half: what is where in a sheet, and the same as keys of a file's entry."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from marketmodel.config.files import File
from marketmodel.data.reader import across, dates, extent, layout, value_columns
from marketmodel.data.reader.cells import Cells, read_cells
from marketmodel.data.reader.layout import Layout
from marketmodel.data.reader.rows import repeats_header
from marketmodel.data.reader.sheet import Sheet
from marketmodel.data.reader.stacked import Stack
from marketmodel.data.reader.value_columns import ValueColumns
from marketmodel.errors import ConfigError, DataError

_FEW_COLUMNS = 8
_ROWS_A_DATE = 1.5  # With more, the table is a long one.


@dataclass(frozen=True)
class Description:
    layout: Layout
    columns: ValueColumns
    sample: Cells
    """The cells that it was worked out from: all of them, except in a large long table."""

    def keys(self, spec: File, stem: str) -> dict[str, Any]:
        """An entry that states all of it, with what `spec` states already."""
        sheet, shape = self.sample.sheet, self.layout
        entry = dict(sheet.keys)
        if "date_row" not in entry:
            row = shape.header_row
            entry["header_row"] = 0 if row is None else sheet.row_number(row)
            located = spec.model_copy(update={"header_row": entry["header_row"]})
            entry["date_column"] = [self._reference(c, located) for c in shape.dates[0]]
            entry["id_column"] = self._reference(shape.ids[0], located) if shape.ids else None
            entry["column"] = self._column_references()
            entry["range"] = None if "table" in entry else self._range()
        if self.columns.is_one_bar and not shape.ids:
            entry["name"] = stem
        if not spec.date_format:
            entry["date_order"] = dates.parse(self.sample.joined(shape.dates[0]).texts, spec).order
        entry["decimal"] = self.sample.mark
        if kind := shape.database_columns.get(shape.headings[self.columns.chosen[0]].field):
            entry["holds"] = kind.holds
        entry |= spec.model_dump(exclude_unset=True)
        return {key: entry[key] for key in File.model_fields if entry.get(key) not in (None, [])}

    def _range(self) -> str | None:
        """The table's cells, if it stands in the middle of the sheet or has others beside it."""
        sheet = self.sample.sheet
        if sheet.keys.get("separator") == " " or self.layout.header_row is None:
            return None
        columns = [
            c for block in extent.column_blocks(sheet.head[self.layout.header_row :]) for c in block
        ]
        left, right = columns[0], max(columns[-1], *self.columns.chosen)
        if right - left + 1 == sheet.width:
            return None
        top = next(i for i, row in enumerate(sheet.head) if any(row[left : right + 1]))
        return f"{sheet.letter(left)}{sheet.row_number(top)}:{sheet.letter(right)}"

    def _reference(self, column: int, spec: File) -> str:
        """Its heading, unless that or its letter would be taken for another column's."""
        sheet, row = self.sample.sheet, self.layout.header_row
        letter, number = sheet.references(column)
        options = filter(None, ("" if row is None else sheet.head[row][column], letter))
        return next(
            (o for o in options if layout.column_named(sheet, spec, "", o) == column), number
        )

    def _column_references(self) -> list[str]:
        """None where every column is a series of its own."""
        headings, chosen, row = self.layout.headings, self.columns.chosen, self.layout.header_row
        if len(chosen) > 1 and not all(headings[column].field for column in chosen):
            return []
        first, sheet = chosen[0], self.sample.sheet
        written = "" if row is None else sheet.head[row][first]
        for option in filter(None, (written, *sheet.references(first))):
            with suppress(ConfigError):
                if value_columns.called(sheet, headings, option) == chosen:
                    return [" ".join(option.split()) if len(chosen) == 1 else option]
        return []


def describe(sheet: Sheet, spec: File) -> Description:
    try:
        return _describe(sheet, spec)
    except (ConfigError, DataError) as error:
        raise type(error)(
            f"{error}\nThe first rows were seen as:\n{sheet.preview()}\n"
            f"{extent.range_advice(sheet)} The entry can also describe them with header_row, "
            "date_column (or date_row), date_format, id_column, column, table, separator and "
            "encoding. `marketmodel inspect` takes the same keys as options."
        ) from None


def _describe(sheet: Sheet, spec: File) -> Description:
    if (row := across.date_row(sheet, spec)) is not None:
        sheet = across.Turned(sheet, row, spec)
        spec = spec.model_copy(update={"id_column": None})
    elif beside := layout.side_columns(sheet, spec):
        return _without(sheet, spec, beside, "notes or another table")
    shape = layout.find(sheet, spec)
    sample = _sample(sheet, shape, spec)
    if "table" not in sheet.keys and _may_hold_more_tables(sample, shape):
        stack = Stack(sheet)
        if len(stack.tables) > 1:
            return _first_table(stack, spec)
    # In a long table sorted by ticker, the first rows do not show that it is one.
    stamps = sample.joined(shape.dates[0])
    if not shape.ids and len(stamps.codes) > _ROWS_A_DATE * len(stamps.texts):
        as_long = layout.find(sheet, spec, repeated_dates=True)
        again = _sample(sheet, as_long, spec) if as_long.ids else None
        if again and len(again.labels[as_long.ids[0]].texts) > 1:
            shape, sample = as_long, again
    if row is None and (worked_out := value_columns.worked_out(sample, shape, spec)):
        return _without(sheet, spec, worked_out, "returns or other workings")
    return Description(shape, value_columns.choose(sample, shape, spec), sample)


def _without(sheet: Sheet, spec: File, columns: list[int], what: str) -> Description:
    """As if these columns were empty, so that their headings mislead no guess."""
    description = _describe(sheet.part(emptied=columns), spec)
    description.columns.notes.append(extent.left_out(sheet, columns, what))
    return description


def _sample(sheet: Sheet, shape: Layout, spec: File) -> Cells:
    is_worth_sparing = sheet.is_large and shape.ids and len(shape.headings) > _FEW_COLUMNS
    request = shape.request(is_sample=bool(is_worth_sparing))
    return read_cells(sheet, request, spec.decimal)


def _may_hold_more_tables(cells: Cells, shape: Layout) -> bool:
    """Whether some row of words lies between rows of figures."""
    if not cells.written:
        return False
    figures = ~np.all(np.isnan(cells.values), axis=0)
    wordy = np.flatnonzero(cells.unreadable.any(axis=0) & ~figures)
    wordy = wordy[wordy < np.flatnonzero(figures).max(initial=0)]
    # Pasted exports of a long table have the same dates, and are one table all the same.
    return any(not (shape.ids and repeats_header(cells, shape, row)) for row in wordy.tolist())


def _first_table(stack: Stack, spec: File) -> Description:
    """The table under `header_row`, or else the first with dates, if the choice is clear."""
    if spec.header_row:
        return _describe(stack.around(stack.sheet.numbered(spec.header_row)), spec)
    tables, choices = stack.tables, f"{stack.sheet.source} has {stack}."
    dated = (table for table in tables if layout.has_dates(stack.only(table), spec, fewest=1))
    table, following = next(dated, tables[0]), next(dated, None)
    if following and not following.title and following.is_signed <= table.is_signed:
        raise DataError(f"{choices} Choose one with table, or give the file an entry for each.")
    description = _describe(stack.only(table), spec)
    which = "The first" if table is tables[0] else "The first with dates"
    description.columns.notes.append(f"{choices} {which} was read; set table for another.")
    return description
