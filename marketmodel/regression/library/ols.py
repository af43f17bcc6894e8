"""`mm.ols`: one regression on any columns."""

from functools import cached_property
from numbers import Real
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from marketmodel.config.fields import Choice, Confidence, Settings
from marketmodel.config.keywords import settings
from marketmodel.core.arrays import Array, take
from marketmodel.core.text import counted, listing
from marketmodel.data.frames import conversion, observations
from marketmodel.errors import ConfigError, DataError
from marketmodel.estimation import fitting
from marketmodel.estimation.equation import Equation, describe
from marketmodel.estimation.report.tables import equation_figures, headline
from marketmodel.estimation.results import Method
from marketmodel.output import notebook
from marketmodel.output.formats import percent
from marketmodel.output.printout import Printout
from marketmodel.regression import analysis
from marketmodel.regression.library.fitted import FittedEquation
from marketmodel.stats.ols import traced

_CONSTANT_NAMES = ("const", "constant", "intercept")
_CLUSTER = "\0cluster"  # No column of the caller's has this heading.


class OlsFit(FittedEquation):
    """What `ols` returns. A notebook shows its coefficients and charts.

    Attributes
    ----------
    coefficients : DataFrame
        ``estimate``, ``se``, ``t``, ``p``, ``low`` and ``high`` by term, the intercept first.
    fitted, residuals : Series
        For each row that was used, under its label.
    n : int
        The number of those rows.
    r2, adj_r2 : float
        The share of the variation in y that is explained, and the same adjusted for the number
        of terms. Without an intercept they are measured about zero.
    sst, ssr, sse : float
        The total, explained and residual sums of squares.
    mse : float
        The error variance, ``sse / (n - k)`` for k coefficients.
    f, f_p : float
        The classical F test that every slope is 0, and its p-value.

    Examples
    --------
    >>> import marketmodel as mm
    >>> fit = mm.ols([0, 4, 4, 12], [1, 3, 5, 7])
    >>> round(fit.r2, 3), fit.predict(10).round(1).tolist()
    (0.853, [15.8])
    """

    def __init__(
        self,
        names: tuple[str, ...],
        values: Array,
        rows: pd.Index,
        method: Method,
        constant_at: int | None,
    ) -> None:
        """`names` and `values` (1 + p, n) are y's, then each x's.

        `constant_at` is the position of a column of ones in the x that the caller gave.
        """
        y, x, intercept = values[:1], values[1:].T, method.intercept
        basis = fitting.require_independent(x, list(names[1:]), intercept)
        fit = take(fitting.fit_regressions(y, x, method, basis=basis), 0)
        residuals = traced(y, x, intercept=intercept, basis=basis)[1].residuals[0]
        super().__init__(fit, ("intercept",) * intercept + names[1:], y[0], residuals, rows)
        self._names, self._data = names, (y[0], x)
        self._method, self._constant_at = method, constant_at

    @cached_property
    def _equation(self) -> Equation:
        (y, x), labels = self._data, self.fitted.index.to_numpy(object)
        return describe(self._fit, self._names, (y, x, labels), self._method, x[:1], None)

    def predict(self, x: Any) -> pd.Series:
        """The fitted mean at each row of `x`.

        Parameters
        ----------
        x : DataFrame, Series, dict or numbers
            Columns are matched by name. Bare numbers are points, or with several regressors one
            point.

        Returns
        -------
        Series
        """
        names, estimate = list(self._names[1:]), self._fit.reported.estimate
        if isinstance(x, dict) and all(isinstance(value, Real) for value in x.values()):
            x = {name: [value] for name, value in x.items()}
        elif isinstance(x, pd.Series) and {*names} <= {*map(str, x.index)}:
            x = x.to_frame().T  # One row of a frame.
        if is_bare := isinstance(x, Real | range | list | tuple | np.ndarray):
            x = np.array(x, ndmin=min(len(names), 2))
            if self._constant_at is not None and x.shape[1:] == (len(names) + 1,):
                x = np.delete(x, self._constant_at, axis=1)
        frame = observations.labelled(conversion.as_frame(x, "x"), "x").frame.rename(columns=str)
        if is_bare or (len(names) == 1 and np.ndim(x) == 1):
            if frame.shape[1] != len(names):
                raise DataError(
                    f"x has {counted(frame.shape[1], 'column')}, and the fit needs "
                    f"{listing(names)}."
                )
        elif missing := [name for name in names if name not in frame]:
            raise DataError(f"x lacks {listing(missing)}; it has {listing(list(frame))}.")
        else:
            frame = frame[names]
        means = estimate[-len(names) :] @ conversion.values(frame) + estimate[: -len(names)].sum()
        return pd.Series(means, frame.index, name=self._names[0])

    def _printout(self) -> Printout:
        r2 = "R²" if self._method.intercept else "Uncentred R²"
        return [
            f"Least squares for {self._names[0]}, on {counted(self.n, 'row')}. {r2} is "
            f"{percent(self.r2)}.",
            headline(self._fit, self.coefficients.index.tolist(), self._method),
        ]

    def __repr__(self) -> str:
        return notebook.as_text(self._printout())

    def _repr_html_(self) -> str:
        return notebook.as_html(self._printout(), equation_figures(self._equation, ""))


