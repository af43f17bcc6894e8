"""The panels of one job, and the part that each series plays in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from marketmodel.records.facts import Fact
from marketmodel.records.prices import Panel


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
    notes: tuple[Fact, ...] = ()
