"""What preparation hands on: returns on a common calendar, and what was found on the way."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from marketmodel.arrays import Array
from marketmodel.config.fields import Frequency, ReturnKind
from marketmodel.records.market import Roles
from marketmodel.records.prices import Origin

PER_YEAR: dict[str, int] = {"monthly": 12, "weekly": 52, "daily": 252}
UNIT: dict[str, str] = {"monthly": "month", "weekly": "week", "daily": "day"}


@dataclass(frozen=True)
class Periods:
    frequency: Frequency
    starts: Array  # (n,) datetime64[D]
    ends: Array

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, span: slice) -> "Periods":
        return Periods(self.frequency, self.starts[span], self.ends[span])

    @cached_property
    def labels(self) -> Array:
        return np.datetime_as_string(self.ends, unit="M" if self.frequency == "monthly" else "D")

    @property
    def per_year(self) -> int:
        return PER_YEAR[self.frequency]

    @property
    def unit(self) -> str:
        return UNIT[self.frequency]


class Gap(IntEnum):
    """Why a period has no return."""

    NONE = 0
    NOT_STARTED = 1
    ENDED = 2
    NO_PRICE = 3
    OUT_OF_STEP = 4
    INCOMPLETE = 5
    NO_INDEX = 6
    NO_RISK_FREE = 7
    NO_EXCHANGE_RATE = 8
    UNFINISHED = 9


GAP_REASONS = {
    Gap.NOT_STARTED: "before the series' first return",
    Gap.ENDED: "after the series' last return",
    Gap.NO_PRICE: "no price at one end of the period",
    Gap.OUT_OF_STEP: "the stock's and the index's closing dates are over 7 days apart",
    Gap.INCOMPLETE: "a blank, or a gap of over 7 days, in the data",
    Gap.NO_INDEX: "no index return",
    Gap.NO_RISK_FREE: "no risk-free rate",
    Gap.NO_EXCHANGE_RATE: "no exchange rate",
    Gap.UNFINISHED: "the period is unfinished",
}


class Step(NamedTuple):
    """A price move that stays in the sample, though it could be a split."""

    series: str
    date: str
    before: float
    after: float
    period: int  # Its position in the window.


class Unchanged(NamedTuple):
    prices: int
    first: str
    last: str


@dataclass(frozen=True)
class History:
    """Log returns at one frequency up to the window's end, with no rate taken off."""

    periods: Periods
    index: Array  # (n,)
    stocks: Array  # (m, n)
    window_start: int
    suspect: Mapping[str, str]
    """Stocks that lost returns here to a price that may be wrong, with the first such price."""


@dataclass(frozen=True)
class Sample:
    """The returns that the model is fitted to."""

    roles: Roles
    periods: Periods
    kind: ReturnKind
    index: Array  # (n,) less the risk-free rate, if there is one
    stocks: Array  # (m, n) likewise; NaN wherever `gaps` is set, and throughout a failed stock
    risk_free: Array | None  # (n,)
    factors: Array  # (n, factors)
    gaps: Array  # (m, n) of Gap
    failures: Mapping[str, str]
    origins: Mapping[str, Origin]
    values_read: Mapping[str, int]
    """How many distinct dates have a value, among each series' rows."""
    index_includes_dividends: bool | None
    steps: tuple[Step, ...]
    unchanged: Mapping[str, Unchanged]
    notes: tuple[str, ...]
    histories: Mapping[str, History]
    """By frequency, as far as the data allow. The sample's own frequency is always there."""

    def as_simple(self, returns: Array) -> Array:
        """Some of this sample's returns as simple ones, still less any risk-free rate."""
        if self.kind == "simple":
            return returns
        rate = 0.0 if self.risk_free is None else self.risk_free
        return np.asarray(np.expm1(returns + rate) - np.expm1(rate))

    def growth(self, returns: Array) -> Array:
        """What one unit grows to over each period."""
        total = returns if self.risk_free is None else returns + self.risk_free
        return np.asarray(np.exp(total) if self.kind == "log" else 1 + total)
