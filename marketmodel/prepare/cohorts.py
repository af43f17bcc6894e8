"""Stocks that share an index and the day on which their periods close."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from marketmodel.config.data import Data
from marketmodel.prepare.periods import FIRST, Closing, plain_closing
from marketmodel.prepare.series import SeriesSet
from marketmodel.records.facts import Fact, Stopped, fact
from marketmodel.records.market import Roles


@dataclass(frozen=True)
class Cohort:
    index: str
    closing: Closing
    stocks: tuple[str, ...]


def too_coarse(name: str, series: SeriesSet, frequency: str) -> Fact:
    code = "too_coarse" if series.spacing in ("weekly", "monthly") else "too_coarse_for_any"
    return fact(code, name, spacing=series.spacing, frequency=frequency)


def form(
    sets: Sequence[SeriesSet], roles: Roles, data: Data, failed: Mapping[str, Fact]
) -> tuple[list[Cohort], dict[str, Fact]]:
    """The cohorts, and the stocks whose returns cannot cover the same days as their index's."""
    homes = {name: each for each in sets for name in each.names}
    for name in (*roles.indexes, *roles.factors):
        if why := _fault({name: homes[name]}, data):
            role = "index" if name in roles.indexes else "factor"
            raise Stopped(fact("unusable", name, role=role, cause=why))

    members: dict[tuple[str, Closing], list[str]] = {}
    failures: dict[str, Fact] = {}
    known: dict[tuple[int, str, str | None], tuple[Closing, Fact | None]] = {}
    for stock in roles.stocks:
        if stock in failed:
            continue
        index, pair = roles.index_of(stock), roles.exchange_rates.get(stock)
        key = id(homes[stock]), index, pair
        if key not in known or known[key][1]:
            needed = {n: homes[n] for n in (stock, index, *roles.factors, *filter(None, [pair]))}
            known[key] = _closing(needed, homes[index], data), _fault(needed, data)
        closing, why = known[key]
        if why:
            failures[stock] = why
        else:
            members.setdefault((index, closing), []).append(stock)

    for stock in (stock for stock in roles.stocks if stock in failed or stock in failures):
        index = roles.index_of(stock)
        default = index, _closing({index: homes[index]}, homes[index], data)
        members.setdefault(next((k for k in members if k[0] == index), default), []).append(stock)
    cohorts = [
        Cohort(index, closing, tuple(sorted(stocks, key=roles.row_of.__getitem__)))
        for (index, closing), stocks in members.items()
    ]
    return cohorts, failures


def _fixed(needed: Mapping[str, SeriesSet]) -> dict[str, Closing]:
    """The closing days that cannot be chosen, because the data are no finer than the periods."""
    return {name: each.closing for name, each in needed.items() if each.spacing != "daily"}


def _closing(needed: Mapping[str, SeriesSet], index: SeriesSet, data: Data) -> Closing:
    fixed = list(_fixed(needed).values())
    if FIRST in fixed:
        return FIRST if index.spacing == "daily" else None
    return fixed[0] if fixed else plain_closing(data.period_ends)


def _fault(needed: Mapping[str, SeriesSet], data: Data) -> Fact | None:
    (subject, own), *others = needed.items()
    for name, each in needed.items():
        if not each.can_make(data.frequency):
            return replace(too_coarse(name, each, data.frequency), series=subject).plus(of=name)
    fixed, about = _fixed(needed), {"frequency": data.frequency}
    for name, closing in fixed.items():
        if data.period_ends and closing != plain_closing(data.period_ends):
            return fact("closes_off_setting", subject, of=name, closing=closing, **about)
    # A month's first price is a day from the last month's close, which the user may put up with.
    guessed = own.closing == FIRST and own.dated is None
    if guessed and others and fixed.get(others[0][0], FIRST) != FIRST:
        return fact("first_day_prices", subject, index=others[0][0])
    (name, closing), *rest = [(n, None if c == FIRST else c) for n, c in fixed.items()] or [
        ("", None)
    ]
    for other, its_closing in rest:
        if its_closing != closing:
            days = {"closing": closing, "other": other, "other_closing": its_closing}
            return fact("closes_differ", subject, of=name, **days, **about)
    return None
