"""`mm.rolling`."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from marketmodel.config.fields import ReturnKind
from marketmodel.config.keywords import settings
from marketmodel.core.text import counted
from marketmodel.data.frames.conversion import FrameLike
from marketmodel.data.frames.quick_checks import CheckedReturns, checked_returns
from marketmodel.data.sentences import sentence
from marketmodel.errors import ConfigError, DataError
from marketmodel.estimation.report.wording import intervals
from marketmodel.estimation.results import Method
from marketmodel.market.factors import with_factors
from marketmodel.market.report import library_views
from marketmodel.market.rolling_beta import beta_paths, most_of
from marketmodel.market.settings import Rolling
from marketmodel.output import latex, notebook
from marketmodel.output.printout import Printout
from marketmodel.output.tables import Table
from marketmodel.stats import rolling as kernel

if TYPE_CHECKING:
    from marketmodel.output.charts.plot import Axes, Chart


@dataclass(frozen=True, repr=False, eq=False)
class RollingFit:
    """What `rolling` returns. Each frame has a row for each period, and a column for each stock.

    A row holds the fit over the window that ends in that period. Dates and ids are as they came.

    Attributes
    ----------
    alpha : pandas.DataFrame
        For one period.
    beta : pandas.DataFrame
        The slope on the index. With factors, it is the factor model's.
    beta_se : pandas.DataFrame
        Beta's classical standard error.
    r2 : pandas.DataFrame
        The share of the stock's variance that the fit explains.
    loadings : dict of pandas.DataFrame
        The slope on the index and on each factor, by name.
    failures : dict
        Why the returns of some stocks could not be used. Their columns are empty.

    Examples
    --------
    >>> import numpy as np, marketmodel as mm
    >>> market = np.random.default_rng(0).normal(0, 0.04, 36)
    >>> mm.rolling(1.5 * market, market, window=24).to_frame().columns.tolist()
    ['stock', 'date', 'alpha', 'beta', 'beta_se', 'r2']
    """

    alpha: pd.DataFrame
    beta: pd.DataFrame
    beta_se: pd.DataFrame
    r2: pd.DataFrame
    loadings: dict[str, pd.DataFrame]
    failures: Mapping[str, str]
    _returns: CheckedReturns
    _window: int
    _minimum: int

    def to_frame(self) -> pd.DataFrame:
        """The estimates as a long frame, which merges back on a panel by its id and date.

        Returns
        -------
        pandas.DataFrame
            A row for each id and date, in columns with the caller's own names and types, or else
            "stock" and "date". Then `alpha`, `beta`, `beta_se`, `r2`, and ``beta_<factor>``.
        """
        source = self._returns.source
        stocks, periods = source.values.shape
        labels = source.calendar.labels.take(np.tile(np.arange(periods), stocks))
        labels = (
            labels.to_frame(index=False) if any(labels.names) else pd.DataFrame({"date": labels})
        )
        frames = {name: getattr(self, name) for name in kernel.OUTPUTS}
        frames |= {f"beta_{name}": self.loadings[name] for name in self._returns.factor_names}
        estimates = pd.DataFrame({name: each.to_numpy().T.ravel() for name, each in frames.items()})
        ids = source.ids.repeat(periods).to_frame(index=False)
        return pd.concat([ids, labels, estimates], axis=1)

    def plot(
        self, stocks: Hashable | Sequence[Hashable] | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """Draw beta over time. One stock's has its 95% interval.

        Parameters
        ----------
        stocks : id or list of ids, optional
            Up to four. By default, the first four that have a beta.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        rows, source = self._with_betas(), self._returns.source
        if stocks is not None:
            wanted = cast(Sequence[Hashable], stocks) if np.ndim(stocks) else [stocks]  # type: ignore[arg-type]
            rows = source.rows_named(wanted, "plot")
        if not rows:
            raise DataError("No window has enough returns, so there is nothing to plot.")
        if len(rows) > library_views.MOST_LINES:
            raise ConfigError("plot draws up to four stocks. For more, use .beta[stocks].plot().")
        if len(rows) == 1 and (bands := self._bands(rows)) and bands[0]:
            return cast("Chart", bands[0]).on_axes(ax)
        betas = {source.names[row]: self.beta.iloc[:, row].to_numpy() for row in rows}
        return library_views.rolling_lines(betas, source.calendar.days, self._span).on_axes(ax)

    def to_latex(self) -> str:
        """Each stock's latest, lowest and highest beta, as a table that needs booktabs."""
        return latex.to_latex(self._table())

    def _with_betas(self) -> list[int]:
        return list(map(int, np.flatnonzero(self.beta.notna().any())[: library_views.MOST_LINES]))

    @property
    def _span(self) -> str:
        return counted(self._window, self._returns.calendar.unit)

    def _bands(self, rows: list[int]) -> list[str]:
        """Each stock's chart. There are none without a frequency, for the axis is one of dates."""
        checked, calendar = self._returns, self._returns.calendar
        if not rows or not calendar.frequency or calendar.days is None:
            return []
        y, x = calendar.spread(checked.stocks[rows]), calendar.spread(checked.regressors.T).T
        days = np.interp(np.arange(len(x)), calendar.positions, calendar.days.astype(int))
        ends = days.astype(int).astype("M8[D]")
        paths = beta_paths(y, x, ends, self._window, self._minimum, Method())
        return [library_views.rolling_band(path, self._span, Method()) for path in paths]

    def _table(self) -> Table:
        beta = self.beta.to_numpy().T
        return library_views.rolling_table(self._returns, beta, self._window, self._minimum)

    def _printout(self) -> Printout:
        return library_views.of_rolling(self._returns, self._table(), self.failures)

    def __repr__(self) -> str:
        return notebook.as_text(self._printout())

    def _repr_html_(self) -> str:
        rows, names = self._with_betas(), self._returns.source.names
        captions = (f"{names[row]}. The interval uses {intervals(Method())}." for row in rows)
        return notebook.as_html(
            self._printout(), list(zip(self._bands(rows), captions, strict=False))
        )


