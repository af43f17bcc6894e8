"""The errors and tests beside the estimators, from their formulas."""

import numpy as np
import pytest
from scipy import stats

from marketmodel.analyses import scoreboard
from marketmodel.config.estimators import Estimators
from tests.helpers import make_prices, monthly_logs, reference


def test_the_scholes_williams_error(run, prices):
    y, x = (monthly_logs(prices)[name] for name in ("ACME", "MKT"))
    spread = (x.shift() + x + x.shift(-1)).std(ddof=0) / x.std(ddof=0)
    expected = reference(y, x).bse.iloc[1] * spread / (1 + 2 * x.autocorr())
    outcome = run(prices, model={"errors": "classical"}, report={"detail": "all"})
    estimates = outcome.result.facts("estimates")
    assert estimates.by_name["scholes_williams"].se[0] == pytest.approx(expected)


def test_each_score_is_tested_against_the_best_year_by_year(run):
    result = run(make_prices(157, stocks=list("ABCDEF"), start="2004-12-01")).result
    rounds = list(scoreboard.rounds(result.returns.main.histories, Estimators()))
    best, *rest = result.facts("scoreboard").scores

    def misses(score):
        return np.array([each.forecasts[score.estimator] - each.realised for each in rounds])

    assert len(rest) > 2
    for score in rest:
        yearly = [(misses(each) ** 2).mean(axis=1) for each in (score, best)]
        assert score.p_against_best == pytest.approx(stats.ttest_rel(*yearly).pvalue)
        assert score.bias == pytest.approx(misses(score).mean())
        assert score.rmse > best.rmse


def test_the_alphas_that_luck_would_give_are_the_test_s_level_of_them(run):
    outcome = run(make_prices(stocks=list("ABCDEFGHIJ")), model={"confidence": 0.9})
    alphas = outcome.result.facts("market_model").alphas
    assert alphas.by_chance == pytest.approx(1)
    assert not alphas.survives.any()
