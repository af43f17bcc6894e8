"""The series that a job uses, in sets that are dated the same way."""

from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from marketmodel.config.fields import Holds, day_range
from marketmodel.core.arrays import Array, in_blocks, span
from marketmodel.core.notices import Notice, notice
from marketmodel.data.prepare.periods import (
    DAY,
    Closing,
    month_start,
    spacing_of,
    weekday,
    weekdays_after,
)
from marketmodel.data.prices import Origin, Panel
from marketmodel.errors import DataError

EARLY_DAYS = 4  # A month's first trading day can follow a weekend and a holiday.
NO_USUAL_DAY = -1
_FEWEST_MONTHS = 6


@dataclass(frozen=True)
class SeriesSet:
    """Series from one panel that have one spacing, and fall on the same day of a period."""

    names: tuple[str, ...]
    origins: tuple[Origin, ...]
    spacing: str
    usual_day: int | None
    """Of weekly rows, the weekday from 0. Of monthly ones: None for the month's end, 1 for its
    start, the day that they fall on or just before, or NO_USUAL_DAY.
    """
    written: Array  # (n,) the dates that the user sees
    dates: Array  # (n,) the days that they stand for, ascending
    values: Array  # (m, n) prices or returns; after the step `units`, prices or log returns
    holds: Holds
    dated: str | None
    closing: Closing = None
    """The day on which weekly or monthly rows close, after the step `dating`."""

    @property
    def is_prices(self) -> bool:
        return self.holds == "prices"

    @property
    def held(self) -> Array:
        """The columns in which any of the series has a value."""
        return np.asarray(~np.isnan(self.values).all(axis=0))

    @cached_property
    def listed(self) -> tuple[Array, Array]:
        """The columns of each series' first value and of its last."""
        if not len(self.dates):
            return np.zeros(len(self.names), int), np.zeros(len(self.names), int)
        return span(self.values, np.zeros(len(self.dates)))

    def can_make(self, frequency: str) -> bool:
        return self.spacing in ("daily", frequency)

    def too_coarse(self, name: str, frequency: str) -> Notice:
        code = "too_coarse" if self.spacing in ("weekly", "monthly") else "too_coarse_for_any"
        return notice(code, name, spacing=self.spacing, frequency=frequency)

    def rows_of(self, names: Container[str]) -> list[int]:
        return [row for row, name in enumerate(self.names) if name in names]

    def rows(self, chosen: Array | Sequence[int]) -> "SeriesSet":
        if len(chosen) == len(self.names):
            return self
        together = len(chosen) and chosen[-1] - chosen[0] == len(chosen) - 1  # So no copy is made.
        return replace(
            self,
            names=tuple(self.names[row] for row in chosen),
            origins=tuple(self.origins[row] for row in chosen),
            values=self.values[chosen[0] : chosen[-1] + 1] if together else self.values[chosen],
        )

    def columns(self, chosen: Array | slice) -> "SeriesSet":
        if not isinstance(chosen, slice) and chosen.all():
            return self
        values = self.values[:, chosen]
        if not isinstance(chosen, slice):
            values = np.ascontiguousarray(values)
        return replace(self, written=self.written[chosen], dates=self.dates[chosen], values=values)

    def only(self, name: str) -> "SeriesSet":
        """One of the series, on the dates where it has a value."""
        alone = self.rows([self.names.index(name)])
        return alone.columns(~np.isnan(alone.values[0]))

    def on(self, day: str) -> Array:
        """The columns that a date or month in the config refers to."""
        first, last = map(np.datetime64, day_range(day))
        return np.asarray(((self.written >= first) & (self.written <= last)) | (self.dates == last))


def among(sets: Iterable[SeriesSet], names: Container[str]) -> list[SeriesSet]:
    """The sets that hold some of these series, without their others."""
    return [each.rows(rows) for each in sets if (rows := each.rows_of(names))]


def series_named(sets: Iterable[SeriesSet], name: str) -> SeriesSet:
    """One series, on the dates where it has a value."""
    return next(each for each in sets if name in each.names).only(name)


def select(panels: Sequence[Panel], wanted: Collection[str]) -> Iterator[SeriesSet]:
    for panel in panels:
        rows = [i for i, name in enumerate(panel.names) if name in wanted]
        for i in rows if panel.unreadable else ():
            if panel.names[i] in panel.unreadable:
                raise DataError(panel.unreadable[panel.names[i]])
        if not rows:
            continue
        dates, holds = panel.dates, panel.holds
        whole = SeriesSet(
            panel.names, panel.origins, "", None, dates, dates, panel.values, holds, panel.dated
        ).rows(rows)
        present = ~np.isnan(whole.values)
        for (spacing, usual_day), members in _rhythms(dates, present).items():
            series = replace(whole.rows(members), spacing=spacing, usual_day=usual_day)
            # A blank among daily returns may be a holiday or a gap, which a later step decides.
            if series.is_prices or spacing != "daily":
                series = series.columns(np.asarray(present[members].any(axis=0)))
            yield series


def row_counts(marks: Array) -> Array:
    """`marks.sum(axis=1)`, several times as fast."""
    return np.asarray(np.bitwise_count(np.packbits(marks, axis=1)).sum(axis=1, dtype=int))


def value_counts(values: Array) -> Array:
    """How many values each series has."""
    return in_blocks(lambda block: row_counts(~np.isnan(block)), values)


def _rhythms(dates: Array, present: Array) -> dict[tuple[str, int | None], list[int]]:
    """The rows of the series that have each spacing and usual day."""

    def rhythm(days: Array) -> tuple[str, int | None]:
        spacing = spacing_of(days)
        return spacing, _usual_day(days, spacing)

    used = present.any(axis=0)
    dates, present = (dates, present) if used.all() else (dates[used], present[:, used])
    # Only a series that mostly skips rows can differ from its table.
    counts, adjacent = row_counts(present), row_counts(present[:, 1:] & present[:, :-1])
    shared, by_rhythm = rhythm(dates), defaultdict(list)
    for row, skips in enumerate(((counts > 3) & (2 * adjacent < counts)).tolist()):
        by_rhythm[rhythm(dates[present[row]]) if skips else shared].append(row)
    return by_rhythm


def _usual_day(dates: Array, spacing: str) -> int | None:
    if spacing == "weekly":
        return int(np.bincount(weekday(dates)).argmax())
    if spacing != "monthly":
        return None
    day = (dates - month_start(dates)).astype(int) + 1
    if np.count_nonzero(day <= EARLY_DAYS) >= 0.9 * len(np.unique(month_start(dates))):
        return 1
    at_the_end = weekdays_after(dates, month_start(dates, 1) - DAY) <= 1
    usual = int(np.bincount(day).argmax())
    if np.mean(day == usual) > 0.6 and EARLY_DAYS < usual < 31 and np.mean(at_the_end) < 0.95:
        on_or_just_before = (day > usual - EARLY_DAYS) & (day <= usual)
        return usual if np.mean(on_or_just_before) > 0.95 else NO_USUAL_DAY
    month_ends = len(day) < _FEWEST_MONTHS or np.mean(at_the_end | (day == 1)) > 0.7
    return None if month_ends else NO_USUAL_DAY
