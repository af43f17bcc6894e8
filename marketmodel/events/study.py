"""The whole event study, for the job and the library alike."""

from collections.abc import Iterator
from copy import copy
from typing import Self

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array, Columns, in_blocks, take
from marketmodel.core.worker import Progress, no_progress
from marketmodel.data.prices import Market
from marketmodel.data.returns import Returns
from marketmodel.events.abnormal_returns import (
    EventFits,
    Offsets,
    each_day,
    fit_events,
    growth,
    join_fits,
    window_statistics,
)
from marketmodel.events.averages import Averages, interval
from marketmodel.events.checks import Flagged, check_windows
from marketmodel.events.crosscheck import EventCheck
from marketmodel.events.event_list import EVERY_GROUP, EventList
from marketmodel.events.explanation import Explanation, explain_cars, terms_for
from marketmodel.events.placing import place
from marketmodel.events.settings import EventsJob
from marketmodel.events.swapped_dates import check_for_swap, swapped

_STATUS = {"repeat": "repeat", "not_in_stocks": "skipped"}  # By reason. Any other is a failure.


class Study:
    """Estimates every event when it is made. With `progress`, statsmodels checks each.

    An `event` is a position in the list. The distinct events that have a day 0 are the rows of the
    fits, and `slot` leads there from the list. The tables hold the columns of the files.
    """

    events: Columns  # A row for each event and window.
    summary: Columns  # For each group and window.
    tests: Columns  # For each group, window and test.
    by_day: Columns  # For each group and day.
    explanation: Explanation | None = None

    def __init__(
        self,
        listed: EventList,
        returns: Returns,
        market: Market,
        job: EventsJob,
        progress: Progress | None,
    ) -> None:
        self.listed, self.returns, self.settings = listed, returns, job.events
        self.confidence, self.unit = job.model.confidence, returns.main.periods.unit
        self.is_log = returns.main.kind == "log"
        self.index_names = list(dict.fromkeys(sample.index_name for sample in returns.samples))
        self._terms = ("alpha", "beta", *(f"beta_{name}" for name in returns.roles.factors))
        self._explaining = terms_for(listed, job.events.explained_by)
        self.placed = placed = place(listed, returns, job.events.close)
        fits, self._reasons, self.flags = self._fit_and_check(market)
        self.ok: Array = np.equal(self._reasons, np.array(None))  # (events, windows)
        self.estimated = np.flatnonzero(self.ok.any(axis=1))
        if not len(self.estimated):
            raise listed.nothing_estimated(dict(enumerate(self._reasons[:, 0])))

        self.fits = join_fits(fits)
        days = np.concatenate([part.sample.periods.ends for part in placed.parts])
        self._day_texts = np.datetime_as_string(days).astype(object)
        self._day0 = np.where(placed.slot >= 0, self._day_texts[self.fits.day0[placed.slot]], "")
        self.day0_returns = np.concatenate([p.day0_returns for p in placed.parts])[placed.slot]
        self._averages = Averages(self.fits, days, self._by_window(), self.confidence)

        checks = list(self._start_cross_checks()) if progress else []
        groups = self._groups()
        self.summary, self.tests = self._averages.summary_and_tests(groups)
        self.events, self.by_day = self._events(), self._averages.by_day(groups)
        self._check_and_explain(checks, progress)

    def cross_checked(self) -> Self:
        """A copy that statsmodels has checked."""
        study = copy(self)
        study._check_and_explain(list(self._start_cross_checks()), no_progress)
        return study

    def _fit_and_check(self, market: Market) -> tuple[list[EventFits], Array, list[Flagged]]:
        """Each part's fits; the reason, if any, for each event and window; and the flags."""
        listed, settings, fits, flags = self.listed, self.settings, [], []
        swap = None
        if settings.swapped_dates is None:
            swap = check_for_swap(listed.dates, listed.swap_odds, self.returns)
        reasons = self.placed.reasons[:, None].repeat(len(settings.windows), axis=1)
        for part in self.placed.parts:
            data = part.sample.stocks, part.regressors, part.row, part.day0
            fits.append(fit_events(*data, settings.estimation, settings.shown, settings.model))
            reasons[part.listed], own = check_windows(
                part, fits[-1], listed.dates[part.listed], settings, self.returns, market
            )
            flags += own
        if swap:
            swappable = (swapped(listed.dates) != listed.dates)[:, None]
            if len(rows := np.flatnonzero(swappable & np.equal(reasons, np.array(None)))):
                flags.insert(0, Flagged(swap, rows, in_window=True))
        return fits, reasons, flags

    def _by_window(self) -> dict[Offsets, Columns]:
        """The statistics of each row of the fits; NaN where the window failed."""
        by_window, distinct = {}, np.concatenate([part.listed for part in self.placed.parts])
        for window, ok in zip(self.settings.windows, self.ok[distinct].T, strict=True):
            values = window_statistics(self.fits, window, self.is_log)
            values |= interval("car", values, self.fits.df, self.confidence)
            by_window[window] = {name: np.where(ok, v, np.nan) for name, v in values.items()}
        return by_window

    def _start_cross_checks(self) -> Iterator[tuple[Array, EventCheck]]:
        """Each is of these rows of the events table."""
        settings = self.settings
        for part in self.placed.parts:
            for number, window in enumerate(settings.windows):
                if (ok := self.ok[part.listed, number]).any():
                    data = part.sample.stocks, part.regressors, part.row[ok], part.day0[ok]
                    rows = part.listed[ok] * len(settings.windows) + number
                    yield rows, EventCheck(*data, settings.estimation, window, settings.model)

    def _check_and_explain(
        self, checks: list[tuple[Array, EventCheck]], progress: Progress | None
    ) -> None:
        events, verdicts = self.events, np.full(self.ok.size, "", object)
        published = events | {"coefficients": np.column_stack([events[t] for t in self._terms])}
        for rows, check in checks:
            verdicts[rows] = check.against(take(published, rows), progress or no_progress).verdict
        self.events = events | {"crosscheck": verdicts}
        if terms := self._explaining:
            cars = events["car"].reshape(self.ok.shape).T
            by_window = dict(zip(self.settings.windows, cars, strict=True))
            self.explanation = explain_cars(terms, by_window, self._day0, self.confidence, progress)

    def _groups(self) -> dict[str, Array]:
        """Each one's rows. An event listed under two groups counts once in each and once in all."""
        groups, slot = {EVERY_GROUP: np.arange(len(self.fits.day0))}, self.placed.slot
        if self.listed.groups is not None:
            members = pd.Series(slot).groupby(self.listed.groups, sort=False).indices
            for name in pd.unique(self.listed.groups):
                rows = np.unique(slot[members[name]])
                groups[name] = rows[rows >= 0]
        return groups

    @property
    def _identity(self) -> Columns:
        return {"stock": self.listed.stocks, "date": self.listed.date_texts, "day0": self._day0}

    def _events(self) -> Columns:
        fits, slot, windows = self.fits, self.placed.slot, np.array(self.settings.windows)
        status = np.full(self.ok.shape, "ok", object)
        status[~self.ok] = [_STATUS.get(why.code, "failed") for why in self._reasons[~self.ok]]
        fitted = {"n": fits.n, "residual_sd": fits.s}
        fitted |= zip(self._terms, fits.coefficients.T, strict=True)
        figures = {name: values[slot, None] for name, values in fitted.items()}
        by_window = list(self._averages.by_window.values())
        for name in by_window[0]:
            figures[name] = np.column_stack([each[name][slot] for each in by_window])
        own = self._identity | {"group": self.listed.groups, "time": self.listed.times}
        if len(self.index_names) > 1:
            indexes = [part.sample.index_name for part in self.placed.parts for _ in part.row]
            own["index"] = np.array([*indexes, ""], object)[slot]
        columns = {
            **{name: values[:, None] for name, values in own.items() if values is not None},
            "from": windows[:, 0],
            "to": windows[:, 1],
            "status": status,
            "reason": self._reasons,
            **{name: np.where(self.ok, values, np.nan) for name, values in figures.items()},
        }
        return {name: np.broadcast_to(v, self.ok.shape).flatten() for name, v in columns.items()}

    def day_by_day(self, event: int) -> Columns:
        """With the stock's price, and the one that the model expected."""
        values = self._averages.one_event(row := self.placed.slot[event])
        return values | {
            "trading_day": self._day_texts[self.fits.day0[row] + values["day"]],
            "price": growth(values["return"], self.is_log),
            "expected_price": growth(values["expected"], self.is_log),
        }

    def days_fitted(self, event: int) -> Array:
        """The estimation days that have a return, as text."""
        fits, row = self.fits, self.placed.slot[event]
        used = np.flatnonzero(~np.isnan(fits.residuals[row]))
        return np.asarray(self._day_texts[fits.day0[row] + fits.estimation[0] + used])

    def abnormal_returns(self) -> Columns:
        """A row for each estimated event and each day shown that has a return."""

        def of_events(events: Array) -> Columns:
            rows = self.placed.slot[events]
            values = each_day(self.fits, rows, self.fits.span)
            at, day = np.nonzero(np.isfinite(values["ar"]))
            values = {name: column[at, day] for name, column in values.items()}
            values["trading_day"] = self._day_texts[self.fits.day0[rows[at]] + values["day"]]
            return take(self._identity, events[at]) | values | {"event": events[at]}

        shape = len(self.estimated), self.fits.actual.shape[1]
        cells = np.broadcast_to(self.estimated[:, None], shape)
        return in_blocks(lambda block: of_events(block[:, 0]), cells)
