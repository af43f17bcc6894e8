"""Workbooks and Parquet files, whose cells come with their types."""

import io
import re
import zipfile
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from marketmodel.errors import ConfigError, DataError
from marketmodel.sources.reader.grid import (
    HEAD_ROWS,
    MAX_UNPACKED_BYTES,
    Grid,
    as_text,
    check_size,
    padded,
    with_labels,
)
from marketmodel.text import listing

_MAX_SHEET_CELLS = 50_000_000


class Typed(Grid):
    def __init__(self, source: str, headings: list[list[Any]], cells: pd.DataFrame) -> None:
        self.source, self._heading_rows = source, len(headings)
        self._cells = cells.set_axis(range(cells.shape[1]), axis=1)
        shown = max(12, min(HEAD_ROWS, 20_000 // max(cells.shape[1], 1)))
        rows = headings + cells.head(shown).to_numpy(object).tolist()
        self.head = padded([[as_text(cell) for cell in row] for row in rows])

    def body(
        self, start: int, labels: Sequence[int], mark: str | None
    ) -> tuple[pd.DataFrame, str | None]:
        frame = self._cells.iloc[max(start - self._heading_rows, 0) :].reset_index(drop=True)
        return with_labels(frame.infer_objects(), labels), mark


def sheets(source: str, data: bytes, wanted: str | None) -> dict[str, Grid]:
    """The wanted sheet, or else every visible one."""
    import python_calamine as calamine

    try:
        if data.startswith(b"PK"):
            _check_unpacked_size(source, data)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [
            s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible
        ]
        if wanted is not None:
            names = [
                name for name in book.sheet_names if name.casefold().strip() == wanted.casefold()
            ]
            if not names:
                raise ConfigError(
                    f'{source} has no sheet "{wanted}". Set sheet to one of: '
                    f"{listing(book.sheet_names, 20, 'or')}."
                )
        grids: dict[str, Grid] = {}
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            check_size(source, sheet.total_height, sheet.total_width, _MAX_SHEET_CELLS)
            cells = np.array(sheet.to_python(skip_empty_area=False), object, ndmin=2)
            cells[cells == ""] = np.nan
            grids[name] = Typed(f"{source}, sheet {name}", [], pd.DataFrame(cells, dtype=object))
        return grids
    except (calamine.CalamineError, zipfile.BadZipFile, OSError, RuntimeError) as error:
        raise DataError(
            f"{source} is not a workbook that can be opened ({error}). It may be truncated, "
            "password-protected or a zip archive. Save it again as xlsx or CSV."
        ) from None


def _check_unpacked_size(source: str, data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(part.file_size for part in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            raise DataError(
                f"{source} unpacks to {size / 1e6:,.0f} MB, over the limit of "
                f"{MAX_UNPACKED_BYTES / 1e6:,.0f} MB. Save it as CSV or Parquet."
            )
        # One stray cell far from the data would have the whole rectangle laid out in memory.
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as part:
                    extent = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
                if extent:
                    columns = reduce(lambda total, letter: total * 26 + letter - 64, extent[1], 0)
                    check_size(source, int(extent[2]), columns, _MAX_SHEET_CELLS)


def parquet(path: Path) -> Grid:
    source = path.name
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise DataError(f"{source} is Parquet, which needs pyarrow: pip install pyarrow") from None
    try:
        file = pyarrow.parquet.ParquetFile(path)
        check_size(source, file.metadata.num_rows, file.metadata.num_columns)
        return _from_frame(source, file.read().to_pandas())
    except (pyarrow.ArrowException, OSError) as error:
        raise DataError(f"{source} is damaged or truncated ({error}). Export it again.") from None


def _from_frame(source: str, frame: pd.DataFrame) -> Grid:
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    headings = [list(frame.columns.get_level_values(i)) for i in range(frame.columns.nlevels)]
    return Typed(source, headings, frame)
