"""A portfolio's beta."""

from typing import TYPE_CHECKING, Any

from marketmodel.report.formats import fixed, percent
from marketmodel.report.sections.section import Section

if TYPE_CHECKING:
    from marketmodel.analyses.portfolio import PortfolioBeta


class View(Section):
    facts: "PortfolioBeta"

    @property
    def places(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("body",) if self.job.portfolio.weights else ()

    def holdings(self) -> list[list[str]]:
        return [
            [name, percent(weight), fixed(beta), fixed(part), percent(share)]
            for name, weight, beta, part, share in self.facts.holdings.itertuples()
        ]

    def document(self) -> dict[str, Any]:
        return {"portfolio": self.facts}
