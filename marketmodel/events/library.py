"""`mm.event_study`: the job's own event study, on returns that the caller already holds."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from marketmodel.config.fields import Frequency, ReturnKind
from marketmodel.config.files import File
from marketmodel.config.job import ReportSettings
from marketmodel.config.keywords import settings
from marketmodel.core import worker
from marketmodel.core.arrays import Array
from marketmodel.core.text import digest, listing, quoted
from marketmodel.data.frames.as_file import as_csv, saved_name
from marketmodel.data.frames.as_job import CallFrames, returns_as_files
from marketmodel.data.reader.sheet import as_text
from marketmodel.errors import ConfigError
from marketmodel.events.command import Studied, saved, studied
from marketmodel.events.event_list import Roles, as_events_frame, events_in_frame
from marketmodel.events.report import columns
from marketmodel.events.report.files import page, printout
from marketmodel.events.report.tables import paper
from marketmodel.events.settings import NO_CLOSE, EventReportSettings, EventsJob, ReturnModel
from marketmodel.output import notebook
from marketmodel.output.outcome import Location, Outcome, folder_for

if TYPE_CHECKING:
    from marketmodel.output.charts.plot import Axes

_LONGEST_STEP: dict[Frequency, float] = {"daily": 4, "weekly": 10, "monthly": np.inf}  # In days.


class EventStudy:
    """What `event_study` finds. A notebook shows it as the report's page.

    Each table has the columns of the command's file. Stocks and dates are as the events gave them,
    and trading days as the returns did, so the tables merge with both.

    Attributes
    ----------
    events : pandas.DataFrame
        A row for each event and window, with its CAR and tests or the reason that it failed.
    summary : pandas.DataFrame
        A row for each group and window, with the mean CAR and the headline test.
    tests : pandas.DataFrame
        A row for each group, window and test.
    days : pandas.DataFrame
        A row for each group and day, with the mean abnormal return and its running sum.
    regression : pandas.DataFrame
        A row for each window and term of the regression that explains the CARs. It may be empty.
    abnormal_returns : pandas.DataFrame
        A row for each event and day.
    notes : tuple of str
        How the data were read, and what was left out.
    """

    def __init__(self, study: Studied, frames: CallFrames, listed: pd.DataFrame, roles: Roles):
        self._studied, self._frames, self._list, self._roles = study, frames, listed, roles
        report = study.report
        count, windows = report.shape
        self.events = self._with_own_labels(
            report.tables["events"], np.arange(count).repeat(windows)
        )
        self.tests: pd.DataFrame = report.tables["event_tests"]
        self.summary: pd.DataFrame = report.tables["event_summary"]
        self.days: pd.DataFrame = report.tables["event_days"]
        self.regression: pd.DataFrame = report.tables.get(
            "event_regression", pd.DataFrame(columns=[each.name for each in columns.REGRESSION])
        )

    @cached_property
    def abnormal_returns(self) -> pd.DataFrame:
        daily = self._studied.study.abnormal_returns()
        return self._with_own_labels(columns.daily_frame(daily), daily["event"])

    @property
    def notes(self) -> tuple[str, ...]:
        return self._studied.notes

    def _with_own_labels(self, table: pd.DataFrame, events: Array) -> pd.DataFrame:
        """`events` has each row's position in the caller's list."""
        own = {role: self._list[self._roles[role]].array.take(events) for role in ("stock", "date")}
        for name in {"day0", "trading_day"} & set(table):
            codes, texts = pd.factorize(table[name].mask(table[name] == ""))
            labels = self._frames.tables[0].dates(np.array(texts, "datetime64[D]"))
            values = pd.array(labels) if (codes < 0).any() else labels.to_flat_index().array
            own[name] = values.take(codes, allow_fill=True)
        return table.assign(**own)

    def plot(
        self, kind: Literal["car", "days", "groups"] = "car", ax: "Axes | None" = None
    ) -> "Axes":
        """Draw one of the page's charts.

        Parameters
        ----------
        kind : {"car", "days", "groups"}
            The running sum of the mean abnormal return, each day's mean, or each group's sum.
        ax : matplotlib.axes.Axes, optional
            Where to draw. By default, on a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from marketmodel.events.report.charts import overview

        if kind not in (charts := overview(self._studied.study)):
            kinds = listing(list(map(quoted, charts)), joiner="or")
            raise ConfigError(f"plot: for this study, kind should be {kinds}, not {kind!r}.")
        return charts[kind].on_axes(ax)

    def to_latex(self) -> str:
        """The tables for a paper, with windows as rows. They need the booktabs package."""
        from marketmodel.output import latex

        return latex.to_latex(*paper(self._studied.report))

    def save(self, out: Location | None = None, *, formats: Sequence[str] | None = None) -> Outcome:
        """Cross-check the study, and write its report with the inputs that make it again.

        Parameters
        ----------
        out : path, optional
            The folder. By default it is reports/event_study.
        formats : sequence of str, optional
            As the key `report.formats`, such as ["html", "tex"].

        Returns
        -------
        Outcome
            The folder, the files' names and the command's exit code.
        """
        output: ReportSettings = settings(EventReportSettings, "save", {"formats": formats})
        stock = self._roles["stock"]
        cells = self._list.copy()
        cells[stock] = list(map(as_text, cells[stock].tolist()))
        name, csv = saved_name("events"), as_csv(cells)
        roles: dict[str, tuple[str, ...]] = {r: (str(h),) for r, h in self._roles.items()}
        entry = File(path=name, header_row=1, decimal=".", columns=roles, sha256=digest(csv))
        inputs = self._frames.saved_with(self._studied.inputs)
        inputs = replace(
            inputs,
            job=inputs.job.model_copy(update={"report": output}),
            saved=inputs.saved | {name: csv},
            hashes=inputs.hashes | {name: digest(csv)},
        )
        with worker.stopped_on_interrupt():
            checked = Studied(self._studied.study.cross_checked(), inputs)
            return saved(checked, entry, folder_for(out, "event_study"))

    def __repr__(self) -> str:
        return notebook.as_text(printout(self._studied.report))

    def _repr_html_(self) -> str:
        return notebook.framed(page(self._studied.report, self._studied.sources))


