"""Whether a spreadsheet has swapped the days and months of the events' dates.

News comes on trading days, and a swapped date is as likely as any other to be a closed day. A
spreadsheet also converts only the dates that it can swap, and leaves those past the 12th as text.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice, Stopped, notice
from marketmodel.data.returns import Returns

ODDS_TO_STOP, ODDS_TO_FLAG = 100, 10
_NEWS_ON_CLOSED_DAYS = 0.03  # The share in a list of business news.
_EARLY = 12 / 30.4  # The share of dates that can be swapped.


class SwapEvidence(NamedTuple):
    log_odds: float
    """The log of the likelihood ratio of swapped dates to sound ones."""
    swappable: int
    closed: int
    closed_if_swapped: int


def check_for_swap(dates: Array, from_spelling: float, returns: Returns) -> Notice | None:
    """Stops the study if days and months were swapped almost surely. Else returns any flag."""
    days = np.unique(np.concatenate([sample.periods.ends for sample in returns.samples]))
    evidence = calendar_evidence(dates, days if returns.main.periods.unit == "day" else None)
    log_odds = evidence.log_odds + from_spelling
    if not evidence.swappable or log_odds < np.log(ODDS_TO_FLAG):
        return None
    spelling = notice("swapped_spelling") if from_spelling else None
    if log_odds >= np.log(ODDS_TO_STOP):
        raise Stopped(notice("dates_swapped", **evidence._asdict(), cause=spelling))
    return notice("dates_perhaps_swapped", **evidence._asdict(), cause=spelling)


def swapped(dates: Array) -> Array:
    """With day and month exchanged, where that gives a date."""
    year, month = dates.astype("datetime64[Y]"), dates.astype("datetime64[M]")
    day_number, month_number = (dates - month).astype(int), (month - year).astype(int)
    other = (year.astype("datetime64[M]") + day_number).astype("datetime64[D]") + month_number
    return np.where(day_number < 12, other, dates)


def spelling_odds(cells: Sequence[str], dates: Array) -> float:
    """Log odds from distinct cells: those past the 12th are all spelt in a way of their own."""
    early: list[str] = []
    late: list[str] = []
    for cell, day in zip(cells, dates.tolist(), strict=True):
        numbers = list(map(int, re.findall(r"\d{1,8}", cell)[:3]))
        is_converted = bool(re.match(r"\d{4}", cell))
        if day is not None:
            (early if day.day <= 12 else late).append(str(is_converted))
        elif len(numbers) == 3 and min(numbers) <= 12 < sorted(numbers)[1] <= 31:
            late.append("unreadable")
    if not (early and late and set(early).isdisjoint(late)):
        return 0.0
    return float(-len(early) * np.log(_EARLY) - len(late) * np.log(1 - _EARLY))


def calendar_evidence(dates: Array, trading_days: Array | None) -> SwapEvidence:
    """`trading_days` are sorted. Without them, and beyond them, only the weekday is known."""
    dates = np.unique(dates[~np.isnat(dates)])
    closed_share, weekdays = 2 / 7, np.arange(7) < 5
    if trading_days is not None:
        closed_share = 1 - len(trading_days) / (np.ptp(trading_days).astype(int) + 1)
        counts = np.bincount((trading_days.astype(int) + 3) % 7, minlength=7)  # From Monday.
        weekdays = counts > counts.max() / 4

    def count_closed(days: Array) -> int:
        is_open = np.is_busday(days, weekmask=weekdays.tolist())
        if trading_days is not None:
            known = (days >= trading_days[0]) & (days <= trading_days[-1])
            is_open = np.where(known, np.isin(days, trading_days), is_open)
        return int(np.count_nonzero(~is_open))

    def likelihood(closed: int, count: int, share: float) -> float:
        share = min(max(share, _NEWS_ON_CLOSED_DAYS), 1 - _NEWS_ON_CLOSED_DAYS)
        return float(closed * np.log(share) + (count - closed) * np.log(1 - share))

    other = swapped(dates)
    differs = other != dates
    count, fixed = int(differs.sum()), count_closed(dates[~differs])
    as_written, if_swapped = count_closed(dates[differs]), count_closed(other[differs])

    def of_reading(true: int, false: int, share: float) -> float:
        return likelihood(true + fixed, len(dates), share) + likelihood(false, count, closed_share)

    # A sound list may be of news that keeps no calendar, such as crashes, so it gets its own share.
    sound = of_reading(as_written, if_swapped, (as_written + fixed) / max(len(dates), 1))
    own_share = min((if_swapped + fixed) / max(len(dates), 1), closed_share / 3)
    log_odds = of_reading(if_swapped, as_written, own_share) - sound
    return SwapEvidence(log_odds, count, as_written, if_swapped)
