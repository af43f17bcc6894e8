import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import marketmodel as mm
from tests.helpers import make_prices, monthly_logs


def test_the_library_gives_the_job_s_numbers(run):
    prices = make_prices(900, "B")
    prices.iloc[100:160, 0] = np.nan
    for frequency in ("monthly", "weekly", "daily"):
        returns = mm.log_returns(prices, frequency)
        table = mm.fit(returns[["ACME", "BOLT"]], returns["MKT"], errors="hc3").table
        job = run(prices, data={"frequency": frequency}, model={"errors": "hc3"}).table
        pd.testing.assert_frame_equal(table, job[table.columns], rtol=1e-10)


def test_log_returns_keep_local_dates_and_the_callers_data(prices):
    given = prices.tz_localize("Asia/Tokyo").iloc[::-1]
    untouched = given.copy()
    returns = mm.log_returns(given["ACME"], ignore={"ACME": ["2020-12-31"]})
    assert str(returns.index[0]) == "2017-01"
    assert_allclose(returns, monthly_logs(prices)["ACME"][:-1])
    assert given.equals(untouched)


def test_log_returns_refuse_a_doubtful_price(prices):
    prices.iloc[7, 0] *= 100
    with pytest.raises(mm.DataError, match=r"ACME spikes.*2017-07-31"):
        mm.log_returns(prices)


def test_inputs_are_matched_by_label(prices):
    returns = monthly_logs(prices)
    expected = mm.fit(returns["ACME"], returns["MKT"], errors="hac").table
    shuffled = returns["MKT"].sample(frac=1, random_state=0)
    for index in (
        shuffled,
        shuffled.to_period("M"),
        shuffled.shift(-1, "MS"),
        shuffled.tz_localize("Asia/Tokyo"),
    ):
        pd.testing.assert_frame_equal(
            mm.fit(returns["ACME"][::-1], index, errors="hac").table, expected
        )
    y, x = pd.Series([2, -1, 10, 7], list("abcd")), pd.Series([8, 7, 2, 1, 99], list("dcbaz"))
    assert mm.ols(y, x).coefficients.loc["x", "estimate"] == pytest.approx(45 / 37)


def test_alpha_is_annualised_only_for_a_known_frequency():
    returns = make_prices(freq="2W-FRI").pct_change()
    row = mm.fit(returns["ACME"], returns["MKT"]).table.iloc[0]
    assert (row["status"], np.isnan(row["alpha_annual"])) == ("ok", True)


def test_a_stock_that_cannot_be_fitted_is_empty_with_a_reason(prices):
    returns = monthly_logs(prices).assign(THIN=np.nan)
    returns.iloc[3, 1], returns.iloc[:5, 3] = np.inf, 0.01
    table = mm.fit(returns[["ACME", "BOLT", "THIN"]], returns["MKT"]).table
    assert table["status"].tolist() == ["ok", "failed", "failed"]
    assert table["reason"].str.contains("infinite|5 usable").tolist() == [False, True, True]
    assert table.loc["BOLT":, "alpha":].isna().all(axis=None)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: mm.fit(r, r["MKT"] * 0), "does not vary"),
        (lambda r: mm.fit(r, r["MKT"].reset_index(drop=True)), "no labels in common"),
        (lambda r: mm.fit(r, make_prices(99, "B")["MKT"]), "monthly and the other daily"),
        (lambda r: mm.fit(pd.concat([r, r]), r["MKT"]), "appears twice"),
        (lambda r: mm.fit(r.assign(X="a"), r["MKT"]), "X holds something other"),
        (lambda r: mm.fit(r, r["MKT"], confidence=95), "write 0.95"),
        (lambda r: mm.rolling(r, r["MKT"], 12, 13), "more than window"),
        (lambda r: mm.log_returns(r), "looks like returns"),
        (lambda r: mm.log_returns(r.reset_index(drop=True)), "indexed by date"),
        (lambda r: mm.ols([1, 2, 3], [1, 2]), "3 rows and x has 2"),
    ],
)
def test_mistakes(prices, call, message):
    with pytest.raises(mm.MarketModelError, match=message):
        call(monthly_logs(prices))
