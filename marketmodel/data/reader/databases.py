"""A research database's columns: their codes, delistings, halts, currencies and factors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from marketmodel.config.files import File
from marketmodel.core.arrays import Array
from marketmodel.core.text import listing
from marketmodel.data.prices import Halts
from marketmodel.data.reader import vocabulary
from marketmodel.data.reader.layout import Layout
from marketmodel.data.reader.rows import SeriesGrid
from marketmodel.data.reader.vocabulary import MARKET_COLUMNS, ColumnKind, is_missing, plain
from marketmodel.errors import ConfigError

_LARGEST_RATE = 0.25
_USUAL_DIVIDEND = 1.1  # The most that a first dividend is taken to add without more evidence.
_BEYOND_LIMIT = np.log(1.25)  # China's exchanges stop a day's move at 10% or 20%.


def of_column(layout: Layout, column: int, spec: File) -> ColumnKind:
    """As the entry says, else as the heading does. It names only companions that the file has."""
    heading = layout.headings[column]
    if not (known := layout.database_columns.get(heading.field)):
        is_adjusted = vocabulary.says_adjusted(heading.field or heading.text) or None
        known = ColumnKind(spec.holds, is_adjusted)
    if spec.stated_holds and (spec.stated_holds == "prices") != (known.holds == "prices"):
        raise ConfigError(
            f"{Path(spec.path).name}: {heading.text} holds {known.holds}, so holds = "
            f'"{spec.holds}" cannot be right. Remove holds, or set column.'
        )
    companions: dict[str, Any] = {
        part: field if companion(layout, field) is not None else ""
        for part in ("delisting", "divisor", "multiplier")
        if (field := getattr(known, part))
    }
    adjusted = known.adjusted and (known.holds != "prices" or all(companions.values()))
    return known._replace(
        holds=spec.stated_holds or known.holds,
        adjusted=adjusted if spec.adjusted is None else spec.adjusted,
        percent=known.percent or spec.percent,
        **companions,
    )


def of_market_column(heading: str, values: Array, spec: File) -> ColumnKind:
    """A column such as vwretd need not hold what the stocks' column does, so its size decides."""
    adjusted = MARKET_COLUMNS.get(plain(heading))
    if (values <= 0).any() or not (values > _LARGEST_RATE).any():
        holds = "returns" if spec.holds == "prices" else spec.holds
        return ColumnKind(holds, adjusted, spec.percent)
    return ColumnKind("prices", adjusted)


def companion(layout: Layout, field: str) -> int | None:
    columns = (column for column, heading in layout.headings.items() if heading.field == field)
    return next(columns, None) if field else None


def companions(layout: Layout, kind: ColumnKind) -> list[int]:
    fields = [kind.delisting, kind.divisor, kind.multiplier]
    if kind.may_be_applied:
        fields += vocabulary.STATED_MOVES
    if kind.halts == "blank rows":
        fields += vocabulary.CRSP_PRICES
    return [column for field in fields if (column := companion(layout, field)) is not None]


def without_codes(values: Array, kind: ColumnKind, is_database: bool) -> Array:
    if kind.holds == "prices":
        # CRSP marks the midpoint of bid and ask by a minus sign, and no price at all by 0.
        return np.where(values == 0, np.nan, abs(values)) if is_database else values
    codes = list(vocabulary.FRENCH_MISSING)
    if is_database and not kind.percent:
        codes += vocabulary.MISSING_RETURNS
    coded = values <= max(codes)
    if coded.any():
        coded[coded] = np.isin(values[coded], codes)
        return np.where(coded, np.nan, values)
    return values


def formula(layout: Layout, kind: ColumnKind) -> str:
    """What follows a column's heading to show how it is completed, as in PRC / CFACPR."""
    signs = (" / ", kind.divisor), (" × ", kind.multiplier), (" and ", kind.delisting)
    columns = ((sign, companion(layout, field)) for sign, field in signs if field)
    return "".join(sign + layout.headings[at].text for sign, at in columns if at is not None)


