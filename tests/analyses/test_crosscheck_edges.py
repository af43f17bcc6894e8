"""The cross-check is as strict with a large t or F as with a small one."""

import numpy as np

from marketmodel.analyses.crosscheck.events import EventCheck
from marketmodel.analyses.crosscheck.refit import refit
from marketmodel.analyses.crosscheck.regressions import compare, quantities
from marketmodel.analyses.regression import measure
from marketmodel.records.regression import Method
from marketmodel.stats.events import fit_events, measure_window
from marketmodel.worker import no_progress


def test_every_quantity_of_a_strong_fit_is_compared():
    x, noise = np.random.default_rng(0).normal(size=(2, 1, 40))
    y = 1 + 2 * x + noise
    ours, theirs = quantities(measure(y, x.T, Method())), refit(y, x.T, Method())
    assert compare(ours, theirs, Method()).verdict == ["pass"]
    for name, values in ours.items():
        wrong = values + 1e-5 * (1 + abs(values))
        assert compare(ours | {name: wrong}, theirs, Method()).verdict == ["fail"], name


def test_the_t_of_a_large_abnormal_return_is_compared():
    x, y = np.random.default_rng(0).normal(0, 0.01, (2, 1, 60))
    y[0, 55] += 0.1
    study = y, x.T, np.array([0]), np.array([55]), (-50, -5), (0, 0)
    fits = fit_events(*study)
    ours = measure_window(fits, (0, 0), False) | {"coefficients": fits.coefficients, "n": fits.n}
    for factor, verdict in ((1, "pass"), (1.00001, "fail")):
        published = ours | {"car_t": factor * ours["car_t"]}
        assert EventCheck(*study).against(published, no_progress) == [verdict]
