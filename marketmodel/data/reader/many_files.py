"""Hundreds of plain files of one series each, whose headers differ only in the series' name.

One is read in full and serves as the template. The others' rows are then parsed together, as one
table. A file that would not be read in just that way, and without a note, is left out.
"""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from marketmodel.config.files import File
from marketmodel.core.arrays import Array
from marketmodel.core.text import digest
from marketmodel.data.prices import CorporateActions, Origin, Panel
from marketmodel.data.reader import actions, dates, vocabulary
from marketmodel.data.reader.content import count_lines
from marketmodel.data.reader.delimited import count_cells
from marketmodel.data.reader.extent import is_figure
from marketmodel.data.reader.panels import FileSeries
from marketmodel.data.reader.series import FileRead, SheetRead, stem

_BATCH_BYTES = 5_000_000  # A larger file is read by itself.
_OWN_KEYS = {"path", "name", "sha256"}
_NAME = rb"[\w^][\w^=&. -]*(?<! )"
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_MOST_HEADER_ROWS = 3  # As yfinance writes.
_FEWEST_ROWS = 3
_EARLIEST = np.datetime64("1900-01-01")  # A spreadsheet shows an empty date as 1899-12-30.
_IN_UTC = ("Z", "UTC", "+00:00", "+0000")


class _Match(NamedTuple):
    """A file that has the template's header."""

    number: int
    path: Path
    spec: File
    name: str
    sha256: str
    rows: bytes


