from fractions import Fraction

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import marketmodel as mm
from marketmodel.stats import ols


def ragged(seed, stocks=20, periods=80, regressors=2):
    random = np.random.default_rng(seed)
    x = random.normal(size=(periods, regressors))
    y = random.normal(size=(stocks, regressors)) @ x.T + random.normal(size=(stocks, periods))
    y[random.random(y.shape) < random.random((stocks, 1)) * 0.8] = np.nan
    return y, x


def test_four_points():
    fit = mm.ols([2, -1, 10, 7], [1, 2, 7, 8])
    assert_allclose(fit.coefficients["estimate"], [-36 / 37, 45 / 37], 1e-14)
    assert fit.sst == pytest.approx(73, 1e-14)


def test_bonus():
    fit = mm.ols([6, 1, 9, 5, 17, 12], range(1, 7))
    assert_allclose(fit.coefficients["estimate"], [0.93333, 2.11429], atol=5e-6)


def test_through_the_origin_has_the_uncentred_r2():
    fit = mm.ols([2, 1, 4], [1, 2, 3], intercept=False)
    assert fit.coefficients.loc["x", "estimate"] == pytest.approx(8 / 7, 1e-14)
    assert fit.r2 == pytest.approx(16**2 / 14 / 21, 1e-14)


@pytest.mark.parametrize("seed", range(10))
class TestProperties:
    def test_scale_and_shift(self, seed):
        y, x = ragged(seed)
        base = ols.fit(y, x)
        assert_allclose(ols.fit(3e5 * y, x / 7).coefficients, base.coefficients * [3e5, 21e5, 21e5])
        moved = ols.fit(y + 50, x - 20)
        assert_allclose(moved.coefficients[:, 1:], base.coefficients[:, 1:], 1e-9)
        assert_allclose(moved.sse, base.sse, 1e-10)

    def test_row_order(self, seed):
        y, x = ragged(seed)
        order = np.random.default_rng(seed).permutation(len(x))
        assert_allclose(ols.fit(y[:, order], x[order]).coefficients, ols.fit(y, x).coefficients)

    def test_sums_of_squares_add_up(self, seed):
        y, x = ragged(seed)
        fit = ols.fit(y, x)
        assert_allclose(fit.ssr + fit.sse, np.nanvar(y, axis=1) * fit.n, 1e-12)

    def test_residuals_are_orthogonal_to_the_regressors(self, seed):
        y, x = ragged(seed)
        assert_allclose(ols.traced(y, x)[1].residuals @ sm.add_constant(x), 0, atol=1e-11)

    def test_a_batch_equals_a_loop_with_weights(self, seed):
        y, x = ragged(seed)
        weights = np.random.default_rng(seed).uniform(0.1, 3, len(x))
        fit = ols.fit(y, x, weights=weights)
        for i, series in enumerate(y):
            one = sm.WLS(series, sm.add_constant(x), weights, missing="drop").fit()
            assert_allclose([*fit.coefficients[i], fit.sse[i]], [*one.params, one.ssr], 1e-9)


def test_many_blocks_give_the_same_as_one():
    y, x = ragged(0, stocks=3000)
    assert_allclose(ols.fit(y, x).coefficients[-5:], ols.fit(y[-5:], x).coefficients, 1e-11)


def test_a_large_mean_costs_no_digits():
    x, y = np.array([1.0, 2, 7, 8]), np.array([2.0, -1, 10, 7])
    fit = mm.ols(y + 1e12, x + 1e9)
    assert fit.coefficients.loc["x", "estimate"] == pytest.approx(45 / 37, 1e-13)
    assert fit.sst == pytest.approx(73, 1e-13)


def test_an_extreme_regressor_outside_a_series_rows_costs_it_nothing():
    y, x = ragged(3, regressors=1)
    y[:, 0], wild = np.nan, x.copy()
    wild[0] = 1e11
    assert_allclose(ols.fit(y, wild).coefficients, ols.fit(y, x).coefficients, 1e-10)


def test_a_perfect_fit_has_no_error_and_no_test():
    x = np.random.default_rng(0).normal(size=30)
    fit = mm.ols(0.1 + 3 * x, x)
    assert (fit.sse, fit.r2) == (0, 1)
    assert (fit.coefficients["se"] == 0).all()
    assert fit.coefficients["t"].isna().all()


def test_a_series_over_which_x_is_flat_has_no_slope():
    x = np.array([1.0, 1, 1, 1, 2, 5])
    y = np.array([[1, 2, 3, 4, np.nan, np.nan], [1, 2, 3, 4, 5, 6]])
    assert np.isnan(ols.fit(y, x).coefficients[:, 1]).tolist() == [True, False]


def test_an_ill_conditioned_polynomial_is_not_called_collinear():
    """Against exact rational arithmetic on the same numbers."""
    random = np.random.default_rng(0)
    x = np.linspace(-8.8, -3.1, 60)[:, None] ** np.arange(1, 11)
    y = np.sin(x[:, 0]) + random.normal(0, 0.01, 60)
    rows = np.vectorize(Fraction)(np.column_stack([np.ones(60), x, y]))
    system = rows[:, :-1].T @ rows
    for j in range(11):
        pivot = system[j] / system[j, j]
        system -= np.outer(system[:, j], pivot)
        system[j] = pivot
    assert_allclose(mm.ols(y, x).coefficients["estimate"], system[:, -1].astype(float), 1e-6)


def test_collinear_columns_are_named():
    a, b, c, y = np.random.default_rng(0).normal(size=(4, 20))
    with pytest.raises(mm.DataError, match="a, c and both are collinear"):
        mm.ols(y, {"a": a, "b": b, "c": c, "both": a - 2 * c + 1})