def _companion_table(grid: SeriesGrid, field: str) -> Array | None:
    column = companion(grid.dated.layout, field)
    return None if column is None else grid.spread(grid.dated.values([column]))


def delist(table: Array, kind: ColumnKind, grid: SeriesGrid, column: int) -> int:
    """Compound the column's delisting returns into the table, and count the series with one.

    It is done on the table, since a row may be there twice with the delisting on one only. A
    delisting return stands alone where the period has no other.
    """
    (written,) = without_codes(grid.dated.values([column]), kind, True)
    rows = np.flatnonzero(~np.isnan(written))
    at = np.broadcast_to(grid.series[0], written.shape)[rows], grid.dated.slots[rows]
    returns, delisting, scale = table[at], written[rows], 100 if kind.percent else 1
    both = ((1 + returns / scale) * (1 + delisting / scale) - 1) * scale
    both = returns + delisting if kind.holds == "log_returns" else both
    table[at] = np.where(np.isnan(returns), delisting, both)
    return len(set(at[0].tolist()))


def halts(returns: Array, kind: ColumnKind, grid: SeriesGrid) -> Sequence[Halts | None]:
    """For each series. In CRSP's, a first return that ends a halt is emptied in place.

    CRSP keeps a row for each halted day, so a row that is missing was filtered out.
    """
    fields = vocabulary.CRSP_PRICES if kind.halts == "blank rows" else ()
    tables = (_companion_table(grid, field) for field in fields)
    if (prices := next((table for table in tables if table is not None), None)) is None:
        return [Halts(kind.halts == "no rows") if kind.halts else None] * len(returns)
    by_series = []
    for own, priced, listed in zip(returns, abs(prices) > 0, grid.spread(1.0) == 1, strict=True):
        first = np.isnan(own).argmin()
        if first and listed[first - 1] and priced.any() and not priced[:first].any():
            own[first] = np.nan
        rows = np.flatnonzero(listed)
        is_whole = priced.any() and rows[-1] - rows[0] < len(rows)
        restarts = grid.dated.calendar[priced & np.isnan(own)].astype(str).tolist()
        by_series.append(Halts(bool(is_whole), tuple(restarts)))
    return by_series


def currencies(grid: SeriesGrid) -> dict[int, list[tuple[str, str]]]:
    """For each series, the first date and the code of each spell in one currency."""
    dated = grid.dated
    if dated.layout.currency is None:
        return {}
    written = dated.labels([dated.layout.currency])
    codes, texts = written.renamed(["" if is_missing(t) else t.upper() for t in written.texts])
    series = np.broadcast_to(grid.series[0], codes.shape)
    rows = np.flatnonzero(np.array(list(map(bool, texts)))[codes])
    rows = rows[np.lexsort([dated.slots[rows], series[rows]])]
    opens = (np.diff(series[rows], prepend=-1) != 0) | (np.diff(codes[rows], prepend=-1) != 0)
    spells: dict[int, list[tuple[str, str]]] = {}
    for row in rows[opens].tolist():
        spell = str(dated.calendar[dated.slots[row]]), texts[codes[row]]
        spells.setdefault(int(series[row]), []).append(spell)
    return spells


@dataclass
class Adjustment:
    """The adjusted prices, and what became of each factor, by the series' rows."""

    prices: Array
    lost: dict[int, int] = field(default_factory=dict)
    """How many prices were left out for want of a factor."""
    adjusted_already: set[int] = field(default_factory=set)
    unproven: set[int] = field(default_factory=set)
    """The factor changes and was applied, though nothing shows that the prices needed it."""
    flat_factors: dict[int, float] = field(default_factory=dict)

    def notes(self, source: str, names: list[str]) -> Iterator[str]:
        if lost := [f"{count:,} of {names[row]}" for row, count in self.lost.items()]:
            yield f"{source}: prices with no adjustment factor are left out: {listing(lost)}."
        if spared := [names[row] for row in sorted(self.adjusted_already)]:
            yield (
                f"{source}: the closes of {listing(spared)} are adjusted already, so adj_factor is "
                "not applied again."
            )
        if unproven := [names[row] for row in sorted(self.unproven)]:
            yield (
                f"{source}: the closes of {listing(unproven)} are taken as unadjusted, and "
                "multiplied by adj_factor. To have that checked, export pct_chg or pre_close as "
                "well."
            )


