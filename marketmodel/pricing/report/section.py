"""Does the CAPM hold?"""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from marketmodel.core.arrays import take
from marketmodel.core.notices import Fix
from marketmodel.core.text import counted, listing
from marketmodel.estimation.report import terms
from marketmodel.market.report import answers
from marketmodel.market.report.section import Section
from marketmodel.market.report.view import ResultsView
from marketmodel.market.rolling_beta import RollingBetas
from marketmodel.output.formats import percent
from marketmodel.output.printout import Printout, Warnings
from marketmodel.output.tables import Table, records
from marketmodel.pricing.analysis import ModelTest, PricingTests
from marketmodel.pricing.report import tables
from marketmodel.pricing.report import wording as pricing
from marketmodel.pricing.settings import Pricing

if TYPE_CHECKING:
    from marketmodel.market.report.workbook import MarketBook

_SHEETS = {"pricing": "Pricing", "pricing_portfolios": "Beta portfolios"}
_VISIBLE_GAP = 0.001  # A return a year.


class PricingSection(Section[PricingTests]):
    shows = PricingTests
    slots = ("answer", "alerts", "lead", "method")
    is_subject = True
    wording = pricing.WORDING
    glossary = (pricing.CAPM, pricing.GRS, terms.ALPHA, terms.BETA)

    def __init__(self, report: ResultsView) -> None:
        super().__init__(report)
        self.subject = f"Tests of the CAPM against {self.record.sample.index_name}"
        self.capm, self.sorts = self.record.models["index"], self.record.portfolios
        self.assets = counted(self.capm.assets, "beta-sorted portfolio" if self.sorts else "asset")
        self.rolling = self.job.table(Pricing).betas == "rolling"
        self.periods = self.record.sample.periods

    @property
    def crosscheck(self) -> str:
        """The worst verdict; empty if there was nothing to check."""
        checks = self.report.results.checks
        verdicts = {verdict for name in self.record.checks for verdict in checks[name].verdict}
        return next((v for v in ("fail", "ill-conditioned", "pass") if v in verdicts), "")

    def verdicts(self, test: ModelTest) -> list[str]:
        level = 1 - self.job.model.confidence
        sentences = [] if test.no_grs else [pricing.grs_answer(test, self.assets, level)]
        if test.is_capm and test.second:
            sentences.append(pricing.line_answer(test.second, self.periods.per_year, level))
        return sentences

    @property
    def opening_words(self) -> list[str]:
        return self.verdicts(self.capm) or ["The CAPM could not be tested."]

    @property
    def untested(self) -> list[list[str | Fix]]:
        return [
            [f"There {what} {pricing.model_name(test)}: ", *self.report.parts(why)]
            for test in self.record.models.values()
            for what, why in (
                ("is no GRS test of", test.no_grs),
                ("are no premia for", test.no_premia),
            )
            if why
        ]

    @property
    def spread(self) -> str:
        if not self.sorts:
            return ""
        row = self.report.tables["pricing_portfolios"].iloc[-1]
        mean, beta, alpha = row[["mean_annual", "beta", "alpha_annual"]]
        return pricing.spread_answer(mean, beta, alpha, self.sorts.spread_alpha["index"])

    @cached_property
    def answer(self) -> list[str]:
        """Every sentence, for the files."""
        verdicts = [each for test in self.record.models.values() for each in self.verdicts(test)]
        return [*verdicts, *filter(None, [self.spread]), *self.warnings]

    @property
    def warnings(self) -> list[str]:
        return [*("".join(map(str, parts)) for parts in self.untested), *self.caveats]

    @cached_property
    def caveats(self) -> list[str]:
        sample, caveats = self.record.sample, []
        if self.crosscheck == "fail":
            caveats.append("Do not use these tests. Our numbers and statsmodels' disagree.")
        if held := answers.alpha_also_holds(sample):
            caveats.append(f"The alphas also hold {held[0]}. That can make a true model fail.")
        if bare := [n for n in sample.names if self._is_unadjusted(n)]:
            caveats.append(f"Dividends are missing from {listing(bare)}, which lowers the alphas.")
        if self.record.left_out:
            caveats.append(
                f"The tests cover the stocks that share {sample.index_name} and its closing days, "
                f"which leaves out {listing(self.record.left_out)}."
            )
        return caveats

    def _is_unadjusted(self, name: str) -> bool:
        return name not in self.returns.failures and self.returns.origins[name].adjusted is False

    @cached_property
    def method(self) -> str:
        rolling, unit = self.report.results.of(RollingBetas), self.periods.unit
        before = f"the {counted(rolling.window, unit)} before (at least {rolling.minimum})"
        betas = f"betas from {before}" if self.rolling else "betas from all its periods"
        if not self.sorts:
            return f"In the second pass each asset has {betas}."
        return (
            f"Each {unit}, stocks are sorted on their betas over {before}, and weighted equally. "
            "A stock with a faulty price is held until that fault. "
            "In the second pass each portfolio has "
            + ("the mean of its members' earlier betas." if self.rolling else f"{betas}.")
        )

    @property
    def prediction(self) -> str:
        """Why the predicted premium is not the index's own."""
        second = self.capm.second
        assert second
        labels = self.periods.labels[second.periods]
        return (
            f"From {labels[0]} to {labels[-1]}. With exact betas, the CAPM would predict an "
            "intercept of 0 and the index's own excess return. These betas are estimates, which "
            "flattens the line even if the CAPM holds, and the prediction allows for that."
        )

    @property
    def caption(self) -> str:
        second, unit = self.capm.second, self.periods.unit
        assert second
        intercept, slope = second.premia.estimate
        residuals = second.asset_means - intercept - slope * second.asset_betas
        gap = np.nanmean(residuals) * self.periods.per_year
        words = (
            f"The dots are the {self.assets}. The solid line is the average of lines fitted to "
            f"them {unit} by {unit}, and the dashed one is what the CAPM predicts."
        )
        if abs(gap) < _VISIBLE_GAP:
            return words
        return (
            f"{words} The solid line passes {percent(abs(gap))} {'below' if gap > 0 else 'above'} "
            "the dots' centre because "
            f"{'the betas' if self.rolling else 'the assets with returns'} change from {unit} to "
            f"{unit}, while a dot is one average over time."
        )

    def premia(self, test: ModelTest, for_paper: bool = False) -> Table:
        assert test.second
        return tables.against_the_model(test, test.second, self.periods.per_year, for_paper)

    @property
    def portfolios(self) -> Table:
        return tables.portfolios(self.output.tables["pricing_portfolios"])

    @property
    def textbook_tables(self) -> list[Table]:
        tests = self.record.models.values()
        joint = [test for test in tests if not test.no_grs]
        errors = [
            tables.errors(test, test.second, self.periods.per_year) for test in tests if test.second
        ]
        return [tables.joint_tests(joint), *errors] if joint else errors

    def paper(self) -> list[Table]:
        parts = [self.premia(test, True) for test in self.record.models.values() if test.second]
        if self.sorts:
            parts.append(tables.portfolios(self.output.tables["pricing_portfolios"], True))
        return [*parts, *self.textbook_tables]

    def charts(self) -> dict[str, str]:
        if not (second := self.capm.second):
            return {}
        from marketmodel.pricing.report.charts import market_line

        names = tables.portfolio_names(self.sorts.groups)[:-1] if self.sorts else self.record.stocks
        title = "Beta known beforehand, on average" if self.rolling else "Beta"
        return {"pricing_line": market_line(np.array(names), second, self.periods.per_year, title)}

    def opening(self) -> Printout:
        parts: Printout = []
        for test in self.record.models.values():
            parts += [*self.verdicts(test), ""]
            parts += [self.premia(test), ""] if test.second else []
        if self.sorts:
            parts += [self.spread, "", self.portfolios, ""]
        return [*parts, Warnings(self.warnings)]

    def document(self) -> dict[str, Any]:
        rows, models = records(self.report.tables["pricing"]), {}
        for name, test in self.record.models.items():
            grs, *premia = (row for row in rows if row["model"] == name)
            second, reasons = test.second, {"grs": test.no_grs, "premia": test.no_premia}
            models[name] = {
                "assets": test.assets,
                "grs": {
                    "statistic": grs["estimate"],
                    "p": grs["p"],
                    "p_model": grs["p_model"],
                    "n": test.grs.shared.sum(),
                },
                "premia": premia,
                "n": second and second.premia.periods,
                "lags": second and second.premia.lags,
                "factor_means": second and second.factor_means,
                "line": take(vars(second.predictions), 1) if second and test.is_capm else None,
                "empty": {key: self.report.sentence(why) for key, why in reasons.items() if why},
            }
        tests = {
            "answer": self.answer,
            "method": self.method,
            "models": models,
            "portfolios": self.report.tables.get("pricing_portfolios"),
            "left_out": self.record.left_out,
            "crosscheck": self.crosscheck,
        }
        return {"pricing": tests}

    def about(self) -> list[tuple[str, str]]:
        unit = self.periods.unit
        units = f"Premia on Pricing are per {unit}. The verdicts use the p against the model."
        return [
            *(("Does the CAPM hold?", sentence) for sentence in self.answer),
            ("Pricing tests", f"{self.method} {units}"),
        ]

    def sheets(self, book: "MarketBook") -> None:
        for name, table in self.output.tables.items():
            if name in _SHEETS:
                book.table(book.sheet(_SHEETS[name]), table)


SECTION = PricingSection
