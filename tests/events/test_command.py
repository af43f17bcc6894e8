"""`marketmodel events` from the config to the files."""

import json
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import marketmodel as mm
from marketmodel.cli import main
from marketmodel.events import study as study_module
from marketmodel.events.command import events
from tests.events import plain_study as plain
from tests.helpers import ROOT, make_prices

ESTIMATION = (-250, -11)


def on(prices, position):
    return str(prices.index[position].date())


def looped(prices, stock, position, window=(-1, 1), regressors=("MKT",), rate=0.0):
    returns = np.log(prices).diff().iloc[1:]
    x = returns[list(regressors)].to_numpy(copy=True)
    x[:, 0] -= rate
    y = returns[stock].to_numpy() - rate
    return plain.one_event(y, x, position - 1, ESTIMATION, window, log=True)


def table(outcome, name):
    return pd.read_csv(outcome.folder / f"{name}.csv")


def test_the_files_hold_the_plain_loops_numbers(study, prices):
    chosen = [
        ("ACME", 300, "up"),
        ("BOLT", 301, "up"),
        ("CORE", 301, "Down"),
        ("ACME", 400, "down"),
    ]
    outcome = study(
        prices,
        [[stock, on(prices, at), group] for stock, at, group in chosen],
        events={"windows": [[-1, 1], [0, 5]]},
        report={"formats": ["html", "csv", "json", "xlsx"], "tables": ["abnormal_returns"]},
    )
    found, tests = table(outcome, "events"), table(outcome, "event_tests")
    assert outcome.exit_code == 0
    assert set(found["crosscheck"]) == {"pass"}
    for window in ((-1, 1), (0, 5)):
        loop = [looped(prices, stock, at, window) for stock, at, _ in chosen]
        for name in ("n", "car", "car_se", "car_t", "car_p", "sq_p", "bhar"):
            assert_allclose(found[found["from"] == window[0]][name], [e[name] for e in loop], 1e-8)
        for group, members in {"all": loop, "up": loop[:2], "Down": loop[2:]}.items():
            rows = tests[(tests["group"] == group) & (tests["from"] == window[0])]
            expected = plain.all_tests(members)
            assert_allclose(rows[["statistic", "p"]], [expected[t] for t in rows["test"]], 1e-7)

    daily = table(outcome, "abnormal_returns")
    sums = daily[daily["day"].between(0, 5)].groupby(["stock", "date"], sort=False)["ar"].sum()
    assert_allclose(sums, found["car"][1::2])
    days = table(outcome, "event_days").query("group == 'all'")
    assert_allclose(days["caar"], daily.groupby("day")["ar"].mean().cumsum())
    document = json.loads((outcome.folder / "events.json").read_text("utf-8"))
    assert_allclose([row["car"] for row in document["events"]], found["car"])
    sheet = openpyxl.load_workbook(outcome.folder / "report.xlsx")["Tests"]
    assert_allclose([row[-1] for row in list(sheet.values)[1:]], tests["p"])


def test_a_rate_and_factors_enter_the_model(study, prices):
    model = {"risk_free": 0.04, "factors": ["CORE"]}
    row = study(prices, [["ACME", on(prices, 300)]], model=model).table.iloc[0]
    expected = looped(prices, "ACME", 300, regressors=("MKT", "CORE"), rate=np.log1p(0.04 / 252))
    assert_allclose(row[["alpha", "beta", "beta_CORE"]].tolist(), expected["coefficients"], 1e-6)
    assert (row["car_se"], row["crosscheck"]) == (pytest.approx(expected["car_se"]), "pass")


def test_stocks_with_their_own_indexes_share_days_by_date(study, prices):
    abroad = make_prices(520, "B", ("FAR",), seed=2, start="2019-01-01")
    abroad = abroad.rename(columns={"MKT": "HOME"})
    abroad["FAR"] *= prices["ACME"] / prices["MKT"]
    abroad = abroad.drop(abroad.index[100:290:9])
    day = on(prices, 300)
    outcome = study(
        [prices, abroad], [["FAR", day], ["ACME", day]], data={"indexes": {"FAR": "HOME"}}
    )
    position = abroad.index.get_loc(day)
    loop = [looped(abroad, "FAR", position, regressors=("HOME",)), looped(prices, "ACME", 300)]
    assert_allclose(outcome.table["car_t"], [event["car_t"] for event in loop])
    assert outcome.table["index"].tolist() == ["HOME", "MKT"]
    assert set(outcome.table["crosscheck"]) == {"pass"}
    for event, frame in zip(loop, (abroad, prices), strict=True):
        event["days"], event["day0"] = frame.index[1:][event["days"]], 0
    expected = plain.correlation(loop, 3)
    assert expected > 0.3
    assert table(outcome, "event_summary")["correlation"][0] == pytest.approx(expected)


