"""A table is declared once. The terminal, notebook, page, workbook, CSV and LaTeX render it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from marketmodel.core.columns import Column, Tabled, Unit
from marketmodel.core.notices import Fix
from marketmodel.output import formats
from marketmodel.output.glossary import GlossaryTerm

_STARS = {0.01: "***", 0.05: "**", 0.1: "*"}
_STARS_NOTE = "; ".join(f"{stars} p < {level}" for level, stars in _STARS.items()) + "."
_WORD = re.compile(r"[^\W\d_]{3}")  # Longer than the "to" of an interval.
_WITHOUT_RESULT = ("failed", "skipped")


@dataclass(frozen=True, eq=False)
class Field:
    """A table's column, with its values at full precision. NaN prints as a dash, None as blank."""

    label: str
    values: Any
    unit: Unit | Sequence[Unit] = Unit.TEXT
    """One for the column, or one for each row."""
    _: KW_ONLY
    name: str = ""
    """Its heading in a CSV file, if that is not the label."""
    decimals: int | None = None
    """In place of the unit's own. For Unit.ANY_SIZE, significant figures."""
    texts: Sequence[str] | None = None
    """Printed in place of the values, which still sort the rows and fill the files."""
    interval: tuple[Any, Any] | None = None
    """The lower and upper bounds, shown in the next column."""
    interval_label: str = ""
    """In place of "95% interval"."""
    statistic: "Field | None" = None
    """Shown in brackets, such as a t or a standard error."""
    stars: Any = None
    """The p-values that give the stars."""
    term: GlossaryTerm | None = None
    interval_term: GlossaryTerm | None = None

    @classmethod
    def of(cls, column: Column, values: Any, **more: Any) -> Self:
        declared: dict[str, Any] = {"label": column.label, "unit": column.unit, "name": column.name}
        return cls(values=values, **declared | more)

    def printed(self, values: Any) -> list[str]:
        if isinstance(self.unit, Unit):
            return formats.each(values, self.unit, self.decimals)
        pairs = zip(values, self.unit, strict=True)
        return [formats.each([value], unit, self.decimals)[0] for value, unit in pairs]

    def shown(self) -> list[str]:
        return self.printed(self.values) if self.texts is None else list(self.texts)

    def shown_interval(self) -> list[str]:
        assert self.interval
        bounds = zip(*map(self.printed, self.interval), strict=True)
        return [
            low if low == high in ("", formats.EMPTY) else f"{low} to {high}"
            for low, high in bounds
        ]

    @property
    def column(self) -> Column:
        unit = self.unit if isinstance(self.unit, Unit) else Unit.ANY_SIZE
        return Column(self.name or self.label, unit, self.label)

    def tabled(self) -> dict[Column, Any]:
        """Its values, and a column for each bound, its statistic and its stars' p-values."""
        name, unit, label = self.column
        columns = {self.column: self.values}
        if self.interval:
            columns[Column(f"{name}_low", unit, f"{label}, lower bound")] = self.interval[0]
            columns[Column(f"{name}_high", unit, f"{label}, upper bound")] = self.interval[1]
        if inner := self.statistic:
            own = inner.name or f"{name}_{inner.label}"
            columns[Column(own, inner.column.unit, f"{label}, {inner.label}")] = inner.values
        if self.stars is not None:
            columns[Column(f"{name}_p", Unit.P_VALUE, f"{label}, p")] = self.stars
        return columns


class PrintedColumn(NamedTuple):
    heading: str
    texts: list[str]
    values: Any = None
    """What it is sorted by. A column of words has none."""
    term: GlossaryTerm | None = None
    stars: Sequence[str] = ()
    brackets: Sequence[str] = ()

    @property
    def is_words(self) -> bool:
        """Words are set to the left. Dates and figures that come as text are not."""
        some = islice(filter(None, self.texts), 50)
        return self.values is None and any(map(_WORD.search, some))

    def cells(self) -> list[str]:
        """Each on one line."""
        cells = list(map(str.__add__, self.texts, self.stars)) if self.stars else self.texts
        if not self.brackets:
            return cells
        return [f"{cell} {more}".rstrip() for cell, more in zip(cells, self.brackets, strict=True)]


