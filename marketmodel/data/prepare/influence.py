"""Which odd prices and clashing values touch the window, and whether they move the estimates."""

from collections.abc import Mapping, Sequence

import numpy as np

from marketmodel.core.arrays import BLOCK, Array, blocks, divide, stacked
from marketmodel.core.notices import Notice, notice
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare import corrections, odd_prices
from marketmodel.data.prepare.aligning import Aligned, Members
from marketmodel.data.prices import Clash
from marketmodel.data.returns import OddPrice, Periods, Severity
from marketmodel.stats import ols


def odd_in_window(group: Members, aligned: Aligned, window: slice) -> list[OddPrice]:
    """Those that are probably wrong, and those that could be real but would matter if not."""
    returns, reported = aligned.returns[:, window], []
    x = np.where(np.isinf(returns[group.stocks]), np.nan, returns[group.stocks])  # Refused later.
    for (series, rows, odd), reach in zip(group.sets, aligned.reaches, strict=True):
        if reach is None:
            continue
        first, last, at = reach.first - window.start, reach.last - window.start, rows[odd.rows]
        inside = reach.counts & (last >= 0) & (first < len(x))
        matters = inside & (odd.striking | (odd.severity > Severity.COULD_BE_REAL))
        if (open_ := inside & ~matters & (at < group.stocks)).any():
            stocks, of_move = np.unique(at[open_], return_inverse=True)
            pieces = blocks(len(stocks), len(x), 4 * BLOCK)
            fit = stacked([ols.fit(returns[stocks[piece]], x) for piece in pieces])
            matters[open_] = moves_a_stock(
                fit, of_move, odd.error[open_], x, first[open_], last[open_]
            )
        matters |= inside & (at == group.stocks) & moves_every_stock(odd.error, x, first, last)
        reported += [
            OddPrice(
                odd_prices.as_notice(series, odd, i),
                int(first[i]),
                int(last[i]),
                Severity(odd.severity[i]),
            )
            for i in np.flatnonzero(matters).tolist()
        ]
    return sorted(reported, key=lambda odd: odd.first)


def _legs(x: Array, first: Array, last: Array) -> tuple[Array, Array]:
    """An error's weight on the constant and on the index, over the periods that it touches."""
    padded = np.concatenate([[np.nan], x, [np.nan]])
    opening, closing = (padded[at.clip(-1, len(x)) + 1] for at in (first, last))
    closing = np.where(last > first, closing, np.nan)
    return np.isnan(closing) * 1.0 - np.isnan(opening), np.nan_to_num(opening) - np.nan_to_num(
        closing
    )


def moves_a_stock(
    fit: ols.Fit, rows: Array, error: Array, x: Array, first: Array, last: Array
) -> Array:
    """Whether each error, if it is one, has moved its stock's alpha or beta by enough to matter."""
    unscaled, weights = fit.unscaled[rows], np.column_stack(_legs(x, first, last))
    shift = np.vecdot(unscaled, weights[:, None]) * error[:, None]
    sse = np.maximum(
        fit.sse[rows] - error**2 * (1 + last - first), limits.LEAST_SSE_LEFT * fit.sse[rows]
    )
    se = np.sqrt((sse / fit.df[rows])[:, None] * np.diagonal(unscaled, axis1=1, axis2=2))
    return np.asarray((divide(abs(shift), se) >= limits.MOVES_AN_ESTIMATE).any(axis=1))


def moves_every_stock(error: Array, x: Array, first: Array, last: Array) -> Array:
    return np.asarray(
        error**2 * (1 + last - first) >= limits.SHARE_OF_INDEX_VARIANCE * np.nansum(x**2)
    )


def before_window(group: Members, aligned: Aligned, window: slice) -> list[Notice]:
    """Striking moves that only the betas over longer windows rest on."""
    earliest = aligned.periods.ends[window.stop - 1] - limits.LONGEST_OTHER_WINDOW
    return [
        outside_fit("odd_before_window", odd_prices.as_notice(series, odd, i))
        for (series, _, odd), reach in zip(group.sets, aligned.reaches, strict=True)
        if reach is not None
        for i in np.flatnonzero(
            reach.counts
            & odd.striking
            & (odd.severity == Severity.COULD_BE_REAL)
            & (reach.last < window.start)
            & (series.dates[odd.columns] > earliest)
        ).tolist()
    ]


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


def total_losses(
    names: tuple[str, ...], returns: Array, periods: Periods
) -> list[tuple[int, int, Notice]]:
    rows, columns = np.nonzero(returns == -np.inf)
    return [
        (row, column, notice("total_loss", names[row], period=str(periods.labels[column])))
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
    ]


def first_faults(
    odd: Sequence[OddPrice], clashes: Mapping[str, list[Clash]], periods: Periods, window: slice
) -> dict[str, int]:
    """For each series with a faulty price, the window's first period that the fault touches."""
    faults = [(o.notice.series, o.first) for o in odd if o.severity > Severity.COULD_BE_REAL]
    # The period before the window holds its first price.
    earliest = str(periods.starts[max(window.start - 1, 0)])
    faults += [
        (name, int(periods.ends.searchsorted(np.datetime64(clash.date))) - window.start)
        for name, own in clashes.items()
        for clash in own
        if clash.date >= earliest
    ]
    return {name: max(period, 0) for name, period in sorted(faults, reverse=True)}


def returns_until(
    faults: Mapping[str, int],
    names: Sequence[str],
    stocks: Array,
    exchange_rates: Mapping[str, str],
    unsound: Mapping[str, object],
) -> Array:
    """`stocks`, each emptied from its own or its exchange rate's first fault.

    The `unsound` have a fault with no date, such as being out of step, and are emptied throughout.
    """
    kept = stocks.copy()
    for name, returns in zip(names, kept, strict=True):
        dated = [faults[s] for s in (name, exchange_rates.get(name, name)) if s in faults]
        returns[0 if name in unsound else min(dated, default=len(returns)) :] = np.nan
    return kept
