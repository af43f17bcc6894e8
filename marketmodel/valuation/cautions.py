"""What a reviewer would query in a valuation's inputs. The thresholds are in `limits`."""

from collections.abc import Iterator, Mapping, Sequence
from math import isnan
from statistics import median
from typing import TypeVar

from marketmodel.core.notices import Notice, notice
from marketmodel.data.returns import Returns
from marketmodel.valuation import chain, limits
from marketmodel.valuation.group import Peer, PeerGroup
from marketmodel.valuation.settings import Financing, Valuation, day_of

Key = TypeVar("Key")
_RATES, _TARGET, _GROUP = "Rates", "Target", "Peers"
_INTEREST = ("risk_free", "cost_of_debt", "inflation")


def _in_range(owner: str, key: str, rate: float, currency: str | None = None) -> Iterator[Notice]:
    label, (low, high), tiny, _ = limits.LIMITS[key]
    whose = "The" if owner == _RATES else "The target's" if owner == _TARGET else f"{owner}'s"
    what = f"{currency} inflation" if key == "inflation" else label
    values = {"whose": whose, "what": what, "percent": rate * 100}
    if not low <= rate <= high:
        code = "high_tax" if key == "tax_rate" else "unusual_rate"
        yield notice(code, owner, low=low * 100, high=high * 100, rest=100 - rate * 100, **values)
    elif 0 < rate < tiny and not (key in _INTEREST and currency in limits.NEAR_ZERO_CURRENCIES):
        yield notice("tiny_rate", owner, meant=rate * 1e4, **values)


def on_rates(settings: Valuation) -> Iterator[Notice]:
    """Each rate of the config against its plausible range."""
    if settings.risk_free is not None and settings.equity_premium is not None:
        yield from _in_range(_RATES, "risk_free", settings.risk_free, settings.currency)
        yield from _in_range(_RATES, "equity_premium", settings.equity_premium)
    for code in (settings.currency, settings.target_currency) if settings.conversion else ():
        yield from _in_range(_RATES, "inflation", settings.inflation[str(code)], code)
    if settings.risk_free is not None and settings.currency in settings.inflation:
        rate, inflation = settings.risk_free, settings.inflation[settings.currency]
        if (1 + rate) / (1 + inflation) > 1 + limits.HIGH_REAL_RATE:
            yield notice(
                "high_real_rate", _RATES, rate=rate, inflation=inflation, of_rates=settings.currency
            )
    if target := settings.target:
        own = target.premia | {
            "cost_of_debt": target.cost_of_debt or 0,
            "tax_rate": target.tax_rate,
        }
        for key, rate in own.items():
            yield from _in_range(_TARGET, key, rate, settings.target_currency)


def on_group(group: PeerGroup, settings: Valuation, returns: Returns) -> Iterator[Notice]:
    if len(group.peers) == 1:
        yield notice("one_peer", _GROUP)
    if settings.file and settings.file.book_ratio:
        yield notice("book_ratio", _GROUP, heading=settings.file.book_ratio)
    ratios = {peer.name: peer.structure.ratio for peer in group.peers}
    if target := settings.target:
        yield from _on_debt(_TARGET, target.ratio, [target], "relevered beta is too high")
        if typical := _out_of_scale(ratios | {"": target.ratio}).get(""):
            yield notice("out_of_scale", _TARGET, ratio=target.ratio, typical=typical, when="")
        yield from _out_of_order(group, settings)
    if settings.risk_free is not None and not settings.currency:
        yield from _several_currencies(group, settings, returns)


def _on_debt(owner: str, ratio: float, rows: Sequence[Financing], effect: str) -> Iterator[Notice]:
    """`ratio` is the mean D/E of `rows`, and `effect` that of a missing debt beta."""
    who, debt_beta = "The target" if owner == _TARGET else owner, rows[-1].debt_beta
    if ratio >= limits.HEAVY_DEBT and not debt_beta:
        yield notice("heavy_debt", owner, who=who, ratio=ratio, effect=effect)
    elif (highest := max(row.ratio for row in rows)) >= limits.EXTREME_DEBT:
        yield notice("extreme_debt", owner, who=who, ratio=highest)
    if debt_beta >= limits.HIGH_DEBT_BETA:
        yield notice("high_debt_beta", owner, who=who, debt_beta=debt_beta)


