"""Text with separators.

The first rows are read cell by cell. pandas reads the body, a block at a time, on several cores.
"""

import codecs
import csv
import io
import os
import re
import warnings
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from statistics import mode
from typing import IO, Any, TextIO

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array
from marketmodel.core.text import encoding_of
from marketmodel.data.reader import dates
from marketmodel.data.reader.content import Content, of_text
from marketmodel.data.reader.numbers import evident_mark, is_number
from marketmodel.data.reader.sheet import (
    ALL,
    HEAD_ROWS,
    Body,
    FrameSheet,
    Labels,
    Request,
    Rows,
    Sheet,
    check_size,
    padded,
    without,
)
from marketmodel.data.reader.vocabulary import MISSING_SPELLINGS
from marketmodel.errors import DataError

_HEAD_CHARACTERS = 150_000
_FEWEST_HEAD_ROWS = 12
_LONGEST_LINE = 20_000_000
_LARGE_BYTES = 20_000_000
_UTF_8 = "utf-8-sig"
_SEPARATORS = (";", "\t", "|", ",")  # A comma may be a decimal mark, so it comes last.
_WHOLLY_QUOTED = re.compile(r'^"((?:[^"\n]|"")*)"[,;\t]*$', re.MULTILINE)
_STRETCH = 1 << 18  # Bytes. Larger buffers cost more to allocate than to parse.
_BLOCK = 16  # Stretches. So few that the next block reuses the memory.
_SAMPLE = 32  # Stretches.
_THINNED_BLOCK = 128  # Stretches, where most columns are dropped.
_LONGEST_CELL = 1000  # Lines.
_MOST_THREADS = 4
_WIDE = 100  # Columns of numbers. A long table has fewer.


