"""What a section may add to each output. By default it adds nothing but its columns and tables."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from marketmodel.data.sentences import Wording
from marketmodel.market.report.view import ResultsView
from marketmodel.market.results import Record
from marketmodel.output.printout import Printout
from marketmodel.output.tables import Table

if TYPE_CHECKING:
    from marketmodel.market.report.workbook import MarketBook

Drawing = Callable[[], dict[str, str]]
"""Draws some charts, by name. It may be sent to the second process, so it is a `partial`."""


class Section(Generic[Record]):
    shows: type[Record]
    """The class of its analysis's record. A job without one has no such section."""
    when_absent: Mapping[str, Any] = {}
    """The keys that results.json then has in its place."""
    slots: tuple[str, ...] = ()
    """The macros of its template, each for one place on the page.

    `answer` and `alerts` open the page, and `method` has folds for its end. `lead` comes before the
    stocks, and `body` and `appendix` after them. In a stock's section there are `stock_beta`,
    `stock_figure` and `stock_method`, which are also given the stock.
    """
    wording: Wording = {}
    """For the codes of the analysis's own notices."""
    glance: tuple[str, ...] = ()
    """The columns that a stock's row shows when it is opened on the page, if the job has them.

    NAME_low and NAME_high, where they exist, are shown as its interval.
    """
    is_subject = False
    """It is what the job asks, so it opens the page, the terminal and report.tex. The stocks'
    alphas, forecasts and charts are then left out, unless `detail` asks for them."""
    subject = ""
    """The report's title then, unless the config gives one."""
    first_sheet = ""
    """The name of a sheet that the workbook should open on."""

    def __init__(self, report: ResultsView) -> None:
        self.report, self.job, self.returns = report, report.job, report.returns
        self.columns = report.results.columns
        self.output = report.results.output(self.shows)
        self.record = self.output.record

    @classmethod
    def template(cls) -> str:
        """It lies beside the section's module, under the same name."""
        return cls.__module__.removeprefix("marketmodel.").replace(".", "/") + ".html"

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

    def paper(self) -> list[Table]:
        """For report.tex."""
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


Kind = TypeVar("Kind", bound=Section[Any])


def among(sections: Iterable[Section[Any]], kind: type[Kind]) -> Kind:
    """The section of a kind that every report has."""
    return next(section for section in sections if isinstance(section, kind))
