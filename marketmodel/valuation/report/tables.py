"""The memo's tables: the peers' figures and betas, and how far each choice moves the answer."""

from collections.abc import Callable, Sequence
from functools import cache
from math import isnan, nan
from typing import TYPE_CHECKING, Any

import numpy as np

from marketmodel.core.columns import Unit
from marketmodel.core.text import counted
from marketmodel.estimation.report.terms import R2, STANDARD_ERROR
from marketmodel.market.estimates import Estimates
from marketmodel.market.settings import ESTIMATORS
from marketmodel.output.formats import EMPTY
from marketmodel.output.glossary import GlossaryTerm
from marketmodel.output.tables import Field, Table
from marketmodel.valuation.chain import Priced
from marketmodel.valuation.group import PeerGroup
from marketmodel.valuation.report import terms
from marketmodel.valuation.report.digits import Figure, input_number, input_rate, rate
from marketmodel.valuation.report.quantities import PRE_TAX, UNLEVERED, reached
from marketmodel.valuation.report.steps import METHODS, Steps, ratio_of
from marketmodel.valuation.settings import Company, Valuation
from marketmodel.valuation.study import Grid, SensitivityStudy

if TYPE_CHECKING:
    from marketmodel.market.report.view import ResultsView

_MOST_EARLIER = 1000  # Rows. With more, the page shows some and can search them all.
_BLANK = Figure(nan)
_VARIANTS = {
    "median": "The median in place of the mean",
    "all_periods": "With no period excluded",
    "total": "Total betas, for an owner who is not diversified",
    **{name: f"{label} unlevering" for name, label in METHODS.items()},
    **{name: f"{estimator.label} betas" for name, estimator in ESTIMATORS.items()},
}


def filled(*fields: Field) -> list[Field]:
    """Without the columns that hold nothing."""
    return [field for field in fields if set(field.shown()) - {EMPTY, ""}]


def _outcomes(group: PeerGroup, rows: Sequence[Priced]) -> list[Field]:
    """The headline quantity, and then those that lead to it."""
    return [
        Field(q.label, list(map(q.of, rows)), q.unit, texts=list(map(q.shown, rows)))
        for q in reached(group.mean)
        if q != PRE_TAX
    ]


def answers(group: PeerGroup, confidence: float) -> Table:
    order = reached(group.mean)
    more = {PRE_TAX: " (simple gross-up)", UNLEVERED: f", {counted(len(group.peers), 'peer')}"}
    value, low, high = ([q.of(end) for q in order] for end in (group.mean, group.low, group.high))
    texts, units = [q.shown(group.mean) for q in order], [q.unit for q in order]
    fields = [
        Field("", [q.label + more.get(q, "") for q in order], name="quantity"),
        Field("Value", value, units, decimals=2, texts=texts, interval=(low, high)),
    ]
    return Table(fields, confidence=confidence)


def figures(steps: Steps, earlier: bool = False) -> Table:
    """What the user gave for each peer: its latest row, or else the earlier ones in its window."""
    rows = [
        (peer.name, row)
        for peer in steps.group.peers
        for row in (peer.structure.rows[:-1] if earlier else [peer.structure.latest])
    ]

    def column(
        label: str,
        of: Callable[[Company], Any],
        term: GlossaryTerm | None = None,
        kind: Callable[[Any], Figure] = input_number,
    ) -> Field:
        cells = [_BLANK if (value := of(row)) is None else kind(value) for _, row in rows]
        texts = list(map(cache(steps.digits.text), cells))
        return Field(label, [cell.value for cell in cells], Unit.NUMBER, texts=texts, term=term)

    fields = [
        Field("Peer", [name for name, _ in rows]),
        column("D/E", lambda row: row, terms.RATIO, ratio_of),
        Field("Date", [row.date for _, row in rows]),
        column("Gearing", lambda row: row.gearing, terms.GEARING, input_rate),
        column("Market cap", lambda row: row.market_cap),
        column("Debt", lambda row: row.debt),
    ]
    if not earlier:
        any_debt_beta = any(row.debt_beta for _, row in rows)
        fields += [
            column("Cash", lambda row: row.cash),
            column("Cash share", lambda row: row.cash_share or None, terms.CASH_SHARE, rate),
            column("Tax rate", lambda row: row.tax_rate, None, input_rate),
            column("Debt beta", lambda r: r.debt_beta if any_debt_beta else None, terms.DEBT_BETA),
        ]
    return Table(filled(*fields), row_noun="row" if earlier and len(rows) > _MOST_EARLIER else "")


