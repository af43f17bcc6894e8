"""Why betas differ: the same stock under other windows, frequencies and vendors' recipes."""

from functools import cache
from typing import NamedTuple

import numpy as np

from marketmodel.analyses.estimators import blume, slope
from marketmodel.analyses.stability import most_of
from marketmodel.arrays import Array, Columns
from marketmodel.records.results import Comparison
from marketmodel.records.returns import PER_YEAR, Sample
from marketmodel.stats import ols

GRID_YEARS = (1, 2, 3, 5, 10)
_FEWEST = 12


class Recipe(NamedTuple):
    frequency: str
    kind: str
    years: int | None  # None is the report's own window.


STYLES = {"yahoo": Recipe("monthly", "simple", 5), "bloomberg": Recipe("weekly", "simple", 2)}


def compare(sample: Sample, beta: Array) -> Comparison:
    @cache
    def under(recipe: Recipe) -> Array:
        history = sample.histories.get(recipe.frequency)
        if history is None:
            return np.full(len(beta), np.nan)
        window, needed = slice(history.window_start, None), 3
        if recipe.years:
            length = recipe.years * PER_YEAR[recipe.frequency]
            window, needed = slice(-length, None), max(most_of(length), _FEWEST)
        y, x = history.stocks[:, window], history.index[window]
        fit = ols.fit(np.expm1(y), np.expm1(x)) if recipe.kind == "simple" else ols.fit(y, x)
        return np.where(np.isnan(beta), np.nan, slope(fit, needed - 2)[0])

    grid = {
        frequency: {years: under(Recipe(frequency, sample.kind, years)) for years in GRID_YEARS}
        for frequency in PER_YEAR
        if frequency in sample.histories
    }
    bridges = {}
    for style, goal in STYLES.items():
        recipe = Recipe(sample.periods.frequency, sample.kind, None)
        steps = [("This report", beta)]
        if sample.risk_free is not None:
            steps.append(("No risk-free rate", under(recipe)))
        if recipe.kind != goal.kind:
            steps.append(("Simple returns", under(recipe := recipe._replace(kind=goal.kind))))
        if recipe.frequency != goal.frequency:
            recipe = recipe._replace(frequency=goal.frequency)
            steps.append((f"{goal.frequency.capitalize()} returns", under(recipe)))
        steps.append((f"The last {goal.years} years", under(goal)))
        if style == "bloomberg":
            steps.append(("Blume's adjustment", blume(under(goal))))
        bridges[style] = steps
    return Comparison(grid, bridges)


def style_columns(comparison: Comparison) -> Columns:
    return {f"beta_{style}_style": steps[-1][1] for style, steps in comparison.bridges.items()}
