"""What preparation hands on: returns on each index's calendar, and what was found on the way."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from marketmodel.config.fields import Frequency, ReturnKind
from marketmodel.core.arrays import Array, Record, stacked, take
from marketmodel.core.notices import Notice
from marketmodel.data.prices import Origin, Roles

PER_YEAR: dict[str, int] = {"monthly": 12, "weekly": 52, "daily": 252}
UNIT: dict[str, str] = {"monthly": "month", "weekly": "week", "daily": "day"}
NO_CLOSURES: Array = np.zeros((0, 2), "datetime64[D]")


@dataclass(frozen=True)
class Periods:
    frequency: Frequency
    starts: Array  # (n,) datetime64[D]
    ends: Array
    per_year: int
    closing: int | str | None = None
    """A weekday, a day of the month, "first" or "own", unless it is Friday or the month's end."""
    closures: Array = field(default_factory=NO_CLOSURES.copy)
    """(k, 2) the last trading day before each long holiday, and the first after it."""

    def __len__(self) -> int:
        return len(self.ends)

    def __getitem__(self, span: slice) -> "Periods":
        return replace(self, starts=self.starts[span], ends=self.ends[span])

    @cached_property
    def labels(self) -> Array:
        if self.frequency != "monthly":
            return np.datetime_as_string(self.ends, unit="D")
        # From one month's first price to the next one's is the earlier month's return.
        return np.datetime_as_string(
            self.starts if self.closing == "first" else self.ends, unit="M"
        )

    @property
    def unit(self) -> str:
        return UNIT[self.frequency]


class Gap(IntEnum):
    """Why a period has no return."""

    NONE = 0
    NOT_STARTED = 1
    ENDED = 2
    NO_PRICE = 3
    CLOSES_APART = 4
    INCOMPLETE = 5
    NO_INDEX = 6
    NO_RISK_FREE = 7
    NO_EXCHANGE_RATE = 8
    UNFINISHED = 9
    EXCLUDED = 10
    TOTAL_LOSS = 11


class Severity(IntEnum):
    COULD_BE_REAL = 0  # It stays in, and is flagged.
    UNLIKELY = 1  # It fails the stock unless the user, or an event on that day, accounts for it.
    CANNOT_BE_REAL = 2


class OddPrice(NamedTuple):
    notice: Notice
    first: int  # The first and last period whose return rests on it.
    last: int
    severity: Severity


@dataclass(frozen=True)
class History:
    """Log returns at one frequency up to the window's end, with no rate taken off.

    The returns that rest on a price which would fail the stock are NaN.
    """

    periods: Periods
    index: Array  # (n,)
    stocks: Array  # (m, n)
    window_start: int
    excluded: Array  # (n,) what the config's `exclude` names
    withheld: Mapping[str, Notice] = field(default_factory=dict)
    """Why some stocks have no returns at all here, though they have prices."""

    @property
    def index_kept(self) -> Array:
        """Without the excluded periods, which a fit on it then leaves out."""
        return np.where(self.excluded, np.nan, self.index)


@dataclass(frozen=True)
class Sample:
    """The returns of the stocks that share an index and their closing days."""

    index_name: str
    names: tuple[str, ...]
    rows: Array  # (m,) each stock's row in the results
    periods: Periods
    kind: ReturnKind
    index: Array  # (n,) less the risk-free rate, if there is one
    stocks: Array  # (m, n) likewise; NaN wherever `gaps` is set, and throughout a failed stock
    risk_free: Array | None  # (n,)
    factors: Array  # (n, factors)
    gaps: Array  # (m, n) of Gap
    counts: Array  # (m,) usable returns, even if they are too few
    index_includes_dividends: bool | None
    odd_prices: tuple[OddPrice, ...]
    """Of the stocks, the index, factors and exchange rates, inside the window."""
    histories: Mapping[str, History]
    """By frequency, as far as the data allow. The sample's own frequency is always there."""
    weeks_by_day: Mapping[str, History] = field(default_factory=dict)
    """For a job with peers and daily prices: the weeks that end on each day, Monday to Friday."""
    with_excluded: tuple[Array, Array] | None = None
    """`stocks` and `index` as they would be with no `exclude`, if there is one."""
    until_fault: Array | None = None
    """For a job that sorts portfolios: `stocks`, with a failed or thin one kept up to any fault."""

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


@dataclass(frozen=True)
class Returns:
    """Every stock is in exactly one sample, a failed one too."""

    roles: Roles
    samples: tuple[Sample, ...]
    failures: Mapping[str, Notice]
    flags: tuple[Notice, ...]
    """About any series, besides the samples' odd prices."""
    notes: tuple[Notice, ...]
    origins: Mapping[str, Origin]
    values_read: Mapping[str, int]
    """How many distinct dates have a value, among each series' rows."""
    on_one_index: "Returns | None" = None
    """A portfolio's holdings against `roles.index`, if their own indexes differ."""

    @property
    def main(self) -> Sample:
        """The largest sample. All share its frequency, kind of return and use of a rate."""
        return max(self.samples, key=lambda sample: len(sample.names))

    def each(self, compute: Callable[[Sample], Record]) -> Record:
        """Join what `compute` gives for each sample: records whose arrays have a row a stock."""
        return self.joined([compute(sample) for sample in self.samples])

    def joined(self, parts: list[Record]) -> Record:
        if len(parts) == 1:
            return parts[0]
        return take(stacked(parts), np.argsort(np.concatenate([s.rows for s in self.samples])))

    def by_sample(self, rows: Sequence[int]) -> Iterator[tuple[Sample, Array, Array]]:
        """Each sample with some of these stocks, their positions in `rows`, and those in it."""
        for sample in self.samples:
            if len(held := np.flatnonzero(np.isin(rows, sample.rows))):
                yield sample, held, sample.rows.searchsorted(np.take(rows, held))

    def find(self, row: int) -> tuple[Sample, int]:
        """A stock's sample, and its row there."""
        sample = next(sample for sample in self.samples if row in sample.rows)
        return sample, int(sample.rows.searchsorted(row))
