"""Which odd prices and clashing values touch the window, and whether they move the estimates."""

from collections.abc import Collection, Mapping

import numpy as np

from marketmodel.core.arrays import BLOCK, Array, blocks, divide, stacked
from marketmodel.core.notices import Notice, notice
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare import corrections
from marketmodel.data.prepare.group_returns import GroupReturns
from marketmodel.data.prices import Clash
from marketmodel.data.returns import OddPrice, Periods, Sample, Severity
from marketmodel.stats import ols


def odd_in_window(returns: GroupReturns, stocks: int, window: slice) -> list[OddPrice]:
    """Those that are probably wrong, and those that could be real but would matter if not."""
    logs, reported = returns.logs[:, window], []
    x = np.where(np.isinf(logs[stocks]), np.nan, logs[stocks])  # Such an index is refused later.
    for odd in returns.odd:
        first, last, error = odd.first - window.start, odd.last - window.start, odd.prices.error
        inside = (last >= 0) & (first < len(x))
        matters = inside & (odd.prices.striking | odd.is_fault)
        if (mild := inside & ~matters & (odd.rows < stocks)).any():
            rows, at = np.unique(odd.rows[mild], return_inverse=True)
            pieces = blocks(len(rows), len(x), 4 * BLOCK)
            fit = stacked([ols.fit(logs[rows[piece]], x) for piece in pieces])
            matters[mild] = moves_a_stock(fit, at, error[mild], x, first[mild], last[mild])
        false_variance = error**2 * (1 + last - first)
        moves_every_beta = false_variance >= limits.SHARE_OF_INDEX_VARIANCE * np.nansum(x**2)
        matters |= inside & (odd.rows == stocks) & moves_every_beta
        reported += [
            OddPrice(odd.notice(i), int(first[i]), int(last[i]), Severity(odd.prices.severity[i]))
            for i in np.flatnonzero(matters).tolist()
        ]
    return sorted(reported, key=lambda odd: odd.first)


def _legs(x: Array, first: Array, last: Array) -> tuple[Array, Array]:
    """An error's weight on the constant and on the index, over the periods that it touches."""
    padded = np.concatenate([[np.nan], x, [np.nan]])
    opening, closing = (padded[at.clip(-1, len(x)) + 1] for at in (first, last))
    closing = np.where(last > first, closing, np.nan)
    on_constant = np.isnan(closing) * 1.0 - np.isnan(opening)
    return on_constant, np.nan_to_num(opening) - np.nan_to_num(closing)


def moves_a_stock(
    fit: ols.Fit, rows: Array, error: Array, x: Array, first: Array, last: Array
) -> Array:
    """Whether each error, if it is one, has moved its stock's alpha or beta by enough to matter."""
    unscaled, weights = fit.unscaled[rows], np.column_stack(_legs(x, first, last))
    shift = np.vecdot(unscaled, weights[:, None]) * error[:, None]
    sse = fit.sse[rows]
    sse = np.maximum(sse - error**2 * (1 + last - first), limits.LEAST_SSE_LEFT * sse)
    se = np.sqrt((sse / fit.df[rows])[:, None] * np.diagonal(unscaled, axis1=1, axis2=2))
    return np.asarray((divide(abs(shift), se) >= limits.MOVES_AN_ESTIMATE).any(axis=1))


def before_window(returns: GroupReturns, window: slice) -> list[Notice]:
    """Striking moves that only the betas over longer windows rest on."""
    earliest = returns.periods.ends[window.stop - 1] - limits.LONGEST_OTHER_WINDOW
    flags = []
    for odd in returns.odd:
        before = (odd.last < window.start) & (odd.dates > earliest)
        for at in np.flatnonzero(before & odd.prices.striking & ~odd.is_fault).tolist():
            flags.append(outside_fit("odd_before_window", odd.notice(at)))
    return flags


def outside_fit(code: str, cause: Notice) -> Notice:
    return notice(code, cause.series, date=cause.values["date"], cause=cause)


def clashes_in_window(
    names: tuple[str, ...], clashes: dict[str, list[Clash]], periods: Periods, window: slice
) -> dict[str, Notice]:
    """The period before the window counts too, since it holds the first price."""
    first, last = str(periods.starts[max(window.start - 1, 0)]), str(periods.ends[window.stop - 1])
    inside = (
        [clash for clash in clashes.get(name, ()) if first <= clash.date <= last]
        for name in (names if clashes else ())
    )
    return {own[0].series: corrections.clash_notice(own) for own in inside if own}


def until_fault(
    sample: Sample,
    clashes: Mapping[str, Notice],
    unsound: Collection[str],
    exchange_rates: Mapping[str, str],
) -> Array:
    """The sample's stocks, each emptied from its own or its exchange rate's first fault.

    The `unsound` have a fault with no date, such as being out of step, and are emptied throughout.
    """
    faults = [(name, 0) for name in unsound]
    for odd in sample.odd_prices:
        if odd.severity > Severity.COULD_BE_REAL:
            faults.append((odd.notice.series, max(odd.first, 0)))
    for name, why in clashes.items():
        faults.append((name, sample.periods.ends.searchsorted(np.datetime64(why.values["date"]))))
    earliest, kept = dict(sorted(faults, reverse=True)), sample.stocks.copy()
    for name, returns in zip(sample.names, kept, strict=True):
        for series in earliest.keys() & {name, exchange_rates.get(name, name)}:
            returns[earliest[series] :] = np.nan
    return kept
