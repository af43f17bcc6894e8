"""Each stock's cost of equity, and a target's beta, cost of equity and WACC from its peers."""

from dataclasses import dataclass, replace
from math import isnan, nan

import numpy as np

from marketmodel.core.columns import Column, Tabled, Unit
from marketmodel.core.notices import Notice, subject
from marketmodel.data.sentences import label
from marketmodel.market.estimates import Estimates
from marketmodel.market.results import AnalysisOutput, Results
from marketmodel.valuation import cautions, chain
from marketmodel.valuation.group import PeerGroup, peer_group
from marketmodel.valuation.missing_betas import require_betas
from marketmodel.valuation.settings import Valuation
from marketmodel.valuation.study import SensitivityStudy, study
from marketmodel.valuation.wording import WORDING

_COSTS = (
    Column("cost_of_equity", Unit.FRACTION, "Cost of equity"),
    Column("cost_of_equity_low", Unit.FRACTION, "Cost of equity, lower bound"),
    Column("cost_of_equity_high", Unit.FRACTION, "Cost of equity, upper bound"),
)
_UNLEVERED = Column("beta_unlevered", Unit.NUMBER, "Unlevered beta")
_RATIO = Column("debt_to_equity", Unit.NUMBER, "D/E over the window")
_FIGURES_DATE = Column("figures_date", Unit.TEXT, "Date of the peer's other figures")
BASIS = {
    "cost_of_equity": "nominal, after tax",
    "wacc": "nominal, after tax",
    "wacc_pre_tax": "nominal, before tax by the simple gross-up",
}


@dataclass(frozen=True)
class PeerValuation:
    left_out: tuple[str, ...] = ()
    """The peers that have no beta by the valuation's estimator."""
    group: PeerGroup | None = None
    study: SensitivityStudy | None = None
    cautions: tuple[Notice, ...] = ()
    """On the rates, the target and the group as a whole. A peer's own are among its flags."""


def analyse(results: Results) -> AnalysisOutput[PeerValuation]:
    settings, row_of = results.job.table(Valuation), results.returns.roles.row_of
    chosen = results.of(Estimates).by_name[settings.beta]
    betas, unlevered = (chosen.beta, chosen.low, chosen.high), np.full(len(row_of), nan)
    columns = {c: chain.capm(beta, settings) for c, beta in zip(_COSTS, betas, strict=True)}
    columns[_UNLEVERED] = unlevered
    left_out = tuple(name for name in settings.companies if np.isnan(chosen.beta[row_of[name]]))
    require_betas(results, left_out, chosen.beta)
    names = [name for name in settings.companies if not np.isnan(chosen.beta[row_of[name]])]
    if not names:
        queries = tuple(cautions.on_rates(settings))
        flagged = [query.plus(of=query.series) for query in queries]
        stocks = [name for name, row in row_of.items() if not np.isnan(chosen.beta[row])]
        flags = [replace(flag, series=name) for name in stocks for flag in flagged]
        return AnalysisOutput(PeerValuation(left_out, cautions=queries), columns, flags=flags)
    group = peer_group(results, names, chosen)
    ratios, dates = np.full(len(row_of), nan), np.full(len(row_of), "", object)
    for peer in group.peers:
        unlevered[peer.row], ratios[peer.row] = peer.unlevered, peer.structure.ratio
        dates[peer.row] = peer.structure.latest.date or ""
    if any(dates):
        columns |= {_RATIO: ratios, _FIGURES_DATE: dates}
    studied = study(results, group)
    queries = (*cautions.on_rates(settings), *cautions.on_group(group, settings, results.returns))
    flags = list(cautions.on_peers(group, settings, results.returns))
    summary = _summary(group, settings, [*queries, *flags])
    return AnalysisOutput(
        PeerValuation(left_out, group, studied, queries),
        columns,
        {"valuation": summary, "valuation_study": _study_table(group, studied)},
        flags,
        incomplete=bool(left_out),
    )


def _summary(group: PeerGroup, settings: Valuation, flags: list[Notice]) -> Tabled:
    mean, *later = zip(group.mean, group.low, group.high, strict=True)
    value, low, high = np.array([mean, (group.median.beta_unlevered, nan, nan), *later]).T
    quantities = ["beta_unlevered_mean", "beta_unlevered_median", *chain.Priced._fields[1:]]
    basis = [BASIS.get(quantity, "") for quantity in quantities]
    labels = "; ".join(
        dict.fromkeys(
            f"{subject(flag)}: {label(replace(flag, series=subject(flag)), WORDING)}"
            for flag in flags
        )
    )
    return {
        Column("quantity", Unit.TEXT, "Quantity"): quantities,
        Column("value", Unit.NUMBER, "Value"): value,
        Column("low", Unit.NUMBER, "Lower bound"): low,
        Column("high", Unit.NUMBER, "Upper bound"): high,
        Column("currency", Unit.TEXT, "Currency"): [
            (settings.target_currency or "") if text else "" for text in basis
        ],
        Column("basis", Unit.TEXT, "Basis"): basis,
        Column("flags", Unit.TEXT, "Flags"): ["" if isnan(v) else labels for v in value],
    }


def _study_table(group: PeerGroup, studied: SensitivityStudy) -> Tabled:
    windows, n = studied.windows, len(group.peers)
    betas, lowest, highest, errors, ratios, unlevered = np.hstack(
        [(w.betas, w.lowest, w.highest, w.errors, w.ratios, w.unlevered) for w in windows]
    )
    return {
        Column("stock", Unit.TEXT, "Stock"): [peer.name for peer in group.peers] * len(windows),
        Column("frequency", Unit.TEXT, "Returns"): np.repeat([w.frequency for w in windows], n),
        Column("years", Unit.COUNT, "Years"): np.repeat([w.years for w in windows], n),
        Column("beta", Unit.NUMBER, "OLS beta"): betas,
        Column("beta_lowest_day", Unit.NUMBER, "On the lowest weekday"): lowest,
        Column("beta_highest_day", Unit.NUMBER, "On the highest weekday"): highest,
        Column("beta_se", Unit.NUMBER, "Standard error"): errors,
        _RATIO: ratios,
        _UNLEVERED: unlevered,
    }
