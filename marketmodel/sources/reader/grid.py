"""A file's cells, whatever its format. Rows and columns are counted from 0."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from marketmodel.arrays import Array
from marketmodel.errors import DataError
from marketmodel.sources.reader.cells import Cells
from marketmodel.worker import in_background

MAX_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 50_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 400_000_000
HEAD_ROWS = 120


def check_size(source: str, rows: int, columns: int, most_cells: int = MAX_CELLS) -> None:
    sizes = (rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")
    for size, limit, what in (*sizes, (rows * columns, most_cells, "cells")):
        if size > limit:
            raise DataError(
                f"{source} spans {size:,} {what}, over the limit of {limit:,}. "
                "Split the file, or delete what is not data."
            )


class Grid(ABC):
    source: str
    head: list[list[str]]
    """The first rows as text, all of one length."""

    @abstractmethod
    def body(
        self, start: int, labels: Sequence[int], mark: str | None
    ) -> tuple[pd.DataFrame, str | None]:
        """The rows from `start` on, and the decimal mark if it is known by then.

        The `labels` columns are as `with_labels` makes them, with "" for empty. The others are
        numeric where that could be done in bulk.
        """

    def check_cells(self, cells: Cells, rows: Array, width: int) -> None:  # noqa: B027
        """Refuse data rows whose cells may have slid into other columns, as only text's can."""


def as_text(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(int(cell)) if float(cell).is_integer() else str(cell)
    return "" if cell is None or cell is pd.NaT or cell is pd.NA else str(cell).strip()


def with_labels(frame: pd.DataFrame, labels: Sequence[int]) -> pd.DataFrame:
    """Make these columns categories of text, in the order in which they first appear."""
    texts = {column: in_background(_categories, frame[column], len(frame)) for column in labels}
    for column, text in texts.items():
        frame[column] = pd.Series(text.result(), copy=False)
    return frame


def _categories(cells: pd.Series) -> pd.Categorical:
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    merged, texts = pd.factorize(np.array(list(map(as_text, distinct.tolist())), object))
    codes = codes if len(texts) == len(distinct) else merged[codes]
    return pd.Categorical.from_codes(codes, pd.Index(texts, object), validate=False)


def padded(rows: list[list[str]]) -> list[list[str]]:
    width = max(map(len, rows), default=0)
    return [row + [""] * (width - len(row)) for row in rows]
