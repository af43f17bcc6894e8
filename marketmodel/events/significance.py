"""Whether the abnormal returns of N events differ from zero. docs/events.md has the formulas."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from marketmodel.core.arrays import Array, Columns, blocks, divide
from marketmodel.events.abnormal_returns import BLOCK_CELLS
from marketmodel.stats.inference import two_sided_p

TESTS = ("cross_sectional", "patell", "bmp", "kp_overlap", "rank", "grank_t", "generalised_sign")
HEADLINE = "kp_overlap"
_ROUNDING = 1e-10
# With fewer events than this, these tests' usual p-values reject up to five times too often.
_FEWEST_EVENTS, _NEED_MANY = 7, ("grank_t", "generalised_sign")
_FEW_FOR_GRANK, _USUAL_LEVEL = 10, 0.05


@dataclass(frozen=True)
class EstimationHistory:
    """The estimation days of every event, which the tests hold a window against."""

    residuals: Array  # (N, T) by offset; NaN where there is no return
    by_calendar: Array  # (N, W) the same, by days of one calendar that all events share
    day0: Array  # (N,) positions in that calendar
    s: Array  # (N,)
    df: Array  # (N,)


@dataclass(frozen=True)
class MeanEstimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class WindowTests:
    mean: MeanEstimate
    """The mean CAR. Its interval is the cross-sectional one, widened for overlap."""
    mean_t: float  # The test that goes with that interval.
    mean_p: float
    weighted: MeanEstimate
    """The mean CAR with weights 1/se, and every value of it that the headline test accepts."""
    correlation: float
    statistic: Array  # One for each of TESTS
    p: Array


def window_tests(
    history: EstimationHistory, rows: Array, abnormal: Array, se: Array, confidence: float
) -> WindowTests:
    """Test two or more `rows` of `history`, given their `abnormal` (n, L) and the CAR's `se`.

    Events without estimation days have no `se`, and are only in the mean and its own test.
    """
    count, length = abnormal.shape
    car, known = abnormal.sum(axis=1), ~np.isnan(se)
    correlation = overlap_correlation(history, rows, length)[-1]
    inflation = _inflation(correlation, count)
    critical = special.stdtrit(count - 1, (1 + confidence) / 2)
    margin_per_sd = float(critical * inflation / np.sqrt(count))
    mean, margin = car.mean(), margin_per_sd * _sd(car)
    t = np.sqrt(count) * divide(mean, _sd(car))

    statistic, p = np.full((2, len(TESTS)), np.nan)
    statistic[0], p[0] = t, two_sided_p(t, np.array(count - 1))
    if (some := int(known.sum())) > 1:
        among_known = correlation * count * (count - 1) / (some * (some - 1))
        statistic[1:], p[1:] = _standardised_tests(
            history, rows[known], abnormal[known], se[known], _inflation(among_known, some)
        )
    return WindowTests(
        MeanEstimate(mean, mean - margin, mean + margin),
        float(t / inflation),
        float(two_sided_p(t / inflation, np.array(count - 1))),
        _fieller_interval(car / se, 1 / se, margin_per_sd),
        correlation,
        statistic,
        p,
    )


def _standardised_tests(
    history: EstimationHistory, rows: Array, abnormal: Array, se: Array, inflation: Array
) -> tuple[Array, Array]:
    """Statistics and p-values of the tests that hold a window against the estimation days."""
    count, car, df = len(rows), abnormal.sum(axis=1), history.df[rows]
    scar = car / se
    bmp = np.sqrt(count) * divide(scar.mean(), _sd(scar))
    rank, _ = _rank_z(history, rows, abnormal)
    # Ranking e with s·g is ranking e/s with g.
    grank, slots = _rank_z(history, rows, divide(scar * history.s[rows], _sd(scar))[:, None])
    share = _positive_share(history, rows)
    with_df = {
        "patell": (scar.sum() / np.sqrt((df / (df - 2)).sum()), np.inf),
        "bmp": (bmp, count - 1),
        "kp_overlap": (bmp / inflation, count - 1),
        "rank": (rank, np.inf),
        "grank_t": (grank * np.sqrt(divide(slots - 2, max(slots - 1 - grank**2, 0))), slots - 2),
        "generalised_sign": (
            divide((car > 0).sum() - count * share, np.sqrt(count * share * (1 - share))),
            np.inf,
        ),
    }
    statistic, test_df = np.array([with_df[name] for name in TESTS[1:]]).T
    p = np.where(
        np.isinf(test_df), 2 * special.ndtr(-np.abs(statistic)), two_sided_p(statistic, test_df)
    )
    if count < _FEWEST_EVENTS:  # No outcome is rarer than all events having one sign.
        p = np.maximum(p, np.isin(TESTS[1:], _NEED_MANY) * 2.0 ** (1 - count))
    # GRANK divides by the spread of N values. With few, a rejection must hold against t(N − 1).
    if count <= _FEW_FOR_GRANK and p[at := TESTS[1:].index("grank_t")] < _USUAL_LEVEL:
        p[at] = max(p[at], two_sided_p(statistic[at], np.array(count - 1)))
    return statistic, p


def mean_path(
    history: EstimationHistory, rows: Array, abnormal: Array, confidence: float
) -> Columns:
    """Each day's mean of `abnormal` (n, S) and the running sum, with intervals like the mean CAR's.

    A day's mean is over the events that have it. The sum ends at a day that none has.
    """
    count, present = len(rows), ~np.isnan(abnormal)
    n = present.sum(axis=0)
    mean = divide(np.where(present, abnormal, 0.0).sum(axis=0), n)
    shares = divide(np.where(present, abnormal - mean, 0.0), np.sqrt(n * (n - 1)))
    inflation = _inflation(overlap_correlation(history, rows, abnormal.shape[1]), count)
    critical = special.stdtrit(np.minimum.accumulate(n) - 1, (1 + confidence) / 2)
    day_critical = special.stdtrit(n - 1, (1 + confidence) / 2)
    day_margin = day_critical * inflation[0] * np.linalg.norm(shares, axis=0)
    margin = critical * inflation * np.linalg.norm(shares.cumsum(axis=1), axis=0)
    return {
        "n": n,
        "aar": mean,
        "aar_low": mean - day_margin,
        "aar_high": mean + day_margin,
        "positive": divide((abnormal > 0).sum(axis=0), n),
        "caar": mean.cumsum(),
        "caar_low": mean.cumsum() - margin,
        "caar_high": mean.cumsum() + margin,
    }


def overlap_correlation(history: EstimationHistory, rows: Array, longest: int) -> Array:
    """The mean correlation of two events' CARs, for windows of 1 to `longest` days.

    r = Σ_{i≠j} max(0, 1 − |dᵢ − dⱼ|/L) zᵢ·zⱼ / (N(N − 1)), with z the residuals scaled to length 1.
    Adding up the z of each day 0 first leaves pairs of days, not of events. An event without
    estimation days has z = 0.
    """
    rows = rows[np.argsort(history.day0[rows], kind="stable")]
    days, which = np.unique(history.day0[rows], return_inverse=True)
    width = history.by_calendar.shape[1]
    sums = np.zeros((len(days), width))
    for part in blocks(len(rows), width, BLOCK_CELLS):
        z = history.by_calendar[rows[part]]
        z[np.isnan(z)] = 0.0
        z /= np.sqrt(np.maximum(np.vecdot(z, z), np.finfo(float).tiny))[:, None]
        touched, starts = np.unique(which[part], return_index=True)
        sums[touched] += np.add.reduceat(z, starts)

    by_lag = np.zeros(longest)
    by_lag[0] = np.vecdot(sums, sums).sum() - np.count_nonzero(~np.isnan(history.s[rows]))
    for lag in range(1, min(longest, width)):
        _, early, late = np.intersect1d(days + lag, days, assume_unique=True, return_indices=True)
        by_lag[lag] = 2 * np.vecdot(sums[early, lag:], sums[late, :-lag]).sum()
    # Summing twice weights each lag by L − lag.
    return divide(by_lag.cumsum().cumsum() / np.arange(1, longest + 1), len(rows) * (len(rows) - 1))


def _inflation(correlation: Array, count: int) -> Array:
    """How much the correlation widens a mean's error. NaN for clones and for mirror images."""
    top, bottom = 1 + (count - 1) * correlation, 1 - correlation
    return np.asarray(np.sqrt(np.where(np.minimum(top, bottom) > _ROUNDING, top, np.nan) / bottom))


