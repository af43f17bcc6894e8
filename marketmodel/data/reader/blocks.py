"""The body of a text file, which pandas reads a block at a time, on several cores."""

import codecs
import io
import os
import warnings
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, Any

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array
from marketmodel.data.reader import separators
from marketmodel.data.reader.numbers import is_number
from marketmodel.data.reader.sheet import Body, Labels, Request
from marketmodel.data.reader.vocabulary import MISSING_SPELLINGS

_STRETCH = 1 << 18  # Bytes. Larger buffers cost more to allocate than to parse.
_BLOCK = 32  # Stretches.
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
    """Labels that look like numbers. pandas would drop their leading zeros."""
    is_dated: bool
    """The first column holds dates, not names."""

    def read(self, file: IO[Any], likely_rows: int) -> Body:
        stretches, size = _stretches(file), _BLOCK * (1 if self.request.columns is None else 4)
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
        widths = separators.count_cells(stretch, self.separator)
        if widths is not None and widths.max() <= self.width:
            return widths
        # Past the known columns, a remark or an empty cell does no harm.
        rows = separators.split(io.StringIO(stretch.decode(), newline=None), self.separator)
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
        # Categories cost more to set up, and are then counted off while other threads run.
        kinds = dict.fromkeys(labels if len(block) > 1 else (), "category")

        def read(as_text: Sequence[int]) -> pd.DataFrame:
            return self._parse(
                # Under a header of full width, and with usecols, pandas takes rows of any width.
                [self.separator.join(["_"] * width).encode() + b"\n", *block],
                header=0,
                names=list(range(width)),
                usecols=sorted({*labels, *numeric}),
                dtype=kinds | dict.fromkeys(as_text if self.mark else range(width), "object")
                or None,
                low_memory=columns is not None,  # It is faster only where columns are dropped.
                # In a long table NA may be a ticker, so the label columns keep their text.
                na_values=missing if is_wide else dict.fromkeys(numeric, missing),
                # Only a quote needs it, and it halves the speed.
                skipinitialspace=any(b'"' in text and b' "' in text for text in block),
            )

        frame = read(self.coded)
        label_cells = (
            getattr(frame[column].dtype, "categories", frame[column]) for column in labels
        )
        if any(pd.api.types.infer_dtype(texts) != "string" for texts in label_cells):
            frame = read(labels)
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
            cells = b"".join(rest.replace(separator, b"\n") for _, _, rest in lines)
            if b'"' in cells:
                raise ValueError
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
        parts, is_open = [text], separators.ends_in_quotes(text)
        while is_open and len(parts) < _LONGEST_CELL and (line := encoded(file.readline())):
            parts.append(line)
            is_open ^= separators.ends_in_quotes(line)
        yield b"".join(parts)
