"""Every series that a job uses, on the index's calendar at any one frequency."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from marketmodel.arrays import Array
from marketmodel.config.data import Data
from marketmodel.config.fields import Frequency
from marketmodel.prepare import periods as calendar
from marketmodel.prepare import quality, sampling, tracks
from marketmodel.prepare.quality import Fault, Step
from marketmodel.prepare.tracks import Track
from marketmodel.records.prices import Panel
from marketmodel.records.returns import Gap, Periods


@dataclass(frozen=True)
class View:
    """Rows follow `Series.names`. A return that a fault spoils is NaN, though it has no gap."""

    periods: Periods
    returns: Array
    gaps: Array
    faults: list[Fault]
    steps: list[Step]
    too_coarse: dict[str, str]


class Series:
    """The named series, checked as far as can be done without a frequency or a window."""

    def __init__(
        self,
        panels: Sequence[Panel],
        names: Sequence[str],
        corrections: Data,
        index: str | None,
    ) -> None:
        self.rows = {name: row for row, name in enumerate(dict.fromkeys(names))}
        self.failures: dict[str, str] = {}
        self.tracks: list[Track] = []
        self._moves: list[quality.Moves | None] = []
        for panel in panels:
            for track in tracks.split_by_spacing(panel, self.rows, corrections):
                self.failures |= tracks.apply_splits(track, corrections)
                if track.is_prices:
                    self.failures |= tracks.returns_in_disguise(track)
                    self._moves.append(quality.find_moves(track, corrections))
                else:
                    track = tracks.as_log_returns(track, panel.holds, index)
                    self._moves.append(None)
                self.tracks.append(track)
            self.failures |= tracks.clashes(panel, self.rows, corrections)

    def alone(self, name: str) -> Track:
        """One series' own track."""
        track = next(track for track in self.tracks if name in track.names)
        return track.only(track.names.index(name))

    def view(self, periods: Periods, reference: Track) -> View:
        closes = sampling.closing_days(reference, sampling.last_columns(reference, periods))[0]
        returns = np.full((len(self.rows), len(periods)), np.nan)
        gaps = np.full(returns.shape, Gap.NO_PRICE, np.int8)
        faults, steps = [], []
        too_coarse: dict[str, str] = {}
        for track, moves in zip(self.tracks, self._moves, strict=True):
            if not track.can_make(periods.frequency):
                too_coarse |= {
                    name: coarse_message(name, track, periods.frequency) for name in track.names
                }
                continue
            rows = [self.rows[name] for name in track.names]
            sampled = sampling.sample(track, periods, closes)
            returns[rows], gaps[rows] = sampled.returns, sampled.gaps
            if moves:
                found, kept = quality.judge(moves, periods, sampled.columns)
                faults += found
                steps += kept
        for fault in faults:
            returns[self.rows[fault.series], fault.first : fault.last + 1] = np.nan
        faults.sort(key=lambda fault: fault.first)
        return View(periods, returns, gaps, faults, steps, too_coarse)


def coarse_message(name: str, track: Track, frequency: str) -> str:
    remedy = f'set frequency = "{track.spacing}", or ' if track.can_make(track.spacing) else ""
    return (
        f"The data for {name} are {track.spacing}, which cannot make {frequency} returns: "
        f"{remedy}supply daily data."
    )


def trading_days(track: Track) -> Array:
    return np.unique(track.dates[~np.isnan(track.values).all(axis=0)])


def finished_periods(
    days: Array, frequency: Frequency, today: np.datetime64, end: np.datetime64 | None
) -> tuple[Periods, str | None]:
    """The periods that `days` cover up to `end`, and a note if an unfinished one was dropped."""
    periods = calendar.covering(days, frequency)
    if end is not None:
        periods = periods[: max(periods.ends.searchsorted(end, "right"), 1)]
    first, last = periods.starts[-1], periods.ends[-1]
    if len(periods) > 1 and first <= today <= last:
        why = "it is not over"
    elif len(periods) > 1 and last != end and calendar.weekdays_after(days[-1], last) >= 2:
        why = f"the index's data stop on {days[-1]}"
    else:
        return periods, None
    return periods[:-1], f"The {periods.unit} {periods.labels[-1]} is left out because {why}."
