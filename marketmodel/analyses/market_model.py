"""r_stock = alpha + beta · r_index + ε, for every stock."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from marketmodel.analyses.regression import measure
from marketmodel.arrays import Array, Columns, blocks, divide, row_means, runs
from marketmodel.records.results import Method
from marketmodel.records.returns import GAP_REASONS, Gap, Sample
from marketmodel.stats import inference, ols
from marketmodel.text import counted

_ANOVA = ("sst", "ssr", "sse", "mse", "f", "f_p")
_ASSUMPTIONS = (
    *("durbin_watson", "breusch_pagan_p", "white_p", "jarque_bera_p"),
    *("breusch_godfrey_p", "reset_p", "break_p"),
)


def identity_columns(
    fits: Columns,
    stocks: Sequence[str],
    index: str,
    labels: Array,
    counts: Array,
    minimum: int,
    failures: Mapping[str, str],
    named: bool,
) -> dict[str, object]:
    ok = ~np.isnan(fits["estimate"][:, 1]) & (counts >= minimum)
    status, reason = np.where(ok, "ok", "failed").astype(object), np.full(len(ok), "", object)
    faulty = np.zeros(len(ok), bool)
    for i in np.flatnonzero(~ok).tolist():
        if stocks[i] in failures:
            reason[i], faulty[i] = failures[stocks[i]], True
        elif counts[i] < minimum:
            status[i] = "failed" if named else "skipped"
            reason[i] = f"It has {counts[i]} usable returns, and min_observations is {minimum}."
        else:
            reason[i] = "The index does not vary over this stock's periods, so no beta exists."
    return {
        "index": index,
        "status": status,
        "reason": reason,
        "n": pd.arrays.IntegerArray(counts.astype(np.int64), faulty),
        "first": np.where(ok, labels[fits["first"]], ""),
        "last": np.where(ok, labels[fits["last"]], ""),
    }


def fit_columns(fits: Columns, per_year: float) -> Columns:
    columns = {}
    for term, name in enumerate(("alpha", "beta")):
        columns[name] = fits["estimate"][:, term]
        columns |= {
            f"{name}_{part}": fits[part][:, term] for part in ("se", "t", "p", "low", "high")
        }
    return columns | {
        "alpha_annual": columns["alpha"] * per_year,
        "beta_one_p": against_one(fits, "se"),
        "r2": fits["r2"],
        "adj_r2": fits["adj_r2"],
        "correlation": np.sign(columns["beta"]) * np.sqrt(fits["r2"]),
        **{name: fits[name] for name in _ANOVA},
    }


def against_one(fits: Columns, se: str) -> Array:
    return inference.two_sided_p(divide(fits["estimate"][:, 1] - 1, fits[se][:, 1]), fits["df"])


def robust_columns(fits: Columns, method: Method) -> Columns:
    """The other kinds of error, the assumption checks, and the p-values that verdicts rest on."""
    columns = {
        f"{name}_se_{kind}": fits[f"se_{kind}"][:, term]
        for kind in ("hc3", "hac")
        for term, name in enumerate(("alpha", "beta"))
    }
    alpha_p = np.max([fits[f"p_{kind}"][:, 0] for kind in method.kinds], axis=0)
    one_p = np.array([fits[f"one_p_{kind}"] for kind in method.kinds])
    rejects, beta = one_p < 1 - method.confidence, fits["estimate"][:, 1]
    findings = {
        "above": rejects.all(axis=0) & (beta > 1),
        "below": rejects.all(axis=0),
        "unsettled": rejects.any(axis=0),
        "not distinct": ~np.isnan(one_p).all(axis=0),
    }
    return columns | {
        "alpha_p_robust": alpha_p,
        "alpha_q": inference.false_discovery_q(alpha_p),
        "beta_one_p_robust": one_p.max(axis=0),
        "beta_against_one": np.select(list(findings.values()), list(findings), "").astype(object),
        **{name: fits[name] for name in _ASSUMPTIONS},
    }


def return_columns(y: Array, sample: Sample, fits: Columns, method: Method) -> Columns:
    """Annual figures: the mean, the simple-return alpha, and volatility split by its source."""
    per_year, simple = sample.periods.per_year, fits
    if sample.kind == "log":
        plain = replace(method, kinds=(method.errors,))
        simple = measure(sample.as_simple(y), sample.as_simple(sample.index)[:, None], plain)
    parts = {"volatility": "sst", "volatility_systematic": "ssr", "volatility_specific": "sse"}
    return {
        "alpha_annual_low": fits["low"][:, 0] * per_year,
        "alpha_annual_high": fits["high"][:, 0] * per_year,
        "alpha_simple_annual": simple["estimate"][:, 0] * per_year,
        "alpha_simple_p": simple["p"][:, 0],
        "mean_annual": row_means(y, ~np.isnan(y)) * per_year,
        **{name: np.sqrt(fits[part] / (fits["df"] + 1) * per_year) for name, part in parts.items()},
    }


def summarise(table: pd.DataFrame, sample: Sample, method: Method) -> dict[str, float]:
    """The cross-section in a few figures."""
    ok, level = table[table["status"] == "ok"], 1 - method.confidence

    def annual_mean(returns: Array) -> float:
        return float(np.nanmean(returns) * sample.periods.per_year)

    return {
        "estimated": len(ok),
        "beta_median": float(ok["beta"].median()),
        "alphas_significant": int((ok["alpha_p_robust"] < level).sum()),
        "alphas_by_chance": float(ok["alpha_p_robust"].count() * level),
        "alphas_after_fdr": int((ok["alpha_q"] < level).sum()),
        "r2_median": float(np.median(r2)) if len(r2 := ok["r2"].dropna()) else np.nan,
        "index_mean_annual": annual_mean(sample.index),
        "risk_free_mean_annual": np.nan
        if sample.risk_free is None
        else annual_mean(sample.risk_free),
    }


def left_out(sample: Sample) -> pd.DataFrame:
    """Each run of periods without a return, and why."""
    gaps = sample.gaps.copy()
    lacking = np.isin(gaps, (Gap.NO_PRICE, Gap.INCOMPLETE))
    gaps[lacking & ~np.logical_or.accumulate(~lacking, axis=1)] = Gap.NOT_STARTED
    ended = ~np.logical_or.accumulate(~lacking[:, ::-1], axis=1)[:, ::-1]
    gaps[ended] = Gap.ENDED
    gaps[lacking.all(axis=1)] = Gap.NO_PRICE
    rows, first, last = runs(gaps)
    labels = sample.periods.labels.astype(object)
    reasons = np.array(["", *GAP_REASONS.values()], object)
    return pd.DataFrame(
        {
            "stock": np.array(sample.roles.stocks, object)[rows],
            "first": labels[first],
            "last": labels[last],
            "periods": last - first + 1,
            "reason": reasons[gaps[rows, first]],
        },
        dtype=object,
    )


def without_each_step(y: Array, sample: Sample) -> pd.DataFrame:
    """The price moves that could be splits, each with beta as it would be without its period."""
    row_of = sample.roles.row_of
    steps = [
        step
        for step in sample.steps
        if step.series not in row_of or not np.isnan(y[row_of[step.series], step.period])
    ]
    rows = np.array([row_of.get(step.series, -1) for step in steps], int)
    periods = np.array([step.period for step in steps], int)
    betas = np.full(len(steps), np.nan)
    for part in blocks(len(steps), y.shape[1], 1_000_000):
        keep = np.arange(y.shape[1]) != periods[part, None]
        betas[part] = ols.fit(y[rows[part]], sample.index, mask=keep).coefficients[:, 1]
    table = pd.DataFrame(
        [step[:4] for step in steps], columns=["series", "date", "before", "after"]
    )
    return table.assign(beta_without=np.where(rows >= 0, betas, np.nan))


def flags(steps: pd.DataFrame, sample: Sample) -> list[str]:
    """For each stock, what in its prices deserves a look."""
    found: dict[str, list[str]] = {}
    for name, count in steps["series"].value_counts().items():
        found[name] = [counted(count, "large price step")]
    for name, run in sample.unchanged.items():
        found.setdefault(name, []).append(f"{run.prices} unchanged prices")
    return ["; ".join(found.get(name, ())) for name in sample.roles.stocks]


def commonest_gap(gaps: Array) -> str:
    """A sentence on what cost a thin stock most periods, unless it simply has no prices."""
    counts = np.bincount(gaps, minlength=len(Gap))
    counts[[Gap.NONE, Gap.NO_PRICE]] = 0
    if not counts.any():
        return ""
    gap = Gap(int(counts.argmax()))
    return f" Left out of {counted(counts[gap], 'period')}: {GAP_REASONS[gap]}."