class Delimited(Sheet):
    @classmethod
    def of(cls, content: Content, encoding: str | None, separator: str | None) -> "Delimited":
        if encoding and codecs.lookup(encoding).name == "utf-8":
            encoding = _UTF_8
        if not (encoding := encoding or encoding_of(content.encoding_sample)):
            raise _not_text(content.name)
        sheet = cls(content, encoding, separator)
        if _are_wholly_quoted(sheet._lines):
            with sheet._open() as file:
                text = _WHOLLY_QUOTED.sub(lambda line: line[1].replace('""', '"'), file.read())
            sheet = cls(of_text(content.name, text), _UTF_8, separator)
        if encoding != _UTF_8:
            sheet.keys["encoding"] = encoding
        return sheet

    def __init__(self, content: Content, encoding: str, separator: str | None) -> None:
        self.source, self._content, self._encoding = content.name, content, encoding
        self._lines = lines = self._head_lines()
        opening = "".join(lines)[:5000]
        if "\0" in opening:
            raise _not_text(self.source)
        if not opening.strip():
            raise DataError(f"{self.source} is empty. Download or export it again.")
        if re.match(r"\s*(<[!?]|<(html|head|body|table|div|h1)\b|[\[{]+\s*\")", opening, re.I):
            raise DataError(
                f"{self.source} holds HTML, XML or JSON, not a table; it may be a web site's "
                "error page. Download it again, or save it as CSV or xlsx."
            )
        check_size(self.source, 1, max(line.count(mark) for line in lines for mark in ",;\t|") + 1)
        self._stated = separator
        self._separator = separator or _likeliest_separator(lines)
        self._has_quotes = any('"' in line for line in lines)
        with self._explained():
            rows = list(self._cells(lines))
        self.head = padded(_aligned(rows) if self._separator == " " else rows)
        self.keys = {} if self._separator == "," else {"separator": self._separator}
        self.is_large = content.size > _LARGE_BYTES

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise DataError(
                f"{self.source} is not all in the encoding {self._encoding.removesuffix('-sig')}. "
                "Set encoding to the one it has, or save it as UTF-8."
            ) from None
        except (pd.errors.ParserError, csv.Error) as error:
            if "read(nbytes)" in str(error):  # This is how pandas reports a Ctrl-C.
                raise KeyboardInterrupt from None
            raise DataError(
                f"{self.source} is cut short, or has a stray quote ({str(error).strip()}). "
                "Download or export it again."
            ) from None

    @contextmanager
    def _open(self, start: int = 0) -> Iterator[TextIO]:
        with self._explained(), io.TextIOWrapper(self._content.open(), self._encoding) as file:
            if start:
                list(islice(_split(iter(file.readline, ""), self._separator), start))
            yield file

    def _head_lines(self) -> list[str]:
        lines: list[str] = []
        characters = 0
        with self._open() as file:
            while len(lines) < (HEAD_ROWS if characters < _HEAD_CHARACTERS else _FEWEST_HEAD_ROWS):
                if not (line := file.readline(_LONGEST_LINE)):
                    break
                lines.append(line)
                characters += len(line)
            self._has_lone_returns = "\r" in np.atleast_1d(file.newlines or "")
        return lines

    def rows(self) -> Iterator[list[str]]:
        with self._open() as file:
            yield from self._cells(file)

    def _cells(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return ([cell.strip() for cell in row] for row in _split(lines, self._separator))

    def _cut(self, rows: slice, columns: slice, emptied: Collection[int]) -> Sheet:
        with self._open(rows.start) as file:
            lines = file.readlines()
            reader = _split(lines, self._separator)
            kept = islice(reader, rows.stop and rows.stop - rows.start)
            if columns == ALL and not emptied:
                list(kept)
                text, separator = "".join(lines[: reader.line_num]), self._stated
            else:
                written, separator = io.StringIO(), self._separator.replace(" ", "\t")
                writer = csv.writer(written, delimiter=separator, lineterminator="\n")
                writer.writerows(without(row, emptied)[columns] for row in kept)
                text = written.getvalue()
        if not re.search(r"\w", text):
            return FrameSheet(self.source, [], pd.DataFrame())
        part = Delimited(of_text(self.source, text), _UTF_8, separator)
        if separator != self._stated:
            part.keys = dict(self.keys)
        return part

    def likely_mark(self, request: Request) -> str | None:
        if self._separator == "," and not self._has_quotes:
            return "."
        return evident_mark(
            cell
            for row in self.head[request.start :][:30]
            for column, cell in enumerate(row[:100])
            if column not in request.labels
        )

    def body(self, request: Request, mark: str | None) -> Body:
        if not request.is_sample:
            count = self.width if request.columns is None else len(request.columns)
            check_size(self.source, self._content.lines, count)
        rows, row_count = self.head[request.start :][:3], self._content.lines - request.start
        coded = [c for c in request.labels if any(is_number(row[c]) for row in rows)]
        is_dated = any(dates.is_date(row[0]) for row in rows)
        reader = _BlockReader(request, self.width, self._separator, mark, coded, is_dated)
        with self._open(request.start) as text, self._content.open() as raw:
            if self._encoding != _UTF_8 or self._has_lone_returns:
                return reader.read(text, row_count)
            above = _split(self._lines, self._separator)  # No need to decode the rest.
            list(islice(above, request.start))
            list(islice(raw, above.line_num))
            return reader.read(raw, row_count)


def _not_text(source: str) -> DataError:
    return DataError(
        f"{source} is binary, or is not text in UTF-8, UTF-16 or Windows-1252. Set encoding, "
        'such as "gbk" or "shift_jis", or save it as CSV or xlsx.'
    )


@dataclass(frozen=True)
class _BlockReader:
    """Reads a body in stretches of whole rows, of which pandas gets a block at a time."""

    request: Request
    width: int
    separator: str
    mark: str | None
    coded: Sequence[int]
    """Labels that look like numbers. pandas would drop their leading zeros."""
    is_dated: bool
    """The first column holds dates, not names."""

    def read(self, file: IO[Any], likely_rows: int) -> Body:
        stretches, size = _stretches(file), _BLOCK
        if self.request.is_sample:
            size = _SAMPLE
        elif self.request.columns is not None:
            size = _THINNED_BLOCK
        blocks = iter(lambda: list(islice(stretches, size)), [])
        first = next(blocks, [])
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            if self.request.is_sample or len(first) < size:
                return self._block(first)
            return Body.chained(self._on_threads(chain([first], blocks)), likely_rows)

    def _on_threads(self, blocks: Iterable[list[bytes]]) -> Iterator[Body]:
        threads = min(os.cpu_count() or 1, _MOST_THREADS)
        with ThreadPoolExecutor(threads) as pool:
            waiting: deque[Future[Body]] = deque()
            for block in blocks:
                waiting.append(pool.submit(self._block, block))
                if len(waiting) > threads:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)

    def _widths(self, stretch: bytes) -> Array:
        widths = count_cells(stretch, self.separator)
        if widths is not None and widths.max() <= self.width:
            return widths
        # Past the known columns, a remark or an empty cell does no harm.
        rows = _split(io.StringIO(stretch.decode(), newline=None), self.separator)
        spilt = ((len(row), any(map(is_number, row[self.width :]))) for row in rows)
        return np.array([n if is_spilt else min(n, self.width) for n, is_spilt in spilt], np.int32)

    def _block(self, block: list[bytes]) -> Body:
        labels, columns, width = self.request.labels, self.request.columns, self.width
        numeric = [c for c in range(width) if c not in labels] if columns is None else columns
        widths = np.concatenate([np.zeros(0, np.int32), *map(self._widths, block)])
        is_wide = len(numeric) >= _WIDE and list(labels) == [0] and self.is_dated
        if is_wide and columns is None and (body := self._as_one_column(block, widths)):
            return body
        missing = [*MISSING_SPELLINGS, *self.request.missing]
        kinds = dict.fromkeys(labels if self.mark else range(width), "object")

        def read(categorical: list[int]) -> pd.DataFrame:
            return self._parse(
                # Under a header of full width, and with usecols, pandas takes rows of any width.
                [self.separator.join(["_"] * width).encode() + b"\n", *block],
                header=0,
                names=list(range(width)),
                usecols=sorted({*labels, *numeric}),
                dtype=kinds | dict.fromkeys(categorical, "category") or None,
                low_memory=columns is not None,  # It is faster only where columns are dropped.
                # In a long table NA may be a ticker, so the label columns keep their text.
                na_values=missing if is_wide else dict.fromkeys(numeric, missing),
                # Only a quote needs it, and it halves the speed.
                skipinitialspace=any(b'"' in text and b' "' in text for text in block),
            )

        # Categories are faster than text only in a large block that pandas reads in one piece.
        is_worth_it = self.mark and len(block) > 1 and columns is None
        categorical = [c for c in labels if c not in self.coded] if is_worth_it else []
        frame = read(categorical)
        if any(frame[c].dtype.categories.inferred_type != "string" for c in categorical):
            frame = read([])
        if len(frame) != len(widths):
            raise pd.errors.ParserError("its rows cannot be told apart")
        return Body.of(frame, labels, widths)

    def _as_one_column(self, block: list[bytes], widths: Array) -> Body | None:
        """Dates and then plain numbers, read as one column: pandas has a cost for each it reads."""
        if not self.mark or (widths != self.width).any():
            return None
        separator = self.separator.encode()
        stamps: list[str] = []

        def numbers(stretches: list[bytes]) -> Array:
            lines = [line.partition(separator) for text in stretches for line in io.BytesIO(text)]
            stamps.extend(stamp.decode().strip(' "') for stamp, _, _ in lines)
            cells = b"".join(rest for _, _, rest in lines)
            if b'"' in cells:
                raise ValueError
            cells = _replaced(cells, separator, b"\n")
            column = self._parse([cells], names=[0], dtype=float, na_values=MISSING_SPELLINGS)[0]
            return np.asarray(column).reshape(len(lines), self.width - 1)

        try:  # A few stretches at a time, since pandas takes some 50 bytes for each cell.
            values = np.vstack([numbers(block[at : at + 4]) for at in range(0, len(block), 4)]).T
        except ValueError:
            return None
        labels = {0: Labels.of(np.array(stamps, object))}
        return Body(labels, list(range(1, self.width)), np.ascontiguousarray(values), {}, widths)

    def _parse(self, parts: Iterable[bytes], **options: Any) -> pd.DataFrame:
        return pd.read_csv(
            io.BufferedReader(_Parts(parts)),
            sep=r"\s+" if self.separator == " " else self.separator,
            decimal=self.mark or ".",
            index_col=False,
            keep_default_na=False,
            skip_blank_lines=False,
            **options,
        )


