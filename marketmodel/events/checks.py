"""Check each window of one sample's events: failed, flagged or clean."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from marketmodel.core.arrays import Array, blocks, divide
from marketmodel.core.notices import Notice, notice
from marketmodel.data.prices import Market
from marketmodel.data.returns import Gap, OddPrice, Returns, Severity
from marketmodel.events.abnormal_returns import (
    BLOCK_CELLS,
    EventFits,
    around,
    days_of,
    is_market_violent,
)
from marketmodel.events.placing import Part
from marketmodel.events.returns import delistings, merged_days, odd_prices
from marketmodel.events.settings import Events

THIN = 0.25
"""The share of estimation days without a price or a change in it, from which trading is thin."""
_SMALL_SPLIT = 1.4
_LONGEST_HALT = 60  # Periods without a price that a delisting return may stand for.
_WITHOUT_PRICE = (Gap.NO_PRICE, Gap.INCOMPLETE)
_LATE_DAYS = 5  # Longer than a weekend between two holidays.


class Flagged(NamedTuple):
    notice: Notice
    rows: Array  # of the events table
    in_window: bool = False
    """It concerns the very returns that are tested, so the page opens with it."""


def check_windows(
    part: Part, fits: EventFits, dates: Array, settings: Events, returns: Returns, market: Market
) -> tuple[Array, list[Flagged]]:
    """(n, windows) a Notice where the window fails, else None; and the other windows' flags.

    `dates` are the events' own. In `fits`, impossible returns become NaN, and delisted days 0.
    """
    checks = _WindowChecks(part, settings, fits)
    checks.odd_prices(odd_prices(part.sample, returns))
    checks.estimation_days()
    if settings.delisted == "keep":
        checks.delistings(delistings(part.sample, market))
    checks.missing_returns()
    checks.overlaps()
    checks.merged_days(merged_days(part.sample, market))
    checks.late_days(dates)
    checks.violent_market()
    return checks.reasons, list(checks.flags())


def _grouped(events: Array, *keys: Array) -> Iterator[tuple[tuple[Any, ...], Array]]:
    """The events that have the same keys, which can then share one notice."""
    by_keys = defaultdict(list)
    for event, *key in zip(events.tolist(), *(key.tolist() for key in keys), strict=True):
        by_keys[tuple(key)].append(event)
    return ((key, np.array(members)) for key, members in by_keys.items())


def _is_ordinary_news(odd: Notice) -> bool:
    """A lasting move too small for a usual split is just what a window is expected to hold."""
    if odd.code != "odd_step":
        return False
    low, high = sorted(odd.values[end] for end in ("before", "after"))
    return bool(high < _SMALL_SPLIT * low)


class _WindowChecks:
    """A window keeps the first reason that it is given."""

    def __init__(self, part: Part, settings: Events, fits: EventFits) -> None:
        self.part, self.sample, self.settings, self.fits = part, part.sample, settings, fits
        self.everyone = np.arange(len(part.row))
        self.opens, self.closes = (part.day0[:, None] + end for end in np.array(settings.windows).T)
        self.reasons = np.full(self.opens.shape, None)
        self.failed = np.zeros(self.opens.shape, bool)
        self._raised: list[tuple[Notice, Array, Array | bool, bool]] = []

    def fail(self, why: Notice, events: Array | int, windows: Array | bool = True) -> None:
        fresh = ~self.failed[events] & windows
        self.reasons[events] = np.where(fresh, np.array(why, object), self.reasons[events])
        self.failed[events] |= fresh

    def flag(
        self, why: Notice, events: Array, windows: Array | bool = True, in_window: bool = False
    ) -> None:
        if np.any(windows):
            self._raised.append((why, events, windows, in_window))

    def flags(self) -> Iterator[Flagged]:
        for why, events, windows, in_window in self._raised:
            at, window = np.nonzero(~self.failed[events] & windows)
            if len(at):
                rows = self.part.listed[events[at]] * len(self.settings.windows) + window
                yield Flagged(why, np.sort(rows), in_window)

    def _events_of(self, row: int) -> Array:
        return np.arange(*self.part.row.searchsorted([row, row + 1]))

    def _date(self, day: int) -> str:
        return str(self.sample.periods.ends[max(day, 0)])

    def odd_prices(self, prices: Iterable[tuple[int | None, OddPrice]]) -> None:
        """A doubtful price matters only to the events whose days hold it."""
        day0 = self.part.day0
        fit_opens, fit_closes = (day0[:, None] + end for end in self.settings.estimation)
        for row, odd in prices:
            if not len(events := self.everyone if row is None else self._events_of(row)):
                continue
            inside = (self.opens[events] <= odd.last) & (self.closes[events] >= odd.first)
            fitted = (fit_opens[events] <= odd.last) & (fit_closes[events] >= odd.first)
            explained = odd.severity == Severity.UNLIKELY and inside.any()
            if odd.severity == Severity.COULD_BE_REAL or explained:
                why = odd.notice
                own = why.series == self.sample.names[self.part.row[events[0]]]
                if explained:
                    why = notice("move_at_event", why.series, date=self._date(odd.first), cause=why)
                self.flag(why, events, inside, in_window=not (own and _is_ordinary_news(why)))
                self.flag(why, events, fitted & ~inside)
                continue
            self.fail(odd.notice, events, inside | fitted)
            offsets = np.arange(self.fits.span[0], self.fits.span[1] + 1) + day0[events, None]
            at, day = np.nonzero((offsets >= odd.first) & (offsets <= odd.last))
            self.fits.actual[events[at], day] = self.fits.abnormal[events[at], day] = np.nan

    def estimation_days(self) -> None:
        fits, part = self.fits, self.part
        fewest = self.settings.fewest_days(len(fits.design) - 2)
        present = ~np.isnan(fits.residuals)
        listed_days = present.shape[1] - present.argmax(axis=1) - present[:, ::-1].argmax(axis=1)
        moves = np.empty(len(fits.n), int)
        for rows in blocks(len(moves), present.shape[1], BLOCK_CELLS):
            unchanged = self._unchanged(rows, self.settings.estimation)
            moves[rows] = (present[rows] & ~unchanged).sum(axis=1)
        short = np.flatnonzero(fits.n < fewest)
        if fits.estimated:
            for (row, count), events in _grouped(short, part.row[short], fits.n[short]):
                lifetime = self._lifetime(row)
                self.fail(
                    notice("short_history", count=count, minimum=fewest, cause=lifetime), events
                )
            self.fail(notice("no_fit"), np.flatnonzero(np.isnan(fits.s)))
        else:  # The market-adjusted CAR stands without them, though its own tests do not.
            fits.s[short] = fits.residuals[short] = np.nan
            listed_days[short] = 0
        flat = (fits.s == 0) | ((moves == 0) & ~np.isnan(fits.s))
        self.fail(notice("no_residual"), np.flatnonzero(flat))
        still = 1 - divide(moves, listed_days)
        thin = np.flatnonzero(still >= THIN)
        for (share,), events in _grouped(thin, still[thin].round(2)):
            self.flag(notice("thin_trading", share=share), events)
        windows = self.settings.windows
        halted = np.transpose([self._unchanged(slice(None), each).all(axis=1) for each in windows])
        self.flag(notice("unchanged_in_window"), self.everyone, halted, in_window=True)

    def _lifetime(self, row: int) -> Notice | None:
        days = np.flatnonzero(~np.isnan(self.sample.stocks[row]))
        if not len(days):
            return None
        return notice("returns_run", first=self._date(days[0]), last=self._date(days[-1]))

    def _unchanged(self, events: slice, offsets: tuple[int, int]) -> Array:
        sample, day0 = self.sample, self.part.day0[events]
        returns = around(sample.stocks, self.part.row[events], day0, offsets)
        if sample.risk_free is not None:
            returns += around(sample.risk_free[None], np.zeros_like(day0), day0, offsets)
        return np.asarray(returns == 0)

    def delistings(self, last_returns: Iterable[tuple[int, int]]) -> None:
        """The days after a stock's last return count as 0, as do those of a halt just before it."""
        sample, fits = self.sample, self.fits
        for row, last in last_returns:
            events = self._events_of(row)
            events = events[self.part.day0[events] + fits.span[1] >= last - _LONGEST_HALT]
            if not len(events):
                continue
            traded = np.flatnonzero(~np.isin(sample.gaps[row, :last], _WITHOUT_PRICE))
            halted = max(traded[-1] + 1 if len(traded) else last, last - _LONGEST_HALT)
            days = self.part.day0[events, None] + np.arange(fits.span[0], fits.span[1] + 1)
            at, day = np.nonzero((days >= halted) & (days != last) & (days < len(sample.periods)))
            gone = events[at], day
            fits.listed[gone], fits.actual[gone], fits.abnormal[gone] = False, 0, 0
            opens, closes, date = self.opens[events], self.closes[events], self._date(last)
            self.fail(notice("delisted_before", date=date), events, opens > last)
            why = notice("halted_until_delisting", first=self._date(halted), date=date)
            self.fail(why, events, (closes >= halted) & (closes < last))
            self.flag(notice("delisted", date=date), events, closes >= last, in_window=True)

    def missing_returns(self) -> None:
        sample, count = self.sample, len(self.sample.periods)
        outside = (self.opens < 0) | (self.closes >= count)
        why = notice("window_outside", first=self._date(0), last=self._date(count - 1))
        self.fail(why, self.everyone, outside)
        for number, window in enumerate(self.settings.windows):
            lacking = ~np.isfinite(self.fits.abnormal[:, days_of(window, self.fits.span)])
            events = np.flatnonzero(lacking.any(axis=1) & ~self.failed[:, number])
            days = self.opens[events, number] + lacking[events].argmax(axis=1)
            cells = self.part.row[events], days
            keys = np.isfinite(sample.stocks[cells]), days, sample.gaps[cells]
            for (has_return, day, gap), members in _grouped(events, *keys):
                code = "window_lacks_factor" if has_return else "window_lacks_return"
                cause = notice(f"gap_{Gap(gap).name.lower()}") if gap else None
                why = notice(code, date=self._date(day), cause=cause)
                self.fail(why, members, np.arange(outside.shape[1]) == number)

    def overlaps(self) -> None:
        """One stock's events share days if they are closer together than the window is long."""
        part, shared = self.part, np.zeros(self.failed.shape, bool)
        # A failed event's news still moves the price, so it counts as a neighbour.
        apart = np.where(np.diff(part.row) == 0, np.diff(part.day0), np.inf)
        close = apart[:, None] <= (self.closes - self.opens)[:1]
        shared[1:] |= close
        shared[:-1] |= close
        self.flag(notice("windows_overlap"), self.everyone, shared)

    def merged_days(self, merged: Mapping[int, Array]) -> None:
        touched = np.zeros(self.failed.shape, bool)
        for row, days in merged.items():
            events = self._events_of(row)
            before = days.searchsorted(self.opens[events])
            touched[events] = days.searchsorted(self.closes[events], "right") > before
        self.flag(notice("day_merged"), self.everyone, touched, in_window=True)

    def violent_market(self) -> None:
        """One flag serves every such window, because it doubts only an event's own tests."""
        tested, daily = np.flatnonzero(~np.isnan(self.fits.s)), self.sample.periods.unit == "day"
        violent = [is_market_violent(self.fits, each, daily) for each in self.settings.windows]
        self.flag(notice("violent_market"), tested, np.transpose(violent)[tested])

    def late_days(self, dates: Array) -> None:
        late = self.sample.periods.starts[self.part.day0] - dates > np.timedelta64(_LATE_DAYS, "D")
        self.flag(notice("day0_late"), np.flatnonzero(late))
