"""What the cross-check found."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from marketmodel.arrays import Array, Columns

TOLERANCE = 1e-8
"""The largest relative gap between our numbers and statsmodels' that counts as agreement."""


class Compared(NamedTuple):
    ours: Array
    theirs: Array
    gap: Array


@dataclass(frozen=True)
class Check:
    """Each array has one value for each thing that was fitted, such as a stock."""

    compared: Mapping[Hashable, Compared]
    gap: Array  # The worst.
    verdict: Array  # "pass", "fail", "ill-conditioned", or empty where nothing was fitted.
    of_stocks: bool = True
    """The rows are the run's stocks, so the verdicts go in their `crosscheck` column."""
    reference: Columns = field(default_factory=dict)
    """statsmodels' own numbers."""
