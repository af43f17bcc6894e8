"""The scoreboard on real prices, and whether a combination of estimators beats Welch.

    python benchmarks/forecasts.py INDEX FILE...

The files hold daily adjusted prices. The expected figures are for PyPortfolioOpt's
stock_prices.csv and spy_prices.csv, with the index SPY.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import tomli_w
from scipy.optimize import nnls

import marketmodel as mm
from marketmodel.analyses.scoreboard import rounds

EXPECTED = {"ols": 0.575, "vasicek": 0.472, "blume": 0.418, "daily_year": 0.350, "welch": 0.307}
YEARS_OF_WELCH_ALONE = 3


def free_weights(forecasts, realised):
    return np.linalg.lstsq(forecasts, realised)[0]


def convex_weights(forecasts, realised):
    # A heavy extra row holds the weights' sum to 1.
    return nnls(np.vstack([forecasts, np.full(forecasts.shape[1], 1e4)]), np.append(realised, 1e4))[
        0
    ]


def walk_forward(years, names, weigh):
    """Each year's weights come from earlier years, whose outcomes are known by then."""
    past, outcomes, misses = [], [], []
    for year in years:
        forecasts = np.column_stack([year.forecasts[name] for name in names])
        known = ~np.isnan(forecasts.sum(axis=1) + year.realised)
        weights = np.eye(len(names))[0]
        if len(past) >= YEARS_OF_WELCH_ALONE:
            weights = weigh(np.vstack(past), np.concatenate(outcomes))
        past.append(forecasts[known])
        outcomes.append(year.realised[known])
        misses.append(past[-1] @ weights - outcomes[-1])
    return np.sqrt(np.mean(np.concatenate(misses) ** 2))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    files = [{"path": str(Path(name).resolve()), "adjusted": True} for name in sys.argv[2:]]
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "job.toml")
        config.write_text(tomli_w.dumps({"data": {"index": sys.argv[1], "files": files}}))
        result = mm.run(config, Path(scratch, "out"), detail="none").result
    board = result.scoreboard
    print(f"{board.forecasts} stock-years, {board.years[0]} to {board.years[-1]}")
    for name, rmse, *_ in board.scores:
        within = abs(rmse - EXPECTED.get(name, rmse)) <= 0.01
        note = (
            f" (expected {EXPECTED[name]}: {'met' if within else 'MISSED'})"
            if name in EXPECTED
            else ""
        )
        print(f"{name}: {rmse:.3f}{note}")
    years = list(rounds(result.sample.histories, result.job.estimators))
    for names in (["welch", "one"], ["welch", "one", "daily_year", "vasicek"]):
        for weigh in (free_weights, convex_weights):
            print(f"{' + '.join(names)}, {weigh.__name__}: {walk_forward(years, names, weigh):.3f}")