class _Parts(io.RawIOBase):
    """Several strings of bytes as one file, without joining them."""

    def __init__(self, parts: Iterable[bytes]) -> None:
        self._parts, self._rest = iter(parts), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._parts, b""))
        count = min(len(buffer), len(rest))
        buffer[:count], self._rest = rest[:count], rest[count:]
        return count


def _stretches(file: IO[Any]) -> Iterator[bytes]:
    """Whole rows, in UTF-8."""

    def encoded(part: str | bytes) -> bytes:
        return part.encode() if isinstance(part, str) else part

    while text := encoded(file.read(_STRETCH) + file.readline()).removeprefix(codecs.BOM_UTF8):
        parts, is_open = [text], _ends_in_quotes(text)
        while is_open and len(parts) < _LONGEST_CELL and (line := encoded(file.readline())):
            parts.append(line)
            is_open ^= _ends_in_quotes(line)
        yield b"".join(parts)


def _data_lines(lines: list[str]) -> tuple[str, list[str]]:
    """The line above the data, and some lines of it: titles and notes have fewer digits."""
    digits = [sum(map(str.isdigit, line[:300])) for line in lines]
    rich = [number for number, count in enumerate(digits) if 2 * count >= max(digits)]
    richest = sorted(rich, key=digits.__getitem__)[-8:]
    first = next((number for number, below in pairwise(rich) if below == number + 1), rich[0])
    return lines[max(first - 1, 0)], [lines[number].strip(" \n") for number in richest]


