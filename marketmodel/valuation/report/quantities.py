"""The five results of a valuation, and how each is named and shown."""

from math import isnan
from typing import NamedTuple

from marketmodel.core.columns import Unit
from marketmodel.output.formats import fixed
from marketmodel.valuation.chain import Priced
from marketmodel.valuation.report.digits import rate


class Quantity(NamedTuple):
    position: int  # In `Priced`.
    label: str
    noun: str
    is_rate: bool

    def of(self, priced: Priced) -> float:
        return priced[self.position]

    @property
    def unit(self) -> Unit:
        return Unit.FRACTION if self.is_rate else Unit.NUMBER

    def text(self, value: float, beta_decimals: int = 2) -> str:
        return rate(value).text() if self.is_rate else fixed(value, beta_decimals)

    def shown(self, priced: Priced) -> str:
        return self.text(self.of(priced))


UNLEVERED = Quantity(0, "Unlevered beta", "mean unlevered beta", is_rate=False)
RELEVERED = Quantity(1, "Relevered beta", "relevered beta", is_rate=False)
COST_OF_EQUITY = Quantity(2, "Cost of equity", "cost of equity", is_rate=True)
WACC = Quantity(3, "WACC", "WACC", is_rate=True)
PRE_TAX = Quantity(4, "Pre-tax WACC", "pre-tax WACC", is_rate=True)
HEADLINE_FIRST = (WACC, COST_OF_EQUITY, RELEVERED, UNLEVERED, PRE_TAX)


def reached(priced: Priced) -> list[Quantity]:
    """Those that the config allows for. The first is the headline."""
    return [quantity for quantity in HEADLINE_FIRST if not isnan(quantity.of(priced))]
