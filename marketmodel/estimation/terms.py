"""The terms of `regress`, such as log(y), x^2 and a*b. They are matched, never evaluated."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from marketmodel.core.text import folded

VOCABULARY = "A term is a heading, log(x), sqrt(x), x^2 to x^10, category(x), or a product, a*b."
_FUNCTIONS = {"log": "log", "ln": "log", "sqrt": "sqrt", "category": "category"}
_CALL = re.compile(rf"(?is)({'|'.join(_FUNCTIONS)})\s*\((.+)\)")
_POWER = re.compile(r"(?s)(.+?)(?:\^|\*\*)\s*(10|[2-9])")
_TIMES = re.compile(r"(?<!\*)\*(?!\*)")
MOST_FACTORS = 6


class Factor(NamedTuple):
    column: str
    function: str = ""  # "log", "sqrt" or "category"
    power: int = 1  # Of the function's value.

    @property
    def needs_numbers(self) -> bool:
        return self.function in ("log", "sqrt") or self.power > 1


class Term(NamedTuple):
    name: str  # As the config has it.
    factors: tuple[Factor, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(factor.column for factor in self.factors))

    @property
    def function(self) -> str | None:
        """What is done to the only column: "" for nothing. None for a power or a product."""
        first, *others = self.factors
        return None if others or first.power != 1 else first.function


def columns_of(terms: Iterable[Term]) -> list[str]:
    return list(dict.fromkeys(column for term in terms for column in term.columns))


def named_as_categories(terms: Iterable[Term]) -> set[str]:
    return {f.column for term in terms for f in term.factors if f.function == "category"}


def factors_in(text: str) -> int:
    return len(_TIMES.findall(text)) + 1


def possible_headings(text: str) -> list[str]:
    """Every part of a term that could be a column's heading, the whole first."""
    pieces = _TIMES.split(text)
    ends = range(len(pieces), 0, -1)
    runs = ("*".join(pieces[start:end]) for end in ends for start in range(end))
    return [factor.column for run in runs for factor in _parsings(run) if factor.column]


def parse(text: str, headings: Mapping[str, str]) -> Term:
    """`headings` maps those of `possible_headings` that the file has to one spelling of each.

    A heading comes before any other meaning. A part that no heading explains is kept as a column.
    """
    pieces, factors = _TIMES.split(text), []
    while pieces:
        known = (
            (end, factor._replace(column=headings[factor.column]))
            for end in range(len(pieces), 0, -1)
            for factor in _parsings("*".join(pieces[:end]))
            if factor.column in headings
        )
        end, factor = next(known, (1, [*_parsings(pieces[0])][-1]))
        factors.append(factor)
        del pieces[:end]
    return Term(text, tuple(factors))


def parse_among(texts: Sequence[str], headings: Iterable[str]) -> tuple[Term, ...]:
    """`parse` for a table that has these headings, whatever their case and spacing."""
    spelt = {folded(heading): heading for heading in headings}
    possible = (part for text in texts for part in possible_headings(text))
    present = {part: spelt[folded(part)] for part in possible if folded(part) in spelt}
    return tuple(parse(text, present) for text in texts)


def _parsings(text: str) -> Iterator[Factor]:
    """From the most literal to the least."""
    text, power = text.strip(), 1
    yield Factor(text)
    if raised := _POWER.fullmatch(text):
        text, power = raised[1].strip(), int(raised[2])
        yield Factor(text, power=power)
    if call := _CALL.fullmatch(text):
        function = _FUNCTIONS[call[1].lower()]
        if function != "category" or power == 1:
            yield Factor(call[2].strip(), function, power)
