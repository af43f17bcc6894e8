"""Means and tests over all the events and over each group, by window and by day."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any

import numpy as np

from marketmodel.core.arrays import Array, Columns, stacked, take
from marketmodel.events.abnormal_returns import EventFits, Offsets, daily_errors, days_of, each_day
from marketmodel.events.significance import (
    HEADLINE,
    TESTS,
    EstimationHistory,
    mean_path,
    window_tests,
)
from marketmodel.stats.inference import critical_t

_SUMMARY = (
    *("caar", "caar_low", "caar_high", "p", "weighted", "weighted_low", "weighted_high"),
    *("median", "positive", "bhar", "correlation", "statistic"),
)
_PATH = ("aar", "aar_low", "aar_high", "caar", "caar_low", "caar_high")


class Effect(StrEnum):
    """Where a test, or an interval, puts the abnormal return."""

    UNTESTABLE = "untestable"
    NOT_DISTINCT = "not distinct"
    ABOVE = "above"
    BELOW = "below"


def _history(fits: EventFits, days: Array) -> EstimationHistory:
    """`days` are the dates of the fits' calendars, end to end."""
    shared, place = np.unique(days, return_inverse=True)
    by_calendar = fits.residuals
    if not np.array_equal(shared, days):
        event, offset = np.nonzero(~np.isnan(fits.residuals))
        column = place[fits.day0[event] + fits.estimation[0] + offset] - place[fits.day0[event]]
        column -= column.min(initial=0)
        by_calendar = np.full((len(fits.day0), column.max(initial=0) + 1), np.nan)
        by_calendar[event, column] = fits.residuals[event, offset]
    return EstimationHistory(fits.residuals, by_calendar, place[fits.day0], fits.s, fits.df)


