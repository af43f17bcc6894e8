import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import marketmodel as mm
from marketmodel.estimation.results import Method
from marketmodel.market.weighted_beta import covariances, weighted_error
from marketmodel.market.worked_stocks import WorkedStocks
from marketmodel.stats import ols
from marketmodel.valuation import chain
from marketmodel.valuation.analysis import PeerValuation
from marketmodel.valuation.settings import Company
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
    table, peers = outcome.table, outcome.result.of(PeerValuation).group
    betas = table[["beta", "beta_low", "beta_high"]] * weight + 1 - weight
    assert_allclose(table.filter(like="cost_of_equity"), 0.04 + 0.05 * betas)
    assert_allclose(table["beta_unlevered"], betas["beta"] / [1.3, 1.5])
    returns = monthly_logs(prices)
    blend = reference(returns["ACME"] / 2.6 + returns["BOLT"] / 3, returns["MKT"])
    assert peers.own.se == pytest.approx(weight * blend.bse.iloc[1])
    assert peers.mean.cost_of_equity == pytest.approx(
        0.04 + 0.05 * 1.4 * table["beta_unlevered"].mean()
    )


def unlevered(beta, company):
    structure = chain.CapitalStructure(company.ratio, [company])
    return chain.unlever(np.array([beta]), [structure], "hamada").item()


def test_damodaran_s_disney_studios():
    studios = {"debt_to_equity": "53.89%", "tax_rate": "40%"}
    assert round(unlevered(1.57, Company(**studios)), 4) == 1.1864
    with_cash = Company(**studios, market_cap=100.0, cash=0.0893 * 153.89)
    assert round(unlevered(1.57, with_cash), 4) == 1.3027


def summary(outcome):
    return pd.read_csv(outcome.folder / "valuation.csv", index_col="quantity")[
        ["value", "low", "high"]
    ]


def peers_of(outcome):
    return json.loads((outcome.folder / "results.json").read_text("utf-8"))["peers"]


@pytest.mark.parametrize(("unlevering", "shield"), [("hamada", 1), ("Harris-Pringle", 0)])
def test_the_chain_from_amounts_to_a_wacc(run, unlevering, shield):
    prices = make_prices(stocks=list("ABC"))
    cap, debt, cash = np.array([[100, 50, 80], [20, 200, -8], [12, 0, 0]], float)
    tax, debt_beta = np.array([[0.21, 0.3, 0.25], [0, 0.3, 0]])
    keys = ("market_cap", "debt", "cash", "tax_rate", "debt_beta")
    rows = np.transpose([cap, debt, cash, tax, debt_beta]).tolist()
    target = {"market_cap": 10, "debt": 4, "tax_rate": "25%", "debt_beta": 0.1}
    target |= {"cost_of_debt": "6%", "size_premium": "1%", "country_premium": "2%"}
    companies = {n: dict(zip(keys, row, strict=True)) for n, row in zip("ABC", rows, strict=True)}
    companies["C"] = {"debt_to_equity": -0.1, "tax_rate": 0.25}  # Net cash.
    valuation = SETTINGS | {"companies": companies, "target": target, "unlevering": unlevering}
    outcome = run(prices, valuation=valuation, report={"formats": ["csv", "json"]})

    k, own_k = (1 - shield * tax) * debt / cap, (1 - shield * 0.25) * 0.4
    unlevered = (outcome.table["beta"] + debt_beta * k) / (1 + k) / (1 - cash / (cap + debt))
    mean = np.array([unlevered.mean(), *stats.ttest_1samp(unlevered, 0).confidence_interval()])
    relevered = mean + (mean - 0.1) * own_k
    equity = 0.04 + 0.05 * relevered + 0.03
    median = [unlevered.median(), np.nan, np.nan]
    wacc = equity * 10 / 14 + 0.06 * 0.75 * 4 / 14
    assert_allclose(outcome.table["beta_unlevered"], unlevered)
    assert_allclose(summary(outcome), [mean, median, relevered, equity, wacc, wacc / 0.75])
    peers = peers_of(outcome)
    assert peers["relevered_median"] == pytest.approx(median[0] * (1 + own_k) - 0.1 * own_k)
    assert [peer["without"]["beta_unlevered"] for peer in peers["companies"]] == pytest.approx(
        [unlevered.drop(name).mean() for name in "ABC"]
    )
    grid = peers["grid"]
    assert grid["betas"][::2] == pytest.approx(relevered[[1, 0, 2]])
    assert grid["costs"][0][4] == pytest.approx(wacc[1] + relevered[1] * 0.01 * 10 / 14)


