"""A valuation under `peers` in results.json."""

from math import isnan
from typing import Any

from marketmodel.valuation.analysis import BASIS, PeerValuation
from marketmodel.valuation.settings import Valuation


def peers_document(
    valuation: PeerValuation, settings: Valuation, cautions: list[str]
) -> dict[str, Any] | None:
    group, study = valuation.group, valuation.study
    if not (group and study):
        return None
    mean, relevered, cost_of_equity, wacc, pre_tax = (
        None if isnan(value) else {"value": value, "low": low, "high": high}
        for value, low, high in zip(group.mean, group.low, group.high, strict=True)
    )
    return {
        "names": [peer.name for peer in group.peers],
        "left_out": valuation.left_out,
        "mean": mean,
        "se": group.own.se,
        "se_if_independent": group.se_if_independent,
        "median": group.median.beta_unlevered,
        "relevered": relevered,
        "relevered_median": group.median.beta_relevered,
        "cost_of_equity": cost_of_equity,
        "wacc": wacc,
        "wacc_pre_tax": pre_tax,
        "valuation_date": group.window.last.isoformat(),
        "currency": settings.target_currency,
        "basis": BASIS,
        "cautions": cautions,
        "sd": group.sd,
        "margins": {"errors": group.own.margin, "spread": group.spread.margin},
        "companies": [
            {
                "stock": peer.name,
                "beta": peer.beta,
                "debt_to_equity": peer.structure.ratio,
                "dates": [row.date for row in peer.structure.rows if row.date],
                "tax_rate": peer.structure.latest.tax_rate,
                "debt_beta": peer.structure.latest.debt_beta,
                "cash_share": peer.structure.latest.cash_share,
                "beta_unlevered": peer.unlevered,
                "without": peer.without,
            }
            for peer in group.peers
        ],
        "variants": {
            name: {"peers": peers, **priced._asdict()}
            for name, (priced, peers) in study.variants.items()
        },
        "study": [
            {
                "frequency": window.frequency,
                "years": window.years,
                "peers": window.mean.peers,
                **window.mean.priced._asdict(),
                "lowest_day": window.low,
                "highest_day": window.high,
            }
            for window in study.windows
        ],
        "grid": study.grid,
    }