def _out_of_order(group: PeerGroup, settings: Valuation) -> Iterator[Notice]:
    """Each pair of rates, in the target's currency, whose first should not exceed its second."""
    if not (target := settings.target) or settings.risk_free is None:
        return
    safe, debt = settings.risk_free, target.cost_of_debt
    if settings.conversion:
        safe = chain.CONVERSION.value(group.chain.inputs | {"unconverted": safe})
    equity, wacc = group.mean.cost_of_equity, group.mean.wacc
    orderings = [("equity_below_risk_free", safe, equity)]
    if debt is not None and target.ratio:
        orderings += [
            ("debt_below_risk_free", safe, debt),
            ("debt_above_equity", debt, equity),
            ("wacc_above_equity", wacc, equity),
            ("wide_spread", debt, (1 + safe) * (1 + limits.WIDE_SPREAD) - 1),
        ]
    for code, lower, higher in orderings:
        if lower > higher:
            yield notice(code, _TARGET, safe=safe, debt=debt, equity=equity, wacc=wacc)


def _several_currencies(
    group: PeerGroup, settings: Valuation, returns: Returns
) -> Iterator[Notice]:
    quoted = [returns.origins[peer.name].currency for peer in group.peers]
    named = [*filter(None, quoted), *(settings.file.currencies if settings.file else ())]
    codes = sorted({code.upper().replace("GBX", "GBP") for code in named})
    indexes = sorted({returns.roles.index_of(peer.name) for peer in group.peers})
    if len(codes) > 1:
        yield notice("several_currencies", _GROUP, codes=codes)
    elif len(indexes) > 1 and not all(quoted):
        yield notice("several_markets", _GROUP, indexes=indexes)


def _out_of_scale(ratios: Mapping[Key, float]) -> dict[Key, float]:
    """The slight D/Es that the others dwarf, each with the others' median."""
    others = [ratio for ratio in ratios.values() if ratio >= limits.SLIGHT_DEBT]
    typical = median(others) if others else 0
    least = min(limits.SLIGHT_DEBT, typical / limits.OUT_OF_SCALE)
    return {key: typical for key, ratio in ratios.items() if 0 < ratio < least}


def on_peers(group: PeerGroup, settings: Valuation, returns: Returns) -> Iterator[Notice]:
    ratios = {peer.name: peer.structure.ratio for peer in group.peers}
    # One firm may be all but free of debt. If every one is, the columns are in different units.
    sizes = [abs(ratio) for ratio in ratios.values()]
    all_slight = median(sizes) < limits.SLIGHT_DEBT and max(sizes) < limits.LIGHT_DEBT
    dwarfed = _out_of_scale(ratios)
    for peer in group.peers:
        name, ratio = peer.name, peer.structure.ratio
        in_pence = returns.origins[name].currency in ("GBp", "GBX")
        if name in dwarfed:
            yield notice("out_of_scale", name, ratio=ratio, typical=dwarfed[name], when="")
        elif 0 < abs(ratio) < limits.SLIGHT_DEBT and (all_slight or in_pence):
            yield notice("slight_debt", name, ratio=ratio)
        yield from _on_peer(peer, group.mean.beta_unlevered)
    yield from _unstated_currencies(group, returns)


def _on_peer(peer: Peer, mean: float) -> Iterator[Notice]:
    name, latest, without = peer.name, peer.structure.latest, peer.without.beta_unlevered
    too_low = f"unlevered beta of {peer.unlevered:.2f}, from a beta of {peer.beta:.2f}, is too low"
    yield from _on_debt(name, peer.structure.ratio, peer.structure.rows, too_low)
    if (share := latest.cash_share) >= limits.HEAVY_CASH:
        yield notice("heavy_cash", name, share=share, beta=peer.beta, unlevered=peer.unlevered)
    yield from _in_range(name, "tax_rate", latest.tax_rate)
    by_date = {row.date: row.ratio for row in peer.structure.rows}
    for day, typical in list(_out_of_scale(by_date).items())[:1]:
        yield notice("out_of_scale", name, ratio=by_date[day], typical=typical, when=f" on {day}")
    if day_of(latest) > peer.window.last:
        yield notice("figures_later", name, day=latest.date, last=peer.window.last)
    if peer.r2 < limits.WEAK_FIT and isnan(without):
        yield notice("weak_only_peer", name, r2=peer.r2)
    elif peer.r2 < limits.WEAK_FIT and abs(mean - without) >= limits.MATERIAL_MOVE:
        yield notice("weak_peer", name, r2=peer.r2, mean=mean, without=without)


def _unstated_currencies(group: PeerGroup, returns: Returns) -> Iterator[Notice]:
    """A peer and its index from different files are taken, unchecked, to be in one currency."""
    unsure: dict[str, list[str]] = {}
    for peer in group.peers:
        index = returns.roles.index_of(peer.name)
        own, its = returns.origins[peer.name], returns.origins[index]
        one_file = own.source == its.source and own.currency == its.currency
        if not (one_file or (own.currency and its.currency)):
            unsure.setdefault(index, []).append(peer.name)
    for index, names in unsure.items():
        for name in names:
            yield notice("peer_currency_unstated", name, of=index, names=names)