def test_peers_that_agree_keep_their_own_errors(run, prices):
    prices["BOLT"] = prices["ACME"] * (1 + np.random.default_rng(0).normal(0, 1e-4, len(prices)))
    companies = {name: {"debt_to_equity": 0, "tax_rate": 0.2} for name in ("ACME", "BOLT")}
    outcome = run(prices, valuation={"companies": companies})
    headline = outcome.table.loc["ACME", ["beta", "beta_low_robust", "beta_high_robust"]]
    assert_allclose(summary(outcome).iloc[0], headline.astype(float), atol=2e-3)


def test_a_cost_of_equity_has_the_headline_interval(run):
    prices = make_prices(stocks=list("ABCDEF"))
    table = run(prices, valuation={"risk_free": 0.04, "equity_premium": 0.05}).table
    assert (table["beta_low_robust"] < table["beta_low"] - 0.01).any()
    assert_allclose(
        table[["cost_of_equity_low", "cost_of_equity_high"]],
        0.04 + 0.05 * table[["beta_low_robust", "beta_high_robust"]],
    )


@pytest.mark.parametrize(
    ("valuation", "who"),
    [(SETTINGS, "peer"), ({"risk_free": 0.04, "equity_premium": 0.05}, "stock")],
)
def test_a_valuation_that_cannot_be_made_fails(run, prices, valuation, who):
    with pytest.raises(
        mm.DataError, match=rf'(?s)no {who} has a beta.*"welch".*needs daily prices'
    ):
        run(prices, valuation=valuation | {"beta": "welch"})


def test_a_peer_with_too_few_prices_is_left_out_aloud(run, prices):
    prices.iloc[:-5, 1] = np.nan
    outcome = run(prices, valuation=SETTINGS, report={"formats": ["html"]})
    assert outcome.exit_code == 3
    assert "BOLT is left out of the peer group" in str(outcome.printout())
    assert "BOLT is left out of the peer group" in (outcome.folder / "report.html").read_text(
        "utf-8"
    )


@pytest.mark.parametrize(
    ("figures", "flag"),
    [
        ({"debt_to_equity": 15.8}, "heavy debt with no debt beta"),
        ({"debt_to_equity": 3.8, "debt_beta": 0.4}, ""),
        ({"debt_to_equity": 15.8, "debt_beta": 0.4}, "extreme debt"),
        ({"market_cap": 10, "debt": 1, "cash": 9}, "mostly cash"),
        ({"market_cap": 2e9, "debt": 400}, "D/E out of scale"),
    ],
)
def test_doubtful_figures_are_flagged(run, prices, figures, flag):
    companies = SETTINGS["companies"] | {"BOLT": figures | {"tax_rate": 0.2}}
    assert run(prices, valuation={"companies": companies}).table["flags"].tolist() == ["", flag]


@pytest.mark.parametrize(("entry", "flagged"), [({}, True), ({"currency": "USD"}, False)])
def test_a_peer_from_another_file_needs_its_currency_stated(run, prices, entry, flagged):
    table = run(prices[["ACME", "MKT"]], prices[["BOLT"]], entry=entry, valuation=SETTINGS).table
    assert table["flags"].tolist() == ["", "MKT: currencies not stated" * flagged]


