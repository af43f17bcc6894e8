"""What the results of `mm.ols` and `mm.regress` have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from marketmodel.core.arrays import Array
from marketmodel.estimation.equation import Equation
from marketmodel.estimation.fitting import coefficient_table
from marketmodel.estimation.report import tables
from marketmodel.estimation.results import Regression

if TYPE_CHECKING:
    from marketmodel.output.charts.plot import Axes


class FittedEquation(ABC):
    def __init__(
        self, fit: Regression, terms: Sequence[str], y: Array, residuals: Array, rows: pd.Index
    ) -> None:
        self._fit = fit
        self.coefficients = coefficient_table(fit, terms)
        self.fitted = pd.Series(y - residuals, rows, name="fitted")
        self.residuals = pd.Series(residuals, rows, name="residual", copy=True)
        self.n, self.r2, self.adj_r2 = int(fit.n), float(fit.r2), float(fit.adj_r2)
        self.sst, self.ssr, self.sse = float(fit.sst), float(fit.ssr), float(fit.sse)
        self.mse, self.f, self.f_p = float(fit.mse), float(fit.f), float(fit.f_p)

    @property
    @abstractmethod
    def _equation(self) -> Equation: ...

    def summary(self) -> pd.DataFrame:
        """The coefficients with the intervals and tests that the report leads with.

        Returns
        -------
        DataFrame
            ``estimate``, ``low``, ``high`` and ``p`` for each term, from the kind of standard
            error that gives it the widest interval.
        """
        parts = ("estimate", "low", "high", "p")
        columns = {part: getattr(self._fit.headline, part) for part in parts}
        return pd.DataFrame(columns, self.coefficients.index)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the data and the fit: along x if there is one, or else against the fitted values.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. The default is a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from marketmodel.estimation.report import charts

        return charts.scatter(self._equation).on_axes(ax)

    def to_latex(self, caption: str = "") -> str:
        """The coefficients as a table for a paper, with standard errors in brackets and stars.

        Parameters
        ----------
        caption : str, optional
            Plain text, which is escaped.

        Returns
        -------
        str
            A ``table`` environment. It needs the booktabs package, and longtable if it is long.
        """
        from marketmodel.output import latex

        return latex.to_latex(tables.for_paper(self._equation, caption))
