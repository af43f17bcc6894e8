"""The workbook's Portfolio sheet, which recalculates when a value or a beta is changed."""

from typing import Any

import numpy as np
from xlsxwriter.utility import quote_sheetname, xl_range_abs

from marketmodel.core.columns import Unit
from marketmodel.output.live_sheet import NUMBER, RATE, LiveSheet, address, between
from marketmodel.output.workbook import MAX_COLUMNS, Book, formula, texts
from marketmodel.portfolio.analysis import LEAST_NET, PortfolioBeta
from marketmodel.portfolio.settings import CASH

MOST_RETURNS = 250_000
"""Past this many, the workbook does not hold them, and its risk figures are not live."""
_MONEY = "#,##0.00"
_ANY_AMOUNT = between(-1e18, 1e18, "Enter a number. A short position is negative.")
_A_BETA = between(-100, 100, "Enter a beta, such as 1.2.")
_HEADINGS = (
    "Value",
    "Weight",
    "Beta",
    "Hedge",
    "Share of risk",
    "Volatility a year",
    "As reported",
)
_VALUE, _WEIGHT, _BETA, _HEDGE, _SHARE, _VOLATILITY, _REPORTED, _FORECAST = range(1, 9)
_FIRST_HOLDING = 17  # The holdings come last, since there may be many.
_FIRST_RETURN = 3  # The column after the period, the index and the portfolio.
_NET, _GROSS = address(4, 1), address(5, 1)
_HAS_WEIGHTS = f"{_NET}>={LEAST_NET}*{_GROSS}"


def fill(book: Book, sheet: Any, portfolio: PortfolioBeta, per_year: int, level: str) -> None:
    p, live = portfolio, LiveSheet(book, sheet)
    is_live = p.risk and p.returns.size <= MOST_RETURNS
    returns = _Returns(book, sheet, p) if is_live and len(p.names) < MAX_COLUMNS - 3 else None
    sheet.set_column(0, 0, 38)
    sheet.set_column(1, _FORECAST, 14)
    sheet.write_string(0, 0, f"The portfolio against {p.index}", book.bold)
    live.label("Change a shaded value or beta, and the rest follows.")
    _summary(live, p, returns, per_year, level)
    live.row = _FIRST_HOLDING - 3
    live.headings("Holding", [*_HEADINGS, *([] if p.forecasts is None else ["Forecast beta"])])
    for at, name in enumerate(p.names):
        live.label(name)
        value = live.input(_VALUE, p.amounts[at], _MONEY if p.in_money else RATE, _ANY_AMOUNT)
        live.formula(_WEIGHT, _over_net(p, value), p.amounts[at] * p.per_net, RATE)
        beta = live.input(_BETA, p.betas[at], NUMBER, _A_BETA)
        live.formula(_HEDGE, f"-{value}*{beta}", -p.amounts[at] * p.betas[at], _kind(p))
        if p.risk:
            share, volatility = p.risk.shares[at], p.risk.volatilities[at]
            if returns:
                own, gains = returns.column(_FIRST_RETURN + at), returns.gains
                text = f'IFERROR({value}*COVAR({own},{gains})/VARP({gains}),"")'
                live.formula(_SHARE, text, share, RATE)
                live.formula(_VOLATILITY, f"STDEV({own})*SQRT({per_year})", volatility, RATE)
            else:
                live.value(_VOLATILITY, volatility, RATE)
        live.value(_REPORTED, p.amounts[at], _kind(p))
        if p.forecasts is not None:
            live.input(_FORECAST, p.forecasts[at], NUMBER, _A_BETA)


def _kind(p: PortfolioBeta) -> str:
    return _MONEY if p.in_money else RATE


def _over_net(p: PortfolioBeta, amount: str) -> str:
    return f'IF({_HAS_WEIGHTS},{amount}/{_NET},"")' if p.in_money else f"{amount}/{_NET}"