def test_every_row_is_accounted_for(study, prices):
    prices.iloc[:280, 2] = prices.iloc[403, 1] = np.nan
    prices["FLAT"] = 10.0
    rows = [
        ("acme", "2020-03-07", "ok", ""),
        ("ACME ", "9 March 2020", "repeat", "counts once"),
        ("NOPE", "2020-03-09", "failed", '"NOPE"'),
        ("", "2020-03-09", "failed", "names no stock"),
        ("BOLT", "", "failed", "no date"),
        ("BOLT", "2020-02-30", "failed", '"2020-02-30" is not plainly one day'),
        ("BOLT", "2018-12-01", "failed", "date is outside the returns"),
        ("BOLT", "2031-01-01", "failed", "date is outside the returns"),
        ("BOLT", on(prices, -1), "failed", "window runs outside"),
        ("BOLT", on(prices, 402), "failed", f"no return on {on(prices, 403)}"),
        ("CORE", on(prices, 320), "failed", "29 returns to estimate the model on, and needs 100"),
        ("MKT", "2020-03-09", "failed", "follows the index exactly"),
        ("FLAT", "2020-03-09", "failed", ""),
    ]
    outcome = study(prices, [list(row[:2]) for row in rows], report={"formats": ["csv", "html"]})
    assert outcome.exit_code == 3
    for (*_, status, reason), (_, found) in zip(rows, outcome.table.iterrows(), strict=True):
        assert (found["status"], np.isnan(found["car"])) == (status, status != "ok")
        assert reason in found["reason"]
    assert outcome.table.loc[0, ["stock", "day0"]].tolist() == ["ACME", "2020-03-09"]
    assert table(outcome, "event_tests")["n"].tolist() == [1] * 7


def test_each_window_has_its_own_events(study, prices):
    listed = [["ACME", on(prices, 300)], ["BOLT", on(prices, 350)], ["CORE", on(prices, -3)]]
    outcome = study(prices, listed, events={"windows": [[0, 0], [0, 5]]})
    assert table(outcome, "event_summary")["n"].tolist() == [3, 2]
    assert table(outcome, "event_days").set_index("day")["n"][[2, 3]].tolist() == [3, 2]


def test_a_repeat_under_another_group_counts_once_in_each(study, prices):
    day = on(prices, 300)
    outcome = study(prices, [["ACME", day, "all"], ["ACME", day, "b"], ["BOLT", day, "b"]])
    sizes = table(outcome, "event_summary").set_index("group")["n"].to_dict()
    assert (sizes, outcome.exit_code) == ({"all": 2, "all (the group)": 1, "b": 2}, 0)


def test_listed_stocks_narrow_the_study(study, prices):
    outcome = study(
        prices, [[s, on(prices, 300)] for s in ("ACME", "BOLT")], data={"stocks": "bolt"}
    )
    assert (outcome.table["status"].tolist(), outcome.exit_code) == (["skipped", "ok"], 0)


@pytest.mark.parametrize(
    "listed", [[["NOPE", "2020-03-09"]], [["ACME", "2019-01-15"]], [["A", "x"]]]
)
def test_with_no_usable_event_the_run_stops_and_says_why(study, prices, listed):
    with pytest.raises(
        mm.DataError, match=f"No event could be estimated.\n- {' '.join(listed[0])}: "
    ):
        study(prices, listed)


def test_a_large_move_is_studied_in_a_window_and_doubted_outside_one(study, prices):
    prices.iloc[300:, :2] /= 2
    chosen = [("ACME", 300), ("ACME", 400), ("BOLT", 400), ("BOLT", 280)]
    found = study(prices, [[s, on(prices, at)] for s, at in chosen], adjusted=False).table
    assert found["status"].tolist() == ["ok", "ok", "failed", "ok"]
    assert found["car"][0] == pytest.approx(looped(prices, "ACME", 300)["car"])
    assert [on(prices, 300) in flags for flags in found["flags"]] == [True, True, False, False]
    assert "splits" in found["reason"][2]


def test_a_price_that_cannot_be_real_fails_only_what_rests_on_it(study, prices):
    prices.iloc[304, 0] *= 100
    listed = [["ACME", on(prices, at)] for at in (300, 400)]
    outcome = study(prices, listed, events={"windows": [[-1, 1], [0, 5]]})
    assert outcome.table["status"].tolist() == ["ok", "failed", "failed", "failed"]
    assert table(outcome, "event_days")["day"].max() == 3


