"""The Valuation sheet: marked inputs, and formulas from the peers' betas to the WACC."""

from math import isnan
from typing import TYPE_CHECKING, Any

import numpy as np

from marketmodel.estimation.report.wording import ERRORS
from marketmodel.market.estimates import Estimates
from marketmodel.market.report.sections.model import ModelSection
from marketmodel.output.live_sheet import (
    A_RATE,
    AMOUNT,
    NUMBER,
    RATE,
    WHOLE,
    LiveSheet,
    address,
    between,
    one_of,
)
from marketmodel.output.workbook import Book
from marketmodel.valuation import chain
from marketmodel.valuation.report.quantities import Quantity, reached
from marketmodel.valuation.report.steps import METHODS, in_words
from marketmodel.valuation.settings import DEBT_BETAS, LARGEST_RATIO, PREMIA, Company

if TYPE_CHECKING:
    from marketmodel.market.report.workbook import MarketBook
    from marketmodel.valuation.group import Peer, PeerGroup
    from marketmodel.valuation.report.memo import Memo


_COSTS = ("cost_of_equity", "cost_of_equity_low", "cost_of_equity_high")
_WITH_BOUNDS = ("Value", "Lower bound", "Upper bound")
_MOST_LISTED = 200
_INPUTS = {
    "market_cap": (AMOUNT, between(1e-9, 1e20, "Enter an amount above 0.")),
    "debt": (AMOUNT, between(-1e20, 1e20, "Enter an amount; below 0 is net cash.")),
    "cash": (AMOUNT, between(0, 1e20, "Enter an amount of 0 or more.")),
    "gearing": (RATE, between(-100, 0.995, "Enter debt / (debt + equity), such as 25%.")),
    "ratio": (
        NUMBER,
        between(
            -0.9999, LARGEST_RATIO, "Enter debt over equity as a ratio above -1, such as 0.35."
        ),
    ),
    "tax_rate": (RATE, between(0, 0.9999, "Enter a tax rate from 0% to below 100%.")),
    "debt_beta": (NUMBER, between(*DEBT_BETAS, "Most debt has a beta of 0 to 0.4.")),
    "use": (WHOLE, one_of(1, 0)),
    "confidence": (RATE, between(0.5, 0.9999, "Enter a level such as 95%.")),
    "method": ("General", one_of(*METHODS.values())),
}
"""Each input's number format and what it accepts. Any other input is a rate."""
_COLUMNS = {
    "use": "Use (1 or 0)",
    "beta": "Beta",
    "market_cap": "Market cap",
    "debt": "Debt",
    "cash": "Cash",
    "gearing": "Gearing",
    "ratio": "D/E",
    "mean_ratio": "Mean D/E",
    "tax_rate": "Tax rate",
    "debt_beta": "Debt beta",
    "k": "k",
    "cash_share": "Cash share",
    "unlevered": "Unlevered beta",
    "used": "In the mean",
    "weight": "Weight of its beta",
    "without": "Mean without it",
}


def _kind(quantity: Quantity) -> str:
    return RATE if quantity.is_rate else NUMBER


