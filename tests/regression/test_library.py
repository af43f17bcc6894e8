import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from pandas.testing import assert_series_equal

import marketmodel as mm
from marketmodel import cli
from tests.helpers import make_prices, monthly_logs, reference

RETURNS = monthly_logs(make_prices())
RETURNS.iloc[4, 1] = np.nan
Y, X = RETURNS["ACME"], RETURNS[["MKT", "BOLT"]]


def test_residuals_and_fitted_values_keep_their_labels():
    found, expected = mm.ols(Y, X[::-1]), reference(Y, X)
    options = {"check_names": False, "check_freq": False}
    assert_series_equal(found.residuals, expected.resid, **options)
    assert_series_equal(found.fitted, expected.fittedvalues, **options)
    kinds = (reference(Y, X, cov_type=kind, use_t=True) for kind in ("nonrobust", "HC3"))
    assert_allclose(found.summary()["high"], np.max([k.conf_int()[1] for k in kinds], axis=0))


@pytest.mark.parametrize(
    "point",
    [
        pd.DataFrame({"BOLT": [0.2], "other": ["a"], "MKT": [0.1]}),
        pl.DataFrame({"BOLT": [0.2], "MKT": [0.1]}),
        pd.Series({"BOLT": 0.2, "MKT": 0.1}),
        {"BOLT": 0.2, "MKT": 0.1},
        [0.1, 0.2],
        np.array([[0.1, 0.2]]),
    ],
)
def test_predict_matches_columns_by_name(point):
    assert_allclose(mm.ols(Y, X).predict(point), [reference(Y, X).params @ [1, 0.1, 0.2]])


def test_predict_with_one_regressor():
    line, ray = mm.ols([3, 5, 7.5], [1, 2, 3]), mm.ols([2, 4, 6], [1, 2, 3], intercept=False)
    assert_allclose(line.predict([0, 2]), [2 / 3, 31 / 6])
    assert_allclose(ray.predict(5), [10])
    assert ray.predict(pd.Series([1, None], ["a", "b"])).dropna().to_dict() == pytest.approx(
        {"a": 2}
    )


@pytest.mark.parametrize(
    ("point", "message"), [(X[["MKT"]], "x lacks BOLT"), ([1, 2, 3], "3 columns.*MKT and BOLT")]
)
def test_predict_says_what_it_needs(point, message):
    with pytest.raises(mm.DataError, match=message):
        mm.ols(Y, X).predict(point)


@pytest.fixture
def firms():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(60, 2)), random.permutation(60) + 100, ["a", "b"])
    table["firm"] = random.choice(list("PQRSTUV"), 60)
    table["y"] = table["a"] + table["firm"].map(ord) % 3 + random.normal(size=60)
    table.iloc[3, 0] = np.nan
    return table


def assert_same(ours, theirs):
    expected = np.column_stack([theirs.params, theirs.bse, theirs.pvalues, theirs.conf_int()])
    assert_allclose(ours.coefficients.drop(columns="t"), expected, 1e-9)


def test_clustered_errors_match_statsmodels(firms):
    groups = {"groups": pd.factorize(firms.dropna()["firm"])[0]}
    y, x, firm = firms["y"], firms[["a", "b"]], firms["firm"]
    theirs = reference(y, x, cov_type="cluster", cov_kwds=groups, use_t=True)
    stacked = firms.set_index("firm", append=True)
    dated = firms.set_index(pd.to_datetime("2020-01-01") + pd.to_timedelta(np.arange(60) % 9, "D"))
    for ours in (
        mm.ols(y, x, cluster=firm[::-1]),
        mm.ols(y.to_numpy(), x.to_numpy(), cluster=firm.tolist()),
        mm.ols(y, firms[["firm", "a", "b"]], cluster="firm"),
        mm.ols(stacked["y"], stacked[["a", "b"]], cluster="firm"),
        mm.ols(dated["y"], dated[["a", "b"]], cluster=dated["firm"]),
        mm.ols(y, x, cluster=firm, lags=2),
    ):
        assert_same(ours, theirs)
        assert (ours.summary()["high"] >= ours.coefficients["high"]).all()


@pytest.mark.parametrize("lags", [0, 6])
def test_newey_west_lags_match_statsmodels(lags):
    options = {"maxlags": lags, "use_correction": True}
    theirs = reference(Y, X, cov_type="HAC", cov_kwds=options, use_t=True)
    assert_same(mm.ols(Y.sample(frac=1, random_state=0), X, lags=lags), theirs)


