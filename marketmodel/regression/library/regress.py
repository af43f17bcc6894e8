"""`mm.regress`: all that the command gives, from a frame, a table's file or a config."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import pandas as pd

from marketmodel.config.keywords import plain
from marketmodel.config.load import config_and_data
from marketmodel.config.overrides import Overrides, as_pairs
from marketmodel.core.text import folded
from marketmodel.core.worker import Progress, no_progress
from marketmodel.data.frames import conversion
from marketmodel.data.frames.as_file import as_csv, saved_name
from marketmodel.errors import ConfigError, DataError
from marketmodel.estimation import terms
from marketmodel.estimation.equation import Equation
from marketmodel.output import notebook, tables
from marketmodel.output.outcome import Location, Outcome, folder_for
from marketmodel.regression import command
from marketmodel.regression.analysis import RegressionResult
from marketmodel.regression.library.fitted import FittedEquation
from marketmodel.regression.report import files

_SAVED = saved_name("table")
_PREDICTED = ("mean", "low", "high", "outcome_low", "outcome_high", "outside")


class TableRegression(FittedEquation):
    """What `regress` returns. A notebook shows it as the report, with the arithmetic worked.

    Attributes
    ----------
    coefficients, table : DataFrame
        coefficients.csv: ``estimate``, ``se``, ``t``, ``p``, ``low`` and ``high`` by term.
    fitted, residuals : Series
        For each row used, under the frame's labels or the file's row numbers. In a within fit
        they are of y less its entity's mean, plus the overall mean.
    n, r2, adj_r2, sst, ssr, sse, mse, f, f_p : float
        As in `OlsFit`.
    predictions : DataFrame
        For each point: the columns' values, the fitted ``mean`` with its ``low`` and ``high``,
        ``outcome_low`` and ``outcome_high`` for one outcome, and ``outside`` if beyond the data.
    arithmetic : dict of DataFrame
        ``"rows"`` has each row's deviations, products and residuals. With several x there are
        also ``"X'X"``, ``"inverse"`` and ``"X'y"``. It is empty above 30 rows or 8 coefficients.
    likelihood : DataFrame or None
        With ``method="ml"``: the search's ``estimate`` beside ``least_squares``, and the
        likelihood's own ``se``. The last row is the variance.
    log_likelihood : float or None
        With ``method="ml"``, its value at the peak.
    exit_code : int
        4 if the cross-check with statsmodels failed, else 0.
    notes : tuple of str
        About how the table was read.
    folder : Path or None
        Where the call wrote the report, if it did. ``files`` has the names of its files.

    Examples
    --------
    >>> import marketmodel as mm
    >>> fit = mm.regress({"y": [0, 4, 4, 12], "x": [1, 3, 5, 7]}, y="y", x="x")
    >>> fit.arithmetic["rows"][["product", "x_square"]].sum().tolist()
    [36.0, 20.0]
    """

    def __init__(self, result: RegressionResult, inputs: Mapping[str, bytes] | None = None) -> None:
        eq = result.equation
        super().__init__(eq.fit, eq.terms, eq.y, eq.residuals, result.rows_used)
        self.result = result
        """Everything behind the report. Its shape is not part of the stable interface."""
        self.table, self.exit_code = self.coefficients, command.exit_code(result)
        self.log_likelihood = result.likelihood.path[-1] if result.likelihood else None
        self.notes, self._inputs = result.notes, inputs
        self.folder: Path | None = None
        self.files: tuple[str, ...] = ()

    @property
    def _equation(self) -> Equation:
        return self.result.equation

    @cached_property
    def predictions(self) -> pd.DataFrame:
        expected = {name: getattr(self._equation.predictions, name) for name in _PREDICTED}
        points = pd.DataFrame(self.result.interpretation.points)
        return pd.concat([points, pd.DataFrame(expected)], axis=1)

    @cached_property
    def arithmetic(self) -> dict[str, pd.DataFrame]:
        equation, terms = self._equation, self.coefficients.index
        if not equation.is_worked:
            return {}
        return {"rows": pd.DataFrame(equation.rows, self.fitted.index)} | {
            name: pd.DataFrame(matrix, terms, [equation.y_name] if name == "X'y" else terms)
            for name, matrix in equation.matrices.items()
        }

    @cached_property
    def likelihood(self) -> pd.DataFrame | None:
        table = files.likelihood_table(self.result)
        return tables.frame(table).set_index("term").astype(float) if table else None

    def save(self, out: Location | None = None) -> Outcome:
        """Write the report. A frame's columns go beside it, so that its replay.toml runs.

        Parameters
        ----------
        out : path, optional
            The folder. The default is ``reports/regression``.

        Returns
        -------
        Outcome
            With the ``folder`` and its ``files``.
        """
        return command.saved(self.result, folder_for(out, "regression"), inputs=self._inputs)

    def __repr__(self) -> str:
        return notebook.as_text(files.printout(self.result))

    def _repr_html_(self) -> str:
        return notebook.framed(files.page(self.result))


def regress(
    config: Any,
    out: Location | None = None,
    *,
    y: str | None = None,
    x: Sequence[str] | str | None = None,
    intercept: bool | None = None,
    method: Literal["ols", "ml"] | None = None,
    errors: Literal["auto", "classical", "hc3", "hac", "cluster"] | None = None,
    entity: str | None = None,
    estimator: Literal["pooled", "within", "between"] | None = None,
    confidence: float | None = None,
    baselines: Mapping[str, float | str] | None = None,
    predict: Sequence[Any] | None = None,
    target: float | None = None,
    title: str | None = None,
    formats: Sequence[str] | None = None,
    set: Overrides | None = None,
    progress: Progress = no_progress,
) -> TableRegression:
    """Fit a regression to any table, cross-check it with statsmodels, and explain it.

    The model is ``y = b0 + b1 * x1 + ... + bk * xk + error``, with ``b = (X'X)^-1 X'y``. This is
    the command ``marketmodel regress``. A row with an empty cell is left out.

    Parameters
    ----------
    config : DataFrame or path
        The table: a pandas or polars frame, a dict of columns, or a file. Or a TOML config, whose
        keys the keywords override.
    out : path, optional
        Write the report to this folder. A config's report is always written, by default to
        ``reports/<its name>``.
    y : str
        The column to explain, or a term such as ``"log(wage)"``.
    x : list of str
        Columns or terms: ``log(x)``, ``sqrt(x)``, ``x^2``, ``a*b``, ``category(x)``. A column of
        text, or a categorical one, is read as categories.
    intercept : bool, default True
        Without one, R² and the sums of squares are measured about zero.
    method : {"ols", "ml"}, default "ols"
        ``"ml"`` maximises the normal likelihood by a search, and shows it beside least squares.
    errors : {"auto", "classical", "hc3", "hac", "cluster"}, default "auto"
        The standard errors in ``coefficients``; classical for ``"auto"``. ``"hac"`` says that the
        rows are in time order. ``summary()`` has the widest interval that applies.
    entity : str, optional
        In a panel, the column or index level that says whose row each is.
    estimator : {"pooled", "within", "between"}, default "pooled"
        ``"within"`` takes out each entity's means, and ``"between"`` fits the means.
    confidence : float, default 0.95
        The level of the intervals.
    baselines : dict, optional
        For a column of categories, the one that the others are compared with.
    predict : list, optional
        Points to predict at: ``[2, 4]`` for one column, ``[[2, "North"]]`` for several.
    target : float, optional
        The report gives each value of a lone x at which the fit reaches this y.
    title : str, optional
        The report's heading.
    formats : list of {"html", "csv", "json", "tex"}, optional
        The files to write. The default is the first three.
    set : dict, optional
        Any other keys of the config, such as a file's ``{"sheet": "Data", "range": "B3:D40"}``.
    progress : callable, optional
        Called with the step's name, the parts done and their total.

    Returns
    -------
    TableRegression

    See Also
    --------
    ols : The fit alone, on arrays or series, without terms or the cross-check.

    Examples
    --------
    >>> import marketmodel as mm
    >>> staff = {"years": [1, 2, 3, 4, 5, 6], "bonus": [6, 1, 9, 5, 17, 12]}
    >>> fit = mm.regress(staff, y="bonus", x=["years"], method="ml", predict=[4])
    >>> fit.coefficients["estimate"].round(3).tolist()
    [0.933, 2.114]
    >>> fit.predictions["mean"].round(2).tolist()
    [9.39]
    """
    keys: dict[str, Any] = {"y": y, "x": x, "intercept": intercept, "method": method}
    keys |= {"errors": errors, "entity": entity, "estimator": estimator, "confidence": confidence}
    keys = plain(keys | {"baselines": baselines, "predict": predict, "target": target})
    overrides = dict(as_pairs(set)) | plain({"title": title, "report.formats": formats})
    if not isinstance(config, str | PathLike):
        path, fit = None, _of_frame(config, keys, overrides, progress)
    else:
        path, data = config_and_data([Path(config)])
        job = command.load_job(path, next(iter(data), None), keys, overrides)
        fit = TableRegression(command.analysed(job, path.parent if path else Path(), progress))
    if path or out is not None:
        saved = fit.save(folder_for(out, path.stem) if path else out)
        fit.folder, fit.files, fit.notes = saved.folder, saved.files, saved.notes
    return fit


def _of_frame(
    data: Any, keys: dict[str, Any], overrides: Overrides, progress: Progress
) -> TableRegression:
    """The frame is read as its CSV file would be, which is also what a saved report keeps."""
    frame = conversion.as_frame(data, "The table")
    if frame.columns.nlevels > 1:
        raise DataError("The table has several rows of headings. Give each column one name.")
    job = command.load_job(None, Path(_SAVED), keys, overrides)
    spec = job.regression
    cells = _columns_named(frame, [spec.y, *spec.x, spec.entity or ""])
    categorical = {
        folded(name): str(column.cat.remove_unused_categories().cat.categories[0])
        for name, column in cells.items()
        if isinstance(column.dtype, pd.CategoricalDtype) and column.notna().any()
    }
    stated = {*map(folded, spec.baselines)}
    firsts = {x: categorical[folded(x)] for x in spec.x if folded(x) in categorical.keys() - stated}
    keys = keys | {
        "x": [f"category({x})" if folded(x) in categorical else x for x in spec.x],
        "baselines": firsts | spec.baselines,
        "file": {"path": _SAVED, "header_row": 1, "decimal": ".", "separator": ","},
    }
    job, inputs = command.load_job(None, None, keys, overrides), {_SAVED: as_csv(cells)}
    with TemporaryDirectory() as folder:
        Path(folder, _SAVED).write_bytes(inputs[_SAVED])
        try:
            result = command.analysed(job, Path(folder), progress, frame.index)
        except (ConfigError, DataError) as error:
            said = str(error).replace(f"{_SAVED}, row", "The table, counting its heading as 1, row")
            raise type(error)(said.replace(_SAVED, "The table")) from None
    spec = result.job.regression
    assert spec.file
    beside = spec.model_copy(update={"file": spec.file.model_copy(update={"path": _SAVED})})
    job = result.job.model_copy(update={"regression": beside})
    return TableRegression(replace(result, job=job, source="the table given"), inputs)


def _columns_named(frame: pd.DataFrame, texts: Sequence[str]) -> pd.DataFrame:
    """The columns and index levels that these terms use; all of them if one cannot be found."""
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    cells = (frame.reset_index(levels) if levels else frame).rename(columns=str)
    headings = {folded(name) for name in cells}
    used = terms.columns_of(terms.parse_among(list(filter(None, texts)), headings))
    if headings.issuperset(used):
        cells = cells[[name for name in cells if folded(name) in used]]
    # Truth is a number, and the text of a float32 would be read back as another number.
    narrow = [
        name for name in cells if str(cells[name].dtype).lower() in ("bool", "boolean", "float32")
    ]
    return cells.astype(dict.fromkeys(narrow, float))
