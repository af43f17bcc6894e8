"""Other estimators of beta. Each gives a beta and a standard error for every stock."""

import numpy as np

from marketmodel.arrays import Array, Columns, divide, in_blocks, row_means, shifted
from marketmodel.config.schema import Estimators
from marketmodel.records.results import Estimate, Prior
from marketmodel.records.returns import Sample
from marketmodel.stats import covariance, inference, ols

CROSS_SECTION = 10  # Stocks needed for Vasicek's prior to come from the data.
_FEWEST_DF = 3
_FEWEST_DAYS = 60
_WEAKEST_DIVISOR = 0.1
Slope = tuple[Array, Array, Array]
"""Beta, its standard error, and the degrees of freedom."""


def slope(fit: ols.Fit, fewest_df: float = _FEWEST_DF) -> Slope:
    enough = np.where(fit.df >= fewest_df, 1.0, np.nan)
    return fit.coefficients[:, 1] * enough, covariance.classical(fit)[:, 1] * enough, fit.df


def blume(beta: Array) -> Array:
    """2/3 β + 1/3."""
    return 2 / 3 * beta + 1 / 3


def choose_prior(beta: Array, settings: Estimators) -> Prior:
    known = beta[~np.isnan(beta)]
    enough = len(known) >= CROSS_SECTION
    mean, variance = (float(known.mean()), float(known.var(ddof=1))) if enough else (1.0, 0.25)
    given = settings.prior_mean, settings.prior_variance
    return Prior(
        mean if given[0] is None else given[0],
        given[1] or variance,
        enough and given == (None, None),
    )


def vasicek(base: Slope, prior: Prior) -> Slope:
    """w β + (1 - w) prior, with w = v / (v + se²); the error is the posterior's deviation."""
    beta, se, df = base
    weight = np.where(se == 0, 1.0, divide(prior.variance, prior.variance + se**2))
    return weight * beta + (1 - weight) * prior.mean, np.sqrt(weight) * se, df


def dimson(y: Array, x: Array, lags: int) -> Slope:
    """The sum of the slopes on the index and its lags.

    With the lags entered as differences from the index, that sum is the first slope.
    """
    differences = [shifted(x, lag) - x for lag in range(1, lags + 1)]
    return slope(ols.fit(y, np.column_stack([x, *differences])))


def scholes_williams(y: Array, x: Array, fit: ols.Fit) -> Slope:
    """(β_lag + β + β_lead) / (1 + 2ρ), with ρ taken over the stock's own periods.

    `fit` is that of `y` on `x`.
    """
    lag, lead, used = shifted(x, 1), shifted(x, -1), ~np.isnan(y)
    beta, se, df = slope(fit)
    total = beta + slope(ols.fit(y, lag))[0] + slope(ols.fit(y, lead))[0]
    if (used == used[:1]).all():  # Then the index's own moments are the same for every stock.
        used = used[:1]
    own_lag = ols.fit(np.broadcast_to(x, used.shape), lag, mask=used)
    divisor = 1 + 2 * np.sign(own_lag.coefficients[:, 1]) * np.sqrt(own_lag.r2)
    divisor[~(divisor > _WEAKEST_DIVISOR)] = np.nan
    # It is an instrumental-variable slope, with the three index returns' sum as the instrument.
    instrument = lag + x + lead
    used = used & ~np.isnan(instrument)
    variance = row_means(instrument**2, used) - row_means(instrument, used) ** 2
    ratio = np.sqrt(np.maximum(variance, 0) * fit.n * fit.unscaled[:, 1, 1])
    return total / divisor, se * ratio / divisor, df


def welch(log_y: Array, log_x: Array) -> Slope:
    """Daily simple returns held to -2 to +4 times the index's, weighted by exp(-2 age/252)."""
    x = np.expm1(log_x)
    weights = np.exp(-2 * np.arange(len(x))[::-1] / 252)

    def measure(block: Array) -> Columns:
        clipped = np.clip(np.expm1(block), np.minimum(-2 * x, 4 * x), np.maximum(-2 * x, 4 * x))
        fit, trace = ols.traced(clipped, x, weights=weights)
        beta, _, df = slope(fit, _FEWEST_DAYS - 2)
        # These weights express age, not precision, so only a robust error is valid.
        se = covariance.hc3(covariance.influence(trace)[:, 1])
        return {"beta": beta, "se": np.where(np.isnan(beta), np.nan, se), "df": df}

    found = in_blocks(measure, log_y)
    return found["beta"], found["se"], found["df"]


def estimate_all(
    y: Array, sample: Sample, fits: Columns, settings: Estimators, confidence: float
) -> tuple[dict[str, Estimate], Prior]:
    x, unit = sample.index, sample.periods.unit
    beta, se, df = base = fits["estimate"][:, 1], fits["se"][:, 1], fits["df"]
    prior = choose_prior(beta, settings)
    few = _FEWEST_DF + 2
    found: dict[str, tuple[Slope, str]] = {
        "ols": (base, ""),
        "blume": ((blume(beta), 2 / 3 * se, df), ""),
        "vasicek": (vasicek(base, prior), "beta has no standard error"),
        "dimson": (dimson(y, x, settings.dimson_lags), "too few periods follow an index return"),
        "scholes_williams": (
            scholes_williams(y, x, ols.fit(y, x)),
            "too few periods, or the index's autocorrelation is near -0.5 or below",
        ),
        "welch": _welch_in_window(sample),
        "up": (slope(ols.fit(y, x, mask=x > 0)), f"the index rose in fewer than {few} {unit}s"),
        "down": (slope(ols.fit(y, x, mask=x < 0)), f"the index fell in fewer than {few} {unit}s"),
    }
    estimates = {}
    for name, ((value, error, freedom), why) in found.items():
        value = np.where(np.isnan(beta), np.nan, value)
        margin = inference.critical_t(freedom, confidence) * error
        reasons = np.where(np.isnan(value) & ~np.isnan(beta), np.asarray(why, object), "")
        estimates[name] = Estimate(value, error, value - margin, value + margin, reasons)
    return estimates, prior


def _welch_in_window(sample: Sample) -> tuple[Slope, str]:
    daily = sample.histories.get("daily")
    if daily is None:
        empty = np.full(len(sample.stocks), np.nan)
        return (empty, empty, empty), "it needs daily prices"
    window = slice(daily.window_start, None)
    found = welch(daily.stocks[:, window], daily.index[window])
    return found, f"it needs {_FEWEST_DAYS} daily returns in the window"
