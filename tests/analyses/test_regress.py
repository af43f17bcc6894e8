from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
import tomli_w
from numpy.testing import assert_allclose

import marketmodel as mm
from tests.helpers import ROOT


@pytest.fixture
def panel():
    random = np.random.default_rng(0)
    firm = random.integers(0, 8, 90)
    a, b = random.normal(size=(2, 90)) + firm / 3
    names = np.array(["NA", *"BCDEFGH"])[firm]
    return pd.DataFrame({"firm": names, "a": a, "b": b, "y": firm + a - b + random.normal(size=90)})


def regress(table, **settings):
    Path("t.csv").write_text(table if isinstance(table, str) else table.to_csv(index=False))
    spec = {"file": "t.csv", "y": "y", "x": ["a", "b"]} | settings
    Path("t.toml").write_text(tomli_w.dumps({"regression": spec}))
    outcome = mm.regress("t.toml")
    assert outcome.result.check.verdict == ["pass"]
    return outcome


def assert_matches(outcome, fit, terms=("a", "b")):
    expected = np.column_stack([fit.params, fit.bse, fit.tvalues, fit.pvalues, fit.conf_int()])
    assert_allclose(outcome.table.loc[list(terms)], expected[-len(terms) :], 1e-8)


@pytest.mark.parametrize(
    ("name", "estimates"),
    [("four-points", [-36 / 37, 45 / 37]), ("bonus", [14 / 15, 74 / 35]), ("origin", [8 / 7])],
)
def test_the_teaching_configs(name, estimates):
    outcome = mm.regress(ROOT / f"configs/teaching/{name}.toml")
    assert outcome.exit_code == 0
    assert_allclose(pd.read_csv(outcome.folder / "coefficients.csv")["estimate"], estimates, 1e-12)
    assert ("Uncentred R²" in (outcome.folder / "report.html").read_text("utf-8")) == (
        name == "origin"
    )


def test_panels(panel):
    clusters = {"cov_type": "cluster", "cov_kwds": {"groups": pd.factorize(panel["firm"])[0]}}
    pooled = smf.ols("y ~ a + b", panel).fit(**clusters, use_t=True)
    assert_matches(regress(panel, entity="firm", errors="cluster"), pooled)
    dummies = smf.ols("y ~ C(firm) + a + b", panel)
    assert_matches(regress(panel, entity="firm", estimator="within"), dummies.fit())
    between = smf.ols("y ~ a + b", panel.groupby("firm").mean()).fit()
    assert_matches(
        regress(panel, entity="firm", estimator="between"), between, ("intercept", "a", "b")
    )
    # Stata does not count the entity effects in the clustered errors' correction.
    within = regress(panel, entity="firm", estimator="within", errors="cluster")
    assert_allclose(within.table["se"][1:], dummies.fit(**clusters).bse[-2:] * np.sqrt(80 / 87))


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("noise", [1e-5, 1, 1e4])
def test_maximum_likelihood_lands_on_least_squares(panel, intercept, noise):
    panel["y"] = 1e3 * (panel["a"] + noise * panel["y"])
    fit = smf.ols("y ~ a + b" + " - 1" * (not intercept), panel).fit()
    found = regress(panel, method="ml", intercept=intercept).result.likelihood
    assert_allclose(found.coefficients, fit.params, 1e-8)
    assert found.variance == pytest.approx(fit.ssr / 90, 1e-7)
    assert found.path[0] < found.path[-1] == pytest.approx(fit.llf)


def test_a_typed_table_with_gaps_and_a_total():
    text = "Sales study\n\nCity; A ;y\n"
    text += "Lyon;1,0;2\nNice;2,0;-1\nMetz;;5\nCaen;7,0;10\nPau;8,0;7\nTotal;18;23"
    outcome = regress(text, x="a")
    assert_allclose(outcome.table["estimate"], [-36 / 37, 45 / 37])
    assert outcome.result.rows_left_out == (6, 9)
    assert mm.regress(outcome.folder / "replay.toml").table.equals(outcome.table)


def test_an_unlabelled_sum_is_left_out_and_a_person_called_max_is_not(panel):
    panel["firm"] = panel["firm"].mask(panel.index == 5, "Max")
    summed = pd.concat([panel, panel[["a", "b", "y"]].sum().to_frame().T])
    outcome = regress(summed)
    assert_matches(outcome, smf.ols("y ~ a + b", panel).fit())
    assert outcome.result.rows_left_out == (92,)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"x": ["aa"]}, 'no column "aa". Did you mean "a"'),
        ({"y": "firm"}, "cannot read"),
        ({"x": ["a", "twice"]}, "a and twice are collinear"),
        (
            {"x": ["a", "size"], "entity": "firm", "estimator": "within"},
            "size within an entity does not",
        ),
        ({"y": "twice", "x": ["a"], "method": "ml"}, "fit is exact"),
        ({"errors": "cluster"}, "regression.entity is missing"),
    ],
)
def test_mistakes(panel, settings, message):
    panel = panel.assign(twice=2 * panel["a"], size=panel.groupby("firm")["b"].transform("mean"))
    with pytest.raises(mm.MarketModelError, match=message):
        regress(panel, **settings)


def test_percent_settles_a_bare_number_among_percentages():
    text = "a,y\n1,2%\n2,-1%\n7,10\n8,7%"
    with pytest.raises(mm.DataError, match="set percent = true"):
        regress(text, x="a")
    outcome = regress(text, x="a", file={"path": "t.csv", "percent": True})
    assert_allclose(outcome.table["estimate"], [-36 / 37, 45 / 37])


def test_a_replay_of_version_1():
    Path("t.csv").write_text("x,y\n1,2\n2,-1\n7,10\n8,7")
    Path("replay.toml").write_text(
        "# `marketmodel regress replay.toml` makes this report again, with no network.\n"
        '[regression]\ny = "y"\nx = ["x"]\nerrors = "classical"\npredict = [[2.0]]\n'
        '[regression.file]\npath = "t.csv"\nholds = "prices"\npercent = false\ndated = "label"\n'
    )
    assert_allclose(mm.regress("replay.toml").table["estimate"], [-36 / 37, 45 / 37])


def test_too_few_rows(panel):
    with pytest.raises(mm.DataError, match="more observations than coefficients"):
        regress(panel[:3])
