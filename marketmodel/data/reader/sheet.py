"""A file's cells, whatever its format. Rows and columns are counted from 0."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from marketmodel.config.files import column_number
from marketmodel.core.arrays import Array
from marketmodel.errors import DataError

Rows = list[list[str]]
MAX_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 50_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 400_000_000
HEAD_ROWS = 120
ALL = slice(0, None)
_SAMPLE_ROWS = 30_000
_SHOWN_ROWS, _SHOWN_COLUMNS, _SHOWN_CHARACTERS = 8, 8, 22
_FLOATS = (float, np.floating)


class Request(NamedTuple):
    """Which cells to read."""

    start: int
    labels: Sequence[int]
    """Columns that are kept as text."""
    columns: Sequence[int] | None = None
    """Columns of numbers; None for all the others."""
    is_sample: bool = False
    """The first few megabytes will do."""
    missing: Sequence[str] = ()
    """What stands for no number, besides the usual spellings."""


class Labels(NamedTuple):
    """A column of text."""

    codes: Array  # (rows,) positions in `texts`
    texts: list[str]  # distinct, in the order in which they first appear; "" for empty

    @classmethod
    def of(cls, cells: pd.Series | Array) -> "Labels":
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        return cls(codes.astype(np.int32), []).renamed(list(map(as_text, distinct.tolist())))

    @classmethod
    def chained(cls, pieces: Sequence["Labels"]) -> "Labels":
        every = cls.of(np.array([text for piece in pieces for text in piece.texts], object))
        starts = np.cumsum([0, *(len(piece.texts) for piece in pieces)])
        codes = [every.codes[at:].take(p.codes) for p, at in zip(pieces, starts, strict=False)]
        return cls(np.concatenate(codes), every.texts)

    def renamed(self, texts: list[str]) -> "Labels":
        merged, distinct = pd.factorize(np.array(texts, object))
        codes = self.codes if len(distinct) == len(texts) else merged[self.codes]
        return Labels(codes, distinct.tolist())

    def paired(self, other: "Labels") -> Array:
        """One number for each row's two codes, which `divmod` by `len(other.texts)` undoes."""
        return np.asarray(self.codes.astype(np.int64) * len(other.texts) + other.codes)

    def joined(self, other: "Labels") -> "Labels":
        """Each row's two texts, with a hyphen between."""
        codes, pairs = pd.factorize(self.paired(other))
        parts = zip(*np.divmod(pairs, len(other.texts)), strict=True)
        texts = ["-".join(filter(None, (self.texts[a], other.texts[b]))) for a, b in parts]
        return Labels(codes, []).renamed(texts)

    def take(self, rows: Array) -> "Labels":
        if len(rows) == len(self.codes):
            return self
        codes, kept = pd.factorize(self.codes[rows])
        return Labels(codes, [self.texts[code] for code in kept])


class Body(NamedTuple):
    """The cells that a `Request` asked for."""

    labels: dict[int, Labels]
    columns: list[int]
    values: Array  # (columns, rows); not set for the columns in `written`
    written: dict[int, Array]
    """The cells of the columns that are not all plain numbers."""
    widths: Array | None = None
    """How many cells each row has, in a format where a cell can slide into another column."""

    @classmethod
    def of(cls, frame: pd.DataFrame, labels: Sequence[int], widths: Array | None = None) -> "Body":
        kinds = {c: t.kind for c, t in zip(frame, frame.dtypes, strict=True) if c not in labels}
        is_numeric = np.array([kind in "fiu" for kind in kinds.values()], bool)
        columns = np.array(list(kinds), int)
        values = frame[columns[is_numeric]].to_numpy(float, na_value=np.nan).T
        if not (is_numeric.all() and values.flags.writeable and values.flags.c_contiguous):
            numbers, values = values, np.empty((len(columns), len(frame)))
            values[is_numeric] = numbers
        written = {c: frame[c].to_numpy(object) for c in columns[~is_numeric].tolist()}
        return cls({c: Labels.of(frame[c]) for c in labels}, list(kinds), values, written, widths)

    @classmethod
    def chained(cls, pieces: Iterable["Body"], likely_rows: int) -> "Body":
        """Each piece's numbers are moved as it comes, so that they are never all there twice."""
        values, end = np.empty((0, 0)), 0
        rest: list[tuple[Any, ...]] = []
        for piece in pieces:
            start, end = end, end + piece.values.shape[1]
            if not rest or end > values.shape[1]:
                filled = values[:, :start]
                values = np.empty((len(piece.columns), max(likely_rows, end + start)))
                values[: len(filled), :start] = filled
            values[:, start:end] = piece.values
            rest.append((piece.labels, piece.written, piece.widths, slice(start, end)))
        labels, written, widths, spans = zip(*rest, strict=True)
        columns, text = piece.columns, set().union(*written)
        return cls(
            {column: Labels.chained([part[column] for part in labels]) for column in piece.labels},
            columns,
            np.ascontiguousarray(values[:, :end]),
            {
                column: np.concatenate(
                    [w.get(column, row[span]) for w, span in zip(written, spans, strict=True)],
                    dtype=object,
                )
                for column, row in zip(columns, values, strict=True)
                if column in text
            },
            np.concatenate(widths),
        )


def as_text(cell: Any) -> str:
    if isinstance(cell, _FLOATS):
        return "" if cell != cell else str(int(cell)) if float(cell).is_integer() else str(cell)
    return "" if cell is None or cell is pd.NaT or cell is pd.NA else str(cell).strip()