def _summary(
    live: LiveSheet, p: PortfolioBeta, returns: "_Returns | None", per_year: int, level: str
) -> None:
    def column(number: int, count: int = len(p.names)) -> str:
        return str(xl_range_abs(_FIRST_HOLDING, number, _FIRST_HOLDING + count - 1, number))

    values, kind = column(_VALUE), _kind(p)
    live.headings("The whole", ["Result", f"{level} interval, from", "to"])
    # Typed weights may fall a rounding short of 1, and are used as they are.
    rounding = p.net - p.amounts.sum()
    plus = f"+{rounding:.15f}" if abs(rounding) > 1e-9 and not p.in_money else ""
    live.result("Net value", f"SUM({values}){plus}", p.net, kind)
    stocks = column(_VALUE, len(p.names) - (CASH in p.names))
    live.result("Gross value, without cash", f"SUMPRODUCT(ABS({stocks}))", p.gross, kind)

    exposure = f"SUMPRODUCT({values},{column(_BETA)})"
    unchanged = (
        f"AND(SUMXMY2({values},{column(_REPORTED)})=0,"
        f"ABS({exposure}-({p.exposure.value!r}))<={1e-9 * p.gross:.3E})"
    )
    for label, text, (value, *bounds), style in (
        ("Beta", _over_net(p, exposure), p.beta, NUMBER),
        ("Hedge: the index to buy, or to sell if negative", f"-{exposure}", p.hedge, kind),
    ):
        live.label(label, bold=True)
        live.formula(1, text, value, style, bold=True)
        for at, bound in enumerate(bounds if np.isfinite(value) else (), 2):
            live.formula(at, f'IF({unchanged},{float(bound)!r},"run again")', bound, style)
    if p.forecast_hedge is not None:
        text = f"-SUMPRODUCT({values},{column(_FORECAST)})"
        live.result("Hedge by the forecast betas", text, p.forecast_hedge, kind)
    if not p.risk:
        return
    live.headings("Volatility a year", ["Of the net value", *(["In money"] if p.in_money else [])])
    parts = {"Total": p.risk.total, "From the market": p.risk.market, "Specific": p.risk.specific}
    spreads = returns.spreads if returns else (None,) * len(parts)
    for (label, value), spread in zip(parts.items(), spreads, strict=True):
        text = f"{spread}*SQRT({per_year})" if spread else f"IF({unchanged},{value!r},NA())"
        live.result(label, _over_net(p, text), value * p.per_net, RATE)
        if p.in_money:
            live.formula(2, text, value, _MONEY)


class _Returns:
    """A sheet of the shared periods' returns, with what the values would have gained in each."""

    def __init__(self, book: Book, front: Any, p: PortfolioBeta) -> None:
        self._sheet = sheet = book.sheet("Portfolio returns")
        self._periods, last = len(p.periods), _FIRST_RETURN + len(p.names) - 1
        texts(sheet, 0, 0, ["period", p.index, "Portfolio's gain", *p.names], book.bold)
        sheet.write_string(1, 0, "value", book.bold)
        sheet.set_column(0, last, 14, book.styles[Unit.RETURN])
        sheet.freeze_panes(2, 1)
        money = book.file.add_format({"num_format": _kind(p)})
        for at, value in enumerate(p.amounts):
            cell = f"{quote_sheetname(front.name)}!{address(_FIRST_HOLDING + at, _VALUE)}"
            formula(sheet, 1, _FIRST_RETURN + at, f"N({cell})", value, money)
        values = xl_range_abs(1, _FIRST_RETURN, 1, last)
        for row, (label, index, returns) in enumerate(
            zip(p.periods.tolist(), p.index_returns, p.returns.T, strict=True), 2
        ):
            sheet.write_string(row, 0, label)
            sheet.write_number(row, 1, index)
            text = f"SUMPRODUCT({values},{xl_range_abs(row, _FIRST_RETURN, row, last)})"
            formula(sheet, row, 2, text, p.amounts @ returns, money)
            sheet.write_row(row, _FIRST_RETURN, returns.tolist())
        self.gains, index = self.column(2), self.column(1)
        market = f"ABS(SLOPE({self.gains},{index}))*STDEV({index})"
        specific = f"SQRT(MAX(0,VAR({self.gains})-({market})^2))"
        self.spreads = f"STDEV({self.gains})", market, specific

    def column(self, number: int) -> str:
        span = xl_range_abs(2, number, self._periods + 1, number)
        return f"{quote_sheetname(self._sheet.name)}!{span}"
