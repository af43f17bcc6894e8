"""Flags, reasons and notes cross the stages as codes with values. The report words them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from marketmodel.errors import DataError


@dataclass(frozen=True)
class Fact:
    code: str
    series: str = ""
    values: Mapping[str, Any] = field(default_factory=dict)

    def plus(self, **values: Any) -> "Fact":
        return Fact(self.code, self.series, {**self.values, **values})


def fact(code: str, series: str = "", /, **values: Any) -> Fact:
    return Fact(code, series, values)


class Stopped(DataError):
    """Facts that stop a job. They are put into words before the caller sees them."""

    def __init__(self, lead: Fact, causes: Sequence[Fact] = ()) -> None:
        super().__init__(lead, causes)
        self.lead, self.causes = lead, causes
