"""The other estimators."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from marketmodel.config.estimators import ESTIMATORS
from marketmodel.report.sections.section import Section

if TYPE_CHECKING:
    from marketmodel.analyses.estimates import Estimates
    from marketmodel.report.workbook.market import MarketBook


class View(Section):
    facts: "Estimates"
    places = ("fold",)
    estimators = ESTIMATORS
    wording = {
        code: ("", words)
        for code, words in {
            "no_daily_prices": "it needs daily prices",
            "no_vasicek": "beta has no standard error",
            "no_dimson": "too few periods follow an index return",
            "no_scholes_williams": "too few periods, or the index keeps reversing its moves",
            "no_welch": "it needs 60 daily returns in the window",
            "no_up": "the index rose in fewer than 5 {unit}s",
            "no_down": "the index fell in fewer than 5 {unit}s",
        }.items()
    }

    def why_empty(self, estimator: str, row: int) -> str:
        why = self.facts.by_name[estimator].why_empty[row]
        return self.report.sentence(why) if why else ""

    def conventions(self) -> dict[str, Any]:
        return {"vasicek_prior": self.facts.prior}

    def stock_document(self, row: int) -> dict[str, Any]:
        if not self.report.estimated[row]:
            return {}
        return {"empty": {f"beta_{n}": why for n in ESTIMATORS if (why := self.why_empty(n, row))}}

    def formulas(self, book: "MarketBook", row: int) -> Mapping[str, str]:
        return {"beta_blume": f"2/3*{book.cell('beta', row)}+1/3"} if row in book.returns else {}
