"""[valuation] and [portfolio]."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from marketmodel.config.estimators import EstimatorName
from marketmodel.config.fields import Fraction, Mistake, Rate, Settings

_WEIGHT_SLACK = 0.001  # Allows three thirds typed as 0.333.


def _gearing(value: float) -> float:
    if value > 20:
        raise ValueError(f"should be a ratio: write {value / 100:g} for {value:g}%")
    return value


class Company(Settings):
    debt_to_equity: Annotated[float, Field(ge=0), AfterValidator(_gearing)]
    tax_rate: Annotated[Fraction, Field(ge=0)]


class Valuation(Settings):
    risk_free: Rate | None = None
    equity_premium: Annotated[Rate, Field(gt=0)] | None = None
    beta: EstimatorName = "ols"
    companies: dict[str, Company] = {}
    target: Company | None = None

    @property
    def has_peers(self) -> bool:
        return bool(self.companies)

    def mistakes(self, config: Any) -> Iterator[Mistake]:
        if (self.risk_free is None) != (self.equity_premium is None):
            keys = ["valuation.risk_free", "valuation.equity_premium"]
            missing_first = keys if self.risk_free is None else keys[::-1]
            yield " ".join(missing_first), "is missing: a cost of equity needs both rates"
        if self.target and not self.has_peers:
            yield "valuation.companies", "is missing: a target is relevered from its peers"


class Portfolio(Settings):
    weights: dict[str, float] = {}

    def mistakes(self, config: Any) -> Iterator[Mistake]:
        total = sum(self.weights.values())
        if self.weights and abs(total - 1) > _WEIGHT_SLACK * 1.001:
            yield (
                "portfolio.weights",
                f"add up to {total:g}; they should be fractions that add up to 1",
            )
