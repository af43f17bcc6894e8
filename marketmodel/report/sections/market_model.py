"""The headline: the table of stocks, the answer in words, and the conventions."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from marketmodel.arrays import Array, take
from marketmodel.records.checks import TOLERANCE
from marketmodel.records.regression import Finding
from marketmodel.report import tables
from marketmodel.report.formats import between, fixed, level, p_is, percent, signed_percent
from marketmodel.report.regression_files import REFERENCE
from marketmodel.report.sections.section import Section
from marketmodel.report.wording import answers
from marketmodel.text import counted, listing

if TYPE_CHECKING:
    from marketmodel.analyses.factors import FactorModel
    from marketmodel.analyses.market_model import MarketModel
    from marketmodel.report.report import Stock
    from marketmodel.report.workbook.market import MarketBook

_AGAINST_ONE = {
    (Finding.ABOVE,): "Beta is above 1 for {}.",
    (Finding.BELOW,): "Beta is below 1 for {}.",
    (Finding.NOT_DISTINCT, Finding.UNSETTLED): "The data cannot tell beta from 1 for {}.",
}


class View(Section):
    facts: "MarketModel"

    @property
    def leading(self) -> "MarketModel | FactorModel":
        """The model whose alpha comes first: with factors, the one-index alpha holds their pay."""
        return self.report.results.facts("factors") or self.facts

    @cached_property
    def span(self) -> tuple[str, str]:
        labels = [sample.periods.labels for sample in self.returns.samples]
        return str(min(each[0] for each in labels)), str(max(each[-1] for each in labels))

    @property
    def window(self) -> str:
        name, indexes = answers.returns_name(self.returns.main), listing(self.returns.roles.indexes)
        return f"{name.capitalize()} against {indexes}, {self.span[0]} to {self.span[1]}"

    def overview(self, rows: Array) -> dict[str, list[str]]:
        """The columns that the terminal and the page show of each stock, under their headings."""
        report, columns, declared = self.report, self.columns, self.report.results.declared
        bounds = (columns[report.headline(f"beta_{end}")][rows].tolist() for end in ("low", "high"))
        alpha = "factor_alpha" if self.returns.roles.factors else "alpha"
        names = {"Index": "index"} if len(self.returns.roles.indexes) > 1 else {}
        return {
            "Stock": [self.returns.roles.stocks[row] for row in rows.tolist()],
            **{heading: report.shown(name, rows) for heading, name in names.items()},
            declared["beta"].label: report.shown("beta", rows),
            f"{level(self.job.model.confidence)} interval": list(map(between, *bounds)),
            declared[f"{alpha}_annual"].label: report.shown(f"{alpha}_annual", rows),
            "Alpha's p": report.shown(report.headline(f"{alpha}_p"), rows),
            declared["r2"].label: [percent(r2, 0) for r2 in columns["r2"][rows].tolist()],
            f"{self.returns.main.periods.unit.capitalize()}s": report.shown("n", rows),
        }

    def page_table(self) -> tuple[list[str], list[tuple[str, ...]]]:
        report, rows = self.report, np.flatnonzero(self.report.estimated)
        columns = self.overview(rows)
        extra = ["beta_against_one", "alpha_simple_annual"]
        if self.returns.roles.factors:
            extra[1:] = ["alpha_annual", "factor_beta"]
        elif self.returns.main.kind == "simple":
            extra.pop()
        columns |= {report.results.declared[name].label: report.shown(name, rows) for name in extra}
        if any(notes := list(map(report.section("doubts").note, rows.tolist()))):
            columns["Look at"] = notes
        return list(columns), list(zip(*columns.values(), strict=True))

    def _who(self, chosen: Array) -> str:
        names = [self.returns.roles.stocks[row] for row in np.flatnonzero(chosen)]
        return listing(names) if len(names) <= 5 else counted(len(names), "stock")

    def sentences(self) -> Iterator[str]:
        """The answer for several stocks."""
        facts, stocks, beta = self.facts, self.returns.roles.stocks, self.facts.fit.beta
        low, high = np.nanargmin(beta), np.nanargmax(beta)
        yield (
            f"Betas against {listing(self.returns.roles.indexes)} run from {fixed(beta[low])} "
            f"({stocks[low]}) to {fixed(beta[high])} ({stocks[high]}), with a median of "
            f"{fixed(facts.beta_median)}. A stock with a beta of 1 moved one for one with the "
            f"index, on average. The market accounts for {percent(facts.r2_median, 0)} of the "
            "median stock's variance."
        )
        chosen = {
            words: np.isin(facts.beta_against_one.finding, findings)
            for findings, words in _AGAINST_ONE.items()
        }
        yield " ".join(words.format(self._who(who)) for words, who in chosen.items() if who.any())

        alphas, chance = self.leading.alphas, level(1 - self.job.model.confidence)
        alpha = "alpha with factors" if self.returns.roles.factors else "alpha"
        luck = (
            f"If no stock had any alpha, chance alone would give about "
            f"{fixed(alphas.by_chance, 2 if alphas.by_chance < 1 else 0)} such results among "
            f"{counted(facts.estimated.sum(), 'stock')}."
        )
        if not alphas.differs.any():
            yield f"No {alpha} differs from 0 at the {chance} level."
            return
        kept = self._who(alphas.survives) if alphas.survives.any() else "none"
        yield (
            f"The {alpha} differs from 0 for {self._who(alphas.differs)} at the {chance} level. "
            f"{luck} A stricter test, which allows for the number of stocks tested, keeps {kept}."
        )

    def answer(self, stock: "Stock") -> list[str]:
        """The answer for one stock: its beta, its alpha and its risk."""
        row, sample, roles, facts = stock.row, stock.sample, self.returns.roles, self.facts
        one, zero = take(facts.beta_against_one, row), take(stock.equation.against_zero, 1)
        name, verdict = answers.alpha_name(sample), take(facts.alpha_against_zero, row)
        words, risks, leading = [], "its beta", verdict
        if roles.factors and not np.isnan(alpha := self.leading.fit.alpha[row]):
            risks, leading = "its beta and the factors", take(self.leading.alpha_against_zero, row)
            words = [
                answers.alpha_answer(f"Alpha with {listing(roles.factors)}", alpha, leading, sample)
            ]
            name += " against the index alone"
        words.append(answers.alpha_answer(name, stock.result["alpha"], verdict, sample))
        if sample.kind == "log":
            p = self.report.results.facts("annual").simple_alpha_p[row]
            words.append(
                f"In simple returns it is {signed_percent(stock.result['alpha_simple_annual'])} "
                f"a year{'' if np.isnan(p) else f' ({p_is(p)})'}."
            )
        adjusted = bool(self.returns.origins[stock.name].adjusted)
        words.append(answers.performance(stock.name, leading, sample, adjusted, risks))
        return [
            answers.beta_answer(stock.result, one, zero, sample),
            " ".join(filter(None, words)),
            answers.risk_answer(stock.result),
        ]

    def compared(self, check: str, row: int) -> list[tuple[str, float, float, float]]:
        results = self.report.results
        return list(
            tables.side_by_side(results.checks[check], row, lambda n: results.declared[n].label)
        )

    @property
    def risk_free(self) -> str:
        spec, sample = self.job.model.risk_free, self.returns.main
        if spec is None:
            return "None is taken off."
        periods, logs = sample.periods, ", then ln(1 + rate)" if sample.kind == "log" else ""
        if spec.series is None:
            return f"{percent(spec.rate, 2)} a year, divided by {periods.per_year}{logs}."
        how = "a return for each period"
        if spec.quote != "period_return":
            when = "before" if spec.timing == "start" else "itself"
            how = f"the last quote of the {periods.unit} {when}, divided by {periods.per_year}"
        mean = percent(self.report.results.facts("annual").risk_free_mean, 2)
        return f"{self.returns.roles.risk_free}: {how}{logs}. It averaged {mean} a year."

    def charts(self) -> dict[str, str]:
        from marketmodel.report.charts import market

        sample, columns = self.returns.main, self.columns
        shown = {name: columns[name] for name in ("beta", "mean_annual")}
        shown |= {name: columns[self.report.headline(name)] for name in ("beta_low", "beta_high")}
        table = pd.DataFrame(shown, self.returns.roles.stocks)[self.facts.estimated]
        means = self.report.results.facts("annual").index_mean
        returns = f"{'' if sample.risk_free is None else 'excess '}{sample.kind} return"
        mean = means[sample.index_name] if len(means) == 1 else None
        return market.draw(table, self.job.model.confidence, returns, mean)

    def conventions(self) -> dict[str, Any]:
        sample = self.returns.main
        return {
            "source": self.job.data.origin,
            "index": sample.index_name,
            "index_includes_dividends": sample.index_includes_dividends,
            "frequency": sample.periods.frequency,
            "periods_per_year": sample.periods.per_year,
            "first": self.span[0],
            "last": self.span[1],
            "returns": sample.kind,
            "risk_free": self.risk_free,
            "errors": self.job.model.errors,
            "confidence": self.job.model.confidence,
            "crosscheck_tolerance": TOLERANCE,
            "alpha_also_holds": answers.alpha_also_holds(sample),
            "samples": [
                {
                    "index": each.index_name,
                    "index_includes_dividends": each.index_includes_dividends,
                    "period_ends": each.periods.closing,
                    "periods_per_year": each.periods.per_year,
                    "stocks": each.names,
                }
                for each in self.returns.samples
            ],
        }

    def document(self) -> dict[str, Any]:
        facts, annual = self.facts, self.report.results.facts("annual")
        summary = {
            "estimated": facts.estimated.sum(),
            "beta_median": facts.beta_median,
            "alphas_significant": facts.alphas.differs.sum(),
            "alphas_by_chance": facts.alphas.by_chance,
            "alphas_after_fdr": facts.alphas.survives.sum(),
            "r2_median": facts.r2_median,
            "index_mean_annual": annual.index_mean[self.returns.main.index_name],
            "risk_free_mean_annual": annual.risk_free_mean,
        }
        return {"summary": summary}

    @cached_property
    def _reference(self) -> dict[str, list[Any]]:
        reference = self.report.results.checks["market_model"].reference
        return {name: reference[name].tolist() for name in REFERENCE}

    def stock_document(self, row: int) -> dict[str, Any]:
        if not self.facts.estimated[row]:
            return {}
        return {"statsmodels": {name: values[row] for name, values in self._reference.items()}}

    def about(self) -> list[tuple[str, str]]:
        sample, method = self.returns.main, self.report.results.method
        return [
            ("Data", "Sample data, from matplotlib." * (self.job.data.origin == "sample")),
            ("Returns", f"{self.window}."),
            ("Risk-free rate in the fit", self.risk_free),
            (
                "Alpha",
                f"Per {sample.periods.unit}, unless it says a year. {answers.alpha_caveat(sample)}",
            ),
            (
                "Standard errors",
                f"The page's intervals use {answers.intervals(method)}. Summary has "
                f"{answers.ERRORS[method.reported]} errors, and in its robust columns the widest "
                "of three kinds. The stocks' sheets have classical ones, as Excel's Regression "
                "tool does.",
            ),
            (
                "Live formulas",
                "On Summary: beta, alpha, alpha a year, R², Blume beta and the cost of equity; the "
                "other columns are values. On a stock's sheet: every number.",
            ),
        ]

    def formulas(self, book: "MarketBook", row: int) -> Mapping[str, str]:
        if row not in book.returns:
            return {}
        pair = "({},{})".format(*book.returns[row])
        return {
            "beta": f"SLOPE{pair}",
            "alpha": f"INTERCEPT{pair}",
            "r2": f"RSQ{pair}",
            "alpha_annual": f"{book.cell('alpha', row)}*{self.facts.per_year[row]}",
        }
