"""One regression worked through, for a stock's section and for `regress`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from marketmodel.arrays import Array
from marketmodel.config.regression import RegressionJob
from marketmodel.records.checks import Check
from marketmodel.records.regression import Method, Regression, Verdict


class Prediction(NamedTuple):
    """Each field has one value for each point."""

    x: Array
    mean: Array
    low: Array
    high: Array
    outcome_low: Array
    outcome_high: Array
    outside: Array  # The point lies beyond the data.


class Influence(NamedTuple):
    label: str
    x: float
    y: float
    slope_without: float


class Contour(NamedTuple):
    sse: float
    first: Array  # the first two coefficients along the contour
    second: Array


@dataclass(frozen=True)
class Equation:
    """One regression in full, over the rows that it used."""

    y_name: str
    x_names: tuple[str, ...]
    method: Method
    fit: Regression  # Of this series alone, so without the first axis.
    against_zero: Verdict
    x: Array  # (n, p)
    y: Array
    fitted: Array
    residuals: Array
    moments: Mapping[str, float]
    band: Prediction | None
    predictions: Prediction
    target: float | None
    x_at_target: float
    influential: tuple[Influence, ...]
    quantiles: tuple[Array, Array]  # normal, and of the standardised residuals
    contours: tuple[Contour, ...]
    parabola: tuple[Array, Array] | None  # SSE against the only coefficient

    @property
    def terms(self) -> tuple[str, ...]:
        return ("intercept",) * self.method.intercept + self.x_names


class Likelihood(NamedTuple):
    coefficients: Array
    least_squares: Array
    se: Array
    variance: float
    sse_over_n: float
    path: list[float]


@dataclass(frozen=True)
class RegressionResult:
    job: RegressionJob
    source: str
    coefficients: pd.DataFrame
    equation: Equation
    check: Check
    rows_read: int
    rows_left_out: tuple[int, ...]
    entities: int | None
    likelihood: Likelihood | None