def test_the_study_averages_the_five_weekdays(run):
    prices = make_prices(1500, "B")[:"2022-06"]
    prices.loc[:"2018-12", "BOLT"] = np.nan
    outcome = run(prices, valuation=SETTINGS, report={"formats": ["csv", "json"]})
    table = pd.read_csv(outcome.folder / "valuation_study.csv", index_col=[1, 2, 0]).sort_index()
    cells = {(cell["frequency"], cell["years"]): cell for cell in peers_of(outcome)["study"]}

    def betas(closes, figure="params"):
        returns = np.log(closes).diff()["2020-07":]
        fits = [reference(returns[name], returns["MKT"]) for name in prices.columns[:2]]
        return [getattr(fit, figure).iloc[1] for fit in fits]

    days = ("MON", "TUE", "WED", "THU", "FRI")
    weeks = [prices.resample(f"W-{day}").last()[:"2022-06"] for day in days]
    errors = np.mean([betas(closes, "bse") for closes in weeks], axis=0)
    weekly = np.array(list(map(betas, weeks)))
    assert_allclose(
        table.loc["weekly", 2].T,
        [
            weekly.mean(0),
            weekly.min(0),
            weekly.max(0),
            errors,
            [0.4, 1],
            weekly.mean(0) / [1.3, 1.5],
        ],
    )
    by_day, cell = (weekly / [1.3, 1.5]).mean(axis=1), cells["weekly", 2]
    found = [each["beta_unlevered"] for each in (cell, cell["lowest_day"], cell["highest_day"])]
    assert found == pytest.approx([by_day.mean(), by_day.min(), by_day.max()])
    assert_allclose(table.loc["daily", 2]["beta"], betas(prices))
    assert_allclose(table.loc["monthly", 2]["beta"], betas(prices.resample("ME").last()))
    assert [cells["monthly", years]["peers"] for years in (2, 5, 10)] == [2, 1, 0]


@pytest.mark.parametrize("beta", ["ols", "sum", "forecast"])
def test_the_valuation_is_shown_with_nothing_excluded_too(run, beta):
    prices, valuation = make_prices(700, "B"), SETTINGS | {"beta": beta}
    whole = summary(run(prices, valuation=valuation))["value"]["cost_of_equity"]
    data = {"exclude": [["2018-11", "2019-02"]]}
    peers = peers_of(run(prices, valuation=valuation, data=data, report={"formats": ["json"]}))
    assert peers["variants"]["all_periods"]["cost_of_equity"] == pytest.approx(whole)
    assert peers["cost_of_equity"]["value"] != pytest.approx(whole)


def test_each_variant_is_the_valuation_with_that_choice(run, prices):
    outcome = run(prices, valuation=SETTINGS, report={"formats": ["json"]})
    variants, returns = peers_of(outcome)["variants"], monthly_logs(prices)
    total = returns[["ACME", "BOLT"]].std() / returns["MKT"].std()
    assert variants["total"]["beta_unlevered"] == pytest.approx((total / [1.3, 1.5]).mean())
    for key, name in (("beta", "blume"), ("beta", "dimson"), ("unlevering", "harris_pringle")):
        other = summary(run(prices, valuation=SETTINGS | {key: name}))["value"]
        assert variants[name]["cost_of_equity"] == pytest.approx(other["cost_of_equity"])


