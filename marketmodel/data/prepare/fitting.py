"""From a group's log returns to those that are fitted: the window, the rate, the kind of return."""

from collections.abc import Sequence

import numpy as np

from marketmodel.config.job import Job
from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice, notice
from marketmodel.data.prepare import units, window
from marketmodel.data.prepare.group_returns import GroupReturns, GroupSeries, mark
from marketmodel.data.prepare.series import value_counts
from marketmodel.data.prices import Roles
from marketmodel.data.returns import Gap, OddPrice, Sample


def as_fitted(
    group: GroupSeries,
    returns: GroupReturns,
    span: slice,
    odd: Sequence[OddPrice],
    roles: Roles,
    job: Job,
    today: np.datetime64,
) -> tuple[Sample, list[Notice]]:
    """The sample, as yet without histories, and a flag for each total loss that it leaves out."""
    count, periods, logs = len(group.stocks), returns.periods[span], returns.logs[:, span]
    gaps, excluded = returns.gaps[:count, span], window.excluded(job.data, periods)
    convert = np.expm1 if job.model.returns == "simple" else np.asarray
    rate = None if returns.rate is None else convert(returns.rate[span])

    stocks, index = convert(logs[:count]), convert(logs[count]).copy()
    if rate is not None:
        stocks, index = stocks - rate, index - rate
        mark(gaps, np.isnan(rate), Gap.NO_RISK_FREE)
    # The history is the same array if it holds nothing else, which halves a large job's memory.
    if np.may_share_memory(stocks, logs) and (span.start > 2 or excluded.any()):
        stocks = stocks.copy()
    _name_the_ends(gaps)
    unfinished = (periods.starts <= today) & (today <= periods.ends)
    gaps[:, unfinished] = Gap.UNFINISHED
    stocks[:, unfinished | np.isnan(index)] = np.nan
    whole = (np.where(np.isinf(stocks), np.nan, stocks), index.copy()) if job.data.exclude else None
    mark(gaps, excluded, Gap.EXCLUDED)
    stocks[:, excluded] = index[excluded] = np.nan
    losses = []
    for row, column in () if group.all_prices else np.argwhere(stocks == -np.inf).tolist():
        stocks[row, column], gaps[row, column] = np.nan, Gap.TOTAL_LOSS
        losses.append(notice("total_loss", group.stocks[row], period=str(periods.labels[column])))
    sample = Sample(
        index_name=group.names[count],
        names=group.stocks,
        rows=np.array([roles.row_of[name] for name in group.stocks]),
        periods=periods,
        kind=job.model.returns,
        index=index,
        stocks=stocks,
        risk_free=rate,
        factors=convert(logs[count + 1 : count + 1 + len(job.model.factors)].T).copy(),
        gaps=gaps,
        counts=value_counts(stocks),
        index_includes_dividends=units.includes_dividends(group.index, job.data),
        odd_prices=tuple(odd),
        histories={},
        with_excluded=whole,
    )
    return sample, losses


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