class ValuationSheet:
    def __init__(self, book: "MarketBook", sheet: Any, view: "Memo") -> None:
        self.book, self.view, self.cells = book, view, LiveSheet(book, sheet)
        self.inputs: dict[str, str] = {}
        """The cells of the inputs, under their names in the steps."""
        self._unlevered: dict[int, str] = {}

    def fill(self) -> None:
        view, cells, sheet = self.view, self.cells, self.cells.sheet
        sheet.set_column(0, 0, 36)
        sheet.set_column(1, 16, 12.5)
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.write_string(0, 0, view.report.title, self.book.bold)
        cells.label(f"{ModelSection(view.report).window}.")
        cells.label("Shaded cells are inputs: change one, and the formulas follow.")
        peers = PeersBlocks(cells, self.book, view, self.inputs) if view.has_peers else None
        if peers:
            peers.leave_room()
        if cautions := [*view.warnings(), *map(view.report.sentence, view.cautions)]:
            cells.headings("Cautions, as of the run")
        for text in cautions:
            cells.label(text)
        cells.headings("Inputs", [""])
        settings = view.settings
        for name, label, rate in (
            ("risk_free", "Risk-free rate", settings.risk_free),
            ("equity_premium", "Equity premium", settings.equity_premium),
        ):
            if rate is not None:
                cells.label(label)
                self.inputs[name] = cells.input(1, rate, RATE, A_RATE)
                cells.remark(2, f"In {settings.currency}" if settings.currency else "")
        if peers:
            self._unlevered = peers.fill()
        else:
            self._stocks()

    def _stocks(self) -> None:
        view, cells = self.view, self.cells
        rows = np.flatnonzero(~np.isnan(view.columns["cost_of_equity"])).tolist()
        headings = [f"{view.estimator} beta", "Cost of equity", "Lower bound", "Upper bound"]
        cells.label(view.left_out_of_costs)
        cells.headings("Stock", headings)
        for row in rows[:_MOST_LISTED]:
            cells.label(view.returns.roles.stocks[row])
            for at, name in enumerate((view.column, *_COSTS), 1):
                kind = RATE if name in _COSTS else NUMBER
                cells.formula(at, self.book.cell(name, row), view.columns[name][row], kind)
        if len(rows) > _MOST_LISTED:
            cells.label("The other stocks are on Summary.")

    def summary_formulas(self, row: int) -> dict[str, str]:
        """The bounds keep their distance from beta, so no edit can leave a cost outside them."""
        view, here, formulas = self.view, f"{self.cells.sheet.name}!", {}
        if row in self._unlevered:
            formulas["beta_unlevered"] = here + self._unlevered[row]
        if isnan(view.columns["cost_of_equity"][row]):
            return formulas
        chosen = view.report.results.of(Estimates).by_name[view.settings.beta]
        rates = {name: here + self.inputs[name] for name in ("risk_free", "equity_premium")}
        cell = self.book.cell(view.column, row)
        formulas["cost_of_equity"] = chain.CAPM.in_cells(rates | {"beta": cell})
        for name, bound in zip(_COSTS[1:], (chosen.low, chosen.high), strict=True):
            if not isnan(distance := bound[row] - chosen.beta[row]):
                formulas[name] = chain.CAPM.in_cells(rates | {"beta": f"({cell}{distance:+.16G})"})
        return formulas


