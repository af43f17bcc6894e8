import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from statsmodels.regression.rolling import RollingOLS

import marketmodel as mm
from marketmodel.stats import rolling
from tests.helpers import reference


@pytest.fixture(params=["numpy", "compiled", "numba missing"], autouse=True)
def kernel(request, monkeypatch):
    monkeypatch.setattr(rolling, "_HUGE", np.inf if request.param == "numpy" else 0)
    if request.param == "compiled":
        pytest.importorskip("numba")
        monkeypatch.delattr(rolling, "_all_at_once")
    elif request.param == "numba missing":
        monkeypatch.setitem(sys.modules, "numba", None)
        monkeypatch.setattr(rolling, "_compiled", rolling._compiled.__wrapped__)


def series(periods, seed=0):
    random = np.random.default_rng(seed)
    x = pd.Series(random.normal(0.01, 0.04, periods))
    return 1.2 * x + random.normal(0, 0.05, periods), x


def slide(y, x):
    return rolling.rolling(y.to_numpy()[None], x.to_numpy(), 36, 29)


@pytest.mark.parametrize(("periods", "window"), [(100, 24), (96, 24), (30, 30), (20_000, 252)])
def test_matches_statsmodels_with_gaps(periods, window):
    y, x = series(periods)
    y[np.random.default_rng(1).random(periods) < 0.12] = np.nan
    x[7] = np.nan
    minimum = -(-window * 4 // 5)
    theirs = RollingOLS(y, sm.add_constant(x), window, min_nobs=minimum).fit()
    ours = rolling.rolling(y.to_numpy()[None], x.to_numpy(), window, minimum)
    expected = (
        theirs.params.iloc[:, 0],
        theirs.params.iloc[:, 1],
        theirs.bse.iloc[:, 1],
        theirs.rsquared,
    )
    for mine, wanted in zip(ours.values(), expected, strict=True):
        assert_allclose(mine[0, window - 1 :], wanted[window - 1 :], 1e-8, 1e-12)


@pytest.mark.parametrize("window", [3, 4, 7, 8, 31, 45, 60, 61])
def test_any_length_of_window_keeps_each_stock_apart(window):
    y = np.random.default_rng(window).normal(0, 0.05, (3, 60))
    x = series(60)[1].to_numpy()
    expected = np.full(y.shape, np.nan)
    for end in range(3, 61):
        periods = slice(max(end - window, 0), end)
        expected[:, end - 1] = np.polyfit(x[periods], y[:, periods].T, 1)[0]
    assert_allclose(rolling.rolling(y, x, window, 3)["beta"], expected, 1e-8)


def test_an_extreme_value_leaves_no_trace():
    y, x = series(300)
    clean = RollingOLS(y, sm.add_constant(x), 36).fit()
    y[54], x[36] = 1e12, -1e9
    ours = slide(y, x)
    assert_allclose(ours["beta"][0, 90:], clean.params.iloc[90:, 1], 1e-10)
    assert_allclose(ours["beta_se"][0, 90:], clean.bse.iloc[90:, 1], 1e-10)


def test_a_large_mean_costs_no_more_than_the_data_lose():
    y, x = series(200)
    assert_allclose(slide(y + 1e5, x + 1e4)["beta"], slide(y, x)["beta"], 1e-8)


def test_missing_months_use_up_the_window():
    months = pd.date_range("2015-01-31", periods=40, freq="ME")
    y, x = (part.set_axis(months).drop(months[30:32]) for part in series(40))
    beta = mm.rolling(y, x, 12).beta.iloc[:, 0]
    assert beta.iloc[-1] == pytest.approx(reference(y[-10:], x[-10:]).params.iloc[1])
    assert beta.iloc[:10].isna().tolist() == [True] * 9 + [False]


def test_a_flat_stretch_of_the_index_has_no_beta():
    y, x = series(60)
    x[20:40] = 0.013
    assert mm.rolling(y, x, 12).beta.iloc[31:40, 0].isna().all()


@pytest.mark.parametrize("last", [47, 48, 50])
def test_betas_end_with_the_last_return(last):
    y, x = series(60)
    stocks = pd.DataFrame({"gone": y.loc[:last], "listed": y, "never": np.nan})
    x[59] = np.nan
    found = mm.rolling(stocks, x, 24, 12)
    for frame in (found.alpha, found.beta, found.beta_se, found.r2):
        assert [frame[name].last_valid_index() for name in stocks] == [last, 58, None]
    assert_allclose(found.beta.loc[:last, "gone"], found.beta.loc[:last, "listed"])


@pytest.mark.parametrize("beta_only", [False, True])
def test_factors_match_statsmodels_with_gaps(beta_only):
    random = np.random.default_rng(2)
    x = random.normal([0.01, 0, 5], 0.04, (130, 3))
    y = x @ [1.2, -0.4, 0.3] + random.normal(0, 0.05, 130)
    y[random.random(130) < 0.1], x[40, 2] = np.nan, np.nan
    theirs = RollingOLS(y, sm.add_constant(x), 36, min_nobs=30).fit()
    ours = rolling.rolling(y[None], x, 36, 30, beta_only=beta_only)
    expected = {"beta": theirs.params[:, 1], "loadings": theirs.params[:, 2:].T}
    if not beta_only:
        expected |= {
            "alpha": theirs.params[:, 0],
            "beta_se": theirs.bse[:, 1],
            "r2": theirs.rsquared,
        }
    assert ours.keys() == expected.keys()
    for name, wanted in expected.items():
        assert_allclose(ours[name][..., 0, 35:], wanted[..., 35:], 1e-8, 1e-12)


def test_a_factor_that_copies_the_index_for_a_while_leaves_those_windows_empty():
    y, x = (part.to_numpy() for part in series(80))
    factor = np.where(np.arange(80) < 40, 2 * x, np.random.default_rng(3).normal(0, 0.03, 80))
    estimates = rolling.rolling(y[None], np.column_stack([x, factor]), 20, 20)
    for values in estimates.values():
        assert np.isnan(values.ravel()).tolist() == [True] * 40 + [False] * 40
