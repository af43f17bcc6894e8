"""What the analyses hand on. The report shows these numbers and computes none."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from marketmodel.arrays import Array, Columns
from marketmodel.config.job import Job
from marketmodel.records.checks import Check
from marketmodel.records.columns import Column, Tabled
from marketmodel.records.facts import Fact
from marketmodel.records.regression import Method
from marketmodel.records.returns import Returns
from marketmodel.worker import Progress

PendingCheck = Callable[[Columns, Progress], Check]
"""Given the stocks' columns as they will be published, it waits for statsmodels and compares."""


@dataclass(frozen=True)
class Findings:
    """What one analysis found."""

    facts: Any = None
    """A record of the analysis's own, for its report section and for later analyses."""
    columns: Tabled = field(default_factory=dict)
    """For results.csv: one value a stock."""
    tables: Mapping[str, Tabled] = field(default_factory=dict)
    """Each becomes a file of that name. Its rows need not be stocks."""
    flags: Sequence[Fact] = ()
    """Doubts, each about the stock that its `series` names."""
    checks: Mapping[str, PendingCheck] = field(default_factory=dict)


@dataclass(frozen=True)
class Results:
    """An analysis is given these as they stand after the ones before it."""

    job: Job
    returns: Returns
    detailed: Array
    """The rows of the stocks that get a full section."""
    findings: Mapping[str, Findings] = field(default_factory=dict)
    checks: Mapping[str, Check] = field(default_factory=dict)

    @property
    def method(self) -> Method:
        return Method(errors=self.job.model.errors, confidence=self.job.model.confidence)

    def facts(self, analysis: str) -> Any:
        """None if that analysis does not apply to the job."""
        return self.findings[analysis].facts if analysis in self.findings else None

    @cached_property
    def declared(self) -> dict[str, Column]:
        return {column.name: column for found in self.findings.values() for column in found.columns}

    @cached_property
    def columns(self) -> Columns:
        return {
            column.name: values
            for found in self.findings.values()
            for column, values in found.columns.items()
        }

    @cached_property
    def flags(self) -> dict[str, list[Fact]]:
        by_stock: dict[str, list[Fact]] = {}
        for found in self.findings.values():
            for flag in found.flags:
                by_stock.setdefault(flag.series, []).append(flag)
        return by_stock