class Averages:
    def __init__(
        self, fits: EventFits, days: Array, by_window: Mapping[Offsets, Columns], confidence: float
    ) -> None:
        """`by_window` has each window's columns, with NaN for the events that failed in it."""
        self.fits, self.history = fits, _history(fits, days)
        self.by_window, self.confidence = by_window, confidence
        self.ok = np.column_stack([~np.isnan(values["car"]) for values in by_window.values()])

    def summary_and_tests(self, groups: Mapping[str, Array]) -> tuple[Columns, Columns]:
        """The summary and the tests. Each group is its distinct events' rows in the fits."""
        summary, tests = [], []
        for group, rows in groups.items():
            for number, (window, values) in enumerate(self.by_window.items()):
                used = rows[self.ok[rows, number]]
                key = {"group": group, "from": window[0], "to": window[1]}
                figures, statistics, p_values = self._window(used, window)
                summary.append({**key, "n": len(used), **figures, **self._verdict(figures)})
                with_history = used[~np.isnan(self.fits.s[used])]
                for test, statistic, p in zip(TESTS, statistics, p_values, strict=True):
                    car = values["car"][used if test == "cross_sectional" else with_history]
                    mean = {"n": len(car), "caar": car.mean() if len(car) else np.nan}
                    tests.append({**key, "test": test, **mean, "statistic": statistic, "p": p})
        return _columns(summary), _columns(tests)

    def _window(self, rows: Array, window: Offsets) -> tuple[dict[str, Any], Array, Array]:
        values = take(self.by_window[window], rows)
        figures: dict[str, Any] = dict.fromkeys(_SUMMARY, np.nan) | {"test": ""}
        untested = np.full(len(TESTS), np.nan)
        if len(rows):
            figures["median"], figures["bhar"] = np.median(values["car"]), values["bhar"].mean()
            figures["positive"] = (values["car"] > 0).mean()
        if len(rows) == 1:
            for end in ("", "_low", "_high"):
                figures[f"caar{end}"] = figures[f"weighted{end}"] = values[f"car{end}"][0]
            figures["p"], figures["test"] = values["car_p"][0], "car_t"
            figures["statistic"] = values["car_t"][0]
        if len(rows) < 2:
            return figures, untested, untested
        abnormal = self.fits.abnormal[rows, days_of(window, self.fits.span)]
        tested = window_tests(self.history, rows, abnormal, values["car_se"], self.confidence)
        for name, estimate in (("caar", tested.mean), ("weighted", tested.weighted)):
            figures[name], figures[f"{name}_low"] = estimate.value, estimate.low
            figures[f"{name}_high"] = estimate.high
        figures["p"], figures["correlation"] = tested.p[TESTS.index(HEADLINE)], tested.correlation
        figures["test"], figures["statistic"] = HEADLINE, tested.statistic[TESTS.index(HEADLINE)]
        if np.isnan(values["car_se"]).any():  # The headline must speak for every event.
            figures["p"], figures["test"] = tested.mean_p, "cross_sectional"
            figures["statistic"] = tested.mean_t
        return figures, tested.statistic, tested.p

    def _verdict(self, figures: Mapping[str, Any]) -> dict[str, Any]:
        """The headline test's effect, and whether the plain mean's interval says the same."""
        effect = of_interval = Effect.NOT_DISTINCT
        centre = "weighted" if figures["test"] == HEADLINE else "caar"
        if figures["p"] < 1 - self.confidence:
            effect = Effect.ABOVE if figures[centre] > 0 else Effect.BELOW
        if figures["caar_low"] > 0 or figures["caar_high"] < 0:
            of_interval = Effect.ABOVE if figures["caar"] > 0 else Effect.BELOW
        if np.isnan(figures["p"]):
            effect = of_interval = Effect.UNTESTABLE
        return {"finding": str(effect), "effect_by_interval": str(of_interval)}

    def by_day(self, groups: Mapping[str, Array]) -> Columns:
        paths = []
        for group, members in groups.items():
            rows = members[self.ok[members].any(axis=1)]
            if not len(rows):
                continue
            days = self._unbroken(rows)
            abnormal = self.fits.abnormal[rows, days_of(days, self.fits.span)]
            if len(rows) > 1:
                path = mean_path(self.history, rows, abnormal, self.confidence)
            else:
                alone = self.one_event(rows[0])
                path = {name: alone[name.replace("aar", "ar")] for name in _PATH}
                path |= {"n": np.ones(abnormal.shape[1], int), "positive": 1.0 * (abnormal[0] > 0)}
            offsets = np.arange(days[0], days[1] + 1)
            paths.append({"group": np.full(len(offsets), group, object), "day": offsets, **path})
        return stacked(paths)

    def _unbroken(self, rows: Array) -> Offsets:
        """The run of days with some return, round the first window that was estimated."""
        first, last = self.fits.span
        anchor = list(self.by_window)[self.ok[rows].any(axis=0).argmax()][0]
        empty = first + np.flatnonzero(np.isnan(self.fits.abnormal[rows]).all(axis=0))
        return (
            int(empty[empty < anchor].max(initial=first - 1)) + 1,
            int(empty[empty > anchor].min(initial=last + 1)) - 1,
        )

    def one_event(self, row: int) -> Columns:
        """`each_day` of one event, with the running sum and the intervals."""
        rows = np.array([row])
        days = self._unbroken(rows)
        values = take(each_day(self.fits, rows, days), 0)
        values["car"] = values["ar"].cumsum()
        values["car_se"] = daily_errors(self.fits, rows, days, cumulative=True)[0]
        for name in ("ar", "car"):
            values |= interval(name, values, self.fits.df[rows], self.confidence)
        return values


def interval(name: str, values: Columns, df: Array, confidence: float) -> Columns:
    margin = critical_t(df, confidence) * values[f"{name}_se"]
    return {f"{name}_low": values[name] - margin, f"{name}_high": values[name] + margin}


def _columns(rows: Sequence[Mapping[str, Any]]) -> Columns:
    return {
        name: np.array([row[name] for row in rows], object if isinstance(first, str) else None)
        for name, first in rows[0].items()
    }
