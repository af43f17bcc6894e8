"""The one place where the stages meet: config → prices → returns → estimates → files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import pandas as pd

from marketmodel import worker
from marketmodel.analyses import any_table
from marketmodel.analyses.study import Study
from marketmodel.config.fields import day_range
from marketmodel.config.load import load_job, load_regression
from marketmodel.config.schema import Job
from marketmodel.errors import ConfigError
from marketmodel.prepare import periods
from marketmodel.prepare.sample import prepare
from marketmodel.records.market import Market
from marketmodel.records.results import RegressionResult, Result
from marketmodel.report import assemble, provenance, publish
from marketmodel.sources import downloads, files
from marketmodel.sources.fetching import Fetcher
from marketmodel.sources.gather import gather, respell
from marketmodel.sources.reader.table import read_table
from marketmodel.worker import Progress, no_progress

Location = str | os.PathLike[str]
SOME_FAILED, DISAGREEMENT = 3, 4


@dataclass(frozen=True, repr=False)
class Outcome:
    table: pd.DataFrame
    """results.csv, or for `regress` coefficients.csv."""
    folder: Path
    files: tuple[str, ...]
    exit_code: int
    notes: tuple[str, ...]
    result: Result | RegressionResult
    """Everything behind the report. Its shape is not part of the stable interface."""

    def __repr__(self) -> str:
        return f"Outcome(folder={str(self.folder)!r}, exit_code={self.exit_code})"


@dataclass(frozen=True)
class Inputs:
    job: Job
    """With the names as the data spell them, and everything that depends on today fixed."""
    market: Market
    today: date
    hashes: dict[str, str]
    saved: dict[str, bytes]


def run(
    config: Location | None = None,
    out: Location | None = None,
    *,
    stocks: Sequence[str] | None = None,
    index: str | None = None,
    start: str | None = None,
    end: str | None = None,
    detail: Sequence[str] | str | None = None,
    offline: bool = False,
    refresh: bool = False,
    progress: Progress = no_progress,
) -> Outcome:
    """The whole job, cross-check included. The keywords override the config or stand in for it.

    Raises a MarketModelError when no report is written.
    """
    path = None if config is None else Path(config)
    overrides = {"stocks": stocks, "index": index, "start": start, "end": end, "detail": detail}
    job = load_job(path, overrides)
    if offline and refresh:
        raise ConfigError("--offline and --refresh contradict each other; use one.")
    folder = _folder(out, path.stem if path else job.data.origin)
    with worker.stopped_on_interrupt():
        worker.start()
        inputs = read_inputs(job, path.parent if path else Path(), offline, refresh, progress)
        job = inputs.job
        study = Study(prepare(inputs.market, job, inputs.today), job)
        result = study.analyse(progress)
        drawings = assemble.draw(result, progress)
        result = study.checked(result, progress)
        written = assemble.market_files(result, drawings, progress) | inputs.saved

    read = provenance.seen_from(folder, job.data.files)
    replay = job.model_copy(update={"data": job.data.model_copy(update={"files": read})})
    written["replay.toml"] = provenance.replay_config(replay, "run")
    record = provenance.run_record(replay, {f.path: str(f.sha256) for f in read} | inputs.hashes)
    notes = publish.publish(folder, written, record, [Path(file.path) for file in job.data.files])
    table = result.table
    exit_code = SOME_FAILED if (table["status"] == "failed").any() else 0
    exit_code = DISAGREEMENT if (table["crosscheck"] == "fail").any() else exit_code
    return Outcome(table, folder, tuple(written), exit_code, (*result.sample.notes, *notes), result)


def read_inputs(
    job: Job,
    home: Path,
    offline: bool = False,
    refresh: bool = False,
    progress: Progress = no_progress,
) -> Inputs:
    """Read and download what a job names. `home` is the folder that its paths start from."""
    data, hashes, saved = job.data, {}, {}
    today = day_range(data.as_of)[0] if data.as_of else periods.current_day()
    tables, read = files.read_files(data.files, home, progress)
    fixed: dict[str, Any] = {"source": data.origin, "files": tuple(read)}
    fetcher = None
    if data.origin == "sample":
        sample, hashes["matplotlib sample_data/Stocks.csv"] = files.read_sample()
        tables += sample
    elif data.origin == "yahoo":
        if today > periods.current_day() and not data.downloads:
            raise ConfigError(f'data.as_of = "{data.as_of}" is in the future. Remove it.')
        fixed["start"], first, last = periods.download_window(data, today)
        pinned = downloads.read_saved(home / data.downloads) if data.downloads else None
        fetcher = Fetcher(downloads.Span(first, last), today, progress, offline, refresh, pinned)
    market = gather(job, tables, fetcher)
    if fetcher:
        saved[provenance.DOWNLOADS] = fetcher.saved_inputs()
        hashes[provenance.DOWNLOADS] = publish.digest(saved[provenance.DOWNLOADS])
        fixed["downloads"] = provenance.DOWNLOADS
    if fetcher or any(panel.dates[-1].item() > today - timedelta(31) for panel in tables):
        fixed["as_of"] = today.isoformat()  # Today decides which period is unfinished.
    job = job.model_copy(update={"data": data.model_copy(update=fixed)})
    return Inputs(respell(job, market), market, today, hashes, saved)


def regress(
    config: Location, out: Location | None = None, *, progress: Progress = no_progress
) -> Outcome:
    """A regression on any table, with the same cross-check and report."""
    path = Path(config)
    job, folder = load_regression(path), _folder(out, path.stem)
    spec = job.regression
    assert spec.file  # The config's checks require it.
    source = path.parent / Path(spec.file.path).expanduser()
    with worker.stopped_on_interrupt():
        worker.start()
        table, digest = read_table(source, spec.file, [spec.y, *spec.x], spec.entity)
        result = any_table.regress(table, job, progress)
        written = assemble.regression_files(result)

    pinned = spec.file.model_copy(update={"path": str(source), "sha256": digest})
    (file,) = provenance.seen_from(folder, [pinned])
    replay = job.model_copy(update={"regression": spec.model_copy(update={"file": file})})
    written["replay.toml"] = provenance.replay_config(replay, "regress")
    notes = publish.publish(
        folder, written, provenance.run_record(replay, {file.path: digest}), [source]
    )
    exit_code = DISAGREEMENT if result.check.verdict[0] == "fail" else 0
    return Outcome(result.coefficients, folder, tuple(written), exit_code, tuple(notes), result)


def _folder(out: Location | None, name: str) -> Path:
    return Path("reports", name.strip(".") or "report") if out is None else Path(out)
