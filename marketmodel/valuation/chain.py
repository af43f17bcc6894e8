"""The formulas from a peer's beta to a WACC, for the results, the memo and the workbook alike."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import date
from functools import cache
from math import nan
from statistics import fmean
from typing import NamedTuple

import numpy as np

from marketmodel.core.arrays import Array
from marketmodel.valuation.formula import Formula, constant, named
from marketmodel.valuation.settings import Company, Financing, Valuation, day_of

_ONE, _RATIO, _K, _DEBT_BETA = constant(1), named("ratio"), named("k"), named("debt_beta")
_AFTER_TAX = _ONE - named("tax_rate")
LEVERAGE = {"hamada": _AFTER_TAX * _RATIO, "harris_pringle": _RATIO}
"""k, by each method of unlevering."""
CAPM = named("risk_free") + named("beta") * named("equity_premium")
CONVERSION = (_ONE + named("unconverted")) * (_ONE + named("target_inflation")) / (
    _ONE + named("rates_inflation")
) - _ONE
"""A rate in the target's currency, with the same return after inflation."""
_WACC = (named("cost_of_equity") + _RATIO * named("cost_of_debt") * _AFTER_TAX) / (_ONE + _RATIO)
_FROM_AMOUNTS = named("debt") / named("market_cap")
_FROM_GEARING = named("gearing") / (_ONE - named("gearing"))


def ratio_step(company: Financing) -> Formula | None:
    """How its D/E is worked out, unless it was typed."""
    return (
        _FROM_AMOUNTS if company.from_amounts else _FROM_GEARING if company.from_gearing else None
    )


@cache
def unlevering(debt_beta: bool = True, cash: bool = True) -> Formula:
    """The memo leaves out the terms that are 0."""
    step = (named("beta") + _DEBT_BETA * _K if debt_beta else named("beta")) / (_ONE + _K)
    return step / (_ONE - named("cash_share")) if cash else step


class CapitalStructure(NamedTuple):
    """A peer's, over a beta's window."""

    ratio: float
    """D/E: the mean over `rows`."""
    rows: Sequence[Company]

    @property
    def latest(self) -> Company:
        """The row that gives the tax rate, the debt beta and the cash."""
        return self.rows[-1]


def structure_over(rows: Sequence[Company], first: date, last: date) -> CapitalStructure:
    """From a peer's rows in date order: those in the window, or else the last one before it.

    If all are dated after the window, the first stands in.
    """
    end = max(bisect_right(rows, last, key=day_of), 1)
    used = rows[min(bisect_left(rows, first, key=day_of), end - 1) : end]
    return CapitalStructure(fmean([row.ratio for row in used]), used)


def peer_inputs(structures: Sequence[CapitalStructure], method: str) -> dict[str, Array]:
    """All that `unlevering` needs but the betas, with a value for each peer."""
    inputs = {"ratio": np.array([each.ratio for each in structures])}
    for name in ("tax_rate", "debt_beta", "cash_share"):
        inputs[name] = np.array([getattr(each.latest, name) for each in structures], float)
    return inputs | {"k": LEVERAGE[method].value(inputs)}


def unlever(betas: Array, structures: Sequence[CapitalStructure], method: str) -> Array:
    """The last axis of `betas` runs over the peers."""
    return np.asarray(unlevering().value(peer_inputs(structures, method) | {"beta": betas}))


def capm(betas: Array, settings: Valuation) -> Array:
    if settings.risk_free is None or settings.equity_premium is None:
        return betas * nan
    rates = {"risk_free": settings.risk_free, "equity_premium": settings.equity_premium}
    return np.asarray(CAPM.value({**rates, "beta": betas}))


class Priced(NamedTuple):
    """An unlevered beta, and what follows for the target; NaN where the config stops short."""

    beta_unlevered: float
    beta_relevered: float
    cost_of_equity: float
    wacc: float
    wacc_pre_tax: float


PRICED_NAMES = ("unlevered", "beta", "cost_of_equity", "wacc", "wacc_pre_tax")
"""The fields of `Priced`, as the formulas name them."""


def target_steps(settings: Valuation, zeros: bool = True) -> dict[str, Formula]:
    """From the mean unlevered beta as far as the config allows, each under its result's name.

    Without `zeros`, a debt beta or a premium of 0 is left out.
    """
    if not (target := settings.target):
        return {}
    unlevered = named("unlevered")
    if zeros or target.debt_beta:
        steps = {"beta": unlevered + (unlevered - _DEBT_BETA) * _K}
    else:
        steps = {"beta": unlevered * (_ONE + _K)}
    if settings.risk_free is None or settings.equity_premium is None:
        return steps
    cost = sum((named(key) for key, rate in target.premia.items() if zeros or rate), start=CAPM)
    if settings.conversion:
        steps["unconverted"], cost = cost, CONVERSION
    steps["cost_of_equity"] = cost
    if target.cost_of_debt is not None:
        steps |= {"wacc": _WACC, "wacc_pre_tax": named("wacc") / _AFTER_TAX}
    return steps


class Chain:
    """The target's steps, with the config's inputs to them."""

    def __init__(self, settings: Valuation) -> None:
        self.steps = target_steps(settings)
        stated = {"risk_free": settings.risk_free, "equity_premium": settings.equity_premium}
        if target := settings.target:
            stated |= target.model_dump(exclude={"currency"}) | {"ratio": target.ratio}
        if settings.conversion:
            stated["rates_inflation"], stated["target_inflation"] = settings.conversion
        self.inputs = {name: value for name, value in stated.items() if value is not None}
        if target:
            self.inputs["k"] = LEVERAGE[settings.unlevering].value(self.inputs)

    def values(self, **known: float) -> dict[str, float]:
        """The inputs and each step's result, by name. What is `known` takes the place of either."""
        values = self.inputs | known
        for name, step in self.steps.items():
            if name not in known:
                values[name] = step.value(values)
        return values

    def priced(self, unlevered: float) -> Priced:
        values = self.values(unlevered=unlevered)
        return Priced(*(values.get(name, nan) for name in PRICED_NAMES))
