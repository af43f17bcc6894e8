"""Odd prices and dates that lie just on one side of a rule."""

import numpy as np
import pytest

import marketmodel as mm
from marketmodel.prepare import comoving, influence
from marketmodel.stats import ols
from tests.helpers import make_prices, reference, true_beta


def acme(outcome, column):
    return outcome.table.loc["ACME", column]


@pytest.mark.parametrize(("recovery", "status"), [(1, "failed"), (1.6, "ok")])
def test_a_monthly_collapse_is_no_split_if_it_rebounds(run, prices, recovery, status):
    prices.loc["2019-01":, "ACME"] /= 4
    prices.loc["2019-02":, "ACME"] *= recovery
    assert acme(run(prices), "status") == status


def test_a_split_is_judged_by_the_prices_next_to_it(run, prices):
    prices.loc["2018-12":, "ACME"] *= 2.2
    clean = true_beta(prices)
    prices.loc["2019-01":, "ACME"] /= 2
    outcome = run(prices, data={"splits": {"ACME": {"2019-01-15": 2}}})
    assert acme(outcome, "beta") == pytest.approx(clean)


@pytest.mark.parametrize(("day", "flagged"), [("2012-06-30", True), ("2008-06-30", False)])
def test_a_large_move_before_the_window_is_flagged_for_ten_years(run, day, flagged):
    prices = make_prices(169, start="2005-12-01")
    prices.loc[day:, "ACME"] /= 2
    flags = acme(run(prices, data={"start": "2015"}), "flags")
    assert flags == f"large move before the window, on {day}" * flagged


def test_stocks_in_step_vouch_for_one_that_only_hints_at_a_lag(run):
    prices = make_prices(stocks=["ACME", *"BCDEF"])
    market = np.log(prices["MKT"]).diff().fillna(0).to_numpy()
    lag, noise = np.append(0, market[:-1]), np.random.default_rng(0).normal(0, 0.04, len(market))
    both = np.column_stack([np.ones(len(market)), market, lag])
    noise -= both @ np.linalg.lstsq(both, noise)[0]
    prices["ACME"] = 100 * np.exp(np.cumsum(0.3 * lag + noise))
    assert acme(run(prices[["ACME", "MKT"]]), "flags") == "may be one month late"
    assert acme(run(prices), "flags") == ""
    # Two stocks that hardly follow the index are no witnesses.
    weak = 100 * np.exp(np.cumsum(0.2 * market + noise))
    assert (
        acme(run(prices[["ACME", "MKT"]].assign(B=weak, C=2 * weak)), "flags")
        == "may be one month late"
    )


def test_every_stock_in_a_file_is_excused_by_the_market_s_own_crash(run, years):
    years.loc["2018-05-15":] *= [0.52, 0.52, 0.6]
    assert run(years).table["status"].tolist() == ["ok", "ok"]


def test_a_move_that_hardly_changes_the_estimates_is_not_flagged(run, years):
    years.loc["2018-05-15":, "ACME"] *= 1.12
    moved = true_beta(years) - true_beta(make_prices(1305, "B", start="2014-12-31"))
    outcome = run(years)
    assert abs(moved) < acme(outcome, "beta_se")
    assert acme(outcome, "flags") == ""


@pytest.mark.parametrize(("second", "matters"), [(-0.1, True), (0.1, False)])
def test_a_spike_moves_beta_only_if_the_index_differs_over_its_two_legs(second, matters):
    x, noise = np.random.default_rng(0).normal(0, 0.04, (2, 60))
    x[20:22], error = (0.1, second), 0.2
    y = x + noise + error * (np.eye(60)[20] - np.eye(60)[21])
    clean = reference(x + noise, x)
    assert (abs(reference(y, x).params - clean.params) > 1.2 * clean.bse).any() == matters
    row, error, first, last = (np.array([value]) for value in (0, error, 20, 21))
    assert influence.moves_a_stock(ols.fit(y[None], x), row, error, x, first, last) == matters


def test_the_t_of_a_correlation_keeps_its_sign():
    x, noise = np.random.default_rng(0).uniform(-0.05, 0.05, (2, 60))
    stocks = np.array([noise + x, noise - x])
    found, _ = comoving.t_values(stocks, x[None])
    assert found[:, 0] == pytest.approx([reference(y, x).tvalues[1] for y in stocks], 1e-4)


def test_a_tiny_yield_with_two_decimals_is_taken_as_published(run, prices):
    """Stored in single precision, 0.07 comes back as 0.0700000003."""
    model = {"risk_free": {"series": "RF", "quote": "annual_percent"}}
    assert acme(run(prices.assign(RF=0.07 + 3e-10), model=model), "beta") == pytest.approx(
        true_beta(prices)
    )
    with pytest.raises(mm.DataError, match="looks like a fraction"):
        run(prices.assign(RF=0.0712), model=model)


def test_accept_vouches_for_a_tiny_negative_yield(run, prices):
    model = {"risk_free": {"series": "RF", "quote": "annual_percent"}}
    outcome = run(prices.assign(RF=-0.125), model=model, data={"accept": {"RF": "all"}})
    assert outcome.result.returns.main.risk_free == pytest.approx(np.log(1 - 0.125 / 1200))


@pytest.mark.parametrize(
    ("height", "kept", "status"), [(1.4, 1, "failed"), (1.22, 1, "ok"), (2, 1.15, "ok")]
)
def test_a_spike_fails_only_if_it_is_a_quarter_and_comes_right_back(
    run, years, height, kept, status
):
    years["ACME"] = years["MKT"] * years["ACME"] ** 0.3
    years.loc["2018-05-31", "ACME"] *= height
    years.loc["2018-06-01":, "ACME"] *= kept
    assert acme(run(years), "status") == status


def test_a_spike_in_the_price_that_opens_the_window_is_weighed_by_its_second_leg():
    x, noise = np.random.default_rng(0).normal(0, 0.04, (2, 60))
    x[0] = 0.12
    y, clean = x + noise - 0.3 * np.eye(60)[0], reference(x + noise, x)
    assert abs(reference(y, x).params[1] - clean.params[1]) > 2 * clean.bse[1]
    row, error, first, last = (np.array([value]) for value in (0, 0.3, -1, 0))
    assert influence.moves_a_stock(ols.fit(y[None], x), row, error, x, first, last)


def test_a_stock_that_hardly_follows_the_index_cannot_deny_its_spike(run, prices):
    prices["ACME"] = make_prices(seed=7)["MKT"] * prices["MKT"] ** 0.2
    prices.loc["2018-06", "MKT"] *= 1.26
    assert acme(run(prices[["ACME", "MKT"]]), "flags") == "MKT: spike on 2018-06-30"