def check_size(source: str, rows: int, columns: int, most_cells: int = MAX_CELLS) -> None:
    sizes = (rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")
    for size, limit, what in (*sizes, (rows * columns, most_cells, "cells")):
        if size > limit:
            raise DataError(
                f"{source} spans {size:,} {what}, over the limit of {limit:,}. "
                "Split the file, or export fewer columns."
            )


class Sheet(ABC):
    source: str
    head: Rows
    """The first rows as text, all of one length."""
    keys: dict[str, Any]
    """The keys of a file's entry that lead to these cells."""
    first_row = first_column = 0
    """Where these cells start in the file, of which they may be a part."""
    is_large = False
    hidden: Sequence[str] = ()
    """The names of the hidden sheets in its workbook."""

    @abstractmethod
    def body(self, request: Request, mark: str | None) -> Body:
        """Numbers are read in bulk by this decimal mark; without one, text stays text."""

    @abstractmethod
    def rows(self) -> Iterable[list[str]]:
        """Every row as text, which is slow."""

    @abstractmethod
    def _cut(self, rows: slice, columns: slice, emptied: Collection[int]) -> "Sheet": ...

    def part(
        self, rows: slice = ALL, columns: slice = ALL, emptied: Collection[int] = ()
    ) -> "Sheet":
        """These cells alone. They keep the file's own row numbers and letters."""
        part = self._cut(rows, columns, emptied)
        part.first_row = self.first_row + rows.start
        part.first_column = self.first_column + columns.start
        part.keys = part.keys | {k: v for k, v in self.keys.items() if k != "separator"}
        return part

    @property
    def width(self) -> int:
        return len(self.head[0]) if self.head else 0

    def row_number(self, row: int) -> int:
        """As a spreadsheet or an editor shows it."""
        return self.first_row + row + 1

    def numbered(self, number: int) -> int:
        """The row with this `row_number`."""
        return number - 1 - self.first_row

    def letter(self, column: int) -> str:
        return column_letter(self.first_column + column)

    def references(self, column: int) -> tuple[str, str]:
        """Its letter and its number, by either of which an entry may give it."""
        return self.letter(column), str(self.first_column + column + 1)

    def lettered(self, reference: str) -> int | None:
        """The column that a letter, or a number from 1, stands for."""
        if not re.fullmatch(r"[A-Za-z]{1,4}|[0-9]{1,6}", reference):
            return None
        number = int(reference) if reference.isdigit() else column_number(reference.upper())
        column = number - 1 - self.first_column
        return column if 0 <= column < self.width else None

    def likely_mark(self, request: Request) -> str | None:
        """The decimal mark that the first rows show."""
        return None

    def percent_columns(self) -> set[int]:
        """Columns whose format shows a fraction as a percentage."""
        return set()

    def place(self, row: int, column: int) -> str:
        return f"{self.source}, row {self.row_number(row)}, column {self.letter(column)}"

    def preview(self) -> str:
        """The first rows as they were seen, with their numbers and the columns' letters."""
        filled = [(i, row[:_SHOWN_COLUMNS]) for i, row in enumerate(self.head) if any(row)]
        lines = [["", *map(self.letter, range(len(filled[0][1]) if filled else 0))]]
        for i, row in filled[:_SHOWN_ROWS]:
            cells = (" ".join(cell.split())[:_SHOWN_CHARACTERS] for cell in row)
            lines.append([str(self.row_number(i)), *cells])
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  " + " | ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


class FrameSheet(Sheet):
    """Cells that are in memory, under any rows of headings that are kept apart from them."""

    def __init__(self, source: str, headings: list[list[Any]], cells: pd.DataFrame) -> None:
        self.source, self.keys = source, {}
        self._hold(headings, cells)

    def _hold(self, headings: list[list[Any]], cells: pd.DataFrame) -> None:
        self._headings = headings
        self._cells = cells.set_axis(range(cells.shape[1]), axis=1)
        self.head = padded(self._text(max(12, min(HEAD_ROWS, 20_000 // max(cells.shape[1], 1)))))
        self.is_large = cells.size > 10_000_000

    def _text(self, count: int | None) -> Rows:
        rows = self._headings + self._cells.iloc[:count].to_numpy(object).tolist()
        return [[as_text(cell) for cell in row] for row in rows]

    def body(self, request: Request, mark: str | None) -> Body:
        frame = self._cells.iloc[max(request.start - len(self._headings), 0) :][
            : _SAMPLE_ROWS if request.is_sample else None
        ]
        if request.columns is not None:
            frame = frame[sorted({*request.labels, *request.columns})]
        return Body.of(frame.infer_objects(), request.labels)

    def rows(self) -> Iterable[list[str]]:
        return self._text(None)

    def _cut(self, rows: slice, columns: slice, emptied: Collection[int]) -> Sheet:
        above, part = len(self._headings), copy(self)
        below = slice(max(rows.start - above, 0), rows.stop and max(rows.stop - above, 0))
        cells = self._cells.copy(deep=False)
        for column in emptied:
            cells[column] = np.nan
        headings = [without(row, emptied)[columns] for row in self._headings[rows]]
        part._hold(headings, cells.iloc[below, columns])
        return part


def column_letter(column: int) -> str:
    high, low = divmod(column, 26)
    return (column_letter(high - 1) if high else "") + chr(ord("A") + low)


def without(row: list[Any], columns: Collection[int]) -> list[Any]:
    return ["" if column in columns else cell for column, cell in enumerate(row)]


def padded(rows: Rows) -> Rows:
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]