def rolling(
    stocks: FrameLike,
    index: FrameLike | str | int,
    window: int = 60,
    min_observations: int | None = None,
    *,
    column: str | None = None,
    risk_free: FrameLike | float | str | None = None,
    factors: FrameLike | Sequence[str] | None = None,
    returns: ReturnKind | None = None,
    index_is_excess: bool | None = None,
) -> RollingFit:
    """Fit the market model over a moving window, for each stock.

    At each period ``t``, this is the least-squares fit of ``r = alpha + beta * r_index + error``,
    with any factors, to the `window` periods that end in ``t``. A missing period uses up window.
    A stock's values end with its last return.

    Only the units of the returns are checked, and there is no cross-check. `fit` and `analyse`
    also look for faulty returns.

    Parameters
    ----------
    stocks : frame, series or array
        Returns as fractions: wide, with a column for each stock, or long, with a row for each id
        and date.
    index : series, array or name
        The market's returns, or their column or id in `stocks`.
    window : int, default 60
        The number of calendar periods in a window.
    min_observations : int, optional
        The returns that a window needs. The default is 80% of `window`.
    column : str, optional
        The column of a long frame that has the returns.
    risk_free : float, str or series, optional
        A rate a year, such as ``"3%"``, or each period's own return, as a series or a name.
    factors : frame or list of names, optional
        Further regressors, used as they are.
    returns : {"log", "simple"}, optional
        The kind that the inputs are. The default is log, or simple under a database's headings.
    index_is_excess : bool, optional
        Whether the rate is off the index already. The default is true for a name like Mkt-RF.

    Returns
    -------
    RollingFit
        The frames `alpha`, `beta`, `beta_se` and `r2`, and all of them as one by `to_frame`.

    Examples
    --------
    >>> import numpy as np, pandas as pd, marketmodel as mm
    >>> months = pd.period_range("2018-01", periods=48, freq="M", name="month")
    >>> market = np.random.default_rng(0).normal(0, 0.04, 48)
    >>> beta = np.repeat([0.5, 1.5], 24)
    >>> panel = pd.DataFrame({"permno": 10001, "month": months, "r": beta * market, "mkt": market})
    >>> betas = mm.rolling(panel, "mkt", window=24, column="r").to_frame()
    >>> panel.merge(betas, on=["permno", "month"])["beta"].iloc[[23, 47]].round(2).tolist()
    [0.5, 1.5]
    """
    sizes = settings(Rolling, "rolling", {"window": window, "min_observations": min_observations})
    if sizes.window is None:
        raise ConfigError("rolling: window should be a number of periods, such as 60.")
    window, minimum = sizes.window, sizes.min_observations or most_of(sizes.window)
    if minimum > window:
        raise ConfigError(f"rolling: min_observations = {minimum} is more than window = {window}.")
    checked = checked_returns(
        "rolling",
        stocks,
        index,
        risk_free,
        factors,
        returns,
        column,
        index_is_excess=index_is_excess,
    )
    source, terms = checked.source, [checked.index_name, *checked.factor_names]
    if checked.factor_names:
        if window < (needed := len(terms) + 2):
            raise ConfigError(f"rolling: with these factors, window should be {needed} or more.")
        minimum = max(minimum, needed)
        # Of no stock: this only refuses factors that repeat each other, or miss the index's dates.
        with_factors(
            checked.stocks[:0], checked.regressors, checked.simple_regressors, terms, needed
        )

    calendar = checked.calendar
    y, x = calendar.spread(checked.stocks), calendar.spread(checked.regressors.T).T
    estimates = kernel.rolling(y, x, window, minimum, while_listed=True)
    kept = calendar.positions if len(x) > len(calendar.labels) else slice(None)
    alpha, beta, beta_se, r2, *slopes = (
        pd.DataFrame(values[:, kept].T, calendar.labels, source.axis, copy=False)
        for values in (
            *(estimates[name] for name in kernel.OUTPUTS),
            *estimates.get("loadings", ()),
        )
    )
    failures = {name: sentence(why) for name, why in checked.failures.items()}
    loadings = dict(zip(terms, [beta, *slopes], strict=True))
    return RollingFit(alpha, beta, beta_se, r2, loadings, failures, checked, window, minimum)