class OlsSettings(Settings):
    errors: Choice[Literal["auto", "classical", "hc3", "hac", "cluster"]] = "auto"
    confidence: Confidence = 0.95
    lags: Annotated[int, Field(ge=0)] | None = None


def ols(
    y: Any,
    x: Any,
    intercept: bool = True,
    *,
    errors: Literal["auto", "classical", "hc3", "hac", "cluster"] = "auto",
    confidence: float = 0.95,
    cluster: Any = None,
    lags: int | None = None,
) -> OlsFit:
    """Regress `y` on one or more columns `x`, over the rows where all have a value.

    The model is ``y = b0 + b1 * x1 + ... + bk * xk + error``, with ``b = (X'X)^-1 X'y``.

    Parameters
    ----------
    y : Series or array
        What is explained. Rows with dates are put in time order.
    x : DataFrame, Series or array
        The regressors. pandas objects are matched to `y` by label, and others by position. A
        column of ones from statsmodels' ``add_constant`` is taken as the intercept.
    intercept : bool, default True
        Without one, R² and the sums of squares are measured about zero.
    errors : {"auto", "classical", "hc3", "hac", "cluster"}, default "auto"
        The standard errors in ``coefficients``. With ``"auto"`` they are clustered if there is a
        `cluster`, or else Newey-West's if there are `lags`, or else classical. ``summary()`` has
        the widest interval of all that apply, unless this is ``"classical"`` or ``"hc3"``.
    confidence : float, default 0.95
        The level of the intervals.
    cluster : Series, array or str, optional
        Each row's group, such as its firm, or the name of the column or index level of `x` that
        holds it. The errors are Stata's, with one degree of freedom fewer than there are groups.
    lags : int, optional
        The lags of Newey-West's errors, over the rows in order, with the factor ``n / (n - k)``.
        For ``errors="hac"`` the default is ``floor(4 * (n / 100) ** (2 / 9))``.

    Returns
    -------
    OlsFit

    See Also
    --------
    regress : Terms, categories, panels, the cross-check and a report.

    Examples
    --------
    >>> import marketmodel as mm
    >>> fit = mm.ols([6, 1, 9, 5, 17, 12], [1, 2, 3, 4, 5, 6], cluster=list("aabbcc"))
    >>> fit.coefficients["estimate"].round(3).tolist()
    [0.933, 2.114]
    """
    chosen = settings(
        OlsSettings, "ols", {"errors": errors, "confidence": confidence, "lags": lags}
    )
    if chosen.errors == "cluster" and cluster is None:
        raise ConfigError('ols: errors="cluster" needs cluster, which gives each row\'s group.')
    x, constant_at = _without_constant(x) if intercept else (x, None)
    left, right = observations.paired(y, x if cluster is None else _with_cluster(x, cluster))
    if left.shape[1] != 1:
        raise DataError(f"y must be one series, and has {left.shape[1]} columns.")
    values = np.vstack([conversion.values(left), conversion.values(right)])
    if (infinite := np.isinf(values).any(axis=0)).any():
        raise DataError(f"There is an infinite value at {left.index[infinite][0]}.")
    names = tuple(str(name) for name in (*left.columns, *right.columns) if name != _CLUSTER)
    complete = ~np.isnan(values[: len(names)]).any(axis=0)
    values, index = values.compress(complete, axis=1), left.index[complete]
    analysis.require_rows(len(index), len(names) - 1 + intercept)
    groups = None if cluster is None else _groups(values[-1], index)
    if (chosen.lags or 0) >= len(index):
        raise DataError(f"lags = {lags} should be under the number of rows, {len(index):,}.")
    implied = "cluster" if cluster is not None else "auto" if lags is None else "hac"
    kind = implied if chosen.errors == "auto" else chosen.errors
    method = Method.for_table(intercept, kind, chosen.confidence, groups=groups, lags=chosen.lags)
    return OlsFit(names, values[: len(names)], index, method, constant_at)