def _sd(values: Array) -> float:
    """The standard deviation; 0 if it is only rounding."""
    spread = float(values.std(ddof=1))
    return spread if spread > _ROUNDING * np.abs(values).max() else 0.0


def _fieller_interval(scar: Array, weight: Array, margin_per_sd: float) -> MeanEstimate:
    """Each μ with |mean(u)| ≤ margin_per_sd · sd(u), u = scar − μ · weight."""
    centre = scar.mean() / weight.mean()
    (uu, uw), (_, ww) = margin_per_sd**2 * np.cov(scar - centre * weight, weight)
    leading = weight.mean() ** 2 - ww  # The coefficient of μ².
    if not leading > 0:  # Few events with very unequal weights bound nothing.
        return MeanEstimate(centre, np.nan, np.nan)
    root = np.sqrt(uw**2 + leading * uu)
    return MeanEstimate(centre, centre - (uw + root) / leading, centre - (uw - root) / leading)


def _positive_share(history: EstimationHistory, rows: Array) -> float:
    """The events' mean share of estimation days with a residual above 0."""
    parts = blocks(len(rows), history.residuals.shape[1], BLOCK_CELLS)
    residuals = (history.residuals[rows[part]] for part in parts)
    shares = [(e > 0).sum(axis=1) / (~np.isnan(e)).sum(axis=1) for e in residuals]
    return float(np.concatenate(shares).mean())


