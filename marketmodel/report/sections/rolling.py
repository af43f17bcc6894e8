"""The chart of beta over a moving window."""

from functools import partial
from typing import TYPE_CHECKING, Any

from marketmodel.report.sections.section import Drawing, Section
from marketmodel.text import counted

if TYPE_CHECKING:
    from marketmodel.analyses.rolling import RollingBetas


class View(Section):
    facts: "RollingBetas"
    places = ("figure",)
    glance = ("beta_rolling_last", "beta_rolling_min", "beta_rolling_max")

    def stock_charts(self, row: int) -> Drawing:
        from marketmodel.report.charts.stock import rolling

        window = counted(self.facts.window, self.returns.main.periods.unit)
        return partial(rolling, tuple(self.facts.paths[row]), window, self.job.model.confidence)

    def conventions(self) -> dict[str, Any]:
        return {"rolling_window": self.facts.window}
