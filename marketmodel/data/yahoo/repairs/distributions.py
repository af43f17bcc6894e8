"""Dividends and capital gains: Yahoo's list against its adjustment, with the price as judge.

A payout is measured as the log step that it makes in Close, -log(1 - amount / previous close),
which is also how Yahoo adjusts. One ex-day says little about a 2% payout, so disputes of one kind
are settled together, starting from odds that say how often that kind is Yahoo's fault.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from marketmodel.data import thresholds as limits
from marketmodel.data.yahoo.currencies import minor_units
from marketmodel.data.yahoo.repairs.ledger import Ledger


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
    amount: float
    """The dividend as listed."""
    shrunk: bool = False

    @property
    def listed(self) -> float:
        # Yahoo's dividend holds the capital gain too, unless it is too small to.
        return self.dividend + (self.gain if self.gain > self.dividend else 0.0)

    @property
    def listed_step(self) -> float:
        return _step(self.listed)

    def odds(self, step: float, other: float) -> float:
        """The log odds that the day's move gives to one step against another."""
        z = (self.move + np.array([step, other])) / self.scale
        misfit = np.log1p(z**2 / limits.EX_DAY_TAILS)
        return float((limits.EX_DAY_TAILS + 1) / 2 * (misfit[1] - misfit[0]))


def _step(share: float) -> float:
    return float(-np.log1p(-min(share, 1 - 1e-9)))


def _same(one: float, other: float) -> bool:
    larger = max(abs(one), abs(other))
    return abs(one - other) <= limits.YAHOO_ROUNDING + limits.SAME_PAYOUT * larger


def reconcile(ledger: Ledger) -> None:
    payouts = _payouts(ledger)
    units = minor_units(ledger.download.currency)
    if not units and any(p.applied > limits.TINY_PAYOUT and _hundredth(p, 100) for p in payouts):
        units = 100
    if units:
        _shrink(ledger, payouts, units)
    payouts = _without_repeats(ledger, payouts)
    disputes: dict[tuple[str, float], list[tuple[_Payout, float]]] = defaultdict(list)
    for payout in payouts:
        code, prior, share = _suspected_fault(ledger, payout, payouts, units)
        if not _same(_step(share), payout.applied):
            disputes[code, prior].append((payout, _step(share)))
    for (code, prior), group in disputes.items():
        _settle(ledger, code, prior, group)
    _check_falls(ledger, payouts)


