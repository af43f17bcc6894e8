"""The body of a text file, which pandas reads a block at a time, on several cores."""

import codecs
import io
import os
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

import numpy as np
import pandas as pd

from marketmodel.arrays import Array
from marketmodel.sources.reader import separators
from marketmodel.sources.reader.body import Body, Labels, Request
from marketmodel.sources.reader.numbers import is_number
from marketmodel.sources.reader.vocabulary import MISSING_SPELLINGS

_BLOCK_BYTES = 8_000_000
_LONGEST_CELL = 1000  # Lines.
_MOST_THREADS = 4
_WIDE = 100  # Columns of numbers. A long table has fewer.


@dataclass(frozen=True)
class BlockReader:
    request: Request
    width: int
    separator: str
    mark: str | None
    coded: Sequence[int]
    """Labels that look like numbers. pandas finds other text faster than it is told of it."""

    def read(self, file: IO[Any]) -> Body:
        blocks = _blocks(file)
        first = next(blocks).removeprefix(codecs.BOM_UTF8)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            if self.request.is_sample or len(first) < _BLOCK_BYTES // 2:
                return self._block(first)
            threads, pieces = min(os.cpu_count() or 1, _MOST_THREADS), []
            with ThreadPoolExecutor(threads) as pool:
                waiting: deque[Future[Body]] = deque()
                for block in chain([first], filter(None, blocks)):
                    waiting.append(pool.submit(self._block, block))
                    if len(waiting) > threads:
                        pieces.append(waiting.popleft().result())
                return Body.chained(pieces + [future.result() for future in waiting])

    def _block(self, block: bytes) -> Body:
        labels, columns, width = self.request.labels, self.request.columns, self.width
        numeric = [c for c in range(width) if c not in labels] if columns is None else columns
        widths = separators.count_cells(block, self.separator)
        if is_ragged := widths is None or widths.max(initial=0) > width:
            # Past the known columns, a remark or an empty cell does no harm.
            rows = separators.split(io.StringIO(block.decode(), newline=None), self.separator)
            spilt = ((len(row), any(map(is_number, row[width:]))) for row in rows)
            widths = np.array([n if is_spilt else min(n, width) for n, is_spilt in spilt], int)
        assert widths is not None
        is_wide = len(numeric) >= _WIDE
        if is_wide and not is_ragged and columns is None and (body := self._stacked(block, widths)):
            return body
        missing = [*MISSING_SPELLINGS, *self.request.missing]

        def read(as_text: Sequence[int]) -> pd.DataFrame:
            return self._parse(
                # Under a header of full width, pandas takes rows of any width.
                self.separator.join(["_"] * width).encode() + b"\n" + block,
                header=0,
                names=list(range(width)),
                usecols=sorted({*labels, *numeric}) if is_ragged or columns is not None else None,
                dtype=dict.fromkeys(as_text if self.mark else range(width), object) or None,
                # In a long table NA may be a ticker, so the label columns keep their text.
                na_values=missing if is_wide else dict.fromkeys(numeric, missing),
                skipinitialspace=b'"' in block and b' "' in block,  # It halves the speed.
            )

        frame = read(self.coded)
        if any(pd.api.types.infer_dtype(frame[column]) != "string" for column in labels):
            frame = read(labels)
        if len(frame) != len(widths):
            raise pd.errors.ParserError("its rows cannot be told apart")
        return Body.of(frame, labels, widths)

    def _stacked(self, block: bytes, widths: Array) -> Body | None:
        """Dates and then plain numbers, read as one column: pandas has a cost for each it reads."""
        if list(self.request.labels) != [0] or not self.mark or set(widths) != {self.width}:
            return None
        separator = self.separator.encode()
        stamps, _, rests = zip(
            *(line.partition(separator) for line in block.splitlines()), strict=True
        )
        cells = b"\n".join([*rests, b""]).replace(separator, b"\n")
        if b'"' in cells:
            return None
        try:
            column = self._parse(cells, names=[0], dtype=float, na_values=MISSING_SPELLINGS)[0]
            values = column.to_numpy().reshape(len(widths), self.width - 1).T.copy()
        except ValueError:
            return None
        labels = Labels.of(np.array([stamp.decode().strip(' "') for stamp in stamps], object))
        return Body({0: labels}, list(range(1, self.width)), values, {}, widths)

    def _parse(self, text: bytes, **options: Any) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(text),
            sep=r"\s+" if self.separator == " " else self.separator,
            decimal=self.mark or ".",
            index_col=False,
            keep_default_na=False,
            skip_blank_lines=False,
            **options,
        )


def _blocks(file: IO[Any]) -> Iterator[bytes]:
    """Whole rows, in UTF-8. The last block is empty."""

    def encoded(part: str | bytes) -> bytes:
        return part.encode() if isinstance(part, str) else part

    while block := encoded(file.read(_BLOCK_BYTES) + file.readline()):
        parts, is_open = [block], separators.ends_in_quotes(block)
        while is_open and len(parts) < _LONGEST_CELL and (line := encoded(file.readline())):
            parts.append(line)
            is_open ^= separators.ends_in_quotes(line)
        yield b"".join(parts)
    yield b""
