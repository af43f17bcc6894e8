"""r_stock = alpha + beta · r_index + ε, for every stock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from marketmodel.core.arrays import Array, span
from marketmodel.core.columns import Column, Tabled, Unit
from marketmodel.core.notices import Notice, Stopped, notice
from marketmodel.data.returns import Sample
from marketmodel.estimation.crosscheck import Quantity
from marketmodel.estimation.fitting import fit_regressions, judge_term, widest
from marketmodel.estimation.results import Method, Regression, Verdict
from marketmodel.market.crosscheck import of_columns
from marketmodel.market.results import AnalysisOutput, Results
from marketmodel.stats import inference

CROSSCHECK = Column("crosscheck", Unit.TEXT, "Cross-check")
CROSSCHECK_GAP = Column("crosscheck_gap", Unit.ANY_SIZE, "Largest gap to statsmodels")
_TERMS = (("alpha", Unit.RETURN, "Alpha"), ("beta", Unit.NUMBER, "Beta"))
_PARTS = {
    "se": (None, "standard error"),
    "t": (Unit.NUMBER, "t"),
    "p": (Unit.P_VALUE, "p"),
    "low": (None, "lower bound"),
    "high": (None, "upper bound"),
}
_SQUARES = (
    Column("sst", Unit.ANY_SIZE, "Total sum of squares"),
    Column("ssr", Unit.ANY_SIZE, "Explained sum of squares"),
    Column("sse", Unit.ANY_SIZE, "Residual sum of squares"),
    Column("mse", Unit.ANY_SIZE, "Residual variance"),
    Column("f", Unit.NUMBER, "F"),
    Column("f_p", Unit.P_VALUE, "p of F"),
)
_ASSUMPTIONS = (
    Column("durbin_watson", Unit.NUMBER, "Durbin-Watson"),
    Column("breusch_pagan_p", Unit.P_VALUE, "Breusch-Pagan p"),
    Column("white_p", Unit.P_VALUE, "White p"),
    Column("jarque_bera_p", Unit.P_VALUE, "Jarque-Bera p"),
    Column("breusch_godfrey_p", Unit.P_VALUE, "Breusch-Godfrey p"),
    Column("reset_p", Unit.P_VALUE, "RESET p"),
    Column("reset_robust_p", Unit.P_VALUE, "RESET p, allowing for uneven variance"),
    Column("break_p", Unit.P_VALUE, "p of a break in beta"),
)
_ROBUST = {"hc3": "HC3", "hac": "Newey-West"}
VERDICTS = np.array(["", "not distinct", "unsettled", "above", "below"], object)
"""By Significance."""
_CHECKED: dict[str, Quantity] = {
    **{
        name if part == "estimate" else f"{name}_{part}": (term, part)
        for part in (
            *("estimate", "se", "t", "p", "low", "high"),
            *("se_hc3", "se_hac", "low_robust", "high_robust"),
        )
        for term, name in enumerate(("alpha", "beta"))
    },
    "alpha_p_robust": (0, "p_robust"),
    "alpha_annual": (0, "estimate_annual"),
    "alpha_annual_low": (0, "low_annual"),
    "alpha_annual_high": (0, "high_annual"),
    "beta_one_p": (1, "one_p"),
    "beta_one_p_robust": (1, "one_p_robust"),
    **{
        name: (None, name)
        for name in ("r2", "adj_r2", "correlation", "sst", "ssr", "sse", "mse", "f", "f_p")
    },
}


@dataclass(frozen=True)
class AlphaCount:
    """How many alphas differ from 0, by the headline test."""

    differs: Array  # (m,)
    survives: Array  # (m,) after the false discovery rate is held to the level
    by_chance: float


@dataclass(frozen=True)
class MarketModel:
    fit: Regression
    estimated: Array  # (m,)
    failures: Mapping[str, Notice]
    per_year: Array  # (m,)
    alpha_against_zero: Verdict
    beta_against_one: Verdict
    alphas: AlphaCount
    beta_median: float
    r2_median: float


def analyse(results: Results) -> AnalysisOutput[MarketModel]:
    returns, method, roles = results.returns, results.method, results.returns.roles
    check = of_columns(returns, _design, method, _CHECKED)
    fit = returns.each(lambda sample: fit_regressions(*_design(sample), method, checks=True))
    estimated = ~np.isnan(fit.beta)
    failures = unfitted(roles.stocks, estimated, returns.failures)
    if not estimated.any():
        raise Stopped(notice("nothing_estimated"), list(failures.values()))

    per_year = returns.each(lambda sample: np.full(len(sample.names), sample.periods.per_year))
    first, last = returns.each(
        lambda s: tuple(s.periods.labels[at] for at in span(s.stocks, s.index))
    )
    alpha, beta = judge_term(fit, 0, 0, method), judge_term(fit, 1, 1, method)
    q = inference.false_discovery_q(alpha.p)
    indexes = np.array([roles.index_of(name) for name in roles.stocks], object)
    counts = returns.each(lambda sample: sample.counts)
    columns = {
        **identity_columns(roles.stocks, indexes, counts, (first, last), failures, roles.named),
        **fit_columns(fit, beta, per_year, method),
        CROSSCHECK: np.full(len(q), "", object),
        CROSSCHECK_GAP: np.full(len(q), np.nan),
        **robust_columns(fit, alpha, beta, q),
        **{column: fit.diagnostics[column.name] for column in _ASSUMPTIONS},
    }
    r2 = fit.r2[~np.isnan(fit.r2)]
    record = MarketModel(
        fit,
        estimated,
        failures,
        per_year,
        alpha,
        beta,
        count_alphas(alpha, q, method),
        beta_median=float(np.median(fit.beta[estimated])),
        r2_median=float(np.median(r2)) if len(r2) else np.nan,
    )
    return AnalysisOutput(record, columns, checks={"market_model": check})


def _design(sample: Sample) -> tuple[Array, Array]:
    return sample.stocks, sample.index[:, None]


def count_alphas(alpha: Verdict, q: Array, method: Method) -> AlphaCount:
    level = 1 - method.confidence
    return AlphaCount(alpha.differs, q < level, float(np.count_nonzero(~np.isnan(q)) * level))


def unfitted(
    stocks: Sequence[str], estimated: Array, known: Mapping[str, Notice]
) -> dict[str, Notice]:
    """Why each stock without a beta has none."""
    names = (stocks[row] for row in np.flatnonzero(~estimated).tolist())
    return {name: known.get(name) or notice("index_flat_for_stock", name) for name in names}


def identity_columns(
    stocks: Sequence[str],
    indexes: Array,
    counts: Array,
    periods: tuple[Array, Array],
    failures: Mapping[str, Notice],
    named: bool,
) -> Tabled:
    """`reason` holds each failure's notice, which the report puts into words."""
    status, reason = np.full(len(stocks), "ok", object), np.full(len(stocks), "", object)
    counts = counts.astype(float)
    for row, name in enumerate(stocks if failures else ()):
        if failure := failures.get(name):
            thin = failure.code == "too_few_returns"
            status[row], reason[row] = "skipped" if thin and not named else "failed", failure
            if not thin and failure.code != "index_flat_for_stock":
                counts[row] = np.nan
    return {
        Column("index", Unit.TEXT, "Index"): indexes,
        Column("status", Unit.TEXT, "Status"): status,
        Column("reason", Unit.TEXT, "Why not estimated"): reason,
        Column("n", Unit.COUNT, "Returns used"): counts,
        Column("first", Unit.TEXT, "First period"): np.where(status == "ok", periods[0], ""),
        Column("last", Unit.TEXT, "Last period"): np.where(status == "ok", periods[1], ""),
    }


