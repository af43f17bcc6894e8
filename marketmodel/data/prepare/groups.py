"""Stocks that share an index and the day on which their periods close."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from marketmodel.config.data import Data
from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice, notice
from marketmodel.data import thresholds as limits
from marketmodel.data.prepare.cleaning import require_sound
from marketmodel.data.prepare.periods import FIRST, OWN, Closing, month_start, plain_closing
from marketmodel.data.prepare.series import SeriesSet
from marketmodel.data.prices import Roles

_Key = tuple[str, Closing, str | None]
"""An index, a closing day, and a series whose own dates are the closing days."""


@dataclass(frozen=True)
class Group:
    index: str
    closing: Closing
    stocks: tuple[str, ...]
    own_days: Array | None  # If `closing` is OWN.


def form(
    sets: Sequence[SeriesSet], roles: Roles, data: Data, failed: Mapping[str, Notice]
) -> tuple[list[Group], dict[str, Notice]]:
    """The groups, and the stocks whose returns cannot cover the same days as their index's."""
    homes = {name: each for each in sets for name in each.names}
    for name in (*roles.indexes, *roles.factors):
        if why := _mismatch({name: homes[name]}, data):
            require_sound({name: why}, roles)

    members: dict[_Key, list[str]] = {}
    failures: dict[str, Notice] = {}
    known: dict[tuple[int, str, str | None], tuple[_Key, Notice | None]] = {}
    for stock in roles.stocks:
        if stock in failed:
            continue
        index, pair = roles.index_of(stock), roles.exchange_rates.get(stock)
        key = id(homes[stock]), index, pair
        if key not in known or known[key][1]:
            needed = {n: homes[n] for n in (stock, index, *roles.factors, *filter(None, [pair]))}
            known[key] = _key(needed, index, data), _mismatch(needed, data)
        group, why = known[key]
        if why:
            failures[stock] = why
        else:
            members.setdefault(group, []).append(stock)

    for stock in (stock for stock in roles.stocks if stock in failed or stock in failures):
        index = roles.index_of(stock)
        default = _key({index: homes[index]}, index, data)
        members.setdefault(next((k for k in members if k[0] == index), default), []).append(stock)
    groups = []
    for (index, closing, own), stocks in members.items():
        stocks.sort(key=roles.row_of.__getitem__)
        groups.append(Group(index, closing, tuple(stocks), homes[own].dates if own else None))
    return groups, failures


def _fixed_closings(needed: Mapping[str, SeriesSet]) -> dict[str, Closing]:
    """The closing days that cannot be chosen, because the data are no finer than the periods."""
    return {name: each.closing for name, each in needed.items() if each.spacing != "daily"}


def _key(needed: Mapping[str, SeriesSet], index: str, data: Data) -> _Key:
    fixed = _fixed_closings(needed)
    if FIRST in fixed.values():
        return index, FIRST if needed[index].spacing == "daily" else None, None
    for name, closing in reversed(fixed.items()):
        return index, closing, needed[name].names[0] if closing == OWN else None
    return index, plain_closing(data.period_ends), None


def _same_days(one: SeriesSet, other: SeriesSet) -> bool:
    shared = one.dates[np.isin(month_start(one.dates), month_start(other.dates))]
    return bool(np.isin(shared, other.dates).sum() >= limits.SAME_DAYS * len(shared))


def _mismatch(needed: Mapping[str, SeriesSet], data: Data) -> Notice | None:
    (subject, own), *others = needed.items()
    for name, each in needed.items():
        if not each.can_make(data.frequency):
            return each.too_coarse(subject, data.frequency).plus(of=name)
    fixed, about = _fixed_closings(needed), {"frequency": data.frequency}
    for name, closing in fixed.items():
        if data.period_ends and closing != plain_closing(data.period_ends):
            return notice("closes_off_setting", subject, of=name, closing=closing, **about)
    # A month's first price is a day from the last month's close, which the user may put up with.
    guessed = own.closing == FIRST and own.dated is None
    if guessed and others and fixed.get(others[0][0], FIRST) != FIRST:
        return notice("first_day_prices", subject, index=others[0][0])
    closings = [(name, None if closing == FIRST else closing) for name, closing in fixed.items()]
    for (name, closing), (other, its_closing) in product(closings[:1], closings[1:]):
        other_days = closing == its_closing == OWN and not _same_days(needed[name], needed[other])
        if its_closing != closing or other_days:
            days = {"closing": closing, "other": other, "other_closing": its_closing}
            return notice("closes_differ", subject, of=name, **days, **about)
    return None
