"""The results with every section that applies to them."""

from functools import cached_property
from typing import Any

from markupsafe import Markup

from marketmodel.features import RUN_EXTENSIONS
from marketmodel.market.report.overview import Overview
from marketmodel.market.report.section import Section, among
from marketmodel.market.report.sections.estimates import EstimatesSection
from marketmodel.market.report.sections.factors import FactorsSection
from marketmodel.market.report.sections.flags import FlagsSection
from marketmodel.market.report.sections.funds import FundsSection
from marketmodel.market.report.sections.model import ModelSection
from marketmodel.market.report.sections.rolling_beta import RollingSection
from marketmodel.market.report.sections.scoreboard import ScoreboardSection
from marketmodel.market.report.sections.sensitivity import SensitivitySection
from marketmodel.market.report.sections.sources import SourcesSection
from marketmodel.market.report.sections.worked_stocks import WorkedStocksSection
from marketmodel.market.report.view import Drawings, ResultsView, Stock
from marketmodel.market.results import Results

# In the order of the page. An analysis that only adds columns needs no section.
SECTIONS: tuple[type[Section[Any]], ...] = (
    ModelSection,
    FactorsSection,
    EstimatesSection,
    *(feature.module("report.section").SECTION for feature in RUN_EXTENSIONS),
    SensitivitySection,
    RollingSection,
    FundsSection,
    ScoreboardSection,
    WorkedStocksSection,
    FlagsSection,
    SourcesSection,
)


class Report(ResultsView):
    def __init__(self, results: Results, drawings: Drawings | None = None) -> None:
        wording = {code: words for kind in SECTIONS for code, words in kind.wording.items()}
        super().__init__(results, wording, drawings)
        self.sections = [kind(self) for kind in SECTIONS if results.has(kind.shows)]
        self.subjects = [section for section in self.sections if section.is_subject]
        self.subject = "; ".join(section.subject for section in self.subjects)
        self.shows_stocks = not self.subjects or self.job.report.detail_word not in ("auto", "none")
        self.model = among(self.sections, ModelSection)
        self.flags = among(self.sections, FlagsSection)
        self.sources = among(self.sections, SourcesSection)

    def __reduce__(self) -> tuple[object, ...]:
        return Report, (self.results, self.drawings)  # The wording is made again.

    @cached_property
    def overview(self) -> Overview:
        return Overview(self, self.sections)

    def slot(self, name: str, *stock: Stock) -> Markup:
        """What the sections put at one place on the page."""
        from marketmodel.output.html import macros

        return Markup("\n").join(
            getattr(macros(section.template()), name)(section, *stock)
            for section in self.sections
            if name in section.slots
        )
