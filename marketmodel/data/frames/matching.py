"""The periods that one input's returns cover, and which of another input's are the same.

A job compounds returns into months, weeks or days. `fit`, `rolling` and `ols` take them as they
are, so they also serve quarters, hours and periods that have no dates.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from marketmodel.config.data import WEEKDAYS
from marketmodel.core.arrays import Array
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare import periods
from marketmodel.data.prepare.series import NO_USUAL_DAY, select
from marketmodel.data.prices import Origin, Panel
from marketmodel.data.returns import PER_YEAR, UNIT
from marketmodel.errors import DataError

_FORTNIGHT = np.timedelta64(10, "D")  # Rows that are never closer than this are not weekly.
_LONG_WEEKEND = np.timedelta64(4, "D")
_QUARTER = 3  # Months.
_LONGER_PERIOD = 1.5  # Rows that are always this many times further apart cover longer periods.
_FEWEST_DATES = 3  # To show how far apart the rows are.


@dataclass(frozen=True)
class Calendar:
    labels: pd.Index
    """The caller's own label for each period."""
    days: Array | None
    """Ascending, if the labels are dates."""
    index_days: Array | None = None
    """The index's, which show the days that these lack."""

    @cached_property
    def frequency(self) -> str | None:
        """Monthly, weekly or daily; None for any other."""
        if self.days is None or len(self.days) < 2:
            return None
        spacing = periods.spacing_of(self.days)
        is_fortnightly = spacing == "weekly" and np.diff(self.days).min() >= _FORTNIGHT
        return spacing if spacing in PER_YEAR and not is_fortnightly else None

    @cached_property
    def per_year(self) -> float:
        if self.days is None or not self.frequency:
            return np.nan
        return periods.per_year(self.days, self.frequency)

    @property
    def unit(self) -> str:
        return UNIT.get(self.frequency or "", "period")

    @cached_property
    def names(self) -> Array:
        """As results.csv writes the periods, where the frequency is known."""
        if self.days is None or not self.frequency:
            return np.asarray(self.labels.to_numpy(object))
        unit = "datetime64[M]" if self.frequency == "monthly" else "datetime64[D]"
        return self.days.astype(unit).astype(str).astype(object)

    @cached_property
    def positions(self) -> Array:
        """Each period's place, from 0, on a calendar without holes."""
        if self.days is None:
            return np.arange(len(self.labels))
        if self.frequency in ("monthly", "weekly"):
            return np.asarray(self._numbers - self._numbers[0])
        months = self.days.astype("datetime64[M]").astype(int)
        if np.diff(months).all() and (step := np.gcd.reduce(np.diff(months))) >= _QUARTER:
            return np.asarray((months - months[0]) // step)
        every_day = self.days if self.index_days is None else np.union1d(self.days, self.index_days)
        positions = every_day.searchsorted(self.days)
        return np.asarray(positions - positions[0])

    def spread(self, values: Array) -> Array:
        """With NaN for each period that has no row, along the last axis."""
        if self.positions[-1] < len(self.positions):
            return values
        spread = np.full((*values.shape[:-1], self.positions[-1] + 1), np.nan)
        spread[..., self.positions] = values
        return spread

    def columns_for(self, other: "Calendar") -> Array | None:
        """For each of `other`'s periods, which of these is the same, or -1. None if all are."""
        if self.days is None or other.days is None:
            wanted, held = other.labels, self.labels
        elif np.array_equal(self.days, other.days):
            return None
        elif self.frequency and other.frequency:
            other._require_same_periods(self)
            wanted, held = pd.Index(other._numbers), pd.Index(self._numbers)
        else:
            wanted, held = map(pd.Index, _matching_dates(other.days, self.days))
        if wanted.equals(held):
            return None
        for labels in (wanted, held):
            if labels.has_duplicates:
                raise DataError(repeated_label(labels))
        if (columns := held.get_indexer(wanted)).max() < 0:
            raise DataError("The inputs have no labels in common; they are matched by label.")
        return np.asarray(columns)

    @cached_property
    def _usual_day(self) -> int | None:
        """As the job sees it, except that a row dated at a month's start is that month's."""
        assert self.days is not None
        origin, ones = Origin("", "", None, None, 0), np.ones((1, len(self.days)))
        day = next(select([Panel(("",), self.days, ones, (origin,))], {""})).usual_day
        return None if (self.frequency, day) == ("monthly", 1) else day

    @cached_property
    def _numbers(self) -> Array:
        """Each row's month, week or day as a number. A month is one, dated the 1st or the 31st."""
        assert self.days is not None
        numbers = self.days.astype("M8[M]" if self.frequency == "monthly" else "M8[D]").astype(int)
        if self.frequency == "weekly":  # A holiday moves a row by a day or two, either way.
            numbers = (numbers + 6 - (self._usual_day or 0)) // 7
        if (repeats := np.flatnonzero(np.diff(numbers) == 0)).size:
            one, other = self.days[repeats[0] :][:2]
            raise DataError(f"The {self.frequency} returns dated {one} and {other} share a period.")
        return numbers

    def _require_same_periods(self, other: "Calendar") -> None:
        """A week dated Sunday may end or begin then, and one that ends on Wednesday is another."""
        if self.frequency != other.frequency:
            raise DataError(
                f"One input is {self.frequency} and the other {other.frequency}. Give both at one "
                "frequency."
            )
        same_days = self._usual_day == other._usual_day
        if same_days and self._usual_day == NO_USUAL_DAY:
            months = np.intersect1d(self._numbers, other._numbers)
            shared = np.intersect1d(np.asarray(self.days), np.asarray(other.days))
            same_days = len(shared) >= limits.SAME_DAYS * len(months)
        if not same_days:
            raise DataError(
                f"One input is dated {self._dated} and the other {other._dated}, so their returns "
                "may cover different days. If they cover the same, give them the same dates; if "
                "not, give daily prices to log_returns or analyse."
            )

    @property
    def _dated(self) -> str:
        if (day := self._usual_day) is None:
            return "by calendar month"
        if self.frequency == "weekly":
            return f"on {WEEKDAYS[day].capitalize()}s"
        return (
            "on varying days of the month"
            if day == NO_USUAL_DAY
            else f"around day {day} of the month"
        )


def _matching_dates(one: Array, other: Array) -> tuple[Array, Array]:
    """What to match on where a frequency has no name here, as with quarters and years."""
    if min(len(one), len(other)) < _FEWEST_DATES:
        return one, other
    fine, coarse = sorted((np.diff(days).astype(int) for days in (one, other)), key=np.median)
    if coarse.min() >= _LONGER_PERIOD * np.median(fine):
        raise DataError(
            f"One input has a return every {np.median(coarse):.0f} days and the other every "
            f"{np.median(fine):.0f}. Give both at one frequency. If one is a selection of the "
            "other's periods, select the same rows of both."
        )
    both = np.concatenate([one, other])
    ends_months = ((both + _LONG_WEEKEND).astype("M8[M]") != both.astype("M8[M]")).all()
    if ends_months:  # A quarter's last trading day is that quarter's end.
        months = one.astype("M8[M]"), other.astype("M8[M]")
        if all(np.diff(each).astype(int).all() for each in months):
            return months
    return one, other


def repeated_label(labels: pd.Index) -> str:
    return (
        f"The label {labels[labels.duplicated()][0]} appears twice. If the rows are of several "
        'stocks, give each its id and its date, in columns "id" and "date".'
    )
