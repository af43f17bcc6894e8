"""`mm.analyse`: the whole job, on frames or files."""

import os
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
import pandas as pd

from marketmodel.config.data import Data
from marketmodel.config.fields import Errors, Frequency, Holds, ReturnKind, sections, table_in
from marketmodel.config.files import File
from marketmodel.config.job import FeatureTable
from marketmodel.config.load import config_and_data
from marketmodel.config.model import Model
from marketmodel.core import worker
from marketmodel.core.text import digest
from marketmodel.data.frames import conversion
from marketmodel.data.frames.as_file import as_csv, read_frame, saved_name
from marketmodel.data.frames.as_job import CallFrames, Config, with_regressors
from marketmodel.data.frames.conversion import FrameLike
from marketmodel.data.frames.wide import rows_named
from marketmodel.data.inputs import Inputs, read_inputs
from marketmodel.data.naming import stock_spelling
from marketmodel.errors import ConfigError, DataError
from marketmodel.estimation.report.tables import equation_figures
from marketmodel.market.command import analysed, exit_code, prepared, saved
from marketmodel.market.config import RunJob, add_files, with_feature_files
from marketmodel.market.report import files
from marketmodel.market.report.printout import printout
from marketmodel.market.report.report import Report
from marketmodel.market.results import Results
from marketmodel.market.settings import MarketJob
from marketmodel.market.worked_stocks import worked_stock
from marketmodel.output import latex, notebook
from marketmodel.output.outcome import Location, Outcome, folder_for
from marketmodel.output.printout import Warnings

if TYPE_CHECKING:
    from marketmodel.output.charts.plot import Axes, Chart

Keys = Mapping[str, Any]
When = str | int | date
_TABLE_OF = {
    **dict.fromkeys(Data.model_fields, "data"),
    **dict.fromkeys(Model.model_fields, "model"),
    "detail": "report",
}


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """What `analyse` returns. In a notebook it shows as the report.

    Attributes
    ----------
    table : pandas.DataFrame
        results.csv, indexed by the stocks' ids as they came.
    tables : dict of pandas.DataFrame
        Each of the job's tables, by the name of its file. Those with a row for each stock or
        period also have the frame's own id and date columns, so that they merge back on it.
    notes : tuple of str
        What the job left out or decided.
    exit_code : int
        As the command's: 3 if a stock failed, 4 if the cross-check did, and otherwise 0.

    Examples
    --------
    >>> import marketmodel as mm
    >>> result = mm.analyse(source="sample", index="^GSPC", stocks="AAPL", start="2017-06")
    >>> result.table.loc["AAPL", "crosscheck"], result.exit_code
    ('pass', 0)
    """

    _results: Results
    _inputs: Inputs[MarketJob]
    _frames: CallFrames

    @cached_property
    def table(self) -> pd.DataFrame:
        """results.csv, indexed by stock."""
        table = self._report.table.copy()
        axis, ids = self._frames.axes(table.index.tolist())
        if ids.name != axis.name:
            table[ids.name] = ids
        return table.set_axis(axis)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each of the job's tables, by the name of its file."""
        others = {name: self._mergeable(table) for name, table in self._report.tables.items()}
        return {"results": self.table} | others

    @property
    def notes(self) -> tuple[str, ...]:
        """What the job left out or decided."""
        return tuple(self._report.notes)

    @property
    def exit_code(self) -> int:
        """As the command's: 3 if a stock failed, 4 if the cross-check did."""
        return exit_code(self._report)

    def save(self, out: Location | None = None) -> Outcome:
        """Write the report, with the frames beside it so that its replay.toml makes it again.

        Parameters
        ----------
        out : path, optional
            The report's folder. The default is ``reports/analysis``.

        Returns
        -------
        Outcome
            As `run` returns, with the `folder` and its `files`.
        """
        inputs = self._frames.saved_with(self._inputs)
        with worker.stopped_on_interrupt():
            report = self._drawn if "html" in inputs.job.report.formats else self._report
            return saved(report, inputs, folder_for(out, "analysis"))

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
        from marketmodel.market.report import library_views

        report, returns = self._report, self._results.returns
        rows = np.flatnonzero(report.table["beta"].notna())
        if stock is not None:
            (row,) = rows_named(stock_spelling(returns), [stock], "plot")
            if row not in rows:
                raise DataError(f"{stock} has no beta to plot. {report.table['reason'].iloc[row]}")
            rows = np.array([row])
        if len(rows) == 1:
            chart = equation_figures(worked_stock(self._results, rows[0]).equation, "returns")[0][0]
        else:
            bounds = {end: report.table[report.headline(end)] for end in ("beta_low", "beta_high")}
            betas = report.table[["beta"]].assign(**bounds)
            chart = library_views.beta_charts(betas, report.job.model.confidence)["betas"]
        return cast("Chart", chart).on_axes(ax)

    def to_latex(self) -> str:
        """The tables of report.tex, to paste into a paper that uses booktabs."""
        return latex.to_latex(*files.paper(self._report))

    @cached_property
    def _report(self) -> Report:
        return Report(self._results)

    @cached_property
    def _drawn(self) -> Report:
        return Report(self._results, files.draw(self._results, worker.no_progress))

    def _mergeable(self, table: pd.DataFrame) -> pd.DataFrame:
        table = table.copy()
        if "stock" not in table or not self._frames.stocks:
            return table
        codes, names = table["stock"].factorize()
        _, ids = self._frames.axes(list(names))
        if ids.name != "stock" or ids.tolist() != list(names):
            table[ids.name] = ids.take(codes)
        if "period" in table:
            calendars = (sample.periods for sample in self._results.returns.samples)
            ends = dict(pair for c in calendars for pair in zip(c.labels, c.ends, strict=True))
            codes, labels = table["period"].factorize()
            days = np.array([ends[label] for label in labels], "datetime64[D]")
            dates = self._frames.stocks[0].dates(days).take(codes)
            for level, heading in enumerate(dates.names):
                table[heading] = dates.get_level_values(level)
        return table

    def __repr__(self) -> str:
        return notebook.as_text(
            [*self._frames.columns_read, *printout(self._report), Warnings(self.notes)]
        )

    def _repr_html_(self) -> str:
        columns = notebook.as_html(list(self._frames.columns_read))
        return columns + notebook.framed(files.page(self._drawn))


