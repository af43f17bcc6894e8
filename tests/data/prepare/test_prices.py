"""What cannot be real fails; what could be real stays in, and is flagged if it matters."""

import json

import numpy as np
import pandas as pd
import pytest

import marketmodel as mm
from marketmodel.data.prepare import comoving, influence
from marketmodel.stats import ols
from tests.helpers import beta_of, closes, make_prices, reference, true_beta

ADJUSTED = {"adjusted": True}


def acme(outcome, column):
    return outcome.table.loc["ACME", column]


def test_a_mistyped_index_level_stops_the_run_until_it_is_ignored(run, years):
    months = closes(years, "M").copy()
    months.loc["2017-06-30", "MKT"] *= 0.6
    with pytest.raises(
        mm.DataError, match=r'index cannot be used.*ignore = { "MKT" = \["2017-06-30"\] }'
    ):
        run(months)
    outcome = run(months, data={"ignore": {"MKT": "2017-06-30"}})
    months.loc["2017-06-30", "MKT"] = np.nan
    assert (acme(outcome, "n"), acme(outcome, "beta")) == (58, pytest.approx(beta_of(months)))


def test_the_same_move_passes_unflagged_when_the_stocks_bear_it_out(run, years):
    months = closes(years, "M").copy()
    months.loc["2017-06-30"] *= [0.55, 0.5, 0.6]
    outcome = run(months)
    assert outcome.table["flags"].tolist() == ["", ""]
    assert acme(outcome, "beta") == pytest.approx(beta_of(months))


def test_a_doubt_about_the_index_flags_every_stock_with_its_own_beta_without_it(run, years):
    months = closes(years, "M").copy()
    months.loc["2017-06-30", "MKT"] *= 1.2
    outcome = run(months, report={"formats": ["json"]})
    assert outcome.table["flags"].tolist() == ["MKT: spike on 2017-06-30"] * 2
    months.loc["2017-06-30", "MKT"] = np.nan
    for entry in json.loads((outcome.folder / "results.json").read_text())["stocks"]:
        (flag,) = entry["data"]["flags"]
        assert flag["beta_without"] == pytest.approx(beta_of(months, entry["stock"]))


def test_a_crash_with_the_market_passes_even_in_unadjusted_prices(run, years):
    spell = years["2018-03-01":"2018-03-30"].index
    shocks = pd.DataFrame(0.0, years.index, years.columns)
    shocks.loc[spell, "ACME"] = np.random.default_rng(0).normal(0, 0.05, len(spell))
    shocks.loc["2018-03-12"] = [-0.75, -0.1, -0.08]
    crashed = years * np.exp(shocks.cumsum())
    outcome = run(crashed)
    assert acme(outcome, "beta") == pytest.approx(beta_of(closes(crashed, "M")))
    assert acme(outcome, "flags") == "large move on 2018-03-12"


def test_a_move_is_judged_against_the_stock_s_own_volatility(run, years):
    months = closes(years, "M").copy()
    months["BOLT"] *= np.exp(np.random.default_rng(0).normal(0, 0.25, len(months)).cumsum())
    months.loc["2017-06-30", ["ACME", "BOLT"]] *= 1.7
    outcome = run(months)
    assert "spikes" in acme(outcome, "reason")
    assert outcome.table.loc["BOLT", ["status", "flags"]].tolist() == [
        "ok",
        "hardly related to the index",
    ]


@pytest.mark.parametrize(("factor", "status"), [(1 / 2, "failed"), (1 / 2.4, "ok")])
def test_an_adjusted_heading_is_a_claim_to_check(run, years, factor, status):
    years.loc["2017-06-14":, "ACME"] *= factor
    download = years["ACME"].to_frame("Adj Close"), {"name": "ACME"}
    outcome = run(download, years[["BOLT", "MKT"]])
    assert acme(outcome, "status") == status
    assert "2017-06-14" in acme(outcome, "reason") + acme(outcome, "flags")


def test_a_split_before_the_window_reaches_the_flags(run, years):
    clean = run(years, data={"start": "2018-01"})
    years.loc["2016-06-14":, "ACME"] /= 2
    kept = run(years, data={"start": "2018-01"}, entry=ADJUSTED)
    assert acme(kept, "flags") == "large move before the window, on 2016-06-14"
    emptied = run(years, data={"start": "2018-01"})
    assert acme(emptied, "flags") == "wrong price outside the fit, on 2016-06-14"
    assert acme(emptied, "beta") == pytest.approx(acme(clean, "beta"))
    returns = closes(years, "M").pct_change().dropna().drop(pd.Timestamp("2016-06-30"))
    assert acme(emptied, "beta_yahoo_style") == pytest.approx(
        np.polyfit(returns["MKT"], returns["ACME"], 1)[0]
    )


