"""The first step of a job on prices: read and download what its config names."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any, Generic

from marketmodel.config.fields import Settings
from marketmodel.config.files import File
from marketmodel.config.job import AnyJob, Job
from marketmodel.core.notices import notice
from marketmodel.core.text import digest
from marketmodel.core.worker import Progress, no_progress
from marketmodel.data import files, rival_returns
from marketmodel.data.config_names import respell
from marketmodel.data.gather import gather
from marketmodel.data.named_roles import with_roles_named
from marketmodel.data.naming import spelling_of
from marketmodel.data.prepare import periods, window
from marketmodel.data.prices import Market, Panel, series_origins
from marketmodel.data.yahoo import downloads
from marketmodel.data.yahoo.downloads import DOWNLOADS
from marketmodel.data.yahoo.fetching import Fetcher
from marketmodel.errors import ConfigError

_LONG_HISTORY_YEARS = 10


@dataclass(frozen=True)
class Inputs(Generic[AnyJob]):
    job: AnyJob
    """With the names as the data spell them, and everything that depends on today fixed."""
    market: Market
    today: date
    hashes: dict[str, str]
    """Of the inputs that the config has no entry for."""
    saved: dict[str, bytes]
    """Inputs to keep beside the report."""
    on_one_index: Market | None = None
    """A portfolio's holdings against `data.index`, if their own indexes differ."""


def read_inputs(
    job: AnyJob,
    home: Path,
    offline: bool = False,
    refresh: bool = False,
    progress: Progress = no_progress,
    *,
    panels: Sequence[Panel] = (),
    span: downloads.Span | None = None,
) -> Inputs[AnyJob]:
    """`home` is the folder that the job's paths start from.

    `panels` holds prices that the caller already has, and `span` the days to download, if they are
    not those of the job's window.
    """
    if offline and refresh:
        raise ConfigError("--offline and --refresh contradict each other; use one.")
    data, hashes, saved = job.data, {}, {}
    today = window.as_of(data)
    keys = (value for _, table in job if isinstance(table, Settings) for _, value in table)
    others = [value for value in keys if isinstance(value, File)]
    tables, read = files.read_files(data.files, home, progress, others)
    tables += panels
    fixed: dict[str, Any] = {"source": data.origin, "files": tuple(read)}
    fetcher = None
    if data.origin == "sample":
        sample, hashes["matplotlib sample_data/Stocks.csv"] = files.read_sample()
        tables += sample
    elif data.origin == "yahoo":
        if today > periods.current_day() and not data.downloads:
            raise ConfigError(f'data.as_of = "{data.as_of}" is in the future. Remove it.')
        pinned = downloads.read_saved(home / data.downloads) if data.downloads else None
        if span is None:
            fixed["start"], span = _download_span(job, today, pinned)
        fetcher = Fetcher(span, today, progress, offline, refresh, pinned)
    job, role_notes = with_roles_named(job, tables)
    market = gather(job, tables, fetcher)
    _require_clear_returns(job, market)
    stated = (notice("stated", text=note) for note in job.needs.notes)
    market = replace(market, notes=(*role_notes, *market.notes, *stated))
    holdings = tuple(map(spelling_of(market), job.needs.on_one_index))
    on_one_index = None
    if len(set(map(market.roles.index_of, holdings))) > 1:
        together = job.changed("data", stocks=holdings, indexes={})
        on_one_index = gather(together, tables, fetcher, only_listed=True)
    if fetcher:
        saved[DOWNLOADS] = fetcher.saved_inputs()
        hashes[DOWNLOADS] = digest(saved[DOWNLOADS])
        fixed["downloads"] = DOWNLOADS
    if fetcher or any(panel.dates[-1].item() > today - timedelta(31) for panel in tables):
        fixed["as_of"] = today.isoformat()  # Today decides which period is unfinished.
    job = respell(job.changed("data", **fixed), market)
    return Inputs(job, market, today, hashes, saved, on_one_index)


def _require_clear_returns(job: Job, market: Market) -> None:
    roles, rate = market.roles, job.model.risk_free
    takes_rate_off = bool(rate and (rate.series or rate.rate))
    for panel in market.panels:
        for index in roles.indexes if any(o.return_columns for o in panel.origins) else ():
            origins = (
                origin
                for name, origin in series_origins([panel])
                if name in roles.row_of and roles.index_of(name) == index
            )
            is_excess = job.model.is_excess(index)
            rival_returns.require_clear_choice(
                origins, panel.holds, index, is_excess, takes_rate_off
            )


def _download_span(
    job: Job, today: date, pinned: downloads.Saved | None
) -> tuple[str, downloads.Span]:
    """A feature may look further back, unless the report's saved downloads do not."""
    start, *days = window.download_span(job.data, today)
    longer = downloads.Span(*window.download_span(job.data, today, _LONG_HISTORY_YEARS)[1:])
    covered = pinned is None or all(each.covers(longer) for each in pinned.downloads.values())
    return start, longer if job.needs.long_history and covered else downloads.Span(*days)