def analyse(
    prices: FrameLike | Location | Sequence[FrameLike | Location] | None = None,
    *,
    index: FrameLike | str | int | None = None,
    stocks: Sequence[str | int] | str | None = None,
    start: When | None = None,
    end: When | None = None,
    frequency: Frequency | None = None,
    risk_free: float | str | Keys | None = None,
    factors: FrameLike | Sequence[str] | None = None,
    returns: ReturnKind | None = None,
    confidence: float | None = None,
    min_observations: int | None = None,
    errors: Errors | None = None,
    index_is_excess: bool | None = None,
    indexes: Mapping[str, str] | None = None,
    period_ends: str | int | None = None,
    exclude: Sequence[When | tuple[When, When]] | None = None,
    splits: Mapping[str, Mapping[str, float]] | None = None,
    ignore: Mapping[str, Sequence[When]] | None = None,
    accept: Mapping[str, Sequence[When] | str] | None = None,
    convert_currency: bool | None = None,
    index_includes_dividends: bool | None = None,
    source: Literal["yahoo", "files", "sample"] | None = None,
    files: Sequence[Location | Keys] | Location | None = None,
    downloads: Location | None = None,
    as_of: When | None = None,
    offline: bool = False,
    refresh: bool = False,
    holds: Holds | None = None,
    percent: bool | None = None,
    column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    date_column: str | Sequence[str] | None = None,
    date_format: str | None = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    decimal: Literal[".", ","] | None = None,
    name: str | None = None,
    adjusted: bool | None = None,
    dated: Literal["label", "day"] | None = None,
    currency: str | None = None,
    title: str | None = None,
    detail: Sequence[str] | str | None = None,
    report: Keys | None = None,
    rolling: Keys | None = None,
    estimators: Keys | None = None,
    prediction: Keys | None = None,
    valuation: Keys | None = None,
    portfolio: Keys | None = None,
    pricing: Keys | None = None,
    data: Keys | None = None,
    model: Keys | None = None,
) -> Analysis:
    """Do the whole job of ``marketmodel run``, with every check, on frames or files.

    It makes returns from the prices, fits ``r = alpha + beta * r_index + error`` to each stock, and
    cross-checks the fit against statsmodels. Nothing is written until `Analysis.save`. Each keyword
    is the config's key of that name, and None leaves it at its default.

    Parameters
    ----------
    prices : frame, path, or a list of them, optional
        Wide, with a column for each series, or long, with a row for each id and date. A dict
        describes one alone: ``{"frame": french, "holds": "returns"}`` or ``{"path": "book.xlsx",
        "sheet": "Prices"}``. Leave it out to download `stocks`.
    index : name, series or path, optional
        The market index. The default is the one well-known index in the data.
    stocks : list of names, optional
        The series to fit. The default is every stock in the data.
    start, end : str or date, optional
        The first and last return: a year, month or date, such as ``"2017-06"``.
    frequency : {"monthly", "weekly", "daily"}, default "monthly"
        How often returns are measured.
    risk_free : float, str or dict, optional
        A rate a year, such as ``"3%"``; a well-known yield, such as ``"^IRX"``; or
        ``{"series": name_or_series, "quote": "period_return"}``.
    factors : frame or list of names, optional
        Further regressors. Each column of a frame of simple returns is one, except the index and
        the rate.
    returns : {"log", "simple"}, default "log"
        The kind of return to fit.
    confidence : float, default 0.95
        The level of the intervals.
    min_observations : int, default 12
        The fewest returns that a stock needs.
    errors : {"auto", "classical", "hc3", "hac"}, default "auto"
        The standard errors. "auto" leads with the widest of the three.
    index_is_excess : bool, optional
        Whether the rate is off the index already. The default is true for a name like Mkt-RF.
    indexes : dict, optional
        Another index for some stocks, such as ``{"WALMEX.MX": "^MXX"}``.
    period_ends : str or int, optional
        The weekday on which weeks close, or the day of the month on which months do.
    exclude : list, optional
        Periods to leave out, such as ``[("2020-02", "2020-04")]``.
    splits, ignore, accept : dict, optional
        By series: splits to allow for, prices to leave out, and large moves that are real.
    convert_currency : bool, default True
        Whether a stock is converted to its index's currency.
    index_includes_dividends : bool, optional
        Says so where the index's name does not.
    source : {"yahoo", "files", "sample"}, optional
        With "yahoo", what the frames and files lack is downloaded.
    files : list, optional
        More files, as a config lists them.
    downloads, as_of : optional
        A report's saved downloads, and the date to take for today.
    offline, refresh : bool, default False
        Use only cached downloads, or download everything again.
    holds : {"prices", "returns", "log_returns"}, default "prices"
        What `prices` holds. This and the keywords down to `currency` describe all of `prices`.
    percent : bool, default False
        Whether its returns are in percent.
    column, id_column, date_column : str, optional
        The columns of values, ids and dates, where the headings do not show them.
    date_format, date_order, decimal : str, optional
        How dates and numbers are written, where they are text.
    name : str, optional
        What to call a single series.
    adjusted : bool, optional
        Whether the prices allow for dividends and splits.
    dated : {"label", "day"}, optional
        Whether a weekly or monthly row's date labels its period, or is the day of its price.
    currency : str, optional
        The prices' currency, such as ``"MXN"``.
    title : str, optional
        The report's title.
    detail : {"auto", "all", "none"} or list of names, optional
        The stocks that get a full section of the page.
    report, rolling, estimators, prediction : dict, optional
        The config's tables of those names, such as ``rolling={"window": 36}``.
    valuation, portfolio, pricing : dict, optional
        Likewise. ``peers`` and ``holdings`` may be frames, and ``pricing={}`` tests the CAPM.
    data, model : dict, optional
        The keywords from `index` to `as_of`, as a config's two tables hold them.

    Returns
    -------
    Analysis
        With `table`, `tables`, `notes`, `exit_code`, `save`, `plot` and `to_latex`.

    Raises
    ------
    MarketModelError
        If nothing can be estimated. One stock's failure is in the table, and does not raise.

    Examples
    --------
    >>> import numpy as np, pandas as pd, marketmodel as mm
    >>> market, noise = np.random.default_rng(0).normal(0, [[0.04], [0.01]], (2, 61))
    >>> logs = pd.DataFrame({"ACME": 1.5 * market + noise, "SPY": market}).cumsum()
    >>> prices = np.exp(logs).set_axis(pd.date_range("2018", periods=61, freq="ME"))
    >>> print(mm.analyse(prices, risk_free="3%").table.loc["ACME", "beta"].round(1))
    1.5
    """
    keys = {key: value for key, value in locals().items() if value is not None}
    described = {key: keys.pop(key) for key in File.model_fields.keys() & keys.keys()}
    config = _as_config(
        {k: v for k, v in keys.items() if k not in ("prices", "offline", "refresh")}
    )
    several = list(prices) if isinstance(prices, list | tuple) else [prices]
    several = [each for each in several if each is not None]
    if described and not several:
        raise ConfigError(f"analyse: {min(described)} describes prices, and none were given.")
    _add_paths(config, [each for each in several if _is_path(each)], described)
    tables = [
        read_frame(each, f"prices{at + 1 if at else ''}", described, "analyse")
        for at, each in enumerate(each for each in several if not _is_path(each))
    ]
    index_keys = {key: described.get(key) for key in ("holds", "percent", "dated")}
    frames = with_regressors(tables, config, "analyse", index_keys)
    feature_frames = _feature_frames(config)
    job: MarketJob = frames.job(RunJob, "analyse", config, bool(tables))
    with worker.stopped_on_interrupt():
        worker.start()
        job = _with_feature_frames(job, feature_frames)
        inputs = read_inputs(job, Path(), offline, refresh, panels=frames.panels)
        for (_, key), csv in feature_frames.items():
            inputs.saved[saved_name(key)], inputs.hashes[saved_name(key)] = csv, digest(csv)
        results = analysed(prepared(inputs), inputs.job, charts=False).results
    return Analysis(results, replace(inputs, market=replace(inputs.market, panels=())), frames)


