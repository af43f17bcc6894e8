"""Each step of a valuation is written once, and shown in words, in numbers or as a formula."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from decimal import ROUND_HALF_UP, Decimal, localcontext
from math import isfinite, sqrt
from typing import NamedTuple

from marketmodel.report.formats import EMPTY

LEVERAGE = {"hamada": "(1 − {tax}) × {ratio}", "harris_pringle": "{ratio}"}
BETA_PLACES, RATE_PLACES = 4, 2
_MOST_EXTRA_PLACES, _INPUT_PLACES = 8, 10
_OPERATIONS: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_KEYS = str.maketrans({"×": "*", "−": "-"})


def unlevering(debt_beta: bool = True, cash: bool = True) -> str:
    """Each of these leaves out the terms that a valuation does not use."""
    top = "({beta} + {debt_beta} × {k})" if debt_beta else "{beta}"
    return top + " / (1 + {k})" + " / (1 − {cash})" * cash


def relevering(debt_beta: bool = True) -> str:
    if debt_beta:
        return "{unlevered} + ({unlevered} − {debt_beta}) × {k}"
    return "{unlevered} × (1 + {k})"


def cost_of_equity(size: bool = True, country: bool = True) -> str:
    return "{risk_free} + {beta} × {premium}" + " + {size}" * size + " + {country}" * country


WACC = "({equity} + {ratio} × {cost_of_debt} × (1 − {tax})) / (1 + {ratio})"
_WORDS = {
    "tax": "tax rate",
    "ratio": "D/E",
    "beta": "beta",
    "debt_beta": "debt beta",
    "k": "k",
    "cash": "cash share",
    "unlevered": "unlevered beta",
    "risk_free": "risk-free rate",
    "premium": "equity premium",
    "size": "size premium",
    "country": "country premium",
    "equity": "cost of equity",
    "cost_of_debt": "cost of debt",
}


class Figure(NamedTuple):
    value: float
    is_rate: bool = False
    is_input: bool = False
    """An input is shown as it was given, and anything else is rounded."""

    def text(self, extra: int = 0) -> str:
        """Rounded half up, as a calculator and a spreadsheet do. Extra places drop their zeros."""
        if not isfinite(self.value):
            return EMPTY
        least = 0 if self.is_input else RATE_PLACES if self.is_rate else BETA_PLACES
        places = _INPUT_PLACES if self.is_input else least + extra
        number = Decimal(f"{self.value:.13g}").scaleb(2 * self.is_rate)
        with localcontext(rounding=ROUND_HALF_UP):
            whole, decimals = f"{number:z,.{places}f}".replace("-", "−").split(".")
        decimals = decimals.rstrip("0").ljust(least, "0")
        return f"{whole}.{decimals}".rstrip(".") + "%" * self.is_rate


def given(value: float) -> Figure:
    return Figure(value, is_input=True)


def given_rate(value: float) -> Figure:
    return Figure(value, is_rate=True, is_input=True)


def in_words(step: str) -> str:
    return step.format(**_WORDS)


def as_formula(step: str, cells: Mapping[str, str]) -> str:
    return step.translate(_KEYS).replace(" ", "").format(**cells)


def worked(step: str, figures: Mapping[str, Figure], result: Figure) -> tuple[str, str]:
    """The step in numbers, and its result. The numbers get the digits that give that result."""
    for extra in range(_MOST_EXTRA_PLACES + 1):
        texts = {name: figure.text(extra) for name, figure in figures.items()}
        line = step.format(**{n: f"({t})" if t[0] == "−" else t for n, t in texts.items()})
        if not all(isfinite(f.value) for f in (result, *figures.values())) or _gives(line, result):
            break
    return line, result.text()


def _gives(line: str, result: Figure) -> bool:
    """Whether a calculator, fed the line as printed, shows the result as printed."""
    keyed = re.sub(r"([\d.]+)%", r"(\1/100)", line.translate(_KEYS).replace(",", ""))
    try:
        value = _calculated(ast.parse(re.sub(r"√(\d+)", r"root(\1)", keyed), mode="eval").body)
    except ZeroDivisionError:
        return False
    return result._replace(value=value).text() == result.text()


def _calculated(node: ast.expr) -> float:
    if isinstance(node, ast.BinOp):
        return _OPERATIONS[type(node.op)](_calculated(node.left), _calculated(node.right))
    if isinstance(node, ast.Call):
        return sqrt(_calculated(node.args[0]))
    return float(ast.literal_eval(node))
