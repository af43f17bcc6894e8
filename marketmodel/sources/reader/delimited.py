"""Text with separators. pandas reads the body; only the first rows are read cell by cell."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from marketmodel.arrays import Array
from marketmodel.errors import DataError
from marketmodel.sources.reader import numbers
from marketmodel.sources.reader.cells import Cells
from marketmodel.sources.reader.grid import HEAD_ROWS, Grid, check_size, padded
from marketmodel.sources.reader.vocabulary import MISSING_SPELLINGS
from marketmodel.text import decode

_SEPARATORS = (",", ";", "\t", "|", " ")
_HEAD_CHARACTERS = 150_000
_FEWEST_HEAD_ROWS = 12


class Delimited(Grid):
    def __init__(self, source: str, data: bytes) -> None:
        self.source = source
        text = decode(data)
        if text is None or "\0" in text:
            raise DataError(f"{source} is a binary file, not a table. Save it as CSV or xlsx.")
        if not text or text.isspace():
            raise DataError(f"{source} is empty. Download or export it again.")
        if re.match(r"\s*(<[!?]|<(html|head|body|table|div|h1)\b|\{\s*\")", text[:200], re.I):
            raise DataError(
                f"{source} holds HTML, XML or JSON, not a table; it may be a web site's error "
                "page. Download it again, or save it as CSV or xlsx."
            )
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._data = text.encode()
        self._line_count = self._data.count(b"\n") + (not text.endswith("\n"))
        check_size(source, self._line_count, 1)
        lines = self._head_lines()
        check_size(source, 1, max(line.count(mark) for line in lines for mark in ",;\t|") + 1)
        self._separator = _find_separator(lines)
        self._read_head(lines)
        self._widths = np.zeros(0, int)
        check_size(source, self._line_count, len(self.head[0]))

    def _head_lines(self) -> list[str]:
        lines: list[str] = []
        stream = io.BytesIO(self._data)
        for line in islice(stream, HEAD_ROWS):
            lines.append(line.decode())
            if stream.tell() > _HEAD_CHARACTERS and len(lines) >= _FEWEST_HEAD_ROWS:
                break
        return lines

    def _reader(self, lines: Sequence[str] | io.StringIO) -> Any:
        if self._separator == " ":
            lines = [line.replace("\t", " ").strip() for line in lines]
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True)

    def _read_head(self, lines: list[str]) -> None:
        reader, rows = self._reader(lines), []
        self._first_lines = [0]
        try:
            for row in reader:
                rows.append([cell.strip() for cell in row])
                self._first_lines.append(reader.line_num)
        except csv.Error as error:
            raise DataError(f"{self.source}, row {len(rows) + 1}: {error}.") from None
        if self._separator == " ":
            rows = [_rejoin_headings(row) for row in rows]
        self._offsets = np.cumsum([0, *(len(line.encode()) for line in lines)])
        self._head_widths = [len(row) for row in rows]
        self.head = padded(rows)

    def body(
        self, start: int, labels: Sequence[int], mark: str | None
    ) -> tuple[pd.DataFrame, str | None]:
        skipped = self._first_lines[start]
        offset = int(self._offsets[skipped])
        quoted = self._data.find(b'"', offset) >= 0
        mark = mark or numbers.evident_mark(
            cell
            for row in self.head[start : start + 30]
            for column, cell in enumerate(row[:20])
            if column not in labels
        )
        if mark is None and self._separator == "," and not quoted:
            mark = "."
        try:
            self._widths = self._measure(start, offset, self._line_count - skipped, quoted)
            width = max(self._widths.max(initial=0), len(self.head[0]))
            check_size(self.source, len(self._widths), width)
            frame = self._read(offset, width, labels, mark)
        except (pd.errors.ParserError, csv.Error) as error:
            raise DataError(
                f"{self.source} is cut short, or has a stray quote or separator after row "
                f"{start} ({str(error).strip()}). Download or export it again."
            ) from None
        return frame, mark

    def _measure(self, start: int, offset: int, lines: int, quoted: bool) -> Array:
        """How many cells each row of the body has."""
        if quoted or self._separator == " ":
            rows = self._reader(io.StringIO(self._data[offset:].decode()))
            return np.fromiter(map(len, rows), int)
        separator, width = self._separator.encode(), max(self._head_widths[start:])
        if self._data.count(separator, offset) == lines * (width - 1):
            return np.full(lines, width)
        text = np.frombuffer(self._data, np.uint8, offset=offset)
        ends = np.append(np.flatnonzero(text == ord("\n")), len(text))[:lines]
        return np.diff(np.flatnonzero(text == separator[0]).searchsorted(ends), prepend=0) + 1

    def _read(
        self, offset: int, width: int, labels: Sequence[int], mark: str | None
    ) -> pd.DataFrame:
        # pandas insists on finding the widest row first, so it is given a header that wide.
        header = self._separator.join(map(str, range(width))).encode() + b"\n"
        as_text = {} if mark else dict.fromkeys(range(width), object)
        # In a long table NA may be a ticker, so the label columns keep their text.
        numeric = (column for column in range(width) if column not in labels)
        missing = dict.fromkeys(numeric, MISSING_SPELLINGS) if width < 100 else MISSING_SPELLINGS
        frame = pd.read_csv(
            io.BytesIO(b"".join([header, memoryview(self._data)[offset:]])),
            sep=r"\s+" if self._separator == " " else self._separator,
            header=0,
            names=range(width),
            dtype=as_text | dict.fromkeys(labels, "category"),
            decimal=mark or ".",
            na_values=missing,
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
        for column in labels:
            if frame[column].hasnans:
                frame[column] = frame[column].astype(object).fillna("").astype("category")
        return frame

    def check_cells(self, cells: Cells, rows: Array, width: int) -> None:
        widths = self._widths[rows]
        # Exports may drop empty cells from the ends of a run of rows. One short row is damage.
        beside = np.pad(widths, 1, constant_values=-1)
        alone = (beside[:-2] != widths) & (beside[2:] != widths)
        short = (widths < width) & (alone | (self._separator == " "))
        header_width = max([width, *self._head_widths[max(cells.start - 1, 0) : cells.start]])
        spilt = ~np.isnan(cells.values[header_width:, rows]).all(axis=0)
        for wrong in (short, spilt):
            if wrong.any():
                at = int(wrong.argmax())
                cause = "Mend that row; a missing value is an empty cell or NA"
                if wrong is spilt:
                    cause = f'A number with "{self._separator}" in it must be in quotes'
                elif at == len(widths) - 1:
                    cause = "The file looks truncated; download or export it again"
                raise DataError(
                    f"{self.source}, row {cells.start + rows[at] + 1} has {widths[at]} cells "
                    f"where the header has {width}. {cause}."
                )


def _find_separator(lines: list[str]) -> str:
    from clevercsv import Detector

    # Titles and notes mislead the detector, so it sees the lines that are richest in digits.
    richest = sorted(lines, key=lambda line: -sum(map(str.isdigit, line[:300])))[:8]
    most = sum(map(str.isdigit, richest[0][:300]))
    sample = [
        line.strip(" \n") if len(line) < 600 else _first_cells(line)
        for line in richest
        if 2 * sum(map(str.isdigit, line[:300])) >= most
    ]
    text = re.sub(r" *([,;\t|]) +| +", lambda m: m[1] or " ", "\n".join(sample))
    # A sign that splits every line is a separator before a comma or a space is.
    present = [mark for mark in _SEPARATORS if all(mark in line for line in text.split("\n"))]
    candidates = [mark for mark in present if mark not in ", "] or present or list(_SEPARATORS)
    dialect = Detector().detect(text + "\n", delimiters=candidates)
    return str((dialect and dialect.delimiter) or candidates[0])


def _first_cells(line: str) -> str:
    """The start of a very wide line, cut outside quotes."""
    cut = re.match(r'(?:"[^"]*"|[^"]){0,300}', line)
    return cut[0] if cut else ""


def _rejoin_headings(row: list[str]) -> list[str]:
    """Undo the split of the two-word headings that price tables have."""
    joined = re.sub(
        r"(?i)\b(adj\.?|adjusted|stock|capital)\n(close|splits|gains)", r"\1 \2", "\n".join(row)
    )
    return joined.split("\n") if row else []