def _as_config(keys: Keys) -> Config:
    tables = {key: dict(each) if isinstance(each, Mapping) else each for key, each in keys.items()}
    config: Config = {"data": {}, "model": {}}
    config |= {key: value for key, value in tables.items() if key not in _TABLE_OF}
    for key in tables.keys() & _TABLE_OF:
        table = config.setdefault(_TABLE_OF[key], {})
        if not isinstance(table, dict) or key in table:
            raise ConfigError(f"analyse: give {key} once, alone or in a dict {_TABLE_OF[key]}.")
        table[key] = tables[key]
    return config


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike) or (isinstance(value, Mapping) and "path" in value)


def _add_paths(config: Config, paths: list[Any], described: Keys) -> None:
    """List the files among the prices, and any that stands for the index or the rate."""
    entries = [{**described, **(p if isinstance(p, Mapping) else {"path": p})} for p in paths]
    if toml := config_and_data(Path(entry["path"]) for entry in entries)[0]:
        raise ConfigError(f'analyse takes prices, and {toml} is a config. Use mm.run("{toml}").')
    data = config["data"]
    listed = data.get("files") or []
    data["files"] = [*(listed if isinstance(listed, list | tuple) else [listed]), *entries]
    roles = data.get("index"), config["model"].get("risk_free")
    add_files(data, [], [os.fspath(r) for r in roles if isinstance(r, str | os.PathLike)], Path())


