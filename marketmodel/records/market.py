"""The panels of one job, and the part that each series plays in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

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
