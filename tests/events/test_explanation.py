"""The regression that explains the CARs."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import marketmodel as mm
from marketmodel.events.command import events as job
from tests.helpers import make_prices

NAMES = [f"S{number}" for number in range(20)]
RETURNS = np.log(make_prices(420, "B", NAMES)).diff().iloc[1:]


def listed(dates=30):
    random = np.random.default_rng(0)
    days = RETURNS.index[260 + 5 * (np.arange(60) % dates)]
    events = pd.DataFrame({"stock": np.repeat(NAMES, 3), "date": days})
    return events.assign(Type=random.choice(["good", "bad"], 60), size=random.uniform(1, 9, 60))


def test_each_window_s_regression_is_statsmodels(config, tmp_path):
    events = listed()
    events.loc[3, "size"] = np.nan
    events.to_csv(tmp_path / "e.csv", index=False, na_rep="NA")
    keys = {"file": "e.csv", "windows": [[0, 0], [-1, 1]], "explain": ["log(Size)", "type"]}
    outcome = job(config(RETURNS, entry={"holds": "log_returns"}, events=keys))
    table = pd.read_csv(outcome.folder / "event_regression.csv")
    for start in (0, -1):
        rows = outcome.table[outcome.table["from"] == start].rename(columns={"group": "Type"})
        rows = rows.assign(size=events["size"].to_numpy()).dropna(subset="size")
        model = smf.ols("car ~ np.log(size) + I(1.0 * (Type == 'good'))", rows)
        hc3 = model.fit(cov_type="HC3", use_t=True)
        groups = {"groups": pd.factorize(rows["day0"])[0]}
        cluster = model.fit(cov_type="cluster", cov_kwds=groups, use_t=True)
        ours = table[table["from"] == start]
        assert ours["term"].tolist() == ["intercept", "log(Size)", "Type[good]"]
        expected = [hc3.params, hc3.bse, cluster.bse, np.maximum(hc3.pvalues, cluster.pvalues)]
        assert_allclose(ours[["estimate", "se_hc3", "se_cluster", "p"]].T, expected, 1e-8)
    assert (set(table["crosscheck"]), set(table["n"])) == ({"pass"}, {59})


@pytest.mark.parametrize(("jump", "verdict"), [(0.05, "The groups differ"), (0, "cannot tell the")])
def test_by_default_the_groups_are_compared(jump, verdict):
    events, returns = listed(), RETURNS.copy()
    for stock, day in events.loc[events["Type"] == "good", ["stock", "date"]].to_numpy():
        returns.loc[day, stock] += jump
    study = mm.event_study(returns, "MKT", events)
    means = study.summary.set_index("group")["caar"]
    assert study.regression["estimate"][1] == pytest.approx(gap := means["good"] - means["bad"])
    assert verdict in repr(study)
    assert f'{abs(100 * gap):.2f} points {"higher" if gap > 0 else "lower"} in "good"' in repr(
        study
    )
    assert mm.event_study(returns, "MKT", events, explain="none").regression.empty


def test_a_window_that_lacks_the_baseline_names_its_own():
    events = listed()
    events.loc[:1, ["date", "Type"]] = RETURNS.index[-3], "awful"  # Too late for the long window.
    study = mm.event_study(RETURNS, "MKT", events, windows=[(0, 0), (0, 5)], explain="Type")
    means = study.summary.set_index(["to", "group"])["caar"]
    assert study.regression["estimate"].iloc[-1] == pytest.approx(
        means[5, "good"] - means[5, "bad"]
    )
    assert "against Type[awful] for day 0; Type[bad] for days 0 to +5." in repr(study)


def test_groups_that_are_also_dates_get_no_test():
    events = listed(dates=4)
    events["Type"] = np.where(events["date"] < events["date"].median(), "early", "late")
    table = mm.event_study(RETURNS, "MKT", events, explain=["Type", "size"]).regression
    assert table["p"].isna().tolist() == [True, True, False]


def test_one_date_has_no_clustered_error():
    table = mm.event_study(RETURNS, "MKT", listed(dates=1), crosscheck=True).regression
    assert table["se_cluster"].isna().all()
    assert table["p"].isna().tolist() == [True, False]
    assert set(table["crosscheck"]) == {"pass"}


def test_groups_that_cannot_be_compared_leave_the_study_whole():
    study = mm.event_study(RETURNS, "MKT", listed().assign(Type="one"))
    assert study.regression.empty
    assert "There is no regression for" in study._repr_html_()


@pytest.mark.parametrize(
    ("explain", "changes", "message"),
    [
        ("sise", {}, 'Did you mean "size"'),
        ("size", {"size": ["big", *range(59)]}, 'amounts or categories, such as .*"big"'),
        ("size", {"size": ["900K", "1.2M", "3B"] * 20}, "amounts or categories"),
        ("log(size)", {"size": range(60)}, "size is 0 in event 1"),
        (["size", "twice"], {"twice": lambda events: 2 * events["size"]}, "collinear"),
        ("Type", {"Type": "one"}, "Type has 1 distinct value"),
    ],
)
def test_terms_that_cannot_be_fitted_are_refused(explain, changes, message):
    with pytest.raises(mm.MarketModelError, match=message):
        mm.event_study(RETURNS, "MKT", listed().assign(**changes), explain=explain)


def test_a_frame_s_columns_are_read_as_regress_reads_a_file_s(prices):
    sizes = np.arange(1, 13) ** 2 * 100
    listed = pd.DataFrame(
        {
            "stock": ["ACME", "BOLT", "CORE"] * 4,
            "date": prices.index[300:420:10],
            "size": [f"${size:,}.50" for size in sizes],
            "sector": ["Bank", "Tech", "Bank", "Tech", "Bank", "n/a"] * 2,
        }
    )
    study = mm.event_study(
        mm.log_returns(prices, "daily"), "MKT", listed, explain=["size", "sector"]
    )
    design = np.column_stack([np.ones(12), sizes + 0.5, listed["sector"] == "Tech"])
    known = (listed["sector"] != "n/a").to_numpy()
    expected = np.linalg.lstsq(design[known], study.events["car"][known], rcond=None)[0]
    assert study.regression["estimate"].tolist() == pytest.approx(expected)