def _feature_frames(config: Config) -> dict[tuple[str, str], bytes]:
    """Each frame that stands for a feature's file, such as the peers, as CSV by table and key."""
    frames = {}
    for name, kind in sections(RunJob).items():
        if not (issubclass(kind, FeatureTable) and isinstance(keys := config.get(name), dict)):
            continue
        for key, field in kind.model_fields.items():
            entry, value = table_in(field.annotation), keys.get(key)
            if not (entry and issubclass(entry, File) and conversion.is_table(value)):
                continue
            described = dict(value) if isinstance(value, Mapping) else {"frame": value}
            frame = conversion.as_frame(described.pop("frame"), "value")
            if any(frame.index.names) or frame.index.dtype.kind not in "iu" or frame.shape[1] == 1:
                frame = frame.rename_axis([each or "stock" for each in frame.index.names])
                frame = frame.reset_index(allow_duplicates=True)
            keys[key] = {"decimal": ".", **described, "path": saved_name(key)}
            frames[name, key] = as_csv(frame)
    return frames


def _with_feature_frames(job: MarketJob, frames: Mapping[tuple[str, str], bytes]) -> MarketJob:
    def located(job: MarketJob, folder: str) -> MarketJob:
        for name, key in frames:
            entry: File = getattr(getattr(job, name), key)
            moved = entry.model_copy(update={"path": str(Path(folder, saved_name(key)))})
            job = job.changed(name, **{key: moved})
        return job

    with TemporaryDirectory() as folder:
        for (_, key), data in frames.items():
            Path(folder, saved_name(key)).write_bytes(data)
        return located(with_feature_files(located(job, folder), Path()), "")