def _payouts(ledger: Ledger) -> list[_Payout]:
    applied = ledger.returns - ledger.moves
    before = ledger.download.column("Close")[ledger.usable[:-1]]
    shares: dict[int, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for kind, column in enumerate(("Dividends", "Capital Gains")):
        for row, amount in ledger.events(column):
            if 0 <= row < len(applied):
                shares[row][kind] += amount / before[row]
    for row in [row for row in shares if abs(applied[row]) <= limits.YAHOO_ROUNDING]:
        # An adjustment a few days from its listing is the same payout, and must not count twice.
        sizes = shares[row][0], sum(shares[row])
        steps = [_step(share) for share in sizes if share > limits.YAHOO_ROUNDING]
        for near in ledger.around(row).tolist():
            if near not in shares and any(_same(applied[near], step) for step in steps):
                shares[near] = shares.pop(row)
                break
    rows = {*shares, *np.flatnonzero(np.abs(applied) > limits.MATERIAL_PAYOUT).tolist()}
    payouts = []
    for row in sorted(rows):
        (dividend, gain), scale = shares[row], ledger.volatility(row)
        move, amount = ledger.moves[row], dividend * before[row]
        payouts.append(_Payout(row, move, scale, applied[row], dividend, gain, amount))
    return payouts


def _shrink(ledger: Ledger, payouts: list[_Payout], units: int) -> None:
    """Pence listed beside a price in pounds, or the like. One clear case speaks for the rest."""
    denied = [p for p in payouts if p.odds(0, p.listed_step) > limits.DECISIVE]
    clear = [p.listed for p in denied if not _falls_nearby(ledger, p, p.listed_step)]
    for payout in payouts if clear else ():
        step = payout.listed_step
        same_size = payout.listed > min(clear) / 2 and payout.odds(0, step) > 0
        if same_size and (len(clear) > 1 or not _falls_nearby(ledger, payout, step)):
            payout.dividend /= units
            payout.shrunk = True


def _without_repeats(ledger: Ledger, payouts: list[_Payout]) -> list[_Payout]:
    """Of a dividend that is listed twice, keep the entry that the price's fall supports."""
    paid = [payout for payout in payouts if payout.dividend]
    gaps = [np.inf, *np.diff(ledger.dates[[p.row for p in paid]]).astype(int).tolist(), np.inf]
    dropped, changed = set(), []
    for at, pair in enumerate(pairwise(paid), 1):
        one, other = (payout.amount for payout in pair)
        # A fund that pays every week, or twice in December, is keeping its rhythm.
        stands_out = limits.OUT_OF_RHYTHM * gaps[at] < min(gaps[at - 1], gaps[at + 1])
        stands_out &= gaps[at] <= limits.LONGEST_REPEAT_DAYS
        if not stands_out or abs(np.log(one / other)) > limits.NEAR_EQUAL_PAYOUTS:
            continue
        unapplied = [payout for payout in pair if abs(payout.applied) <= limits.YAHOO_ROUNDING]
        repeat = max(unapplied or pair, key=lambda payout: payout.odds(0, payout.listed_step))
        equal = np.isclose(one, other, rtol=limits.EQUAL_PAYOUTS, atol=0)
        prior = limits.PROBABLE if equal else limits.SETTLED
        verdict = prior * (gaps[at] <= limits.REPEAT_DAYS) + repeat.odds(0, repeat.listed_step)
        if ledger.dates[repeat.row] > ledger.last_day or ledger.stands(repeat.row):
            continue
        if len(unapplied) == 1 and verdict > -limits.SETTLED:  # Yahoo has counted it once already.
            dropped.add(repeat.row)
        elif verdict > limits.SETTLED:
            dropped.add(repeat.row)
            if not unapplied:
                ledger.correct(repeat.row, -repeat.applied)
                changed.append((repeat.row, -repeat.applied))
        elif verdict > -limits.SETTLED and repeat.listed >= limits.MATERIAL_PAYOUT:
            twin = str(ledger.dates[sum(payout.row for payout in pair) - repeat.row])
            ledger.flag("dividend_maybe_repeated", repeat.row, twin=twin, share=repeat.listed)
    if changed:
        ledger.repaired("dividends_repeated", **ledger.summary(changed))
    return [payout for payout in payouts if payout.row not in dropped]


def _hundredth(payout: _Payout, units: int) -> bool:
    return payout.listed > 0 and _same(_step(payout.listed / units), payout.applied)


def _falls_nearby(ledger: Ledger, payout: _Payout, step: float) -> bool:
    left = np.abs(ledger.moves[ledger.around(payout.row)] + step)
    return bool((left < limits.FALL_LEFT * abs(step)).any())


def _suspected_fault(
    ledger: Ledger, payout: _Payout, payouts: list[_Payout], units: int | None
) -> tuple[str, float, float]:
    """The fault that may have hit a payout, its prior log odds, and the payout's share if so."""
    listed, both = payout.listed, payout.dividend + payout.gain
    if not listed:
        return "adjustments_removed", -limits.LIKELY, 0.0
    if listed < both and _same(_step(both), payout.applied):
        most = 0.0 if ledger.download.closes_inferred else limits.LIKELY
        return "gains_counted_twice", min(_odds_of_twice(payouts), most), listed
    if _same(_step(listed), payout.applied):
        if (ratio := ledger.unsplit[payout.row]) != 1:  # Paid on old shares, or on new?
            later = [p.listed for p in payouts if p.listed and ledger.unsplit[p.row] == 1]
            earlier = [p.listed for p in payouts if p.listed and ledger.unsplit[p.row] == ratio]
            at_the_split = ledger.unsplit[min(payout.row + 1, len(ledger.unsplit) - 1)] != ratio
            prior = limits.LIKELY if at_the_split else _odds_of_factor(earlier, ratio, later, 0.0)
            return "dividends_corrected", prior, listed * ratio
        if units and listed < limits.TINY_PAYOUT:
            usual = [p.listed for p in payouts if p.listed >= limits.TINY_PAYOUT]
            prior = _odds_of_factor([listed], units, usual, limits.PLAUSIBLE)
            return "dividends_too_small", prior, listed * units
        return "", 0.0, listed
    if _hundredth(payout, units or 100) and abs(payout.applied) > listed / 1e4:
        return "dividends_too_small", limits.LIKELY, listed
    if abs(payout.applied) <= limits.YAHOO_ROUNDING:
        return "dividends_left_out", limits.LIKELY, listed
    return "dividends_corrected", limits.LIKELY if payout.shrunk else 0.0, listed


def _odds_of_twice(payouts: list[_Payout]) -> float:
    """Prior odds that a fund's listed dividends hold its gains: they would then stand out."""
    if any(p.gain > p.dividend for p in payouts):
        return -limits.LIKELY
    dividends, gains = np.array([(p.dividend, p.gain) for p in payouts if p.gain]).T
    plain = [p.dividend for p in payouts if p.dividend and not p.gain]
    # Taking out the gains must leave dividends far more regular than the listed ones.
    listed, net = (np.append(own, plain) for own in (dividends, dividends - gains))
    is_steadier = limits.MORE_REGULAR * np.std(net) < np.std(listed)
    if len(listed) >= limits.PAYOUTS_FOR_A_PATTERN and is_steadier:
        return limits.LIKELY
    # Otherwise the prices must show it, since a sound fund also pays both on one day.
    return limits.PLAUSIBLE if gains.sum() > dividends.sum() / 2 else -limits.PROBABLE


def _odds_of_factor(
    shares: list[float], factor: float, usual: list[float], otherwise: float
) -> float:
    """Prior odds that payouts lack a factor, from how the company's other payouts compare."""
    if not usual:
        return otherwise
    power = np.log(np.median(usual) / np.median(shares)) / np.log(factor)
    lacks_it = abs(power - 1) < limits.FACTOR_MISSED and abs(np.log(factor)) > limits.TELLING_FACTOR
    return limits.LIKELY if lacks_it else -limits.LIKELY


def _settle(ledger: Ledger, code: str, prior: float, group: list[tuple[_Payout, float]]) -> None:
    group = [(p, step) for p, step in group if ledger.dates[p.row] <= ledger.last_day]
    own = [payout.odds(step, payout.applied) for payout, step in group]
    # A price that did not move may not have traded.
    pooled = prior + sum(odds for odds, (p, _) in zip(own, group, strict=True) if p.move)
    changed, unsettled = [], []
    for odds, (payout, step) in zip(own, group, strict=True):
        # A fall that Yahoo knows nothing of may be a crash, so it never makes a payout alone.
        invented = step > max(payout.applied, payout.listed_step) and prior < limits.LIKELY
        verdict = odds if abs(odds) > limits.DECISIVE and not invented else pooled
        if invented and pooled - odds < 0:
            verdict = min(verdict, 0.0)
        change = step - payout.applied
        if ledger.stands(payout.row):
            continue
        if verdict > limits.SETTLED:
            ledger.correct(payout.row, change)
            payout.applied = step
            changed.append((payout.row, change))
        elif verdict > -limits.SETTLED and (payout.listed or abs(odds) > limits.SETTLED):
            unsettled += [(payout.row, change)] * ledger.is_open(payout.row)
    if changed:
        ledger.repaired(code, **ledger.summary(changed))
    if sum(abs(change) for _, change in unsettled) >= limits.MATERIAL_PAYOUT:
        ledger.flag("dividends_unsettled", **ledger.summary(unsettled))


def _check_falls(ledger: Ledger, payouts: list[_Payout]) -> None:
    """A large payout that stands must show in the price, and one that shows must stand."""
    against = {payout.row: payout.odds(0, payout.applied) for payout in payouts}
    # A price that did not move may not have traded, so its day speaks for no other.
    large = [p for p in payouts if p.applied > limits.NOTICEABLE_PAYOUT]
    large = [p for p in large if p.move or against[p.row] > limits.DECISIVE]
    unseen = [p for p in large if against[p.row] > 0 and not _falls_nearby(ledger, p, p.applied)]
    phantoms = [p for p in unseen if against[p.row] > limits.SETTLED]
    is_proven = sum(against[p.row] for p in phantoms) > limits.DECISIVE
    unearned = sum(p.applied for p in phantoms if p.move or p.applied > limits.RUINOUS_PAYOUT)
    is_ruinous = is_proven and unearned > limits.RUINOUS_PAYOUT
    stated, phantom_rows = set(), {payout.row for payout in phantoms}
    for payout in payouts:
        row, listed, is_phantom = payout.row, payout.listed_step, payout.row in phantom_rows
        share, move = float(-np.expm1(-payout.applied)), float(np.expm1(payout.move))
        overruled = payout.odds(payout.applied, listed) > limits.DECISIVE
        is_telling = is_phantom and (is_proven or payout.applied > limits.LARGE_PAYOUT)
        if overruled and _falls_nearby(ledger, payout, listed):
            ledger.flag("dividend_without_fall", row, share=payout.listed, move=move)
        elif is_phantom and is_ruinous:
            ledger.fault("phantom_payout", row, share=share, move=move)
        elif against[row] > limits.DECISIVE or is_telling:
            ledger.flag("dividend_without_fall", row, share=share, move=move)
        else:
            continue
        stated.add(row)
    rest = [p for p in large if p.row not in stated and ledger.is_open(p.row)]
    if sum(against[payout.row] for payout in rest) > limits.SETTLED + limits.PLAUSIBLE:
        changes = [(payout.row, -payout.applied) for payout in rest]
        ledger.flag("dividends_without_falls", **ledger.summary(changes))
