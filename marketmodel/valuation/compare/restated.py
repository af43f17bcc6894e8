"""Whether the data of two reports differ over the periods that both cover."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from marketmodel.valuation.compare.saved_report import SavedReport

ROUNDING = 1e-4
"""A return that moves by less is put down to rounding, as when a vendor adjusts for a dividend."""
_MAKE_A_RETURN = (
    ("data", "frequency"),
    ("data", "period_ends"),
    ("data", "convert_currency"),
    ("model", "risk_free"),
)


class Restated(NamedTuple):
    series: str
    periods: int
    largest: str  # The period.
    old: float
    new: float


@dataclass(frozen=True)
class Restatement:
    verdict: str
    """"same_inputs", "compared", or why they cannot be: "settings", "no_returns", "no_overlap"."""
    keys: tuple[str, ...] = ()  # The settings in the way.
    compared: int = 0  # Returns.
    restated: tuple[Restated, ...] = ()
    unchecked: tuple[str, ...] = ()  # Stocks of both reports with no returns to compare.


def _price_hashes(report: SavedReport) -> list[str]:
    peers = report.valuation.peers
    return sorted(sha for path, sha in report.inputs.items() if not (peers and path == peers.path))


def restatement(old: SavedReport, new: SavedReport) -> Restatement:
    if (hashes := _price_hashes(old)) and hashes == _price_hashes(new):
        return Restatement("same_inputs")
    keys = [
        f"{table}.{key}"
        for table, key in _MAKE_A_RETURN
        if getattr(getattr(old.job, table), key) != getattr(getattr(new.job, table), key)
    ]
    kinds = old.job.model.returns, new.job.model.returns
    if kinds[0] != kinds[1] and old.job.model.risk_free:
        keys.append("model.returns")
    if keys:
        return Restatement("settings", tuple(keys))
    was, now = old.returns(), new.returns()
    if was is None or now is None:
        return Restatement("no_returns")
    if kinds[0] != kinds[1]:
        was = np.expm1(was) if kinds[0] == "log" else np.log1p(was.where(was > -1))
    was, now = was.align(now, join="inner")
    gaps = (now - was).abs()
    counts = gaps.count()
    if not counts.any():
        return Restatement("no_overlap")
    moved = (gaps > ROUNDING).sum()
    restated = []
    for name in gaps.loc[:, moved > 0].max().sort_values(ascending=False).index:
        at = gaps[name].idxmax()
        restated.append(Restated(name, int(moved[name]), at, was[name][at], now[name][at]))
    both = old.table["beta"].dropna().index.intersection(new.table["beta"].dropna().index)
    unchecked = tuple(name for name in both if not counts.get(name))
    return Restatement("compared", (), int(counts.sum()), tuple(restated), unchecked)