def betas(report: "ResultsView", steps: Steps, study: SensitivityStudy) -> Table:
    name, peers = report.job.table(Valuation).beta, steps.group.peers
    chosen, rows = report.results.of(Estimates).by_name[name], steps.group.rows

    def own(column: str) -> Any:
        return np.asarray(report.results.columns[column])[rows]

    spans = [f"{first} to {last}" for first, last in zip(own("first"), own("last"), strict=True)]
    fields = [
        Field("Peer", [peer.name for peer in peers]),
        Field(
            f"{ESTIMATORS[name].label} beta",
            chosen.beta[rows],
            Unit.NUMBER,
            texts=[steps.digits.text(Figure(peer.beta)) for peer in peers],
            interval=(chosen.low[rows], chosen.high[rows]),
        ),
        Field("Standard error", chosen.se[rows], Unit.NUMBER, decimals=3, term=STANDARD_ERROR),
        Field("Weight", [peer.weight for peer in peers], Unit.NUMBER, decimals=3),
        Field("R²", own("r2"), Unit.FRACTION, decimals=0, term=R2),
        Field(f"{report.returns.main.periods.unit.capitalize()}s", own("n"), Unit.COUNT),
    ]
    if len(set(spans)) > 1:
        fields.append(Field("Window", spans))
    if len(report.returns.roles.indexes) > 1:
        fields.append(Field("Index", own("index")))
    if study.betas_all_periods is not None:
        fields.append(Field("With no period excluded", study.betas_all_periods, Unit.NUMBER))
    if name != "ols":
        fields.append(Field("OLS beta", own("beta"), Unit.NUMBER))
    if name != "dimson":
        fields.append(Field("Sum beta", own("beta_dimson"), Unit.NUMBER, term=terms.SUM_BETA))
    fields.append(Field("Total beta", own("beta_total"), Unit.NUMBER, term=terms.TOTAL_BETA))
    return Table(filled(*fields), confidence=report.job.model.confidence)


def grid(values: Grid) -> Table:
    costs = [
        Field(input_rate(premium).text(), own, Unit.FRACTION, texts=[rate(v).text() for v in own])
        for premium, own in zip(values.premiums, zip(*values.costs, strict=True), strict=True)
    ]
    betas = Field("Relevered beta", values.betas, Unit.NUMBER, term=terms.RELEVERED)
    return Table([betas, *costs], status=["ok", "ok", "total", "ok", "ok"])


def variants(group: PeerGroup, study: SensitivityStudy) -> Table:
    n, rows = len(group.peers), {"This valuation": group.mean}
    for name, (priced, peers) in study.variants.items():
        if peers:
            rows[_VARIANTS[name] + (f" ({counted(peers, 'peer')})" if peers < n else "")] = priced
    rows |= {f"Without {peer.name}": peer.without for peer in group.peers if n > 1}
    fields = [Field("Choice", list(rows)), *_outcomes(group, list(rows.values()))]
    return Table(fields, status=["total"] + ["ok"] * (len(rows) - 1))


def windows(group: PeerGroup, study: SensitivityStudy) -> list[Table]:
    """The result, the peers' betas and their unlevered betas, for each window that has any."""
    if not (studied := [window for window in study.windows if window.mean.peers]):
        return []

    titles = [f"{w.frequency.capitalize()}, {w.years}\u00a0years" for w in studied]
    headline, names = reached(group.mean)[0], Field("Peer", [peer.name for peer in group.peers])
    ranges = [
        "" if isnan(headline.of(w.low)) else f"{headline.shown(w.low)} to {headline.shown(w.high)}"
        for w in studied
    ]
    results = filled(
        Field("Returns", titles),
        *_outcomes(group, [w.mean.priced for w in studied]),
        Field("Peers", [w.mean.peers for w in studied], Unit.COUNT),
        Field(f"{headline.label} by weekday", ranges),
    )
    levered, unlevered = [], []
    for title, window in zip(titles, studied, strict=True):
        errors = Field("standard error", window.errors, Unit.NUMBER)
        levered.append(Field(title, window.betas, Unit.NUMBER, statistic=errors))
        unlevered.append(Field(title, window.unlevered, Unit.NUMBER))
    return [
        Table(results),
        Table([names, *levered], "Each peer's OLS beta"),
        Table([names, *unlevered], "Each peer's unlevered beta, at its D/E over that window"),
    ]
