"""Panels made ready for sampling: corrected, in their true units, and on the days they close."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np

from marketmodel.arrays import Array
from marketmodel.config.data import Data
from marketmodel.config.fields import Holds, day_range
from marketmodel.errors import DataError
from marketmodel.prepare.periods import DAY, period_end, period_start, spacing_for, spacing_of
from marketmodel.records.prices import Origin, Panel
from marketmodel.text import quoted

_FIRST_TRADING_DAY = 4  # After a weekend and a holiday.
_CAN_MAKE = {
    "daily": ("daily", "weekly", "monthly"),
    "weekly": ("weekly",),
    "monthly": ("monthly",),
}


@dataclass(frozen=True)
class Track:
    """Series of one spacing. `values` holds prices, or else log returns."""

    names: tuple[str, ...]
    origins: tuple[Origin, ...]
    spacing: str
    written: Array  # (n,) the dates that the user sees
    dates: Array  # (n,) the days that they stand for, ascending
    values: Array  # (m, n)
    is_prices: bool

    def can_make(self, frequency: str) -> bool:
        return frequency in _CAN_MAKE.get(self.spacing, ())

    def only(self, row: int) -> "Track":
        """One of the series, on the dates where it has a value."""
        present = ~np.isnan(self.values[row])
        return replace(
            self,
            names=(self.names[row],),
            origins=(self.origins[row],),
            written=self.written[present],
            dates=self.dates[present],
            values=self.values[row, present][None],
        )

    def on(self, day: str) -> Array:
        """The columns that a date or month in the config refers to."""
        first, last = map(np.datetime64, day_range(day))
        return np.asarray(((self.written >= first) & (self.written <= last)) | (self.dates == last))


def setting(key: str, name: str, value: str) -> str:
    """A config line for a message to propose."""
    return f"{key} = {{ {quoted(name)} = {value} }}"


def day_list(day: object) -> str:
    return f"[{quoted(day)}]"


def _spacings(dates: Array, values: Array) -> Array:
    """Each series' own spacing."""
    classes = np.full(len(values), spacing_of(dates), object)
    present = ~np.isnan(values)
    # Only a series that mostly skips rows can be coarser than its table.
    counts = np.count_nonzero(present, axis=1)
    adjacent = np.count_nonzero(present[:, 1:] & present[:, :-1], axis=1)
    for row in np.flatnonzero((counts > 3) & (2 * adjacent < counts)):
        gaps = np.diff(dates[present[row]]).astype(int)
        classes[row] = spacing_for(np.sort(gaps)[len(gaps) // 4])
    return classes


def split_by_spacing(panel: Panel, wanted: Collection[str], corrections: Data) -> Iterator[Track]:
    """The wanted series as written, less the values to ignore."""
    rows = [i for i, name in enumerate(panel.names) if name in wanted]
    for i in rows:
        if panel.names[i] in panel.unreadable:
            raise DataError(panel.unreadable[panel.names[i]])
    if not rows:
        return
    # Data are made in place, so they need a copy.
    untouched = len(rows) == len(panel.names) and not (corrections.ignore or corrections.splits)
    values = panel.values if untouched else panel.values[rows]
    present = ~np.isnan(values).all(axis=0)
    dates = panel.dates
    if panel.holds != "prices" and present.any():  # A blank weekday of returns is a real gap.
        inside = (dates >= dates[present][0]) & (dates <= dates[present][-1])
        daily = spacing_of(dates[present]) == "daily"
        present |= inside & np.is_busday(dates) & daily
    if not present.all():
        dates, values = dates[present], values.compress(present, axis=1)
    classes = _spacings(dates, values)
    for spacing in dict.fromkeys(classes.tolist()):
        chosen = np.flatnonzero(classes == spacing)
        track = Track(
            names=tuple(panel.names[rows[i]] for i in chosen),
            origins=tuple(panel.origins[rows[i]] for i in chosen),
            spacing=spacing,
            written=dates,
            dates=dates,
            values=values if len(chosen) == len(rows) else values[chosen],
            is_prices=panel.holds == "prices",
        )
        if corrections.ignore:
            for row, name in enumerate(track.names):
                for day in corrections.ignore.get(name, ()):
                    track.values[row, track.on(day)] = np.nan
        yield _dated_by_month(track, panel.dated) if spacing == "monthly" else track


def _dated_by_month(track: Track, dated: str | None) -> Track:
    """Move monthly rows at the start of a month to the month's end that they stand for."""
    present = ~np.isnan(track.values).all(axis=0)
    written = track.written[present]
    starts = period_start(written, "monthly")
    day = (written - starts).astype(int) + 1
    if not (day <= _FIRST_TRADING_DAY).any():
        return track
    values = track.values.compress(present, axis=1)
    opens_month = np.append(True, starts[1:] != starts[:-1])[: len(day)]
    early = opens_month & (day <= _FIRST_TRADING_DAY)
    mostly_early = early.sum() >= 0.9 * opens_month.sum()
    if dated == "day":
        dates = np.where(early, starts - DAY, written)
    else:
        labels = early if mostly_early else day == 1
        dates = np.where(labels, period_end(written, "monthly"), written)
        for later in np.flatnonzero(~opens_month):
            if labels[label := starts.searchsorted(starts[later])]:
                values[~np.isnan(values[:, later]), label] = np.nan
    order = np.argsort(dates, kind="stable")
    order = order[~np.isnan(values).all(axis=0)[order]]
    return replace(track, written=written[order], dates=dates[order], values=values.take(order, 1))


def as_log_returns(track: Track, holds: Holds, index: str | None) -> Track:
    """Check a table of returns for the wrong kind or unit, and convert it."""
    percent = np.array([origin.percent for origin in track.origins])
    values = track.values / np.where(percent, 100, 1)[:, None]
    count = np.count_nonzero(~np.isnan(values), axis=1)
    size = np.abs(values)
    is_index = np.array([name == index for name in track.names])
    never_falls = (count >= 12) & ~(values <= 0).any(axis=1)
    # An index that rises and falls by hundredths of a percent has been divided by 100 twice.
    tiny = is_index & percent & (count >= 12) & ~never_falls & ~(size > 0.002).any(axis=1)
    in_percent = "If the file is in percent, set percent = true for it."
    for wrong, advice in (
        (
            (never_falls & (2 * np.count_nonzero(values > 0.1, axis=1) > count))[:, None]
            & (size > 0),
            "It never falls, so it looks like prices: remove holds from the file's entry.",
        ),
        (np.isinf(values), "Correct or empty that cell."),
        ((values < -1) & (holds == "returns"), f"That is below -100%. {in_percent}"),
        ((size > 1) & is_index[:, None], f"An index does not move by over 100%. {in_percent}"),
        (tiny[:, None] & (size > 0), "The values look like fractions: remove percent = true."),
    ):
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            raise DataError(
                f"{track.origins[row].source}: {track.names[row]} has a return of "
                f"{track.values[row, column]:g} on {track.written[column]}. {advice}"
            )
    with np.errstate(divide="ignore"):
        return replace(track, values=values if holds == "log_returns" else np.log1p(values))


def returns_in_disguise(track: Track) -> dict[str, str]:
    """Series read as prices that are often negative, or written with % signs."""
    negative = np.count_nonzero(track.values < 0, axis=1)
    often = (negative > 2) & (5 * negative >= np.count_nonzero(~np.isnan(track.values), axis=1))
    return {
        name: f"{name} in {origin.source} looks like returns or rates, not prices. For a file of "
        'returns, set holds = "returns", and percent = true if they are percentages.'
        for name, origin, signed in zip(track.names, track.origins, often.tolist(), strict=True)
        if signed or origin.percent
    }


def clashes(panel: Panel, wanted: Collection[str], corrections: Data) -> dict[str, str]:
    return {
        name: f"{name} has two values for {day}: {one:g} and {other:g}. Delete one row, or leave "
        f"both out with {setting('ignore', name, day_list(day))}"
        for name, day, one, other in panel.clashes[::-1]
        if name in wanted and not day.startswith(corrections.ignore.get(name, ()))
    }


def apply_splits(track: Track, corrections: Data) -> dict[str, str]:
    """Restate earlier prices in new shares. Returns the series whose prices show no such split."""
    failures = {}
    quoted_on = np.maximum(track.written, track.dates)
    for row, name in enumerate(track.names if corrections.splits else ()):
        prices = track.values[row]
        for day, ratio in corrections.splits.get(name, {}).items():
            old = quoted_on < np.datetime64(day_range(day)[0])
            before, after = prices[old & (prices > 0)], prices[~old & (prices > 0)]
            seen = "it has no prices on both sides of that day"
            if track.is_prices and len(before) and len(after):
                move = np.log(after[0] / before[-1])
                if abs(move + np.log(ratio)) < abs(move):
                    prices[old] /= ratio
                    continue
                seen = f"its price goes from {before[-1]:g} to {after[0]:g}"
            failures[name] = (
                f"{name} has a {ratio:g}-for-1 split declared on {day}, but {seen}. The prices "
                "may be adjusted already: remove that entry from splits, or correct its date."
            )
    return failures