class PeersBlocks:
    def __init__(
        self, cells: LiveSheet, book: "MarketBook", view: "Memo", inputs: dict[str, str]
    ) -> None:
        self.cells, self.book, self.view, self.inputs = cells, book, view, inputs
        self.group, self.settings = view.group, view.settings
        self.reached = sorted(reached(self.group.mean))
        rows = [row for peer in self.group.peers for row in peer.structure.rows]
        needed = {
            "gearing": any(row.from_gearing for row in rows),
            "mean_ratio": len(rows) > len(self.group.peers),
        }
        self._at = {n: at for at, n in enumerate((n for n in _COLUMNS if needed.get(n, True)), 1)}

    def leave_room(self) -> None:
        """For the answer, which comes first and is written last."""
        self._top = self.cells.row
        self.cells.row += len(self.reached) + 2

    def fill(self) -> dict[int, str]:
        """Returns the cell of each peer's unlevered beta, by its row in the results."""
        cells, group = self.cells, self.group
        self._inputs()
        earlier = self._earlier_rows() if "mean_ratio" in self._at else {}
        cells.headings("Peer", [_COLUMNS[name] for name in self._at])
        self._first, self._last = cells.row + 1, cells.row + len(group.peers)
        unlevered = {peer.row: self._peer(peer, earlier.get(peer.name)) for peer in group.peers}
        if earlier:
            cells.label("Mean D/E is over the peer's earlier rows and this, its latest; k uses it.")
        cells.label(f"k = {in_words(chain.LEVERAGE['hamada'])}, or D/E for Harris-Pringle")
        cells.label(f"Unlevered beta = {in_words(chain.unlevering())}")
        known = self._chain(*self._mean())
        self._grid(*(each.get("beta", "") for each in known))
        cells.row = self._top
        cells.headings(f"Result at {group.window.last}", _WITH_BOUNDS)
        for quantity in reversed(self.reached):
            cells.label(quantity.label, bold=True)
            for at, priced in enumerate((group.mean, group.low, group.high)):
                cell = known[at][chain.PRICED_NAMES[quantity.position]]
                cells.formula(at + 1, cell, quantity.of(priced), _kind(quantity), bold=not at)
            cells.remark(4, self.view.basis(quantity))
        return unlevered

    def _inputs(self) -> None:
        cells, settings, target = self.cells, self.settings, self.settings.target
        labels = {key: key.replace("_", " ").capitalize() for key in PREMIA if self.view.priced}
        labels |= {
            "rates_inflation": f"Inflation, {settings.currency}",
            "target_inflation": f"Inflation, {settings.target_currency}",
            "cost_of_debt": "Cost of debt, before tax",
        }
        ratio_step = chain.ratio_step(target) if target else None
        for name in ("market_cap", "debt", "gearing"):
            if ratio_step and name in ratio_step.names:
                labels[name] = f"Target's {name.replace('_', ' ')}"
        labels |= {
            "ratio": "Target's D/E",
            "tax_rate": "Target's tax rate",
            "debt_beta": "Target's debt beta",
            "confidence": "Confidence",
            "method": "Unlevering",
        }
        values: dict[str, Any] = self.group.chain.inputs | {
            "confidence": self.view.job.model.confidence,
            "method": METHODS[settings.unlevering],
        }
        for name in filter(values.__contains__, labels):
            cells.label(labels[name])
            if name == "ratio" and ratio_step:
                cell = cells.formula(1, ratio_step.in_cells(self.inputs), values[name], NUMBER)
            else:
                cell = cells.input(1, values[name], *_INPUTS.get(name, (RATE, A_RATE)))
            self.inputs[name] = cell

    def _k(self, cells: dict[str, str]) -> str:
        hamada, other = (step.in_cells(cells) for step in chain.LEVERAGE.values())
        return f'IF({self.inputs["method"]}="{METHODS["hamada"]}",{hamada},{other})'

    def _column(self, name: str) -> str:
        return f"{address(self._first, self._at[name])}:{address(self._last, self._at[name])}"

    def _input(self, name: str, value: float | None) -> str:
        """In the current row of the peers' columns."""
        return self.cells.input(self._at[name], value, *_INPUTS[name])

    def _ratio(self, row: Company) -> None:
        """A row's D/E, and the inputs that it comes from."""
        typed = {}
        if row.market_cap is not None:
            typed["market_cap"] = self._input("market_cap", row.market_cap)
        if row.from_amounts:
            typed["debt"] = self._input("debt", row.debt)
        if row.from_gearing:
            typed["gearing"] = self._input("gearing", row.gearing)
        if step := chain.ratio_step(row):
            self.cells.formula(self._at["ratio"], step.in_cells(typed), row.ratio, NUMBER)
        else:
            self._input("ratio", row.ratio)

    def _earlier_rows(self) -> dict[str, str]:
        """Returns, by peer, the cells of its D/E on the dates before its latest."""
        cells, column, ranges = self.cells, self._at["ratio"], {}
        shown = ("market_cap", "debt", "gearing", "ratio")
        headings = [_COLUMNS[name] if name in shown else "" for name in self._at]
        cells.headings("Earlier rows in each beta's window", headings[:column])
        for peer in self.group.peers:
            top = cells.row + 1
            for row in peer.structure.rows[:-1]:
                cells.label(f"{peer.name}, {row.date}")
                self._ratio(row)
            if cells.row >= top:
                ranges[peer.name] = f"{address(top, column)}:{address(cells.row, column)}"
        return ranges

    def _peer(self, peer: "Peer", earlier: str | None) -> str:
        cells, latest = self.cells, peer.structure.latest
        cells.label(f"{peer.name}, {latest.date}" if latest.date else peer.name)
        own = {name: address(cells.row, column) for name, column in self._at.items()}

        def formula(name: str, text: str, value: float, kind: str = NUMBER, **look: bool) -> str:
            return cells.formula(self._at[name], text.format_map(own), value, kind, **look)

        self._input("use", 1)
        formula("beta", self.book.cell(self.view.column, peer.row), peer.beta, marked=True)
        self._ratio(latest)
        if latest.market_cap is not None:
            self._input("cash", latest.cash)
        ratio = own["ratio"]
        if "mean_ratio" in own:
            mean = f"AVERAGE({earlier},{ratio})" if earlier else ratio
            ratio = formula("mean_ratio", mean, peer.structure.ratio)
        self._input("tax_rate", latest.tax_rate)
        self._input("debt_beta", latest.debt_beta)
        formula("k", self._k(own | {"ratio": ratio}), peer.k)
        share = "IF({cash}=0,0,{cash}/{market_cap}/(1+{ratio}))"
        formula("cash_share", share, latest.cash_share, RATE)
        formula("unlevered", chain.unlevering().in_cells(own), peer.unlevered)
        formula("used", 'IF({use}=1,{unlevered},"")', peer.unlevered)
        used, count = self._column("used"), f"SUM({self._column('use')})"
        weight = chain.unlevering(debt_beta=False).in_cells(own | {"beta": "1"})
        formula("weight", f"IF({own['use']}=1,{weight}/{count},0)", peer.weight)
        others = f"{count}-{own['use']}"
        without = f'IF({others}>0,(SUM({used})-SUM({own["used"]}))/({others}),"")'
        formula("without", without, peer.without.beta_unlevered)
        return own["unlevered"]

    def _mean(self) -> tuple[str, str]:
        cells, group, used = self.cells, self.group, self._column("used")
        alpha, line = f"1-{self.inputs['confidence']}", cells.result
        cells.headings("The peer group", [""])
        n = line("Peers", f"COUNT({used})", len(group.peers), WHOLE)
        mean = line("Mean unlevered beta", f"AVERAGE({used})", group.mean.beta_unlevered)
        line("Median unlevered beta", f"MEDIAN({used})", group.median.beta_unlevered)
        sd = line("Standard deviation", f'IF({n}>1,STDEV({used}),"")', group.sd)
        text = f'IF({n}>1,TINV({alpha},{n}-1)*{sd}/SQRT({n}),"")'
        spread = line("Margin from the peers' spread", text, group.spread.margin)
        cells.label("Standard error of the mean")
        if group.covariances:
            text = standard_error(
                self.book, group, cells.sheet.name, self._first, self._at["weight"]
            )
            se = cells.formula(1, text, group.own.se, NUMBER)
            cells.remark(2, "From the peers' weights and the sheet Beta covariances.")
        else:
            se = cells.value(1, group.own.se, NUMBER)
            cells.remark(2, "With this many peers it is a value, and does not follow the inputs.")
        text = f"TINV({alpha},{group.own.df:.0f})*{se}"
        own = line("Margin from the betas' errors", text, group.own.margin)
        return mean, line("The wider margin", f"MAX({spread},{own})", group.margin)

    def _chain(self, mean: str, margin: str) -> list[dict[str, str]]:
        """The cells of the inputs and the results by name: at the mean, and at each bound."""
        cells, group, inputs = self.cells, self.group, dict(self.inputs)
        if self.settings.target:
            inputs["k"] = cells.result("Target's k", self._k(inputs), group.chain.inputs["k"])
        cells.headings("Step by step", _WITH_BOUNDS)
        ends = (group.mean, group.low, group.high)
        values = [group.chain.values(unlevered=end.beta_unlevered) for end in ends]
        known = [dict(inputs) for _ in ends]
        rows = {chain.PRICED_NAMES[q.position]: (q.label, _kind(q)) for q in self.reached}
        rows["unconverted"] = f"Cost of equity in {self.settings.currency}", RATE

        def write(name: str, texts: list[str], remark: str) -> None:
            label, kind = rows[name]
            cells.label(label)
            for at, text in enumerate(texts):
                known[at][name] = cells.formula(at + 1, text, values[at][name], kind)
            cells.remark(4, remark)

        around = [mean, f"{mean}-{margin}", f"{mean}+{margin}"]
        write("unlevered", around, "the mean, less and plus the wider margin")
        for name, step in group.chain.steps.items():
            write(name, list(map(step.in_cells, known)), in_words(step))
        return known

    def _grid(self, value: str, low: str, high: str) -> None:
        """Given the cells of the relevered beta and its bounds."""
        cells, study = self.cells, self.view.record.study
        if not (study and (grid := study.grid)):
            return
        title = f"{self.view.headline.label} against beta and the premium"
        cells.headings(title, ["Beta", *[""] * len(grid.premiums)])
        cells.label("Equity premium")
        premiums = [
            cells.formula(at, f"{self.inputs['equity_premium']}{step:+g}", premium, RATE, bold=True)
            for at, (step, premium) in enumerate(zip(grid.steps, grid.premiums, strict=True), 2)
        ]
        betas = {
            "Lower bound": low,
            "Halfway down": f"({low}+{value})/2",
            "Relevered beta": value,
            "Halfway up": f"({value}+{high})/2",
            "Upper bound": high,
        }
        for (label, text), beta, costs in zip(betas.items(), grid.betas, grid.costs, strict=True):
            cells.label(label)
            cell = cells.formula(1, text, beta, NUMBER, bold=True)
            for at, (premium, cost) in enumerate(zip(premiums, costs, strict=True), 2):
                # With no cells for the steps between, each one's text goes into the next.
                texts = self.inputs | {"beta": cell, "equity_premium": premium}
                for name, step in self.group.chain.steps.items():
                    if name not in texts:
                        texts[name] = step.in_cells(texts)
                cells.formula(at, texts.get("wacc", texts["cost_of_equity"]), cost, RATE)