@dataclass(frozen=True)
class OpenedRows:
    """What a row on a page opens to, unless its anchor gives it a whole section."""

    numbers: Sequence[Field] = ()
    alerts: Mapping[int, Sequence[Sequence[str | Fix]]] = field(default_factory=dict)
    """By row: paragraphs, each in the parts that a notice gives."""
    notes: Sequence[str] = ()
    """A line for each row."""
    command: str = ""
    """Such as "run". With `options`, it tells how to add a row's whole section to the page."""
    shared_options: str = ""
    options: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Table:
    fields: Sequence[Field]
    """The row's name, then the key figure: a phone shows those two without scrolling."""
    caption: str = ""
    notes: Sequence[str] = ()
    _: KW_ONLY
    confidence: float = 0.95
    row_noun: str = ""
    """Such as "stock". The page then sorts, searches and filters, and the terminal is brief."""
    status: Sequence[str] = ()
    """For each row "ok", "flagged", "failed" or "skipped"; "total" sets a row in bold."""
    remarks: Sequence[str] = ()
    """For each row, its flags or why it failed."""
    anchors: Mapping[int, str] = field(default_factory=dict)
    """By row, an id on the page. The row links to it or, with `opened`, opens to show it."""
    opened: OpenedRows | None = None

    def __len__(self) -> int:
        return len(self.fields[0].values)

    @classmethod
    def of_texts(
        cls, headings: Sequence[str], rows: Sequence[Sequence[object]], **more: Any
    ) -> Self:
        """For cells that are already words. A short row ends in blanks."""
        columns = [
            [str(row[at]) if at < len(row) else "" for row in rows] for at in range(len(headings))
        ]
        return cls([Field(h, c, texts=c) for h, c in zip(headings, columns, strict=True)], **more)

    @cached_property
    def columns(self) -> list[PrintedColumn]:
        columns = []
        for each in self.fields:
            stars = [] if each.stars is None else list(map(_stars, np.asarray(each.stars, float)))
            statistics = each.statistic.shown() if each.statistic else ()
            brackets = ["" if text in ("", formats.EMPTY) else f"({text})" for text in statistics]
            values = None if each.unit == Unit.TEXT else each.values
            columns.append(
                PrintedColumn(each.label, each.shown(), values, each.term, stars, brackets)
            )
            if each.interval:
                label = each.interval_label or f"{formats.level(self.confidence)} interval"
                texts = each.shown_interval()
                columns.append(PrintedColumn(label, texts, each.interval[0], each.interval_term))
        # A row with no result has room for its reason where its numbers would be.
        if any(
            remark and not self._has_room(row, columns) for row, remark in enumerate(self.remarks)
        ):
            columns.append(PrintedColumn("Look at", list(self.remarks)))
        return columns

    def _has_room(self, row: int, columns: Sequence[PrintedColumn]) -> bool:
        is_empty = columns[-1].texts[row] in ("", formats.EMPTY)
        return is_empty and bool(len(self.status)) and self.status[row] in _WITHOUT_RESULT

    @cached_property
    def rows(self) -> list[tuple[str, ...]]:
        """As printed. One with fewer cells than there are columns ends in a remark that spans."""
        rows = list(zip(*(column.cells() for column in self.columns), strict=True))
        figures = len(self.fields) + sum(each.interval is not None for each in self.fields)
        for row, (status, remark) in enumerate(zip(self.status, self.remarks, strict=False)):
            if remark and status in _WITHOUT_RESULT:
                cells = list(rows[row][:figures])
                while len(cells) > 1 and cells[-1] in ("", formats.EMPTY):
                    cells.pop()
                rows[row] = (*cells, f"{status.capitalize()}. {remark}")
        return rows

    @property
    def footnotes(self) -> list[str]:
        """The notes, after what the brackets and stars mean."""
        inside = dict.fromkeys(each.statistic.label for each in self.fields if each.statistic)
        legend = [f"In brackets: {', '.join(inside)}."] if inside else []
        if any(each.stars is not None for each in self.fields):
            legend.append(_STARS_NOTE)
        return list(filter(None, [" ".join(legend), *self.notes]))

    def tabled(self) -> Tabled:
        """At full precision, for `frame` and the workbook."""
        columns = {c: values for each in self.fields for c, values in each.tabled().items()}
        for name, words in (("status", self.status), ("remark", self.remarks)):
            if len(words):
                columns[Column(name, Unit.TEXT, name.capitalize())] = words
        return columns


def _stars(p: float) -> str:
    return next((stars for level, stars in _STARS.items() if p < level), "")


def frame(table: Tabled | Table, index: pd.Index | None = None) -> pd.DataFrame:
    """Declared columns under their names. Counts are whole numbers, even where some are empty."""
    columns = {
        column.name: pd.array(values, "Int64") if column.unit == Unit.COUNT else values
        for column, values in (table.tabled() if isinstance(table, Table) else table).items()
    }
    return pd.DataFrame(columns, index)


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """With a named index as the first column."""
    return table.reset_index() if table.index.name else table


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as plain dictionaries, the index first. Much faster than `to_dict` on wide tables."""
    table = flat(table)
    columns = [
        column.tolist()
        if column.dtype.kind == "f"
        else column.to_numpy(object, na_value=None).tolist()
        for _, column in table.items()
    ]
    names = table.columns.tolist()
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
