"""`mm.fit`: the market model on returns that the caller has, without the rest of the job."""

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from marketmodel.config.fields import Errors, ReturnKind
from marketmodel.core.arrays import Array, span, take
from marketmodel.core.notices import notice
from marketmodel.data.frames.conversion import FrameLike
from marketmodel.data.frames.quick_checks import WORDING, CheckedReturns, checked_returns
from marketmodel.data.prepare.properties import DataCheck
from marketmodel.data.sentences import sentence
from marketmodel.errors import DataError
from marketmodel.estimation.equation import describe
from marketmodel.estimation.fitting import fit_regressions, judge_term
from marketmodel.estimation.report.tables import equation_figures
from marketmodel.estimation.results import Method, Regression
from marketmodel.market import model
from marketmodel.market.factors import factor_columns, with_factors
from marketmodel.market.report import library_views
from marketmodel.output import latex, notebook, tables
from marketmodel.output.printout import Printout

if TYPE_CHECKING:
    from marketmodel.output.charts.plot import Axes, Chart

_TESTED_CELLS = 100_000  # More returns than this are tested only when the flags are wanted.
_KEPT_CELLS = 500_000  # More returns than this are not copied for the summary, but read again.


@dataclass(frozen=True, repr=False, eq=False)
class MarketFit:
    """What `fit` returns. Everything is indexed by the stocks' ids, as they came.

    Attributes
    ----------
    beta, alpha : pandas.Series
        Alpha is for one period. With factors, both are the factor model's.
    loadings : pandas.DataFrame
        The slope on the index and on each factor.
    table : pandas.DataFrame
        The identity, fit and factor columns of results.csv. `status` and `reason` say why a
        stock has no estimate.
    flags : pandas.DataFrame
        A row for each way in which a series does not behave as sound returns do: its `series`, a
        `code` and a `message`.
    column : str or None
        The column of a long frame that was fitted.

    Examples
    --------
    >>> import numpy as np, marketmodel as mm
    >>> market, noise = np.random.default_rng(0).normal(0, 0.04, (2, 60))
    >>> fitted = mm.fit(1.5 * market + noise, market)
    >>> fitted.summary().columns[:4].tolist()
    ['beta', 'beta_low', 'beta_high', 'beta_against_one']
    """

    table: pd.DataFrame
    _returns: CheckedReturns
    _estimates: Array  # (m, terms) of the model asked for; NaN for a stock without them.

    @property
    def alpha(self) -> pd.Series:
        """For one period. With factors, the factor model's."""
        return pd.Series(self._estimates[:, 0], self._returns.source.axis, name="alpha", copy=True)

    @property
    def beta(self) -> pd.Series:
        """With factors, the factor model's."""
        return pd.Series(self._estimates[:, 1], self._returns.source.axis, name="beta", copy=True)

    @property
    def loadings(self) -> pd.DataFrame:
        """The slope on the index and on each factor."""
        terms = [self._returns.index_name, *self._returns.factor_names]
        return pd.DataFrame(self._estimates[:, 1:], self._returns.source.axis, terms, copy=True)

    @property
    def column(self) -> str | None:
        """The column of a long frame that was fitted."""
        return self._returns.source.column

    @property
    def flags(self) -> pd.DataFrame:
        """What to look at before relying on a beta. The gravest come first."""
        source, check = self._returns.source, self._check
        ids = dict(zip(source.names, source.axis, strict=True))
        rows = [
            (ids.get(flag.series, flag.series), flag.code, sentence(flag, WORDING))
            for flag in (*check.failures.values(), *check.flags)
        ]
        return pd.DataFrame(rows, columns=["series", "code", "message"])

    def summary(self) -> pd.DataFrame:
        """Beta and alpha with the intervals and tests that the report leads with.

        Returns
        -------
        pandas.DataFrame
            By stock: `beta` and `alpha`, each with its `_low` and `_high` bound, the p-values
            `beta_one_p` and `alpha_p`, `beta_against_one` in words, `alpha_annual`, `r2` and `n`.
        """
        checked, fit = self._returns, self._in_full
        alpha, beta = fit.headline.alpha, fit.headline.beta
        one = judge_term(fit, 1, 1, _method(checked))
        figures = {
            "beta": beta.estimate,
            "beta_low": beta.low,
            "beta_high": beta.high,
            "beta_one_p": one.p,
            "alpha": alpha.estimate,
            "alpha_low": alpha.low,
            "alpha_high": alpha.high,
            "alpha_p": alpha.p,
            "alpha_annual": alpha.estimate * checked.calendar.per_year,
            "r2": fit.r2,
            "n": fit.n,
        }
        has_beta = self.beta.notna()
        table = pd.DataFrame(figures, has_beta.index).where(has_beta, axis=0).astype({"n": "Int64"})
        verdicts = pd.Series(model.VERDICTS[one.significance], table.index, object)
        table.insert(3, "beta_against_one", verdicts.where(has_beta, ""))
        return table

    def plot(self, stock: Hashable | None = None, ax: "Axes | None" = None) -> "Axes":
        """Draw the stocks' betas with their intervals, or one stock's returns and fitted line.

        Parameters
        ----------
        stock : id, optional
            The stock to draw. The default is all of them, or the only one.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        rows = self._fitted
        if stock is not None:
            rows = np.intersect1d(rows, self._returns.source.rows_named([stock], "plot"))
        if not len(rows):
            raise DataError("There is no beta to plot. The column reason of .table says why.")
        return cast("Chart", self._figures(rows)[0][0]).on_axes(ax)

    def to_latex(self) -> str:
        """The estimates with their standard errors and stars, as a table that needs booktabs."""
        checked = self._returns
        table = library_views.paper_of_fit(checked, self._in_full, self._fitted, _method(checked))
        return latex.to_latex(table)

    @property
    def _fitted(self) -> Array:
        return np.flatnonzero(~np.isnan(self._estimates[:, 1]))

    @cached_property
    def _check(self) -> DataCheck:
        return self._returns.check_properties()

    @cached_property
    def _in_full(self) -> Regression:
        """Robust errors cost several times the fit, so they wait until they are wanted."""
        checked, method = self._returns, _method(self._returns)
        fit = fit_regressions(checked.stocks, checked.regressors, method.only(*method.headline))
        known = ~np.isnan(self._estimates)
        if not np.allclose(fit.reported.estimate[known], self._estimates[known], 1e-9, 1e-12):
            raise DataError("The returns were changed after they were fitted. Call fit again.")
        return fit

    def _figures(self, rows: Array) -> list[notebook.Figure]:
        checked, method = self._returns, _method(self._returns)
        if len(rows) != 1:
            charts = library_views.beta_charts(self.summary(), method.confidence)
            return [
                (charts.get("betas", ""), "The dashed line is the market's own beta, 1."),
                (charts.get("distribution", ""), "The distribution of betas."),
            ]
        y, x = checked.stocks[rows[0]], checked.regressors
        used = ~np.isnan(y + x.sum(axis=1))
        equation = describe(
            take(self._in_full, rows[0]),
            (checked.source.names[rows[0]], checked.index_name, *checked.factor_names),
            (y[used], x[used], checked.calendar.names[used]),
            method,
            x[:1],
            None,
        )
        return equation_figures(equation, "returns")

    def _printout(self) -> Printout:
        checked, thin = self._returns, self.beta.isna() & (self.table["status"] == "ok")
        reasons = self.table["reason"].mask(thin, library_views.TOO_FEW_WITH_FACTORS)
        flags = self.flags["message"].tolist()
        return library_views.of_fit(
            checked, self.summary(), self.loadings, _method(checked), reasons, flags
        )

    def __repr__(self) -> str:
        return notebook.as_text(self._printout())

    def _repr_html_(self) -> str:
        return notebook.as_html(self._printout(), self._figures(self._fitted))


def fit(
    stocks: FrameLike,
    index: FrameLike | str | int,
    *,
    column: str | None = None,
    risk_free: FrameLike | float | str | None = None,
    factors: FrameLike | Sequence[str] | None = None,
    returns: ReturnKind | None = None,
    index_is_excess: bool | None = None,
    confidence: float = 0.95,
    min_observations: int = 12,
    errors: Errors = "auto",
) -> MarketFit:
    """Fit the market model to each stock's returns, by least squares on its own periods.

    The model is ``r - rf = alpha + beta * (r_index - rf) + error``, with a further slope for each
    factor. Without `risk_free`, ``rf`` is 0.

    It checks the units of the returns, and flags any that look faulty. Unlike `analyse`, it does
    not look for splits or wrong prices, and has no cross-check.

    Parameters
    ----------
    stocks : frame, series or array
        Returns as fractions: wide, with a column for each stock, or long, with a row for each id
        and date.
    index : series, array or name
        The market's returns, or their column or id in `stocks`.
    column : str, optional
        The column of a long frame that has the returns. It is needed if several could.
    risk_free : float, str or series, optional
        A rate a year, such as ``"3%"``, or each period's own return, as a series or a name. Give 0
        if the stocks and the index are both excess returns.
    factors : frame or list of names, optional
        Further regressors, used as they are. A column named as the index or the rate is left out.
    returns : {"log", "simple"}, optional
        The kind that the inputs are. The default is log, or simple under a database's headings,
        such as CRSP's.
    index_is_excess : bool, optional
        Whether the rate is off the index already. The default is true for a name like Mkt-RF.
    confidence : float, default 0.95
        The level of the intervals.
    min_observations : int, default 12
        A stock with fewer returns fails.
    errors : {"auto", "classical", "hc3", "hac"}
        The standard errors. With "auto", `table` has the classical ones, and `summary` the widest
        of the three.

    Returns
    -------
    MarketFit
        With `beta`, `alpha`, `table` and `summary`. A stock that cannot be fitted is NaN.

    Raises
    ------
    DataError
        If the inputs cannot be matched, or look like prices or percentages.

    Warns
    -----
    UserWarning
        If a stock is out of step with the index beyond doubt, among up to 100,000 returns. With
        more, that test waits until the result is displayed or its `flags` are read.

    Examples
    --------
    >>> import numpy as np, pandas as pd, marketmodel as mm
    >>> market, noise = np.random.default_rng(0).normal(0, [[0.04], [0.002]], (2, 60))
    >>> months = pd.period_range("2018-01", periods=60, freq="M")
    >>> returns = pd.DataFrame({"ACME": 1.5 * market + noise, "MKT": market}, months)
    >>> print(mm.fit(returns, "MKT", risk_free="3%").beta["ACME"].round(1))
    1.5
    """
    checked = checked_returns(
        "fit",
        stocks,
        index,
        risk_free,
        factors,
        returns,
        column,
        index_is_excess=index_is_excess,
        confidence=confidence,
        min_observations=min_observations,
        errors=errors,
    )
    method, source, least = _method(checked), checked.source, checked.model.min_observations
    quick, names = method.only(method.reported), source.names
    regression = fit_regressions(checked.stocks, checked.index[:, None], quick)
    ok = ~np.isnan(regression.beta) & (regression.n >= least)
    thin = {
        names[row]: notice("too_few_returns", count=regression.n[row], minimum=least)
        for row in np.flatnonzero(regression.n < least)
    }
    infinite = {
        names[row]: notice("stated", text="It has an infinite return.")
        for row in np.flatnonzero(~ok)
        if np.isinf(checked.stocks[row]).any()
    }
    first, last = span(checked.stocks, checked.index)
    identity = model.identity_columns(
        names,
        np.full(len(names), checked.index_name, object),
        regression.n,
        (checked.calendar.names[first], checked.calendar.names[last]),
        model.unfitted(names, ok, {**thin, **infinite, **checked.failures}),
        True,
    )
    reasons = next(values for each, values in identity.items() if each.name == "reason")
    reasons[~ok] = list(map(sentence, reasons[~ok]))
    one = judge_term(regression, 1, 1, quick)
    columns = {**model.fit_columns(regression, one, checked.calendar.per_year, quick)}
    if checked.factor_names:
        x, terms = checked.regressors, [checked.index_name, *checked.factor_names]
        y = with_factors(checked.stocks, x, checked.simple_regressors, terms, least)
        regression = fit_regressions(y, x, method)
        columns |= factor_columns(regression, checked.factor_names, checked.calendar.per_year)[0]
    columns = {each: np.where(ok, values, np.nan) for each, values in columns.items()}
    table = tables.frame({**identity, **columns}, source.axis)
    if source.ids.name != source.axis.name:
        table[source.ids.name] = source.ids
    if checked.stocks.size <= _KEPT_CELLS:
        checked = replace(checked, stocks=checked.stocks.copy())
    fitted = MarketFit(table, checked, np.where(ok[:, None], regression.reported.estimate, np.nan))
    if checked.stocks.size <= _TESTED_CELLS and (faults := list(fitted._check.failures.values())):
        more = f" .flags has {len(faults) - 1:,} more like it." if faults[1:] else ""
        warnings.warn(sentence(faults[0], WORDING) + more, stacklevel=2)
    return fitted


def _method(checked: CheckedReturns) -> Method:
    return Method(errors=checked.model.errors, confidence=checked.model.confidence)