def adjust(prices: Array, kind: ColumnKind, grid: SeriesGrid) -> Adjustment:
    if not (kind.divisor or kind.multiplier):
        return Adjustment(prices)
    adjustment = Adjustment(prices.copy())
    for name, power in ((kind.divisor, -1), (kind.multiplier, 1)):
        if (table := _companion_table(grid, name)) is None:
            continue
        factors = np.where(table > 0, table, np.nan)
        from_one = power > 0 and not kind.may_be_applied
        for row in np.flatnonzero((np.isnan(factors) & ~np.isnan(adjustment.prices)).any(axis=1)):
            _fill(factors[row], adjustment.prices[row], from_one)
        if kind.may_be_applied:
            _spare_adjusted(adjustment, factors, _stated_moves(prices, grid))
        adjustment.prices *= factors**power
    lost = np.count_nonzero(np.isnan(adjustment.prices) & ~np.isnan(prices), axis=1)
    adjustment.lost = {row: count for row, count in enumerate(lost.tolist()) if count}
    return adjustment


def _fill(factors: Array, prices: Array, from_one: bool) -> None:
    """Fill in, in place, the blank factors of one series whose value is known.

    Compustat's total return factor counts `from_one`, and is blank until the first dividend.
    """
    known = np.flatnonzero(~np.isnan(factors))
    if not len(known):  # A series that never has a factor never needed one.
        factors[:] = 1
        return
    first, start = known[0], factors[known[0]]
    days = np.arange(first, known[-1])
    after = known.searchsorted(days)
    unchanged = factors[known[after]] == factors[known[np.maximum(after - 1, 0)]]
    factors[days[unchanged]] = factors[known[after[unchanged]]]
    before, since = (part[~np.isnan(part)] for part in np.split(prices, [first]))
    if from_one and len(before) and len(since):
        # A large factor with no fall in the price was built up before the file begins.
        is_dividend = start >= 1 and (start < _USUAL_DIVIDEND or before[-1] / since[0] > start**0.5)
        factors[:first] = 1 if is_dividend else start


@np.errstate(all="ignore")
def _stated_moves(prices: Array, grid: SeriesGrid) -> Array:
    """Tushare's own log return for each day, which allows for that day's dividend or split."""
    percent, previous = (_companion_table(grid, name) for name in vocabulary.STATED_MOVES)
    moves = np.full(prices.shape, np.nan) if percent is None else np.log1p(percent / 100)
    if previous is not None:
        np.copyto(moves, np.log(prices / previous), where=~np.isfinite(moves))
    return moves


def _spare_adjusted(adjustment: Adjustment, factors: Array, stated: Array) -> None:
    """Set the factors to 1 where the prices move as stated without them."""
    for row, prices in enumerate(adjustment.prices):
        days = np.flatnonzero((prices > 0) & ~np.isnan(factors[row]))
        steps, moves = np.diff(np.log(factors[row, days])), np.diff(np.log(prices[days]))
        if not steps.any():
            adjustment.flat_factors[row] = float(factors[row, days[0]]) if len(days) else 1.0
            continue
        # Beside a very large step, a day's true return is as good as nothing.
        true = stated[row, days[1:]]
        true = np.where(~np.isfinite(true) & (abs(steps) > _BEYOND_LIMIT), 0, true)
        testable = (steps != 0) & np.isfinite(true)
        misses = (moves - true)[testable]
        if not testable.any():
            adjustment.unproven.add(row)
        elif abs(misses).sum() < abs(misses + steps[testable]).sum():
            adjustment.adjusted_already.add(row)
            factors[row] = 1
