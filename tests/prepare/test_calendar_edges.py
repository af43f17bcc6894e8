"""Which days a return covers, at the edges of a file, a window and a week."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import marketmodel as mm
from marketmodel.cli import main
from marketmodel.config.data import Data
from marketmodel.config.events import EventsJob
from marketmodel.prepare.comoving import log_level
from marketmodel.prepare.events import days_needed
from marketmodel.prepare.periods import period_end
from marketmodel.prepare.series import SeriesSet
from marketmodel.prepare.window import download_span
from marketmodel.records.returns import Gap
from tests.helpers import beta_of, closes, make_prices, true_beta

WEEKLY = {"frequency": "weekly"}


def beta(outcome):
    return outcome.table.loc["ACME", "beta"]


def test_a_weekly_index_of_monday_prices_is_dated_by_a_daily_stock(run, years):
    mondays = years[years.index.day_of_week == 0]
    outcome = run(years[["ACME"]], mondays[["MKT"]], data=WEEKLY)
    assert beta(outcome) == pytest.approx(beta_of(mondays))


def test_a_weekly_index_stamped_on_saturdays_is_dated_by_a_stock_on_fridays(run, years):
    fridays = years[years.index.day_of_week == 4]
    outcome = run(fridays[["ACME"]], fridays[["MKT"]].shift(1, freq="D"), data=WEEKLY)
    assert beta(outcome) == pytest.approx(beta_of(fridays))


def test_first_trading_days_label_their_months(run, years):
    months = closes(years, "M")
    labelled = months[["ACME"]].set_axis(months.index - pd.offsets.BMonthBegin())
    outcome = run(labelled, years[["MKT"]])
    assert outcome.table.loc["ACME", ["n", "first", "last"]].tolist() == [60, "2015-01", "2019-12"]
    assert beta(outcome) == pytest.approx(true_beta(years))


def test_a_price_from_the_day_after_the_end_is_not_used(run, years):
    index = years[["MKT"]].drop(pd.Timestamp("2018-03-30"))  # The stock trades on Good Friday.
    outcome = run(years[["ACME"]], index, data={"end": "2018-03-29"})
    assert beta(outcome) == pytest.approx(true_beta(years[:"2018-03-29"]))


def test_daily_returns_from_2_january_make_a_whole_january(run, years):
    traded = years.drop(pd.Timestamp("2015-01-01"))
    outcome = run(traded.pct_change().iloc[1:], entry={"holds": "returns"})
    assert outcome.table.loc["ACME", "first"] == "2015-01"
    assert beta(outcome) == pytest.approx(true_beta(traded))


def test_the_note_on_a_short_last_month_names_the_last_day(run, years):
    notes = run(years[:"2019-10-15"]).notes
    assert "The month 2019-10 is left out because the index's data stop on 2019-10-15." in notes


def test_a_download_starts_five_years_back_unless_told_and_never_after_its_end():
    today = date(2024, 6, 15)
    assert download_span(Data(), today) == ("2019-06-01", date(2019, 5, 1), date(2024, 5, 31))
    with pytest.raises(mm.ConfigError, match="leaves no finished period"):
        download_span(Data(start="2024-06"), today)


def test_one_foreign_column_s_extra_day_costs_the_others_nothing():
    prices = make_prices(40, "B")
    prices.iloc[20, :2] = np.nan
    expected = np.log(prices.dropna()).diff().iloc[1:]
    assert_allclose(mm.log_returns(prices, "daily"), expected)


def test_weeks_that_close_on_two_days_cannot_share_a_table(years):
    wednesdays, fridays = (years[years.index.day_of_week == day] for day in (2, 4))
    table = pd.concat([wednesdays["ACME"], fridays["BOLT"]], axis=1, sort=True)
    with pytest.raises(mm.DataError, match="close on Wednesdays"):
        mm.log_returns(table, "weekly")


@pytest.mark.parametrize("spacing", ["B", "W-FRI", "ME"])
def test_inspect_counts_the_gaps_at_each_spacing(capsys, spacing):
    prices = make_prices(60, spacing)
    prices.iloc[20 : 30 if spacing == "B" else 21, 0] = np.nan
    prices.to_csv("prices.csv")
    main(["inspect", "prices.csv"])
    _, acme, bolt, *_ = capsys.readouterr().out.splitlines()
    assert acme.endswith(f"1, the first after {prices.index[19].date()}")
    assert bolt.endswith("none")


def test_a_day_after_the_closing_day_belongs_to_the_next_month():
    days = np.array(["2020-01-15", "2020-01-16", "2020-12-31"], "datetime64[D]")
    ends = period_end(days, "monthly", 15).astype(str).tolist()
    assert ends == ["2020-01-15", "2020-02-15", "2021-01-15"]


def test_month_end_rows_mixed_with_labels_keep_their_months(run, years):
    months = closes(years, "M")
    dates = months.index.where(months.index.year > 2016, months.index - pd.offsets.MonthBegin())
    outcome = run(months[["ACME"]].set_axis(dates), years[["MKT"]])
    assert beta(outcome) == pytest.approx(true_beta(years))


def test_a_file_of_daily_returns_keeps_its_first_day(run, years):
    outcome = run(
        years.pct_change().iloc[1:], entry={"holds": "returns"}, data={"frequency": "daily"}
    )
    assert outcome.table.loc["ACME", "n"] == len(years) - 1
    assert beta(outcome) == pytest.approx(beta_of(years))


@pytest.mark.parametrize(("start", "late"), [("2017-01", False), ("2016-11", True)])
def test_the_index_is_said_to_start_late_only_if_it_does(run, prices, start, late):
    note = f"The returns of MKT begin in 2017-01, later than start = {start}."
    assert (note in run(prices, data={"start": start}).notes) == late


def test_the_note_on_data_from_the_future_names_the_last_month(run):
    notes = run(make_prices(start="2196-12-01")).notes
    assert "The data run to 2200-12, which is in the future." in notes


def test_an_event_s_download_reaches_the_price_before_its_estimation_days():
    event, holidays = np.datetime64("2020-06-15"), pd.date_range("2019", "2021", freq="13B")
    first, _ = days_needed(np.array([event]), EventsJob(), date(2024, 1, 1))
    # A market with 20 holidays a year.
    needed = np.busday_offset(event, -251, "forward", holidays=holidays.to_numpy("datetime64[D]"))
    assert needed - 40 < np.datetime64(first) <= needed


def test_a_stock_that_outlives_the_others_keeps_its_days():
    prices = make_prices(40, "B")
    prices.iloc[20:, :2] = np.nan
    assert_allclose(mm.log_returns(prices, "daily"), np.log(prices).diff().iloc[1:])


def test_on_a_holiday_a_daily_series_stands_at_its_last_price():
    days = np.array(["2019-12-24", "2019-12-26"], "datetime64[D]")
    values = np.array([[100.0, 110.0]])
    series = SeriesSet(("MKT",), (), "daily", None, days, days, values, "prices", None)
    assert np.exp(log_level(series, days)) == pytest.approx([100, 110])
    assert np.exp(log_level(series, days[:1] + 1)) == pytest.approx(100)
    assert np.exp(log_level(series, days[:1] + 1, forward=True)) == pytest.approx(110)


def test_a_missing_exchange_rate_is_given_as_the_reason(run, prices):
    rate = (make_prices(seed=5)["MKT"] / 90).rename("EURUSD=X")
    abroad = (prices["ACME"] / rate).to_frame("ACME"), {"currency": "EUR"}
    outcome = run(
        abroad, (prices[["MKT"]], {"currency": "USD"}), rate.drop("2018-03-31").to_frame()
    )
    lost = outcome.result.facts("doubts").stretches("ACME")
    assert lost == [("2018-03", "2018-04", 2, Gap.NO_EXCHANGE_RATE)]
