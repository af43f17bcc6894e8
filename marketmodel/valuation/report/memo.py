"""The cost of equity, and the memo of a valuation from peers."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from math import isnan, nan
from typing import Any

import numpy as np

from marketmodel import __version__
from marketmodel.core.columns import Unit
from marketmodel.core.notices import Notice, subject
from marketmodel.core.text import counted, listing
from marketmodel.estimation.report.wording import ERRORS
from marketmodel.market.report.section import Section
from marketmodel.market.report.sections.flags import FlagsSection
from marketmodel.market.report.view import ResultsView
from marketmodel.market.settings import ESTIMATORS
from marketmodel.output.formats import fixed, level
from marketmodel.output.printout import MOST_ROWS, Printout, Warnings
from marketmodel.output.tables import Field, Table
from marketmodel.valuation import chain
from marketmodel.valuation.analysis import PeerValuation
from marketmodel.valuation.group import PeerGroup
from marketmodel.valuation.missing_betas import why_no_beta
from marketmodel.valuation.report import tables, terms
from marketmodel.valuation.report.digits import Calculation, Digits, Figure, input_rate, rate
from marketmodel.valuation.report.document import peers_document
from marketmodel.valuation.report.quantities import (
    COST_OF_EQUITY,
    PRE_TAX,
    RELEVERED,
    UNLEVERED,
    WACC,
    Quantity,
    reached,
)
from marketmodel.valuation.report.steps import Steps
from marketmodel.valuation.settings import Valuation
from marketmodel.valuation.wording import WORDING

_MOST_WORKED = 200
_RESTS_ON = {RELEVERED: [UNLEVERED], COST_OF_EQUITY: [RELEVERED], WACC: [COST_OF_EQUITY, RELEVERED]}
_NEXT_STEP = {
    UNLEVERED: "Set valuation.target to relever the mean.",
    RELEVERED: "Set valuation.risk_free and equity_premium for a cost of equity.",
    COST_OF_EQUITY: "Set the target's cost_of_debt for a WACC.",
}


class Memo(Section[PeerValuation]):
    shows = PeerValuation
    wording = WORDING
    glance = ("cost_of_equity", "beta_unlevered")
    version, tables, terms = __version__, tables, terms.IN_SENTENCES

    def __init__(self, report: ResultsView) -> None:
        super().__init__(report)
        self.settings, self.has_peers = self.job.table(Valuation), bool(self.record.group)
        self.priced = self.settings.risk_free is not None
        self.estimator = ESTIMATORS[self.settings.beta].label
        self.column = "beta" if self.settings.beta == "ols" else f"beta_{self.settings.beta}"
        self.share = level(self.job.model.confidence)
        self.rows = np.flatnonzero(report.estimated)
        self.costs_lead = self.priced and not self.has_peers and len(self.rows) <= MOST_ROWS
        if self.has_peers:
            what, peers = "Cost of capital" if self.priced else "Beta", len(self.group.peers)
            self.is_subject, self.subject = True, f"{what} from {counted(peers, 'peer')}"
        self.slots = ("answer", "alerts", "lead", "body") if self.priced or self.has_peers else ()
        self.first_sheet = "Valuation" if self.slots else ""

    def _why(self, name: str) -> str:
        return why_no_beta(self.report.results, name)

    @property
    def group(self) -> PeerGroup:
        assert self.record.group
        return self.record.group

    @property
    def headline(self) -> Quantity:
        return reached(self.group.mean)[0]

    @cached_property
    def steps(self) -> Steps:
        return Steps(self.group, self.settings)

    def basis(self, quantity: Quantity) -> str:
        """What kind of rate a quantity is; nothing for a beta."""
        if not quantity.is_rate:
            return ""
        tax = "before tax by the simple gross-up" if quantity == PRE_TAX else "after tax"
        currency = self.settings.target_currency
        return f"nominal and {tax}, in {currency or 'the currency of the risk-free rate'}"

    @property
    def valuation_date(self) -> str:
        day = self.group.window.last
        return f"{day.day} {day:%B %Y}"

    def answer(self) -> str:
        group, headline = self.group, self.headline
        value, low, high = map(headline.shown, (group.mean, group.low, group.high))
        result = f"{value} ({self.share} interval {low} to {high})"
        peers = counted(len(group.peers), "listed peer")
        if headline == UNLEVERED:
            return f"The {headline.noun} of {peers} is {result}."
        grounds = listing([f"a {q.noun} of {q.shown(group.mean)}" for q in _RESTS_ON[headline]])
        basis = f", {self.basis(headline)}" if headline.is_rate else ""
        return (
            f"The target's {headline.noun} is {result}{basis}. It rests on {grounds}, from {peers}."
        )

    @property
    def next_step(self) -> str:
        return _NEXT_STEP.get(self.headline, "")

    @property
    def kind_of_error(self) -> str:
        """The kind whose covariances give the mean's standard error, where they are at hand."""
        group = self.group
        weights = np.array([peer.weight for peer in group.peers])
        variances = {kind: weights @ each @ weights for kind, each in group.covariances.items()}
        return ERRORS[max(variances, key=variances.__getitem__)] if variances else ""

    def warnings(self) -> Iterator[str]:
        for name in self.record.left_out:
            yield f"{self.settings.cited(name)} is left out of the peer group. {self._why(name)}"

    @property
    def cautions(self) -> list[Notice]:
        """The flags on the rates, the target and the peers' figures."""
        own = (flag for flag in self.output.flags if subject(flag) == flag.series)
        return [*self.record.cautions, *own]

    def price_flags(self) -> dict[str, str]:
        """For each peer whose prices have flags, their labels. The page opens with an index's."""
        labels = {}
        for name in (peer.name for peer in self.group.peers):
            flags = self.report.results.flags.get(name, ())
            if own := [f for f in flags if subject(f) == name and f.code not in WORDING]:
                labels[name] = listing(list(map(self._briefly, own)), 3)
        return labels

    def _briefly(self, flag: Notice) -> str:
        beta = flag.values.get("beta_without", nan)
        if isnan(beta):
            return self.report.label(flag)
        span = FlagsSection(self.report).periods_without(flag)
        return f"{self.report.label(flag)} (OLS beta {fixed(beta)} without {span})"

    @property
    def with_nothing_excluded(self) -> str:
        if not (self.record.study and (variant := self.record.study.variants.get("all_periods"))):
            return ""
        value = self.headline.shown(variant.priced)
        return f"{self.headline.label} with no period excluded: {value}."

    def costs(self, worked: bool = True) -> Table:
        """Each stock's own cost of equity."""
        rows, settings = self.rows, self.settings
        names = [self.returns.roles.stocks[row] for row in rows]
        betas = self.columns[self.column][rows]
        cost, low, high = (self.columns[f"cost_of_equity{e}"][rows] for e in ("", "_low", "_high"))
        fields = [
            Field("Stock", names),
            Field(
                "Cost of equity",
                cost,
                Unit.FRACTION,
                decimals=2,
                texts=[rate(value).text() for value in cost],
                interval=(low, high),
                term=terms.COST_OF_EQUITY,
            ),
            Field(f"{self.estimator} beta", betas, Unit.NUMBER),
        ]
        if worked and len(rows) <= _MOST_WORKED:
            rates = {
                "risk_free": input_rate(settings.risk_free or 0),
                "equity_premium": input_rate(settings.equity_premium or 0),
            }
            sums = [
                Calculation(chain.CAPM, rates | {"beta": Figure(beta)}, rate(value))
                for beta, value in zip(betas, cost, strict=True)
            ]
            digits = Digits(sums)
            lines = ["" if isnan(each.result.value) else digits.numbers(each) for each in sums]
            fields.append(Field("Working", lines))
        reasons = [self._why(n) if isnan(c) else "" for n, c in zip(names, cost, strict=True)]
        return Table(
            fields,
            confidence=self.job.model.confidence,
            row_noun="stock" if len(rows) > MOST_ROWS else "",
            status=["skipped" if reason else "ok" for reason in reasons],
            remarks=reasons,
        )

    @property
    def cost_formula(self) -> str:
        risk_free, premium = (
            input_rate(each or 0).text()
            for each in (self.settings.risk_free, self.settings.equity_premium)
        )
        return (
            f"Cost of equity = risk-free rate of {risk_free} + {self.estimator} beta × equity "
            f"premium of {premium}."
        )

    @property
    def left_out_of_costs(self) -> str:
        target = self.settings.target
        own = [
            f"{key.replace('_', ' ')} of {input_rate(premium).text()}"
            for key, premium in (target.premia.items() if target else ())
            if premium
        ]
        premia = f"the target's {listing(own)}" if own else "any size, country or specific premium"
        currency = self.settings.currency or "the currency of the risk-free rate"
        return f"A stock's own cost of equity is nominal, in {currency}, and leaves out {premia}."

    def opening(self) -> Printout:
        if self.has_peers:
            cautions = [*self.warnings(), *map(self.report.sentence, self.record.cautions)]
            both_ways = filter(None, [self.with_nothing_excluded])
            return [*self.paper(), *both_ways, Warnings(cautions), ""]
        if not self.costs_lead:
            return []
        return [self.cost_formula, self.costs(worked=False), self.left_out_of_costs, ""]

    def paper(self) -> list[Table]:
        if not self.has_peers:
            notes = [self.cost_formula, self.left_out_of_costs]
            return [replace(self.costs(worked=False), notes=notes)] if self.priced else []
        notes = [f"Valued at {self.valuation_date}."]
        if self.headline.is_rate:
            notes[0] += f" The {self.headline.noun} is {self.basis(self.headline)}."
        return [replace(tables.answers(self.group, self.job.model.confidence), notes=notes)]

    def closing(self) -> Printout:
        return [Warnings(self.unread())]

    @property
    def prices_source(self) -> str:
        names = [peer.name for peer in self.group.peers]
        series = (*names, *map(self.returns.roles.index_of, names))
        return listing(list(dict.fromkeys(self.returns.origins[name].source for name in series)))

    @property
    def figures_source(self) -> str:
        file, spec = self.settings.file, self.settings.peers
        if not (file and spec):
            return "the config"
        others = " and the config" if len(self.settings.companies) > len(file.rows) else ""
        return f"{file.source} (SHA-256 {str(spec.sha256)[:12]}…){others}"

    def unread(self) -> list[str]:
        if not (file := self.settings.file):
            return []
        unused = {"columns": file.unused_columns, "rows": file.unused_rows}
        parts = [
            f"{kind} not used: {listing(names, 12)}" for kind, names in unused.items() if names
        ]
        return [f"In {file.source}, {'; '.join(parts)}."] if parts else []

    def document(self) -> dict[str, Any]:
        cautions = [*self.warnings(), *map(self.report.sentence, self.cautions)]
        return {"peers": peers_document(self.record, self.settings, cautions)}
