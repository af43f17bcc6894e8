"""Dividends and capital gains: Yahoo's list against its adjustment, with the price as judge.

A payout is measured as the log step that it makes in Close, -log(1 - amount / previous close),
which is also how Yahoo adjusts. One ex-day says little about a 2% payout, so disputes of one kind
are settled together, starting from odds that say how often that kind is Yahoo's fault.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from marketmodel.sources.currencies import minor_units
from marketmodel.sources.repairs.ledger import Ledger
from marketmodel.text import listing

# Log odds of a fault before the prices are heard; of a verdict; and of a day that settles itself.
_LIKELY, _PROBABLE, _PLAUSIBLE = 6.0, 4.0, 2.0
_SETTLED, _DECISIVE = 3.0, 8.0
_TAILS = 4  # Degrees of freedom, so that a crash on an ex-day supports neither reading.
_ROUNDING = 2e-5  # Of Adj Close over Close; Yahoo's numbers have seven digits.
_MATERIAL = 0.01
_TINY = 0.001  # Hardly any company pays less at a time.
_RUINOUS = 0.2


@dataclass
class _Payout:
    row: int
    move: float
    scale: float
    applied: float
    """The step that Adj Close allows for."""
    dividend: float
    gain: float
    """Both as shares of the previous close."""
    shrunk: bool = False

    @property
    def listed(self) -> float:
        # Yahoo's dividend holds the capital gain too, unless it is too small to.
        return self.dividend + (self.gain if self.gain > self.dividend else 0.0)

    def odds(self, step: float, other: float) -> float:
        """The log odds that the day's move gives to one step against another."""
        misfit = np.log1p(((self.move + np.array([step, other])) / self.scale) ** 2 / _TAILS)
        return float((_TAILS + 1) / 2 * (misfit[1] - misfit[0]))


def _step(share: float) -> float:
    return float(-np.log1p(-min(share, 1 - 1e-9)))


def _same(one: float, other: float) -> bool:
    return abs(one - other) <= _ROUNDING + 0.02 * max(abs(one), abs(other))


def reconcile(ledger: Ledger) -> None:
    payouts = _payouts(ledger)
    units = minor_units(ledger.download.currency)
    if not units and any(p.applied > _TINY and _hundredth(p, 100) for p in payouts):
        units = 100
    # Pence listed beside a price in pounds, or the like. One clear case speaks for the rest.
    if units and any(_contradicted(ledger, p, _step(p.listed)) for p in payouts):
        _shrink(ledger, payouts, units)
    disputes: dict[tuple[str, float], list[tuple[_Payout, float]]] = defaultdict(list)
    for payout in payouts:
        code, prior, share = _other_reading(ledger, payout, payouts, units)
        if not _same(_step(share), payout.applied):
            disputes[code, prior].append((payout, _step(share)))
    for (code, prior), group in disputes.items():
        _settle(ledger, code, prior, group)
    for payout in payouts:
        _check_fall(ledger, payout)