def _likeliest_separator(lines: list[str]) -> str:
    """The sign that splits most lines of data, and the line above them into as many cells."""
    above, data = _data_lines(lines)
    header, *sample = (re.sub(r'"[^"]*"', "", line) for line in (above, *data))
    counts = {mark: mode(line.count(mark) for line in sample) for mark in _SEPARATORS}
    present = [m for m in _SEPARATORS if 2 * sum(m in line for line in sample) > len(sample)]
    spaced = all(re.search(r"\d +-?\d+,\d+( |$)", line) for line in sample)
    if present == [","] and spaced and "," not in header:  # Its commas are decimal marks.
        return " "
    if not present:
        return next((mark for mark in _SEPARATORS if mark in header and " " not in sample[0]), " ")
    return max(present, key=lambda mark: header.count(mark) == counts[mark])


def _are_wholly_quoted(lines: list[str]) -> bool:
    """As a spreadsheet saves lines that it did not split."""
    matches = [_WHOLLY_QUOTED.match(line) for line in _data_lines(lines)[1]]
    return 2 * sum(bool(m and re.search(r"[,;\t]", m[1])) for m in matches) > len(matches)


def _split(lines: Iterable[str], separator: str) -> Any:
    """A `csv` reader, which counts the lines that it has taken."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _replaced(text: bytes, old: bytes, new: bytes) -> bytes:
    """One character for another. `bytes.replace` is slower, and keeps other threads waiting."""
    characters = np.frombuffer(text, np.uint8)
    return bytes(characters ^ (characters == ord(old)) * np.uint8(ord(old) ^ ord(new)))


def _ends_in_quotes(text: bytes) -> bool:
    return b'"' in text and np.count_nonzero(np.frombuffer(text, np.uint8) == ord('"')) % 2 == 1


def count_cells(lines: bytes, separator: str) -> Array | None:
    """For each line. None if that takes a parser, as spaces do, or a quote that stays open."""
    characters = np.frombuffer(lines, np.uint8)
    marks, ends = characters == ord(separator), characters == ord("\n")
    ends[-1] = True
    if has_quotes := b'"' in lines:
        inside = np.logical_xor.accumulate(characters == ord('"'))
        marks &= ~inside
    if separator == " " or (has_quotes and (inside & ends).any()):
        return None
    starts = np.concatenate([[0], np.flatnonzero(ends)[:-1] + 1])
    return np.asarray(np.add.reduceat(marks.view(np.uint8), starts, dtype=np.int32) + 1)


def _aligned(rows: Rows) -> Rows:
    """Rows that were split at spaces, with their headings over the right columns."""
    two_words = re.compile(r"(?i)\b(adj\.?|adjusted|stock|capital)\n(close|splits|gains)")
    rows = [two_words.sub(r"\1 \2", "\n".join(row)).split("\n") if row else [] for row in rows]
    for row, below in pairwise(rows):
        # Spaces cannot show that the first column has no heading.
        is_dated = len(below) == len(row) + 1 > 2 and re.fullmatch(r"[\d/-]{6,10}", below[0])
        if is_dated and not re.match(r"(?i)\d|date", row[0]):
            row.insert(0, "")
    return rows