def event_study(
    stocks: Any,
    index: Any,
    events: Any,
    *,
    estimation: Sequence[int] = (-250, -11),
    windows: Sequence[Sequence[int]] = ((-1, 1),),
    model: ReturnModel = "market",
    explain: Sequence[str] | str | None = None,
    group: str | None = None,
    close: str = "16:00",
    timezone: str | None = None,
    delisted: Literal["keep", "fail"] = "keep",
    swapped_dates: bool | None = None,
    min_observations: int | None = None,
    risk_free: Any = None,
    factors: Any = None,
    returns: ReturnKind | None = None,
    column: str | None = None,
    index_is_excess: bool | None = None,
    confidence: float = 0.95,
    crosscheck: bool = False,
) -> EventStudy:
    """Measure and test the abnormal returns around dated events.

    Each event's model is fitted on its own estimation days. With y the stock's return and x the
    index's, a day's abnormal return is AR = y − (α + βx), and a window's CAR is ΣAR. The returns go
    through the same preparation and checks as those of `marketmodel events`.

    Parameters
    ----------
    stocks : DataFrame or Series
        Dated returns, wide or long.
    index : Series or str
        The index's returns, or their name in `stocks`.
    events : DataFrame or sequence of rows
        A stock, a date and optionally a group for each event. Other columns pass through.
    estimation : (int, int)
        The first and last trading day of the fit, counted from day 0.
    windows : sequence of (int, int)
        The first and last day of each window.
    model : {"market", "market_adjusted", "mean_adjusted"}
        The second sets α = 0 and β = 1, and needs no estimation days. The third sets β = 0.
    explain : str or sequence of str, optional
        Terms in the columns of `events` to regress the CARs on, such as "log(size)". By default
        they are regressed on the group, and "none" turns that off.
    group : str, optional
        The column of groups, if it has no usual heading.
    close : str
        News at or after this time belongs to the next trading day. "none" ignores times.
    timezone : str, optional
        The exchange's zone, such as "Europe/London", for times that carry another.
    delisted : {"keep", "fail"}
        What becomes of an event whose stock's returns end inside the window.
    swapped_dates : bool, optional
        True swaps the dates' days and months back. False skips the check for such dates.
    min_observations : int, optional
        The fewest returns in a fit. By default 100, or 80% of the estimation days if that is fewer.
    risk_free : float, str or Series, optional
        A rate a year, or each period's rate, or its name in `stocks`.
    factors : DataFrame or sequence of str, optional
        More regressors for the market model.
    returns : {"log", "simple"}, optional
        The kind of the returns. By default log, unless headings such as CRSP's RET say simple.
    column : str, optional
        The column of returns in a long frame.
    index_is_excess : bool, optional
        The index is less the risk-free rate already. By default a name such as Mkt-RF says so.
    confidence : float
        The level of the intervals and tests.
    crosscheck : bool
        Estimate everything again with statsmodels, which takes several times as long.

    Returns
    -------
    EventStudy

    Examples
    --------
    >>> import numpy as np, pandas as pd, marketmodel as mm
    >>> random, days = np.random.default_rng(0), pd.bdate_range("2020-01-01", periods=300)
    >>> market = pd.Series(random.normal(0, 0.01, 300), days, name="MKT")
    >>> acme = (market + random.normal(0, 0.004, 300)).rename("ACME")
    >>> acme["2021-02-02"] += 0.06
    >>> study = mm.event_study(acme, market, [("ACME", "2021-02-01 16:30")], windows=[(0, 0)])
    >>> print(study.events["day0"][0].date(), study.events["car"][0].round(2))
    2021-02-02 0.06
    """
    frames, config = returns_as_files(
        "event_study", stocks, index, risk_free, factors, returns, column
    )
    step = np.median(np.diff(frames.panels[0].dates, prepend=frames.panels[0].dates[0]).astype(int))
    config["data"]["frequency"] = next(name for name, most in _LONGEST_STEP.items() if step <= most)
    config["model"] |= {"confidence": confidence, "index_is_excess": index_is_excess}
    config["events"] = {
        "file": saved_name("events"),
        "estimation": estimation,
        "windows": windows,
        "model": model,
        "explain": explain,
        "close": close,
        "timezone": timezone,
        "delisted": delisted,
        "swapped_dates": swapped_dates,
        "min_observations": min_observations,
    }
    job = frames.job(EventsJob, "event_study", config)
    listed, roles = as_events_frame(events, group, job.events.close != NO_CLOSE)
    with worker.stopped_on_interrupt():
        progress = worker.no_progress if crosscheck else None
        study = studied(
            events_in_frame(listed, roles, job), job, Path(), progress, panels=frames.panels
        )
    return EventStudy(study, frames, listed, roles)
