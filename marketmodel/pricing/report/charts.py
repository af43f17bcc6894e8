"""The security market line that was fitted, against the one that the CAPM predicts."""

import numpy as np

from marketmodel.core.arrays import Array
from marketmodel.output.charts.plot import BLUE, GREY, RUST, Plot, numbers
from marketmodel.pricing.analysis import SecondPass

_MOST_DOTS = 5000


def market_line(names: Array, second: SecondPass, per_year: int, beta_title: str) -> str:
    """Returns are annual."""
    beta, mean = second.asset_betas, second.asset_means * per_year
    fitted, predicted = second.premia.estimate * per_year, second.predictions.expected * per_year
    shown = slice(None, None, 1 + len(beta) // _MOST_DOTS)
    ends = np.array([min(0, np.nanmin(beta)), max(1, np.nanmax(beta))])
    lines = [intercept + slope * ends for intercept, slope in (fitted, predicted)]
    heights = numbers("Mean excess return a year", mean[shown], *lines, percent=True)
    plot = Plot(numbers(beta_title, ends), heights, key=True)
    plot.dots(beta[shown], mean[shown], GREY, names=names[shown])
    plot.line(ends, lines[0], BLUE, 2)
    plot.line(ends, lines[1], RUST, dashed=True)
    plot.key("Fitted", BLUE)
    plot.key("Predicted (dashed)", RUST)
    return plot.svg("The fitted security market line against the CAPM's")