@pytest.mark.parametrize("factor", [4, 1.03])
def test_downloads_that_overlap_are_chained(run, years, factor):
    old, new = (years.loc[:"2017-12", ["ACME"]] * factor).round(2), years.loc["2017":, ["ACME"]]
    old.iloc[-1] *= 1.01  # Saved during the day.
    for files in ((old, new), (new, old)):
        outcome = run(*files, years[["MKT"]], data={"frequency": "daily"})
        assert acme(outcome, "beta") == pytest.approx(beta_of(years), abs=1e-3)
        assert acme(outcome, "alpha") == pytest.approx(
            acme(run(years, data={"frequency": "daily"}), "alpha"), abs=1e-6
        )
        assert "chained" in outcome.notes[0]


def test_files_that_disagree_are_not_one_series(run, years):
    with pytest.raises(
        mm.DataError, match=r"two values on 260 dates from 2017-01-02 to 2017-12-29"
    ):
        run(
            years.loc[:"2017", ["ACME"]],
            years.loc["2017":, "BOLT"].to_frame("ACME"),
            years[["MKT"]],
        )


def test_a_jump_at_a_seam_fails_and_a_smooth_seam_does_not(run, years):
    old, new = years.loc[:"2017", ["ACME"]], years.loc["2018":, ["ACME"]]
    assert acme(run(old, new, years[["MKT"]]), "beta") == pytest.approx(beta_of(closes(years, "M")))
    with pytest.raises(mm.DataError, match="2018-01-01, where one file ends and the next begins"):
        run(old * 1.09, new, years[["MKT"]], entry=ADJUSTED)


def test_two_values_before_the_window_fail_nothing(run, years):
    clash = pd.concat([years, years.loc[["2015-06-30"]].assign(ACME=55.0)])
    assert acme(run(clash), "status") == "failed"
    assert acme(run(clash, data={"start": "2015-07"}), "status") == "failed"
    later = run(clash, data={"start": "2016-01"})
    assert acme(later, "beta") == pytest.approx(beta_of(closes(years["2015-12":], "M")))


@pytest.mark.parametrize("key", ["ignore", "accept"])
def test_a_date_that_matches_nothing_is_a_mistake(run, years, key):
    with pytest.raises(
        mm.ConfigError, match=f'data.{key}: ACME has no value on "2017-06-17".*"2017-06-16"'
    ):
        run(years, data={key: {"ACME": ["2017-06-17"]}})


def test_blank_holidays_in_daily_returns_cost_no_month(run, years):
    holidays = years.index[20::45]
    traded = years.drop(holidays)
    returns = traded.pct_change().iloc[1:].reindex(years.index[1:])
    entry = {"holds": "returns"}
    for files in ([returns], [returns[["ACME"]], returns[["MKT"]]]):
        outcome = run(*files, entry=entry)
        assert (acme(outcome, "n"), acme(outcome, "beta")) == (
            60,
            pytest.approx(beta_of(closes(traded, "M"))),
        )
    returns.loc["2017-06-14", "ACME"] = np.nan  # The index traded that day.
    assert acme(run(returns[["ACME"]], returns[["MKT"]], entry=entry), "n") == 59


def test_a_total_loss_is_kept_in_simple_returns_and_flagged_in_logs(run, prices):
    returns = prices.pct_change().iloc[1:]
    returns.iloc[-1, 0] = -1
    logs, simple = (
        run(returns, entry={"holds": "returns"}, model={"returns": kind})
        for kind in ("log", "simple")
    )
    assert (acme(logs, "n"), acme(logs, "flags")) == (47, "loss of 100% in 2020-12 left out")
    assert acme(simple, "beta") == pytest.approx(np.polyfit(returns["MKT"], returns["ACME"], 1)[0])


def test_a_mistyped_return_is_flagged(run):
    returns = make_prices().pct_change().iloc[1:]
    returns.iloc[10, 0] = 1.2
    assert run(returns, entry={"holds": "returns"}).table["flags"].tolist() == [
        "large return on 2017-11-30",
        "",
    ]


