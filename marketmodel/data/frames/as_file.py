"""A frame in the place of a file: read as that file would be, and saved as one for the replay."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from marketmodel.config.fields import Holds
from marketmodel.config.files import File
from marketmodel.config.keywords import settings
from marketmodel.core.arrays import Array
from marketmodel.data.frames import conversion
from marketmodel.data.frames.axes import (
    CallerIds,
    DatedFrame,
    by_date,
    date_axis,
    days_of,
    has_fields,
)
from marketmodel.data.prices import Panel
from marketmodel.data.reader.description import describe
from marketmodel.data.reader.panels import read_by
from marketmodel.data.reader.series import named
from marketmodel.data.reader.sheet import FrameSheet
from marketmodel.errors import DataError, MarketModelError


@dataclass(frozen=True)
class FrameTable:
    cells: pd.DataFrame
    """As a file would hold them. A copy, so that what is saved later is what was analysed."""
    entry: File
    panels: list[Panel]
    ids: CallerIds
    dated: DatedFrame | None
    """The caller's own dates, unless only the reader can find them."""
    column: str | None
    """The column of values that was read, of a long frame or of one series' fields."""

    @property
    def names(self) -> list[str]:
        return [name for panel in self.panels for name in panel.names]

    def axes(self, names: list[str]) -> tuple[pd.Index, pd.Index]:
        """What results call these series, and the caller's ids for them."""
        if self.column and not self.ids.values:  # One series, which only its heading names.
            return (pd.Index([self.column], name="stock"),) * 2
        return self.ids.axis(names), self.ids.of(names)

    @cached_property
    def _calendar(self) -> tuple[Array, pd.Index] | None:
        if self.dated is None or self.dated.days is None:
            return None
        rows = np.flatnonzero(~pd.Series(self.dated.days.view(np.int64), copy=False).duplicated())
        rows = rows[~np.isnat(self.dated.days[rows])]
        rows = rows[self.dated.days[rows].argsort()]
        return self.dated.days[rows], date_axis(self.dated.frame.index[rows])

    def dates(self, days: Array) -> pd.Index:
        """The caller's own label for each day: that of the frame's last row on or before it."""
        if self._calendar is None:
            return pd.DatetimeIndex(days, name="date")
        known, labels = self._calendar
        return labels[np.maximum(known.searchsorted(days, "right") - 1, 0)]


def saved_name(role: str) -> str:
    return f"given-{role}.csv"


def read_frame(
    data: Any, role: str, keys: Mapping[str, Any], call: str, default_holds: Holds = "prices"
) -> FrameTable:
    """`keys` are those of a file's entry, which a dict with a `frame` may add to.

    The frame holds `default_holds` if neither the keys nor a database's headings say otherwise.
    """
    if isinstance(data, Mapping) and conversion.is_table(data):
        keys, data = {**keys, **data, "frame": None}, data["frame"]
    keys = {key: value for key, value in keys.items() if value is not None} | {"path": role}
    frame = data.frame if isinstance(data, DatedFrame) else conversion.as_frame(data, role)
    dated = data if isinstance(data, DatedFrame) else None
    entry = settings(File, f"{call}: {role}", keys)
    if dated is None and frame.index.nlevels > 1:
        frame = (dated := by_date(frame, entry)).frame
    cells, located = _as_cells(frame, dated, entry)
    if dated is None:
        with suppress(MarketModelError):  # The reader allows for more, such as a row of totals.
            dated = by_date(frame, entry)

    headings_decide = default_holds != "prices" and "holds" not in keys
    entry = settings(
        File, f"{call}: {role}", located | keys | ({"holds": "returns"} if headings_decide else {})
    )
    headings = [list(cells.columns.get_level_values(i)) for i in range(cells.columns.nlevels)]
    try:
        description = describe(FrameSheet(role, headings, cells), entry)
    except MarketModelError as error:  # Without the reader's picture of a file's first rows.
        raise type(error)(str(error).partition("\n")[0]) from None
    layout = description.layout
    chosen = layout.headings[description.columns.chosen[0]]
    if headings_decide and chosen.field not in layout.database_columns:
        entry = entry.model_copy(update={"holds": default_holds})
    panels = named([read_by(description, entry, role)])

    pinned: dict[str, Any] = {"path": saved_name(role)}
    if panels[0].origins[0].is_stock:  # A replay states what the headings decided.
        pinned["holds"] = panels[0].holds
    if panels[0].names == (role,):
        pinned["name"] = role
    is_long = bool(layout.ids) and "date_row" not in description.sample.sheet.keys
    labels = frame.columns
    if is_long:
        labels = pd.Index(cells.iloc[:, layout.ids[0]].unique(), name=cells.columns[layout.ids[0]])
    aliases = {n: o.aliases for n, o in zip(panels[0].names, panels[0].origins, strict=True)}
    ids = CallerIds.among(labels, dict(aliases))
    dated = dated and dated._replace(frame=dated.frame.iloc[:, :0])
    column = chosen.text if is_long or panels[0].names == (role,) else None
    return FrameTable(cells, entry.model_copy(update=pinned), panels, ids, dated, column)


def _as_cells(
    frame: pd.DataFrame, dated: DatedFrame | None, entry: File
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The frame with its index as a column, and the keys that say where things are."""
    keys: dict[str, Any] = {"header_row": 1} if frame.columns.nlevels == 1 else {}
    if dated and dated.id_column:
        keys["id_column"] = dated.id_column
    # As text, a float32 would be read back as another number, and True as none.
    narrow = list(frame.iloc[:0].select_dtypes([np.float32, bool]))
    cells = frame.astype(dict.fromkeys(narrow, float)) if narrow else frame
    cells = cells.copy().reset_index(drop=True)

    index, first = frame.index, None
    if dated and dated.days is not None:
        heading, first = "date", dated.days
    elif isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        heading, first = "date", days_of(index, entry)
    elif index.nlevels > 1:
        raise DataError(
            f"{entry.path} is indexed by {index.nlevels} levels, and none holds dates. Give one "
            "of them dates, or give a column for each stock."
        )
    elif index.name or index.dtype.kind not in "iu" or days_of(index, entry) is not None:
        heading, first = index.name or "date", np.asarray(index)
    else:
        return cells, keys  # The index only numbers the rows.
    levels = list(map(frame.columns.get_level_values, range(frame.columns.nlevels)))
    # As in yfinance's files, the corner says which row of headings has the tickers.
    corner = tuple(heading if has_fields(level) else "Ticker" for level in levels)
    cells.insert(0, corner if len(levels) > 1 else heading, first, allow_duplicates=True)
    return cells, keys


def as_csv(cells: pd.DataFrame) -> bytes:
    """Each number has the digits that it takes to be read back as itself."""
    headings = cells.columns.to_frame().T
    parts = (
        part.to_csv(header=False, index=False, lineterminator="\n") for part in (headings, cells)
    )
    return "".join(parts).encode()
