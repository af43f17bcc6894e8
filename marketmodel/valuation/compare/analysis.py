"""What changed between two reports: betas, settings, data, and the valuation by cause."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from marketmodel.core.arrays import Array
from marketmodel.market.settings import MarketJob
from marketmodel.valuation import chain
from marketmodel.valuation.chain import CapitalStructure, Chain, Priced
from marketmodel.valuation.compare.restated import Restatement, restatement
from marketmodel.valuation.compare.saved_report import SavedReport
from marketmodel.valuation.settings import PREMIA, Valuation

_LATER_CAUSES = {
    "risk_free": (("risk_free",), ()),
    "equity_premium": (("equity_premium",), ()),
    **{premium: ((), (premium,)) for premium in PREMIA},
    "currency": (("currency", "inflation"), ("currency",)),
    "cost_of_debt": ((), ("cost_of_debt",)),
}
"""After the betas, the peers and leverage: the keys of [valuation] and of its target in each."""
RATES = tuple(_LATER_CAUSES)
_NOT_SETTINGS: dict[str, Any] = {
    "title": True,
    "report": True,
    "data": {"as_of": True, "downloads": True, "files": {"__all__": {"sha256"}}},
    "valuation": {"companies"},  # They have a table of their own.
}


class ValuedPeer(NamedTuple):
    beta: float
    structure: CapitalStructure


def unlevered_betas(peers: Mapping[str, ValuedPeer], settings: Valuation) -> Array:
    betas = np.array([peer.beta for peer in peers.values()])
    return chain.unlever(betas, [peer.structure for peer in peers.values()], settings.unlevering)


@dataclass(frozen=True)
class Comparison:
    old: SavedReport
    new: SavedReport
    stocks: pd.DataFrame
    settings: Mapping[str, tuple[Any, Any]]
    """The keys that differ. None stands for one that is not set."""
    data: Restatement
    bridge: Mapping[str, Priced]
    old_peers: Mapping[str, ValuedPeer]
    new_peers: Mapping[str, ValuedPeer]


def compare(old: SavedReport, new: SavedReport) -> Comparison:
    was, now = _peers(old), _peers(new)
    return Comparison(
        old,
        new,
        _stocks(old, new),
        dict(_differing("", _settings(old.job), _settings(new.job))),
        restatement(old, new),
        _bridge(was, now, old.valuation, new.valuation),
        was,
        now,
    )


def _stocks(old: SavedReport, new: SavedReport) -> pd.DataFrame:
    """The largest change of beta first."""
    table = pd.DataFrame(index=new.table.index.union(old.table.index, sort=False))
    for side, report in (("old", old), ("new", new)):
        table[f"status_{side}"] = report.table["status"]
    for name in ("beta", "cost_of_equity"):
        for side, report in (("old", old), ("new", new)):
            table[f"{name}_{side}"] = report.table[name].astype(float)
        table[f"{name}_change"] = table[f"{name}_new"] - table[f"{name}_old"]
    between = chain.capm(_chosen_betas(new).reindex(table.index).to_numpy(), old.valuation)
    priced = table["cost_of_equity_change"].notna()
    table["cost_of_equity_from_beta"] = (between - table["cost_of_equity_old"]).where(priced)
    table["cost_of_equity_from_rates"] = (table["cost_of_equity_new"] - between).where(priced)
    table = table.sort_values("beta_change", key=abs, ascending=False, kind="stable")
    return table.rename_axis("stock")


def _settings(job: MarketJob) -> dict[str, Any]:
    """Files go by their names, since their paths start from each report's own folder."""
    settings = job.model_dump(mode="json", exclude=_NOT_SETTINGS)
    data, valuation = settings["data"], settings["valuation"]
    data["files"] = {PurePosixPath(file.pop("path")).name: file for file in data["files"]}
    valuation["peers"] = valuation["peers"] and PurePosixPath(valuation["peers"]["path"]).name
    return settings


def _differing(key: str, old: Any, new: Any) -> Iterator[tuple[str, tuple[Any, Any]]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old | new:
            yield from _differing(f"{key}.{name}".lstrip("."), old.get(name), new.get(name))
    elif old != new:
        yield key, (old, new)


def _chosen_betas(report: SavedReport) -> pd.Series:
    name = report.valuation.beta
    return report.table["beta" if name == "ols" else f"beta_{name}"].astype(float)


def _peers(report: SavedReport) -> dict[str, ValuedPeer]:
    """Those that are in the mean. With dated rows, the results say which figures were used."""
    betas, settings, peers = _chosen_betas(report).dropna(), report.valuation, {}
    for name in (name for name in settings.companies if name in betas):
        latest, *others = rows = settings.rows(name)
        ratio = latest.ratio
        if others:
            ratio, day = report.table.loc[name, ["debt_to_equity", "figures_date"]]
            latest = next(row for row in rows if row.date == day)
        peers[name] = ValuedPeer(betas[name], CapitalStructure(float(ratio), [latest]))
    return peers


def _bridge(
    was: dict[str, ValuedPeer], now: dict[str, ValuedPeer], before: Valuation, after: Valuation
) -> dict[str, Priced]:
    """The old valuation, and how it stands as each cause is added. The last is the new one."""
    if not (was and now):
        return {}

    def valued(peers: Mapping[str, ValuedPeer], settings: Valuation) -> Priced:
        return Chain(settings).priced(fmean(unlevered_betas(peers, settings)))

    def without(causes: list[str]) -> Valuation:
        """The new settings, but for the old values of these causes' keys."""
        keys = {key: getattr(before, key) for cause in causes for key in _LATER_CAUSES[cause][0]}
        if before.target and after.target:
            own = {k: getattr(before.target, k) for c in causes for k in _LATER_CAUSES[c][1]}
            keys["target"] = after.target.model_copy(update=own)
        elif "currency" in causes:  # With one target, there is no old currency to keep.
            del keys["currency"], keys["inflation"]
        return after.model_copy(update=keys)

    refitted = {name: peer._replace(beta=now.get(name, peer).beta) for name, peer in was.items()}
    later = list(_LATER_CAUSES)
    return {
        "old": valued(was, before),
        "betas": valued(refitted, before),
        "peers": valued({name: refitted.get(name, peer) for name, peer in now.items()}, before),
        **{
            cause: valued(now, without(later[at:])) for at, cause in enumerate(["leverage", *later])
        },
    }
