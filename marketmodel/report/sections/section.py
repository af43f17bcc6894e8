"""What a section may add to each output. By default it adds nothing but its columns and tables."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from marketmodel.report.printout import Printout

if TYPE_CHECKING:
    from marketmodel.report.report import Report
    from marketmodel.report.wording.facts import Wording
    from marketmodel.report.workbook.market import MarketBook

Drawing = Callable[[], dict[str, str]]
"""Draws some charts, by name. It may be sent to the second process, so it is a `partial`."""


class Section:
    places: tuple[str, ...] = ()
    """The macros that templates/sections/<name>.html has, each for one place on the page.

    `lead` comes first, `body` before the stocks' sections, and `appendix` after them. In a stock's
    section there are `tile`, `figure` and `fold`, which are also given the stock.
    """
    wording: "Wording" = {}
    """For the codes of the analysis's own facts."""
    glance: tuple[str, ...] = ()
    """The columns that a stock's row shows when it is opened on the page, if the job has them.

    NAME_low and NAME_high, where they exist, are shown as its interval.
    """
    first_sheet = ""
    """The name of a sheet that the workbook should open on."""

    def __init__(self, name: str, report: "Report") -> None:
        self.name, self.report = name, report
        self.job, self.returns = report.results.job, report.results.returns
        self.columns = report.results.columns
        self.facts = report.results.facts(name)

    def charts(self) -> dict[str, str]:
        """They reach the templates as `report.charts`."""
        return {}

    def stock_charts(self, row: int) -> Drawing | None:
        """They reach the templates as `stock.charts`."""
        return None

    def opening(self) -> Printout:
        """For the terminal, above the table of stocks."""
        return []

    def closing(self) -> Printout:
        return []

    def conventions(self) -> dict[str, Any]:
        """Keys of results.json: under `conventions`, at the top, and in a stock's entry."""
        return {}

    def document(self) -> dict[str, Any]:
        return {}

    def stock_document(self, row: int) -> dict[str, Any]:
        return {}

    def about(self) -> list[tuple[str, str]]:
        """Lines for the workbook's About sheet."""
        return []

    def fill_first_sheet(self, book: "MarketBook", sheet: Any) -> None:
        """Called if there is a `first_sheet`."""

    def sheets(self, book: "MarketBook") -> None:
        """Add sheets after About."""

    def formulas(self, book: "MarketBook", row: int) -> Mapping[str, str]:
        """Live formulas for a stock's columns on Summary."""
        return {}
