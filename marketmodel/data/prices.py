"""What the sources hand on: series as they came, on the dates as written."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from marketmodel.config.fields import Holds
from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice


class CorporateActions(NamedTuple):
    """A saved yfinance history's closes, payouts and splits, by yfinance's names."""

    dates: Array
    columns: Mapping[str, Array]


class Halts(NamedTuple):
    """Of a series whose returns run from the last price, however long ago that was."""

    are_known: bool
    """Every date without a return, other than the `restarts`, is one on which it did not trade."""
    restarts: tuple[str, ...] = ()
    """The dates with a price and no return. The next return starts there."""


class Origin(NamedTuple):
    source: str
    column: str
    adjusted: bool | None
    """Whether dividends and splits are allowed for; None when nothing says."""
    currency: str | None
    rows: int
    percent: bool = False
    """The values are written in percent."""
    pays_dividends: bool = False
    is_stock: bool = True
    """False for what is fitted only if the config names it, such as CRSP's index columns."""
    aliases: tuple[str, ...] = ()
    """Other names that a config may use, such as a permanent id."""
    seams: tuple[str, ...] = ()
    """The first date of each file that was joined on without an overlap."""
    repairs: tuple[Notice, ...] = ()
    """What the source put right, which the report states."""
    flags: tuple[Notice, ...] = ()
    """What the source could not settle, which flags the stock."""
    faults: tuple[Notice, ...] = ()
    """The days whose return the source shows to be wrong, and could not put right."""
    evidence: tuple[CorporateActions, ...] = ()
    """One for each file that the series comes from, until its prices have been checked."""
    halts: Halts | None = None
    currencies: tuple[tuple[str, str], ...] = ()
    """The first date of each spell in one currency, and its code, where the rows give it."""
    has_factor_already: bool = False
    """The file's adjustment factor was in its prices, and so was not applied."""
    flat_factor: float = 1.0
    """A factor that was applied, and never changes, so that the file cannot show if it was due."""
    return_columns: tuple[str, ...] = ()
    """Where a long table has several versions of the return: the one read, and then the others."""


class Clash(NamedTuple):
    """Two different values for one date."""

    series: str
    date: str
    one: float
    other: float


@dataclass(frozen=True)
class Panel:
    """Series that share their dates: one table, or one download."""

    names: tuple[str, ...]
    dates: Array  # (n,) datetime64[D], ascending and distinct
    values: Array  # (m, n), NaN where there is none
    origins: tuple[Origin, ...]
    holds: Holds = "prices"
    dated: str | None = None
    clashes: tuple[Clash, ...] = ()
    unreadable: Mapping[str, str] = field(default_factory=dict)
    """Series with a cell that is not a number. Using one is an error."""
    notes: tuple[str, ...] = ()


def series_names(panels: Iterable[Panel]) -> list[str]:
    return [name for panel in panels for name in panel.names]


def series_origins(panels: Iterable[Panel]) -> Iterator[tuple[str, Origin]]:
    for panel in panels:
        yield from zip(panel.names, panel.origins, strict=True)


def merged(
    panels: Sequence[Panel], dates: Array, values: Array, origins: Mapping[str, Origin]
) -> Panel:
    """One panel in the place of several of one kind, with all their faults and notes."""
    return replace(
        panels[0],
        names=tuple(origins),
        dates=dates,
        values=values,
        origins=tuple(origins.values()),
        clashes=tuple(clash for panel in panels for clash in panel.clashes),
        unreadable={name: why for panel in panels for name, why in panel.unreadable.items()},
        notes=tuple(note for panel in panels for note in panel.notes),
    )


@dataclass(frozen=True)
class Roles:
    """The config's names, spelt as the data spell them."""

    index: str
    stocks: tuple[str, ...]
    named: bool
    """The config listed the stocks, so a thin one fails instead of being skipped."""
    factors: tuple[str, ...] = ()
    risk_free: str | None = None
    exchange_rates: Mapping[str, str] = field(default_factory=dict)
    """For each stock in another currency than its index, the series that converts it."""
    own_indexes: Mapping[str, str] = field(default_factory=dict)
    """The stocks that do not use `index`."""

    def index_of(self, stock: str) -> str:
        return self.own_indexes.get(stock, self.index)

    @cached_property
    def indexes(self) -> tuple[str, ...]:
        """Those that some stock uses."""
        return tuple(dict.fromkeys(map(self.index_of, self.stocks)))

    @property
    def regressors(self) -> tuple[str, ...]:
        """Every series that is fitted against or taken off."""
        return (*self.indexes, *self.factors, *filter(None, [self.risk_free]))

    @cached_property
    def row_of(self) -> dict[str, int]:
        """Each stock's row in the results."""
        return {name: row for row, name in enumerate(self.stocks)}


@dataclass(frozen=True)
class Market:
    panels: tuple[Panel, ...]
    roles: Roles
    unavailable: Mapping[str, str]
    """Why each name that no panel holds could not be had, in its source's words."""
    notes: tuple[Notice, ...] = ()
