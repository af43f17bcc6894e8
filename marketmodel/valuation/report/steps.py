"""The memo's steps from the inputs to the WACC, each in words and in numbers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from marketmodel.valuation import chain
from marketmodel.valuation.chain import CapitalStructure
from marketmodel.valuation.formula import Formula, constant, named, square_root
from marketmodel.valuation.group import Peer, PeerGroup
from marketmodel.valuation.report.digits import (
    Calculation,
    Digits,
    Figure,
    input_number,
    input_rate,
    rate,
)
from marketmodel.valuation.settings import PREMIA, Financing, Target, Valuation

METHODS = {"hamada": "Hamada", "harris_pringle": "Harris-Pringle"}
WORDS = {
    "ratio": "D/E",
    "unlevered": "unlevered beta",
    "risk_free": "risk-free rate",
    "unconverted": "cost of equity",
    "rates_inflation": "inflation in the rates' currency",
    "target_inflation": "inflation in the target's",
    "wacc": "WACC",
}
"""For the formulas' names that are not their own words."""
_INPUT_RATES = {"risk_free", "equity_premium", *PREMIA, "cost_of_debt", "tax_rate"}
_INPUT_RATES |= {"rates_inflation", "target_inflation"}
_MOST_TERMS = 15


class Line(NamedTuple):
    label: str
    words: str
    calculation: Calculation
    ends: tuple[Calculation, ...] = ()
    """The same step at each end of the interval."""


def in_words(step: Formula, **words: str) -> str:
    return step.template.format_map({n: n.replace("_", " ") for n in step.names} | WORDS | words)


def ratio_of(company: Financing | CapitalStructure) -> Figure:
    if isinstance(company, CapitalStructure):
        return Figure(company.ratio) if len(company.rows) > 1 else ratio_of(company.latest)
    return Figure(company.ratio, is_input=not chain.ratio_step(company))


def _mean_of(figures: Sequence[Figure], result: Figure) -> Calculation:
    if len(figures) > _MOST_TERMS:
        terms = {"sum": Figure(result.value * len(figures))}
    else:
        terms = {f"term{at}": figure for at, figure in enumerate(figures)}
    first, *others = map(named, terms)
    return Calculation(sum(others, start=first) / constant(len(figures)), terms, result)