def test_overlap_thin_trading_and_a_halt_are_flagged(study, prices):
    prices.iloc[1::3, 1] = prices.iloc[399:402, 2] = np.nan
    chosen = [("ACME", 300), ("ACME", 302), ("ACME", 305), ("BOLT", 300), ("CORE", 400)]
    listed = [[stock, on(prices, at)] for stock, at in chosen]
    flags = study(prices.ffill(), listed, model={"risk_free": 0.03}).table["flags"].tolist()
    overlap = "overlapping windows"
    thin = "follows the index partly late; thin trading"
    assert flags == [overlap, overlap, "", thin, "no price change in the window"]


def test_excluded_days_keep_their_place_in_the_calendar(study, prices):
    listed = [["ACME", on(prices, 300)], ["BOLT", on(prices, 400)]]
    found = study(prices, listed, data={"exclude": [on(prices, 300)]}).table
    assert (found["day0"][0], found["status"][0], found["n"][1]) == (on(prices, 300), "failed", 239)
    assert "exclude" in found["reason"][0]


def test_weekly_returns_count_weeks(study, prices):
    days = {"estimation": [-50, -3], "windows": [0, 0]}
    row = study(prices, [["ACME", "2020-06-10"]], events=days, data={"frequency": "weekly"}).table
    weekly = np.log(prices.resample("W-FRI").last()).diff()
    at = weekly.index.get_loc("2020-06-12")
    expected = plain.one_event(weekly["ACME"].to_numpy(), weekly[["MKT"]], at, (-50, -3), (0, 0))
    assert (row["day0"][0], row["car"][0]) == ("2020-06-12", pytest.approx(expected["car"]))


@pytest.mark.parametrize(
    "text",
    [
        "Ticker,Event Date\nACME,2020-03-09\nBOLT,2020-04-13\n",
        "ID;Company;Symbol;Announcement date\n1;Acme;acme;09/03/2020\n\n2;Bolt;BOLT ;13/04/2020\n",
        'My events\n\nFiling Date,Stock\n"Mar 9, 2020",ACME\n2020-04-13 15:05,BOLT\n',
        "permno\tevtdate\nACME\t20200309\nBOLT\t13APR2020\n",
    ],
)
def test_the_events_file_is_read_as_people_keep_it(study, prices, tmp_path, text):
    (tmp_path / "list.csv").write_text(text, "utf-8-sig")
    found = study(prices, events={"file": "list.csv"}).table
    assert found[["stock", "day0"]].to_numpy().tolist() == [
        ["ACME", "2020-03-09"],
        ["BOLT", "2020-04-13"],
    ]


def test_a_workbook_with_named_columns_passes_the_others_through(study, prices, tmp_path):
    days = [date(2020, 3, 9), date(2020, 4, 13)]
    cells = {
        "who": ["ACME", "BOLT"],
        "when": days,
        "Sector": "Oil",
        "beta": [-1.5, 2],
        "k": ["007", "=1"],
    }
    pd.DataFrame(cells).to_excel(tmp_path / "list.xlsx", index=False)
    with pytest.raises(mm.ConfigError, match=r"no column that is plainly the stock.*columns = "):
        study(prices, events={"file": "list.xlsx"})
    file = {"path": "list.xlsx", "id_column": "who", "date_column": "when"}
    found = study(prices, events={"file": file, "group": "sector"}).table
    assert found[["day0", "group", "beta_given", "k"]].iloc[0].tolist() == [
        "2020-03-09",
        "Oil",
        -1.5,
        "007",
    ]


def test_a_date_that_reads_two_ways_is_not_guessed(study, prices, tmp_path):
    (tmp_path / "list.csv").write_text("stock,date\nACME,03/04/2020\n")
    with pytest.raises(mm.DataError, match="date_order"):
        study(prices, events={"file": "list.csv"})
    found = study(prices, events={"file": {"path": "list.csv", "date_order": "dmy"}}).table
    assert found["day0"][0] == "2020-04-03"


