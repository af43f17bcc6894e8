"""The fund measures, each with its convention."""

from typing import Any

import numpy as np

from marketmodel.core.text import listing
from marketmodel.estimation.results import Significance
from marketmodel.market.funds import Funds
from marketmodel.market.report.section import Section
from marketmodel.market.report.view import Stock
from marketmodel.output.formats import between, level, p_is
from marketmodel.output.printout import MOST_ROWS, Printout
from marketmodel.output.tables import Field, Table

_CAPTURE = "The fund's compounded annual return over the index's, in the {unit}s when the index"
_CONVENTIONS = {
    "sharpe": "Mean excess return over its standard deviation, times √{per_year}.",
    "treynor": "{per_year} times the mean excess return, over beta.",
    "tracking_error": "The standard deviation of fund less index, times √{per_year}.",
    "information_ratio": "{per_year} times the mean of fund less index, over the tracking error.",
    "appraisal_ratio": "Alpha against the index alone over √MSE, times √{per_year}.",
    "up_capture": _CAPTURE + " rose.",
    "down_capture": _CAPTURE + " did not rise.",
    "timing_tm": "The coefficient on x², added to the fit; x is the index's excess return.",
    "timing_hm": "The coefficient on max(0, −x): beta in rises less beta in falls.",
}
_TIMING_TESTS = {"timing_tm": "Treynor-Mazuy", "timing_hm": "Henriksson-Merton"}
_TIMING = {
    Significance.ABOVE: (
        "higher when the index rose than when it fell, as with good timing or options"
    ),
    Significance.BELOW: "lower when the index rose than when it fell, the reverse of good timing",
}


class FundsSection(Section[Funds]):
    shows = Funds
    slots = ("stock_method",)
    glance = ("sharpe", "information_ratio")

    def _conventions(self, unit: str, per_year: int) -> dict[str, str]:
        return {k: words.format(unit=unit, per_year=per_year) for k, words in _CONVENTIONS.items()}

    def _evidence(self, name: str, row: int) -> str:
        if f"{name}_low" in self.columns and not np.isnan(self.columns[name][row]):
            return between(self.columns[f"{name}_low"][row], self.columns[f"{name}_high"][row])
        if name in self.record.timing and not np.isnan(p := self.record.timing[name].p[row]):
            return p_is(p)
        return ""

    def table(self, stock: Stock) -> Table:
        periods, declared = stock.sample.periods, self.report.results.declared
        conventions = self._conventions(periods.unit, periods.per_year)
        evidence = [self._evidence(name, stock.row) for name in conventions]
        return Table(
            [
                Field("Measure", [declared[name].label for name in conventions]),
                Field(
                    "Value",
                    [stock.result[name] for name in conventions],
                    [declared[name].unit for name in conventions],
                ),
                Field(f"{level(self.job.model.confidence)} interval, or test", evidence),
                Field("Convention", list(conventions.values())),
            ]
        )

    def answer(self, stock: Stock) -> str:
        adjusted = bool(self.returns.origins[stock.name].adjusted)
        comparable = bool(stock.sample.index_includes_dividends)
        sentences = [
            _mean_against(stock, "sharpe", "the risk-free rate", adjusted),
            _mean_against(stock, "information_ratio", "the index's", adjusted)
            if comparable
            else "",
        ]
        verdicts = {
            _TIMING_TESTS[k]: v.significance[stock.row] for k, v in self.record.timing.items()
        }
        timing = [
            f"By {listing(tests)}, its beta was {words}."
            for side, words in _TIMING.items()
            if (tests := [test for test, verdict in verdicts.items() if verdict == side])
        ]
        if not timing and Significance.UNTESTABLE not in verdicts.values():
            timing = ["Neither test finds market timing."]
        return " ".join(filter(None, [*sentences, *timing]))

    def caveats(self, stock: Stock) -> list[str]:
        sample, beta = stock.sample, stock.equation.fit.headline.beta
        caveats = {
            f"{sample.index_name} is not known to include dividends. Leaving them out flatters the "
            "information, appraisal and capture ratios, which then do not measure skill.": (
                not sample.index_includes_dividends
            ),
            f"{stock.name}'s returns are not known to include its payouts, and look worse without "
            "them.": not self.returns.origins[stock.name].adjusted,
            "Beta is not clearly above 0, so the Treynor ratio means little.": not beta.low > 0,
            "Capture ratios are usually quoted on months. Shorter periods compound to figures that "
            "cannot be compared with those.": sample.periods.frequency != "monthly",
        }
        return [words for words, applies in caveats.items() if applies]

    def closing(self) -> Printout:
        """For a few funds; a whole market's measures are in the files."""
        rows = np.flatnonzero(self.report.estimated)
        if len(rows) > MOST_ROWS or not self.report.shows_stocks:
            return []
        ratios = (self.report.with_interval(name, rows) for name in self.glance)
        return [Table([self.report.names(rows), *ratios], confidence=self.job.model.confidence), ""]

    def conventions(self) -> dict[str, Any]:
        periods = self.returns.main.periods
        basis = {"returns": "Simple returns, over each fund's own periods."}
        return {"fund_measures": basis | self._conventions(periods.unit, periods.per_year)}

    def about(self) -> list[tuple[str, str]]:
        declared = self.report.results.declared
        return [
            (declared[name].label if name in declared else "Fund measures", words)
            for name, words in self.conventions()["fund_measures"].items()
        ]


def _mean_against(stock: Stock, ratio: str, rival: str, adjusted: bool) -> str:
    low, high = stock.result[f"{ratio}_low"], stock.result[f"{ratio}_high"]
    if low <= 0 <= high:
        return f"The data cannot tell its mean return from {rival}."
    # Missing dividends alone could explain a shortfall.
    side = "above" if low > 0 else "below" if high < 0 and adjusted else ""
    return side and f"Its mean return was {side} {rival} by more than chance."
