"""Arithmetic on named figures that gives its value, and its text for a page or a spreadsheet."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

_SUM, _PRODUCT, _SINGLE = range(3)
_SPREADSHEET_SIGNS = str.maketrans({"×": "*", "−": "-", " ": None})


@dataclass(frozen=True)
class Formula:
    """Built from `named` and `constant` with Python's operators."""

    template: str
    """Such as "{beta} / (1 + {k})"."""
    content: str | int | Decimal | tuple[Callable[[Any, Any], Any], "Formula", "Formula"]
    """A name, a constant, or an operation with its operands."""
    names: tuple[str, ...] = ()
    precedence: int = _SINGLE

    def value(self, figures: Mapping[str, Any]) -> Any:
        """The figures may be floats, arrays or decimals, and so then is the value."""
        match self.content:
            case str(name):
                return figures[name]
            case (operation, left, right):
                return operation(left.value(figures), right.value(figures))
        return self.content

    def in_cells(self, cells: Mapping[str, str]) -> str:
        """As a spreadsheet's formula, given each name's cell."""
        return self.template.translate(_SPREADSHEET_SIGNS).format_map(cells)

    def __add__(self, other: "Formula") -> "Formula":
        return self._joined("+", operator.add, _SUM, other)

    def __sub__(self, other: "Formula") -> "Formula":
        return self._joined("−", operator.sub, _SUM, other)

    def __mul__(self, other: "Formula") -> "Formula":
        return self._joined("×", operator.mul, _PRODUCT, other)

    def __truediv__(self, other: "Formula") -> "Formula":
        return self._joined("/", operator.truediv, _PRODUCT, other)

    def _joined(
        self, sign: str, operation: Callable[[Any, Any], Any], precedence: int, other: "Formula"
    ) -> "Formula":
        left = f"({self.template})" if self.precedence < precedence else self.template
        right = f"({other.template})" if other.precedence <= precedence else other.template
        content = operation, self, other
        return Formula(f"{left} {sign} {right}", content, self.names + other.names, precedence)


def named(name: str) -> Formula:
    return Formula(f"{{{name}}}", name, (name,))


def constant(number: int) -> Formula:
    return Formula(str(number), number)


def square_root(number: int) -> Formula:
    return Formula(f"√{number}", Decimal(number).sqrt())
