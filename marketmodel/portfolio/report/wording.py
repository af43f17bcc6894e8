"""A portfolio's results in plain words."""

import numpy as np

from marketmodel.core.text import counted, listing
from marketmodel.output.formats import fixed, level, percent
from marketmodel.output.glossary import GlossaryTerm
from marketmodel.portfolio.analysis import PortfolioBeta
from marketmodel.portfolio.settings import CASH

HEDGE = GlossaryTerm(
    "hedge",
    "The amount of the index to buy, or if negative to sell, for the portfolio to stop moving with "
    "the market. It is minus the sum of each holding's value times its beta.",
)
WEIGHT = GlossaryTerm(
    "weight", "A holding's value over the net value, which is longs less shorts plus cash."
)
GROSS = GlossaryTerm("gross value", "The longs plus the shorts, without their signs or the cash.")
RISK_SHARE = GlossaryTerm(
    "share of risk",
    "The part of the portfolio's variance that a holding causes, allowing for how it moves with "
    "the others. The shares add up to 100%. A holding that offsets the rest has a negative one.",
)
SPECIFIC = GlossaryTerm(
    "specific",
    "The movement that the index does not explain, and that a hedge leaves. Its square and that of "
    "the market's part add up to the square of the volatility.",
)
_WHOLE_UNITS_FROM = 1000


def decimals(portfolio: PortfolioBeta) -> int:
    return 0 if portfolio.gross >= _WHOLE_UNITS_FROM else 2


def amount(portfolio: PortfolioBeta, value: float) -> str:
    """Money, or a share of the net value where only weights were given."""
    return fixed(value, decimals(portfolio)) if portfolio.in_money else percent(value)


def answer(p: PortfolioBeta, confidence: float) -> list[str]:
    interval = f"{level(confidence)} interval"
    if p.has_weights:
        beta, low, high = map(fixed, p.beta)
        opening = f"The portfolio's beta against {p.index} is {beta} ({interval} {low} to {high})."
    else:
        exposure, low, high = (amount(p, value) for value in p.exposure)
        opening = (
            f"The portfolio moves like {exposure} held in {p.index} ({interval} {low} to {high})."
        )
    unit = "worth of" if p.in_money else "of its value in"
    hedge = f"To hedge it, {_trade(p, p.hedge.value)} {unit} {p.index}"
    if p.forecast_hedge is not None:
        hedge += f"; by next year's forecast betas, {_trade(p, p.forecast_hedge)}"
    return [f"{opening} {hedge}.", *([] if p.has_weights else [_no_weights(p)])]


def _trade(portfolio: PortfolioBeta, hedge: float) -> str:
    return f"{'buy' if hedge > 0 else 'sell'} {amount(portfolio, abs(hedge))}"


def _no_weights(p: PortfolioBeta) -> str:
    return (
        f"Its net value, {amount(p, p.net)}, is {'negative' if p.net < 0 else 'near zero'} beside "
        f"a gross value of {amount(p, p.gross)}. Weights and a beta would mean nothing, so the "
        "figures are in money."
    )


def risk(p: PortfolioBeta, unit: str, needed: int) -> str:
    if p.risk is None:
        return (
            f"There is no volatility or share of risk: the holdings have returns in only "
            f"{counted(len(p.periods), unit)} in common, and {needed} are needed."
        )
    total, market, specific = (
        percent(part * p.per_net) if p.has_weights else amount(p, part)
        for part in (p.risk.total, p.risk.market, p.risk.specific)
    )
    beside = f", against {percent(p.risk.index_volatility)} for the index" if p.has_weights else ""
    sentences = (
        f"Its volatility is {total} a year{beside}. The market's part is {market}, and the "
        f"specific part, which a hedge leaves, is {specific}."
    )
    return f"{sentences} {_shared_periods(p, unit)}" if p.is_shortened else sentences


def _shared_periods(p: PortfolioBeta, unit: str) -> str:
    return (
        f"Volatility and the shares of risk use the {counted(len(p.periods), unit)} that the "
        f"holdings share, {p.periods[0]} to {p.periods[-1]}."
    )


def ended(portfolio: PortfolioBeta) -> str:
    each = [f"{name} ({last})" for name, last in portfolio.ended.items()]
    return (
        f"The returns of {listing(each, 30)} end well before the index's, so old figures stand "
        "for today's. Bring the prices up to date, or remove what is no longer held."
    )


def assumed(p: PortfolioBeta) -> str:
    is_one = len(p.assumed) == 1
    share = abs(p.amounts[np.isin(p.names, list(p.assumed))]).sum() / p.gross
    return (
        f"{listing(list(p.assumed), 30)} {'has' if is_one else 'have'} no beta, and "
        f"{'is' if is_one else 'are'} counted at a beta of 1, with no specific risk. That is "
        f"{percent(share)} of the gross value."
    )


def method(p: PortfolioBeta, unit: str) -> list[str]:
    sentences = [
        "The portfolio's beta is the sum of each weight times the holding's OLS beta, which uses "
        "all of that holding's periods. Its interval allows for the holdings' correlated "
        "residuals.",
        "The figures describe today's holdings, kept at these weights through the past. They are "
        "not the record of the account.",
    ]
    if p.risk and not p.is_shortened:  # Otherwise it stands beside the figures.
        sentences.append(_shared_periods(p, unit))
    if CASH in p.names:
        sentences.append("Cash has a beta of 0 and no risk.")
    return sentences
