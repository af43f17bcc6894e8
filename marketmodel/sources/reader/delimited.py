"""Text with separators. pandas reads the body; only the first rows are read cell by cell."""

import csv
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from marketmodel.arrays import Array
from marketmodel.errors import DataError
from marketmodel.sources.reader import numbers
from marketmodel.sources.reader.cells import Cells
from marketmodel.sources.reader.grid import (
    HEAD_ROWS,
    MAX_CELLS,
    MAX_ROWS,
    Grid,
    check_size,
    padded,
    with_labels,
)
from marketmodel.sources.reader.vocabulary import MISSING_SPELLINGS

_SEPARATORS = (",", ";", "\t", "|", " ")
_HEAD_CHARACTERS = 150_000
_FEWEST_HEAD_ROWS = 12
_LONGEST_LINE = 20_000_000
_NARROW = 100  # Columns. Only a narrow table is faster read in pieces, or can be a long one.


class Delimited(Grid):
    def __init__(self, path: Path, encoding: str | None) -> None:
        self.source, self._path, self._encoding = path.name, path, encoding
        lines = self._head_lines() if encoding else []
        opening = "".join(lines)[:5000]
        if not encoding or "\0" in opening:
            raise DataError(
                f"{self.source} is binary: it has NUL bytes, or is not text in UTF-8, UTF-16 or "
                "Windows-1252. Save it as CSV or xlsx."
            )
        if not opening.strip():
            raise DataError(f"{self.source} is empty. Download or export it again.")
        if re.match(r"\s*(<[!?]|<(html|head|body|table|div|h1)\b|\{\s*\")", opening, re.I):
            raise DataError(
                f"{self.source} holds HTML, XML or JSON, not a table; it may be a web site's "
                "error page. Download it again, or save it as CSV or xlsx."
            )
        check_size(self.source, 1, max(line.count(mark) for line in lines for mark in ",;\t|") + 1)
        self._separator = _find_separator(lines)
        self._has_quotes = any('"' in line for line in lines)
        with self._explained():
            rows = [[cell.strip() for cell in row] for row in self._rows(lines)]
        if self._separator == " ":
            rows = [_rejoin_headings(row) for row in rows]
        self._head_widths = [len(row) for row in rows]
        self.head = padded(rows)
        # A row takes two bytes at the least, so a smaller file cannot be over a limit.
        if (size := path.stat().st_size) > 2 * MAX_ROWS or size * len(self.head[0]) > 2 * MAX_CELLS:
            with path.open("rb") as file:
                count = sum(part.count(b"\n") for part in iter(lambda: file.read(1 << 20), b""))
            check_size(self.source, count, len(self.head[0]))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise DataError(f"{self.source} mixes text encodings. Save it as UTF-8.") from None
        except (pd.errors.ParserError, csv.Error) as error:
            raise DataError(
                f"{self.source} is cut short, or has a stray quote ({str(error).strip()}). "
                "Download or export it again."
            ) from None

    def _open(self) -> TextIO:
        return self._path.open(encoding=self._encoding)

    def _head_lines(self) -> list[str]:
        lines: list[str] = []
        characters = 0
        with self._explained(), self._open() as file:
            while len(lines) < (HEAD_ROWS if characters < _HEAD_CHARACTERS else _FEWEST_HEAD_ROWS):
                if not (line := file.readline(_LONGEST_LINE)):
                    break
                lines.append(line)
                characters += len(line)
            self._has_lone_returns = "\r" in np.atleast_1d(file.newlines or "")
        return lines

    def _rows(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self._separator == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True)

    @cached_property
    def _widths(self) -> Array:
        """How many cells each row has. This takes a pass of its own, so it is done only in need."""
        with self._explained(), self._open() as file:
            if self._has_quotes or self._separator == " ":
                return np.fromiter(map(len, self._rows(file)), int)
            return np.fromiter((line.count(self._separator) + 1 for line in file), int)

    def body(
        self, start: int, labels: Sequence[int], mark: str | None
    ) -> tuple[pd.DataFrame, str | None]:
        mark = mark or numbers.evident_mark(
            cell
            for row in self.head[start : start + 30]
            for column, cell in enumerate(row[:20])
            if column not in labels
        )
        if mark is None and self._separator == "," and not self._has_quotes:
            mark = "."
        width = len(self.head[0])
        # pandas finds text much faster than it is told of it, but would take 0700 for 700.
        coded = [
            c for c in labels if any(numbers.is_number(row[c]) for row in self.head[start:][:3])
        ]
        with self._explained():
            try:
                frame = self._read(start, width, labels, coded, mark)
            except pd.errors.ParserError as error:
                if "read(nbytes)" in str(error):  # This is how pandas reports a Ctrl-C.
                    raise KeyboardInterrupt from None
                # Perhaps a row is wider than the first ones.
                check_size(self.source, len(self._widths), width := self._widths.max())
                frame = self._read(start, width, labels, coded, mark)
            if any(frame[column].dtype != "str" for column in labels):
                frame = self._read(start, width, labels, labels, mark)
        return with_labels(frame, labels), mark

    def _read(
        self, start: int, width: int, labels: Sequence[int], coded: Sequence[int], mark: str | None
    ) -> pd.DataFrame:
        as_text: dict[int, Any] = {} if mark else dict.fromkeys(range(width), object)
        # In a long table NA may be a ticker, so the label columns keep their text.
        numeric = (column for column in range(width) if column not in labels)
        narrow = width < _NARROW
        missing = dict.fromkeys(numeric, MISSING_SPELLINGS) if narrow else MISSING_SPELLINGS
        # Given a path, pandas uses several cores, but miscounts rows with quotes or lone CRs.
        by_path = narrow and not (self._has_quotes or self._has_lone_returns)
        quiet = warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning)
        with quiet, self._open() as file:
            list(islice(self._rows(iter(file.readline, "")), start))
            return pd.read_csv(
                self._path.absolute() if by_path else file,
                encoding=self._encoding,
                compression=None,
                sep=r"\s+" if self._separator == " " else self._separator,
                skiprows=start if by_path else 0,
                header=None,
                names=list(range(width)),
                dtype=as_text | dict.fromkeys(labels if not mark else coded, "str") or None,
                decimal=mark or ".",
                na_values=missing,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=narrow,
            )

    def check_cells(self, cells: Cells, rows: Array, width: int) -> None:
        def refuse(wrong: Array, advice: str) -> None:
            if wrong.any():
                row = cells.start + rows[wrong.argmax()]
                raise DataError(
                    f"{self.source}, row {row + 1} has {self._widths[row]} cells where the header "
                    f"has {width}. {advice}."
                )

        header_width = max([width, *self._head_widths[max(cells.start - 1, 0) : cells.start]])
        if len(cells.values) > header_width:
            spilt = ~np.all(np.isnan(cells.values[header_width:, rows]), axis=0)
            refuse(spilt, f'A number with "{self._separator}" in it must be in quotes')
        if np.isnan(cells.values[width - 1]).any():  # As it would be in any short row.
            widths = self._widths[cells.start + rows]
            # Exports may drop empty cells from the ends of a run of rows. One short row is damage.
            beside = np.pad(widths, 1, constant_values=-1)
            alone = (beside[:-2] != widths) & (beside[2:] != widths)
            short = (widths < width) & (alone | (self._separator == " "))
            refuse(short & (rows < rows[-1]), "Mend it; a missing value is an empty cell or NA")
            refuse(short, "The file looks truncated; download or export it again")