def _rank_z(history: EstimationHistory, rows: Array, window: Array) -> tuple[float, int]:
    """Corrado's statistic for the slots of `window` (n, W), and how many slots hold a value."""
    if np.isnan(window).any():
        return np.nan, 0
    width = history.residuals.shape[1] + window.shape[1]
    totals, counts = np.zeros(width), np.zeros(width)
    for part in blocks(len(rows), width, BLOCK_CELLS):
        values = np.hstack([history.residuals[rows[part]], window[part]])
        present = ~np.isnan(values)
        scores = _ranks(values, present) / (present.sum(axis=1, keepdims=True) + 1) - 0.5
        totals += np.einsum("nt,nt->t", scores, present)
        counts += present.sum(axis=0)
    g = totals[counts > 0] / np.sqrt(counts[counts > 0])
    slots = window.shape[1]
    return float(divide(g[-slots:].sum(), np.sqrt(slots * (g @ g) / len(g)))), len(g)


def _ranks(values: Array, present: Array) -> Array:
    """Ranks from 1 within each row; ties share their mean. Overwrites what is not `present`."""
    values[~present] = np.inf  # numpy's fast sort gives up on NaN.
    count, width = values.shape
    order = (values.argsort(axis=1) + width * np.arange(count)[:, None]).ravel()
    ordered = values.ravel()[order].reshape(count, width)
    ranks_in_order = np.tile(np.arange(1.0, width + 1), (count, 1))
    tied = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] < np.inf)
    if (some := np.flatnonzero(tied.any(axis=1))).size:
        starts = np.flatnonzero(np.column_stack([np.ones(len(some), bool), ~tied[some]]))
        sizes = np.diff(starts, append=len(some) * width)
        ranks_in_order[some] = np.repeat(starts % width + (sizes + 1) / 2, sizes).reshape(-1, width)
    ranks = np.empty(values.size)
    ranks[order] = ranks_in_order.ravel()
    return ranks.reshape(count, width)
