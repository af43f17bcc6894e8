"""`mm.fit` beside polars-ds, and `mm.rolling` beside the fastest rolling regressions.

python benchmarks/library.py
"""

import numbagg
import numpy as np
import pandas as pd
import polars as pl
import polars_ds as pds
import polars_ols
import statsmodels.api as sm
from common import SEED, race, ragged_returns, report, seconds
from statsmodels.regression.rolling import RollingOLS

import marketmodel as mm


def compare_fit(stocks, index, target):
    # The peer gets its long table ready-made, which is not timed.
    y = stocks.to_numpy().T
    rows, periods = np.nonzero(~np.isnan(y))
    long = pl.DataFrame({"stock": rows, "y": y[rows, periods], "x": index.to_numpy()[periods]})

    def peer():
        return long.group_by("stock").agg(
            pds.lin_reg_report("x", target="y", add_bias=True).alias("fit")
        )

    slopes = peer().sort("stock")["fit"].list.first().struct.unnest()
    table = mm.fit(stocks, index).table
    np.testing.assert_allclose(table[["beta", "beta_se"]], slopes["beta", "std_err"], 1e-7)
    times = race(lambda: mm.fit(stocks, index).table, peer)
    report(f"fit, {y.shape[0]} by {y.shape[1]}", *times, target)


def compare_rolling(stocks, index, window, target):
    y, market = np.ascontiguousarray(stocks.to_numpy().T), index.to_numpy()
    options = {"window": window, "min_count": -(-window * 4 // 5)}

    def peer():
        missing = np.isnan(y)
        x = np.where(missing, np.nan, market)
        n = numbagg.move_sum((~missing).astype(float), window=window, min_count=1)
        x_variance, y_variance = numbagg.move_var(x, **options), numbagg.move_var(y, **options)
        covariance = numbagg.move_cov(x, y, **options)
        beta = covariance / x_variance
        alpha = numbagg.move_mean(y, **options) - beta * numbagg.move_mean(x, **options)
        r2 = beta * covariance / y_variance
        return alpha, beta, np.sqrt((1 - r2) * y_variance / x_variance / (n - 2)), r2

    def ours():
        return mm.rolling(stocks, index, window)

    first = [seconds(work) for work in (ours, ours, peer)]
    fit, over = ours(), stocks.bfill().isna().to_numpy().T  # The peer runs on past a delisting.
    for name, theirs in zip(("alpha", "beta", "beta_se", "r2"), peer(), strict=True):
        expected = np.where(over, np.nan, theirs)
        np.testing.assert_allclose(getattr(fit, name).to_numpy().T, expected, atol=1e-9)
    calls = "; our first call {:.2f} s, our second {:.2f} s, the peer's first {:.2f} s".format(
        *first
    )
    report(f"rolling, {y.shape[0]} by {y.shape[1]}", *race(ours, peer, rounds=41), target, calls)


def compare_factors(stocks, index, window):
    """The peers give only the coefficients, and get their long table ready-made."""
    draws = np.random.default_rng(SEED + 1).normal(0, 0.006, (len(index), 3))
    factors = pd.DataFrame(draws, index.index, ["SMB", "HML", "MOM"])
    x, (m, n), minimum = factors.assign(MKT=index), stocks.shape[::-1], -(-window * 4 // 5)
    columns = {name: np.tile(x[name].to_numpy(), m) for name in x}
    long = pl.DataFrame(
        {"stock": np.repeat(np.arange(m), n), "y": stocks.to_numpy().T.ravel(), **columns},
        nan_to_null=True,
    )
    in_ds = pds.rolling_lin_reg(
        *x,
        target="y",
        window_size=window,
        add_bias=True,
        min_valid_rows=minimum,
        null_policy="skip",
    )
    in_ols = polars_ols.compute_rolling_least_squares(
        "y",
        *x,
        add_intercept=True,
        mode="coefficients",
        rolling_kwargs=polars_ols.RollingKwargs(window_size=window, min_periods=minimum),
    )

    def in_statsmodels(stock):
        model = RollingOLS(stock, sm.add_constant(x), window, min_nobs=minimum)
        return model.fit(params_only=True).params["MKT"]

    def ours():
        return mm.rolling(stocks, index, window, factors=factors)

    first, few = seconds(ours), stocks.iloc[:, :20]
    beta = ours().beta.iloc[window:, 0].dropna()
    np.testing.assert_allclose(beta, in_statsmodels(few.iloc[:, 0])[beta.index], 1e-7)
    peers = {
        "statsmodels": seconds(lambda: few.apply(in_statsmodels)) * m / few.shape[1],
        "polars-ds": seconds(lambda: long.group_by("stock").agg(in_ds)),
        "polars-ols": seconds(lambda: long.group_by("stock").agg(in_ols)),
    }
    each = ", ".join(f"{name} {time:.3g} s" for name, time in peers.items())
    extra = f"; {each}; our first call {first:.2f} s"
    (time,) = race(ours, rounds=3)
    report(f"rolling with three factors, {m} by {n}", time, min(peers.values()), 2, extra)


if __name__ == "__main__":
    print("seed", SEED)
    for count, periods, daily, target, window in (
        (5000, 360, False, 5, 60),
        (3000, 5040, True, 2, 252),
    ):
        returns = ragged_returns(count, periods, daily)
        stocks, index = returns.drop(columns="MKT"), returns["MKT"]
        compare_fit(stocks, index, target)
        compare_rolling(stocks, index, window, 2 if daily else 2.5)
    compare_factors(stocks, index, window)
