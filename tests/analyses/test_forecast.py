import numpy as np
import pytest

from marketmodel.stats.forecast import forecast, margin
from tests.helpers import make_prices

COLUMNS = ["beta_forecast", "beta_forecast_low", "beta_forecast_high"]


def test_every_stock_gets_the_forecast_from_the_windows_days(run):
    prices = make_prices(900, "B")
    days = prices.pct_change()["2017-03":"2019-08"].T.to_numpy()
    expected = forecast(days[:2], days[2])
    window = {"start": "2017-03", "end": "2019-08"}
    table = run(prices, data=window, model={"confidence": 0.9, "risk_free": 0.03}).table
    reach = np.outer(margin(expected.deviation, 0.9), [0, -1, 1])
    np.testing.assert_allclose(table[COLUMNS], expected.beta[:, None] + reach)


def test_it_stands_beside_the_headline_and_can_price_equity(run):
    valuation = {"risk_free": 0.04, "equity_premium": 0.05, "beta": "forecast"}
    report = {"formats": ["html"], "detail": "all"}
    outcome = run(make_prices(600, "B"), valuation=valuation, report=report)
    acme = outcome.table.loc["ACME"]
    costs = acme[["cost_of_equity", "cost_of_equity_low", "cost_of_equity_high"]].tolist()
    assert costs == pytest.approx([0.04 + 0.05 * beta for beta in acme[COLUMNS]])
    page = (outcome.folder / "report.html").read_text("utf-8")
    assert f"forecast<b>{acme['beta_forecast']:.2f}</b>" in page


def test_monthly_prices_and_a_delisted_stock_have_none_and_say_why(run, prices):
    daily = make_prices(900, "B")
    daily.iloc[-300:, 0] = np.nan
    for frame, code in ((prices, "no_daily_prices"), (daily, "no_forecast")):
        outcome = run(frame)
        assert outcome.table.loc["ACME", COLUMNS].isna().all()
        assert outcome.result.facts("estimates").by_name["forecast"].why_empty[0].code == code