def test_yahoo_is_asked_for_the_events_span_and_a_replay_needs_no_network(
    config, prices, yahoo, tmp_path
):
    history = make_prices(2000, "B", start="2015-01-01")
    for name in history:
        yahoo.list(name, history[name])
    (tmp_path / "list.csv").write_text(
        "stock,date\nACME,2019-06-03\nbolt,2019-08-01\nNOPE,2019-08-01"
    )
    formats = {"formats": ["html", "csv", "json"]}
    first = events(config(events={"file": "list.csv"}, report=formats))
    assert first.table["n"].tolist()[:2] == [240, 240]
    assert first.table["status"].tolist() == ["ok", "ok", "failed"]
    days = first.result.returns.main.periods.ends
    assert np.datetime64("2018-04-01") < days[0] < days[-1] < np.datetime64("2019-09-15")

    yahoo.outage, asked = 503, yahoo.requests
    again = events(first.folder / "replay.toml", tmp_path / "again")
    assert yahoo.requests == asked
    for name in ("events.csv", "event_tests.csv", "events.json", "report.html"):
        assert (again.folder / name).read_bytes() == (first.folder / name).read_bytes()
    (tmp_path / "list.csv").write_text("stock,date\nACME,2019-06-04")
    with pytest.raises(mm.MarketModelError, match=r"list\.csv"):
        events(first.folder / "replay.toml", tmp_path / "again")


def test_a_wrong_number_is_caught_by_the_cross_check(study, prices, monkeypatch):
    true = study_module.window_statistics
    wrong = lambda *given: true(*given) | {"car": true(*given)["car"] + 1e-7}  # noqa: E731
    monkeypatch.setattr(study_module, "window_statistics", wrong)
    outcome = study(prices, [["ACME", on(prices, 300)]], report={"formats": ["html", "csv"]})
    assert table(outcome, "events")["crosscheck"][0] == "fail"
    assert (outcome.exit_code, outcome.table["crosscheck"][0]) == (4, "fail")
    assert "statsmodels disagree" in (outcome.folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"events": {"list": []}}, 'events.file is missing: write file = "events.csv"'),
        ({"events": {"file": "a.csv"}}, "events.list cannot be used with file"),
        ({"events": {"windows": [[1, -1]]}}, r"ends before it starts: write \[-1, 1\]"),
        ({"events": {"windows": [[-1, 0, 1]]}}, "should be a first and a last trading day"),
        ({"events": {"windows": [[0, 5000]]}}, "between -1260 and 1260"),
        ({"events": {"windows": [[-20, 20]]}}, r"write estimation = \[-260, -21\]"),
        ({"events": {"min_observations": 300}}, "has 240 days, and a fit needs 300"),
        ({"events": {"window": [[0, 1]]}}, 'Did you mean "windows"|belongs under'),
        ({"model": {"errors": "hac"}}, "does not apply to an event study"),
        ({"rolling": {"window": 20}}, "rolling is not a known key"),
    ],
)
def test_config_mistakes_name_the_fix(study, prices, sections, message):
    with pytest.raises(mm.ConfigError, match=message):
        study(prices, [["ACME", "2020-03-09"]], **sections)


def test_the_examples_run(yahoo, capsys):
    assert main(["events", str(ROOT / "configs/events/made-up.toml")]) == 0
    assert "24 events listed: 24 estimated. Cross-checked" in capsys.readouterr().out
    history = make_prices(1800, "B", ("BA",), start="2017-06-01").rename(columns={"MKT": "^GSPC"})
    for name in history:
        yahoo.list(name, history[name])
    assert events(ROOT / "configs/events/yahoo.toml").table["n"].tolist() == [240] * 6


def test_mistyped_years_and_names_do_not_stop_a_download(config, yahoo):
    history = make_prices(800, "B", start="2018-01-01")
    for name in history:
        yahoo.list(name, history[name])
    days = ("2020-03-09", "1020-03-09", "1900-01-01", "2202-03-09", "9999-12-31")
    listed = [["ACME", day] for day in days] + [["Bolt, Inc.", days[0]], ["../x?y", days[0]]]
    assert (
        events(config(events={"list": listed})).table["status"].tolist() == ["ok"] + ["failed"] * 6
    )


def test_a_permanent_id_and_its_ticker_are_one_stock(config, prices, tmp_path):
    returns = prices.pct_change().iloc[1:].rename_axis("date")
    long = [
        pd.DataFrame(
            {"PERMNO": 10001 + i, "TICKER": name, "RET": returns[name], "vwretd": returns["MKT"]}
        )
        for i, name in enumerate(("ACME", "BOLT"))
    ]
    listed = [[10001, on(prices, 300)], ["acme", on(prices, 300)], [10002, on(prices, 400)]]
    found = events(config(pd.concat(long), data={"index": "vwretd"}, events={"list": listed})).table
    assert found["status"].tolist() == ["ok", "repeat", "ok"]
    assert found["car"][2] == pytest.approx(looped(prices, "BOLT", 400)["car"])


def test_a_table_in_place_of_the_config_is_answered_with_a_config(tmp_path):
    (path := tmp_path / "news.csv").write_text("Ticker,Date\nACME,2020-03-09\n")
    with pytest.raises(mm.ConfigError, match=r"(?s)is not a config.*\[events\]"):
        events(path)
