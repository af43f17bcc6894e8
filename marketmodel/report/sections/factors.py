"""The factor model's table, in each stock's section."""

from typing import TYPE_CHECKING

from marketmodel.report.printout import Printout
from marketmodel.report.sections.section import Section
from marketmodel.text import listing

if TYPE_CHECKING:
    from marketmodel.report.report import Report


class View(Section):
    places = ("fold",)

    def __init__(self, name: str, report: "Report") -> None:
        super().__init__(name, report)
        self.glance = ("factor_beta", *(f"factor_beta_{f}" for f in self.returns.roles.factors))

    def opening(self) -> Printout:
        factors = listing(self.returns.roles.factors)
        return [f"Alpha and its p allow for {factors}. Beta and R² are for the index alone.\n"]