def _payouts(ledger: Ledger) -> list[_Payout]:
    applied = ledger.returns - ledger.moves
    before = ledger.download.column("Close")[ledger.usable[:-1]]
    shares: dict[int, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for kind, column in enumerate(("Dividends", "Capital Gains")):
        for row, amount in ledger.events(column):
            if 0 <= row < len(applied):
                shares[row][kind] += amount / before[row]
    for row in [row for row in shares if abs(applied[row]) <= _ROUNDING]:
        # An adjustment a few days from its listing is the same payout, and must not count twice.
        steps = [_step(share) for share in (shares[row][0], sum(shares[row])) if share > _ROUNDING]
        for near in ledger.around(row).tolist():
            if near not in shares and any(_same(applied[near], step) for step in steps):
                shares[near] = shares.pop(row)
                break
    rows = {*shares, *np.flatnonzero(np.abs(applied) > _MATERIAL).tolist()}
    payouts = []
    for row in sorted(rows):
        (dividend, gain), scale = shares[row], ledger.volatility(row)
        payouts.append(_Payout(row, ledger.moves[row], scale, applied[row], dividend, gain))
    return payouts


def _shrink(ledger: Ledger, payouts: list[_Payout], units: int) -> None:
    clear = [p.listed for p in payouts if _contradicted(ledger, p, _step(p.listed))]
    for payout in payouts:
        step = _step(payout.listed)
        alike = payout.listed > min(clear) / 2 and payout.odds(0, step) > 0
        if alike and (len(clear) > 1 or not _falls_nearby(ledger, payout, step)):
            payout.dividend /= units
            payout.shrunk = True


def _hundredth(payout: _Payout, units: int) -> bool:
    return payout.listed > 0 and _same(_step(payout.listed / units), payout.applied)


def _falls_nearby(ledger: Ledger, payout: _Payout, step: float) -> bool:
    return bool((np.abs(ledger.moves[ledger.around(payout.row)] + step) < abs(step) / 3).any())


def _contradicted(ledger: Ledger, payout: _Payout, step: float) -> bool:
    return payout.odds(0, step) > _DECISIVE and not _falls_nearby(ledger, payout, step)


def _other_reading(
    ledger: Ledger, payout: _Payout, payouts: list[_Payout], units: int | None
) -> tuple[str, float, float]:
    """The fault that may have hit a payout, its prior log odds, and the payout's share if so."""
    listed, both = payout.listed, payout.dividend + payout.gain
    if not listed:
        return "adjustments_removed", -_LIKELY, 0.0
    if listed < both and _same(_step(both), payout.applied):
        return "gains_counted_twice", _odds_of_twice(payouts), listed
    if _same(_step(listed), payout.applied):
        if (ratio := ledger.unsplit[payout.row]) != 1:  # Paid on old shares, or on new?
            later = [p.listed for p in payouts if p.listed and ledger.unsplit[p.row] == 1]
            earlier = [p.listed for p in payouts if p.listed and ledger.unsplit[p.row] == ratio]
            if ledger.unsplit[min(payout.row + 1, len(ledger.unsplit) - 1)] != ratio:
                return "dividends_corrected", _LIKELY, listed * ratio
            return "dividends_corrected", _lean(earlier, ratio, later, 0.0), listed * ratio
        if units and listed < _TINY:
            usual = [p.listed for p in payouts if p.listed >= _TINY]
            return "dividends_too_small", _lean([listed], units, usual, _PLAUSIBLE), listed * units
        return "", 0.0, listed
    if _hundredth(payout, units or 100) and abs(payout.applied) > listed / 1e4:
        return "dividends_too_small", _LIKELY, listed
    if abs(payout.applied) <= _ROUNDING:
        return "dividends_left_out", _LIKELY, listed
    return "dividends_corrected", _LIKELY if payout.shrunk else 0.0, listed


def _odds_of_twice(payouts: list[_Payout]) -> float:
    """Prior odds that a fund's listed dividends hold its gains: they would then stand out."""
    if any(p.gain > p.dividend for p in payouts):
        return -_LIKELY
    if not (plain := [p.dividend for p in payouts if p.dividend and not p.gain]):
        return _PROBABLE
    excess = sum(p.dividend - float(np.median(plain)) for p in payouts if p.gain)
    return _LIKELY if excess > sum(p.gain for p in payouts) / 2 else 0.0


def _lean(shares: list[float], factor: float, usual: list[float], otherwise: float) -> float:
    """Prior odds that payouts lack a factor, from how the company's other payouts compare."""
    if not usual:
        return otherwise
    power = np.log(np.median(usual) / np.median(shares)) / np.log(factor)
    return _LIKELY if abs(power - 1) < 0.25 and abs(np.log(factor)) > 0.6 else -_LIKELY


def _settle(ledger: Ledger, code: str, prior: float, group: list[tuple[_Payout, float]]) -> None:
    group = [(p, step) for p, step in group if ledger.dates[p.row] <= ledger.last_day]
    own = [payout.odds(step, payout.applied) for payout, step in group]
    # A price that did not move may not have traded.
    pooled = prior + sum(odds for odds, (p, _) in zip(own, group, strict=True) if p.move)
    changed, open_ = [], []
    for odds, (payout, step) in zip(own, group, strict=True):
        # A fall that Yahoo knows nothing of may be a crash, so it never makes a payout alone.
        invented = step > max(payout.applied, _step(payout.listed)) and prior < _LIKELY
        verdict = odds if abs(odds) > _DECISIVE and not invented else pooled
        if invented and pooled - odds < 0:
            verdict = min(verdict, 0.0)
        change = step - payout.applied
        if verdict > _SETTLED:
            ledger.correct(payout.row, change)
            payout.applied = step
            changed.append((payout.row, change))
        elif verdict > -_SETTLED and (payout.listed or abs(odds) > _SETTLED):
            open_.append((payout.row, change))
    if sum(abs(change) for _, change in open_) < _MATERIAL:
        open_ = []
    for facts, name, found in (
        (ledger.repairs, code, changed),
        (ledger.doubts, "dividends_unsettled", open_),
    ):
        if found:
            rows, changes = zip(*found, strict=True)
            days, change = (
                ledger.dates[list(rows)].astype(str).tolist(),
                float(np.expm1(sum(changes))),
            )
            ledger.state(facts, name, rows[0], last=days[-1], dates=listing(days, 3), change=change)


def _check_fall(ledger: Ledger, payout: _Payout) -> None:
    """A large payout that stands must show in the price, and one that shows must stand."""
    listed = _step(payout.listed)
    unseen = payout.odds(0, payout.applied) > _DECISIVE
    lost = payout.odds(payout.applied, listed) > _DECISIVE and _falls_nearby(ledger, payout, listed)
    if not (unseen or lost):
        return
    share = payout.listed if lost else float(-np.expm1(-payout.applied))
    if abs(payout.applied) > _RUINOUS and _contradicted(ledger, payout, payout.applied):
        ledger.refuse(
            payout.row,
            f"they allow for a payout of {share:.0%} of the price on {ledger.dates[payout.row]}, "
            f"when the price moved {np.expm1(payout.move):+.1%}",
        )
    move = float(np.expm1(payout.move))
    ledger.state(ledger.doubts, "dividend_without_fall", payout.row, share=share, move=move)
