from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import marketmodel as mm
from marketmodel.analyses.weighted import weighted_error
from marketmodel.records.regression import Method
from marketmodel.stats import ols
from tests.helpers import make_prices, monthly_logs, reference

SETTINGS = {
    "risk_free": 0.04,
    "equity_premium": 0.05,
    "companies": {
        "ACME": {"debt_to_equity": 0.4, "tax_rate": 0.25},
        "BOLT": {"debt_to_equity": 1, "tax_rate": 0.5},
    },
    "target": {"debt_to_equity": 0.5, "tax_rate": 0.2},
}


@pytest.mark.parametrize(("name", "weight"), [("ols", 1), ("blume", 2 / 3)])
def test_cost_of_equity_and_peers(run, prices, name, weight):
    outcome = run(prices, valuation=SETTINGS | {"beta": name}, model={"errors": "classical"})
    table, peers = outcome.table, outcome.result.facts("valuation")
    betas = table[["beta", "beta_low", "beta_high"]] * weight + 1 - weight
    assert_allclose(table.filter(like="cost_of_equity"), 0.04 + 0.05 * betas)
    assert_allclose(table["beta_unlevered"], betas["beta"] / [1.3, 1.5])
    returns = monthly_logs(prices)
    blend = reference(returns["ACME"] / 2.6 + returns["BOLT"] / 3, returns["MKT"])
    assert peers.se == pytest.approx(weight * blend.bse.iloc[1])
    assert peers.cost_of_equity.value == pytest.approx(
        0.04 + 0.05 * 1.4 * table["beta_unlevered"].mean()
    )


def test_the_mean_s_error_allows_for_correlation_with_ragged_samples(run):
    returns = run(make_prices(121, stocks=list("ABCDEF"), start="2000")).result.returns
    random = np.random.default_rng(0)
    x, weights, means, errors = random.normal(size=120), np.full(6, 1 / 6), [], []
    late = np.arange(120) < np.arange(0, 60, 10)[:, None]
    for _ in range(400):
        y = np.where(late, np.nan, x + random.normal(size=120) + random.normal(0, 0.5, (6, 120)))
        means.append(ols.fit(y, x).coefficients[:, 1].mean())
        drawn = replace(returns, samples=(replace(returns.main, stocks=y, index=x),))
        errors.append(weighted_error(drawn, range(6), weights, Method())[0])
    assert np.mean(errors) == pytest.approx(np.std(means), rel=0.1)


@pytest.mark.parametrize("errors", ["classical", "hc3", "hac"])
def test_a_portfolio_is_the_regression_of_its_returns(run, prices, errors):
    weights = {"ACME": 1.25, "bolt": -0.25}
    portfolio = run(prices, portfolio={"weights": weights}, model={"errors": errors}).result.facts(
        "portfolio"
    )
    returns = monthly_logs(prices)
    blend = mm.fit(
        1.25 * returns["ACME"] - 0.25 * returns["BOLT"], returns["MKT"], errors=errors
    ).table
    assert_allclose(portfolio.beta, blend[["beta", "beta_low", "beta_high"]].iloc[0])
    assert portfolio.holdings["share"].sum() == pytest.approx(1)


def test_a_failed_holding_leaves_the_portfolio_without_a_beta(run, prices):
    prices.iloc[5, 1] = -1
    weights = {"weights": {"ACME": 0.5, "BOLT": 0.5}}
    result = run(
        prices, portfolio=weights, valuation=SETTINGS, report={"formats": ["html", "json"]}
    ).result
    assert np.isnan(result.facts("portfolio").beta.value)
    assert result.facts("valuation").left_out == ("BOLT",)


def test_factors_stand_beside_the_one_index_fit(run):
    prices = make_prices(stocks=["ACME", "SMB", "HML"])
    prices.iloc[:6, 1] = np.nan
    outcome = run(
        prices, model={"factors": ["SMB", "HML"]}, report={"formats": ["html"], "detail": "all"}
    )
    returns, row = monthly_logs(prices), outcome.table.loc["ACME"]
    fit = reference(returns["ACME"], returns[["MKT", "SMB", "HML"]])
    assert row["factor_alpha":"factor_r2"].tolist() == pytest.approx([*fit.params, fit.rsquared])
    assert (row["n"], row["factor_n"], row["crosscheck"]) == (48, 42, "pass")
    assert row["volatility"] == pytest.approx(returns["ACME"].std() * 12**0.5)
    assert row["volatility_systematic"] == pytest.approx(
        row["beta"] * returns["MKT"].std() * 12**0.5
    )


def test_collinear_factors_are_named(run):
    returns = make_prices(stocks=["ACME", "A", "B", "C"]).pct_change().iloc[1:]
    returns = returns.assign(SUM=returns["A"] + returns["C"]).round(4)
    with pytest.raises(mm.DataError, match="A, C and SUM are collinear"):
        run(returns, entry={"holds": "returns"}, model={"factors": ["A", "B", "C", "SUM"]})


def test_predictions_match_statsmodels(run, prices):
    settings = {"index_moves": [-0.07, 0.02], "target": 0.01}
    equation = (
        run(prices, prediction=settings, model={"errors": "classical"}, report={"detail": "ACME"})
        .result.facts("details")[0]
        .equation
    )
    returns = monthly_logs(prices)
    fit = reference(returns["ACME"], returns["MKT"])
    expected = fit.get_prediction([[1, -0.07], [1, 0.02]]).summary_frame().drop(columns="mean_se")
    assert_allclose(np.transpose(equation.predictions[1:6]), expected)
    assert fit.predict([1, equation.x_at_target]).item() == pytest.approx(0.01)
    contour = equation.contours[1]
    errors = equation.y - contour.first[:, None] - contour.second[:, None] * equation.x[:, 0]
    assert_allclose((errors**2).sum(axis=1), contour.sse)
