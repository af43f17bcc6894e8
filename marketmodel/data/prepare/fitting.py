"""From aligned log returns to those that are fitted: the window, the rate, the kind of return."""

from dataclasses import dataclass

import numpy as np

from marketmodel.config.data import Data
from marketmodel.config.job import Job
from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice, Stopped, notice
from marketmodel.data.prepare import window as selection
from marketmodel.data.prepare.aligning import Aligned, Members, mark
from marketmodel.data.prepare.periods import DAY
from marketmodel.data.returns import Gap, Periods


@dataclass(frozen=True)
class Fitted:
    index: Array
    stocks: Array
    risk_free: Array | None
    factors: Array
    gaps: Array
    with_excluded: tuple[Array, Array] | None


def choose_window(
    group: Members, aligned: Aligned, data: Data, days: Array, to_index_end: bool = False
) -> slice:
    """What `start` and `end` select. An open end is where the stocks' returns end."""
    assert aligned.gaps is not None
    periods, count = aligned.periods, group.stocks
    start, end = selection.bounds(data, periods.closing)
    first = 0 if start is None else int(periods.ends.searchsorted(start))
    of_index = first + np.flatnonzero(aligned.gaps[count, first:] == 0)
    if not len(of_index):
        span = {"first": str(days[0]), "last": str(days[-1])}
        raise Stopped(
            notice("index_outside_window", group.names[count], frequency=periods.frequency, **span)
        )
    of_stocks = first + np.flatnonzero(~aligned.gaps[:count, first:].all(axis=0))
    opening, closing = (
        of_stocks if bound is None and len(of_stocks) else of_index for bound in (start, end)
    )
    return slice(int(opening[0]), int((of_index if to_index_end else closing)[-1]) + 1)


def window_notes(
    index: str, periods: Periods, data: Data, unfinished: Notice | None, today: np.datetime64
) -> list[Notice]:
    (start, end), labels = selection.bounds(data, periods.closing), periods.labels
    notes, slack = [], 6 * DAY * (periods.frequency == "daily")
    if start is not None and periods.starts[0] > start + slack:
        notes.append(notice("index_starts_late", index, period=labels[0], start=data.start))
    if unfinished:
        notes.append(unfinished)
    elif end is not None and periods.ends[-1] < end - slack:
        notes.append(notice("index_ends_early", index, period=labels[-1], end=data.end))
    after = periods.closures[:, 1]
    inside = periods.closures[(after >= periods.starts[0]) & (after <= periods.ends[-1])]
    if len(inside) and periods.frequency != "monthly":
        first, last = map(str, inside[0])
        notes.append(
            notice("market_shut", index, amount=(len(inside), "gap"), first=first, last=last)
        )
    if periods.starts[-1] > today:
        notes.append(notice("future_data", period=labels[-1]))
    return notes


def as_fitted(
    group: Members, aligned: Aligned, window: slice, job: Job, today: np.datetime64
) -> Fitted:
    assert aligned.gaps is not None
    count, periods, logs = group.stocks, aligned.periods[window], aligned.returns[:, window]
    gaps, rate = (
        aligned.gaps[:count, window],
        None if aligned.rate is None else aligned.rate[window],
    )
    convert = np.expm1 if job.model.returns == "simple" else np.asarray
    less = None if rate is None else convert(rate)
    excluded = selection.excluded(job.data, periods)

    stocks, index = convert(logs[:count]), convert(logs[count]).copy()
    if less is not None:
        stocks, index = stocks - less, index - less
        mark(gaps, np.isnan(less), Gap.NO_RISK_FREE)
    # The history is the same array if it holds nothing else, which halves a large job's memory.
    if np.may_share_memory(stocks, logs) and (window.start > 2 or excluded.any()):
        stocks = stocks.copy()
    _name_the_ends(gaps)
    unfinished = (periods.starts <= today) & (today <= periods.ends)
    gaps[:, unfinished] = Gap.UNFINISHED
    stocks[:, unfinished | np.isnan(index)] = np.nan
    whole = (np.where(np.isinf(stocks), np.nan, stocks), index.copy()) if job.data.exclude else None
    mark(gaps, excluded, Gap.EXCLUDED)
    stocks[:, excluded] = index[excluded] = np.nan
    factors = convert(logs[count + 1 : count + 1 + len(job.model.factors)].T).copy()
    return Fitted(index, stocks, less, factors, gaps, whole)


def _name_the_ends(gaps: Array) -> None:
    """Periods that lack data before a series' first return, or after its last, are no gap in it."""
    lacking = bytes([Gap.NO_PRICE, Gap.INCOMPLETE])
    for row in gaps:
        codes = row.tobytes()  # Stripping reads only the two ends.
        if started := codes.lstrip(lacking):
            row[: -len(started)] = Gap.NOT_STARTED.value
            row[len(codes.rstrip(lacking)) :] = Gap.ENDED.value
        else:
            row[:] = Gap.NO_PRICE.value