def test_a_constant_column_is_the_intercept():
    for x in (sm.add_constant(X), sm.add_constant(X.to_numpy(), prepend=False)):
        fit = mm.ols(Y, x)
        assert_same(fit, reference(Y, X))
        assert_allclose(fit.predict(x[:2]), fit.fitted[:2])
    with pytest.raises(mm.DataError, match="treated does not vary"):
        mm.ols(Y, X.assign(treated=1))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"errors": "cluster"}, "needs cluster"),
        ({"cluster": [1, 2]}, "cluster has 2 rows"),
        ({"cluster": [1] * 48}, "one group only"),
        ({"cluster": [None, 1, 2] * 16}, "no group for the row"),
        ({"lags": -1}, "lags = -1"),
        ({"lags": 10**9}, "under the number of rows"),
    ],
)
def test_clusters_and_lags_that_cannot_work_are_refused(keys, message):
    with pytest.raises(mm.MarketModelError, match=message):
        mm.ols(Y, X, **keys)


def test_regress_on_a_frame_matches_statsmodels_and_replays(firms):
    table = firms.assign(
        size=pd.Categorical(np.arange(60) % 3, [2, 1, 0]), big=firms["b"] > 0, secret="kept back"
    )
    fit = mm.regress(table, y="y", x=["a", "a^2", "size", "big"], formats=["csv", "tex"])
    theirs = smf.ols("y ~ a + I(a**2) + size + big", table).fit()
    assert_allclose(sorted(fit.coefficients["estimate"]), sorted(theirs.params), 1e-10)
    assert_series_equal(fit.residuals, theirs.resid, check_names=False)
    assert (fit.folder, fit.result.rows_left_out) == (None, (table.index[3],))
    folder = pickle.loads(pickle.dumps(fit)).save().folder
    assert "secret" not in (folder / "given-table.csv").read_text()
    assert r"a\textasciicircum{}2" in (folder / "report.tex").read_text()
    assert mm.regress(folder / "replay.toml").table.equals(fit.table)


@pytest.mark.parametrize(
    ("index", "left_out"),
    [
        (pd.RangeIndex(10, 16), 11),
        (pd.date_range("2020-01-01", periods=6), "2020-01-02 00:00:00"),
        (pd.period_range("2020-01", periods=6, freq="M"), "2020-02"),
        (pd.interval_range(0, 6), "(1, 2]"),
        (
            pd.MultiIndex.from_product([[7, 8], pd.period_range("2020", "2022", freq="Y")]),
            [7, "2021"],
        ),
        (pd.Index([("a", n) for n in range(6)], tupleize_cols=False), ["a", 1]),
    ],
)
def test_a_frame_is_saved_whatever_labels_its_rows(index, left_out):
    table = pd.DataFrame({"y": [6, None, 9, 5, 17, 12], "x": range(6)}, index)
    fit = mm.regress(table, "out", y="y", x="x", formats=["json"])
    assert fit.residuals.index.equals(index.delete(1))
    document = json.loads((fit.folder / "results.json").read_bytes())
    assert document["data"]["rows_left_out"] == [left_out]


def test_regress_gives_the_working_and_the_likelihood():
    staff = {"years": [1, 2, 3, 4, 5, 6], "bonus": [6, 1, 9, 5, 17, 12]}
    fit = mm.regress(pl.DataFrame(staff), y="bonus", x="years", method="ml", predict=[4])
    theirs = smf.ols("bonus ~ years", pd.DataFrame(staff)).fit()
    sums = fit.arithmetic["rows"].sum()
    assert sums["product"] / sums["x_square"] == pytest.approx(74 / 35)
    assert_allclose(fit.likelihood["estimate"], [*theirs.params, theirs.ssr / 6])
    assert fit.log_likelihood == pytest.approx(theirs.llf)
    assert fit.predictions.loc[0, ["years", "mean"]].tolist() == pytest.approx([4, 9.39047619])
    assert "The arithmetic" in fit._repr_html_()
    assert fit.plot().get_xlabel() == "years"
    assert "years & 2.114" in fit.to_latex()


def test_a_panel_may_name_its_entity_in_the_index(firms):
    stacked = firms.set_index("firm", append=True)
    fit = mm.regress(stacked, y="y", x="a", entity="firm", estimator="within")
    slope = smf.ols("y ~ a + firm", firms).fit().params["a"]
    assert (fit.table.loc["a", "estimate"], fit.exit_code) == (pytest.approx(slope), 0)
    assert fit.residuals.index.equals(stacked.dropna().index)
    with pytest.raises(mm.ConfigError, match='Did you mean "firm"'):
        mm.regress(stacked, y="y", x="frim")


def test_the_command_takes_a_table(firms, capsys):
    firms.to_excel("my firms.xlsx", startrow=2)
    assert cli.main(["regress", "my firms.xlsx"]) == 2
    assert "--y" in capsys.readouterr().err
    options = [
        "--y",
        "y",
        "--x",
        "a",
        "firm",
        "--set",
        "baselines.firm=Q",
        "--set",
        "predict=[[1,P]]",
    ]
    assert cli.main(["regress", "my firms.xlsx", *options]) == 0
    table = pd.read_csv("reports/my firms/coefficients.csv", index_col=0)["estimate"]
    assert table["firm[P]"] == pytest.approx(
        -smf.ols("y ~ a + firm", firms).fit().params["firm[T.Q]"]
    )
