"""The other estimators."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from marketmodel.core.columns import Unit
from marketmodel.market.estimates import Estimates
from marketmodel.market.report.section import Section
from marketmodel.market.settings import ESTIMATORS
from marketmodel.output.formats import level
from marketmodel.output.printout import MOST_ROWS, Printout
from marketmodel.output.tables import Field, Table

if TYPE_CHECKING:
    from marketmodel.market.report.workbook import MarketBook


class EstimatesSection(Section[Estimates]):
    shows = Estimates
    slots = ("stock_beta", "stock_method")
    glance = ("beta_forecast", "beta_blume", "beta_vasicek")

    @property
    def forecast_convention(self) -> str:
        return (
            "The forecast is of the OLS beta of the next 252 daily simple returns, from up to five "
            "years of the window's days. Its range is built to hold that beta "
            f"{level(self.job.model.confidence)} of the time."
        )

    def closing(self) -> Printout:
        """For a few stocks; a whole market's forecasts are in the files."""
        rows = np.flatnonzero(~np.isnan(self.columns["beta_forecast"]))
        if not (self.report.shows_stocks and 0 < len(rows) <= MOST_ROWS):
            return []
        within = f"{level(self.job.model.confidence)} range"
        forecasts = self.report.with_interval(
            "beta_forecast", rows, label="Next year's beta", interval_label=within
        )
        return [Table([self.report.names(rows), forecasts]), ""]

    def table(self, row: int) -> Table:
        estimates = self.record.by_name
        beta, low, high = np.array(
            [(e.beta[row], e.low[row], e.high[row]) for e in estimates.values()]
        ).T
        suits = [
            ESTIMATORS[name].suits
            + (f" Empty here: {why}." if (why := self.record.why_empty(name, row)) else "")
            for name in estimates
        ]
        fields = [
            Field("Estimator", [ESTIMATORS[name].label for name in estimates]),
            Field("Beta", beta, Unit.NUMBER, interval=(low, high)),
            Field("When it suits", suits),
        ]
        return Table(fields, confidence=self.job.model.confidence)

    def conventions(self) -> dict[str, Any]:
        return {"vasicek_prior": self.record.prior, "beta_forecast": self.forecast_convention}

    def about(self) -> list[tuple[str, str]]:
        made = not np.isnan(self.record.by_name["forecast"].beta).all()
        return [("Forecast beta", self.forecast_convention if made else "")]

    def stock_document(self, row: int) -> dict[str, Any]:
        if not self.report.estimated[row]:
            return {}
        reasons = {f"beta_{name}": self.record.why_empty(name, row) for name in ESTIMATORS}
        return {"empty": {column: why for column, why in reasons.items() if why}}

    def formulas(self, book: "MarketBook", row: int) -> Mapping[str, str]:
        return {"beta_blume": f"2/3*{book.cell('beta', row)}+1/3"} if row in book.returns else {}
