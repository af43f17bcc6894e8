"""A fit of any table: where its slopes are taken, its figures, and its charts' numbers."""

import numpy as np
import pandas as pd
import pytest

from tests.analyses.test_regress import regress


@pytest.mark.parametrize("root", [True, False])
def test_a_slope_is_taken_at_0_unless_a_root_has_none_there(root):
    a = np.arange(12.0)
    table = pd.DataFrame({"a": a, "y": 3 * a**0.5 + np.cos(3 * a)})
    outcome = regress(table, x=["sqrt(a)"] if root else ["a^2"])
    b, at = np.polyfit(a**0.5 if root else a**2, table["y"], 1)[0], np.array([root, 5.5, 11])
    (effect,) = outcome.result.reading.effects
    assert effect.tests.estimate == pytest.approx(b / 2 / at**0.5 if root else 2 * b * at)


def test_years_get_enough_figures_to_work_a_fitted_value_by_hand():
    years, y = np.arange(2011, 2018), np.array([1.01, 1.98, 3.02, 4, 4.99, 6.02, 6.97])
    equation = regress(pd.DataFrame({"a": years, "y": y}), x=["a"]).result.equation
    exact = np.polyfit(years, y, 1)
    printed = [float(f"{b:.{equation.digits}g}") for b in exact]
    residuals = [y - np.polyval(b, years) for b in (printed, exact)]
    assert residuals[0] == pytest.approx(residuals[1], abs=1e-5 * residuals[1].std())


def test_only_a_lone_variable_is_the_chart_s_axis():
    a, b, y = np.random.default_rng(0).normal(size=(3, 20))
    table = pd.DataFrame({"a": a, "b": b, "y": y})
    name, values = regress(table, x=["a"]).result.equation.across
    assert (name, values) == ("a", pytest.approx(a))
    assert regress(table).result.equation.across is None


def test_each_contour_is_a_whole_ring_of_equal_squared_error():
    a, y = np.random.default_rng(0).normal(size=(2, 20))
    contours = regress(pd.DataFrame({"a": a, "y": y}), x=["a"]).result.equation.contours
    assert contours
    for sse, b0, b1 in contours:
        assert ((y - b0[:, None] - np.outer(b1, a)) ** 2).sum(axis=1) == pytest.approx(sse)
        assert (b0[0], b1[0]) == pytest.approx((b0[-1], b1[-1]))


def test_a_lone_slope_lies_at_the_middle_of_its_parabola():
    a, y = np.random.default_rng(0).normal(size=(2, 20))
    outcome = regress(pd.DataFrame({"a": a, "y": y}), x=["a"], intercept=False)
    slopes, sse = outcome.result.equation.parabola
    assert ((y - np.outer(slopes, a)) ** 2).sum(axis=1) == pytest.approx(sse)
    assert slopes.mean() == pytest.approx(a @ y / (a @ a))


def test_a_row_without_an_entity_is_left_out():
    a, y = np.random.default_rng(0).normal(size=(2, 21))
    table = pd.DataFrame({"firm": [*"ABCD" * 5, ""], "a": a, "y": y})
    found = regress(table, x=["a"], entity="firm").result.equation.fit.reported.estimate
    assert found == pytest.approx(np.polyfit(a[:20], y[:20], 1)[::-1])
