"""A download's usable rows, as the repairs work on them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from marketmodel.core.arrays import Array
from marketmodel.core.notices import Notice, notice
from marketmodel.core.text import listing
from marketmodel.data import thresholds as limits
from marketmodel.data.yahoo.downloads import Download

_MAD_TO_SD = 1.4826


@dataclass
class Ledger:
    """Row i is the move from one usable price to the next, and the events listed in between."""

    download: Download
    last_day: np.datetime64
    """Later rows serve as evidence, and nothing is said of them."""
    accepted: tuple[str, ...]
    usable: Array  # (n + 1,) rows of the download
    dates: Array
    moves: Array
    """Log changes of Close."""
    returns: Array
    """Log changes of Adj Close, less what has been repaired."""
    corrections: Array
    unsplit: Array
    """The ratio of the missed splits that the earlier Close of each row still lacks."""
    repairs: list[Notice] = field(default_factory=list)
    flags: list[Notice] = field(default_factory=list)
    faults: list[Notice] = field(default_factory=list)

    @classmethod
    def of(cls, download: Download, last_day: np.datetime64, accepted: tuple[str, ...]) -> "Ledger":
        both = np.array([download.column("Close"), download.prices])
        usable = np.flatnonzero((np.isfinite(both) & (both > 0)).all(axis=0))
        moves, returns = np.diff(np.log(both[:, usable]))
        dates, zeros = download.dates[usable[1:]], np.zeros(len(moves))
        return cls(download, last_day, accepted, usable, dates, moves, returns, zeros, zeros + 1)

    def events(self, column: str) -> list[tuple[int, float]]:
        """Each event's row and size. One on a day without a price belongs to the next price."""
        sizes = self.download.column(column)
        listed = np.flatnonzero(np.isfinite(sizes) & (sizes > 0))
        rows = self.usable.searchsorted(listed) - 1
        return list(zip(rows.tolist(), sizes[listed].tolist(), strict=True))

    def around(self, row: int, reach: int = limits.NEARBY) -> Array:
        return np.arange(max(row - reach, 0), min(row + reach + 1, len(self.moves)))

    def volatility(self, row: int) -> float:
        """A robust daily scale: that of the surrounding month or half-year, whichever is more."""
        scales = [limits.QUIETEST]
        for reach in (10, 60):
            rows = self.around(row, reach)
            sizes = np.abs(self.moves[rows[rows != row]])
            if sizes.any():
                scales.append(_MAD_TO_SD * float(np.median(sizes[sizes > 0])))
        return max(scales)

    def correct(self, row: int, change: float) -> None:
        self.returns[row] += change
        self.corrections[row] += change

    def stands(self, row: int) -> bool:
        """Only its own date stops a repair, since "all" is also set for other reasons."""
        return str(self.dates[row]) in self.accepted

    def is_open(self, row: int) -> bool:
        """Whether the job uses the row, and `accept` does not cover it."""
        covered = "all" in self.accepted or str(self.dates[row]).startswith(self.accepted)
        return bool(self.dates[row] <= self.last_day) and not covered

    def repaired(self, code: str, row: int, **values: Any) -> None:
        if self.dates[row] <= self.last_day:
            self.repairs.append(notice(code, date=str(self.dates[row]), **values))

    def flag(self, code: str, row: int, **values: Any) -> None:
        if self.is_open(row):
            self.flags.append(notice(code, date=str(self.dates[row]), **values))

    def fault(self, code: str, row: int, **values: Any) -> None:
        """Record a wrong return. Whether it fails the stock depends on the window."""
        if self.is_open(row):
            self.faults.append(notice(code, date=str(self.dates[row]), **values))

    def summary(self, changes: list[tuple[int, float]]) -> dict[str, Any]:
        """One notice's first row and values, for several rows that each have a log change."""
        rows, sizes = zip(*changes, strict=True)
        days = self.dates[list(rows)].astype(str).tolist()
        change = float(np.expm1(sum(sizes)))
        return {"row": rows[0], "last": days[-1], "dates": listing(days, 3), "change": change}

    def prices(self) -> Array:
        """Adj Close with earlier prices restated. Those after the last repair are untouched."""
        changes = np.zeros(len(self.download.prices) + 1)
        changes[self.usable[1:]] = self.corrections
        return np.asarray(self.download.prices * np.exp(-changes[::-1].cumsum()[::-1][1:]))
