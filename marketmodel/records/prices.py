"""What the sources hand on: series as they came, on the dates as written."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from marketmodel.arrays import Array
from marketmodel.config.schema import Holds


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


class Conflict(NamedTuple):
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
    dated: str = "label"
    conflicts: tuple[Conflict, ...] = ()
    unreadable: Mapping[str, str] = field(default_factory=dict)
    """Series with a cell that is not a number. Using one is an error."""
    notes: tuple[str, ...] = ()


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
    """For each stock in another currency than the index, the series that converts it."""

    @cached_property
    def row_of(self) -> dict[str, int]:
        """Each stock's row in the arrays."""
        return {name: row for row, name in enumerate(self.stocks)}


@dataclass(frozen=True)
class Market:
    panels: tuple[Panel, ...]
    roles: Roles
    unavailable: Mapping[str, str]
    """Why each name that no panel holds could not be had."""


@dataclass(frozen=True)
class Table:
    """Columns of numbers for `regress`."""

    source: str
    row_numbers: Array  # (n,)
    values: Array  # (columns, n)
    entities: Array | None  # (n,) text; empty where the cell is
