"""Figures as the memo prints them: with the digits that a calculator needs to give each result."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from math import isfinite
from typing import NamedTuple

from marketmodel.output.formats import EMPTY
from marketmodel.valuation.formula import Formula

BETA_DECIMALS, RATE_DECIMALS = 4, 2
_MOST_EXTRA_DECIMALS, _INPUT_DECIMALS = 8, 10
_FAR_OFF = 1e9


class Figure(NamedTuple):
    value: float
    is_rate: bool = False
    is_input: bool = False
    """An input is shown as it was given, and anything else is rounded."""

    def rounded(self, extra: int = 0) -> Decimal:
        """The value as it is shown: rounded half up, as a calculator and a spreadsheet do."""
        decimals = _INPUT_DECIMALS if self.is_input else self._least_decimals + extra
        return _half_up(Decimal(f"{self.value:.13g}"), decimals + 2 * self.is_rate)

    def text(self, extra: int = 0) -> str:
        """Extra decimals drop their zeros."""
        if not isfinite(self.value):
            return EMPTY
        number = self.rounded(extra).scaleb(2 * self.is_rate).normalize()
        decimals = max(self._least_decimals, -int(number.as_tuple().exponent))
        return f"{number:z,.{decimals}f}".replace("-", "−") + "%" * self.is_rate

    def as_term(self, extra: int) -> str:
        """In a sum, a negative number goes in brackets."""
        is_negative = isfinite(self.value) and self.rounded(extra) < 0
        return f"({self.text(extra)})" if is_negative else self.text(extra)

    @property
    def _least_decimals(self) -> int:
        return 0 if self.is_input else RATE_DECIMALS if self.is_rate else BETA_DECIMALS


def _half_up(number: Decimal, decimals: int) -> Decimal:
    return number.scaleb(decimals).to_integral_value(ROUND_HALF_UP).scaleb(-decimals)


def input_number(value: float) -> Figure:
    return Figure(value, is_input=True)


def input_rate(value: float) -> Figure:
    return Figure(value, is_rate=True, is_input=True)


def rate(value: float) -> Figure:
    return Figure(value, is_rate=True)


class Calculation(NamedTuple):
    step: Formula
    figures: Mapping[str, Figure]  # By the step's names; any others are passed over.
    result: Figure


class Digits:
    """Each figure's digits, the same in every step, so that a calculator gives each result.

    The calculations come in order, and are settled from the last: a figure that needs another
    digit there must then be the exact result of its own step.
    """

    def __init__(self, calculations: Sequence[Calculation]) -> None:
        self._extra: Counter[Figure] = Counter()
        while any([self._sharpen(each) for each in reversed(calculations)]):  # noqa: C419
            pass

    def text(self, figure: Figure) -> str:
        return figure.text(self._extra[figure])

    def numbers(self, calculation: Calculation) -> str:
        step, figures, _ = calculation
        terms = {name: figures[name].as_term(self._extra[figures[name]]) for name in step.names}
        return step.template.format_map(terms)

    def _sharpen(self, calculation: Calculation) -> bool:
        """Add digits to the figures that need them most. Returns whether any did."""
        step, figures, result = calculation
        used = {name: figure for name, figure in figures.items() if name in step.names}
        if not all(isfinite(figure.value) for figure in (result, *used.values())):
            return False

        def value(exact: Figure | None = None) -> float:
            extra = {
                f: _MOST_EXTRA_DECIMALS if f == exact else self._extra[f] for f in used.values()
            }
            try:
                return float(step.value({name: f.rounded(extra[f]) for name, f in used.items()}))
            except ArithmeticError:  # A divisor was rounded to 0.
                return _FAR_OFF

        changed = False
        while (shown := result._replace(value=value())).text(self._extra[result]) != self.text(
            result
        ):
            rough = [f for f in used.values() if self.text(f) != f.text(_MOST_EXTRA_DECIMALS)]
            if not rough:
                break
            self._extra[max(rough, key=lambda f: abs(value(f) - shown.value))] += 1
            changed = True
        return changed