def _without_constant(x: Any) -> tuple[Any, int | None]:
    """x without `add_constant`'s column, and where that was.

    Any other column that never varies is likelier a mistake, and is refused later.
    """
    frame, is_array = conversion.as_frame(x, "x"), isinstance(x, np.ndarray)
    for at, name in enumerate(frame if frame.shape[1] > 1 else ()):
        may_be = at in (0, frame.shape[1] - 1) if is_array else str(name).lower() in _CONSTANT_NAMES
        if may_be and (frame[name] == 1).all():
            return np.delete(x, at, axis=1) if is_array else _like(x, frame.drop(columns=name)), at
    return x, None


def _with_cluster(x: Any, cluster: Any) -> Any:
    """With a last column that numbers the groups, so that it is matched to y as x is."""
    frame = conversion.as_frame(x, "x")
    if isinstance(cluster, str):
        if cluster in frame:
            cluster, frame = frame[cluster], frame.drop(columns=cluster)
        elif cluster in frame.index.names:
            cluster = frame.index.get_level_values(cluster)
        else:
            raise DataError(f'cluster is "{cluster}", which is no column or index level of x.')
    groups = conversion.as_frame(cluster, "cluster")
    if groups.shape[1] > 1:
        raise DataError(f"cluster must be one column, and has {groups.shape[1]}.")
    by_label = conversion.has_row_labels(cluster) and conversion.has_row_labels(x)
    if by_label and not groups.index.equals(frame.index):
        if groups.index.has_duplicates:
            raise DataError("cluster has repeated labels, and not those of x. Index both alike.")
        groups = groups.reindex(frame.index)
    if len(groups) != len(frame):
        raise DataError(f"cluster has {len(groups):,} rows and x has {len(frame):,}.")
    codes = pd.factorize(groups.iloc[:, 0])[0]
    return _like(x, frame.assign(**{_CLUSTER: np.where(codes < 0, np.nan, codes)}))


def _like(x: Any, frame: pd.DataFrame) -> Any:
    """Rows that came without labels must not gain any."""
    return frame if conversion.has_row_labels(x) else {c: frame[c].to_numpy() for c in frame}


def _groups(codes: Array, rows: pd.Index) -> Array:
    if (missing := np.isnan(codes)).any():
        raise DataError(f"cluster has no group for the row {rows[missing][0]}. Give each row one.")
    groups = pd.factorize(codes)[0]
    if not groups.any():
        raise DataError("cluster has one group only, and clustered errors need two or more.")
    return np.asarray(groups)