def test_a_blank_in_the_index_on_a_day_that_stocks_traded_is_a_gap(run, years):
    returns = years.pct_change().iloc[1:]
    returns.loc["2017-06-14", "MKT"] = np.nan
    assert acme(run(returns, entry={"holds": "returns"}), "n") == 59


def test_a_blank_does_not_hide_stale_prices(run, years):
    years.iloc[100:118, 0] = years.iloc[100, 0]
    years.iloc[109, 0] = np.nan
    assert acme(run(years), "flags") == "18 unchanged prices"


def test_a_total_loss_does_not_empty_the_beta_with_nothing_excluded(run, prices):
    returns = prices.pct_change().iloc[1:]
    returns.iloc[-1, 0] = -1
    outcome = run(returns, entry={"holds": "returns"}, data={"exclude": "2018-01"})
    assert acme(outcome, "beta_all_periods") == pytest.approx(beta_of(prices.iloc[:-1]))


@pytest.mark.parametrize(("z", "fails"), [(12, False), (19, True)])
def test_a_daily_spike_fails_from_fifteen_usual_moves(run, years, z, fails):
    noise = 0.025 * (-1.0) ** (np.arange(len(years)) // 2)
    # Moves of one size have a robust deviation of that size over 0.6745.
    years["ACME"] = years["MKT"] * np.exp(noise.cumsum())
    years.loc["2017-06-14", "ACME"] *= np.exp(z * 0.025 / 0.6745)
    outcome = run(years, entry=ADJUSTED, data={"frequency": "daily"})
    assert acme(outcome, "status") == ("failed" if fails else "ok")
    assert ("spikes" in str(acme(outcome, "reason"))) == fails


@pytest.mark.parametrize(
    ("frequency", "left_out"),
    [("monthly", "2018-03"), ("weekly", "the week to 2018-03-16"), ("daily", "2018-03-12")],
)
def test_a_flag_names_the_period_that_its_beta_leaves_out(run, years, frequency, left_out):
    years.loc["2018-03-12":, "ACME"] *= 0.6
    outcome = run(years, data={"frequency": frequency}, report={"formats": ["html"]})
    period = {"monthly": "M", "weekly": "W-FRI", "daily": "D"}[frequency]
    logs = np.log(closes(years[: "2019-12-27" if period == "W-FRI" else None], period)).diff()
    logs = logs.drop(logs.index[logs.index.searchsorted("2018-03-12")])
    beta = reference(logs["ACME"], logs["MKT"]).params.iloc[1]
    assert f"beta {beta:.2f} without {left_out}<" in (outcome.folder / "report.html").read_text(
        "utf-8"
    )


def test_the_heading_gives_the_periods_that_were_fitted(run, years):
    years.loc[:"2016-05", ["ACME", "BOLT"]] = years.loc["2019-07":, ["ACME", "BOLT"]] = np.nan
    outcome = run(years, data={"start": "2015", "end": "2019"}, report={"formats": ["html"]})
    heading = "against MKT, 2016-07 to 2019-06"
    assert heading in outcome.printout()[1]
    assert heading in (outcome.folder / "report.html").read_text("utf-8")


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
    assert acme(run(prices), "flags") == "hardly related to the index"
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
    r, n = comoving.correlations(stocks, x)
    t = r * np.sqrt((n - 2) / (1 - r**2))
    assert t == pytest.approx([reference(y, x).tvalues[1] for y in stocks], 1e-4)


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
    assert acme(run(prices[["ACME", "MKT"]]), "flags").startswith("MKT: spike on 2018-06-30")


@pytest.mark.parametrize("holds", ["prices", "returns"])
def test_a_stock_whose_file_starts_after_the_end_has_too_few_returns(run, years, holds):
    late = years.loc["2018-06":, ["ACME"]].rename(columns={"ACME": "LATE"})
    late = late.pct_change() if holds == "returns" else late
    data = {"stocks": ["ACME", "LATE"], "end": "2017-12-31"}
    table = run(years, (late, {"holds": holds}), data=data).table
    assert table.loc["LATE", "reason"].startswith("It has 0 usable returns")
    assert table.loc["ACME", "beta"] == pytest.approx(true_beta(years.loc[:"2017"]))


def test_an_index_that_loses_everything_is_refused_before_a_move_is_weighed(run, years):
    returns = closes(years, "M").pct_change().iloc[1:]
    returns.loc["2016-03", "MKT"], returns.loc["2018-06", "ACME"] = -1, 0.35
    with pytest.raises(mm.DataError, match="has an infinite return"):
        run((returns, {"holds": "returns"}))