def _find_separator(lines: list[str]) -> str:
    from clevercsv import Detector

    # Titles and notes mislead the detector, so it sees the lines that are richest in digits.
    digits = [sum(map(str.isdigit, line[:300])) for line in lines]
    rich = [number for number, count in enumerate(digits) if 2 * count >= max(digits)]
    sample = [lines[number].strip(" \n") for number in sorted(rich, key=digits.__getitem__)[-8:]]
    # Nor does it see quoted text, times of day, padding, or more than the start of a wide line.
    sample = [re.sub(r'"[^"]*"| \d\d?:\d\d(:\d\d)?( [AP]M)?', "1", line)[:300] for line in sample]
    text = re.sub(r" *([,;\t|]) +| +", lambda m: m[1] or " ", "\n".join(sample))
    # A sign that splits every line is a separator before a comma or a space is.
    present = [mark for mark in _SEPARATORS if all(mark in line for line in text.split("\n"))]
    header = lines[max(rich[0] - 1, 0)]
    if present == [",", " "]:  # Either may be part of the values, but only one splits the header.
        present = [mark for mark in present if mark in header][:1] or present
    candidates = [mark for mark in present if mark not in ", "] or present or list(_SEPARATORS)
    dialect = Detector().detect(text + "\n", delimiters=candidates)
    return str((dialect and dialect.delimiter) or candidates[0])


def _rejoin_headings(row: list[str]) -> list[str]:
    """Undo the split of the two-word headings that price tables have."""
    joined = re.sub(
        r"(?i)\b(adj\.?|adjusted|stock|capital)\n(close|splits|gains)", r"\1 \2", "\n".join(row)
    )
    return joined.split("\n") if row else []