class Steps:
    def __init__(self, group: PeerGroup, settings: Valuation) -> None:
        self.group, self.settings = group, settings
        self.method = METHODS[settings.unlevering]
        self.leverage = chain.LEVERAGE[settings.unlevering]
        self.by_peer = {peer.name: list(self._peer(peer)) for peer in group.peers}
        self.mean = list(self._mean())
        self.target = list(self._target(settings.target)) if settings.target else []
        lines = [*(line for own in self.by_peer.values() for line in own), *self.mean, *self.target]
        self.digits = Digits([each for line in lines for each in (line.calculation, *line.ends)])

    def inputs(self) -> list[tuple[str, str]]:
        settings, target = self.settings, self.settings.target
        own, its = (f", {c}" if c else "" for c in (settings.currency, settings.target_currency))
        rates = {
            f"Risk-free rate{own}": settings.risk_free,
            "Equity premium": settings.equity_premium,
        }
        others = {}
        if target:
            rates |= {k.replace("_", " ").capitalize(): v or None for k, v in target.premia.items()}
            inflation = zip((own, its), settings.conversion or (), strict=False)
            rates |= {f"Inflation{code}": value for code, value in inflation}
            rates[f"Cost of debt before tax{its}"] = target.cost_of_debt
            rates["Target's tax rate"] = target.tax_rate
            others["Target's D/E"] = self.digits.text(ratio_of(target))
            others["Target's debt beta"] = input_number(target.debt_beta).text()
        shown = {name: input_rate(v).text() for name, v in rates.items() if v is not None}
        return list((shown | others).items())

    @property
    def unlevering_words(self) -> str:
        rows = [peer.structure.latest for peer in self.group.peers]
        step = chain.unlevering(any(r.debt_beta for r in rows), any(r.cash_share for r in rows))
        return f"unlevered beta = {in_words(step)}, where k = {in_words(self.leverage)}."

    def _peer(self, peer: Peer) -> Iterator[Line]:
        rows, latest = peer.structure.rows, peer.structure.latest
        figures = {
            "tax_rate": input_rate(latest.tax_rate),
            "ratio": ratio_of(peer.structure),
            "beta": Figure(peer.beta),
            "debt_beta": input_number(latest.debt_beta),
            "k": Figure(peer.k),
            "cash_share": rate(latest.cash_share),
        }
        if len(rows) > 1:
            yield Line("D/E", "", _mean_of(list(map(ratio_of, rows)), figures["ratio"]))
        yield Line("k", "", Calculation(self.leverage, figures, figures["k"]))
        step = chain.unlevering(bool(latest.debt_beta), bool(latest.cash_share))
        yield Line("Unlevered beta", "", Calculation(step, figures, Figure(peer.unlevered)))

    def _mean(self) -> Iterator[Line]:
        group, n = self.group, len(self.group.peers)
        figures = {"mean": Figure(group.mean.beta_unlevered), "margin": Figure(group.margin)}
        betas = [Figure(peer.unlevered) for peer in group.peers]
        yield Line("Mean", "the unlevered betas' sum / n", _mean_of(betas, figures["mean"]))
        own = {"t": Figure(group.own.critical), "se": Figure(group.own.se)}
        yield Line(
            "Margin from the betas' errors",
            f"t({group.own.df:,.0f}) × the mean's standard error",
            Calculation(named("t") * named("se"), own, Figure(group.own.margin)),
        )
        if n > 1:
            spread = {"t": Figure(group.spread.critical), "sd": Figure(group.sd)}
            step = named("t") * named("sd") / square_root(n)
            yield Line(
                "Margin from the peers' spread",
                f"t({n - 1}) × standard deviation / √n",
                Calculation(step, spread, Figure(group.spread.margin)),
            )
        for label, step, end in (
            ("Lower end", named("mean") - named("margin"), group.low),
            ("Upper end", named("mean") + named("margin"), group.high),
        ):
            words = in_words(step, margin="the wider margin" if n > 1 else "the margin")
            yield Line(label, words, Calculation(step, figures, Figure(end.beta_unlevered)))

    def _target(self, target: Target) -> Iterator[Line]:
        group, settings = self.group, self.settings

        def figure(name: str, value: float) -> Figure:
            if name == "ratio":
                return ratio_of(target)
            if name in ("unlevered", "k", "beta"):
                return Figure(value)
            if name in group.chain.steps:
                return rate(value)
            return Figure(value, is_rate=name in _INPUT_RATES, is_input=True)

        at_mean, *at_ends = (
            {n: figure(n, v) for n, v in group.chain.values(unlevered=at.beta_unlevered).items()}
            for at in (group.mean, group.low, group.high)
        )
        for label, name, step in (
            ("Target's D/E", "ratio", chain.ratio_step(target)),
            ("Target's k", "k", self.leverage),
        ):
            if step:
                yield Line(label, in_words(step), Calculation(step, at_mean, at_mean[name]))
        own, its = (f" in {c}" if c else "" for c in (settings.currency, settings.target_currency))
        labels = {
            "beta": "Relevered beta",
            "unconverted": f"Cost of equity{own}",
            "cost_of_equity": f"Cost of equity{its}",
            "wacc": "WACC",
            "wacc_pre_tax": "Pre-tax WACC, by the simple gross-up",
        }
        words = {"rates_inflation": f"inflation{own}", "target_inflation": f"inflation{its}"}
        for name, step in chain.target_steps(settings, zeros=False).items():
            mean, *ends = (Calculation(step, each, each[name]) for each in (at_mean, *at_ends))
            said = in_words(step, unconverted=f"cost{own}", **words)
            yield Line(labels[name], said, mean, tuple(ends))
