"""Returns in any shape, as a row for each series."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from marketmodel.config.fields import Holds
from marketmodel.core.arrays import Array
from marketmodel.core.text import listing
from marketmodel.data.frames import conversion
from marketmodel.data.frames.as_file import FrameTable
from marketmodel.data.frames.axes import (
    ID_HEADINGS,
    SEARCHED_COLUMNS,
    DatedFrame,
    date_axis,
    has_fields,
    label_columns,
)
from marketmodel.data.frames.matching import Calendar, repeated_label
from marketmodel.data.naming import Spelling, aliases
from marketmodel.data.prepare import periods
from marketmodel.data.prepare.sampling import empty_broken
from marketmodel.data.prices import Origin
from marketmodel.data.reader.vocabulary import PERMANENT_ID, plain
from marketmodel.data.returns import Periods
from marketmodel.errors import DataError

_STAND_IN = np.datetime64("1900-01-01")  # The first day of periods that have no dates.


@dataclass(frozen=True)
class Wide:
    values: Array  # (m, n), in time order where there are dates
    axis: pd.Index
    """What each series is called in results."""
    ids: pd.Index
    """The caller's own ids. They differ from `axis` where a PERMNO goes by its ticker."""
    calendar: Calendar
    holds: Holds
    column: str | None = None
    aliases: dict[str, tuple[str, ...]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    origins: tuple[Origin, ...] = ()
    """Of all the series that were read, if the frame needed reading."""

    @cached_property
    def names(self) -> list[str]:
        return list(map(str, self.axis.tolist()))

    def rows(self, chosen: Array | list[int]) -> "Wide":
        return replace(
            self, values=self.values[chosen], axis=self.axis[chosen], ids=self.ids[chosen]
        )

    def rows_named(self, wanted: Iterable[Hashable], role: str) -> list[int]:
        return rows_named(Spelling(self.names, self.aliases), wanted, role)

    def on(self, calendar: Calendar) -> Array:
        """The values in another input's periods, with NaN where these have none."""
        if (columns := self.calendar.columns_for(calendar)) is None:
            return self.values
        return np.where(columns < 0, np.nan, self.values[:, columns])


def rows_named(spell: Spelling, wanted: Iterable[Hashable], role: str) -> list[int]:
    """Where the series that an argument names stand among `spell`'s names."""
    names, rows = list(spell.names), []
    for name in map(str, wanted):
        if spell(name) not in spell.names:
            raise DataError(f'{role} names "{name}", which is not in the data.{spell.hint(name)}')
        rows.append(names.index(spell(name)))
    return rows


def is_plain(rows: DatedFrame) -> bool:
    """Whether the frame is a column of numbers for each series, and so needs no reading."""
    frame = rows.frame
    if frame.index.nlevels > 1 and rows.days is None:
        return False
    if frame.columns.nlevels > 1 and any(map(has_fields, frame.columns.levels)):
        return False
    others = label_columns(frame)
    if rows.days is None:
        return not (others and frame.index.has_duplicates)
    first = frame.columns.to_flat_index().array[:SEARCHED_COLUMNS].tolist()
    return (
        frame.index.is_unique
        and not np.isnat(rows.days).any()
        and not any(plain(str(heading)) in PERMANENT_ID for heading in first)
        and not any(
            frame[h].dtype.kind not in "iub" or plain(str(h)) in ID_HEADINGS for h in others
        )
    )


def as_it_is(rows: DatedFrame, holds: Holds) -> Wide:
    """A plain frame, without a copy if its dates are in order."""
    frame, days = rows.frame, rows.days
    if frame.index.dtype.kind == "O" and frame.index.has_duplicates:
        raise DataError(repeated_label(frame.index))
    values, labels = conversion.values(frame), frame.index
    if days is not None and not (days[1:] > days[:-1]).all():
        order = labels.argsort() if _within_days(rows) else days.argsort(kind="stable")
        values, labels = values[:, order], labels[order]
        days = None if _within_days(rows) else days[order]
    ids = frame.columns.to_flat_index().rename(frame.columns.name or "stock")
    calendar = Calendar(labels if rows.days is None else date_axis(labels), days)
    return Wide(values, ids, ids, calendar, holds)


def _within_days(rows: DatedFrame) -> bool:
    """Whether there are several times on one day. Such rows are matched by label, not by date."""
    index = rows.frame.index
    if rows.days is None or (isinstance(index, pd.DatetimeIndex) and index.is_normalized):
        return False
    return bool(index.nunique() > len(pd.unique(rows.days[~np.isnat(rows.days)])))


def readable(rows: DatedFrame) -> tuple[DatedFrame, bool]:
    """The frame with a day for each period, as the reader needs, and whether the days are real."""
    if rows.frame.index.nlevels > 1 or (rows.days is not None and not _within_days(rows)):
        return rows, True
    return rows._replace(days=_STAND_IN + rows.frame.index.factorize(sort=True)[0]), False


def from_table(table: FrameTable, role: str, is_dated: bool) -> Wide:
    """What the reader made of a frame. A long one's market columns are not among its stocks."""
    panels = [p for p in table.panels if p.origins[0].is_stock or not table.column] or table.panels
    first, names = panels[0], [name for panel in panels for name in panel.names]
    for panel in panels:
        for why in panel.unreadable.values():
            raise DataError(why)
        for series, day, one, other in panel.clashes:
            (label,) = table.dates(np.array([day], "datetime64[D]"))
            advice = (
                "Keep one. If the rows are of several stocks, give each its id and its date"
                if role == "stock"
                else _ONE_MARKET
            )
            raise DataError(
                f"{role} has two values for {series} on {day if is_dated else label}: {one:g} "
                f"and {other:g}. {advice}."
            )
        if not np.array_equal(panel.dates, first.dates):
            raise DataError(f"{role} has several columns of dates. Keep one.")
    values = first.values if len(panels) == 1 else np.vstack([panel.values for panel in panels])
    origins = [origin for panel in panels for origin in panel.origins]
    if any(origin.halts for origin in origins):  # The return after a halt spans several periods.
        months = pd.Index(first.dates.astype("datetime64[M]"))
        stray = months.duplicated(keep=False) & (periods.spacing_of(first.dates) == "monthly")
        closes = np.where(stray, 0, values)  # One stock's own date is no halt for the others.
        empty_broken(values, closes, Periods("daily", first.dates, first.dates, 1), origins)
    if any(percent := [origin.percent for origin in origins]):
        values = values / np.where(percent, 100, 1)[:, None]
    return Wide(
        values,
        *table.axes(names),
        Calendar(table.dates(first.dates), first.dates if is_dated else None),
        first.holds,
        table.column,
        aliases(panels),
        tuple(note for panel in panels for note in panel.notes),
        tuple(origins),
    )


_ONE_MARKET = (
    "It must be the same for all stocks: fit each market's in a call of their own, or give "
    "mm.analyse the key indexes"
)


def one_series(series: Wide, role: str) -> Wide:
    """A long frame may repeat the index under every stock's id."""
    if len(series.values) == 1:
        return series
    if not series.column:
        raise DataError(f"{role} must be one series, and has {len(series.values)} columns.")
    low, high = np.fmin.reduce(series.values), np.fmax.reduce(series.values)
    if (low < high).any():
        raise DataError(f"{role} differs between {listing(series.names)}. {_ONE_MARKET}.")
    name = pd.Index([series.column])
    return replace(series, values=low[None], axis=name, ids=name)