@pytest.mark.parametrize("errors", ["classical", "hc3", "hac"])
def test_the_covariances_give_the_error_at_any_weights(run, errors):
    returns = run(make_prices(stocks=list("ABCD"))).result.returns
    rows, weights, method = [3, 0, 2], np.array([0.2, -0.7, 1.5]), Method(errors=errors)
    matrix = covariances(returns, rows, method)[errors]
    assert weights @ matrix @ weights == pytest.approx(
        weighted_error(returns, rows, weights, method).se ** 2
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
        .result.of(WorkedStocks)[0]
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


PESOS = {"currency": "usd", "inflation": {"USD": "2.2%", "mxn": "3.8%"}}
IN_PESOS = {"currency": "MXN", "cost_of_debt": "9%", "specific_premium": "1%"}


def test_the_cost_of_equity_is_converted_and_the_cost_of_debt_is_not(run, prices):
    target = SETTINGS["target"] | IN_PESOS
    report = {"formats": ["csv", "json", "html"]}
    outcome = run(prices, valuation=SETTINGS | PESOS | {"target": target}, report=report)
    table = summary(outcome)
    equity = (1.05 + 0.05 * table.loc["beta_relevered"]) * 1.038 / 1.022 - 1
    wacc = equity * 2 / 3 + 0.09 * 0.8 / 3
    assert_allclose(table.iloc[3:], [equity, wacc, wacc / 0.8])
    assert_allclose(outcome.table["cost_of_equity"], 0.04 + 0.05 * outcome.table["beta"])
    assert peers_of(outcome)["currency"] == "MXN"
    assert 'MXN,"nominal, after tax"' in (outcome.folder / "valuation.csv").read_text("utf-8")
    assert "The WACC is nominal and after tax, in MXN" in str(outcome.printout())
    page = (outcome.folder / "report.html").read_text("utf-8")
    assert "in USD, and leaves out the target&#39;s specific premium of 1%" in page


@pytest.mark.parametrize(
    ("keys", "currency", "message"),
    [
        ({"currency": "USD"}, "MXN", "inflation has no rate for MXN or USD"),
        ({"currency": "USD", "inflation": {"USD": 0.02}}, "MXN", "has no rate for MXN:"),
        ({}, "MXN", "valuation.currency is missing"),
        (PESOS, None, "target.currency is missing, though inflation names MXN"),
        ({"currency": "dollar"}, None, "three-letter code"),
    ],
)
def test_currencies_that_leave_a_doubt_stop_the_run(run, prices, keys, currency, message):
    target = SETTINGS["target"] | ({"currency": currency} if currency else {})
    with pytest.raises(mm.ConfigError, match=message):
        run(prices, valuation=SETTINGS | keys | {"target": target})


def dated(*ratios, **last):
    rows = [{"date": day, "debt_to_equity": ratio, "tax_rate": 0.4} for day, ratio in ratios]
    return [*rows[:-1], rows[-1] | last][::-1]


@pytest.mark.parametrize("frequency", ["daily", "weekly", "monthly"])
def test_each_beta_is_unlevered_at_the_debt_of_its_own_window(run, frequency):
    """The window's last day, 31 December 2022, is a Saturday."""
    prices = make_prices(1900, "B", ["ACME", "BOLT", "CORE"], start="2016")
    prices.loc[:"2020-06", "CORE"] = np.nan
    yearly = [(f"{year}-12-31", (year - 2016) / 10) for year in range(2017, 2023)]
    later = {"date": "2023-01-31", "debt_to_equity": 1.2, "tax_rate": 0.1}
    companies = {
        "ACME": [later, *dated(*yearly, tax_rate=0.2, market_cap=100, cash=16)],
        "BOLT": dated(("2015-12", 0.9), ("2016-12", 0.7)),
        "CORE": dated(*yearly),
    }
    data = {"frequency": frequency, "start": "2018-01", "end": "2022-12"}
    outcome = run(prices, data=data, valuation={"companies": companies})
    table = outcome.table
    assert_allclose(table["debt_to_equity"], [0.4, 0.7, 0.5])
    assert_allclose(table["beta_unlevered"], table["beta"] / [1.32 * 0.9, 1.42, 1.3])
    study = pd.read_csv(outcome.folder / "valuation_study.csv", index_col=[1, 2, 0]).sort_index()
    for each in ("daily", "weekly", "monthly"):
        own = study.loc[each, 2]
        assert_allclose(own["beta_unlevered"], own["beta"] / [1.44 * 0.9, 1.42, 1.33])
    if frequency != "weekly":  # The study's weeks end on five days.
        columns = ["beta", "beta_se", "beta_unlevered"]
        assert_allclose(study.loc[frequency, 5][columns][:2], table[columns][:2])
    again = mm.run(outcome.folder / "replay.toml", "again")
    assert again.table.equals(table)
