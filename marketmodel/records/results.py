"""What the analyses hand on. The report shows these numbers and computes none."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from marketmodel.arrays import Array, Columns
from marketmodel.config.schema import Job, RegressionJob
from marketmodel.records.returns import Sample

TOLERANCE = 1e-8
"""The largest relative gap between our numbers and statsmodels' that counts as agreement."""


@dataclass(frozen=True)
class Method:
    """How a regression is fitted and tested."""

    intercept: bool = True
    errors: str = "classical"
    confidence: float = 0.95
    kinds: tuple[str, ...] = ("classical", "hc3", "hac")
    """The kinds of standard error to compute; `errors` is one of them."""
    groups: Array | None = None
    """For panel data, each row's entity, numbered from 0."""
    absorbed: int = 0
    """Degrees of freedom spent on entity means before the fit."""

    def test_df(self, kind: str, residual_df: Array) -> Array:
        """Clustered errors have one degree of freedom fewer than there are clusters."""
        if kind == "cluster" and self.groups is not None:
            return residual_df * 0.0 + int(self.groups.max())
        return residual_df


@dataclass(frozen=True)
class Check:
    reference: Columns  # statsmodels' numbers
    gaps: Columns  # for each quantity compared
    gap: Array
    verdict: Array  # "pass", "fail", "ill-conditioned", or empty where nothing was fitted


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
    stats: Mapping[str, Any]
    """One series' entry in each of the columns that `analyses.regression.measure` gives."""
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


class Estimate(NamedTuple):
    beta: Array
    se: Array
    low: Array
    high: Array
    why_empty: Array


class Prior(NamedTuple):
    mean: float
    variance: float
    from_data: bool


@dataclass(frozen=True)
class Comparison:
    """Beta under other choices. Every array has one value a stock."""

    grid: Mapping[str, Mapping[int, Array]]  # by frequency, then by years
    bridges: Mapping[str, list[tuple[str, Array]]]  # by style: each step, and beta after it


class Score(NamedTuple):
    estimator: str
    rmse: float
    bias: float
    p_against_best: float


@dataclass(frozen=True)
class Scoreboard:
    scores: tuple[Score, ...]  # the best first
    years: tuple[int, ...]  # at whose ends the forecasts were made
    forecasts: int
    fitted_on: str
    realised_on: str
    conclusive: bool


class Interval(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Peers:
    names: tuple[str, ...]
    left_out: tuple[str, ...]
    mean: Interval
    se: float
    se_if_independent: float
    median: float
    relevered: Interval | None
    relevered_median: float | None
    cost_of_equity: Interval | None


@dataclass(frozen=True)
class PortfolioBeta:
    beta: Interval
    se: float
    holdings: pd.DataFrame  # weight, beta, contribution, share
    missing: tuple[str, ...]


@dataclass(frozen=True)
class Detail:
    row: int
    equation: Equation
    used: Array  # (periods,)
    growth: tuple[Array, Array, Array]  # dates, the stock's unit and the index's


@dataclass(frozen=True)
class Moving:
    window: int
    minimum: int
    estimates: Columns  # (m, periods) alpha, beta, beta_se and r2, if the table was asked for
    paths: Mapping[int, tuple[Array, Array, Array]]  # beta and its interval, for each detailed row


@dataclass(frozen=True)
class Result:
    job: Job
    sample: Sample
    table: pd.DataFrame
    fits: Columns
    factor_fits: Columns | None
    summary: Mapping[str, float]
    estimates: Mapping[str, Estimate]
    prior: Prior
    moving: Moving
    comparison: Comparison
    scoreboard: Scoreboard
    peers: Peers | None
    portfolio: PortfolioBeta | None
    steps: pd.DataFrame  # series, date, before, after, beta_without
    left_out: pd.DataFrame  # stock, first, last, periods, reason
    details: Mapping[str, Detail]
    checks: tuple[Check, ...] = ()
    """Of the one-index fit, then of any factor fit."""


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