@dataclass(frozen=True)
class Template:
    """What one file showed about the files with its header and settings."""

    header: re.Pattern[bytes]
    """Its one group is the series' name, or empty if the header has none."""
    name: str
    has_fields: bool
    width: int
    spec: File
    date_column: int
    column: int
    origin: Origin
    action_columns: dict[str, int]

    @classmethod
    def of(cls, path: Path, sheets: list[SheetRead]) -> "Template | None":
        (spec, description, series), *other_sheets = sheets
        layout, sheet, panel = description.layout, description.sample.sheet, series.panels[0]
        (column, *others), (date_column, *parts) = description.columns.chosen, layout.dates[0]
        headings, (_, name, field) = layout.headings.values(), layout.headings[column]
        # An adjusted close that is empty here, and so was passed over, may be filled elsewhere.
        passed_over = {heading.field for heading in headings} & {*vocabulary.ADJUSTED} - {field}
        is_one_series = all(h.field in vocabulary.FIELDS and h.owner == name for h in headings)
        if (
            (spec.holds, description.sample.mark) != ("prices", ".")
            or not 0 < layout.start <= _MOST_HEADER_ROWS
            or any((other_sheets, others, parts, sheet.keys, layout.ids, layout.database_columns))
            or any((layout.other_labels, passed_over, spec.date_format, spec.range, panel.notes))
            or not (is_one_series or (len(headings) == 1 and name))
            or (name and (spec.column or not _is_ordinary(name)))
            or panel.origins[0].percent
        ):
            return None
        with path.open("rb") as file:
            header = b"".join(file.readline(_BATCH_BYTES) for _ in range(layout.start))
        lines = header.decode("utf-8-sig", "replace").splitlines()
        if [line.split(",") for line in lines] != sheet.head[: layout.start]:
            return None
        before, *after = map(re.escape, _at_name(name).split(header) if name else [header])
        pattern = before + (b"(%b)" % _NAME + rb"(?:\1)".join(after) if after else b"()")
        (action_columns,) = actions.beside(layout, [column])
        return cls(
            header=re.compile(pattern),
            name=name,
            has_fields=bool(field),
            width=sheet.width,
            spec=spec,
            date_column=date_column,
            column=column,
            origin=panel.origins[0],
            action_columns=action_columns,
        )

    def read(self, files: Mapping[int, tuple[Path, File]]) -> Iterator[tuple[int, FileRead]]:
        """Those of the numbered files that follow the template."""
        batch, size = [], 0
        for number, (path, spec) in files.items():
            if match := self._match(number, path, spec):
                batch.append(match)
                size += len(match.rows)
            if size > _BATCH_BYTES:
                yield from self._read_batch(batch)
                batch, size = [], 0
        if batch:
            yield from self._read_batch(batch)

    def _match(self, number: int, path: Path, spec: File) -> _Match | None:
        if spec is not self.spec and _settings(spec) != _settings(self.spec):
            return None
        try:
            data = path.read_bytes() if path.stat().st_size <= _BATCH_BYTES else b""
        except (OSError, ValueError):
            return None
        if not (header := self.header.match(data)):
            return None
        name, sha256, rows = header[1].decode(), digest(data), data[header.end() :].rstrip(b"\r\n")
        is_plain = rows.isascii() and b'"' not in rows and b"\0" not in rows
        is_plain &= b"\r" not in rows or not _LONE_RETURN.search(rows)
        if is_plain and spec.sha256 in (None, sha256) and (not name or _is_ordinary(name)):
            return _Match(number, path, spec, name, sha256, rows + b"\n")
        return None

    def _read_batch(self, batch: list[_Match]) -> Iterator[tuple[int, FileRead]]:
        """If some row is not plain, the batch is halved until that row's file is alone."""
        if not (table := self._parse(b"".join(file.rows for file in batch))):
            if half := len(batch) // 2:
                yield from self._read_batch(batch[:half])
                yield from self._read_batch(batch[half:])
            return
        stamps, days, values = table
        end = 0
        for file in batch:
            start, end = end, end + count_lines(file.rows)
            if stamps[start].endswith(_IN_UTC):  # It may mean another day.
                continue
            if panel := self._panel(file, days[start:end], values[:, start:end]):
                yield file.number, FileRead([FileSeries([panel])], file.sha256)

    def _parse(self, rows: bytes) -> tuple[pd.Categorical, Array, Array] | None:
        """The dates as written and as days, and the prices over any corporate actions.

        None unless every row is whole, with an ISO date and plain numbers.
        """
        widths = count_cells(rows, ",")
        if widths is None or (widths != self.width).any():
            return None
        columns = [self.column, *self.action_columns.values()]
        frame = pd.read_csv(
            io.BytesIO(rows),
            names=range(self.width),
            usecols=[self.date_column, *columns],
            dtype={self.date_column: "category"},
            na_values=vocabulary.MISSING_SPELLINGS,
            keep_default_na=False,
            skip_blank_lines=False,
            low_memory=False,
        )
        stamps, numbers = frame[self.date_column].array, frame[columns]
        codes, distinct = pd.factorize(stamps)
        if codes.min() < 0 or any(dtype.kind not in "fi" for dtype in numbers.dtypes):
            return None
        if (days := dates.iso_days(distinct.tolist())) is None or (days < _EARLIEST).any():
            return None
        return stamps, days[codes], numbers.to_numpy(float).T

    def _panel(self, file: _Match, days: Array, values: Array) -> Panel | None:
        if days[0] > days[-1]:
            days, values = days[::-1], values[:, ::-1]
        prices, ordinals = values[:1], days.view(np.int64)
        is_in_order = len(days) >= _FEWEST_ROWS and (ordinals[1:] > ordinals[:-1]).all()
        if not (is_in_order and prices.all()) or np.isnan(prices).all():  # A 0 may be a formula's.
            return None
        name, file_name, column = file.name, stem(file.path), self.origin.column
        if name:
            column = _at_name(self.name).sub(name.encode(), column.encode()).decode()
        history = CorporateActions(days, dict(zip(self.action_columns, values[1:], strict=True)))
        has_alias = self.has_fields and not file.spec.name and name not in ("", file_name)
        origin = self.origin._replace(
            source=file.path.name,
            column=column,
            rows=len(days),
            aliases=(file_name,) if has_alias else (),
            evidence=(history,) if self.action_columns else (),
        )
        names = (file.spec.name or name or file_name,)
        return Panel(names, days, prices, (origin,), dated=file.spec.dated)


def _settings(spec: File) -> dict[str, Any]:
    return spec.model_dump(exclude=_OWN_KEYS)


@cache
def _at_name(name: str) -> re.Pattern[bytes]:
    return re.compile(rb"(?<![A-Za-z0-9])%b(?![A-Za-z0-9])" % re.escape(name.encode()))


def _is_ordinary(name: str) -> bool:
    """Whether the reader sees nothing in it but a name."""
    is_word = vocabulary.field_and_owner(name)[0] in vocabulary.HEADINGS or "adj" in name.lower()
    return name.isdigit() or not (is_word or is_figure(name) or vocabulary.says_adjusted(name))