def standard_error(book: Book, group: "PeerGroup", home: str, first_row: int, column: int) -> str:
    """Write the sheet, and return √(w′Σw) for the widest kind of error, as a formula on `home`.

    The weights run down one of its columns.
    """
    cells = LiveSheet(book, book.sheet("Beta covariances"))
    names = [peer.name for peer in group.peers]
    cells.sheet.set_column(0, 0, 28)
    cells.sheet.set_column(1, len(names), 12)
    cells.sheet.write_string(0, 0, "Covariances of the peers' betas", book.bold)
    cells.headings("", names)
    cells.label("Weight of its beta")
    for at, peer in enumerate(group.peers):
        cells.formula(at + 1, f"{home}!{address(first_row + at, column)}", peer.weight, NUMBER)

    def block(top: int) -> str:
        return f"'{cells.sheet.name}'!{address(top, 1)}:{address(cells.row, len(names))}"

    across, variances = block(cells.row), []
    down = f"{address(first_row, column)}:{address(first_row + len(names) - 1, column)}"
    for kind, matrix in group.covariances.items():
        cells.headings(f"With {ERRORS[kind]} errors", names)
        top = cells.row + 1
        for name, values in zip(names, matrix.tolist(), strict=True):
            cells.label(name)
            for at, value in enumerate(values, 1):
                cells.value(at, value, "0.000000")
        variances.append(f"SUMPRODUCT({block(top)}*{across}*{down})")
    return f"SQRT(MAX({','.join(variances)}))"
