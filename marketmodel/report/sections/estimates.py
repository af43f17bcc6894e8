"""The other estimators."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from marketmodel.config.estimators import ESTIMATORS
from marketmodel.report.formats import between, fixed, level
from marketmodel.report.printout import MOST_ROWS, Printout, Rows
from marketmodel.report.sections.section import Section

if TYPE_CHECKING:
    from marketmodel.analyses.estimates import Estimates
    from marketmodel.report.workbook.market import MarketBook


class View(Section):
    facts: "Estimates"
    places = ("tile", "fold")
    glance = ("beta_forecast", "beta_blume", "beta_vasicek")
    estimators = ESTIMATORS
    wording = {
        code: ("", words)
        for code, words in {
            "no_daily_prices": "it needs daily prices",
            "no_vasicek": "beta has no standard error",
            "no_dimson": "too few periods follow an index return",
            "no_scholes_williams": "too few periods, or the index keeps reversing its moves",
            "no_welch": "it needs 60 daily returns in the window",
            "no_forecast": "it needs 60 daily returns in the window's last year",
            "no_up": "the index rose in fewer than 5 {unit}s",
            "no_down": "the index fell in fewer than 5 {unit}s",
        }.items()
    }

    def why_empty(self, estimator: str, row: int) -> str:
        why = self.facts.by_name[estimator].why_empty[row]
        return self.report.sentence(why) if why else ""

    @property
    def forecast_convention(self) -> str:
        return (
            "The forecast is of the OLS beta of the next 252 daily simple returns, from up to five "
            "years of the window's days. Its range is built to hold that beta "
            f"{level(self.job.model.confidence)} of the time."
        )

    def closing(self) -> Printout:
        """For a few stocks; a whole market's forecasts are in the files."""
        found, names = self.facts.by_name["forecast"], self.returns.roles.stocks
        rows = np.flatnonzero(~np.isnan(found.beta))
        if not 0 < len(rows) <= MOST_ROWS:
            return []
        headings = ["Stock", "Next year's beta", f"{level(self.job.model.confidence)} range"]
        cells = [
            [names[i], fixed(found.beta[i]), between(found.low[i], found.high[i])] for i in rows
        ]
        return [Rows([headings, *cells]), ""]

    def conventions(self) -> dict[str, Any]:
        return {"vasicek_prior": self.facts.prior, "beta_forecast": self.forecast_convention}

    def about(self) -> list[tuple[str, str]]:
        made = not np.isnan(self.facts.by_name["forecast"].beta).all()
        return [("Forecast beta", self.forecast_convention * made)]

    def stock_document(self, row: int) -> dict[str, Any]:
        if not self.report.estimated[row]:
            return {}
        return {"empty": {f"beta_{n}": why for n in ESTIMATORS if (why := self.why_empty(n, row))}}

    def formulas(self, book: "MarketBook", row: int) -> Mapping[str, str]:
        return {"beta_blume": f"2/3*{book.cell('beta', row)}+1/3"} if row in book.returns else {}