def fit_columns(fit: Regression, one: Verdict, per_year: Array | float, method: Method) -> Tabled:
    columns = {}
    for term, (name, unit, label) in enumerate(_TERMS):
        tests = fit.reported.term(term)
        columns[Column(name, unit, label)] = tests.estimate
        for part, (own_unit, words) in _PARTS.items():
            column = Column(f"{name}_{part}", own_unit or unit, f"{label}, {words}")
            columns[column] = getattr(tests, part)
    return columns | {
        Column("alpha_annual", Unit.RETURN, "Alpha a year"): fit.alpha * per_year,
        Column("beta_one_p", Unit.P_VALUE, "Beta against 1, p"): one.p_by_errors[method.reported],
        Column("r2", Unit.FRACTION, "R²"): fit.r2,
        Column("adj_r2", Unit.FRACTION, "Adjusted R²"): fit.adj_r2,
        Column("correlation", Unit.NUMBER, "Correlation"): np.sign(fit.beta) * np.sqrt(fit.r2),
        **{column: getattr(fit, column.name) for column in _SQUARES},
    }


def robust_columns(fit: Regression, alpha: Verdict, beta: Verdict, q: Array) -> Tabled:
    """The other kinds of error, the widest of all three, and the verdict."""
    columns, robust = {}, widest(fit.by_errors.values())
    for kind, words in _ROBUST.items():
        for term, (name, unit, label) in enumerate(_TERMS):
            column = Column(f"{name}_se_{kind}", unit, f"{label}, {words} error")
            columns[column] = fit.by_errors[kind].term(term).se
    for term, (name, unit, label) in enumerate(_TERMS):
        for part in ("low", "high"):
            column = Column(f"{name}_{part}_robust", unit, f"{label}, robust {_PARTS[part][1]}")
            columns[column] = getattr(robust.term(term), part)
    alpha_p, one_p = (np.fmax.reduce(list(each.p_by_errors.values())) for each in (alpha, beta))
    return columns | {
        Column("alpha_p_robust", Unit.P_VALUE, "Alpha, robust p"): alpha_p,
        Column("alpha_q", Unit.P_VALUE, "Alpha, p allowing for many tests"): q,
        Column("beta_one_p_robust", Unit.P_VALUE, "Beta against 1, robust p"): one_p,
        Column("beta_against_one", Unit.TEXT, "Beta against 1"): VERDICTS[beta.significance],
    }
