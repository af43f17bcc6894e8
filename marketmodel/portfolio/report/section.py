"""A portfolio on the page, in the terminal, in the workbook and in results.json."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from marketmodel.core.arrays import divide
from marketmodel.core.columns import Column, Unit
from marketmodel.core.text import counted, listing
from marketmodel.estimation.report import terms
from marketmodel.market.report.section import Section
from marketmodel.market.report.view import ResultsView
from marketmodel.output.formats import level
from marketmodel.output.printout import Printout, Warnings
from marketmodel.output.tables import Field, Table
from marketmodel.portfolio import analysis
from marketmodel.portfolio.analysis import PortfolioBeta
from marketmodel.portfolio.report import wording
from marketmodel.portfolio.settings import CASH, Portfolio

if TYPE_CHECKING:
    from marketmodel.market.report.workbook import MarketBook

_LONG_LIST = 20  # Holdings. With more, the largest come first and the page can search them.


class PortfolioSection(Section[PortfolioBeta]):
    shows = PortfolioBeta
    when_absent = {"portfolio": None}
    slots = ("answer", "alerts", "lead", "method")
    is_subject = True
    first_sheet = "Portfolio"
    glossary = (terms.BETA, terms.VOLATILITY, wording.HEDGE, wording.SPECIFIC, wording.GROSS)

    def __init__(self, report: ResultsView) -> None:
        super().__init__(report)
        holdings = counted(sum(name != CASH for name in self.record.names), "holding")
        self.subject = f"A portfolio of {holdings} against {self.record.index}"

    @property
    def answer(self) -> list[str]:
        return wording.answer(self.record, self.job.model.confidence)

    @property
    def risk(self) -> str:
        unit = self.returns.main.periods.unit
        return wording.risk(self.record, unit, self.job.model.min_observations)

    @property
    def method(self) -> list[str]:
        sentences = wording.method(self.record, self.returns.main.periods.unit)
        pairs = (self.returns.on_one_index or self.returns).roles.exchange_rates
        if self.record.with_own_index:
            sentences.append(
                "Betas against different indexes cannot be added, so every holding is measured "
                f"against {self.record.index} here. Among the stocks' own results, another index "
                f"is used for {listing(self.record.with_own_index, 30)}."
            )
        if named := [f"{stock} by {pairs[stock]}" for stock in self.record.names if stock in pairs]:
            sentences.append(f"Converted into the index's currency: {listing(named, 30)}.")
        return sentences

    @cached_property
    def cautions(self) -> list[str]:
        portfolio = self.record
        cautions = [*self.job.table(Portfolio).positions.cautions]
        if (self.report.results.checks["portfolio"].verdict == "fail").any():
            cautions.append("Do not use the portfolio's figures. Ours and statsmodels' disagree.")
        if portfolio.ended:
            cautions.append(wording.ended(portfolio))
        if portfolio.assumed:
            cautions.append(wording.assumed(portfolio))
        cautions += [
            f"{name} has no beta against {portfolio.index}. {self.report.sentence(why)}"
            for name, why in portfolio.assumed.items()
            if name not in self.returns.failures  # Those are explained with the stocks.
        ]
        return [*cautions, *self._currency_cautions()]

    def _currency_cautions(self) -> list[str]:
        """About the holdings that were fitted again, against the one index."""
        if (returns := self.returns.on_one_index) is None:
            return []
        pairs, origins = set(returns.roles.exchange_rates.values()), returns.origins
        flags = [*returns.flags, *(odd.notice for s in returns.samples for odd in s.odd_prices)]
        cautions = [self.report.sentence(flag) for flag in flags if flag.series in pairs]
        unknown = [
            name
            for name in self.record.with_own_index
            if name in origins
            and not (origins[name].currency and origins[self.record.index].currency)
        ]
        if unknown and self.job.data.convert_currency:
            cautions.append(
                f"The returns of {listing(unknown)} are not converted, because their currency or "
                f"that of {self.record.index} is not stated. If they differ, set currency in each "
                "file's entry."
            )
        return cautions

    @cached_property
    def table(self) -> Table:
        p, columns = self.record, self.output.tables["portfolio"]
        count, flags = len(p.names), self.report.results.flags
        is_long = count > _LONG_LIST
        order = np.argsort(-abs(p.amounts), kind="stable") if is_long else np.arange(count + 1)
        money: dict[str, Any] = {"unit": Unit.NUMBER, "decimals": wording.decimals(p)}
        weighted, has_risk = p.has_weights, p.risk is not None

        def field(column: Column, **look: Any) -> Field:
            return Field.of(column, columns[column][order], **look)

        # The key figure comes first: the weight, or else the value.
        optional = [
            (weighted, field(analysis.WEIGHT, term=wording.WEIGHT)),
            (not weighted, field(analysis.VALUE, **money)),
            (has_risk, field(analysis.RISK_SHARE, term=wording.RISK_SHARE)),
            (True, field(analysis.BETA, term=terms.BETA)),
            (has_risk, field(analysis.VOLATILITY, label="Volatility", term=terms.VOLATILITY)),
            (weighted and p.in_money, field(analysis.VALUE, **money)),
            (p.in_money, field(analysis.HEDGE, term=wording.HEDGE, **money)),
        ]
        names = np.array([*p.names, "Portfolio"], object)[order]
        remarks = [
            "beta assumed"
            if name in p.assumed
            else "; ".join(map(self.report.label, flags.get(name, ())))
            for name in names
        ]
        return Table(
            [Field("Holding", names), *(each for is_shown, each in optional if is_shown)],
            row_noun="holding" if is_long else "",
            status=[
                "total" if row == count else "flagged" if remark else "ok"
                for row, remark in zip(order, remarks, strict=True)
            ],
            remarks=remarks,
        )

    def charts(self) -> dict[str, str]:
        p = self.record
        if p.risk is None or len(p.names) < 2 or np.isnan(p.risk.shares).any():
            return {}
        from marketmodel.portfolio.report.charts import weight_against_risk

        whole, title = (p.net, "Weight") if p.has_weights else (p.gross, "Share of the gross value")
        return {"portfolio": weight_against_risk(p.names, p.amounts / whole, p.risk.shares, title)}

    def opening(self) -> Printout:
        return [*self.answer, self.risk, "", self.table, "", Warnings(self.cautions)]

    def paper(self) -> list[Table]:
        notes = [*self.answer, self.risk, *self.cautions]
        return [Table(self.table.fields, f"The portfolio against {self.record.index}", notes)]

    def document(self) -> dict[str, Any]:
        p, rows = self.record, self.report.tables["portfolio"].iloc[:-1]
        exposures = p.amounts * p.betas
        holdings = rows.dropna(axis=1, how="all").assign(
            weight=rows["weight"],
            contribution=exposures * p.per_net,
            share=divide(exposures, p.exposure.value),
        )
        volatility = p.risk and {
            name: getattr(p.risk, name) for name in ("total", "market", "specific")
        }
        portfolio = {
            "answer": [*self.answer, self.risk],
            "beta": p.beta,
            "se": p.exposure_se * p.per_net,
            "holdings": holdings,
            "missing": list(p.assumed),
            "index": p.index,
            "remeasured": p.with_own_index,
            "in_money": p.in_money,
            "net": p.net,
            "gross": p.gross,
            "exposure": p.exposure,
            "hedge": p.hedge.value,
            "hedge_forecast": p.forecast_hedge,
            "volatility": volatility and {name: v * p.per_net for name, v in volatility.items()},
            "volatility_value": volatility,
            "n": len(p.periods),
            "cautions": self.cautions,
            "crosscheck": self.report.results.checks["portfolio"].verdict[0],
        }
        return {"portfolio": portfolio}

    def about(self) -> list[tuple[str, str]]:
        return [("Portfolio", sentence) for sentence in (*self.cautions, *self.method)]

    def fill_first_sheet(self, book: "MarketBook", sheet: Any) -> None:
        from marketmodel.portfolio.report.sheet import fill

        per_year = self.returns.main.periods.per_year
        fill(book, sheet, self.record, per_year, level(self.job.model.confidence))


SECTION = PortfolioSection
